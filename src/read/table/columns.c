#include "read/table/columns.h"

#include "read/table/header.h"
#include "read/table/ranks.h"
#include "read/table/spelling.h"

typedef struct chooser {
    input *source;
    lineup table;
    bool text_is_doubtful;
    bool wants_subject; /* the text was inferred, and no model was trained on a body alone */
    columns *chosen;
    read_error *error;
} chooser;

static void append_title(GString *out, const chooser *self, size_t index) {
    if (*self->table.all[index].name)
        g_string_append_printf(out, "\"%s\"", self->table.all[index].name);
    else
        g_string_append_printf(out, "column %zu", index + 1);
}

/* The column of that name, spelt exactly if possible. */
static size_t find_name(const chooser *self, const char *name, size_t *matches) {
    size_t found = NO_COLUMN;
    *matches = 0;
    for (int exact = 1; exact >= 0 && !*matches && *name; exact--)
        for (size_t i = 0; i < self->table.width; i++)
            if (exact ? strcmp(name, self->table.all[i].name) == 0
                      : names_match(name, self->table.all[i].name)) {
                found = i;
                ++*matches;
            }
    return found;
}

/* Lists the columns of the given rank, or all if `rank_of` is NULL. */
static char *list_columns(const chooser *self, ranking *rank_of, int rank) {
    enum { LONGEST_LIST = 1200, LONGEST_EXAMPLE = 24 };
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < self->table.width && list->len < LONGEST_LIST; i++) {
        const column *each = &self->table.all[i];
        if (rank_of && (each->taken || rank_of(&self->table, each) != rank))
            continue;
        g_string_append(list, list->len ? ", " : "");
        append_title(list, self, i);
        size_t namesakes;
        find_name(self, each->name, &namesakes);
        if (namesakes > 1)
            g_string_append_printf(list, " (column %zu)", i + 1);
        glong size = g_utf8_strlen(each->example, -1);
        g_autofree char *start = g_utf8_substring(each->example, 0, MIN(size, LONGEST_EXAMPLE));
        if (!*each->name && size)
            g_string_append_printf(list, " (%s%s)", start, size > LONGEST_EXAMPLE ? "..." : "");
    }
    return g_string_free(list, FALSE);
}

/* The name that is spelt most like `typed`, or else one that holds it. */
static const char *likely_name(const chooser *self, const char *typed) {
    suggestion nearest = {.typed = span_of(typed)};
    for (size_t i = 0; i < self->table.width; i++)
        suggestion_offer(&nearest, self->table.all[i].name);
    for (size_t i = 0; i < self->table.width && !nearest.best && *typed; i++)
        if (g_str_match_string(typed, self->table.all[i].name, TRUE))
            return self->table.all[i].name;
    return nearest.best;
}

static bool find_given(const chooser *self, const char *option, const char *name, size_t *index) {
    const char *file = self->source->name;
    size_t matches;
    guint64 number;
    *index = find_name(self, name, &matches);
    if (matches == 1)
        return true;
    if (matches)
        return fail(self->error, file, 0, "%zu columns are named \"%s\"; give %s a number instead",
                    matches, name, option);
    if (g_ascii_string_to_unsigned(name, 10, 1, MAX(self->table.width, 1), &number, NULL)) {
        *index = (size_t)number - 1;
        return true;
    }
    const char *likely = cell_is_number(name) ? NULL : likely_name(self, name);
    g_autofree char *hint = likely ? g_strdup_printf(" (did you mean \"%s\"?)", likely) : NULL;
    g_autofree char *list = list_columns(self, NULL, 0);
    return fail(self->error, file, 0, "there is no column \"%s\"%s; %s takes one of %s%s", name,
                hint ? hint : "", option, list,
                self->table.named ? "" : "; add --header if the first row names them");
}

/* A list's names; a name that itself holds a comma is kept whole. */
static char **split_names(const chooser *self, const char *list) {
    size_t matches;
    find_name(self, list, &matches);
    char **names = g_strsplit(list, ",", matches ? 1 : -1);
    for (char **name = names; *name; name++)
        g_strstrip(*name);
    return names;
}

static void take_text(chooser *self, size_t index) {
    if (!self->table.all[index].taken)
        g_array_append_val(self->chosen->text, index);
    self->table.all[index].taken = true;
}

static void take_label(chooser *self, size_t index) {
    self->chosen->label = index;
    self->table.all[index].taken = true;
}

static bool take_given(chooser *self) {
    const read_options *options = self->source->options;
    size_t index;
    if (options->label_column) {
        if (find_given(self, "--label-column", options->label_column, &index))
            take_label(self, index);
        else if (options->labels != READ_LABELS_IGNORED)
            return false;
    }
    if (!options->text_columns)
        return true;
    g_auto(GStrv) names = split_names(self, options->text_columns);
    for (char **name = names; *name; name++) {
        if (!find_given(self, "--text-column", *name, &index))
            return false;
        if (index == self->chosen->label)
            return fail_usage(self->error, "--text-column and --label-column both name \"%s\"",
                              *name);
        take_text(self, index);
    }
    return true;
}

static size_t find_untaken(const chooser *self, const char *name) {
    size_t matches, index = find_name(self, name, &matches);
    return matches == 1 && !self->table.all[index].taken ? index : NO_COLUMN;
}

static bool refuse(const chooser *self, const char *job, ranking *rank_of, int rank) {
    g_autofree char *list = list_columns(self, rank ? rank_of : NULL, rank);
    if (rank)
        return fail(self->error, self->source->name, 0,
                    "the %s could be in any of %s; choose with --%s-column", job, list, job);
    return fail(self->error, self->source->name, 0,
                "no column looks like the %s among %s; name one with --%s-column%s", job, list, job,
                rank_of == rank_as_label ? ", or give every row one label with --label" : "");
}

/* Whether the winner of a contest for the text is much the wordiest. */
static bool is_clear(const chooser *self, contest result) {
    if (result.second == NO_COLUMN)
        return true;
    double best = column_bulk(&self->table.all[result.best]),
           second = column_bulk(&self->table.all[result.second]);
    /* Of two bare columns with nothing to tell them apart, custom puts the label first. */
    bool pair = self->table.width == 2 && (second <= 1 || (!self->table.named && second <= 3));
    return pair || best >= 2 * second || (second <= 1 && best > 1);
}

static size_t find_subject(const chooser *self) {
    for (size_t i = 0; i < self->table.width; i++)
        if (self->table.all[i].is_subject && !self->table.all[i].taken)
            return i;
    return NO_COLUMN;
}

/* The contest for the text under a subject line. Its rank is 0 if no column is like one. */
static contest find_body(const chooser *self) {
    enum { FEW_WORDS = 5 };
    contest result = hold_contest(&self->table, rank_as_body);
    if (result.rank < TEXT_BLANK || (self->table.all[result.best].role < NAME_TEXT &&
                                     self->table.all[result.best].profile.words <= FEW_WORDS))
        result.rank = 0;
    return result;
}

static bool infer_text(chooser *self) {
    ranking *rank_of =
        find_subject(self) != NO_COLUMN && find_body(self).rank ? rank_as_body : rank_as_text;
    contest result = hold_contest(&self->table, rank_of);
    /* Where the column that the model knows has gone, a status or a name is no stand-in. */
    bool missed = self->table.named && self->source->options->remembered_text_columns &&
                  result.rank == TEXT_UNLIKELY && self->table.all[result.best].profile.words < 2 &&
                  self->table.width > 1;
    if (!result.rank || missed)
        return refuse(self, "text", rank_of, 0);
    self->text_is_doubtful = result.rank <= TEXT_UNLIKELY;
    if (!is_clear(self, result))
        return refuse(self, "text", rank_of, result.rank);
    take_text(self, result.best);
    return true;
}

/* Takes the model's text columns, in its order. Where only some have been renamed, others stand in
 * for them: a "description" for the "body", a "title" for the "subject". */
static bool take_remembered_text(chooser *self, char **names) {
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(size_t));
    bool any = false;
    for (char **name = names; *name; name++) {
        size_t index = find_untaken(self, *name);
        g_array_append_val(found, index);
        if (index != NO_COLUMN)
            any = self->table.all[index].taken = true;
    }
    for (size_t i = 0; any && names[i]; i++) {
        size_t index = g_array_index(found, size_t, i);
        if (index == NO_COLUMN && name_is_subject(names[i])) {
            index = find_subject(self);
        } else if (index == NO_COLUMN) {
            contest body = find_body(self);
            if (body.rank && !is_clear(self, body))
                return refuse(self, "text", rank_as_body, body.rank);
            index = body.rank ? body.best : NO_COLUMN;
        }
        if (index != NO_COLUMN) {
            self->table.all[index].taken = true;
            g_array_append_val(self->chosen->text, index);
        }
    }
    return true;
}

static bool choose_text(chooser *self) {
    const char *remembered = self->source->options->remembered_text_columns;
    g_auto(GStrv) names = split_names(self, remembered ? remembered : "");
    if (!take_remembered_text(self, names))
        return false;
    if (self->chosen->text->len)
        return true;
    self->wants_subject = !remembered || g_strv_length(names) > 1;
    return infer_text(self);
}

/* This comes last, as a "subject" may be the label. */
static void join_subject(chooser *self) {
    size_t subject = find_subject(self);
    if (subject != NO_COLUMN && self->wants_subject && !self->text_is_doubtful)
        g_array_prepend_val(self->chosen->text, subject);
}

/* With --label, a column is taken as the label only so that the clash can be reported. */
static bool check_label_option(chooser *self, contest result) {
    const read_options *options = self->source->options;
    size_t namesake = find_untaken(self, options->label);
    if (namesake != NO_COLUMN && column_repeats(&self->table.all[namesake]))
        return fail_usage(self->error,
                          "--label would call every row \"%s\"; to read the labels from that "
                          "column, give --label-column",
                          options->label);
    bool obvious =
        result.rank >= LABEL_UNREPEATED && self->table.width == 2 && !options->text_columns;
    if (obvious || (result.rank >= LABEL_BY_NAME && self->table.all[result.best].profile.filled))
        take_label(self, result.best);
    return true;
}

static bool infer_label(chooser *self) {
    const read_options *options = self->source->options;
    contest result = hold_contest(&self->table, rank_as_label);
    if (options->label)
        return check_label_option(self, result);
    if (options->labels == READ_LABELS_OPTIONAL && result.rank <= LABEL_LAST_RESORT)
        return true;
    if (!result.rank && self->text_is_doubtful)
        return refuse(self, "text", rank_as_text, 0);
    /* Where the model's label column has gone, a status or a priority must not become its classes.
     */
    if (options->remembered_label_column && self->table.named && self->table.width > 2 &&
        result.rank < LABEL_BY_NAME) {
        g_autofree char *list = list_columns(self, NULL, 0);
        return fail(self->error, self->source->name, 0,
                    "the model's labels came from \"%s\", and no column here looks like that; name "
                    "one of %s with --label-column",
                    options->remembered_label_column, list);
    }
    if (!result.rank || result.second != NO_COLUMN)
        return refuse(self, "label", rank_as_label, result.rank);
    take_label(self, result.best);
    return true;
}

static void describe(const chooser *self, const char *kind) {
    const columns *chosen = self->chosen;
    GString *description = g_string_new(kind), *names = g_string_new(NULL);
    bool all_named = true;
    g_string_append(description, ", text in ");
    for (size_t i = 0; i < chosen->text->len; i++) {
        size_t index = g_array_index(chosen->text, size_t, i);
        append_title(g_string_append(description, i ? " and " : ""), self, index);
        g_string_append(g_string_append(names, i ? "," : ""), self->table.all[index].name);
        all_named &= *self->table.all[index].name != '\0';
    }
    if (chosen->label != NO_COLUMN) {
        append_title(g_string_append(description, ", label in "), self, chosen->label);
        if (*self->table.all[chosen->label].name)
            self->source->label_column = g_strdup(self->table.all[chosen->label].name);
    }
    self->source->description = g_string_free(description, FALSE);
    self->source->text_columns = g_string_free(names, !all_named);
}

static bool choose(chooser *self) {
    const read_options *options = self->source->options;
    columns *chosen = self->chosen;
    for (size_t i = 0; options->annotate && i < self->table.width; i++)
        if (self->table.all[i].role == NAME_OURS)
            return fail(self->error, self->source->name, 0,
                        "it already has \"%s\", which --annotate would add; rename or remove that",
                        self->table.all[i].name);
    if (!take_given(self))
        return false;
    size_t label = options->remembered_label_column && chosen->label == NO_COLUMN
                       ? find_untaken(self, options->remembered_label_column)
                       : NO_COLUMN;
    if (label != NO_COLUMN)
        take_label(self, label);
    if (!chosen->text->len && !choose_text(self))
        return false;
    if (options->labels == READ_LABELS_IGNORED) {
        chosen->label = NO_COLUMN;
        return true;
    }
    if (chosen->label == NO_COLUMN && !infer_label(self))
        return false;
    if (options->label && chosen->label != NO_COLUMN &&
        self->table.all[chosen->label].profile.filled)
        return input_refuse_label_option(self->source, self->error);
    return true;
}

static bool holds_classes(const read_options *options, const grid *sample, size_t first,
                          size_t index, name_role role) {
    enum { ROWS_TRIED = 200, LONGEST_TRIED = 128 };
    size_t filled = 0, known = 0;
    for (size_t row = first; row < MIN(grid_height(sample), first + ROWS_TRIED); row++) {
        const char *cell = grid_cell(sample, row, index);
        filled += *cell != '\0';
        /* Folding whole texts is slow. Counts and flags can equal a class's number by chance. */
        known += *cell && strnlen(cell, LONGEST_TRIED) < LONGEST_TRIED &&
                 (role == NAME_MAYBE_LABEL || !cell_is_number(cell)) &&
                 options->is_class(options->model, span_of(cell));
    }
    return 2 * known > filled;
}

/* Under the same names, a table may keep a course's subject or a product's title. Those repeat,
 * while the wordiest column does not. */
static void mark_subjects(lineup *table) {
    const column *wordiest = table->all;
    for (size_t i = 0; i < table->width; i++)
        if (table->all[i].profile.words > wordiest->profile.words)
            wordiest = &table->all[i];
    for (column *each = table->all; each < table->all + table->width; each++) {
        const column_profile *own = &each->profile;
        each->is_subject = name_is_subject(each->name) && !each->holds_classes &&
                           2 * (own->numbers + own->dates + own->codes) <= own->filled &&
                           (!column_repeats(each) || 2 * own->distinct * wordiest->profile.filled >
                                                         own->filled * wordiest->profile.distinct);
    }
}

bool columns_choose(input *source, const grid *sample, size_t header, size_t width,
                    const char *kind, columns *chosen, read_error *error) {
    bool named = header != NO_HEADER;
    size_t first = named ? header + 1 : 0;
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(column));
    for (size_t i = 0; i < width; i++) {
        column each = {.name = named ? grid_cell(sample, header, i) : "",
                       .example = first < grid_height(sample) ? grid_cell(sample, first, i) : "",
                       .profile = grid_profile(sample, first, i)};
        each.role = name_role_of(each.name, true);
        each.holds_classes = source->options->is_class && each.role != NAME_OURS &&
                             holds_classes(source->options, sample, first, i, each.role);
        g_array_append_val(all, each);
    }
    *chosen = (columns){g_array_new(FALSE, FALSE, sizeof(size_t)), NO_COLUMN};
    chooser self = {.source = source,
                    .table = {(column *)(void *)all->data, width, sample->complete, named},
                    .chosen = chosen,
                    .error = error};
    mark_subjects(&self.table);
    if (!choose(&self))
        return false;
    join_subject(&self);
    describe(&self, kind);
    return true;
}
