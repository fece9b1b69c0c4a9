#include "arguments.h"
#include "mapping.h"
#include "models.h"
#include "output/summary.h"

static bool run(invocation *call) {
    bagwise_error *why = &call->why;
    const char *path = call->values[OPTION_OUTPUT];
    size_t min_df = 3;
    size_t max_terms = 0;
    if (!option_integer(call, OPTION_KEPT_MIN_DF, 1, BAGWISE_MAX_DOCUMENTS, &min_df) ||
        !option_integer(call, OPTION_KEPT_MAX_TERMS, 0, BAGWISE_MAX_TERMS, &max_terms))
        return false;
    if (arguments_input_at(call, path))
        return FAIL(why,
                    "%s: the copy cannot learn, so it must not replace the model; give -o "
                    "another name",
                    path);
    OWNED(bagwise_model) *model = NULL, *copy = NULL;
    if (!model_check_destination(call) || !model_open(call, call->model_path, &model) ||
        !succeeded(bagwise_model_export(model, min_df, max_terms, call->threads, &copy, why),
                   call->model_path, why) ||
        !mapping_check() || !succeeded(bagwise_model_save(copy, path, why), path, why))
        return false;
    summarize_saved(&call->log, "Wrote", path, copy);
    return true;
}

const command export_command = {
    .name = "export",
    .usage = "MODEL -o SMALL",
    .summary = "Write a small copy that can only predict, for shipping",
    .about = "Writes the copy to hand out. It holds no sample or fingerprints of the training "
             "documents, and no term found in fewer than 3 of them (--min-df).",
    .examples = "bagwise export tickets.bw -o public.bw\n"
                "bagwise export reviews.bw -o small.bw --max-terms 100000",
    .operands = MODEL_ALONE,
    .options = ONLY(OPTION_OUTPUT) | ONLY(OPTION_KEPT_MIN_DF) | ONLY(OPTION_KEPT_MAX_TERMS),
    .run = run,
};
