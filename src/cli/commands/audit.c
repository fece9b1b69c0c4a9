#include "arguments.h"
#include "base/json.h"
#include "evaluation.h"
#include "output/numbers.h"

enum { SHOWN_TO_PEOPLE = 20 };

static void print_json(bagwise_buffer *out, const corpus *all, const bagwise_suspect *suspect) {
    bw_json_object(out, NULL);
    bw_json_integer(out, "document", all->numbers.items[suspect->document]);
    bw_json_string(out, "source", all->places.items[suspect->document]);
    bw_json_string(out, "label", suspect->label);
    bw_json_string(out, "suggested", suspect->suggested);
    bw_json_number(out, "confidence", suspect->confidence);
    bw_json_text(out, "text", all->documents.items[suspect->document].text);
    bw_json_close(out, "}\n");
}

static void print_for_people(screen *out, const corpus *all, const bagwise_suspect *suspect) {
    screen_say(out, STYLE_BOLD, all->places.items[suspect->document]);
    if (suspect->label) {
        screen_say(out, STYLE_FAINT,
                   suspect->suggested ? " is labelled " : " does not look like its tag ");
        screen_say(out, STYLE_AGAINST, suspect->label);
    }
    if (suspect->suggested) {
        screen_say(out, STYLE_FAINT,
                   suspect->label ? " but looks like " : " seems to lack the tag ");
        screen_say(out, STYLE_FOR, suspect->suggested);
    }
    screen_line(out, STYLE_PLAIN, " (%s)", percent(suspect->confidence).text);
    screen_excerpt(out, all->documents.items[suspect->document].text);
}

static bool run(invocation *call) {
    size_t top = call->values[OPTION_JSON] ? SIZE_MAX : SHOWN_TO_PEOPLE;
    SCOPED_EVALUATION judged = {0};
    if (!option_limit(call, OPTION_TOP, &top) || !evaluation_hold_out(call, true, &judged))
        return false;
    size_t count = judged.metrics->suspect_count;
    const char *noun = judged.metrics->tagger ? "tag" : "document";
    screen_line(
        &call->log, STYLE_PLAIN, "Judged by all the others, %s would %s%s.",
        count > 0 ? counted(count, noun).text : phrase_of("no %s", noun).text,
        judged.metrics->tagger ? "be added or removed" : "get another label",
        count > top
            ? phrase_of("; here are the %s most suspect (see --top)", grouped(top).text).text
            : "");
    for (size_t i = 0; i < bw_min(count, top); i++) {
        if (call->values[OPTION_JSON]) {
            print_json(&call->out.text, &judged.corpus, &judged.metrics->suspects[i]);
            continue;
        }
        begin_paragraph(call, i);
        print_for_people(&call->out, &judged.corpus, &judged.metrics->suspects[i]);
    }
    return true;
}

const command audit_command = {
    .name = "audit",
    .usage = "INPUT...",
    .summary = "Rank the training documents whose labels look wrong",
    .about =
        "Labels each document with a model that has not seen it, and lists those that get "
        "another label, most suspect first: 20 of them, or all with --json. With --tags it lists "
        "tags that seem to be missing or wrong.",
    .examples = "bagwise audit tickets.csv\n"
                "bagwise audit tickets.csv --top 100 --json",
    .top = "How many documents to list (20; all with --json)",
    .operands = INPUTS,
    .options = ONLY(OPTION_TOP) | ONLY(OPTION_FOLDS) | ONLY(OPTION_JSON) | LABELLED_INPUT_OPTIONS |
               MODEL_OPTIONS,
    .run = run,
};
