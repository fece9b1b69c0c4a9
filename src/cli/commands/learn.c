/* learn and forget, which differ only in the direction of the change. */
#include "models.h"
#include "output/summary.h"
#include "read/table/spelling.h"
#include "training.h"

enum { CLASSES_NAMED = 10 };

/* The class of `model` that `label` may be a slip for, or NULL. */
static const char *near_class(const bagwise_model *model, const char *label) {
    enum { MOST_SLIPS = 2 };
    suggestion nearest = {.typed = {label, strlen(label)}};
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++)
        suggestion_offer(&nearest, model_label(model, i));
    return nearest.distance <= MOST_SLIPS && 3 * nearest.distance < nearest.typed.size
               ? nearest.best
               : NULL;
}

/* A new class is often a slip in --label, so it is worth a line. */
static void name_classes_only_in(screen *log, const char *title, const bagwise_model *model,
                                 const bagwise_model *other) {
    size_t named = 0;
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++) {
        const char *label = model_label(model, i);
        if (model_has_class(other, bw_text_of(label)) || named++ >= CLASSES_NAMED)
            continue;
        const char *near = near_class(other, label);
        if (near)
            screen_line(log, STYLE_WARNING, "%s: %s (spelt nearly like %s)", title, label, near);
        else
            screen_line(log, STYLE_PLAIN, "%s: %s", title, label);
    }
    if (named > CLASSES_NAMED)
        screen_line(log, STYLE_PLAIN, "and %zu more.", named - CLASSES_NAMED);
}

static bool change(invocation *call, lesson kind) {
    bagwise_error *why = &call->why;
    const char *path = call->model_path;
    bagwise_lock *lock = NULL;
    bagwise_model *before = NULL;
    bagwise_model *after = NULL;
    bagwise_trainer *trainer = NULL;
    bool done = succeeded(bagwise_lock_new(path, &lock, why), path, why) &&
                succeeded(bagwise_model_load(path, &before, why), path, why) &&
                succeeded(bagwise_trainer_resume(before, &trainer, why), path, why) &&
                training_read(call, kind, trainer, before) &&
                training_finish(call, trainer, &after) &&
                succeeded(bagwise_lock_save(lock, after, why), path, why);
    bagwise_lock_free(lock);
    if (done) {
        summarize_saved(&call->log, "Updated", path, after);
        name_classes_only_in(&call->log, "New class", after, before);
        name_classes_only_in(&call->log, "Class gone", before, after);
        if (bagwise_model_summary(after).classes > bagwise_model_summary(before).classes)
            summarize_similar_labels(&call->log, after);
    }
    bagwise_model_free(after);
    bagwise_trainer_free(trainer);
    bagwise_model_free(before);
    return done;
}

static bool learn(invocation *call) {
    return change(call, LESSON_MORE);
}

static bool forget(invocation *call) {
    return change(call, LESSON_FORGET);
}

const command learn_command = {
    .name = "learn",
    .usage = "MODEL INPUT...",
    .summary = "Add documents to a model",
    .about =
        "Adds documents in place, new words and classes included. The result is the very model "
        "that train would give on all the documents. The change is all or nothing.",
    .examples = "bagwise learn tickets.bw this-week.csv\n"
                "bagwise learn spam.bw --label spam message.eml\n"
                "bagwise learn tickets.bw --label billing --text \"charged twice\"",
    .operands = MODEL_AND_INPUTS,
    .options = ONLY(OPTION_TEXT) | LABELLED_INPUT_OPTIONS,
    .run = learn,
};

const command forget_command = {
    .name = "forget",
    .usage = "MODEL INPUT...",
    .summary = "Take documents out of a model",
    .about = "Takes documents out exactly, as if they had never been learnt. Each must have been "
             "learnt with the same label; otherwise nothing changes. To correct a label, forget "
             "the old one and learn the new.",
    .examples = "bagwise forget tickets.bw mistakes.csv\n"
                "bagwise forget spam.bw --label ham message.eml",
    .operands = MODEL_AND_INPUTS,
    .options = ONLY(OPTION_TEXT) | LABELLED_INPUT_OPTIONS,
    .run = forget,
};
