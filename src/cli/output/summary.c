#include "output/summary.h"

#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/sort.h"
#include "base/wilson.h"
#include "models.h"
#include "output/numbers.h"
#include "output/text.h"

enum { CLASSES_NAMED = 5, SMALL_CLASS = 10, ENOUGH_TO_JUDGE = 10 };
static const double weak_recall = 0.6;

phrase model_dimensions(const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    phrase size = byte_size(bagwise_model_bytes(model).size);
    if (summary.documents == 0 && summary.keywords > 0)
        return phrase_of("%s, %s", counted(summary.classes, "class").text, size.text);
    return phrase_of("%s, %s, %s, %s", counted(summary.documents, "document").text,
                     counted(summary.classes, summary.tagger ? "tag" : "class").text,
                     counted(summary.terms, "term").text, size.text);
}

void summarize_extras(screen *out, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    if (summary.keywords > 0 || summary.unlabelled > 0)
        screen_line(out, STYLE_PLAIN, "It %sholds %s%s%s.", summary.documents > 0 ? "also " : "",
                    summary.keywords > 0 ? counted(summary.keywords, "keyword").text : "",
                    summary.keywords > 0 && summary.unlabelled > 0 ? " and " : "",
                    summary.unlabelled > 0 ? counted(summary.unlabelled, "unlabelled document").text
                                           : "");
}

void summarize_saved(screen *log, const char *verb, const char *path, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    screen_line(log, STYLE_PLAIN, "%s %s: %s.", verb, path, model_dimensions(model).text);
    summarize_extras(log, model);
    if (!model_has_a_choice(model))
        screen_line(log, STYLE_WARNING,
                    "With only the class \"%s\" it cannot predict yet; add another with learn or "
                    "merge.",
                    model_label(model, 0));
    else if (summary.terms == 0 && summary.keywords == 0)
        screen_line(log, STYLE_WARNING,
                    "With no terms it can only guess; check --text-column, --min-df, --max-df and "
                    "--vocabulary.");
    else if (model_is_method(model, "auto"))
        summarize_accuracy(log, model);
}

static void say_expected(screen *out, bool tagger, const char *kind, double share) {
    const char *measure = tagger ? "micro-F1" : "accuracy";
    screen_say(out, STYLE_BOLD,
               phrase_of("Expected %s on %s: %s", measure, kind, percent(share).text).text);
}

/* The margin is half the 95% Wilson interval. */
void summarize_accuracy(screen *out, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    bool repeats = summary.repeat_share > 0;
    if (repeats) {
        say_expected(out, summary.tagger, "repeats", summary.expected_repeat_accuracy);
        screen_line(out, STYLE_PLAIN,
                    " (%s of the documents are copies or near-copies of another).",
                    percent(summary.repeat_share).text);
    }
    if (summary.sampled < ENOUGH_TO_JUDGE) {
        bool others = summary.keywords > 0 || summary.unlabelled > 0;
        screen_line(out, STYLE_PLAIN, "There are too few %s to say how accurate it will be%s.",
                    summary.chosen > 0 ? "documents drawn at random"
                    : others           ? "labelled documents"
                                       : "documents",
                    repeats ? " on new text" : "");
        return;
    }
    double n = (double)summary.sampled, p = summary.expected_accuracy;
    say_expected(out, summary.tagger, repeats ? "new text" : "similar text", p);
    bagwise_rule usual;
    bw_interval likely = bw_wilson(p * n, n, BW_Z_95);
    if (summary.tagger && bagwise_model_rule(model, NULL, &usual, NULL) == BAGWISE_OK)
        screen_line(out, STYLE_PLAIN, " (from %s), giving each tag from a probability of %.2f.",
                    counted(summary.sampled, "held-out document").text, usual.min_confidence);
    else
        screen_line(out, STYLE_PLAIN, " (±%.1f, from %s).", 100 * (likely.high - likely.low) / 2,
                    counted(summary.sampled, "held-out document").text);
}

static void summarize_several_labels(screen *log, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    uint64_t labels = 0;
    for (size_t i = 0; i < summary.classes; i++)
        labels += bagwise_model_class(model, i).documents;
    if (!summary.tagger && labels > summary.documents)
        screen_line(log, STYLE_WARNING,
                    "Some documents have several labels, but this model answers with one. To give "
                    "each document all its labels, train with --tags.");
}

typedef struct bare_label {
    const char *label;
    bagwise_buffer letters;
    bool is_number;
} bare_label;

static void strip_punctuation(bare_label *self, bool fold_case) {
    /* A number's sign and point matter, but not how it is written: 1, 1.0 and 01 are alike. */
    char *end = NULL;
    double value = strtod(self->label, &end);
    self->is_number = !*end && strspn(self->label, "0123456789+-.") == strlen(self->label);
    phrase number = phrase_of("%.17g", value);
    bagwise_text text = bw_text_of(self->is_number ? number.text : self->label);
    for (size_t at = 0; at < text.size;) {
        bw_character next = bw_character_at(text, at);
        char category = *utf8proc_category_string(next.code);
        int32_t code = fold_case ? utf8proc_tolower(next.code) : next.code;
        if (self->is_number || (category != 'P' && category != 'Z'))
            bw_put_bytes(&self->letters, &code, sizeof code);
        at += next.size;
    }
}

static int compare_letters(const bare_label *a, const bare_label *b) {
    return bw_compare_texts(bw_buffer_text(&a->letters), bw_buffer_text(&b->letters));
}

static int compare_bare(const void *left, const void *right) {
    const bare_label *a = left, *b = right;
    int order = compare_letters(a, b);
    return order != 0 ? order : strcmp(a->label, b->label);
}

/* A class called "billing, urgent" beside one called "billing" is likely two labels in a cell. */
static void summarize_joined_labels(screen *log, const bagwise_model *model) {
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++) {
        const char *label = model_label(model, i);
        size_t size = strcspn(label, ",;|");
        if (label[size] && size > 0 && model_has_class(model, (bagwise_text){label, size})) {
            screen_line(
                log, STYLE_WARNING,
                "\"%s\" is one class. If it is several labels, give --label-separator '%c'.", label,
                label[size]);
            return;
        }
    }
}

void summarize_similar_labels(screen *log, const bagwise_model *model) {
    summarize_joined_labels(log, model);
    size_t count = bagwise_model_summary(model).classes;
    bare_label *labels = calloc(count, sizeof *labels);
    if (!labels)
        return;
    bool fold_case = strcmp(bagwise_model_option(model, "labels"), "folded") == 0;
    for (size_t i = 0; i < count; i++) {
        labels[i].label = model_label(model, i);
        strip_punctuation(&labels[i], fold_case);
    }
    qsort(labels, count, sizeof *labels, compare_bare);
    size_t pairs = 0;
    for (size_t i = 1; i < count; i++)
        if (labels[i].letters.count > 0 && compare_letters(&labels[i - 1], &labels[i]) == 0 &&
            pairs++ < CLASSES_NAMED)
            screen_line(
                log, STYLE_WARNING, "The labels \"%s\" and \"%s\" %s, and are kept as two classes.",
                labels[i - 1].label, labels[i].label,
                labels[i - 1].is_number && labels[i].is_number ? "are the same number"
                                                               : "differ only in punctuation");
    if (pairs > CLASSES_NAMED)
        screen_line(log, STYLE_WARNING, "The same goes for %s.",
                    counted(pairs - CLASSES_NAMED, "more pair").text);
    for (size_t i = 0; i < count; i++)
        bagwise_buffer_release(&labels[i].letters);
    free(labels);
}

/* The few classes with the lowest figure, lowest first, and how many were offered. */
typedef struct shortlist {
    size_t offered;
    struct listed {
        double figure;
        const char *label;
    } lowest[CLASSES_NAMED + 1];
} shortlist;

static void offer(shortlist *self, double figure, const char *label) {
    size_t at = bw_min(self->offered++, CLASSES_NAMED);
    for (; at > 0 && figure < self->lowest[at - 1].figure; at--)
        self->lowest[at] = self->lowest[at - 1];
    self->lowest[at] = (struct listed){figure, label};
}

static void say_list(screen *log, const shortlist *list, const char *title, bool shares) {
    if (list->offered == 0)
        return;
    SCOPED_BUFFER names = {0};
    for (size_t i = 0; i < bw_min(list->offered, CLASSES_NAMED); i++)
        bw_format(&names, "%s%s (%.0f%s)", i > 0 ? ", " : "", list->lowest[i].label,
                  list->lowest[i].figure * (shares ? 100 : 1), shares ? "%" : "");
    screen_line(log, STYLE_WARNING, "%s: %s%s.", title, bw_buffer_string(&names),
                and_more(list->offered, CLASSES_NAMED).text);
}

/* They show a table of keywords that was misread, or texts that were taken for labelled ones. */
static void summarize_keyword_classes(screen *log, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    SCOPED_BUFFER names = {0};
    size_t count = 0;
    for (size_t i = 0; i < summary.classes && summary.keywords > 0; i++) {
        bagwise_class each = bagwise_model_class(model, i);
        if (each.documents == 0 && count++ < CLASSES_NAMED)
            bw_format(&names, "%s%s", count > 1 ? ", " : "", each.label);
    }
    if (count > 0)
        screen_line(log, STYLE_PLAIN, "Classes with only keywords: %s%s.", bw_buffer_string(&names),
                    and_more(count, CLASSES_NAMED).text);
    if (count > 1 && summary.documents > 0 && summary.unlabelled == 0)
        screen_line(log, STYLE_WARNING,
                    "The input's own labels were learnt too. If only its text is meant, give it as "
                    "--unlabelled.");
}

static void summarize_weak_classes(screen *log, const bagwise_model *model) {
    shortlist small = {0};
    shortlist weak = {0};
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++) {
        bagwise_class each = bagwise_model_class(model, i);
        double recall = ratio(each.sampled_right, each.sampled);
        if (each.documents > 0 && each.documents < SMALL_CLASS)
            offer(&small, (double)each.documents, each.label);
        else if (each.sampled >= ENOUGH_TO_JUDGE && recall < weak_recall)
            offer(&weak, recall, each.label);
    }
    if (bagwise_model_summary(model).documents == 0) {
        screen_line(log, STYLE_PLAIN,
                    "To improve it, label what bagwise suggest picks, and learn that.");
        return;
    }
    say_list(log, &weak,
             phrase_of("Weak %s, by the share of their %s found",
                       bagwise_model_summary(model).tagger ? "tags" : "classes",
                       bagwise_model_summary(model).repeat_share > 0 ? "new texts" : "documents")
                 .text,
             true);
    say_list(log, &small,
             phrase_of("Too small to learn well, with under %d documents", SMALL_CLASS).text,
             false);
}

/* With few labels an encoder gains most, and costs least. */
static void mention_encoder(screen *log, const bagwise_model *model) {
    enum { FEW_LABELS = 1000, FEW_FOR_A_CLASS = 20 };
    bagwise_summary summary = bagwise_model_summary(model);
    if (model_is_method(model, "auto") && !bagwise_model_encoder(model) &&
        model_has_a_choice(model) && !(summary.expected_accuracy > 0.95) &&
        summary.documents < bw_max(FEW_LABELS, FEW_FOR_A_CLASS * summary.classes))
        screen_line(log, STYLE_FAINT,
                    "With few labels, --encoder english (or multilingual) is often more accurate.");
}

void summarize_advice(screen *log, const bagwise_model *model) {
    if (!model_is_method(model, "auto"))
        screen_line(log, STYLE_PLAIN,
                    "To measure its accuracy, run cv with the same input and options.");
    summarize_several_labels(log, model);
    summarize_similar_labels(log, model);
    summarize_keyword_classes(log, model);
    summarize_weak_classes(log, model);
    mention_encoder(log, model);
}
