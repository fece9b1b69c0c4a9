#include "deciding.h"

#include <math.h>

#include "arguments.h"
#include "base/hash.h"
#include "models.h"
#include "os/paths.h"
#include "output/numbers.h"

/* About this much of a large input is scored for its mix. */
enum { SURVEYED_BYTES = 16 << 20 };

static bool can_be_read_twice(const invocation *call) {
    for (const char **path = call->inputs; path < call->inputs + call->input_count; path++)
        if (strcmp(*path, "-") == 0 ||
            !(bw_path_is(*path, BW_PLAIN_FILE) || bw_path_is(*path, BW_FOLDER)))
            return false;
    return call->input_count > 0 || call->values[OPTION_TEXT];
}

static bool survey_batch(void *mix, worker *from) {
    bagwise_text *texts = bw_extend(&from->scratch, from->count * sizeof *texts);
    size_t count = 0;
    uint64_t one_in = from->input_bytes / SURVEYED_BYTES + 1;
    for (size_t i = 0; texts && i < from->count; i++)
        if (selection_takes(from->takes, &from->records[i]) &&
            bw_fold_multiply(from->ticket << 32 | i, BW_GOLDEN_RATIO) % one_in == 0)
            texts[count++] = from->records[i].text;
    return allocated(texts, &from->why) &&
           bagwise_mix_add(mix, texts, count, 1, &from->why) == BAGWISE_OK;
}

/* It is silent, even of bad input: the second reading says all that there is to say. */
static bool survey(invocation *call, selection takes, const decider *self) {
    job task = {.activity = "Surveying",
                .takes = takes,
                .model = self->model,
                .context = self->policy.mix,
                .work = survey_batch};
    bool muted = call->log.muted;
    call->log.muted = true;
    bool done = pipeline_run(call, &task) || call->why.status != BAGWISE_ERROR_MEMORY;
    call->log.muted = muted;
    return done;
}

static void say_shift(screen *log, const decider *self) {
    bagwise_shift shift;
    if (!self->policy.mix || bagwise_mix_shift(self->policy.mix, &shift, NULL) != BAGWISE_OK)
        return;
    const char *withholds = self->policy.has_precision ? ", so it withholds more" : "";
    if (shift.differs)
        screen_line(
            log, STYLE_WARNING,
            "The input's mix of classes differs from the training mix, by %.0f%% of its texts%s.",
            100 * shift.distance,
            self->policy.adapt ? ", so it answers under the input's" : withholds);
    else if (self->policy.adapt)
        screen_line(
            log, STYLE_PLAIN,
            "The input's mix of classes is not clearly different, so --adapt changes nothing.");
    if (shift.strangers > 0 && self->policy.has_precision)
        screen_line(log, STYLE_WARNING,
                    "About %.0f%% of the input is unlike every class that it learnt%s.",
                    100 * shift.strangers, withholds);
}

static void say_unreachable(screen *log, const decider *self) {
    const bagwise_rule *rule = &self->rule;
    double precision = 100 * self->policy.precision;
    phrase needs = phrase_of(" It needs about %s more", grouped(rule->labels_needed).text);
    if (rule->judges_repeats && rule->answered > 0)
        screen_line(log, STYLE_PLAIN,
                    "For %g%% precision it answers only repeats of texts that it has learnt, and "
                    "expects to answer %s.%s%s",
                    precision, percent(rule->answered).text, rule->labels_needed ? needs.text : "",
                    rule->labels_needed ? " different texts to answer new ones." : "");
    else if (rule->labels_needed > 0)
        screen_line(log, STYLE_WARNING,
                    "The model has too few labelled documents to promise %g%% precision, so every "
                    "label is left empty.%s.",
                    precision, needs.text);
    else
        screen_line(
            log, STYLE_WARNING,
            "The model does not expect to reach %g%% precision%s at any confidence, so %s is "
            "left empty.",
            precision, rule->judges_repeats ? " on new texts" : "",
            rule->judges_repeats ? "their label" : "every label");
}

static void say_promise(screen *log, const decider *self) {
    const bagwise_policy *policy = &self->policy;
    const bagwise_rule *rule = &self->rule;
    if (policy->has_recall && rule->labels_needed > 0)
        screen_line(log, STYLE_WARNING,
                    "With so few documents labelled \"%s\", %g%% recall is an estimate. A promise "
                    "needs about %s more with that label, drawn at random.",
                    policy->find, 100 * policy->recall, grouped(rule->labels_needed).text);
    if (policy->has_recall)
        screen_line(
            log, STYLE_PLAIN,
            "To catch %g%% of \"%s\" it flags texts from confidence %.4f. It expects to flag "
            "%s of them, and %s of those rightly.",
            100 * policy->recall, policy->find, rule->min_confidence, percent(rule->answered).text,
            percent(fmax(rule->precision, 0)).text);
    else if (rule->min_confidence > 1)
        say_unreachable(log, self);
    else if (policy->find)
        screen_line(
            log, STYLE_PLAIN,
            "For %g%% precision it expects to flag %s of the texts, and so to catch %s of \"%s\".",
            100 * policy->precision, percent(rule->answered).text,
            percent(fmax(rule->recall, 0)).text, policy->find);
    else if (rule->stricter)
        screen_line(log, STYLE_PLAIN, "For %g%% precision it expects to answer %s.",
                    100 * policy->precision, percent(rule->answered).text);
    else
        screen_line(
            log, STYLE_PLAIN,
            "For %g%% precision it answers from confidence %.4f%s, and expects to answer %s.",
            100 * policy->precision, rule->min_confidence,
            rule->judges_repeats && rule->min_repeat_confidence != rule->min_confidence
                ? phrase_of(" (a repeat, from %.4f)", rule->min_repeat_confidence).text
                : "",
            percent(rule->answered).text);
}

static bool make_rule(invocation *call, decider *self, bagwise_policy policy) {
    bagwise_status status = bagwise_model_rule(self->model, &policy, &self->rule, &call->why);
    if (status == BAGWISE_ERROR_UNSUPPORTED && !model_is_method(self->model, "auto"))
        return FAIL_USAGE(&call->why,
                          "--%s needs a model trained with --method auto; with this one, use "
                          "--min-confidence, at a value that bagwise test suggests",
                          policy.has_precision ? "precision"
                          : policy.adapt       ? "adapt"
                                               : "recall");
    return succeeded(status, status == BAGWISE_ERROR_OPTION ? NULL : call->model_path, &call->why);
}

bool decider_open(invocation *call, selection takes, decider *self) {
    bagwise_policy *policy = &self->policy;
    if (!option_policy(call, policy) || !model_open_to_score(call, &self->model))
        return false;
    bool promises = policy->has_precision || policy->has_recall, twice = can_be_read_twice(call);
    if ((promises || policy->adapt) &&
        bagwise_mix_new(self->model, NULL, &policy->mix, &call->why) != BAGWISE_OK)
        return false;
    /* A bad policy is refused before any input is read. */
    if (!make_rule(call, self, *policy) ||
        (policy->mix && twice && !(survey(call, takes, self) && make_rule(call, self, *policy))))
        return false;
    self->follows = !twice && (policy->has_precision || policy->adapt);
    if (twice && call->input_count > 0)
        say_shift(&call->log, self);
    /* A mail filter's standard error may go back to the sender. */
    if (promises &&
        (call->input_count > 0 || self->rule.min_confidence > 1 || self->rule.labels_needed))
        say_promise(&call->log, self);
    return true;
}

void decider_free(decider *self) {
    bagwise_mix_free(self->policy.mix);
    bagwise_model_free(self->model);
}

/* A stream's texts are decided in order, so that the answers do not depend on the threads. */
bool decider_decide(decider *self, worker *from, const read_record *record,
                    bagwise_decision *decision) {
    bagwise_status status;
    if (!self->follows) {
        status = bagwise_decide(from->scorer, record->text, &self->rule, decision, &from->why);
    } else {
        if (!worker_wait_turn(from))
            return false;
        status = bagwise_mix_decide(self->policy.mix, from->scorer, record->text, &self->policy,
                                    decision, &self->rule, &from->why);
        self->stricter += self->rule.stricter;
    }
    if (record->unreadable)
        *decision = (bagwise_decision){.reason = BAGWISE_NO_EVIDENCE};
    return status == BAGWISE_OK || record_failure(record, &from->why);
}

void decider_conclude(const decider *self, invocation *call) {
    if (self->stricter > 0)
        screen_line(&call->log, STYLE_WARNING,
                    "For %s it withheld more, since the texts seen lately were unlike the training "
                    "texts in their mix of classes.",
                    counted(self->stricter, "document").text);
}
