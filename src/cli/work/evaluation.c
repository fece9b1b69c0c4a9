#include "work/evaluation.h"

#include "output/numbers.h"

enum { STRANGERS_NAMED = 5 };

typedef struct evaluation {
    metrics *totals;
    mistake_visitor *visit;
    void *context;
} evaluation;

static bool score_batch(void *context, worker *self) {
    (void)context;
    bagwise_answer *answers = buffer_extend(&self->scratch, self->count * sizeof *answers);
    if (!allocated(answers, &self->why))
        return false;
    for (size_t i = 0; i < self->count; i++)
        if (selection_takes(TAKE_LABELLED, &self->records[i]) &&
            !worker_score(self, &self->records[i], &answers[i]))
            return false;
    return true;
}

/* The truth is the answer if that is among the record's labels, and otherwise the first of them. */
static bool find_truth(metrics *totals, mistake *judged, failure *why) {
    for (size_t i = 0; i < judged->record->label_count; i++) {
        size_t given = 0;
        if (!metrics_class(totals, from_reader(judged->record->labels[i]), &given, why))
            return record_failure(judged->record, why);
        if (i == 0 || given == judged->answer.class_index)
            judged->truth = given;
    }
    return true;
}

static bool tally_batch(void *context, worker *self) {
    const evaluation *all = context;
    const bagwise_answer *answers = self->scratch.data;
    for (size_t i = 0; i < self->count; i++) {
        if (!selection_takes(TAKE_LABELLED, &self->records[i]))
            continue;
        mistake judged = {.record = &self->records[i], .answer = answers[i]};
        if (!find_truth(all->totals, &judged, &self->why) ||
            !metrics_add(all->totals, judged.truth, judged.answer, &self->why))
            return false;
        if (all->visit && judged.truth != judged.answer.class_index &&
            !all->visit(all->context, self, &judged))
            return false;
    }
    return true;
}

static void say_strangers(screen *log, const metrics *totals) {
    buffer names = {0};
    size_t labels = 0;
    uint64_t documents = 0;
    for (size_t i = totals->model_classes; i < totals->class_count; i++) {
        const class_tally *each = &totals->classes[i];
        documents += each->support;
        if (each->support > 0 && labels++ < STRANGERS_NAMED)
            buffer_format(&names, "%s\"%s\"", labels > 1 ? ", " : "", each->label);
    }
    if (labels > STRANGERS_NAMED)
        buffer_format(&names, " and %s more", grouped(labels - STRANGERS_NAMED).text);
    if (labels > 0)
        screen_line(log, STYLE_WARNING, "Counted as wrong: %s whose label the model lacks (%s).",
                    counted(documents, "document").text, buffer_string(&names));
    screen_show(log);
    buffer_free(&names);
}

bool evaluate(invocation *call, const bagwise_model *model, metrics *totals, mistake_visitor *visit,
              void *context) {
    evaluation all = {totals, visit, context};
    job task = {.activity = "Testing",
                .takes = TAKE_LABELLED,
                .model = model,
                .scores = true,
                .context = &all,
                .work = score_batch,
                .emit = tally_batch};
    if (!metrics_start(totals, model, &call->why) || !pipeline_run(call, &task) ||
        !metrics_finish(totals, &call->why))
        return false;
    say_strangers(&call->log, totals);
    return true;
}
