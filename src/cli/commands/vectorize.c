#include <math.h>

#include "base/json.h"
#include "input/corpus.h"
#include "models.h"
#include "output/numbers.h"
#include "output/table.h"

enum { OUTPUT_HELD_BYTES = 1 << 16 };

typedef enum weight {
    WEIGHT_COUNT,
    WEIGHT_BINARY,
    WEIGHT_TF,
    WEIGHT_IDF,
    WEIGHT_TFIDF,
    WEIGHTS
} weight;

static const struct {
    const char *option, *title;
    int decimals;
} weights[WEIGHTS] = {{"count", "Count", 0},
                      {"binary", "Present", 0},
                      {"tf", "TF", 6},
                      {NULL, "IDF", 6},
                      {"tfidf", "TF-IDF", 6}};

typedef struct vectors {
    invocation *call;
    weight chosen;    /* for JSON */
    unsigned columns; /* for people: a bit for each weight */
    const corpus *all;
    const bagwise_model *model;
    uint64_t documents; /* that have text */
    table frequencies;
    bool written;
} vectors;

static double idf(const vectors *self, const bagwise_term *term) {
    return log10(ratio(self->documents, term->documents));
}

/* TF = count / the document's length, and IDF = log10(documents / those that hold the term). */
static double value_of(const vectors *self, weight kind, const bagwise_term *term, size_t length) {
    switch (kind) {
    case WEIGHT_COUNT:
        return term->count;
    case WEIGHT_BINARY:
        return 1;
    case WEIGHT_TF:
        return term->count / (double)length;
    case WEIGHT_IDF:
        return idf(self, term);
    default:
        return term->count / (double)length * idf(self, term);
    }
}

static void drain(vectors *self) {
    invocation *call = self->call;
    if (call->out.text.count >= OUTPUT_HELD_BYTES) {
        self->written = self->written && screen_flush(&call->out, &call->why);
        call->out.text.count = 0;
    }
}

static void json_term(void *context, size_t class_index, const bagwise_term *term) {
    (void)class_index;
    vectors *self = context;
    bagwise_buffer *out = &self->call->out.text;
    bw_json_object(out, NULL);
    bw_json_text(out, "term", term->text);
    bw_json_number(out, "count", term->count);
    bw_json_integer(out, "documents", term->documents);
    bw_json_number(out, "idf", idf(self, term));
    bw_json_close(out, "}\n");
    drain(self);
}

static void tabulate_term(void *context, size_t class_index, const bagwise_term *term) {
    (void)class_index;
    vectors *self = context;
    table_text(&self->frequencies, STYLE_PLAIN, term->text);
    table_put(&self->frequencies, grouped((uint64_t)term->count).text);
    table_put(&self->frequencies, grouped(term->documents).text);
    table_cell(&self->frequencies, STYLE_PLAIN, "%.6f", idf(self, term));
}

static bagwise_status print_terms(vectors *self, bool json) {
    if (json)
        return bagwise_model_terms(self->model, json_term, self, &self->call->why);
    self->frequencies = table_of("All documents");
    TABLE_COLUMNS(&self->frequencies, COLUMN_NUMBER, "Count", "Documents", "IDF");
    bagwise_status status = bagwise_model_terms(self->model, tabulate_term, self, &self->call->why);
    table_print(&self->frequencies, &self->call->out);
    return status;
}

static void json_document(const vectors *self, size_t index, const char *label,
                          bagwise_terms found) {
    bagwise_buffer *out = &self->call->out.text;
    bw_json_object(out, NULL);
    bw_json_string(out, "label", label);
    if (self->all->documents.items[index].label_count > 1) {
        bw_json_array(out, "labels");
        for (size_t i = 0; i < self->all->documents.items[index].label_count; i++)
            bw_json_text(out, NULL, self->all->documents.items[index].labels[i]);
        bw_json_close(out, "]");
    }
    bw_json_string(out, "source", self->all->places.items[index]);
    bw_json_object(out, "terms");
    for (size_t i = 0; i < found.count; i++) {
        if (found.terms[i].documents == 0)
            continue;
        bw_json_key(out, found.terms[i].text);
        bw_json_number(out, NULL, value_of(self, self->chosen, &found.terms[i], found.length));
    }
    bw_json_close(out, "}}\n");
}

static bool shows(const vectors *self, weight kind) {
    return (self->columns >> kind & 1) != 0;
}

static void tabulate_document(const vectors *self, size_t index, const char *label,
                              bagwise_terms found) {
    screen *out = &self->call->out;
    screen_newline(out);
    screen_line(out, STYLE_BOLD, "%s: %s%s%s", self->all->places.items[index], label ? label : "",
                label ? ", " : "", counted(found.length, "token").text);
    table rows = table_of("Term");
    double sums[WEIGHTS] = {0};
    for (weight kind = 0; kind < WEIGHTS; kind++)
        if (shows(self, kind))
            TABLE_COLUMNS(&rows, COLUMN_NUMBER, weights[kind].title);
    for (size_t i = 0; i < found.count; i++) {
        if (found.terms[i].documents == 0)
            continue;
        table_text(&rows, STYLE_PLAIN, found.terms[i].text);
        for (weight kind = 0; kind < WEIGHTS; kind++) {
            double value = value_of(self, kind, &found.terms[i], found.length);
            sums[kind] += value;
            if (shows(self, kind))
                table_cell(&rows, STYLE_PLAIN, "%.*f", weights[kind].decimals, value);
        }
    }
    table_rule(&rows);
    table_put(&rows, "Sum");
    for (weight kind = 0; kind < WEIGHTS; kind++)
        if (shows(self, kind))
            table_put(&rows, kind == WEIGHT_IDF
                                 ? ""
                                 : phrase_of("%.*f", weights[kind].decimals, sums[kind]).text);
    table_print(&rows, out);
}

static bagwise_status print_documents(vectors *self, bool json) {
    bagwise_error *why = &self->call->why;
    OWNED(bagwise_scorer) *scorer = NULL;
    BW_TRY(bagwise_scorer_new(self->model, &scorer, why));
    for (size_t i = 0; self->written && i < self->all->count; i++) {
        const bagwise_document *document = &self->all->documents.items[i];
        bagwise_terms found = {0};
        BW_TRY(bagwise_analyze(scorer, document->text, &found, why));
        const char *label = document->label_count > 0 ? document->labels[0].data : NULL;
        size_t class_index = BAGWISE_NONE;
        if (label)
            BW_TRY(bagwise_model_find_class(self->model, document->labels[0], &class_index, why));
        if (class_index != BAGWISE_NONE)
            label = model_label(self->model, class_index);
        (json ? json_document : tabulate_document)(self, i, label, found);
        drain(self);
    }
    return BAGWISE_OK;
}

/* The model is only a table of counts, in which each document must count exactly once. */
static bagwise_status count_terms(vectors *self, bagwise_options *options, bagwise_model **model) {
    static const bagwise_text unlabelled = {"(no label)", sizeof "(no label)" - 1};
    bagwise_error *why = &self->call->why;
    OWNED(bagwise_trainer) *trainer = NULL;
    BW_TRY(bagwise_options_set(options, "method", "multinomial", why));
    BW_TRY(bagwise_trainer_new(options, &trainer, why));
    for (size_t i = 0; i < self->all->count; i++) {
        const bagwise_document *each = &self->all->documents.items[i];
        bagwise_document once = {each->text, each->label_count ? each->labels : &unlabelled, 1};
        if (text_is_blank(once.text))
            continue;
        BW_TRY(bw_locate(why, bagwise_trainer_add(trainer, &once, 1, 1, why),
                         self->all->places.items[i]));
        self->documents++;
    }
    if (!self->documents)
        return BW_FAIL(why, BAGWISE_ERROR_INPUT,
                       "%s: this text is empty, as are all; give --text-column",
                       self->all->places.items[0]);
    return bagwise_trainer_finish(trainer, self->call->threads, model, why);
}

static bool choose_weight(vectors *self) {
    const char *name = self->call->values[OPTION_SHOWN_WEIGHT];
    self->columns = ~(1U << WEIGHT_BINARY);
    if (!name)
        return true;
    for (; self->chosen < WEIGHTS; self->chosen++) {
        self->columns = 1U << self->chosen;
        if (weights[self->chosen].option && strcmp(weights[self->chosen].option, name) == 0)
            return true;
    }
    return FAIL_USAGE(&self->call->why, "--weight takes count, binary, tf or tfidf, not \"%s\"",
                      name);
}

static bool run(invocation *call) {
    bool json = call->values[OPTION_JSON] != NULL;
    bool by_term = call->values[OPTION_BY_TERM] != NULL;
    bool terms = by_term || (!json && !call->values[OPTION_SHOWN_WEIGHT]);
    SCOPED(corpus_free) corpus all = {0};
    OWNED(bagwise_options) *options = NULL;
    OWNED(bagwise_model) *model = NULL;
    vectors self = {.call = call, .all = &all, .written = true};
    if (!choose_weight(&self) || !model_options(call, &options) ||
        !corpus_read(call, TAKE_ALL, &all) || count_terms(&self, options, &model) != BAGWISE_OK)
        return false;
    self.model = model;
    return (!terms || print_terms(&self, json) == BAGWISE_OK) &&
           (by_term || print_documents(&self, json) == BAGWISE_OK) && self.written;
}

const command vectorize_command = {
    .name = "vectorize",
    .usage = "INPUT...",
    .summary = "Show the frequency, TF, IDF and TF-IDF tables",
    .about = "Shows how often each term occurs in all the documents, then each document's count, "
             "TF, IDF and TF-IDF for each of its terms. --weight shows one of those alone. Labels "
             "are optional.",
    .examples = "bagwise vectorize topics.tsv --stop-words english\n"
                "bagwise vectorize topics.tsv --weight tfidf --json",
    .operands = INPUTS,
    .options = ONLY(OPTION_BY_TERM) | ONLY(OPTION_JSON) | ONLY(OPTION_SHOWN_WEIGHT) |
               LABELLED_INPUT_OPTIONS | TEXT_OPTIONS,
    .run = run,
};
