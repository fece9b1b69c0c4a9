#include "destination.h"
#include "evaluation.h"
#include "output/numbers.h"

static bool run(invocation *call) {
    const char *path = call->values[OPTION_OUTPUT];
    bagwise_report_options options = {call->model_path, call->inputs, call->input_count,
                                      call->values[OPTION_NO_TEXT] != NULL};
    SCOPED_EVALUATION tested = {0};
    SCOPED_BUFFER page = {0};
    if (!destination_save_page(call, NULL) || !evaluation_test(call, true, &tested) ||
        bagwise_report(tested.results, &options, &page, &call->why) != BAGWISE_OK ||
        !destination_save_page(call, &page))
        return false;
    const bagwise_metrics *metrics = tested.metrics;
    double score = metrics->tagger ? metrics->micro_f1 : ratio(metrics->right, metrics->documents);
    screen_line(&call->log, STYLE_PLAIN, "Wrote %s (%s): %s %s.", path, byte_size(page.count).text,
                metrics->tagger ? "micro-F1" : "accuracy", percent(score).text);
    if (!options.no_text && metrics->quoted > 0)
        screen_line(&call->log, STYLE_PLAIN, "It quotes %s; --no-text leaves them out.",
                    counted(metrics->quoted, "document").text);
    return true;
}

const command report_command = {
    .name = "report",
    .usage = "MODEL INPUT... -o FILE.html",
    .summary = "Write test, inspect and explain as one page with pictures",
    .about = "Tests the model on labelled documents, and writes one page that needs no network or "
             "server. It quotes the most confident mistakes, unless you give --no-text.",
    .examples = "bagwise report tickets.bw last-month.csv -o report.html",
    .operands = MODEL_AND_INPUTS,
    .options =
        SELECTIVE_OPTIONS | ONLY(OPTION_OUTPUT) | ONLY(OPTION_NO_TEXT) | LABELLED_INPUT_OPTIONS,
    .run = run,
};
