#include "evaluation.h"

#include "arguments.h"
#include "input/pipeline.h"
#include "models.h"
#include "output/numbers.h"

enum { STRANGERS_NAMED = 5 };

typedef struct testing {
    bagwise_evaluation *results;
    bool sources;
} testing;

/* A report is for sending on. Of a path, the file and its label's folder say enough. */
static bagwise_text source_of(const read_record *record, bw_arena *memory) {
    record_place whole = place_of(record);
    size_t end = strlen(whole.text), start = end;
    for (int names = record->source ? 2 : 1; start > 0; start--)
        if (whole.text[start - 1] == '/' && --names == 0)
            break;
    return (bagwise_text){bw_arena_keep(memory, bw_copy_text(whole.text + start, end - start)),
                          end - start};
}

static bool test_batch(void *context, worker *from) {
    const testing *task = context;
    size_t count = 0;
    const bagwise_document *documents = worker_documents(from, &count);
    SCOPED(bw_arena_release) bw_arena memory = {0};
    bagwise_text *sources =
        task->sources ? bw_extend(&from->scratch, count * sizeof *sources) : NULL;
    bool enough = documents && !from->scratch.failed;
    for (size_t i = 0, taken = 0; sources && enough && i < from->count; i++)
        if (selection_takes(from->takes, &from->records[i]))
            enough = (sources[taken++] = source_of(&from->records[i], &memory)).data;
    return allocated(enough, &from->why) &&
           (bagwise_evaluation_add(task->results, documents, sources, count, 1, &from->why) ==
                BAGWISE_OK ||
            worker_blame(from));
}

static void say_strangers(screen *log, const bagwise_metrics *metrics) {
    SCOPED_BUFFER names = {0};
    size_t labels = 0;
    uint64_t uses = 0;
    for (size_t i = 0; i < metrics->class_count; i++) {
        const bagwise_class_metrics *each = &metrics->classes[i];
        uses += each->learnt ? 0 : each->support;
        if (!each->learnt && labels++ < STRANGERS_NAMED)
            bw_format(&names, "%s\"%s\"", labels > 1 ? ", " : "", each->label);
    }
    bw_put(&names, and_more(labels, STRANGERS_NAMED).text);
    if (labels > 0 && (metrics->tagger || metrics->multi_labelled > 0))
        screen_line(log, STYLE_WARNING,
                    "Counted as missed: %s of labels that the model lacks (%s).",
                    counted(uses, "use").text, bw_buffer_string(&names));
    else if (labels > 0)
        screen_line(log, STYLE_WARNING, "%s: %s whose label the model lacks (%s).",
                    metrics->selective ? "Right only if left empty" : "Counted as wrong",
                    counted(uses, "document").text, bw_buffer_string(&names));
}

static void say_how_it_counts(screen *log, const bagwise_metrics *metrics) {
    if (metrics->multi_labelled > 0 && !metrics->tagger)
        screen_line(log, STYLE_WARNING,
                    "Found %s with several labels, but the model gives one. Accuracy counts any "
                    "of them as right; recall and F1 count every true label. Train with --tags to "
                    "get them all.",
                    counted(metrics->multi_labelled, "document").text);
}

bool evaluation_test(invocation *call, bool sources, evaluation *self) {
    bagwise_error *why = &call->why;
    if (!decider_open(call, TAKE_LABELLED, &self->decider) ||
        !succeeded(
            bagwise_evaluation_new(self->decider.model, &self->decider.policy, &self->results, why),
            call->model_path, why))
        return false;
    job task = {.activity = "Testing",
                .takes = TAKE_LABELLED,
                .model = self->decider.model,
                .scores = true,
                .context = &(testing){self->results, sources},
                .work = test_batch};
    if (!pipeline_run(call, &task) ||
        bagwise_evaluation_metrics(self->results, &self->metrics, why) != BAGWISE_OK)
        return false;
    if (self->decider.follows)
        screen_line(&call->log, STYLE_WARNING,
                    "A pipe is tested as if it had the training mix of classes; to allow for its "
                    "own, name a file.");
    say_strangers(&call->log, self->metrics);
    say_how_it_counts(&call->log, self->metrics);
    if (self->metrics->too_good)
        screen_line(&call->log, STYLE_WARNING,
                    "This is far above the %s that the model expects. If it learnt from these "
                    "documents, test it on others, or run cv.",
                    percent(bagwise_model_summary(self->decider.model).expected_accuracy).text);
    return true;
}

static bool show_progress(void *context, uint64_t done, uint64_t total) {
    progress_update(context, done, total, "Holding out", done);
    return true;
}

bool evaluation_hold_out(invocation *call, bool audit, evaluation *self) {
    bagwise_error *why = &call->why;
    const corpus *all = &self->corpus;
    size_t folds = 0;
    bagwise_policy policy;
    OWNED(bagwise_options) *options = NULL;
    bagwise_job run = {call->threads, show_progress, &call->log};
    if (!option_integer(call, OPTION_FOLDS, 2, BAGWISE_MAX_DOCUMENTS, &folds) ||
        !option_policy(call, &policy) || !model_options(call, &options) ||
        !corpus_read(call, TAKE_LEARNABLE, &self->corpus) ||
        (all->tags && bagwise_options_set(options, "tags", "true", why) != BAGWISE_OK))
        return false;
    const bagwise_document *documents = all->documents.items;
    bagwise_status status =
        audit ? bagwise_audit(options, documents, all->count, folds, &run, &self->results, why)
              : bagwise_cross_validate(options, &policy, documents, all->count, folds, &run,
                                       &self->results, why);
    if (!corpus_succeeded(all, status, why) ||
        bagwise_evaluation_metrics(self->results, &self->metrics, why) != BAGWISE_OK)
        return false;
    if (!audit)
        say_how_it_counts(&call->log, self->metrics);
    return true;
}

void evaluation_free(evaluation *self) {
    bagwise_evaluation_free(self->results);
    decider_free(&self->decider);
    corpus_free(&self->corpus);
}
