#include "read/omissions.h"

#include <inttypes.h>

static const char *const names[OMISSION_KINDS][2] = {
    [OMIT_TITLE] = {"title row", "title rows"},
    [OMIT_NOTE] = {"row that only describes the columns", "rows that only describe the columns"},
    [OMIT_HEADER] = {"repeat of the header", "repeats of the header"},
    [OMIT_EMPTY] = {"empty row", "empty rows"},
    [OMIT_TOTAL] = {"row of totals", "rows of totals"},
    [OMIT_UNMARKED] = {"row that is not labelled yet", "rows that are not labelled yet"},
    [OMIT_REJECTED] = {"row whose answer is not accept", "rows whose answer is not accept"},
    [OMIT_PREDICTED] = {"row that a model labelled", "rows that a model labelled"},
    [OMIT_SHORT] = {"row with too few cells", "rows with too few cells"},
    [OMIT_MALFORMED] = {"malformed record", "malformed records"},
    [OMIT_STRAY_CELL] = {"row's cells beyond the table", "rows' cells beyond the table"},
    [OMIT_BAD_BYTES] = {"record's bytes that are not UTF-8", "records' bytes that are not UTF-8"},
    [OMIT_HIDDEN] = {"hidden or system file or folder", "hidden or system files or folders"},
    [OMIT_README] = {"file that describes the tables", "files that describe the tables"},
    [OMIT_SPECIAL] = {"device, pipe or circular link", "devices, pipes or circular links"},
    [GUESSED_ENCODING] = {"file", "files"},
};

static bool comes_before(size_t input, const char *file, uint64_t line,
                         const omitted_place *other) {
    int order = input == other->input ? strcmp(file, other->file) : BW_ORDER(input, other->input);
    return order ? order < 0 : line < other->line;
}

void omissions_add(omissions *self, omission_kind kind, size_t input, const char *file,
                   uint64_t line) {
    omitted_place *first = self->first[kind];
    bw_mutex_lock(&self->lock);
    size_t at = bw_min(self->counts[kind]++, PLACES_SHOWN);
    while (at && comes_before(input, file, line, &first[at - 1]))
        at--;
    if (at < PLACES_SHOWN) {
        memmove(first + at + 1, first + at, (PLACES_SHOWN - 1 - at) * sizeof *first);
        first[at] = (omitted_place){input, line, store_keep(&self->strings, bw_text_of(file)).data};
    }
    bw_mutex_unlock(&self->lock);
}

static const char *spell_places(const omitted_place *first, uint64_t count, text_store *strings) {
    SCOPED_BUFFER out = {0};
    for (size_t i = 0; i < bw_min(count, PLACES_SHOWN); i++)
        bw_format(&out, first[i].line ? "%s%s:%" PRIu64 : "%s%s", i ? ", " : "", first[i].file,
                  first[i].line);
    if (count > PLACES_SHOWN)
        bw_format(&out, " and %" PRIu64 " more", count - PLACES_SHOWN);
    return store_take(strings, &out).data;
}

const read_omission *omissions_list(omissions *self, size_t *count) {
    *count = 0;
    for (size_t kind = 0; kind < OMISSION_KINDS; kind++) {
        uint64_t times = self->counts[kind];
        const char *action = kind == GUESSED_ENCODING ? "Guessed the encoding of" : "Passed over";
        if (times)
            self->list[(*count)++] =
                (read_omission){action, times, names[kind][times > 1],
                                spell_places(self->first[kind], times, &self->strings)};
    }
    return self->list;
}
