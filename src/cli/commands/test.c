#include "models.h"
#include "work/evaluation.h"
#include "work/scorecard.h"

static bool run(invocation *call) {
    bagwise_model *model = NULL;
    metrics totals = {0};
    bool done = model_open_to_score(call, &model) && evaluate(call, model, &totals, NULL, NULL);
    if (done)
        scorecard_print(call, &totals);
    metrics_free(&totals);
    bagwise_model_free(model);
    return done;
}

const command test_command = {
    .name = "test",
    .usage = "MODEL INPUT...",
    .summary = "Score a model on labelled documents",
    .about = "Shows accuracy, each class's precision, recall and F1, the commonest confusions, how "
             "far confidence can be trusted, and how much can be answered at 90, 95 and 99% "
             "precision. Use documents that the model was not trained on.",
    .examples = "bagwise test tickets.bw last-month.csv",
    .operands = MODEL_AND_INPUTS,
    .options = ONLY(OPTION_JSON) | LABELLED_INPUT_OPTIONS,
    .run = run,
};
