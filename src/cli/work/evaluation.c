#include "work/evaluation.h"

#include "models.h"
#include "output/numbers.h"

enum { STRANGERS_NAMED = 5 };

typedef struct evaluation {
    const bagwise_model *model;
    size_t classes;
    metrics *totals;
    mistake_visitor *visit;
    void *context;
} evaluation;

typedef struct scored {
    bagwise_answer answer;
    size_t truth; /* BAGWISE_NONE where it is left to find_truth */
} scored;

/* Most records have one label, spelt as the model spells it. Any thread can settle those. */
static size_t plain_truth(const evaluation *all, const read_record *record, size_t answer) {
    if (record->label_count > 1)
        return BAGWISE_NONE;
    bagwise_text label = from_reader(record->labels[0]);
    size_t low = 0;
    size_t high = all->classes;
    for (size_t probe = answer; low < high; probe = low + (high - low) / 2) {
        bagwise_text known = bw_text_of(model_label(all->model, probe));
        int order = memcmp(label.data, known.data, bw_min(label.size, known.size));
        order = order != 0 ? order : BW_ORDER(label.size, known.size);
        if (order == 0)
            return probe;
        if (order < 0)
            high = probe;
        else
            low = probe + 1;
    }
    return BAGWISE_NONE;
}

static bool score_batch(void *context, worker *self) {
    const evaluation *all = context;
    scored *results = bw_extend(&self->scratch, self->count * sizeof *results);
    if (!allocated(results, &self->why))
        return false;
    for (size_t i = 0; i < self->count; i++) {
        const read_record *record = &self->records[i];
        results[i].truth = BAGWISE_NONE;
        if (!selection_takes(TAKE_LABELLED, record))
            continue;
        if (!worker_score(self, record, &results[i].answer))
            return false;
        results[i].truth = plain_truth(all, record, results[i].answer.class_index);
    }
    return true;
}

/* The truth is the answer if that is among the record's labels, and otherwise the first of them. */
static bool find_truth(metrics *totals, mistake *judged, bagwise_error *why) {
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
    const scored *results = (void *)self->scratch.items;
    for (size_t i = 0; i < self->count; i++) {
        bool settled = results[i].truth != BAGWISE_NONE;
        if (!settled && !selection_takes(TAKE_LABELLED, &self->records[i]))
            continue;
        mistake judged = {&self->records[i], results[i].truth, results[i].answer};
        if ((!settled && !find_truth(all->totals, &judged, &self->why)) ||
            !metrics_add(all->totals, judged.truth, judged.answer, &self->why))
            return false;
        if (all->visit && judged.truth != judged.answer.class_index &&
            !all->visit(all->context, self, &judged))
            return false;
    }
    return true;
}

static void say_strangers(screen *log, const metrics *totals) {
    bagwise_buffer names = {0};
    size_t labels = 0;
    uint64_t documents = 0;
    for (size_t i = totals->model_classes; i < totals->class_count; i++) {
        const class_tally *each = &totals->classes[i];
        documents += each->support;
        if (each->support > 0 && labels++ < STRANGERS_NAMED)
            bw_format(&names, "%s\"%s\"", labels > 1 ? ", " : "", each->label);
    }
    if (labels > STRANGERS_NAMED)
        bw_format(&names, " and %s more", grouped(labels - STRANGERS_NAMED).text);
    if (labels > 0)
        screen_line(log, STYLE_WARNING, "Counted as wrong: %s whose label the model lacks (%s).",
                    counted(documents, "document").text, bw_buffer_string(&names));
    bagwise_buffer_release(&names);
}

bool evaluate(invocation *call, const bagwise_model *model, metrics *totals, mistake_visitor *visit,
              void *context) {
    evaluation all = {model, bagwise_model_summary(model).classes, totals, visit, context};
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
    if (metrics_look_rehearsed(totals))
        screen_line(&call->log, STYLE_WARNING,
                    "This is far above the %s that the model expects. If it learnt from these "
                    "documents, test it on others, or run cv.",
                    percent(bagwise_model_summary(model).expected_accuracy).text);
    screen_show(&call->log);
    return true;
}
