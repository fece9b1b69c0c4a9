#include "output/calculation.h"

#include <math.h>
#include <stdlib.h>

#include "base/sort.h"
#include "models.h"
#include "output/numbers.h"
#include "output/table.h"

enum { CLASSES_PER_TABLE = 3, BAR_COLUMNS = 8, ROOM_FOR_ALL_CLASSES = 64, ROOM_FOR_BARS = 76 };

typedef struct row {
    uint64_t order; /* lower for a harder pull */
    size_t term;
    double pull; /* its contribution to the best class, less that to the runner-up */
} row;

typedef enum sum { BASE, REST, SCORE, FROM_KEYWORDS, FROM_POOL, SUMS } sum;

/* One class's figures. Only the rows that are shown are kept, as a text may have millions. */
typedef struct column {
    bagwise_reason *reasons;
    double sums[SUMS];
} column;

/* One table: some classes side by side. */
typedef struct sheet {
    const calculation *work;
    bool multiplies; /* multinomial shows probabilities to multiply; the rest, scores to add */
    double alpha;
    row *rows; /* hardest pull first */
    size_t term_count, shown;
    double base_pull, rest_pull;
    const bagwise_guess *guesses;
    size_t class_count;
    column columns[CLASSES_PER_TABLE];
    bool pulls, bars;
    double strongest;
    table cells;
} sheet;

/* e^power, which may be far below the smallest double. */
static phrase exponential(double power) {
    double digits = power / M_LN10;
    if (digits > -3 || !isfinite(digits))
        return phrase_of("%.5g", exp(power));
    double exponent = floor(digits + 1e-6);
    return phrase_of("%.4fe%.0f", pow(10, digits - exponent), exponent);
}

static bool is_whole(double value) {
    return value < 1e9 && fabs(value - rint(value)) < 1e-4;
}

/* P(term | class) = (its sum in the class + alpha) / the smoothed total. */
static phrase likelihood(const sheet *self, const bagwise_reason *reason) {
    double above = reason->class_sum + self->alpha;
    double below = above / reason->likelihood;
    if (is_whole(above) && is_whole(below) && above >= 1)
        return phrase_of("%.0f/%.0f", above, below);
    return phrase_of("%.4g", reason->likelihood);
}

static void end_row(sheet *self, double pull, bool has_pull) {
    style look = pull < 0 ? STYLE_AGAINST : STYLE_FOR;
    if (self->pulls)
        table_cell(&self->cells, look, "%s", has_pull ? phrase_of("%+.2f", pull).text : "");
    if (self->bars)
        table_cell(&self->cells, look, "%s",
                   self->strongest > 0 ? bar(fabs(pull) / self->strongest, BAR_COLUMNS).text : "");
}

static void begin_row(sheet *self, style look, const char *title) {
    table_cell(&self->cells, look, "%s", title);
    table_put(&self->cells, "");
}

/* A row that stands for a sum of logs, one for each class. */
static void add_sum_row(sheet *self, const char *title, sum kind, double pull) {
    begin_row(self, kind == SCORE ? STYLE_PLAIN : STYLE_FAINT, title);
    for (size_t c = 0; c < self->class_count; c++) {
        double value = self->columns[c].sums[kind];
        table_put(&self->cells,
                  (self->multiplies ? exponential(value) : phrase_of("%+.3f", value)).text);
    }
    end_row(self, pull, true);
}

static const char *origin_of(const sheet *self, size_t rank) {
    for (size_t c = 0; c < self->class_count; c++)
        if (self->columns[c].reasons[rank].from_keyword != 0)
            return " (keyword)";
    const bagwise_reason *first = &self->columns[0].reasons[rank];
    if (bw_compare_texts(first->term.text, bw_text_of("<meaning>")) == 0)
        return "";
    return first->term.documents > 0 ? "" : first->from_pool != 0 ? " (unlabelled)" : " (new)";
}

/* How much of the scores came from keywords, or from the pool, if any did. */
static void add_source_row(sheet *self, const char *title, sum kind) {
    bool any = false;
    for (size_t c = 0; c < self->class_count; c++)
        any |= self->columns[c].sums[kind] != 0;
    if (any)
        add_sum_row(self, title, kind, self->columns[0].sums[kind] - self->columns[1].sums[kind]);
}

static void add_term_row(sheet *self, size_t rank) {
    const bagwise_reason *first =
        &self->columns[self->class_count - 1].reasons[rank]; /* whose text is still valid */

    table_cell(&self->cells, STYLE_PLAIN, "%.*s%s", (int)first->term.text.size,
               first->term.text.data, origin_of(self, rank));
    table_cell(&self->cells, STYLE_PLAIN, "%.6g",
               self->multiplies ? first->value : first->term.count);
    for (size_t c = 0; c < self->class_count; c++) {
        const bagwise_reason *each = &self->columns[c].reasons[rank];
        if (self->multiplies)
            table_put(&self->cells, likelihood(self, each).text);
        else if (isnan(each->likelihood) || self->work->tagger)
            table_cell(&self->cells, STYLE_PLAIN, "%+.3f", each->contribution);
        else
            table_cell(&self->cells, STYLE_PLAIN, "(%s) %+.3f", likelihood(self, each).text,
                       each->contribution);
    }
    end_row(self, self->rows[rank].pull, true);
}

static void add_totals(sheet *self) {
    table_rule(&self->cells);
    self->strongest = 0;
    const char *title = self->work->tagger ? "Log odds" : self->multiplies ? "Joint" : "Score";
    add_sum_row(self, title, SCORE,
                self->pulls ? self->guesses[0].score - self->work->ranked[1].score : 0);
    add_source_row(self, "  from keywords", FROM_KEYWORDS);
    add_source_row(self, "  from unlabelled", FROM_POOL);
    begin_row(self, STYLE_BOLD, "Probability");
    for (size_t c = 0; c < self->class_count; c++)
        table_cell(&self->cells, STYLE_BOLD, "%s", percent(self->guesses[c].probability).text);
    end_row(self, 0, false);
}

static void print_sheet(sheet *self, screen *out) {
    const bagwise_model *model = self->work->model;
    bool counts = !self->multiplies || strcmp(bagwise_model_option(model, "weight"), "count") == 0;
    self->cells = table_of("Term");
    TABLE_COLUMNS(&self->cells, COLUMN_NUMBER, counts ? "Count" : "Value");
    for (size_t c = 0; c < self->class_count; c++)
        TABLE_COLUMNS(&self->cells, COLUMN_NUMBER,
                      model_label(model, self->guesses[c].class_index));
    if (self->pulls)
        TABLE_COLUMNS(&self->cells, COLUMN_NUMBER, "Pull");
    if (self->bars)
        TABLE_COLUMNS(&self->cells, COLUMN_TEXT, "");
    self->strongest = fmax(fabs(self->base_pull), self->shown > 0 ? fabs(self->rows[0].pull) : 0);
    add_sum_row(self, self->multiplies ? "Prior" : "Base", BASE, self->base_pull);
    for (size_t rank = 0; rank < self->shown; rank++)
        add_term_row(self, rank);
    if (self->shown < self->term_count)
        add_sum_row(self, counted(self->term_count - self->shown, "other term").text, REST,
                    self->rest_pull);
    add_totals(self);
    screen_newline(out);
    table_print(&self->cells, out);
}

size_t calculation_columns(const screen *out) {
    return out->width >= ROOM_FOR_ALL_CLASSES ? CLASSES_PER_TABLE : 2;
}

static bool fetch(const calculation *work, size_t rank, bagwise_reasons *reasons,
                  bagwise_error *why) {
    return bagwise_explain(work->scorer, work->ranked[rank].class_index, reasons, why) ==
           BAGWISE_OK;
}

static bool fill_column(const sheet *self, size_t rank, column *filled, bagwise_error *why) {
    bagwise_reasons found;
    filled->reasons = calloc(self->shown + 1, sizeof *filled->reasons);
    if (!allocated(filled->reasons, why) || !fetch(self->work, rank, &found, why))
        return false;
    filled->sums[BASE] = found.base;
    filled->sums[SCORE] = self->work->ranked[rank].score;
    for (size_t i = 0; i < found.count; i++) {
        filled->sums[REST] += found.reasons[i].contribution;
        filled->sums[FROM_KEYWORDS] += found.reasons[i].from_keyword;
        filled->sums[FROM_POOL] += found.reasons[i].from_pool;
    }
    for (size_t i = 0; i < self->shown; i++) {
        filled->reasons[i] = found.reasons[self->rows[i].term];
        filled->sums[REST] -= filled->reasons[i].contribution;
    }
    return true;
}

static bool print_classes(sheet self, size_t first, size_t count, screen *out, bagwise_error *why) {
    self.guesses = self.work->ranked + first;
    self.class_count = bw_min(self.work->classes_shown - first, count);
    self.pulls = first == 0 && !self.work->tagger;
    self.bars = self.work->tagger || (self.pulls && out->width >= ROOM_FOR_BARS);
    bool done = true;
    for (size_t c = 0; done && c < self.class_count; c++)
        done = fill_column(&self, first + c, &self.columns[c], why);
    if (done)
        print_sheet(&self, out);
    for (size_t c = 0; c < self.class_count; c++)
        free(self.columns[c].reasons);
    return done;
}

/* For the class of that rank over the next or, for a tagger, over nothing. */
static bool choose_rows(sheet *self, size_t rank, bagwise_error *why) {
    bagwise_reasons found;
    if (!fetch(self->work, rank, &found, why))
        return false;
    self->term_count = found.count;
    self->shown = bw_min(found.count, self->work->terms_shown);
    self->base_pull = found.base;
    free(self->rows);
    row *rows = self->rows = bw_allocate(found.count, sizeof *rows);
    if (!allocated(rows, why))
        return false;
    for (size_t i = 0; i < found.count; i++)
        rows[i] = (row){.term = i, .pull = found.reasons[i].contribution};
    bool has_rival = !self->work->tagger;
    if (has_rival && !fetch(self->work, rank + 1, &found, why))
        return false;
    self->base_pull -= has_rival ? found.base : 0;
    for (size_t i = 0; i < self->term_count; i++) {
        rows[i].pull -= has_rival ? found.reasons[i].contribution : 0;
        rows[i].order = ~bw_load64(&(double){fabs(rows[i].pull)});
    }
    if (!allocated(bw_sort(rows, self->term_count, sizeof *rows, 1) == BAGWISE_OK, why))
        return false;
    self->rest_pull = 0;
    for (size_t i = self->shown; i < self->term_count; i++)
        self->rest_pull += rows[i].pull;
    return true;
}

static void print_legend(const sheet *self, screen *out) {
    const calculation *work = self->work;
    const char *method =
        "Each score is the base plus its column; the probabilities are their softmax.";
    if (self->multiplies)
        method = "Each term shows P(term | class). The joint is the prior times those, each to the "
                 "power beside it; the probabilities are the joints over their sum.";
    else if (model_is_method(work->model, "bernoulli"))
        method = "In brackets is P(term | class). Each score is the base, for a text with no term, "
                 "plus its column; the probabilities are their softmax.";
    screen_newline(out);
    if (work->tagger)
        screen_line(out, STYLE_FAINT,
                    "A tag's log odds are its base plus its column. Terms above 0 speak for it.");
    else
        screen_line(out, STYLE_FAINT, "%s Pull is the log odds for %s over %s.", method,
                    model_label(work->model, work->ranked[0].class_index),
                    model_label(work->model, work->ranked[1].class_index));
}

bool calculation_print(const calculation *self, screen *out, bagwise_error *why) {
    const char *alpha = bagwise_model_option(self->model, "alpha");
    sheet blank = {.work = self,
                   .multiplies = !self->tagger && model_is_method(self->model, "multinomial"),
                   .alpha = alpha ? strtod(alpha, NULL) : 0};
    size_t columns = self->tagger ? 1 : calculation_columns(out);
    bool done = true;
    for (size_t first = 0; done && first < self->classes_shown; first += columns)
        done = ((first > 0 && !self->tagger) || choose_rows(&blank, first, why)) &&
               print_classes(blank, first, columns, out, why);
    print_legend(&blank, out);
    free(blank.rows);
    return done;
}
