#include "models.h"
#include "output/summary.h"
#include "training.h"

static bool save(invocation *call, const bagwise_model *model) {
    const char *path = call->values[OPTION_OUTPUT];
    /* An emptied folder must not ruin a live filter, but --label asks for one class. */
    bagwise_save_conditions conditions = {.keep_usable = !call->values[OPTION_LABEL],
                                          .keep_corrections = true};
    bagwise_error *why = &call->why;
    bagwise_status status =
        bagwise_model_save_if(model, path, call->values[OPTION_REPLACE] ? NULL : &conditions, why);
    bagwise_error cause = *why;
    return status == BAGWISE_ERROR_CONFLICT
               ? FAIL(why, "%s: %s, or give --replace", path, cause.message)
               : succeeded(status, path, why);
}

static bool run(invocation *call) {
    SCOPED_TRAINING lessons = {.call = call, .kind = LESSON_ADD};
    if (!model_options(call, &lessons.options) || !model_check_destination(call) ||
        !training_read(&lessons) || !training_finish(&lessons) || !save(call, lessons.made))
        return false;
    summarize_saved(&call->log, "Wrote", call->values[OPTION_OUTPUT], lessons.made);
    summarize_advice(&call->log, lessons.made);
    return true;
}

const command train_command = {
    .name = "train",
    .usage = "INPUT... -o MODEL",
    .summary = "Learn a model from labelled documents",
    .about = "Learns a model in one pass, and says what it read and how well it expects to do. The "
             "model is as private as its training data, so only its owner may read it. With "
             "--keywords, INPUT is optional.",
    .examples = "bagwise train tickets.csv -o tickets.bw\n"
                "bagwise train mail/ -o spam.bw\n"
                "bagwise train articles.csv -o topics.bw --tags --label-separator ,\n"
                "bagwise train --keywords words.csv --unlabelled answers.xlsx -o answers.bw\n"
                "bagwise train reviews.tsv -o textbook.bw --method multinomial",
    .operands = INPUTS,
    .options = ONLY(OPTION_OUTPUT) | SPAN(OPTION_KEYWORDS, OPTION_REPLACE) |
               ONLY(OPTION_CORRECTIONS) | LABELLED_INPUT_OPTIONS | MODEL_OPTIONS |
               TOPIC(BAGWISE_TOPIC_FILE),
    .run = run,
};
