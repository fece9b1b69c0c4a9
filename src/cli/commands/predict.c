#include <stdatomic.h>
#include <stdio.h>

#include "arguments.h"
#include "base/spelling.h"
#include "deciding.h"
#include "destination.h"
#include "models.h"
#include "os/threads.h"
#include "output/numbers.h"
#include "output/text.h"
#include "read/table/csv.h"

typedef struct prediction {
    invocation *call;
    const bagwise_model *model;
    decider decider;
    size_t top;
    bool tagger, json;
    bool with_text; /* in JSON and on a terminal, as a part is hard to find from its source */
    bagwise_buffer labels; /* each class's label, ready for output */
    size_t *starts;        /* of each label, and of the end */
    const char *separator; /* between the fields of a line */
    bool *kept;            /* for each class, whether --keep names it; NULL to keep all */
    atomic_uint_least64_t records_kept;
    read_options how;
    atomic_uint_least64_t decisions[BAGWISE_ABSTENTIONS], labelled;
} prediction;

/* The pairs to show for a document. Those past `named` have their labels left empty. */
typedef struct pairs {
    const bagwise_guess *guesses; /* NULL for a file that gave no text */
    size_t count, named;
} pairs;

/* Only a classifier's best class is decided on; its others need just the confidence. */
static bool is_given(const prediction *self, const bagwise_decision *decision,
                     bagwise_guess guess) {
    for (size_t i = 0; i < decision->label_count; i++)
        if (decision->labels[i].class_index == guess.class_index)
            return true;
    return !self->tagger && guess.probability >= self->decider.rule.min_confidence;
}

static pairs pairs_of(const prediction *self, worker *from, const read_record *record,
                      const bagwise_decision *decision) {
    if (record->unreadable)
        return (pairs){NULL, self->tagger ? 0 : self->top, 0};
    if (!self->call->values[OPTION_TOP] && (self->tagger || decision->label_count > 0))
        return (pairs){decision->labels, decision->label_count, decision->label_count};
    if (!self->call->values[OPTION_TOP])
        return (pairs){&decision->subject, 1, 0};
    pairs shown = {bagwise_scorer_rank(from->scorer, self->top), self->top, 0};
    /* Asked for its best tags, a tagger gives them however unlikely, unless it is told a least. */
    const char *const *values = self->call->values;
    bool selective = values[OPTION_PRECISION] || values[OPTION_MIN_CONFIDENCE];
    while (decision->reason == BAGWISE_ANSWERED && shown.named < shown.count &&
           (!selective || is_given(self, decision, shown.guesses[shown.named])))
        shown.named++;
    shown.count = self->tagger ? shown.named : shown.count;
    return shown;
}

static bagwise_text label_at(const prediction *self, pairs shown, size_t place) {
    if (place >= shown.named)
        return bw_text_of("");
    const size_t *start = &self->starts[shown.guesses[place].class_index];
    return (bagwise_text){self->labels.items + start[0], start[1] - start[0]};
}

/* As 0.7194. printf would take longer than scoring a line does. */
static void put_confidence(bagwise_buffer *out, pairs shown, size_t place) {
    double confidence = shown.guesses ? shown.guesses[place].probability : 0;
    unsigned scaled = confidence > 0 ? (unsigned)(confidence * 10000 + 0.5) : 0;
    char digits[] = {(char)('0' + scaled / 10000),     '.',
                     (char)('0' + scaled / 1000 % 10), (char)('0' + scaled / 100 % 10),
                     (char)('0' + scaled / 10 % 10),   (char)('0' + scaled % 10)};
    bw_put_bytes(out, digits, sizeof digits);
}

static void put_field(const prediction *self, bagwise_buffer *out, bagwise_text text) {
    if (*self->separator == ',')
        csv_append_guarded(out, text, ',');
    else
        text_escape(out, text);
}

static void print_line(const prediction *self, screen *to, const read_record *record, pairs shown) {
    bagwise_buffer *out = &to->text;
    for (size_t i = 0; i < shown.count; i++) {
        if (i > 0)
            bw_put(out, self->separator);
        bw_put_text(out, label_at(self, shown, i));
        bw_put(out, self->separator);
        put_confidence(out, shown, i);
    }
    if (record->source) {
        bw_put(out, shown.count > 0 ? self->separator : "");
        put_field(self, out, bw_text_of(record->source));
    }
    if (self->with_text && to->terminal) {
        bw_put(out, self->separator);
        text_escape(out, record->text);
    }
    bw_put(out, "\n");
}

/* ---- Annotating ----------------------------------------------------------------------------- */

static bool add_columns(prediction *self) {
    const char *given = self->call->values[OPTION_AS];
    if (given && (!*given || !bw_is_utf8(bw_text_of(given))))
        return FAIL_USAGE(&self->call->why, "--as needs a name, in UTF-8");
    size_t count = self->tagger ? 2 : bw_max(2 * self->top, 2);
    size_t name_size = 32 + (given ? strlen(given) : 0);
    read_column *columns = calloc(count, sizeof *columns + name_size);
    if (!allocated(columns, &self->call->why))
        return false;
    const char *const stems[][2] = {{"predicted", "confidence"}, {"", "_confidence"}};
    for (size_t i = 0; i < count; i++) {
        char *name = (char *)(columns + count) + i * name_size;
        (void)snprintf(name, name_size, i < 2 ? "%s%s" : "%s%s_%zu", given ? given : "",
                       stems[given != NULL][i % 2], i / 2 + 1);
        read_cell_kind label_kind = self->tagger ? READ_CELL_LIST : READ_CELL_TEXT;
        columns[i] = (read_column){name, i % 2 ? READ_CELL_NUMBER : label_kind};
    }
    self->how.added = columns;
    self->how.added_count = count;
    return true;
}

static size_t find_class(const bagwise_model *model, bagwise_text label) {
    size_t found;
    return bagwise_model_find_class(model, label, &found, NULL) ? BAGWISE_NONE : found;
}

static bool refuse_to_keep(const prediction *self, bagwise_text label) {
    bw_suggestion nearest = {.typed = label};
    for (size_t i = 0, count = bagwise_model_summary(self->model).classes; i < count; i++)
        bw_suggestion_offer(&nearest, model_label(self->model, i));
    return FAIL_USAGE(&self->call->why, "--keep: the model has no label \"%.*s\"; %s",
                      (int)label.size, label.data,
                      nearest.best ? phrase_of("did you mean \"%s\"?", nearest.best).text
                                   : "inspect lists them");
}

/* A label may hold commas itself, so the longest that fits is taken. */
static bool choose_kept(prediction *self, bagwise_text list) {
    self->kept = calloc(bagwise_model_summary(self->model).classes + 1, sizeof *self->kept);
    if (!allocated(self->kept, &self->call->why))
        return false;
    do {
        bagwise_text label = list;
        size_t found;
        while ((found = find_class(self->model, label)) == BAGWISE_NONE) {
            const char *comma = span_find_last(label, ',');
            if (!comma)
                return refuse_to_keep(self, label);
            label = span_between(label.data, comma);
        }
        self->kept[found] = true;
        list = span_after(list, bw_min(label.size + 1, list.size));
    } while (list.size);
    return true;
}

static bool is_kept(const prediction *self, const bagwise_decision *decision) {
    for (size_t i = 0; self->kept && i < decision->label_count; i++)
        if (self->kept[decision->labels[i].class_index])
            return true;
    return !self->kept;
}

static bool prepare_annotating(prediction *self) {
    const char *const *values = self->call->values;
    if (!values[OPTION_ANNOTATE])
        return !(values[OPTION_KEEP] || values[OPTION_AS]) ||
               FAIL_USAGE(&self->call->why,
                          "%s is for records that are written back; add --annotate",
                          values[OPTION_KEEP] ? "--keep" : "--as");
    return add_columns(self) &&
           (!values[OPTION_KEEP] || choose_kept(self, bw_text_of(values[OPTION_KEEP])));
}

/* Cells are gathered one after another in `out`, and their sizes in `cells`. A tagger has one cell
 * for all its tags, and one for the confidence of the least sure. */
static void gather_cells(const prediction *self, bagwise_buffer *out, bagwise_text *cells,
                         pairs shown) {
    for (size_t i = 0; i < self->how.added_count; i++) {
        size_t start = out->count;
        if (!self->tagger && i % 2 == 0)
            bw_put_text(out, label_at(self, shown, i / 2));
        else if (i % 2 == 1 && shown.count > 0)
            put_confidence(out, shown, self->tagger ? shown.count - 1 : i / 2);
        for (size_t tag = 0; self->tagger && i == 0 && tag < shown.count; tag++) {
            bw_put_text(out, label_at(self, shown, tag));
            bw_put_bytes(out, "", 1);
        }
        cells[i].size = out->count - start;
    }
}

static void put_annotated(screen *out, bagwise_text file) {
    if (out->terminal)
        text_escape_controls(&out->text, file);
    else
        bw_put_text(&out->text, file);
}

static bool annotate_batch(const prediction *self, worker *from, bagwise_text *cells,
                           const bool *left_out) {
    const char *next = bw_buffer_text(&from->out.text).data;
    from->out.text.count = 0;
    if (!allocated(!from->out.text.failed, &from->why))
        return false;
    for (size_t i = 0; i < from->count * self->how.added_count; next += cells[i++].size)
        cells[i].data = next;
    if (self->kept && read_batch_leave_out(from->batch, left_out) && !worker_wait_turn(from))
        return false;
    bagwise_text file;
    if (read_batch_annotate(from->batch, cells, &file, &from->why) != BAGWISE_OK)
        return false;
    put_annotated(&from->out, file);
    from->answered = from->count;
    return true;
}

static bool finish_annotating(void *context, reader *input, bagwise_error *why) {
    screen *out = &((prediction *)context)->call->out;
    bagwise_text rest;
    do {
        if (reader_finish_annotating(input, &rest, why) != BAGWISE_OK)
            return false;
        put_annotated(out, rest);
    } while (rest.size && screen_flush(out, why));
    return !rest.size;
}

/* ---- The command ---------------------------------------------------------------------------- */

static bool print_answer(const prediction *self, worker *from, const read_record *record,
                         const bagwise_decision *decision) {
    if (!self->json) {
        print_line(self, &from->out, record, pairs_of(self, from, record, decision));
        return worker_answered(from);
    }
    size_t top = record->unreadable ? 0 : self->top;
    if (bagwise_decision_json(from->scorer, decision, top, &from->out.text, &from->why) !=
        BAGWISE_OK)
        return record_failure(record, &from->why);
    record_finish_json(&from->out.text, record, self->with_text);
    return worker_answered(from);
}

static bool label_batch(void *context, worker *from) {
    prediction *self = context;
    size_t columns = self->how.added_count;
    bagwise_text *cells = bw_extend(&from->scratch, from->count * (columns * sizeof *cells + 1));
    bool *left_out = cells ? (bool *)(cells + from->count * columns) : NULL;
    uint64_t decisions[BAGWISE_ABSTENTIONS] = {0}, labelled = 0, kept = 0;
    bool done = allocated(cells, &from->why);
    for (size_t i = 0; done && i < from->count; i++) {
        const read_record *record = &from->records[i];
        bagwise_decision decision;
        if (!(done = decider_decide(&self->decider, from, record, &decision)))
            break;
        decisions[decision.reason]++;
        labelled += decision.label_count > 0;
        kept += !(left_out[i] = !is_kept(self, &decision));
        if (columns > 0)
            gather_cells(self, &from->out.text, cells + i * columns,
                         left_out[i] ? (pairs){0} : pairs_of(self, from, record, &decision));
        else
            done = print_answer(self, from, record, &decision);
    }
    for (size_t reason = 0; reason < BAGWISE_ABSTENTIONS; reason++)
        self->decisions[reason] += decisions[reason];
    self->labelled += labelled;
    self->records_kept += kept;
    if (columns > 0 && !done)
        from->out.text.count = 0;
    return done && (columns == 0 || annotate_batch(self, from, cells, left_out));
}

static bool prepare_labels(prediction *self) {
    bagwise_summary summary = bagwise_model_summary(self->model);
    const char *path = self->call->values[OPTION_OUTPUT];
    self->separator = path && read_name_is(path, "csv") ? "," : "\t";
    self->tagger = summary.tagger;
    self->top = bw_min(self->top, summary.classes);
    self->starts = calloc(summary.classes + 1, sizeof *self->starts);
    for (size_t i = 0; self->starts && i < summary.classes; i++) {
        bagwise_text label = bw_text_of(model_label(self->model, i));
        if (self->call->values[OPTION_ANNOTATE])
            bw_put_text(&self->labels, label);
        else
            put_field(self, &self->labels, label);
        self->starts[i + 1] = self->labels.count;
    }
    return allocated(self->starts && !self->labels.failed, &self->call->why);
}

static void summarize_decisions(const prediction *self) {
    invocation *call = self->call;
    SCOPED_BUFFER reasons = {0};
    uint64_t empty = 0;
    for (bagwise_abstention reason = BAGWISE_ANSWERED + 1; reason < BAGWISE_ABSTENTIONS; reason++) {
        uint64_t count = self->decisions[reason];
        if (count > 0)
            bw_format(&reasons, "%s%s %s", empty > 0 ? ", " : "", grouped(count).text,
                      bagwise_abstention_name(reason));
        empty += count;
    }
    /* A mail filter's standard error may go back to the sender. */
    bool speaks = call->input_count > 0 || !call->values[OPTION_ANNOTATE];
    if (speaks && call->values[OPTION_FIND])
        screen_line(&call->log, STYLE_PLAIN, "Flagged %s of %s.", grouped(self->labelled).text,
                    counted(self->decisions[BAGWISE_ANSWERED] + empty, "document").text);
    else if (speaks && empty > 0)
        screen_line(&call->log, STYLE_PLAIN, "Answered %s, and left %s without a label: %s.",
                    grouped(self->decisions[BAGWISE_ANSWERED]).text, grouped(empty).text,
                    bw_buffer_string(&reasons));
    if (self->kept)
        screen_line(&call->log, STYLE_PLAIN, "Kept %s of %s.", grouped(self->records_kept).text,
                    counted(self->decisions[BAGWISE_ANSWERED] + empty, "record").text);
}

static bool run(invocation *call) {
    const char *const *values = call->values;
    prediction self = {.call = call,
                       .top = 1,
                       .json = values[OPTION_JSON] != NULL,
                       .with_text = values[OPTION_SPLIT] != NULL};
    bw_thread loader = {.run = read_preload_mail};
    bool loading = values[OPTION_FORMAT] && strcmp(values[OPTION_FORMAT], "mail") == 0 &&
                   bw_thread_start(&loader);
    bool done = options_apart(call, OPTION_ANNOTATE, OPTION_JSON) &&
                option_limit(call, OPTION_TOP, &self.top) &&
                options_apart(call, OPTION_FIND, OPTION_TOP) &&
                decider_open(call, TAKE_ANY, &self.decider);
    const bagwise_model *model = self.decider.model;
    if (loading)
        bw_thread_join(&loader);
    job task = {.activity = "Labelling",
                .takes = TAKE_ANY,
                .model = model,
                .scores = true,
                .how = &self.how,
                .context = &self,
                .work = label_batch,
                .finish = values[OPTION_ANNOTATE] ? finish_annotating : NULL};
    self.model = model;
    self.how = pipeline_read_options(call, &task);
    done = done && prepare_labels(&self) && prepare_annotating(&self) &&
           destination_run(call, &task, &self.how);
    if (done) {
        decider_conclude(&self.decider, call);
        summarize_decisions(&self);
    }
    free((void *)self.how.added);
    free(self.starts);
    free(self.kept);
    bagwise_buffer_release(&self.labels);
    decider_free(&self.decider);
    return done;
}

const command predict_command = {
    .name = "predict",
    .usage = "MODEL [INPUT...]",
    .summary = "Label documents",
    .about = "Prints a label, a tab and a confidence for each document, in input order; a tagger "
             "prints such a pair for each tag. With no INPUT, each line of standard input is a "
             "document.",
    .examples = "bagwise predict tickets.bw --text \"my card never arrived\"\n"
                "bagwise predict tickets.bw new.csv --annotate --precision 0.95 -o routed.csv\n"
                "bagwise predict tickets.bw new.csv --find complaint --recall 0.9\n"
                "bagwise predict languages.bw shards --annotate --keep deu,fra -o kept/\n"
                "bagwise predict spam.bw --format mail --annotate < message.eml",
    .top = "Give the K best labels (1)",
    .operands = MODEL_AND_ANY_INPUTS,
    .options = SPAN(OPTION_OUTPUT, OPTION_TOP) | SPAN(OPTION_PRECISION, OPTION_GUESS) |
               SPAN(OPTION_ANNOTATE, OPTION_AS) | ONLY(OPTION_JSON) | INPUT_OPTIONS,
    .run = run,
};
