#include <stdlib.h>

#include "arguments.h"
#include "base/json.h"
#include "models.h"
#include "output/numbers.h"
#include "output/text.h"
#include "work/holdout.h"

enum { SHOWN_TO_PEOPLE = 20, QUOTE_COLUMNS = 200, QUOTE_BYTES = 2000, INDENT = 4 };

typedef struct suspect {
    const held *document;
    const verdict *verdict;
} suspect;

static int by_suspicion(const void *left, const void *right) {
    const suspect *a = left;
    const suspect *b = right;
    int order = BW_ORDER(a->verdict->log_ratio, b->verdict->log_ratio);
    return order != 0 ? order : BW_ORDER(a->document->number, b->document->number);
}

static void print_json(bagwise_buffer *out, const bagwise_model *model, suspect each) {
    bw_json_object(out, NULL);
    bw_json_integer(out, "document", each.document->number);
    bw_json_string(out, "source", each.document->place);
    bw_json_string(out, "label", model_label(model, each.verdict->given));
    bw_json_string(out, "suggested", model_label(model, each.verdict->answer.class_index));
    bw_json_number(out, "confidence", each.verdict->answer.confidence);
    bw_json_text(out, "text", each.document->document.text);
    bw_json_close(out, "}\n");
}

static void print_for_people(screen *out, const bagwise_model *model, suspect each) {
    screen_say(out, STYLE_BOLD, bw_text_of(each.document->place));
    screen_say(out, STYLE_FAINT, bw_text_of(" is labelled "));
    screen_say(out, STYLE_AGAINST, bw_text_of(model_label(model, each.verdict->given)));
    screen_say(out, STYLE_FAINT, bw_text_of(" but looks like "));
    screen_say(out, STYLE_FOR, bw_text_of(model_label(model, each.verdict->answer.class_index)));
    screen_line(out, STYLE_PLAIN, " (%s)", percent(each.verdict->answer.confidence).text);

    bagwise_text text = each.document->document.text;
    while (bw_is_ascii_space(*text.data))
        text = (bagwise_text){text.data + 1, text.size - 1};
    bagwise_text quote = text_fit(bw_text_cut(text, QUOTE_BYTES), QUOTE_COLUMNS);
    bw_repeat(&out->text, " ", INDENT);
    out->column = out->indent = INDENT;
    screen_say(out, STYLE_PLAIN, quote);
    screen_say(out, STYLE_FAINT, bw_text_of(quote.size < text.size ? "…" : ""));
    out->indent = 0;
    screen_newline(out);
}

static bool list_suspects(invocation *call, const holdout *judged, size_t top) {
    suspect *suspects = calloc(judged->corpus.count, sizeof *suspects);
    if (!allocated(suspects, &call->why))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < judged->corpus.count; i++)
        if (judged->verdicts[i].given != judged->verdicts[i].answer.class_index)
            suspects[count++] = (suspect){&judged->corpus.documents[i], &judged->verdicts[i]};
    qsort(suspects, count, sizeof *suspects, by_suspicion);

    progress_erase(&call->progress);
    screen_line(
        &call->log, STYLE_PLAIN, "Judged by all the others, %s would get another label%s.",
        count > 0 ? counted(count, "document").text : "no document",
        count > top
            ? phrase_of("; here are the %s most suspect (see --top)", grouped(top).text).text
            : "");
    screen_show(&call->log);
    for (size_t i = 0; i < bw_min(count, top); i++) {
        if (call->values[OPTION_JSON]) {
            print_json(&call->out.text, judged->whole, suspects[i]);
            continue;
        }
        if (i > 0 || (call->out.terminal && !call->log.muted))
            screen_newline(&call->out);
        print_for_people(&call->out, judged->whole, suspects[i]);
    }
    free(suspects);
    return true;
}

static bool run(invocation *call) {
    const char *method = option_setting(call, "method");
    bool named = method && strcmp(method, "auto") != 0;
    if (!named && call->values[OPTION_FOLDS])
        return FAIL_USAGE(&call->why,
                          "--folds needs --method multinomial, complement or bernoulli; "
                          "auto leaves out one document at a time");
    size_t top = call->values[OPTION_JSON] ? SIZE_MAX : SHOWN_TO_PEOPLE;
    holdout judged = {0};
    bool done = option_limit(call, OPTION_TOP, &top) && holdout_prepare(call, &judged) &&
                (named ? holdout_by_folds(call, &judged) : holdout_one_by_one(call, &judged)) &&
                list_suspects(call, &judged, top);
    holdout_free(&judged);
    return done;
}

const command audit_command = {
    .name = "audit",
    .usage = "INPUT...",
    .summary = "Rank the training documents whose labels look wrong",
    .about = "Labels each document with a model that has not seen it, and lists those that get "
             "another label, most suspect first: 20 of them, or all with --json.",
    .examples = "bagwise audit tickets.csv\n"
                "bagwise audit tickets.csv --top 100 --json",
    .top = "How many documents to list (20; all with --json)",
    .operands = INPUTS,
    .options = ONLY(OPTION_TOP) | ONLY(OPTION_FOLDS) | ONLY(OPTION_JSON) | LABELLED_INPUT_OPTIONS |
               MODEL_OPTIONS,
    .run = run,
};
