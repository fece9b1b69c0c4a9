#include "arguments.h"
#include "base/json.h"
#include "input/corpus.h"
#include "models.h"
#include "output/numbers.h"

enum { DEFAULT_TOP = 20 };

static void print_json(bagwise_buffer *out, const corpus *all, bagwise_suggestion each) {
    bw_json_object(out, NULL);
    bw_json_integer(out, "document", all->numbers.items[each.document]);
    bw_json_string(out, "source", all->places.items[each.document]);
    bw_json_text(out, "text", all->documents.items[each.document].text);
    bw_json_string(out, "label", model_label(all->model, each.answer.class_index));
    bw_json_number(out, "confidence", each.answer.confidence);
    bw_json_close(out, "}\n");
}

static void print_for_people(screen *out, const corpus *all, bagwise_suggestion each) {
    screen_say(out, STYLE_BOLD, all->places.items[each.document]);
    if (model_has_a_choice(all->model)) {
        screen_say(out, STYLE_FAINT, " may be ");
        screen_say(out, STYLE_FOR, model_label(all->model, each.answer.class_index));
        screen_line(out, STYLE_PLAIN, " (%s)", percent(each.answer.confidence).text);
    } else {
        screen_newline(out);
    }
    screen_excerpt(out, all->documents.items[each.document].text);
}

static bool run(invocation *call) {
    size_t top = DEFAULT_TOP, count = 0;
    OWNED(bagwise_model) *model = NULL;
    if (!option_limit(call, OPTION_TOP, &top) || !model_open_for_input(call, &model))
        return false;
    SCOPED(corpus_free) corpus all = {.model = model};
    if (!corpus_read(call, TAKE_TEXT, &all))
        return false;
    top = bw_min(top, all.count);
    SCOPED_BLOCK bagwise_suggestion *picked = bw_allocate(top, sizeof *picked);
    progress_step(&call->log, "Choosing");
    if (!allocated(picked, &call->why) ||
        !corpus_succeeded(&all,
                          bagwise_suggest(model, all.texts.items, all.count, top, call->threads,
                                          picked, &count, &call->why),
                          &call->why))
        return false;
    if (count == 0)
        screen_line(&call->log, STYLE_PLAIN,
                    "Nothing is left to label: the model holds every text.");
    else
        screen_line(&call->log, STYLE_PLAIN,
                    "Chose %s to label next. Give the answers to bagwise learn, and ask again.",
                    counted(count, "document").text);
    for (size_t i = 0; i < count; i++) {
        if (call->values[OPTION_JSON]) {
            print_json(&call->out.text, &all, picked[i]);
            continue;
        }
        begin_paragraph(call, i);
        print_for_people(&call->out, &all, picked[i]);
    }
    return true;
}

const command suggest_command = {
    .name = "suggest",
    .usage = "MODEL INPUT...",
    .summary = "Pick the documents that are most worth labelling next",
    .about = "Lists a varied batch that the model is unsure of, with an eye for classes that are "
             "still rare, and none that it already holds. Labels in the input are ignored.",
    .examples = "bagwise suggest answers.bw answers.csv\n"
                "bagwise suggest answers.bw answers.csv --top 50 --json",
    .top = "How many documents to list (20)",
    .operands = MODEL_AND_INPUTS,
    .options = ONLY(OPTION_TOP) | ONLY(OPTION_JSON) | INPUT_OPTIONS,
    .run = run,
};
