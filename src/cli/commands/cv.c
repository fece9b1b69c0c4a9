#include "work/holdout.h"
#include "work/scorecard.h"

static bool tally(const holdout *judged, metrics *totals, bagwise_error *why) {
    if (!metrics_start(totals, judged->whole, why))
        return false;
    for (size_t i = 0; i < judged->corpus.count; i++)
        if (!metrics_add(totals, judged->verdicts[i].given, judged->verdicts[i].answer, why))
            return false;
    return metrics_finish(totals, why);
}

static bool run(invocation *call) {
    holdout judged = {0};
    metrics totals = {0};
    bool done = holdout_prepare(call, &judged) && holdout_by_folds(call, &judged) &&
                tally(&judged, &totals, &call->why);
    if (done) {
        progress_erase(&call->progress);
        screen_line(&call->log, STYLE_PLAIN, "Held out each of %zu folds in turn.", judged.folds);
        screen_show(&call->log);
        scorecard_print(call, &totals);
    }
    metrics_free(&totals);
    holdout_free(&judged);
    return done;
}

const command cv_command = {
    .name = "cv",
    .usage = "INPUT...",
    .summary = "Cross-validate: test with no separate test set",
    .about = "Deals the documents into folds, labels each fold with a model trained on the rest, "
             "and prints what test prints. The folds are stratified and repeatable, and copies of "
             "a text stay together.",
    .examples = "bagwise cv tickets.csv\n"
                "bagwise cv reviews.tsv --folds 5 --method multinomial --ngrams 2",
    .operands = INPUTS,
    .options = ONLY(OPTION_FOLDS) | ONLY(OPTION_JSON) | LABELLED_INPUT_OPTIONS | MODEL_OPTIONS,
    .run = run,
};
