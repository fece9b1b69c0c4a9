#include "mapping.h"
#include "models.h"
#include "output/summary.h"
#include "training.h"

static bool add_model(invocation *call, const char *path, bagwise_trainer **trainer) {
    bagwise_error *error = &call->why;
    bagwise_model *model = NULL;
    bool done = model_open(call, path, &model) &&
                succeeded(*trainer ? bagwise_trainer_merge(*trainer, model, error)
                                   : bagwise_trainer_resume(model, trainer, error),
                          path, &call->why);
    bagwise_model_free(model);
    return done;
}

/* The output may be one of the inputs, so it is locked before any is read. */
static bool run(invocation *call) {
    bagwise_error *why = &call->why;
    const char *path = call->values[OPTION_OUTPUT];
    bagwise_lock *lock = NULL;
    bagwise_trainer *trainer = NULL;
    bagwise_model *merged = NULL;
    bool done =
        model_check_destination(call) && succeeded(bagwise_lock_new(path, &lock, why), path, why);
    for (size_t i = 0; done && i < call->input_count; i++)
        done = add_model(call, call->inputs[i], &trainer);
    done = done && training_finish(call, trainer, &merged) && mapping_check() &&
           succeeded(bagwise_lock_save(lock, merged, why), path, why);
    bagwise_lock_free(lock);
    if (done) {
        summarize_saved(&call->log, "Wrote", path, merged);
        summarize_similar_labels(&call->log, merged);
    }
    bagwise_model_free(merged);
    bagwise_trainer_free(trainer);
    return done;
}

const command merge_command = {
    .name = "merge",
    .usage = "MODEL... -o MODEL",
    .summary = "Add up models trained on separate shards",
    .about = "Gives the very model that train would give on all the shards' documents. The models "
             "must have the same settings.",
    .examples = "bagwise merge north.bw south.bw -o all.bw",
    .operands = MODELS,
    .options = ONLY(OPTION_OUTPUT),
    .run = run,
};
