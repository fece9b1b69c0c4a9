#include "arguments.h"
#include "evaluation.h"
#include "output/scorecard.h"

static bool run(invocation *call) {
    evaluation tested = {0};
    size_t top = SCORECARD_CLASSES;
    bool done = option_limit(call, OPTION_TOP, &top) && evaluation_hold_out(call, false, &tested);
    if (done) {
        screen_line(&call->log, STYLE_PLAIN, "Held out each of %zu folds in turn.",
                    tested.metrics->folds);
        screen_show(&call->log);
        done = scorecard_print(call, tested.results, top);
    }
    evaluation_free(&tested);
    return done;
}

const command cv_command = {
    .name = "cv",
    .usage = "INPUT...",
    .summary = "Cross-validate: test with no separate test set",
    .about = "Deals the documents into folds, labels each fold with a model trained on the rest, "
             "and prints what test prints. The folds are stratified and repeatable, and copies and "
             "near-copies of "
             "a text stay together.",
    .examples = "bagwise cv tickets.csv\n"
                "bagwise cv reviews.tsv --folds 5 --method multinomial --ngrams 2",
    .top = SCORECARD_TOP,
    .operands = INPUTS,
    .options = SELECTIVE_OPTIONS | ONLY(OPTION_TOP) | ONLY(OPTION_FOLDS) | ONLY(OPTION_JSON) |
               LABELLED_INPUT_OPTIONS | MODEL_OPTIONS,
    .run = run,
};
