#include "models.h"
#include "output/numbers.h"
#include "report/figures.h"
#include "report/page.h"

static bool run(invocation *call) {
    const char *path = call->values[OPTION_OUTPUT];
    bagwise_model *model = NULL;
    metrics totals = {0};
    quotes worst = {.with_text = !call->values[OPTION_NO_TEXT], .totals = &totals};
    bagwise_buffer figures = {0};
    bagwise_buffer page = {0};
    bool done = page_check_destination(path, &call->why) && model_open_to_score(call, &model) &&
                evaluate(call, model, &totals, quotes_consider, &worst) &&
                figures_write(&figures, call, &totals, &worst) &&
                page_compose(&page, &totals, bw_buffer_text(&figures), &call->why) &&
                page_save(path, bw_buffer_text(&page), &call->why);
    if (done)
        screen_line(&call->log, STYLE_PLAIN, "Wrote %s (%s): accuracy %s.", path,
                    byte_size(page.count).text,
                    percent(ratio(totals.right, totals.documents)).text);
    if (done && worst.with_text && worst.count > 0)
        screen_line(&call->log, STYLE_PLAIN, "It quotes %s; --no-text leaves them out.",
                    counted(worst.count, "document").text);
    bagwise_buffer_release(&page);
    bagwise_buffer_release(&figures);
    quotes_free(&worst);
    metrics_free(&totals);
    bagwise_model_free(model);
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
    .options = ONLY(OPTION_OUTPUT) | ONLY(OPTION_NO_TEXT) | LABELLED_INPUT_OPTIONS,
    .run = run,
};
