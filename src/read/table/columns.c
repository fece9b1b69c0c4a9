#include "read/table/columns.h"

#include "read/table/column_names.h"

typedef struct chooser {
    input *source;
    const read_options *options;
    const column_set *table;
    table_column *all, *end;
    bool text_is_doubtful;
    bool wants_subject; /* the text was inferred, and a body alone is not what is expected */
    columns *chosen;
    column_indices labels;
    bagwise_error *error;
} chooser;

/* ---- Taking columns ---- */

/* At `place` among those that are joined, or last if there are fewer. */
static void take_text(chooser *self, table_column *each, size_t place) {
    columns *chosen = self->chosen;
    place = bw_min(place, chosen->text.count);
    each->taken = true;
    if (!BW_PUSH(chosen->text, 0))
        return;
    size_t *at = chosen->text.items + place;
    memmove(at + 1, at, (chosen->text.count - 1 - place) * sizeof *at);
    *at = (size_t)(each - self->all);
}

static void take_label(chooser *self, table_column *each) {
    if (!each->taken)
        PUSH(self->labels, (size_t)(each - self->all));
    each->taken = true;
}

static bool take_given(chooser *self, column_job job, const char *whole) {
    const char *option = job == JOB_TEXT ? "text-column" : "label-column";
    for (bagwise_text list = bw_text_of(whole); list.size;) {
        bw_range found;
        if (!column_take_given(self->table, self->source, option, whole, &list, &found,
                               self->error))
            return false;
        for (size_t index = found.first; index < found.end; index++)
            if (job == JOB_LABEL)
                take_label(self, &self->all[index]);
            else if (!self->all[index].taken)
                take_text(self, &self->all[index], SIZE_MAX);
            else
                return fail_usage(
                    self->error, "`text-column` names column %zu twice, or `label-column` does too",
                    index + 1);
    }
    return true;
}

static bool take_extra(chooser *self, size_t place) {
    const char *name = self->options->extra_columns[place];
    table_column *each = column_named(self->table, bw_text_of(name), NULL);
    size_t number = span_number(bw_text_of(name));
    if (!each && (number < 1 || number > self->table->width))
        return fail_as(BAGWISE_ERROR_OPTION, self->error, self->source->name, 0,
                       "there is no column \"%s\"; it has %s", name,
                       column_list(self->table, self->source, JOB_TEXT, 0));
    self->chosen->extras[place] = each ? (size_t)(each - self->all) : number - 1;
    self->all[self->chosen->extras[place]].taken = true;
    return true;
}

static table_column *untaken(const chooser *self, bagwise_text name) {
    table_column *each = column_named(self->table, name, NULL);
    return each && !each->taken ? each : NULL;
}

/* All of them, or none. */
static void take_expected_labels(chooser *self, bagwise_text all) {
    for (bagwise_text list = all; list.size;)
        if (!untaken(self, column_take_name(self->table, &list)))
            return;
    while (all.size)
        take_label(self, column_named(self->table, column_take_name(self->table, &all), NULL));
}

/* Lists the columns of at least that rank, or for 0 says that none will do. */
static bool ask(const chooser *self, column_job job, int rank) {
    const char *list = column_list(self->table, self->source, job, rank);
    const char *what = job == JOB_TEXT ? "text" : "label";
    if (rank)
        return fail(self->error, self->source->name, 0,
                    "the %s could be in any of %s; choose with `%s-column`", what, list, what);
    return fail(self->error, self->source->name, 0,
                "no column looks like the %s among %s; name one with `%s-column`%s", what, list,
                what, job == JOB_LABEL ? ", or give every row one label with `label`" : "");
}

/* Whether another column of at least that rank would lose fewer rows. */
static bool has_fuller(const chooser *self, const table_column *best, column_job job, int rank) {
    for (const table_column *each = self->all; each < self->end; each++)
        if (!each->taken && each->rank[job] >= rank && each->profile.filled > best->profile.filled)
            return true;
    return false;
}

/* ---- The text ---- */

/* Whether the best column for the text is much the wordiest: twice, or the only one with more than
 * a word. With no header, the others that are prose are joined to it anyway. */
static bool is_clear(const chooser *self, top_rank top) {
    if (!top.second)
        return true;
    const column_set *table = self->table;
    double best = column_bulk(top.best), second = column_bulk(top.second);
    /* Of two bare columns with nothing to tell them apart, custom puts the label first. */
    bool pair = table->width == 2 && (second <= 1 || (!table->named && second <= 3));
    return pair || best >= 2 * second || (second <= 1 && best > 1) ||
           (!table->named && table->width > 2 && top.second->is_prose);
}

static table_column *find_subject(const chooser *self) {
    for (table_column *each = self->all; each < self->end; each++)
        if (each->is_subject && !each->taken)
            return each;
    return NULL;
}

static bool infer_text(chooser *self) {
    top_rank top = top_rank_for(self->table, JOB_TEXT);
    /* Where the text has gone, a status or a name is no stand-in. */
    bool missed = top.rank == TEXT_UNLIKELY && top.best->profile.words < 2 && self->table->named &&
                  self->table->width > 1 &&
                  (self->options->expected_text_columns || role_is_label(top.best->role));
    if (!top.rank || missed)
        return ask(self, JOB_TEXT, 0);
    self->text_is_doubtful = top.rank <= TEXT_UNLIKELY;
    if (!is_clear(self, top))
        return ask(self, JOB_TEXT, top.rank);
    if (column_is_sparse(top.best) && !find_subject(self) &&
        has_fuller(self, top.best, JOB_TEXT, TEXT_BY_CONTENT))
        return ask(self, JOB_TEXT, TEXT_BY_CONTENT);
    take_text(self, top.best, 0);
    return true;
}

/* Takes the expected columns, in their order. Where only some have been renamed, others stand in
 * for them: a "description" for the "body", a "title" for the "subject". */
static bool choose_text(chooser *self, bagwise_text expected) {
    size_t count = 0;
    for (bagwise_text list = expected; list.size; count++) {
        table_column *each = untaken(self, column_take_name(self->table, &list));
        if (each)
            take_text(self, each, SIZE_MAX);
    }
    if (!self->chosen->text.count) {
        self->wants_subject = count != 1;
        return infer_text(self);
    }
    for (size_t place = 0; expected.size; place++) {
        bagwise_text name = column_take_name(self->table, &expected);
        if (column_named(self->table, name, NULL))
            continue;
        top_rank top = top_rank_for(self->table, JOB_TEXT);
        table_column *stand_in = top.rank && top.best->is_body ? top.best : NULL;
        if (name_is_subject(store_keep(&self->source->strings, name).data))
            stand_in = find_subject(self);
        else if (stand_in && !is_clear(self, top))
            return ask(self, JOB_TEXT, top.rank);
        if (stand_in)
            take_text(self, stand_in, place);
    }
    return true;
}

/* A column with no name cannot say that it is a title, or text that ran over. So all such prose is
 * joined, in the table's order. This comes last, as a "subject" or a phrase may be the label. */
static void join_more_text(chooser *self) {
    enum { PHRASE = 4 }; /* words, which tell a title from a label that predicting ignores */
    const columns *chosen = self->chosen;
    for (table_column *each = self->all; each < self->end; each++) {
        size_t i = (size_t)(each - self->all);
        bool may_be_label = !self->labels.count && each->profile.filled < GRID_FEW_ROWS &&
                            each->profile.words < PHRASE;
        size_t place = chosen->text.count;
        while (place && chosen->text.items[place - 1] > i)
            place--;
        /* What ran over into the next column, in a few rows, may be as short as a word. */
        bool runs_on = self->table->named && place && chosen->text.items[place - 1] + 1 == i &&
                       each->profile.filled && column_is_sparse(each);
        if (!*each->name && !each->taken && (runs_on || each->is_prose) && !may_be_label)
            take_text(self, each, place);
    }
    table_column *subject = find_subject(self);
    if (subject && self->wants_subject)
        take_text(self, subject, 0);
}

/* ---- The labels ---- */

/* With `label`, the table must have no labels of its own. */
static bool check_label_option(chooser *self, top_rank top) {
    const read_options *options = self->options;
    const table_column *namesake = untaken(self, bw_text_of(options->label));
    if (namesake && namesake->profile.repeats)
        return fail_usage(self->error,
                          "`label` would call every row \"%s\"; to read the labels from that "
                          "column, give `label-column`",
                          options->label);
    bool obvious =
        top.rank >= LABEL_UNREPEATED && self->table->width == 2 && !options->text_columns;
    return !((obvious || top.rank >= LABEL_BY_NAME) && top.best->profile.filled) ||
           input_refuse_label_option(self->source, self->error);
}

static bool is_flag(const chooser *self, const table_column *each) {
    return each->form == FORM_FLAG && !each->taken && !each->is_deep && each->role != NAME_OURS &&
           (*each->name || !self->table->named);
}

/* What the 0/1 columns hold, taken together. */
typedef struct flag_counts {
    size_t columns;
    size_t used;     /* those that have a 1 */
    size_t expected; /* those that are named for an expected label */
    table_column *first, *last;
    bool has_label_name, one_in_each_row;
} flag_counts;

static flag_counts count_flags(const chooser *self) {
    const grid *sample = self->table->sample;
    flag_counts counts = {.one_in_each_row = true};
    size_t set_in_row[GRID_MAX_ROWS] = {0};
    for (table_column *each = self->all; each < self->end; each++) {
        if (!is_flag(self, each))
            continue;
        bool used = false;
        for (size_t row = self->table->first; row < grid_height(sample); row++) {
            const char *cell = grid_cell(sample, row, (size_t)(each - self->all));
            bool set = flag_of(bw_text_of(cell), false) == FLAG_YES;
            set_in_row[row] += set;
            used |= set;
        }
        counts.first = counts.columns++ ? counts.first : each;
        counts.last = each;
        counts.used += used;
        counts.expected += labels_include(self->options->expected_labels, bw_text_of(each->name));
        counts.has_label_name |= role_is_label(each->role);
    }
    for (size_t row = self->table->first; row < grid_height(sample); row++)
        counts.one_in_each_row &= set_in_row[row] == 1;
    return counts;
}

/* Whether the 0/1 columns are one for each class. A "spam" beside a "verified" is not, unless they
 * exclude each other. In a sorted table, the sample may show only one class in use. */
static bool flags_are_classes(flag_counts flags) {
    if (flags.expected >= 2 || (flags.one_in_each_row && (flags.used >= 2 || flags.columns > 2)))
        return true;
    return flags.used >= 2 && (flags.columns > 2 || !flags.has_label_name);
}

static bool take_flags(chooser *self, flag_counts flags) {
    /* Where a blank means no, a rare class's column may be blank in all of the sample. */
    const column_profile *first = &flags.first->profile;
    bool more =
        !self->table->sample->complete && first->distinct == 1 && first->filled < first->rows;
    for (table_column *each = flags.first; each < self->end; each++)
        if (is_flag(self, each) || (more && !each->profile.filled && *each->name && !each->role))
            take_label(self, each);
        else if (each > flags.last)
            break;
    int rival = top_rank_for(self->table, JOB_LABEL).rank;
    return rival < LABEL_BY_CONTENT || flags.expected >= 2 ||
           fail(self->error, self->source->name, 0,
                "the label could be in %s, or in the 0/1 columns %s; choose with `label-column`, "
                "which takes several as A,B,C or %td-%td",
                column_list(self->table, self->source, JOB_LABEL, rival),
                column_titles(self->table, self->source, self->labels), flags.first - self->all + 1,
                flags.last - self->all + 1);
}

/* Labelling may be under way, but only a label's usual name says so, and a rare key is no label. */
static bool loses_most_rows(const chooser *self, top_rank top) {
    if (!column_is_sparse(top.best) || name_is_annotation(top.best->name))
        return false;
    return !role_is_label(top.best->role) || strchr(top.best->name, '.') ||
           has_fuller(self, top.best, JOB_LABEL,
                      top.rank > LABEL_BY_CONTENT ? LABEL_BY_CONTENT : LABEL_UNREPEATED);
}

static bool infer_labels(chooser *self) {
    const read_options *options = self->options;
    top_rank top = top_rank_for(self->table, JOB_LABEL);
    if (options->label)
        return check_label_option(self, top);
    flag_counts flags = count_flags(self);
    if ((top.rank < LABEL_BY_NAME || top.second) && flags_are_classes(flags))
        return take_flags(self, flags);
    if (options->labels == READ_LABELS_OPTIONAL && top.rank <= LABEL_LAST_RESORT)
        return true;
    if (!top.rank && self->text_is_doubtful)
        return ask(self, JOB_TEXT, 0);
    /* Where the expected column has gone, a status or a priority must not take its place. */
    if (options->expected_label_column && self->table->named && self->table->width > 2 &&
        top.rank < LABEL_BY_NAME)
        return fail(self->error, self->source->name, 0,
                    "the labels came from \"%.200s\" before, and no column here looks like that; "
                    "name one of %s with `label-column`",
                    options->expected_label_column,
                    column_list(self->table, self->source, JOB_LABEL, 0));
    if (!top.rank || top.second)
        return ask(self, JOB_LABEL, top.rank);
    if (loses_most_rows(self, top))
        return fail(self->error, self->source->name, 0,
                    "most rows have nothing in %s, which looks most like the label; choose one of "
                    "%s with `label-column`",
                    column_list(self->table, self->source, JOB_LABEL, top.rank),
                    column_list(self->table, self->source, JOB_LABEL, 0));
    take_label(self, top.best);
    return true;
}

/* Prodigy keeps every label that it offered, with the person's "answer" to it. */
static bool find_verdict(chooser *self, const table_column *label) {
    const table_column *answer = column_named(self->table, bw_text_of("answer"), NULL);
    if (!answer || answer->profile.distinct > 3 ||
        !word_in(answer->example, "accept reject ignore"))
        return true;
    self->chosen->labels.verdict = (size_t)(answer - self->all);
    return self->options->label_column || label->profile.distinct != 1 ||
           answer->profile.distinct == 1 || !input_needs_labels(self->source) ||
           fail(self->error, self->source->name, 0,
                "these are Prodigy's answers, yes or no, to the one label \"%.100s\"; to learn to "
                "accept and reject, give `label-column` answer",
                label->example);
}

/* "labelled_by" speaks of "category" where there is one, and "labelled_by_2" of "category_2". */
static void find_labeller(chooser *self, const char *label) {
    static const char category[] = "category";
    bool is_category = span_starts_caseless(bw_text_of(label), category);
    const char *name = store_format(&self->source->strings, "labelled_by%s",
                                    is_category ? label + strlen(category) : "");
    const table_column *labeller = untaken(self, bw_text_of(name));
    if (labeller && (is_category || !column_named(self->table, bw_text_of(category), NULL)))
        self->chosen->labels.labeller = (size_t)(labeller - self->all);
}

/* ---- The choice ---- */

/* A column with no name has its place among the labels for one, as in a list. */
static bool settle_labels(chooser *self) {
    label_layout *labels = &self->chosen->labels;
    text_store *strings = &self->source->strings;
    const table_column *first = &self->all[*self->labels.items];
    if (self->options->label && first->profile.filled)
        return input_refuse_label_option(self->source, self->error);
    if (!(labels->columns =
              bw_arena_zeroed(&strings->blocks, self->labels.count, sizeof(label_column))))
        return fail_memory(self->error);
    for (size_t i = 0; i < self->labels.count; i++) {
        const table_column *each = &self->all[self->labels.items[i]];
        labels->columns[labels->count++] =
            (label_column){self->labels.items[i], each->form,
                           *each->name ? store_keep(strings, bw_text_of(each->name)).data
                                       : store_format(strings, "%zu", i),
                           each->is_list};
    }
    find_labeller(self, first->name);
    return find_verdict(self, first) && labels_settle(labels, self->source, self->table->sample,
                                                      self->table->first, self->error);
}

static void describe(chooser *self, const char *kind) {
    read_layout *layout = &self->source->layout;
    const label_column *first = self->chosen->labels.columns;
    size_t count = self->labels.count;
    SCOPED_BUFFER out = {0};
    bw_format(&out, "%s, text in %s", kind,
              column_titles(self->table, self->source, self->chosen->text));
    if (layout->has_indicators && count > 1)
        bw_format(&out, ", a class for each of the %zu 0/1 columns ", count);
    else if (layout->has_indicators)
        bw_format(&out, ", a class for each %s in ", first->form == FORM_KEYS ? "key" : "place");
    else if (count)
        bw_put(&out, count > 1 ? ", labels in " : ", label in ");
    bw_put(&out, column_titles(self->table, self->source, self->labels));
    if (count && first->separator)
        bw_format(&out, ", split at \"%c\"", first->separator);
    layout->description = store_take(&self->source->strings, &out).data;
    layout->text_columns = column_names(self->table, self->source, self->chosen->text);
    layout->label_column = column_names(self->table, self->source, self->labels);
    out.count = 0;
    for (const table_column *each = self->all; each < self->all + self->table->width; each++)
        if (*each->name && !each->taken && each->profile.distinct > 1 &&
            each->profile.distinct <= each->profile.filled / 2)
            bw_put_bytes(&out, each->name, strlen(each->name) + 1);
    layout->grouping_columns = store_take(&self->source->strings, &out);
}

bool columns_refuse_added(const input *source, uint64_t line, const char *name,
                          bagwise_error *error) {
    return fail(error, source->name, line,
                "it already has \"%s\", which `annotate` would add; rename that, or give `as`",
                name);
}

static bool choose(chooser *self) {
    const read_options *options = self->options;
    bool wants_labels = options->labels != READ_LABELS_IGNORED;
    for (size_t i = 0, matches; i < options->added_count; i++) {
        const char *name = options->added[i].name;
        const table_column *own = column_named(self->table, bw_text_of(name), &matches);
        if (matches)
            return columns_refuse_added(self->source, 0, own ? own->name : name, self->error);
    }
    /* Labels that are not wanted are still kept from being taken for the text. */
    if (options->label_column && !take_given(self, JOB_LABEL, options->label_column) &&
        wants_labels)
        return false;
    if (options->text_columns && !take_given(self, JOB_TEXT, options->text_columns))
        return false;
    for (size_t i = 0; i < READ_EXTRAS; i++)
        if (options->extra_columns[i] && !take_extra(self, i))
            return false;
    if (options->expected_label_column && !self->labels.count)
        take_expected_labels(self, bw_text_of(options->expected_label_column));
    const char *expected = options->expected_text_columns;
    if (!self->chosen->text.count && !choose_text(self, bw_text_of(expected ? expected : "")))
        return false;
    if (wants_labels && !self->labels.count && !infer_labels(self))
        return false;
    if (!options->text_columns && !self->text_is_doubtful)
        join_more_text(self);
    if (!wants_labels)
        self->labels.count = 0;
    return !self->labels.count || settle_labels(self);
}

bool columns_choose(input *source, column_set *table, const char *kind, columns *chosen,
                    bagwise_error *error) {
    chosen->labels.verdict = chosen->labels.labeller = NO_COLUMN;
    if (out_of_memory)
        return fail_memory(error);
    rank_columns(table, source->options);
    chooser self = {source,           source->options, table, table->all, table->all + table->width,
                    .chosen = chosen, .error = error};
    bool ok = choose(&self);
    if (ok)
        describe(&self, kind);
    BW_RELEASE(self.labels);
    INPUT_KEEP(source, chosen->text);
    return out_of_memory ? fail_memory(error) : ok;
}

bagwise_text columns_text(const columns *self, read_batch *batch, cell_getter *cell_of,
                          const void *row) {
    if (self->text.count == 1)
        return cell_of(row, batch, *self->text.items);
    SCOPED_BUFFER text = {0};
    for (size_t i = 0; i < self->text.count; i++) {
        bagwise_text value = cell_of(row, batch, self->text.items[i]);
        bw_put(&text, text.count && value.size ? "\n\n" : "");
        bw_put_text(&text, value);
    }
    return store_take(&batch->strings, &text);
}

bool columns_add_record(const columns *self, read_batch *batch, cell_getter *cell_of,
                        const void *row, read_record *record, bagwise_error *error) {
    for (size_t i = 0; i < READ_EXTRAS; i++)
        if (batch->input->options->extra_columns[i])
            record->extras[i] = span_trim(cell_of(row, batch, self->extras[i]));
    return labels_add_record(&self->labels, batch, cell_of, row, record, error);
}
