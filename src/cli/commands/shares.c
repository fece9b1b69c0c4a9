#include <math.h>

#include "arguments.h"
#include "base/utf8.h"
#include "destination.h"
#include "input/pipeline.h"
#include "models.h"
#include "output/numbers.h"
#include "output/table.h"
#include "read/table/csv.h"

enum { DEFAULT_TOP = 20, BAR_COLUMNS = 30, LEAST_BAR_COLUMNS = 8, ROOM_FOR_FIGURES = 50 };
enum { GROUP_CELL, WEIGHT_CELL };

/* A wider interval than this comes with advice. */
static const double wanted_margin = 0.05;

typedef struct counting {
    invocation *call;
    const bagwise_model *model;
    bagwise_shares *shares;
    const bagwise_share *list;
    size_t count, classes;
} counting;

/* ---- Reading -------------------------------------------------------------------------------- */

/* A comma is refused, since 1,250 may be either of two numbers. */
static bool read_weight(const read_record *record, double *weight, bagwise_error *why) {
    bagwise_text cell = record->extras[WEIGHT_CELL];
    phrase digits = phrase_of("%.*s", (int)bw_text_cut(cell, 40).size, cell.size ? cell.data : "");
    char *end = NULL;
    *weight = strtod(digits.text, &end);
    if (end != digits.text && !*end && *weight >= 0 && isfinite(*weight))
        return true;
    bw_describe(why, BAGWISE_ERROR_INPUT,
                "the weight is \"%s\"; give every row a number such as 1.25, or 0 to leave it out",
                digits.text);
    return record_failure(record, why);
}

static bool count_batch(void *context, worker *from) {
    counting *self = context;
    const char *const *values = self->call->values;
    bagwise_row *rows = bw_extend(&from->scratch, from->count * sizeof *rows);
    if (!allocated(rows, &from->why))
        return false;
    size_t count = 0;
    for (const read_record *record = from->records; record < from->records + from->count;
         record++) {
        if (!selection_takes(from->takes, record))
            continue;
        bagwise_row *row = &rows[count++];
        *row = (bagwise_row){.document = {record->text, record->labels, record->label_count, false},
                             .weight = 1,
                             .checked = values[OPTION_CHECKED] && record->label_count > 0 &&
                                        !record->chosen};
        if (values[OPTION_BY])
            row->group =
                record->extras[GROUP_CELL].size ? record->extras[GROUP_CELL] : bw_text_of("");
        if (values[OPTION_WEIGHT_COLUMN] && !read_weight(record, &row->weight, &from->why))
            return false;
    }
    return bagwise_shares_add(self->shares, rows, count, self->call->threads, &from->why) ==
               BAGWISE_OK ||
           worker_blame(from);
}

static bool count_input(counting *self) {
    invocation *call = self->call;
    job task = {.activity = "Counting",
                .takes = TAKE_TEXT,
                .model = self->model,
                .context = self,
                .emit = count_batch};
    read_options how = pipeline_read_options(call, &task);
    how.extra_columns[GROUP_CELL] = call->values[OPTION_BY];
    how.extra_columns[WEIGHT_CELL] = call->values[OPTION_WEIGHT_COLUMN];
    if (call->values[OPTION_CHECKED]) {
        how.labels = READ_LABELS_OPTIONAL;
        how.label_column = call->values[OPTION_CHECKED];
    }
    task.how = &how;
    if (!pipeline_run(call, &task) ||
        bagwise_shares_estimate(self->shares, &self->list, &self->count, &call->why) != BAGWISE_OK)
        return false;
    return !call->values[OPTION_CHECKED] || self->list->checked > 0 ||
           FAIL(&call->why,
                "no row has a label in \"%s\" that was drawn at random; label some, or drop "
                "--checked",
                call->values[OPTION_CHECKED]);
}

/* ---- Showing -------------------------------------------------------------------------------- */

static void say_basis(screen *log, const counting *self) {
    const bagwise_share *widest = self->list;
    for (const bagwise_share *each = self->list; each < self->list + self->classes; each++)
        widest = each->high - each->low > widest->high - widest->low ? each : widest;
    if (widest->checked > 0)
        screen_line(log, STYLE_PLAIN, "The intervals rest on a spot check of %s.",
                    counted(widest->checked, "row").text);
    else if (bagwise_model_summary(self->model).sampled == 0)
        screen_line(log, STYLE_WARNING,
                    "This model does not know its own mistakes, so the shares are not corrected.");
    if (widest->unknown_labels > 0)
        screen_line(log, STYLE_WARNING, "Counted for no label: %s that the model lacks.",
                    counted(widest->unknown_labels, "checked label").text);
    else if (widest->checked > 0 && bagwise_model_summary(self->model).tagger)
        screen_line(
            log, STYLE_WARNING,
            "A blank cell is a row that was not checked. Write \"none\" in each checked row "
            "that has no tag, or the shares will be too high.");
    uint64_t more = bagwise_share_checks_needed(widest, wanted_margin);
    if (more > 0)
        screen_line(log, STYLE_PLAIN, "For ±%g points, label about %s %srows drawn at random%s.",
                    100 * wanted_margin, grouped(more).text, widest->checked ? "more " : "",
                    widest->checked ? "" : ", and name their column with --checked");
}

/* Solid as far as the interval, and shaded across it: darker up to the share itself. */
static phrase interval_bar(const bagwise_share *each, double scale, size_t columns) {
    phrase result = {{0}};
    char *out = result.text;
    for (size_t column = 0; column < columns; column++) {
        double at = scale * ((double)column + 0.5) / (double)columns;
        if (at < each->high)
            out = stpcpy(out, at < each->low ? "█" : at < each->share ? "▓" : "░");
    }
    return result;
}

static int largest_first(const void *left, const void *right) {
    const bagwise_share *a = *(const bagwise_share *const *)left;
    const bagwise_share *b = *(const bagwise_share *const *)right;
    return a->share != b->share ? BW_ORDER(b->share, a->share) : BW_ORDER(a, b);
}

/* Each label, with its groups beneath it. */
static bool print_bars(screen *out, const counting *self, size_t top) {
    SCOPED_BLOCK const bagwise_share **order = bw_allocate(self->classes, sizeof(bagwise_share *));
    if (!order)
        return false;
    double scale = 0.01;
    for (size_t i = 0; i < self->count; i++)
        scale = fmax(scale, self->list[i].high);
    for (size_t i = 0; i < self->classes; i++)
        order[i] = &self->list[i];
    qsort((void *)order, self->classes, sizeof(bagwise_share *), largest_first);
    size_t columns = bw_min(
        bw_max(out->width, ROOM_FOR_FIGURES + LEAST_BAR_COLUMNS) - ROOM_FOR_FIGURES, BAR_COLUMNS);
    bool grouping = self->count > self->classes;
    table rows = table_of("Label");
    TABLE_COLUMNS(&rows, COLUMN_NUMBER, "Share", "95% interval");
    TABLE_COLUMNS(&rows, COLUMN_TEXT, "");
    for (size_t place = 0; place < bw_min(top, self->classes); place++)
        for (size_t i = (size_t)(order[place] - self->list); i < self->count; i += self->classes) {
            const bagwise_share *each = &self->list[i];
            style look = grouping && !each->group ? STYLE_BOLD : STYLE_PLAIN;
            if (each->group)
                table_cell(&rows, look, "  %s", *each->group ? each->group : "(blank)");
            else
                table_text(&rows, look, bw_text_of(each->label));
            table_cell(&rows, look, "%s", percent(each->share).text);
            table_cell(&rows, STYLE_FAINT, "%.1f to %.1f%%", 100 * each->low, 100 * each->high);
            table_cell(&rows, STYLE_FOR, "%s", interval_bar(each, scale, columns).text);
        }
    table_print(&rows, out);
    if (self->classes > top)
        screen_line(out, STYLE_FAINT, "These are the largest; --top all lists all %s.",
                    counted(self->classes, "label").text);
    return true;
}

static void put_csv(bagwise_buffer *out, const bagwise_share *each) {
    if (each->group) {
        csv_append_guarded(out, bw_text_of(each->group), ',');
        bw_put(out, ",");
    }
    csv_append_guarded(out, bw_text_of(each->label), ',');
    bw_format(out, ",%.4f,%.4f,%.4f,", each->share, each->low, each->high);
    bw_put_integer(out, each->documents);
    bw_put(out, "\n");
}

/* With --by, the rows are those of the groups alone, so that they make one tidy table. */
static bool print_records(invocation *call, const counting *self) {
    bagwise_buffer *out = &call->out.text;
    bool json = call->values[OPTION_JSON] != NULL, by = call->values[OPTION_BY] != NULL;
    if (!json)
        bw_format(out, "%slabel,share,low,high,documents\n", by ? "group," : "");
    for (size_t i = by ? self->classes : 0; i < self->count; i++) {
        if (!json)
            put_csv(out, &self->list[i]);
        else if (bagwise_share_json(&self->list[i], out, &call->why) == BAGWISE_OK)
            bw_put(out, "\n");
    }
    return allocated(!out->failed, &call->why);
}

/* ---- The command ---------------------------------------------------------------------------- */

static bool is_page(const char *path) {
    return path && read_name_is(path, "html") && !read_name_is_packed(path);
}

static bool open_output(invocation *call, const char *path) {
    if (!path || strcmp(path, "-") == 0)
        return true;
    if (is_page(path))
        return options_apart(call, OPTION_JSON, OPTION_OUTPUT) && destination_save_page(call, NULL);
    if (!call->values[OPTION_JSON] && !read_name_is(path, "csv"))
        return FAIL_USAGE(&call->why, "%s: give -o a name that ends in .csv or .html", path);
    return destination_open(call, path, call->values[OPTION_JSON] ? JSON_LINES_NAMES : "csv",
                            &call->out);
}

static bool run(invocation *call) {
    const char *path = call->values[OPTION_OUTPUT];
    size_t top = DEFAULT_TOP;
    OWNED(bagwise_model) *model = NULL;
    OWNED(bagwise_shares) *shares = NULL;
    if (!option_limit(call, OPTION_TOP, &top) || !model_open_to_score(call, &model) ||
        !open_output(call, path) || bagwise_shares_new(model, &shares, &call->why) != BAGWISE_OK)
        return false;
    counting self = {call, model, shares, .classes = bagwise_model_summary(model).classes};
    if (!count_input(&self))
        return false;
    say_basis(&call->log, &self);
    if (!is_page(path))
        return path || call->values[OPTION_JSON]
                   ? print_records(call, &self)
                   : allocated(print_bars(&call->out, &self, top), &call->why);
    bagwise_report_options names = {call->model_path, call->inputs, call->input_count, false};
    SCOPED_BUFFER page = {0};
    if (bagwise_shares_report(self.list, self.count, &names, &page, &call->why) != BAGWISE_OK ||
        !destination_save_page(call, &page))
        return false;
    screen_line(&call->log, STYLE_PLAIN, "Wrote %s.", path);
    return true;
}

const command shares_command = {
    .name = "shares",
    .usage = "MODEL [INPUT...]",
    .summary = "Estimate what share of the documents has each label",
    .about =
        "Counting a model's answers gives the wrong shares, since its mistakes do not cancel. "
        "This corrects for them, and gives each share a 95% interval. -o writes a table (.csv) "
        "or a page with charts (.html).",
    .examples = "bagwise shares answers.bw survey.xlsx --by region -o shares.html\n"
                "bagwise shares answers.bw survey.csv --checked category --weight-column weight",
    .top = "How many labels to draw (20)",
    .operands = MODEL_AND_ANY_INPUTS,
    .options = ONLY(OPTION_OUTPUT) | ONLY(OPTION_TOP) | SPAN(OPTION_BY, OPTION_CHECKED) |
               ONLY(OPTION_JSON) | INPUT_OPTIONS | ONLY(OPTION_LABEL_SEPARATOR),
    .run = run,
};
