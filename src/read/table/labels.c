#include "read/table/labels.h"

#include "base/utf8.h"
#include "read/table/names.h"

/* What a failed lookup, or a database's NULL, leaves in a cell is no class. */
static bool is_missing(bagwise_text cell) {
    return cell.size && (*cell.data == '#' || *cell.data == '\\' || *cell.data == '<') &&
           (span_is(cell, "\\N") ||
            span_in(cell, "<na> #n/a #ref! #value! #name? #div/0! #num! #null!"));
}

flag flag_of(bagwise_text cell, bool loosely) {
    bagwise_text whole = cell;
    if (whole.size > 4 && is_digit(*whole.data) &&
        span_is_caseless(span_after(whole, whole.size - 4), "e+00"))
        cell.size = whole.size -= 4; /* as NumPy saves it */
    while (whole.size > 2 && span_end(whole)[-1] == '0')
        whole.size--;
    if (whole.size == 2 && (whole.data[1] == '.' || whole.data[1] == ','))
        cell.size = 1; /* 1.0 */
    if (cell.size == 1 && is_digit(*cell.data))
        return *cell.data > '1' ? FLAG_OTHER : *cell.data == '1' ? FLAG_YES : FLAG_NO;
    if (span_in(cell, loosely ? "true x yes y" : "true x"))
        return FLAG_YES;
    if (span_in(cell, loosely ? "false no n" : "false"))
        return FLAG_NO;
    return !cell.size || is_missing(cell) ||
                   span_in(cell, loosely ? "nan na n/a null -1" : "nan na n/a null")
               ? FLAG_BLANK
               : FLAG_OTHER;
}

/* An item of a list or a map, as JSON, Python or NumPy writes it. */
typedef struct item {
    bagwise_text text; /* with any escapes */
    bool quoted;
} item;

/* Takes the brackets off a cell, if it has them. */
static bool open_brackets(bagwise_text *cell, const char *pair) {
    if (cell->size < 2 || *cell->data != pair[0] || span_end(*cell)[-1] != pair[1])
        return false;
    *cell = span_trim((bagwise_text){cell->data + 1, cell->size - 2});
    return true;
}

/* Also takes the comma or colon after it. False at the end, or at a quote that is left open. */
static bool take_item(bagwise_text *rest, item *taken) {
    const char *start = rest->data, *at = start, *end = span_end(*rest);
    if (at == end)
        return false;
    taken->quoted = *at == '"' || *at == '\'';
    if (taken->quoted) {
        if (!(at = find_unescaped(*start, at + 1, end)))
            return false;
        taken->text = span_between(start + 1, at++);
    } else {
        while (at < end && *at != ',' && *at != ':' && !is_space(*at))
            at++;
        taken->text = span_between(start, at);
    }
    *rest = span_trim(span_between(at, end));
    if (span_starts(*rest, ",") || span_starts(*rest, ":"))
        *rest = span_trim(span_after(*rest, 1));
    return true;
}

static bagwise_text unescaped(read_batch *batch, bagwise_text rest) {
    if (!memchr(rest.data, '\\', rest.size))
        return rest;
    SCOPED_BUFFER text = {0};
    while (rest.size) {
        uint32_t character = span_take_escape(&rest, "\\u", "");
        if (character) {
            put_character(&text, character);
            continue;
        }
        size_t escapes = *rest.data == '\\' && rest.size > 1;
        bool is_gap = escapes && rest.data[1] && strchr("nrt", rest.data[1]);
        bw_put_bytes(&text, is_gap ? " " : rest.data + escapes, 1);
        rest = span_after(rest, 1 + escapes);
    }
    return store_take(&batch->strings, &text);
}

typedef struct list_shape {
    size_t items, quoted, whole_numbers, flags;
} list_shape;

static bool measure_list(bagwise_text cell, list_shape *shape) {
    *shape = (list_shape){0};
    if (!open_brackets(&cell, "[]"))
        return false;
    for (item each; take_item(&cell, &each); shape->items++) {
        shape->quoted += each.quoted;
        shape->whole_numbers += span_number(each.text) != SIZE_MAX;
        shape->flags += !each.quoted && (flag_of(each.text, false) || span_is(each.text, "None"));
    }
    return !cell.size;
}

/* What a cell of indicators says: how many of each kind of flag it has. */
typedef struct marks {
    size_t of[FLAG_YES + 1], count;
} marks;

/* Also adds the classes that are set to `batch`, unless that is NULL. */
static marks read_marks(bagwise_text cell, const label_column *column, read_batch *batch) {
    marks found = {0};
    flag own = flag_of(cell, true);
    bool keyed = column->form == FORM_KEYS;
    if (column->form == FORM_FLAG || own == FLAG_BLANK) {
        if (own == FLAG_YES && batch)
            batch_add_class(batch, bw_text_of(column->name));
        found.of[own] = found.count = 1;
        return found;
    }
    bool opened = open_brackets(&cell, keyed ? "{}" : "[]");
    for (item key = {.quoted = true}, value; opened && cell.size; found.count++) {
        if (!(opened =
                  (!keyed || take_item(&cell, &key)) && key.quoted && take_item(&cell, &value)))
            break;
        own = span_is(value.text, "None") ? FLAG_BLANK : flag_of(value.text, true);
        found.of[own]++;
        if (own == FLAG_YES && batch)
            batch_add_class(batch,
                            keyed ? unescaped(batch, key.text)
                                  : bw_text_of(store_format(&batch->strings, "%zu", found.count)));
    }
    found.of[FLAG_OTHER] += !opened;
    return found;
}

label_form labels_form(const grid *sample, size_t first, size_t column, bool loosely) {
    bool flags = true, keys = true, places = true, numbers = true, uneven = false;
    size_t length = 0, filled = 0, slips = 0;
    for (size_t row = first; row < grid_height(sample); row++) {
        bagwise_text cell = bw_text_of(grid_cell(sample, row, column));
        flag own = flag_of(cell, loosely);
        if (own == FLAG_BLANK)
            continue;
        list_shape list = {0};
        bool is_list = (places || numbers) && measure_list(cell, &list);
        /* One slip in many is better reported at its line than taken for a class. */
        slips += own == FLAG_OTHER;
        flags = slips <= (grid_height(sample) - first >= GRID_FEW_ROWS);
        keys = keys && *cell.data == '{' &&
               !read_marks(cell, &(label_column){.form = FORM_KEYS}, NULL).of[FLAG_OTHER];
        places = places && is_list && list.flags == list.items;
        numbers = numbers && is_list && list.whole_numbers == list.items;
        uneven |= length && list.items && list.items != length;
        length = list.items ? list.items : length;
        filled++;
        if (!flags && !keys && !places && !numbers)
            return FORM_NAMES;
    }
    if (!filled)
        return FORM_NAMES;
    if (keys || (flags && (!slips || filled >= GRID_FEW_ROWS)))
        return keys ? FORM_KEYS : FORM_FLAG;
    if (places && !uneven && length > 1)
        return FORM_PLACES;
    /* Pairs throughout are more likely ranges, each of which is one class. */
    return numbers && (uneven || length != 2) ? FORM_NUMBERS : FORM_NAMES;
}

bool labels_include(bagwise_text list, bagwise_text label) {
    while (list.size) {
        bagwise_text each = span_take_until(&list, '\0');
        if (each.size == label.size && span_starts_caseless(label, each.data))
            return true;
    }
    return false;
}

static bagwise_text bare_cell(const grid *sample, size_t row, size_t column) {
    bagwise_text cell = span_trim(bw_text_of(grid_cell(sample, row, column)));
    open_brackets(&cell, "[]");
    return cell;
}

/* Whether some cell other than `whole` has `part` among its parts. */
static bool is_met_elsewhere(const grid *sample, size_t first, size_t column, bagwise_text whole,
                             bagwise_text part, char separator) {
    for (size_t row = first; row < grid_height(sample); row++) {
        bagwise_text rest = bare_cell(sample, row, column);
        if (span_equal(rest, whole))
            continue;
        while (rest.size)
            if (span_equal(span_trim(span_take_until(&rest, separator)), part))
                return true;
    }
    return false;
}

/* What stands between several labels in this column, or 0. A comma may be part of a name, as in
 * "Food, Drink", so it separates only if some part is also met in other company. */
static char find_separator(const grid *sample, size_t first, size_t column, bagwise_text expected) {
    enum { PARTS_TRIED = 200 };
    for (const char *separator = "|;,"; *separator; separator++)
        for (size_t row = first, tried = 0; row < grid_height(sample); row++) {
            bagwise_text whole = bare_cell(sample, row, column);
            if (!span_count(whole, *separator) || strchr("{\"'", *whole.data) ||
                span_starts(whole, FASTTEXT_LABEL) || labels_include(expected, whole))
                continue;
            for (bagwise_text rest = whole; rest.size && tried < PARTS_TRIED; tried++) {
                bagwise_text part = span_trim(span_take_until(&rest, *separator));
                if (part.size && (labels_include(expected, part) ||
                                  is_met_elsewhere(sample, first, column, whole, part, *separator)))
                    return *separator;
            }
        }
    return 0;
}

static bool is_blank(const grid *sample, size_t first, size_t column) {
    while (first < grid_height(sample) &&
           flag_of(bw_text_of(grid_cell(sample, first, column)), false) == FLAG_BLANK)
        first++;
    return first == grid_height(sample);
}

/* Among several, a column that is blank so far holds what the others do, or what its name says. */
static void settle_forms(label_layout *self, const grid *sample, size_t first) {
    label_column *all = self->columns, *end = all + self->count;
    bool has_names = false;
    for (label_column *each = all; each < end; each++) {
        each->form = labels_form(sample, first, each->index, true);
        has_names |= each->form < FORM_FLAG && !is_blank(sample, first, each->index);
    }
    for (label_column *each = all; each < end && !has_names; each++)
        if (each->form == FORM_NAMES && name_role_of(each->name, true) != NAME_LABEL)
            each->form = FORM_FLAG;
}

/* Whether the cell leaves a class open. */
static bool is_open(const label_column *column, marks found) {
    return !column->blank_is_no && (found.of[FLAG_BLANK] || found.count < column->classes);
}

static marks marks_at(const label_column *column, const grid *sample, size_t row) {
    return column->form < FORM_FLAG
               ? (marks){0}
               : read_marks(bw_text_of(grid_cell(sample, row, column->index)), column, NULL);
}

/* A blank means no in a column that has only ones and blanks, or a table that has no zeros. */
static void settle_blanks(label_layout *self, const grid *sample, size_t first) {
    label_column *all = self->columns, *end = all + self->count;
    bool has_zeros = false;
    for (label_column *each = all; each < end; each++) {
        bool zeros = false, ones = false, blanks = false;
        for (size_t row = first; row < grid_height(sample); row++) {
            marks found = marks_at(each, sample, row);
            zeros |= found.of[FLAG_NO] > 0;
            ones |= found.of[FLAG_YES] > 0;
            blanks |= found.of[FLAG_BLANK] > 0;
            each->classes = bw_max(each->classes, found.count);
        }
        each->blank_is_no = !zeros && ones && blanks;
        has_zeros |= zeros;
    }
    for (label_column *each = all; each < end; each++)
        each->blank_is_no |= !has_zeros;
}

/* Rows that leave a class open are passed over, so they must be the fewer of those begun. */
static bool check_blanks(const label_layout *self, const input *source, const grid *sample,
                         size_t first, bagwise_error *error) {
    size_t whole = 0, partial = 0;
    const label_column *example = NULL;
    for (size_t row = first; row < grid_height(sample); row++) {
        const label_column *open = NULL;
        bool begun = false;
        for (size_t i = 0; i < self->count; i++) {
            marks found = marks_at(&self->columns[i], sample, row);
            open = is_open(&self->columns[i], found) ? &self->columns[i] : open;
            begun |= found.of[FLAG_NO] || found.of[FLAG_YES];
        }
        whole += !open;
        if (open && begun && !partial++)
            example = open;
    }
    return !example || partial <= whole ||
           fail(error, source->name, 0,
                "most rows have a blank among their zeros and ones, as in \"%.100s\", which may "
                "mean no or not yet labelled; put 0 for no, or leave such columns out of "
                "`label-column`",
                example->name);
}

bool labels_settle(label_layout *self, input *source, const grid *sample, size_t first,
                   bagwise_error *error) {
    const read_options *options = source->options;
    label_column *only = self->columns;
    if (self->count > 1)
        settle_forms(self, sample, first);
    else if (only->form == FORM_FLAG) /* alone, it holds the classes 0 and 1 */
        only->form = FORM_NAMES;
    else if (only->form == FORM_NAMES && options->multilabel && !options->label_separator &&
             !only->is_list && !(only->is_unseen = is_blank(sample, first, only->index)))
        only->separator = find_separator(sample, first, only->index, options->expected_labels);
    for (size_t i = 0; i < self->count; i++)
        source->layout.has_indicators |= self->columns[i].form >= FORM_FLAG;
    settle_blanks(self, sample, first);
    return options->labels != READ_LABELS_REQUIRED ||
           check_blanks(self, source, sample, first, error);
}

/* fastText's words keep their prefix when its files are saved as tables. */
static void add_prefixed(read_batch *batch, bagwise_text rest) {
    while (rest.size) {
        rest = span_after(rest, strlen(FASTTEXT_LABEL));
        const char *next = span_find(rest, FASTTEXT_LABEL);
        bagwise_text label = span_trim(span_between(rest.data, next ? next : span_end(rest)));
        label.size -= next && label.size && span_end(label)[-1] == ',';
        batch_add_label(batch, label);
        rest = span_between(next ? next : span_end(rest), span_end(rest));
    }
}

static void add_names(read_batch *batch, bagwise_text cell, const label_column *column) {
    if (cell.size && (is_letter(*cell.data) || is_digit(*cell.data)) && !column->separator) {
        batch_add_label(batch, cell);
        return;
    }
    bagwise_text inside = cell;
    item each;
    /* Label Studio's CSV has {"choices": ["a", "b"]}. */
    if (open_brackets(&inside, "{}") && take_item(&inside, &each) && span_is(each.text, "choices"))
        cell = inside;
    list_shape list;
    if (measure_list(cell, &list) && (list.quoted == list.items || column->form == FORM_NUMBERS)) {
        for (open_brackets(&cell, "[]"); take_item(&cell, &each);)
            batch_add_label(batch, unescaped(batch, each.text));
    } else if (span_starts(cell, FASTTEXT_LABEL)) {
        add_prefixed(batch, cell);
    } else if (column->separator && !is_missing(cell)) {
        for (open_brackets(&cell, "[]"); cell.size;)
            batch_add_class(batch, span_take_until(&cell, column->separator));
    } else if (!is_missing(cell)) {
        batch_add_label(batch, cell);
    }
}

static bool may_list_several(bagwise_text cell) {
    return !span_starts(cell, "[") && !span_starts(cell, "{") &&
           (span_count(cell, '|') || span_count(cell, ';') || span_count(cell, ','));
}

static bool add_labels(const label_column *column, read_batch *batch, bagwise_text cell,
                       uint64_t line, bool *open, bagwise_error *error) {
    enum { LONGEST_SHOWN = 60 };
    if (column->is_unseen && may_list_several(cell) &&
        !labels_include(batch->input->options->expected_labels, cell))
        return fail(
            error, batch->input->name, line,
            "\"%s\" starts with blanks, and may now list several labels; give `label-separator`",
            column->name);
    if (column->form < FORM_FLAG) {
        add_names(batch, cell, column);
        return true;
    }
    marks found = read_marks(cell, column, batch);
    *open |= is_open(column, found);
    bool stray_zero = found.of[FLAG_NO] && column->blank_is_no && column->form == FORM_FLAG;
    cell = bw_text_cut(cell, LONGEST_SHOWN);
    return (!found.of[FLAG_OTHER] && !stray_zero) ||
           fail(error, batch->input->name, line,
                "\"%s\" has %.*s, where other rows have %s; correct it, or choose another "
                "`label-column`",
                column->name, (int)cell.size, cell.data, stray_zero ? "a blank for no" : "0 or 1");
}

bool labels_add_record(const label_layout *self, read_batch *batch, cell_getter *cell_of,
                       const void *row, read_record *record, bagwise_error *error) {
    bool open = false;
    if (self->verdict != NO_COLUMN) {
        bagwise_text verdict = span_trim(cell_of(row, batch, self->verdict));
        bool is_label = self->columns->index == self->verdict;
        if (span_is(verdict, "ignore") || (!is_label && span_is(verdict, "reject")))
            return batch_add_unlabelled(batch, OMIT_REJECTED, *record);
    }
    for (size_t i = 0; i < self->count; i++) {
        const label_column *each = &self->columns[i];
        bagwise_text cell = span_trim(cell_of(row, batch, each->index));
        if (!add_labels(each, batch, cell, record->line, &open, error))
            return false;
    }
    if (self->labeller != NO_COLUMN) {
        bagwise_text labeller = span_trim(cell_of(row, batch, self->labeller));
        if (span_is_caseless(labeller, "model"))
            return batch_add_unlabelled(batch, OMIT_PREDICTED, *record);
        open |= !labeller.size && batch->labels.count == batch->labels_taken;
        record->correction = span_is_caseless(labeller, "correction");
        record->chosen = record->correction || span_is_caseless(labeller, "chosen");
    }
    if (open)
        return batch_add_unlabelled(batch, OMIT_UNMARKED, *record);
    batch_add(batch, *record);
    return true;
}
