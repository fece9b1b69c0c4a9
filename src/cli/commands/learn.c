/* learn and forget, which differ only in the direction of the change. */
#include "arguments.h"
#include "base/spelling.h"
#include "models.h"
#include "output/summary.h"
#include "training.h"

enum { CLASSES_NAMED = 10 };

/* The class of `model` that `label` may be a slip for, or NULL. */
static const char *near_class(const bagwise_model *model, const char *label) {
    enum { MOST_SLIPS = 2 };
    bw_suggestion nearest = {.typed = {label, strlen(label)}};
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++)
        bw_suggestion_offer(&nearest, model_label(model, i));
    return nearest.distance <= MOST_SLIPS && 3 * nearest.distance < nearest.typed.size
               ? nearest.best
               : NULL;
}

/* A new class is often a slip in --label, so it is worth a line. */
static void name_classes_only_in(screen *log, const char *title, const bagwise_model *model,
                                 const bagwise_model *other) {
    size_t named = 0;
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++) {
        const char *label = model_label(model, i);
        if (model_has_class(other, bw_text_of(label)) || named++ >= CLASSES_NAMED)
            continue;
        const char *near = near_class(other, label);
        if (near)
            screen_line(log, STYLE_WARNING, "%s: %s (spelt nearly like %s)", title, label, near);
        else
            screen_line(log, STYLE_PLAIN, "%s: %s", title, label);
    }
    if (named > CLASSES_NAMED)
        screen_line(log, STYLE_PLAIN, "and %zu more.", named - CLASSES_NAMED);
}

static void summarize_change(const training *lessons, const bagwise_model *after) {
    screen *log = &lessons->call->log;
    const bagwise_model *before = lessons->earlier;
    const char *path = lessons->call->model_path;
    bagwise_corrections counts = lessons->counts;
    if (lessons->corrected)
        screen_line(log, STYLE_PLAIN, "Of those, %s new, %s moved and %s already known.",
                    grouped(counts.added).text, grouped(counts.moved).text,
                    grouped(counts.known).text);
    else if (lessons->has_mail && lessons->kind == LESSON_ADD &&
             !lessons->call->values[OPTION_AGAIN])
        screen_line(log, STYLE_WARNING,
                    "The model was trained with --no-forget, so a message that "
                    "it already held now counts twice.");
    if (!after) {
        screen_line(log, STYLE_PLAIN, "Nothing to learn, so %s is as it was.", path);
        return;
    }
    summarize_saved(log, "Updated", path, after);
    name_classes_only_in(log, "New class", after, before);
    name_classes_only_in(log, "Class gone", before, after);
    if (bagwise_model_summary(after).classes > bagwise_model_summary(before).classes)
        summarize_similar_labels(log, after);
}

/* A job that nobody watches must not ruin a live filter, as it would by reading Junk as ham. */
static bool stays_usable(const training *lessons, const bagwise_model *after) {
    return lessons->kind != LESSON_CORRECT_MAIL || model_has_a_choice(after) ||
           !model_has_a_choice(lessons->earlier) ||
           FAIL(&lessons->call->why,
                "%s: this would move every message to \"%s\" and leave a model that cannot "
                "predict, so nothing was changed; if that is meant, give --correct",
                lessons->call->model_path, model_label(after, 0));
}

static bool has_news(const training *lessons) {
    const invocation *call = lessons->call;
    return lessons->counts.added > 0 || lessons->counts.moved > 0 ||
           call->values[OPTION_KEYWORDS] || call->values[OPTION_UNLABELLED];
}

/* A text that comes under two labels, as a message in two folders does, moves there and back. */
static void count_net_moves(training *lessons, const bagwise_model *after) {
    bagwise_corrections *counts = &lessons->counts;
    uint64_t moved = counts->moved ? bagwise_model_lacks(after, lessons->earlier, false) : 0;
    counts->known += counts->moved - bw_min(moved, counts->moved);
    counts->moved = bw_min(moved, counts->moved);
}

static bool change(invocation *call, lesson kind) {
    const char *path = call->model_path;
    SCOPED_TRAINING lessons = {.call = call, .kind = kind};
    if (!training_lock(&lessons, path) || !model_open_for_input(call, &lessons.earlier) ||
        !succeeded(bagwise_trainer_resume(lessons.earlier, &lessons.trainer, &call->why), path,
                   &call->why))
        return false;
    if (kind == LESSON_CORRECT_MAIL &&
        strcmp(bagwise_model_option(lessons.earlier, "forget"), "false") == 0)
        lessons.kind = LESSON_ADD;
    if (!training_read(&lessons) || (has_news(&lessons) && !training_finish(&lessons)))
        return false;
    count_net_moves(&lessons, lessons.made);
    if (has_news(&lessons) && !(stays_usable(&lessons, lessons.made) && training_save(&lessons)))
        return false;
    summarize_change(&lessons, has_news(&lessons) ? lessons.made : NULL);
    return true;
}

static bool learn(invocation *call) {
    lesson kind = call->values[OPTION_AGAIN] ? LESSON_ADD : LESSON_CORRECT_MAIL;
    return options_apart(call, OPTION_CORRECT, OPTION_AGAIN) &&
           change(call, call->values[OPTION_CORRECT] ? LESSON_CORRECT : kind);
}

static bool forget(invocation *call) {
    return change(call, LESSON_FORGET);
}

const command learn_command = {
    .name = "learn",
    .usage = "MODEL INPUT...",
    .summary = "Add documents to a model",
    .about =
        "Adds documents in place, new words and classes included. The result is the very model "
        "that train would give on all the documents. The change is all or nothing. A message that "
        "the model holds is moved or left, so a mail folder can be learnt every night.",
    .examples = "bagwise learn tickets.bw this-week.csv\n"
                "bagwise learn spam.bw --label spam message.eml\n"
                "bagwise learn tickets.bw --correct --label billing --text \"charged twice\"",
    .operands = MODEL_AND_INPUTS,
    .options = ONLY(OPTION_TEXT) | SPAN(OPTION_CORRECT, OPTION_UNLABELLED) | LABELLED_INPUT_OPTIONS,
    .run = learn,
};

const command forget_command = {
    .name = "forget",
    .usage = "MODEL INPUT...",
    .summary = "Take documents out of a model",
    .about = "Takes documents out exactly, as if they had never been learnt. Each must have been "
             "learnt with the same label; otherwise nothing changes. They leave the unlabelled "
             "text too. To change a label, use learn "
             "--correct.",
    .examples = "bagwise forget tickets.bw mistakes.csv\n"
                "bagwise forget spam.bw --label ham message.eml",
    .operands = MODEL_AND_INPUTS,
    .options = ONLY(OPTION_TEXT) | ONLY(OPTION_UNLABELLED) | LABELLED_INPUT_OPTIONS,
    .run = forget,
};
