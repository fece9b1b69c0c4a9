#include "models.h"
#include "output/summary.h"
#include "training.h"

static bool add_model(invocation *call, const char *path, bagwise_trainer **trainer) {
    OWNED(bagwise_model) *model = NULL;
    return model_open(call, path, &model) &&
           succeeded(*trainer ? bagwise_trainer_merge(*trainer, model, &call->why)
                              : bagwise_trainer_resume(model, trainer, &call->why),
                     path, &call->why);
}

/* The output may be one of the inputs, so it is locked before any is read. */
static bool run(invocation *call) {
    SCOPED_TRAINING sum = {.call = call};
    bool done = model_check_destination(call) && training_lock(&sum, call->values[OPTION_OUTPUT]);
    for (size_t i = 0; done && i < call->input_count; i++)
        done = add_model(call, call->inputs[i], &sum.trainer);
    if (!done || !training_finish(&sum) || !training_save(&sum))
        return false;
    summarize_saved(&call->log, "Wrote", sum.path, sum.made);
    summarize_similar_labels(&call->log, sum.made);
    return true;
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
