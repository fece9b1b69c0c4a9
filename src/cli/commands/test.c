/* test and cv, which print the same figures. */
#include "arguments.h"
#include "output/scorecard.h"

static bool test(invocation *call) {
    SCOPED_EVALUATION tested = {0};
    size_t top = SCORECARD_CLASSES;
    return option_limit(call, OPTION_TOP, &top) && evaluation_test(call, false, &tested) &&
           scorecard_print(call, &tested, top);
}

static bool cross_validate(invocation *call) {
    SCOPED_EVALUATION tested = {0};
    size_t top = SCORECARD_CLASSES;
    if (!option_limit(call, OPTION_TOP, &top) || !evaluation_hold_out(call, false, &tested))
        return false;
    screen_line(&call->log, STYLE_PLAIN, "Held out each of %zu folds in turn.",
                tested.metrics->folds);
    return scorecard_print(call, &tested, top);
}

const command test_command = {
    .name = "test",
    .usage = "MODEL INPUT...",
    .summary = "Score a model on labelled documents",
    .about = "Shows accuracy, each class's precision, recall and F1, the commonest confusions, how "
             "far confidence can be trusted, and how much can be answered at 90, 95 and 99% "
             "precision. With --precision or --min-confidence it also shows what they deliver. Use "
             "documents that the model was not trained on.",
    .examples = "bagwise test tickets.bw last-month.csv\n"
                "bagwise test tickets.bw last-month.csv --precision 0.95",
    .top = SCORECARD_TOP,
    .operands = MODEL_AND_INPUTS,
    .options = SELECTIVE_OPTIONS | ONLY(OPTION_TOP) | ONLY(OPTION_JSON) | LABELLED_INPUT_OPTIONS,
    .run = test,
};

const command cv_command = {
    .name = "cv",
    .usage = "INPUT...",
    .summary = "Cross-validate: test with no separate test set",
    .about = "Deals the documents into folds, labels each fold with a model trained on the rest, "
             "and prints what test prints. The folds are stratified and repeatable, and copies and "
             "near-copies of a text stay together.",
    .examples = "bagwise cv tickets.csv\n"
                "bagwise cv reviews.tsv --folds 5 --method multinomial --ngrams 2",
    .top = SCORECARD_TOP,
    .operands = INPUTS,
    .options = SELECTIVE_OPTIONS | ONLY(OPTION_TOP) | ONLY(OPTION_FOLDS) | ONLY(OPTION_JSON) |
               LABELLED_INPUT_OPTIONS | MODEL_OPTIONS,
    .run = cross_validate,
};
