#include <math.h>
#include <stdlib.h>

#include "arguments.h"
#include "base/json.h"
#include "input/pipeline.h"
#include "models.h"
#include "output/numbers.h"
#include "output/text.h"

typedef struct prediction {
    const bagwise_model *model;
    size_t top;
    bool selective; /* whether it may decline to answer */
    bool with_text; /* in JSON and on a terminal, as a part is hard to find from its source */
    double least_confidence;
    bagwise_buffer labels; /* each class's label, ready for output */
    size_t *starts;        /* of each label, and of the end */
    void (*print)(const struct prediction *self, worker *from, const read_record *record,
                  bagwise_answer answer);
} prediction;

static bagwise_text label_of(const prediction *self, size_t class_index) {
    size_t start = self->starts[class_index];
    return (bagwise_text){(const char *)self->labels.items + start,
                          self->starts[class_index + 1] - start};
}

/* A file that gave no text gets no label, which would be the prior passed off as a reading. */
static bool stands(const prediction *self, const read_record *record, bagwise_answer answer,
                   double confidence) {
    return !record->unreadable &&
           (!self->selective || (answer.known > 0 && confidence >= self->least_confidence));
}

static bool answer_record(worker *from, const read_record *record, bagwise_answer *answer) {
    if (!worker_score(from, record, answer))
        return false;
    if (record->unreadable)
        answer->confidence = 0;
    return true;
}

static void print_line(const prediction *self, worker *from, const read_record *record,
                       bagwise_answer answer) {
    bagwise_buffer *out = &from->out.text;
    const bagwise_guess *ranked =
        self->top > 1 ? bagwise_scorer_rank(from->scorer, self->top) : NULL;
    for (size_t i = 0; i < self->top; i++) {
        double confidence =
            i == 0 || record->unreadable ? answer.confidence : ranked[i].probability;
        if (i > 0)
            bw_put(out, "\t");
        if (stands(self, record, answer, confidence)) {
            bagwise_text label =
                label_of(self, i == 0 ? answer.class_index : ranked[i].class_index);
            bw_put_bytes(out, label.data, label.size);
        }
        bw_put(out, "\t");
        char digits[READ_CONFIDENCE_SIZE];
        read_spell_confidence(confidence, digits);
        bw_put_bytes(out, digits, sizeof digits);
    }
    if (record->source) {
        bw_put(out, "\t");
        text_escape(out, bw_text_of(record->source));
    }
    if (self->with_text && from->out.terminal) {
        bw_put(out, "\t");
        text_escape(out, from_reader(record->text));
    }
    bw_put(out, "\n");
}

static void print_json(const prediction *self, worker *from, const read_record *record,
                       bagwise_answer answer) {
    bagwise_buffer *out = &from->out.text;
    bool given = stands(self, record, answer, answer.confidence);
    bw_json_object(out, NULL);
    bw_json_raw(out, "label", given ? label_of(self, answer.class_index) : bw_text_of("null"));
    bw_json_number(out, "confidence", answer.confidence);
    bw_json_integer(out, "known", answer.known);
    bw_json_object(out, "probabilities");
    const bagwise_guess *ranked = bagwise_scorer_rank(from->scorer, self->top);
    for (size_t i = 0; i < self->top && !record->unreadable; i++) {
        bw_json_raw(out, NULL, label_of(self, ranked[i].class_index));
        bw_put(out, ":");
        bw_json_number(out, NULL, ranked[i].probability);
    }
    bw_json_close(out, "}");
    if (record->source)
        bw_json_string(out, "source", record->source);
    if (self->with_text)
        bw_json_text(out, "text", from_reader(record->text));
    if (record->unreadable)
        bw_json_string(out, "unreadable", record->unreadable);
    bw_json_close(out, "}\n");
}

static bool print_batch(void *context, worker *from) {
    const prediction *self = context;
    for (const read_record *record = from->records; record < from->records + from->count;
         record++) {
        bagwise_answer answer;
        if (!answer_record(from, record, &answer))
            return false;
        self->print(self, from, record, answer);
        if (!worker_drain(from))
            return false;
    }
    return true;
}

static bool annotate_batch(void *context, worker *from) {
    const prediction *self = context;
    read_answer *answers = bw_extend(&from->scratch, from->count * sizeof *answers);
    if (!allocated(answers, &from->why))
        return false;
    for (size_t i = 0; i < from->count; i++) {
        bagwise_answer answer;
        if (!answer_record(from, &from->records[i], &answer))
            return false;
        bagwise_text label = label_of(self, answer.class_index);
        bool given = stands(self, &from->records[i], answer, answer.confidence);
        answers[i] = (read_answer){{label.data, given ? label.size : 0}, answer.confidence};
    }
    read_text output = {0};
    read_error error;
    if (!read_batch_annotate(from->batch, answers, &output, &error))
        return read_failure(&error, &from->why);
    if (from->out.terminal)
        text_escape_controls(&from->out.text, from_reader(output));
    else
        bw_put_bytes(&from->out.text, output.data, output.size);
    return true;
}

static bool prepare_labels(invocation *call, prediction *self) {
    size_t classes = bagwise_model_summary(self->model).classes;
    self->top = bw_min(self->top, classes);
    self->starts = calloc(classes + 1, sizeof *self->starts);
    bagwise_buffer one = {0};
    for (size_t i = 0; self->starts && i < classes; i++) {
        const char *label = model_label(self->model, i);
        one.count = 0;
        if (call->values[OPTION_JSON])
            bw_json_string(&one, NULL, label);
        else if (call->values[OPTION_ANNOTATE])
            bw_put(&one, label);
        else
            text_escape(&one, bw_text_of(label));
        bw_put_bytes(&self->labels, one.items, one.count);
        self->starts[i + 1] = self->labels.count;
    }
    bool enough = self->starts && !one.failed && !self->labels.failed;
    bagwise_buffer_release(&one);
    return allocated(enough, &call->why);
}

static bool apply_precision(invocation *call, prediction *self, double precision) {
    if (!model_is_method(self->model, "auto"))
        return FAIL_USAGE(&call->why,
                          "--precision needs a model trained with --method auto; with this one, "
                          "use --min-confidence, at a value that bagwise test suggests");
    double least = 0;
    double answered = 0;
    if (!succeeded(bagwise_model_threshold(self->model, precision, &least, &answered, &call->why),
                   call->model_path, &call->why))
        return false;
    if (least > 1)
        screen_line(&call->log, STYLE_WARNING,
                    "The model does not expect to reach %g%% precision at any confidence, so every "
                    "label is left empty.",
                    100 * precision);
    else if (call->input_count > 0)
        screen_line(&call->log, STYLE_PLAIN,
                    "For %g%% precision it answers from confidence %.4f, and expects to answer %s.",
                    100 * precision, least, percent(answered).text);
    screen_show(&call->log);
    self->least_confidence = fmax(self->least_confidence, least);
    return true;
}

static bool run(invocation *call) {
    const char *const *values = call->values;
    prediction self = {.top = 1,
                       .selective = values[OPTION_MIN_CONFIDENCE] || values[OPTION_PRECISION],
                       .with_text = values[OPTION_SPLIT] != NULL,
                       .print = values[OPTION_JSON] ? print_json : print_line};
    double precision = 0;
    bagwise_model *model = NULL;
    bool done = options_apart(call, OPTION_ANNOTATE, OPTION_JSON) &&
                options_apart(call, OPTION_ANNOTATE, OPTION_TOP) &&
                option_limit(call, OPTION_TOP, &self.top) &&
                option_share(call, OPTION_MIN_CONFIDENCE, &self.least_confidence) &&
                option_share(call, OPTION_PRECISION, &precision) &&
                model_open_to_score(call, &model);
    self.model = model;
    job task = {.activity = "Labelling",
                .takes = TAKE_ANY,
                .model = model,
                .scores = true,
                .context = &self,
                .work = values[OPTION_ANNOTATE] ? annotate_batch : print_batch};
    done = done && (!values[OPTION_PRECISION] || apply_precision(call, &self, precision)) &&
           prepare_labels(call, &self) && pipeline_run(call, &task);
    free(self.starts);
    bagwise_buffer_release(&self.labels);
    bagwise_model_free(model);
    return done;
}

const command predict_command = {
    .name = "predict",
    .usage = "MODEL [INPUT...]",
    .summary = "Label documents",
    .about = "Prints a label, a tab and a confidence for each document, in input order. With no "
             "INPUT, each line of standard input is a document.",
    .examples = "bagwise predict tickets.bw --text \"my card never arrived\"\n"
                "bagwise predict tickets.bw new.csv --annotate --precision 0.95 > routed.csv\n"
                "bagwise predict spam.bw --format mail --annotate < message.eml",
    .top = "Give the K best labels (1)",
    .operands = MODEL_AND_ANY_INPUTS,
    .options = ONLY(OPTION_TEXT) | ONLY(OPTION_TOP) | SPAN(OPTION_PRECISION, OPTION_ANNOTATE) |
               ONLY(OPTION_JSON) | INPUT_OPTIONS,
    .run = run,
};
