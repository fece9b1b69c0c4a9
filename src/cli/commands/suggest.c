#include "arguments.h"
#include "base/json.h"
#include "input/corpus.h"
#include "models.h"
#include "output/numbers.h"
#include "output/quote.h"

enum { DEFAULT_TOP = 20 };

static void print_json(bagwise_buffer *out, const corpus *all, bagwise_suggestion each) {
    bw_json_object(out, NULL);
    bw_json_integer(out, "document", all->origins[each.document].number);
    bw_json_string(out, "source", all->origins[each.document].place);
    bw_json_text(out, "text", all->documents[each.document].text);
    bw_json_string(out, "label", model_label(all->model, each.answer.class_index));
    bw_json_number(out, "confidence", each.answer.confidence);
    bw_json_close(out, "}\n");
}

static void print_for_people(screen *out, const corpus *all, bagwise_suggestion each) {
    screen_say(out, STYLE_BOLD, bw_text_of(all->origins[each.document].place));
    if (model_has_a_choice(all->model)) {
        screen_say(out, STYLE_FAINT, bw_text_of(" may be "));
        screen_say(out, STYLE_FOR, bw_text_of(model_label(all->model, each.answer.class_index)));
        screen_line(out, STYLE_PLAIN, " (%s)", percent(each.answer.confidence).text);
    } else {
        screen_newline(out);
    }
    quote_print(out, all->documents[each.document].text);
}

static void print_all(invocation *call, const corpus *all, const bagwise_suggestion *picked,
                      size_t count) {
    progress_erase(&call->progress);
    if (count == 0)
        screen_line(&call->log, STYLE_PLAIN,
                    "Nothing is left to label: the model holds every text.");
    else
        screen_line(&call->log, STYLE_PLAIN,
                    "Chose %s to label next. Give the answers to bagwise learn, and ask again.",
                    counted(count, "document").text);
    screen_show(&call->log);
    for (size_t i = 0; i < count; i++) {
        if (call->values[OPTION_JSON]) {
            print_json(&call->out.text, all, picked[i]);
            continue;
        }
        if (i > 0 || (call->out.terminal && !call->log.muted))
            screen_newline(&call->out);
        print_for_people(&call->out, all, picked[i]);
    }
}

static bool suggest(invocation *call, const corpus *all, size_t top) {
    size_t count = 0;
    bagwise_text *texts = bw_allocate(all->count, sizeof *texts);
    bagwise_suggestion *picked = bw_allocate(top, sizeof *picked);
    for (size_t i = 0; texts && i < all->count; i++)
        texts[i] = all->documents[i].text;
    progress_step(&call->progress, "Choosing");
    bool done = allocated(texts && picked, &call->why) &&
                corpus_succeeded(all,
                                 bagwise_suggest(all->model, texts, all->count, top, call->threads,
                                                 picked, &count, &call->why),
                                 &call->why);
    if (done)
        print_all(call, all, picked, count);
    free(texts);
    free(picked);
    return done;
}

static bool run(invocation *call) {
    size_t top = DEFAULT_TOP;
    bagwise_model *model = NULL;
    bool done = option_limit(call, OPTION_TOP, &top) && model_open_for_input(call, &model);
    corpus all = {.model = model};
    done =
        done && corpus_read(call, TAKE_TEXT, &all) && suggest(call, &all, bw_min(top, all.count));
    corpus_free(&all);
    bagwise_model_free(model);
    return done;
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
