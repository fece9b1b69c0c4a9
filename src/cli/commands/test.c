#include "arguments.h"
#include "evaluation.h"
#include "output/scorecard.h"

static bool run(invocation *call) {
    evaluation tested = {0};
    size_t top = SCORECARD_CLASSES;
    bool done = option_limit(call, OPTION_TOP, &top) && evaluation_test(call, false, &tested) &&
                scorecard_print(call, tested.results, top);
    evaluation_free(&tested);
    return done;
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
    .run = run,
};
