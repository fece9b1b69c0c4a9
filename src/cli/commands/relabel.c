#include "models.h"
#include "output/summary.h"
#include "training.h"

static bool run(invocation *call) {
    bagwise_error *why = &call->why;
    const char *path = call->model_path, *retired = call->values[OPTION_RETIRE];
    const char *from = call->values[OPTION_FROM], *to = call->values[OPTION_TO];
    if (retired ? from || to : !from || !to)
        return FAIL_USAGE(why, "give either --from and --to, or --retire");
    bagwise_text name = bw_text_of(to ? to : "");
    SCOPED_TRAINING change = {.call = call};
    if (!training_lock(&change, path) || !model_open(call, path, &change.earlier) ||
        !succeeded(bagwise_trainer_relabel(change.earlier, bw_text_of(to ? from : retired),
                                           to ? &name : NULL, &change.trainer, why),
                   path, why) ||
        !training_finish(&change) || !training_save(&change))
        return false;
    if (!to)
        screen_line(&call->log, STYLE_PLAIN, "Retired %s.", retired);
    else if (bagwise_model_summary(change.made).classes <
             bagwise_model_summary(change.earlier).classes)
        screen_line(&call->log, STYLE_PLAIN, "Merged %s into %s.", from, to);
    else
        screen_line(&call->log, STYLE_PLAIN, "Renamed %s to %s.", from, to);
    summarize_saved(&call->log, "Updated", path, change.made);
    return true;
}

const command relabel_command = {
    .name = "relabel",
    .usage = "MODEL",
    .summary = "Rename, merge or retire a class",
    .about = "Changes a model's classes in place, with no need of its texts. Renaming and merging "
             "give the very model that train would give on the new labels. A retired class is "
             "never the answer again, and what it learnt is gone for good.",
    .examples = "bagwise relabel tickets.bw --from cards --to payments\n"
                "bagwise relabel tickets.bw --retire fax",
    .operands = MODEL_ALONE,
    .options = SPAN(OPTION_FROM, OPTION_RETIRE),
    .run = run,
};
