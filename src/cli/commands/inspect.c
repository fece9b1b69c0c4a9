#include <math.h>

#include "arguments.h"
#include "base/json.h"
#include "output/numbers.h"
#include "output/table.h"
#include "work/advice.h"
#include "work/models.h"
#include "work/telling.h"

static void json_classes(bagwise_buffer *out, const bagwise_model *model, telling *terms) {
    bw_json_object(out, "classes");
    for (size_t i = 0, count = bagwise_model_summary(model).classes; i < count; i++) {
        bagwise_class each = bagwise_model_class(model, i);
        bw_json_key(out, bw_text_of(each.label));
        bw_json_object(out, NULL);
        bw_json_integer(out, "documents", each.documents);
        if (model_is_method(model, "auto"))
            bw_json_number(out, "expected_recall",
                           each.sampled > 0 ? ratio(each.sampled_right, each.sampled) : NAN);
        else
            bw_json_number(out, "total", each.total);
        bw_json_array(out, "terms");
        for (bagwise_text term; telling_next(terms, i, &term);)
            bw_json_text(out, NULL, term);
        bw_json_close(out, "]}");
    }
    bw_json_close(out, "}");
}

static void print_json(bagwise_buffer *out, const bagwise_model *model, telling *terms) {
    bw_json_object(out, NULL);
    model_json_summary(out, model);
    bw_json_string(out, "text_column", bagwise_model_note(model, NOTE_TEXT_COLUMN));
    bw_json_string(out, "label_column", bagwise_model_note(model, NOTE_LABEL_COLUMN));
    json_classes(out, model, terms);
    bw_json_close(out, "}\n");
}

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
    if (summary.exported)
        screen_line(out, STYLE_PLAIN,
                    "This is an exported copy, which cannot learn, forget or merge.");
    if (model_is_method(model, "auto") && summary.classes > 1)
        advise_accuracy(out, model);
    screen_newline(out);
    table facts = {0};
    table_column(&facts, COLUMN_TEXT, "");
    table_column(&facts, COLUMN_TEXT, "");
    for (const char *const *name = model_settings; *name; name++) {
        const char *value = bagwise_model_option(model, *name);
        phrase list;
        if (value && strcmp(value, "list") == 0) {
            list = phrase_of("a list of %s",
                             grouped(count_lines(bagwise_model_list(model, *name))).text);
            value = list.text;
        }
        put_fact(&facts, *name, value);
    }
    put_fact(&facts, NOTE_TEXT_COLUMN, bagwise_model_note(model, NOTE_TEXT_COLUMN));
    put_fact(&facts, NOTE_LABEL_COLUMN, bagwise_model_note(model, NOTE_LABEL_COLUMN));
    put_fact(&facts, NOTE_LABEL_SEPARATOR, bagwise_model_note(model, NOTE_LABEL_SEPARATOR));
    table_print(&facts, out);
    screen_newline(out);
}

static void print_classes(screen *out, const bagwise_model *model, telling *terms) {
    bagwise_summary summary = bagwise_model_summary(model);
    table rows = {0};
    table_column(&rows, COLUMN_TEXT, "Class");
    table_column(&rows, COLUMN_NUMBER, "Documents");
    if (summary.sampled > 0)
        table_column(&rows, COLUMN_NUMBER, "Recall");
    table_column(&rows, COLUMN_TEXT, "Most telling terms");
    bagwise_buffer list = {0};
    for (size_t i = 0; i < summary.classes; i++) {
        bagwise_class each = bagwise_model_class(model, i);
        table_put(&rows, each.label);
        table_put(&rows, grouped(each.documents).text);
        if (summary.sampled > 0)
            table_put(&rows,
                      each.sampled > 0
                          ? phrase_of("%.0f%%", 100 * ratio(each.sampled_right, each.sampled)).text
                          : "-");
        list.count = 0;
        for (bagwise_text term; telling_next(terms, i, &term);) {
            bw_put(&list, list.count > 0 ? ", " : "");
            bw_put_bytes(&list, term.data, term.size);
        }
        table_text(&rows, STYLE_PLAIN, bw_buffer_text(&list));
    }
    table_print(&rows, out);
    out->text.failed |= list.failed;
    bagwise_buffer_release(&list);
}

static bool run(invocation *call) {
    size_t top = 8;
    bagwise_model *model = NULL;
    telling terms = {0};
    bool done = option_limit(call, OPTION_TOP, &top) &&
                model_open(call, call->model_path, &model) &&
                telling_gather(&terms, model, top, !call->values[OPTION_JSON], &call->why);
    if (done && call->values[OPTION_JSON]) {
        print_json(&call->out.text, model, &terms);
    } else if (done) {
        print_settings(&call->out, model);
        print_classes(&call->out, model, &terms);
    }
    telling_free(&terms);
    bagwise_model_free(model);
    return done;
}

const command inspect_command = {
    .name = "inspect",
    .usage = "MODEL",
    .summary = "Show a model's settings, classes and most telling terms",
    .about = "Shows what a model holds: its settings, its classes, and the 8 most telling terms of "
             "each, or the --top that you ask for.",
    .examples = "bagwise inspect tickets.bw\n"
                "bagwise inspect tickets.bw --top 30 --json",
    .operands = MODEL_ALONE,
    .options = ONLY(OPTION_TOP) | ONLY(OPTION_JSON),
    .run = run,
};
