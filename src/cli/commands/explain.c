#include <math.h>

#include "arguments.h"
#include "base/excerpt.h"
#include "base/json.h"
#include "input/pipeline.h"
#include "models.h"
#include "output/calculation.h"
#include "output/numbers.h"

enum { EXCERPT_BYTES = 1200, UNKNOWN_WORDS_SHOWN = 12 };

typedef struct explanation {
    const bagwise_model *model;
    size_t top, terms;
    bool json, with_text;
} explanation;

static bool json_class(const explanation *self, worker *from, const bagwise_guess *guess) {
    bagwise_reasons found = {0};
    if (!succeeded(bagwise_explain(from->scorer, guess->class_index, &found, &from->why), NULL,
                   &from->why))
        return false;
    bagwise_buffer *out = &from->out.text;
    bw_json_object(out, NULL);
    bw_json_string(out, "label", model_label(self->model, guess->class_index));
    bw_json_number(out, "probability", guess->probability);
    bw_json_number(out, "score", guess->score);
    bw_json_number(out, "base", found.base);
    bw_json_array(out, "terms");
    for (size_t i = 0; i < found.count; i++) {
        const bagwise_reason *each = &found.reasons[i];
        bw_json_object(out, NULL);
        bw_json_text(out, "term", each->term.text);
        bw_json_number(out, "count", each->term.count);
        bw_json_number(out, "value", each->value);
        bw_json_number(out, "contribution", each->contribution);
        if (!isnan(each->likelihood))
            bw_json_number(out, "likelihood", each->likelihood);
        bw_json_close(out, "}");
    }
    bw_json_close(out, "]}");
    return true;
}

static bool print_json(const explanation *self, worker *from, const read_record *record,
                       const bagwise_guess *ranked) {
    bagwise_buffer *out = &from->out.text;
    bw_json_object(out, NULL);
    bw_json_string(out, "label",
                   record->unreadable ? NULL : model_label(self->model, ranked->class_index));
    if (record->source)
        bw_json_string(out, "source", record->source);
    if (self->with_text)
        bw_json_text(out, "text", from_reader(record->text));
    bw_json_array(out, "classes");
    for (size_t i = 0; i < self->top && !record->unreadable; i++)
        if (!json_class(self, from, &ranked[i]))
            return false;
    bw_json_close(out, "]}\n");
    return true;
}

static style shade(double pull) {
    static const double from[SHADES] = {0.08, 0.3, 0.6};
    style look = STYLE_PLAIN;
    for (int i = 0; i < SHADES; i++)
        if (fabs(pull) >= from[i])
            look = (style)((pull > 0 ? STYLE_SHADE_FOR : STYLE_SHADE_AGAINST) + i);
    return look;
}

static bool print_shaded(const explanation *self, worker *from, bagwise_text text,
                         const bagwise_guess *ranked) {
    const bagwise_word *words;
    size_t count;
    if (!succeeded(bagwise_explain_words(from->scorer, ranked[0].class_index, ranked[1].class_index,
                                         &words, &count, &from->why),
                   NULL, &from->why))
        return false;
    bw_excerpt shown = bw_excerpt_of(text, words, count, EXCERPT_BYTES);
    screen_say(&from->out, STYLE_FAINT, bw_text_of(shown.cut_before ? "… " : ""));
    for (bw_shaded next; bw_excerpt_next(&shown, &next);)
        screen_say(&from->out, shade(next.pull), next.text);
    screen_say(&from->out, STYLE_FAINT, bw_text_of(shown.cut_after ? " …" : ""));
    screen_say(&from->out, STYLE_FAINT, bw_text_of(text_is_blank(text) ? "(no text)" : ""));
    screen_newline(&from->out);
    if (from->out.colour && shown.strongest > 0) {
        screen_newline(&from->out);
        screen_say(&from->out, STYLE_FAINT, bw_text_of("Shaded for "));
        screen_say(&from->out, shade(0.5),
                   bw_text_of(model_label(self->model, ranked[0].class_index)));
        screen_say(&from->out, STYLE_FAINT, bw_text_of(" or for "));
        screen_say(&from->out, shade(-0.5),
                   bw_text_of(model_label(self->model, ranked[1].class_index)));
        screen_newline(&from->out);
    }
    return true;
}

static bool print_unknown_words(const explanation *self, worker *from, bagwise_text text) {
    bagwise_terms found = {0};
    if (!succeeded(bagwise_analyze(from->scorer, text, &found, &from->why), NULL, &from->why))
        return false;
    size_t unknown = 0;
    for (size_t i = 0; i < bw_min(found.count, found.length); i++) {
        const bagwise_term *each = &found.terms[i];
        if (memchr(each->text.data, ' ', each->text.size))
            break; /* the words are over, and runs of them follow */
        if (each->documents > 0 || unknown++ >= UNKNOWN_WORDS_SHOWN)
            continue;
        screen_say(&from->out, STYLE_FAINT, bw_text_of(unknown == 1 ? "New to the model: " : ", "));
        screen_say(&from->out, STYLE_PLAIN, each->text);
    }
    if (unknown > UNKNOWN_WORDS_SHOWN)
        screen_say(
            &from->out, STYLE_FAINT,
            bw_text_of(
                phrase_of(" and %s more", grouped(unknown - UNKNOWN_WORDS_SHOWN).text).text));
    if (unknown > 0)
        screen_line(&from->out, STYLE_FAINT, "%s",
                    model_is_method(self->model, "auto")
                        ? ". These count only through known words that start alike."
                        : ".");
    return true;
}

static bool print_for_people(const explanation *self, worker *from, const read_record *record,
                             const bagwise_guess *ranked, bagwise_answer answer) {
    screen *out = &from->out;
    if (record->unreadable)
        return true;
    if (from->ticket > 0 || record > from->records) {
        screen_newline(out);
        screen_newline(out);
    }
    if (record->source || record->line > 1 || from->count > 1) {
        from->scratch.count = 0;
        record_place(&from->scratch, record);
        screen_line(out, STYLE_FAINT, "%s", bw_buffer_string(&from->scratch));
    }
    bagwise_text text = from_reader(record->text);
    calculation sums = {self->model, from->scorer, ranked, self->top, self->terms};
    if (!print_shaded(self, from, text, ranked) || !calculation_print(&sums, out, &from->why) ||
        !print_unknown_words(self, from, text))
        return false;
    screen_newline(out);
    screen_line(out, STYLE_BOLD, "Verdict: %s, with confidence %s%s",
                model_label(self->model, answer.class_index), percent(answer.confidence).text,
                answer.known > 0 ? "" : " (a guess: the model knows none of the terms)");
    return allocated(!from->scratch.failed, &from->why);
}

static bool explain_batch(void *context, worker *from) {
    const explanation *self = context;
    for (const read_record *record = from->records; record < from->records + from->count;
         record++) {
        bagwise_answer answer;
        if (!worker_score(from, record, &answer))
            return false;
        const bagwise_guess *ranked = bagwise_scorer_rank(from->scorer, bw_max(self->top, 2));
        bool done = self->json ? print_json(self, from, record, ranked)
                               : print_for_people(self, from, record, ranked, answer);
        if (!done || !worker_drain(from))
            return false;
    }
    return true;
}

static bool run(invocation *call) {
    bool json = call->values[OPTION_JSON] != NULL;
    explanation self = {.top = json ? 3 : calculation_columns(&call->out),
                        .terms = 20,
                        .json = json,
                        .with_text = call->values[OPTION_SPLIT] != NULL};
    bagwise_model *model = NULL;
    bool done = options_apart(call, OPTION_TERMS, OPTION_JSON) &&
                option_limit(call, OPTION_TOP, &self.top) &&
                option_limit(call, OPTION_TERMS, &self.terms) && model_open_to_score(call, &model);
    if (done) {
        self.model = model;
        self.top = bw_min(self.top, bagwise_model_summary(model).classes);
        done = pipeline_run(call, &(job){.activity = "Explaining",
                                         .takes = TAKE_ANY,
                                         .model = model,
                                         .scores = true,
                                         .context = &self,
                                         .work = explain_batch});
    }
    bagwise_model_free(model);
    return done;
}

const command explain_command = {
    .name = "explain",
    .usage = "MODEL [INPUT...]",
    .summary = "Show the terms and the arithmetic behind each label",
    .about = "Shades each document's words by their pull, and sets out the whole calculation for "
             "the best 3 classes, or the best --top.",
    .examples = "bagwise explain tickets.bw --text \"my card never arrived\"\n"
                "bagwise explain spam.bw message.eml --terms 40",
    .top = "How many classes to set out (3)",
    .operands = MODEL_AND_ANY_INPUTS,
    .options = SPAN(OPTION_TEXT, OPTION_TERMS) | ONLY(OPTION_JSON) | INPUT_OPTIONS,
    .run = run,
};
