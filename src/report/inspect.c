/* What a model holds, as JSON. */
#include "base/error.h"
#include "base/json.h"
#include "report/compose.h"

#include <math.h>

static bool is_auto(const bagwise_model *model) {
    return strcmp(bagwise_model_option(model, "method"), "auto") == 0;
}

void bw_json_model_summary(bagwise_buffer *out, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    bw_json_string(out, "method", bagwise_model_option(model, "method"));
    bw_json_boolean(out, "tagger", summary.tagger);
    bw_json_integer(out, "documents", summary.documents);
    bw_json_integer(out, "terms", summary.terms);
    if (is_auto(model)) {
        bw_json_number(out, "expected_accuracy", summary.expected_accuracy);
        bw_json_number(out, "repeat_share", summary.repeat_share);
        bw_json_number(out, "expected_repeat_accuracy", summary.expected_repeat_accuracy);
        bw_json_integer(out, "keywords", summary.keywords);
        bw_json_integer(out, "unlabelled", summary.unlabelled);
    }
    bw_json_number(out, "mean_length", summary.mean_length);
    bw_json_boolean(out, "exported", summary.exported);
    bw_json_integer(out, "format_version", summary.format_version);
    bw_json_object(out, "options");
    const bagwise_option_info *option;
    for (size_t i = 0; (option = bagwise_option_at(i)); i++)
        if (bagwise_model_option(model, option->name))
            bw_json_string(out, option->name, bagwise_model_option(model, option->name));
    bw_json_close(out, "}");
}

typedef struct class_writer {
    const bagwise_model *model;
    bagwise_buffer *out;
    size_t opened; /* the last of these classes has its list of terms still open */
} class_writer;

static void open_classes(class_writer *self, size_t count) {
    bagwise_buffer *out = self->out;
    for (; self->opened < count; self->opened++) {
        bagwise_class each = bagwise_model_class(self->model, self->opened);
        bw_json_close(out, self->opened > 0 ? "]}" : "");
        bw_json_key(out, bw_text_of(each.label));
        bw_json_object(out, NULL);
        bw_json_integer(out, "documents", each.documents);
        if (is_auto(self->model))
            bw_json_number(out, "expected_recall",
                           each.sampled ? (double)each.sampled_right / (double)each.sampled : NAN);
        else
            bw_json_number(out, "total", each.total);
        bw_json_array(out, "terms");
    }
}

static void put_term(void *context, size_t class_index, const bagwise_term *term) {
    class_writer *self = context;
    open_classes(self, class_index + 1);
    bw_json_text(self->out, NULL, term->text);
}

bagwise_status bagwise_model_json(const bagwise_model *model, size_t top, bagwise_buffer *out,
                                  bagwise_error *error) {
    bagwise_summary summary = bagwise_model_summary(model);
    bw_json_object(out, NULL);
    bw_json_model_summary(out, model);
    bw_json_string(out, "text_column", bagwise_model_note(model, BAGWISE_NOTE_TEXT_COLUMN));
    bw_json_string(out, "label_column", bagwise_model_note(model, BAGWISE_NOTE_LABEL_COLUMN));
    bw_json_object(out, "classes");
    class_writer writer = {model, out, 0};
    BW_TRY(
        bagwise_model_telling_terms(model, bw_min(top, summary.terms), put_term, &writer, error));
    open_classes(&writer, summary.classes);
    bw_json_close(out, summary.classes > 0 ? "]}}}" : "}}");
    return bw_report(error, out->failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK);
}
