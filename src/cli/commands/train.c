#include "models.h"
#include "output/summary.h"
#include "training.h"

static bool run(invocation *call) {
    bagwise_error *why = &call->why;
    const char *path = call->values[OPTION_OUTPUT];
    bagwise_options *options = NULL;
    bagwise_trainer *trainer = NULL;
    bagwise_model *model = NULL;
    bool done = model_options(call, &options) && model_check_destination(call) &&
                succeeded(bagwise_trainer_new(options, &trainer, why), NULL, why) &&
                training_read(call, LESSON_FIRST, trainer, NULL) &&
                training_finish(call, trainer, &model) &&
                succeeded(bagwise_model_save(model, path, why), path, why);
    if (done) {
        summarize_saved(&call->log, "Wrote", path, model);
        if (!model_is_method(model, "auto"))
            screen_line(&call->log, STYLE_PLAIN,
                        "To measure its accuracy, run cv with the same input and options.");
        summarize_similar_labels(&call->log, model);
        summarize_weak_classes(&call->log, model);
    }
    bagwise_model_free(model);
    bagwise_trainer_free(trainer);
    bagwise_options_free(options);
    return done;
}

const command train_command = {
    .name = "train",
    .usage = "INPUT... -o MODEL",
    .summary = "Learn a model from labelled documents",
    .about = "Learns a model in one pass, and says what it read and how well it expects to do. The "
             "model is as private as its training data, so only its owner may read it.",
    .examples = "bagwise train tickets.csv -o tickets.bw\n"
                "bagwise train mail/ -o spam.bw\n"
                "bagwise train reviews.tsv -o textbook.bw --method multinomial",
    .operands = INPUTS,
    .options =
        ONLY(OPTION_OUTPUT) | LABELLED_INPUT_OPTIONS | MODEL_OPTIONS | TOPIC(BAGWISE_TOPIC_FILE),
    .run = run,
};
