#include "arguments.h"
#include "models.h"
#include "output/numbers.h"
#include "output/summary.h"
#include "output/table.h"

static void put_fact(table *facts, const char *name, const char *value) {
    if (!value)
        return;
    table_text(facts, STYLE_FAINT, bw_text_of(name));
    table_put(facts, value);
}

static size_t count_lines(bagwise_text list) {
    size_t count = list.size > 0 && list.data[list.size - 1] != '\n';
    for (size_t i = 0; i < list.size; i++)
        count += list.data[i] == '\n';
    return count;
}

static void print_settings(screen *out, const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    screen_line(out, STYLE_BOLD, "%s", model_dimensions(model).text);
    summarize_extras(out, model);
    if (summary.exported)
        screen_line(out, STYLE_PLAIN,
                    "This is an exported copy, which cannot learn, forget or merge.");
    if (model_is_method(model, "auto") && model_has_a_choice(model))
        summarize_accuracy(out, model);
    screen_newline(out);
    table facts = table_of("");
    TABLE_COLUMNS(&facts, COLUMN_TEXT, "");
    const bagwise_option_info *option;
    for (size_t i = 0; (option = bagwise_option_at(i)); i++) {
        const char *value = bagwise_model_option(model, option->name);
        phrase list;
        if (value && strcmp(value, "list") == 0) {
            list = phrase_of("a list of %s",
                             grouped(count_lines(bagwise_model_list(model, option->name))).text);
            value = list.text;
        }
        put_fact(&facts, option->name, value);
    }
    const char *notes[] = {BAGWISE_NOTE_TEXT_COLUMN, BAGWISE_NOTE_LABEL_COLUMN,
                           BAGWISE_NOTE_LABEL_SEPARATOR};
    for (size_t i = 0; i < BW_LENGTH(notes); i++)
        put_fact(&facts, notes[i], bagwise_model_note(model, notes[i]));
    table_print(&facts, out);
    screen_newline(out);
}

typedef struct listing {
    const bagwise_model *model;
    bool with_recall;
    table rows;
    size_t listed;        /* the classes whose rows are done */
    bagwise_buffer terms; /* of the next */
} listing;

static void list_classes(listing *self, size_t count) {
    for (; self->listed < count; self->listed++) {
        bagwise_class each = bagwise_model_class(self->model, self->listed);
        table_put(&self->rows, each.label);
        table_put(&self->rows, grouped(each.documents).text);
        phrase recall = phrase_of("%.0f%%", 100 * ratio(each.sampled_right, each.sampled));
        if (self->with_recall)
            table_put(&self->rows, each.sampled > 0 ? recall.text : "-");
        table_text(&self->rows, STYLE_PLAIN, bw_buffer_text(&self->terms));
        self->terms.count = 0;
    }
}

static void list_term(void *context, size_t class_index, const bagwise_term *term) {
    listing *self = context;
    list_classes(self, class_index);
    bw_put(&self->terms, self->terms.count > 0 ? ", " : "");
    bw_put_text(&self->terms, term->text);
}

static bagwise_status print_classes(screen *out, const bagwise_model *model, size_t top,
                                    bagwise_error *why) {
    bagwise_summary summary = bagwise_model_summary(model);
    listing self = {.model = model, .with_recall = summary.sampled > 0};
    self.rows = table_of(summary.tagger ? "Tag" : "Class");
    TABLE_COLUMNS(&self.rows, COLUMN_NUMBER, "Documents");
    if (self.with_recall)
        TABLE_COLUMNS(&self.rows, COLUMN_NUMBER, "Recall");
    TABLE_COLUMNS(&self.rows, COLUMN_TEXT, "Most telling terms");
    bagwise_status status = bagwise_model_top_terms(model, top, list_term, &self, why);
    list_classes(&self, summary.classes);
    table_print(&self.rows, out);
    out->text.failed |= self.terms.failed;
    bagwise_buffer_release(&self.terms);
    return status;
}

static bool run(invocation *call) {
    size_t top = 8;
    OWNED(bagwise_model) *model = NULL;
    if (!option_limit(call, OPTION_TOP, &top) || !model_open(call, call->model_path, &model))
        return false;
    if (!call->values[OPTION_JSON]) {
        print_settings(&call->out, model);
        return print_classes(&call->out, model, top, &call->why) == BAGWISE_OK;
    }
    bagwise_status status = bagwise_model_json(model, top, &call->out.text, &call->why);
    screen_newline(&call->out);
    return status == BAGWISE_OK;
}

const command inspect_command = {
    .name = "inspect",
    .usage = "MODEL",
    .summary = "Show a model's settings, classes and most telling terms",
    .about = "Shows what a model holds: its settings, its classes, and the 8 most telling terms of "
             "each, or the --top that you ask for.",
    .examples = "bagwise inspect tickets.bw\n"
                "bagwise inspect tickets.bw --top 30 --json",
    .top = "How many terms to list for each class (8)",
    .operands = MODEL_ALONE,
    .options = ONLY(OPTION_TOP) | ONLY(OPTION_JSON),
    .run = run,
};
