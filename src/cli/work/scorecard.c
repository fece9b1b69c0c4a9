#include "work/scorecard.h"

#include <math.h>
#include <stdlib.h>

#include "base/json.h"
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
static const double precisions[] = {0.9, 0.95, 0.99};

static void print_headline(screen *out, const metrics *totals) {
    table lines = {0};
    table_column(&lines, COLUMN_TEXT, "");
    table_column(&lines, COLUMN_NUMBER, "");
    table_column(&lines, COLUMN_TEXT, "");
    table_put(&lines, "Accuracy");
    table_cell(&lines, STYLE_BOLD, "%s", percent(ratio(totals->right, totals->documents)).text);
    table_cell(&lines, STYLE_FAINT, "%s of %s right", grouped(totals->right).text,
               counted(totals->documents, "document").text);
    table_put(&lines, "Macro-F1");
    table_put(&lines, percent(metrics_macro_f1(totals)).text);
    table_cell(&lines, STYLE_FAINT, "every class counts the same");
    table_put(&lines, "Calibration error");
    table_put(&lines, percent(metrics_calibration_error(totals)).text);
    table_cell(&lines, STYLE_FAINT, "how far confidence is from accuracy%s",
               totals->documents < FEW_DOCUMENTS ? " (a rough figure)" : "");
    table_print(&lines, out);
}

static void put_share(table *rows, uint64_t part, uint64_t whole) {
    table_put(rows, whole > 0 ? percent(ratio(part, whole)).text : "-");
}

static void print_classes(screen *out, const metrics *totals) {
    table rows = {0};
    table_column(&rows, COLUMN_TEXT, "Class");
    table_column(&rows, COLUMN_NUMBER, "Documents");
    table_column(&rows, COLUMN_NUMBER, "Precision");
    table_column(&rows, COLUMN_NUMBER, "Recall");
    table_column(&rows, COLUMN_NUMBER, "F1");
    size_t widest = 0;
    for (size_t i = 0; i < totals->class_count; i++)
        widest = bw_max(widest, text_width(bw_text_of(totals->classes[i].label)));
    bool bars = out->width >= widest + ROOM_FOR_FIGURES + BAR_COLUMNS;
    if (bars)
        table_column(&rows, COLUMN_TEXT, "");
    for (size_t i = 0; i < totals->class_count; i++) {
        const class_tally *each = &totals->classes[i];
        if (!class_occurs(each))
            continue;
        table_cell(&rows, STYLE_PLAIN, "%s%s", each->label,
                   i < totals->model_classes ? "" : " (not in the model)");
        table_put(&rows, grouped(each->support).text);
        put_share(&rows, each->right, each->predicted);
        put_share(&rows, each->right, each->support);
        table_put(&rows, percent(class_f1(each)).text);
        if (bars)
            table_cell(&rows, STYLE_FOR, "%s", bar(class_f1(each), BAR_COLUMNS).text);
    }
    table_print(&rows, out);
    screen_newline(out);
}

static void print_confusions(screen *out, const metrics *totals) {
    table rows = {0};
    table_column(&rows, COLUMN_TEXT, "Commonest confusions");
    table_column(&rows, COLUMN_TEXT, "Taken for");
    table_column(&rows, COLUMN_NUMBER, "Documents");
    table_column(&rows, COLUMN_NUMBER, "Of its class");
    for (size_t i = 0; i < bw_min(totals->mistake_count, CONFUSIONS_SHOWN); i++) {
        const confusion *each = &totals->mistakes[i];
        table_put(&rows, totals->classes[each->truth].label);
        table_put(&rows, totals->classes[each->predicted].label);
        table_put(&rows, grouped(each->count).text);
        put_share(&rows, each->count, totals->classes[each->truth].support);
    }
    table_print(&rows, out);
    screen_newline(out);
}

static void print_calibration(screen *out, const metrics *totals) {
    table rows = {0};
    table_column(&rows, COLUMN_TEXT, "Confidence");
    table_column(&rows, COLUMN_NUMBER, "Documents");
    table_column(&rows, COLUMN_NUMBER, "Claimed");
    table_column(&rows, COLUMN_NUMBER, "Right");
    for (size_t first = 0; first < CALIBRATION_BINS; first += BINS_PER_ROW) {
        band row = {0};
        for (const band *bin = totals->bins + first; bin < totals->bins + first + BINS_PER_ROW;
             bin++)
            row = (band){row.count + bin->count, row.right + bin->right,
                         row.confidence + bin->confidence};
        if (row.count == 0)
            continue;
        table_cell(&rows, STYLE_PLAIN, "%zu-%zu%%", 100 * first / CALIBRATION_BINS,
                   100 * (first + BINS_PER_ROW) / CALIBRATION_BINS);
        table_put(&rows, grouped(row.count).text);
        table_put(&rows, percent(row.confidence / (double)row.count).text);
        put_share(&rows, row.right, row.count);
    }
    table_print(&rows, out);
    screen_newline(out);
}

static void print_coverage(screen *out, const metrics *totals) {
    table rows = {0};
    table_column(&rows, COLUMN_TEXT, "Precision");
    table_column(&rows, COLUMN_NUMBER, "Answered");
    table_column(&rows, COLUMN_TEXT, "With");
    for (size_t i = 0; i < BW_LENGTH(precisions); i++) {
        cutoff found = metrics_cutoff(totals, precisions[i]);
        table_cell(&rows, STYLE_PLAIN, "%.0f%%", 100 * precisions[i]);
        put_share(&rows, found.answered, totals->documents);
        if (found.answered > 0)
            table_cell(&rows, STYLE_PLAIN, "--min-confidence %.12g", found.confidence);
        else
            table_cell(&rows, STYLE_FAINT, "out of reach");
    }
    table_print(&rows, out);
}

static void json_classes(bagwise_buffer *out, const metrics *totals) {
    bw_json_object(out, "classes");
    for (const class_tally *each = totals->classes; each < totals->classes + totals->class_count;
         each++) {
        if (!class_occurs(each))
            continue;
        bw_json_key(out, bw_text_of(each->label));
        bw_json_object(out, NULL);
        bw_json_number(out, "precision", ratio(each->right, each->predicted));
        bw_json_number(out, "recall", ratio(each->right, each->support));
        bw_json_number(out, "f1", class_f1(each));
        bw_json_integer(out, "support", each->support);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "}");
}

/* True label, to predicted label, to count. Cells of 0 are left out. */
static void json_confusion(bagwise_buffer *out, metrics *totals) {
    qsort(totals->mistakes, totals->mistake_count, sizeof(confusion), confusion_order);
    const confusion *next = totals->mistakes;
    bw_json_object(out, "confusion");
    for (size_t truth = 0; truth < totals->class_count; truth++) {
        const class_tally *row = &totals->classes[truth];
        if (row->support == 0)
            continue;
        bw_json_key(out, bw_text_of(row->label));
        bw_json_object(out, NULL);
        if (row->right > 0) {
            bw_json_key(out, bw_text_of(row->label));
            bw_json_integer(out, NULL, row->right);
        }
        for (; next < totals->mistakes + totals->mistake_count && next->truth == truth; next++) {
            bw_json_key(out, bw_text_of(totals->classes[next->predicted].label));
            bw_json_integer(out, NULL, next->count);
        }
        bw_json_close(out, "}");
    }
    bw_json_close(out, "}");
}

static void json_coverage(bagwise_buffer *out, const metrics *totals) {
    bw_json_array(out, "coverage");
    for (size_t i = 0; i < BW_LENGTH(precisions); i++) {
        cutoff found = metrics_cutoff(totals, precisions[i]);
        bw_json_object(out, NULL);
        bw_json_number(out, "precision", precisions[i]);
        bw_json_number(out, "answered", ratio(found.answered, totals->documents));
        bw_json_number(out, "min_confidence", found.answered > 0 ? found.confidence : NAN);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
}

void scorecard_json_headline(bagwise_buffer *out, const metrics *totals) {
    bw_json_integer(out, "documents", totals->documents);
    bw_json_number(out, "accuracy", ratio(totals->right, totals->documents));
    bw_json_number(out, "macro_f1", metrics_macro_f1(totals));
    bw_json_number(out, "calibration_error", metrics_calibration_error(totals));
    bw_json_array(out, "calibration");
    for (const band *bin = totals->bins; bin < totals->bins + CALIBRATION_BINS; bin++) {
        bw_json_object(out, NULL);
        bw_json_integer(out, "documents", bin->count);
        bw_json_number(out, "confidence",
                       bin->count > 0 ? bin->confidence / (double)bin->count : NAN);
        bw_json_number(out, "accuracy", bin->count > 0 ? ratio(bin->right, bin->count) : NAN);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]");
    json_coverage(out, totals);
}

void scorecard_print(invocation *call, metrics *totals) {
    screen *out = &call->out;
    if (call->values[OPTION_JSON]) {
        bw_json_object(&out->text, NULL);
        scorecard_json_headline(&out->text, totals);
        json_classes(&out->text, totals);
        json_confusion(&out->text, totals);
        bw_json_close(&out->text, "}\n");
        return;
    }
    if (out->terminal && !call->log.muted)
        screen_newline(out);
    print_headline(out, totals);
    screen_newline(out);
    print_classes(out, totals);
    if (totals->mistake_count > 0)
        print_confusions(out, totals);
    print_calibration(out, totals);
    print_coverage(out, totals);
}
