#include "columns.h"

#include "header.h"
#include "names.h"

enum { LONGEST_LABEL = 100 }; /* in bytes, on average */

typedef struct column {
    const char *name; /* "" if it has none */
    const char *example;
    name_role role;
    column_profile profile;
    bool taken;
} column;

typedef struct chooser {
    input *source;
    column *all;
    size_t width;
    bool complete, named, text_is_doubtful;
    bool text_is_partial; /* a text column that the model knows is missing */
    columns *chosen;
    read_error *error;
} chooser;

/* How well a column suits a job: 0 for not at all, and a higher rank beats any lower one. */
typedef int ranking(const chooser *self, const column *candidate);

static void append_title(GString *out, const chooser *self, size_t index) {
    if (*self->all[index].name)
        g_string_append_printf(out, "\"%s\"", self->all[index].name);
    else
        g_string_append_printf(out, "column %zu", index + 1);
}

/* The column of that name, spelt exactly if possible. */
static size_t find_name(const chooser *self, const char *name, size_t *matches) {
    size_t found = NO_COLUMN;
    *matches = 0;
    for (int exact = 1; exact >= 0 && !*matches && *name; exact--)
        for (size_t i = 0; i < self->width; i++)
            if (exact ? strcmp(name, self->all[i].name) == 0
                      : names_match(name, self->all[i].name)) {
                found = i;
                ++*matches;
            }
    return found;
}

/* Lists the columns of the given rank, or all if `rank_of` is NULL. */
static char *list_columns(const chooser *self, ranking *rank_of, int rank) {
    enum { LONGEST_LIST = 1200, LONGEST_EXAMPLE = 24 };
    GString *list = g_string_new(NULL);
    for (size_t i = 0; i < self->width && list->len < LONGEST_LIST; i++) {
        const column *each = &self->all[i];
        if (rank_of && (each->taken || rank_of(self, each) != rank))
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
    if (g_ascii_string_to_unsigned(name, 10, 1, MAX(self->width, 1), &number, NULL)) {
        *index = (size_t)number - 1;
        return true;
    }
    const char **names = g_new(const char *, self->width);
    for (size_t i = 0; i < self->width; i++)
        names[i] = self->all[i].name;
    const char *likely = cell_is_number(name) ? NULL : name_suggestion(name, names, self->width);
    g_free(names);
    g_autofree char *hint = likely ? g_strdup_printf(" (did you mean \"%s\"?)", likely) : NULL;
    g_autofree char *list = list_columns(self, NULL, 0);
    return fail(self->error, file, 0, "there is no column \"%s\"%s; %s takes one of %s%s", name,
                hint ? hint : "", option, list,
                self->named ? "" : "; add --header if the first row names them");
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
    if (!self->all[index].taken)
        g_array_append_val(self->chosen->text, index);
    self->all[index].taken = true;
}

static void take_label(chooser *self, size_t index) {
    self->chosen->label = index;
    self->all[index].taken = true;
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

static size_t find_remembered(const chooser *self, const char *name) {
    size_t matches, index = find_name(self, name, &matches);
    return matches == 1 && !self->all[index].taken ? index : NO_COLUMN;
}

static void take_remembered(chooser *self) {
    const read_options *options = self->source->options;
    size_t index;
    if (options->remembered_text_columns && !self->chosen->text->len) {
        g_auto(GStrv) names = split_names(self, options->remembered_text_columns);
        for (char **name = names; *name; name++)
            if ((index = find_remembered(self, *name)) != NO_COLUMN)
                take_text(self, index);
            else
                self->text_is_partial = true;
    }
    if (options->remembered_label_column && self->chosen->label == NO_COLUMN &&
        (index = find_remembered(self, options->remembered_label_column)) != NO_COLUMN)
        take_label(self, index);
}

static bool repeats(const column_profile *profile) {
    enum { FEW_ROWS = 12 };
    return profile->filled < FEW_ROWS ? profile->distinct < profile->filled
                                      : 3 * profile->distinct <= 2 * profile->filled;
}

static bool is_label_name(name_role role) {
    return role >= NAME_MAYBE_LABEL && role <= NAME_THE_LABEL;
}

enum {
    TEXT_LAST_RESORT = 1,
    TEXT_UNLIKELY,
    TEXT_BLANK,
    TEXT_BY_CONTENT,
    TEXT_BY_NAME,
    TEXT_ITSELF
};

static int rank_as_text(const chooser *self, const column *candidate) {
    const column_profile *profile = &candidate->profile;
    if (candidate->role == NAME_THE_TEXT)
        return TEXT_ITSELF;
    if (candidate->role == NAME_TEXT && !profile->filled)
        return profile->rows ? TEXT_BLANK : TEXT_BY_NAME;
    if (candidate->role == NAME_OURS || (profile->rows && !profile->filled))
        return 0;
    /* Under a text's name, a run of numbers is a text of codes. */
    size_t numbers = candidate->role == NAME_TEXT && profile->words >= 3 ? 0 : profile->numbers;
    if (2 * (numbers + profile->dates) > profile->filled || candidate->role == NAME_LABEL ||
        candidate->role == NAME_THE_LABEL)
        return self->named && self->width > 1 ? 0 : TEXT_LAST_RESORT;
    if (candidate->role == NAME_TEXT && 2 * profile->filled > profile->rows)
        return TEXT_BY_NAME;
    /* Classes may have long names, but then there are very few of them. */
    if (candidate->role != NAME_MAYBE_TEXT && profile->filled &&
        20 * profile->distinct <= profile->filled && profile->bytes <= LONGEST_LABEL)
        return TEXT_UNLIKELY;
    bool wordy = profile->words > 5;
    if (!wordy && (repeats(profile) || is_label_name(candidate->role) ||
                   candidate->role == NAME_METADATA || 2 * profile->codes > profile->filled))
        return TEXT_UNLIKELY;
    return TEXT_BY_CONTENT;
}

enum { LABEL_LAST_RESORT = 1, LABEL_UNREPEATED, LABEL_BY_CONTENT, LABEL_BY_NAME, LABEL_ITSELF };

static int rank_as_label(const chooser *self, const column *candidate) {
    enum { FEW_NUMBERS = 4, FEW_WORDS = 30, MOST_WORDS = 4 };
    const column_profile *profile = &candidate->profile;
    if (candidate->role == NAME_THE_LABEL)
        return LABEL_ITSELF;
    /* A seldom used field, such as a tracker's "Labels", does not win by its name alone. */
    if (candidate->role == NAME_LABEL && (profile->filled || !self->complete))
        return 2 * profile->filled >= profile->rows ? LABEL_BY_NAME : LABEL_BY_CONTENT;
    if (candidate->role == NAME_OURS || !profile->filled || profile->bytes > LONGEST_LABEL ||
        2 * (profile->dates + profile->fractions) > profile->filled)
        return 0;
    if (candidate->role == NAME_METADATA || candidate->role >= NAME_TEXT)
        return repeats(profile) ? LABEL_LAST_RESORT : 0;
    /* One value throughout says nothing, unless the table is sorted and other values follow. */
    if (profile->distinct == 1 && self->complete && profile->rows > 1)
        return is_label_name(candidate->role) ? LABEL_UNREPEATED : LABEL_LAST_RESORT;
    if (is_label_name(candidate->role) ||
        (repeats(profile) && 10 * profile->filled > profile->rows))
        return LABEL_BY_CONTENT;
    if (candidate->role == NAME_MAYBE_TEXT || profile->words > MOST_WORDS)
        return 0;
    /* Among very many classes, few come twice in a sample; but ids never do. */
    if (self->width == 2 && 10 * profile->distinct <= 9 * profile->filled)
        return LABEL_UNREPEATED;
    if (profile->numbers + profile->codes == profile->filled)
        return profile->filled <= FEW_NUMBERS && (*candidate->name || !self->named)
                   ? LABEL_LAST_RESORT
                   : 0;
    return profile->filled <= FEW_WORDS || profile->distinct < profile->filled ? LABEL_UNREPEATED
                                                                               : 0;
}

static double bulk(const column *candidate) {
    const column_profile *profile = &candidate->profile;
    return profile->words * (double)profile->filled / (double)MAX(profile->rows, 1);
}

/* Of two equally wordy columns, the more varied is more like text. */
static bool is_wordier(const column *one, const column *other) {
    return bulk(one) == bulk(other) ? one->profile.distinct >= other->profile.distinct
                                    : bulk(one) > bulk(other);
}

typedef struct contest {
    int rank;
    size_t best, second; /* the wordiest two of that rank */
} contest;

static contest hold_contest(const chooser *self, ranking *rank_of) {
    contest result = {0, NO_COLUMN, NO_COLUMN};
    for (size_t i = 0; i < self->width; i++) {
        const column *each = &self->all[i];
        int rank = each->taken ? 0 : rank_of(self, each);
        if (rank > result.rank) {
            result = (contest){rank, i, NO_COLUMN};
        } else if (rank && rank == result.rank) {
            if (is_wordier(each, &self->all[result.best])) {
                result.second = result.best;
                result.best = i;
            } else if (result.second == NO_COLUMN || is_wordier(each, &self->all[result.second])) {
                result.second = i;
            }
        }
    }
    return result;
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

static bool infer_text(chooser *self) {
    contest result = hold_contest(self, rank_as_text);
    /* Where the column that the model knows has gone, a status or a name is no stand-in. */
    bool missed = self->named && self->source->options->remembered_text_columns &&
                  result.rank == TEXT_UNLIKELY && self->all[result.best].profile.words < 2 &&
                  self->width > 1;
    if (!result.rank || missed)
        return refuse(self, "text", rank_as_text, 0);
    self->text_is_doubtful = result.rank <= TEXT_UNLIKELY;
    if (result.second != NO_COLUMN) {
        double best = bulk(&self->all[result.best]), second = bulk(&self->all[result.second]);
        /* Of two bare columns with nothing to tell them apart, custom puts the label first. */
        bool pair = self->width == 2 && (second <= 1 || (!self->named && second <= 3));
        if (!pair && best < 2 * second && (second > 1 || best <= 1))
            return refuse(self, "text", rank_as_text, result.rank);
    }
    take_text(self, result.best);
    return true;
}

/* Where "body" has become "description", that joins the "subject" that is still there. */
static void complete_text(chooser *self) {
    contest result = hold_contest(self, rank_as_text);
    if (result.rank >= TEXT_BY_NAME)
        take_text(self, result.best);
}

static bool infer_label(chooser *self) {
    const read_options *options = self->source->options;
    contest result = hold_contest(self, rank_as_label);
    if (options->label) {
        bool obvious =
            result.rank >= LABEL_UNREPEATED && self->width == 2 && !options->text_columns;
        if (obvious || (result.rank >= LABEL_BY_NAME && self->all[result.best].profile.filled))
            take_label(self, result.best);
        return true;
    }
    if (options->labels == READ_LABELS_OPTIONAL && result.rank <= LABEL_LAST_RESORT)
        return true;
    if (!result.rank && self->text_is_doubtful)
        return refuse(self, "text", rank_as_text, 0);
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
        g_string_append(g_string_append(names, i ? "," : ""), self->all[index].name);
        all_named &= *self->all[index].name != '\0';
    }
    if (chosen->label != NO_COLUMN) {
        append_title(g_string_append(description, ", label in "), self, chosen->label);
        if (*self->all[chosen->label].name)
            self->source->label_column = g_strdup(self->all[chosen->label].name);
    }
    self->source->description = g_string_free(description, FALSE);
    self->source->text_columns = g_string_free(names, !all_named);
}

static bool choose(chooser *self) {
    const read_options *options = self->source->options;
    columns *chosen = self->chosen;
    for (size_t i = 0; options->annotate && i < self->width; i++)
        if (self->all[i].role == NAME_OURS)
            return fail(self->error, self->source->name, 0,
                        "it already has \"%s\", which --annotate would add; rename or remove that",
                        self->all[i].name);
    if (!take_given(self))
        return false;
    take_remembered(self);
    if (chosen->text->len && self->text_is_partial)
        complete_text(self);
    if (!chosen->text->len && !infer_text(self))
        return false;
    if (options->labels == READ_LABELS_IGNORED) {
        chosen->label = NO_COLUMN;
        return true;
    }
    if (chosen->label == NO_COLUMN && !infer_label(self))
        return false;
    if (options->label && chosen->label != NO_COLUMN && self->all[chosen->label].profile.filled)
        return input_refuse_label_option(self->source, self->error);
    return true;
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
        g_array_append_val(all, each);
    }
    *chosen = (columns){g_array_new(FALSE, FALSE, sizeof(size_t)), NO_COLUMN};
    chooser self = {.source = source,
                    .all = (column *)(void *)all->data,
                    .width = width,
                    .complete = sample->complete,
                    .named = named,
                    .chosen = chosen,
                    .error = error};
    if (!choose(&self))
        return false;
    describe(&self, kind);
    return true;
}
