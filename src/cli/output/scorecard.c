#include "output/scorecard.h"

#include <math.h>

#include "output/numbers.h"
#include "output/table.h"
#include "output/text.h"

enum {
    CONFUSIONS_SHOWN = 10,
    BINS_PER_ROW = 3,
    BAR_COLUMNS = 10,
    ROOM_FOR_FIGURES = 40,
    FEW_DOCUMENTS = 500
};

static table figure_table(void) {
    table lines = table_of("");
    TABLE_COLUMNS(&lines, COLUMN_NUMBER, "");
    TABLE_COLUMNS(&lines, COLUMN_TEXT, "");
    return lines;
}

static void put_figure(table *lines, const char *name, style look, double share, const char *note) {
    table_put(lines, name);
    table_cell(lines, look, "%s", percent(share).text);
    table_cell(lines, STYLE_FAINT, "%s", note);
}

static void put_count(table *lines, const char *name, style look, uint64_t part, uint64_t whole,
                      const char *noun, const char *verb) {
    put_figure(lines, name, look, ratio(part, whole),
               phrase_of("%s of %s %s", grouped(part).text, counted(whole, noun).text, verb).text);
}

static void print_repeats(screen *out, const bagwise_metrics *m) {
    table lines = figure_table();
    const char *name = !m->tagger ? "Accuracy" : m->folds ? "Micro-F1" : "Exactly right";
    put_figure(&lines, phrase_of("%s on repeats", name).text, STYLE_BOLD, m->repeat_accuracy,
               phrase_of("%s of documents", percent(m->repeat_share).text).text);
    if (!isnan(m->new_accuracy))
        put_figure(&lines, phrase_of("%s on new texts", name).text, STYLE_BOLD,
                   m->tagger && m->folds ? m->micro_f1 : m->new_accuracy,
                   m->folds ? "as in all that follows" : "the others");
    table_print(&lines, out);
    screen_newline(out);
}

static void print_headline(screen *out, const bagwise_metrics *m) {
    table lines = figure_table();
    if (m->tagger) {
        put_figure(&lines, "Micro-F1", STYLE_BOLD, m->micro_f1, "precision and recall in one");
        put_count(&lines, "Precision", STYLE_PLAIN, m->right_labels, m->predicted_labels, "tag",
                  "right");
    } else {
        put_count(&lines, "Accuracy", STYLE_BOLD, m->right, m->documents, "document", "right");
    }
    if (m->tagger || m->multi_labelled > 0)
        put_count(&lines, "Recall", STYLE_PLAIN, m->right_labels, m->true_labels,
                  m->tagger ? "true tag" : "true label", "found");
    put_figure(&lines, "Macro-F1", STYLE_PLAIN, m->macro_f1,
               m->tagger ? "every tag counts the same" : "every class counts the same");
    if (m->tagger) {
        put_figure(&lines, "Precision at 1", STYLE_PLAIN, ratio(m->best_right, m->documents),
                   "how often the likeliest tag is true");
        put_count(&lines, "Exactly right", STYLE_PLAIN, m->right, m->documents, "document",
                  "have just their tags");
    }
    put_figure(&lines, "Calibration error", STYLE_PLAIN, m->calibration_error,
               phrase_of("how far confidence is from accuracy%s",
                         m->documents < FEW_DOCUMENTS ? " (a rough figure)" : "")
                   .text);
    table_print(&lines, out);
    screen_newline(out);
}

static void print_decisions(screen *out, const bagwise_metrics *m) {
    table lines = figure_table();
    put_count(&lines, "Answered", STYLE_BOLD, m->answered, m->documents, "document", "got a label");
    if (m->given > 0)
        put_count(&lines, "Delivered", STYLE_BOLD, m->given_right, m->given, "label", "right");
    for (bagwise_abstention reason = BAGWISE_ANSWERED + 1; reason < BAGWISE_ABSTENTIONS; reason++)
        if (m->decisions[reason] > 0)
            put_figure(&lines, phrase_of("Empty: %s", bagwise_abstention_name(reason)).text,
                       STYLE_PLAIN, ratio(m->decisions[reason], m->documents),
                       counted(m->decisions[reason], "document").text);
    if (m->strangers > 0)
        put_count(&lines, "Rightly empty", STYLE_PLAIN, m->strangers_declined, m->strangers,
                  "document", "of no known class");
    table_print(&lines, out);
    screen_newline(out);
}

static void print_finding(screen *out, const bagwise_metrics *m) {
    const bagwise_class_metrics *wanted = &m->classes[m->found];
    table lines = figure_table();
    put_count(&lines, "Recall", STYLE_BOLD, m->given_right, wanted->support, "document",
              "with the label caught");
    put_count(&lines, "Precision", STYLE_BOLD, m->given_right, m->given, "flag", "right");
    put_count(&lines, "Flagged", STYLE_PLAIN, m->given, m->documents, "document", "to look at");
    table_print(&lines, out);
}

static void put_share(table *rows, uint64_t part, uint64_t whole) {
    table_put(rows, whole > 0 ? percent(ratio(part, whole)).text : "-");
}

static uint64_t mistakes_of(const bagwise_class_metrics *self) {
    return self->support + self->predicted - 2 * self->right;
}

static int most_mistakes_first(const void *left, const void *right) {
    const bagwise_class_metrics *a = left;
    const bagwise_class_metrics *b = right;
    return mistakes_of(a) != mistakes_of(b) ? BW_ORDER(mistakes_of(b), mistakes_of(a))
                                            : strcmp(a->label, b->label);
}

/* A tagger's precision and recall are those of its policy already. */
static void print_class_rows(screen *out, const bagwise_metrics *m,
                             const bagwise_class_metrics *classes, size_t count) {
    bool delivered = m->selective && !m->tagger;
    table rows = table_of(m->tagger ? "Tag" : "Class");
    TABLE_COLUMNS(&rows, COLUMN_NUMBER, "Documents", "Precision", "Recall", "F1");
    if (delivered)
        TABLE_COLUMNS(&rows, COLUMN_NUMBER, "Delivered", "Caught");
    size_t widest = 0;
    for (size_t i = 0; i < count; i++)
        widest = bw_max(widest, text_width(bw_text_of(classes[i].label)));
    bool bars = !delivered && out->width >= widest + ROOM_FOR_FIGURES + BAR_COLUMNS;
    if (bars)
        TABLE_COLUMNS(&rows, COLUMN_TEXT, "");
    for (const bagwise_class_metrics *each = classes; each < classes + count; each++) {
        table_cell(&rows, STYLE_PLAIN, "%s%s", each->label,
                   each->learnt ? "" : " (not in the model)");
        table_put(&rows, grouped(each->support).text);
        put_share(&rows, each->right, each->predicted);
        put_share(&rows, each->right, each->support);
        table_put(&rows, percent(each->f1).text);
        if (delivered) {
            put_share(&rows, each->given_right, each->given);
            put_share(&rows, each->given_right, each->support);
        }
        if (bars)
            table_cell(&rows, STYLE_FOR, "%s", bar(each->f1, BAR_COLUMNS).text);
    }
    table_print(&rows, out);
    if (delivered)
        screen_line(out, STYLE_FAINT,
                    "Delivered and Caught are the precision and recall of only the labels given.");
}

static bool print_classes(screen *out, const bagwise_metrics *m, size_t top) {
    SCOPED_BLOCK bagwise_class_metrics *classes = bw_allocate(m->class_count, sizeof *classes);
    if (!classes)
        return false;
    size_t count = 0;
    for (size_t i = 0; i < m->class_count; i++)
        if (m->classes[i].support + m->classes[i].predicted > 0)
            classes[count++] = m->classes[i];
    if (count > top)
        qsort(classes, count, sizeof *classes, most_mistakes_first);
    print_class_rows(out, m, classes, bw_min(count, top));
    if (count > top)
        screen_line(out, STYLE_FAINT, "These have the most mistakes; --top all lists all %s.",
                    counted(count, m->tagger ? "tag" : "class").text);
    screen_newline(out);
    return true;
}

static void print_confusions(screen *out, const bagwise_metrics *m) {
    table rows = table_of(m->tagger ? "Missed" : "Commonest confusions");
    TABLE_COLUMNS(&rows, COLUMN_TEXT, m->tagger ? "Given instead" : "Taken for");
    TABLE_COLUMNS(&rows, COLUMN_NUMBER, "Documents", m->tagger ? "Of its tag" : "Of its class");
    for (size_t i = 0; i < bw_min(m->confusion_count, CONFUSIONS_SHOWN); i++) {
        const bagwise_confusion *each = &m->confusions[i];
        table_put(&rows, m->classes[each->truth].label);
        table_put(&rows, m->classes[each->predicted].label);
        table_put(&rows, grouped(each->documents).text);
        put_share(&rows, each->documents, m->classes[each->truth].support);
    }
    table_print(&rows, out);
    screen_newline(out);
}

static void print_calibration(screen *out, const bagwise_metrics *m) {
    table rows = table_of("Confidence");
    TABLE_COLUMNS(&rows, COLUMN_NUMBER, m->tagger ? "Tags" : "Documents", "Claimed", "Right");
    for (size_t first = 0; first < BAGWISE_BINS; first += BINS_PER_ROW) {
        bagwise_bin row = {0};
        for (const bagwise_bin *bin = m->bins + first; bin < m->bins + first + BINS_PER_ROW; bin++)
            if (bin->answers > 0)
                row = (bagwise_bin){row.answers + bin->answers, row.right + bin->right,
                                    row.confidence + bin->confidence * (double)bin->answers};
        if (row.answers == 0)
            continue;
        table_cell(&rows, STYLE_PLAIN, "%zu-%zu%%",
                   bw_max(100 * first / BAGWISE_BINS, m->tagger ? 5 : 0),
                   100 * (first + BINS_PER_ROW) / BAGWISE_BINS);
        table_put(&rows, grouped(row.answers).text);
        table_put(&rows, percent(row.confidence / (double)row.answers).text);
        put_share(&rows, row.right, row.answers);
    }
    table_print(&rows, out);
    screen_newline(out);
}

static void print_goals(screen *out, const bagwise_metrics *m) {
    table rows = table_of("Precision");
    TABLE_COLUMNS(&rows, COLUMN_NUMBER, m->tagger ? "Recall" : "Answered");
    TABLE_COLUMNS(&rows, COLUMN_TEXT, "With");
    for (const bagwise_goal *goal = m->goals; goal < m->goals + BAGWISE_GOALS; goal++) {
        table_cell(&rows, STYLE_PLAIN, "%.0f%%", 100 * goal->precision);
        put_share(&rows, m->tagger ? goal->cutoff.right : goal->cutoff.answers,
                  m->tagger ? m->true_labels : m->documents);
        if (goal->cutoff.answers > 0)
            table_cell(&rows, STYLE_PLAIN, "--min-confidence %.12g", goal->cutoff.min_confidence);
        else
            table_cell(&rows, STYLE_FAINT, "out of reach");
    }
    table_print(&rows, out);
}

bool scorecard_print(invocation *call, const evaluation *tested, size_t top) {
    screen *out = &call->out;
    const bagwise_metrics *metrics = tested->metrics;
    if (call->values[OPTION_JSON]) {
        bool done = bagwise_evaluation_json(tested->results, &out->text, &call->why) == BAGWISE_OK;
        bw_put(&out->text, done ? "\n" : "");
        return done;
    }
    begin_paragraph(call, 0);
    if (metrics->found != BAGWISE_NONE) {
        print_finding(out, metrics);
        return true;
    }
    if (metrics->selective)
        print_decisions(out, metrics);
    if (metrics->repeat_share > 0)
        print_repeats(out, metrics);
    print_headline(out, metrics);
    if (!allocated(print_classes(out, metrics, top), &call->why))
        return false;
    if (metrics->confusion_count > 0)
        print_confusions(out, metrics);
    print_calibration(out, metrics);
    print_goals(out, metrics);
    return true;
}
