#include "evaluation.h"
#include "failure.h"
#include "mapping.h"
#include "output/numbers.h"

static void say_written(invocation *call, const bagwise_metrics *metrics, size_t bytes) {
    screen_line(
        &call->log, STYLE_PLAIN, "Wrote %s (%s): %s %s.", call->values[OPTION_OUTPUT],
        byte_size(bytes).text, metrics->tagger ? "micro-F1" : "accuracy",
        percent(metrics->tagger ? metrics->micro_f1 : ratio(metrics->right, metrics->documents))
            .text);
    if (!call->values[OPTION_NO_TEXT] && metrics->quoted > 0)
        screen_line(&call->log, STYLE_PLAIN, "It quotes %s; --no-text leaves them out.",
                    counted(metrics->quoted, "document").text);
}

static bool run(invocation *call) {
    const char *path = call->values[OPTION_OUTPUT];
    bagwise_error *why = &call->why;
    bagwise_report_options options = {call->model_path, call->inputs, call->input_count,
                                      call->values[OPTION_NO_TEXT] != NULL};
    evaluation tested = {0};
    bagwise_buffer page = {0};
    bool done = succeeded(bagwise_report_save(NULL, path, why), path, why) &&
                evaluation_test(call, true, &tested) &&
                bagwise_report(tested.results, &options, &page, why) == BAGWISE_OK &&
                mapping_check() && succeeded(bagwise_report_save(&page, path, why), path, why);
    if (done)
        say_written(call, tested.metrics, page.count);
    bagwise_buffer_release(&page);
    evaluation_free(&tested);
    return done;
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
