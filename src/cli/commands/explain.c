#include <math.h>

#include "arguments.h"
#include "base/excerpt.h"
#include "base/utf8.h"
#include "deciding.h"
#include "models.h"
#include "output/calculation.h"
#include "output/numbers.h"

/* Going word by word takes many times a text's size, so it stops at HEAD_BYTES. */
enum { EXCERPT_BYTES = 1200, HEAD_BYTES = 1 << 20, UNKNOWN_WORDS_SHOWN = 12 };

typedef struct explanation {
    const bagwise_model *model;
    size_t top, terms;
    decider decider;
    bool tagger, json, with_text;
} explanation;

static bool print_json(const explanation *self, worker *from, const read_record *record,
                       const bagwise_decision *decision) {
    size_t top = record->unreadable ? 0 : self->top;
    if (bagwise_explanation_json(from->scorer, decision, top, &from->out.text, &from->why) !=
        BAGWISE_OK)
        return record_failure(record, &from->why);
    record_finish_json(&from->out.text, record, self->with_text);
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

/* A tag has no rival. */
static bool print_shaded(const explanation *self, worker *from, bagwise_scorer *scorer,
                         bagwise_text text, size_t best, size_t rival) {
    bagwise_answer answer;
    const bagwise_word *words;
    size_t count;
    if (bagwise_score(scorer, bw_text_cut(text, HEAD_BYTES), &answer, &from->why) != BAGWISE_OK ||
        bagwise_explain_words(scorer, best, rival, &words, &count, &from->why) != BAGWISE_OK)
        return false;
    bw_excerpt shown = bw_excerpt_of(text, words, count, EXCERPT_BYTES);
    screen_say(&from->out, STYLE_FAINT, shown.cut_before ? "… " : "");
    for (bw_shaded next; bw_excerpt_next(&shown, &next);)
        screen_quote(&from->out, shade(next.pull), next.text);
    screen_say(&from->out, STYLE_FAINT, shown.cut_after ? " …" : "");
    screen_say(&from->out, STYLE_FAINT, text_is_blank(text) ? "(no text)" : "");
    screen_newline(&from->out);
    if (from->out.colour && shown.strongest > 0) {
        screen_newline(&from->out);
        screen_say(&from->out, STYLE_FAINT, "Shaded for ");
        screen_say(&from->out, shade(0.5), model_label(self->model, best));
        screen_say(&from->out, STYLE_FAINT, self->tagger ? " or " : " or for ");
        screen_say(&from->out, shade(-0.5),
                   self->tagger ? "against it" : model_label(self->model, rival));
        screen_newline(&from->out);
    }
    return true;
}

static bool print_unknown_words(const explanation *self, worker *from, bagwise_scorer *scorer,
                                bagwise_text text) {
    bagwise_summary summary = bagwise_model_summary(self->model);
    if (summary.keywords + summary.unlabelled > 0)
        return true; /* most words are then in no labelled document, and the table says which */
    bagwise_terms found = {0};
    if (bagwise_analyze(scorer, bw_text_cut(text, HEAD_BYTES), &found, &from->why) != BAGWISE_OK)
        return false;
    size_t unknown = 0;
    for (size_t i = 0; i < bw_min(found.count, found.length); i++) {
        const bagwise_term *each = &found.terms[i];
        if (memchr(each->text.data, ' ', each->text.size))
            break; /* the words are over, and runs of them follow */
        if (each->documents > 0 || unknown++ >= UNKNOWN_WORDS_SHOWN)
            continue;
        screen_say(&from->out, STYLE_FAINT, unknown == 1 ? "New to the model: " : ", ");
        screen_quote(&from->out, STYLE_PLAIN, each->text);
    }
    if (unknown > 0)
        screen_line(&from->out, STYLE_FAINT, "%s.%s", and_more(unknown, UNKNOWN_WORDS_SHOWN).text,
                    model_is_method(self->model, "auto")
                        ? " These count only through known words that start alike."
                        : "");
    return true;
}

static void print_tags(const explanation *self, screen *out, const bagwise_decision *decision) {
    screen_say(out, STYLE_BOLD, decision->label_count ? "Verdict: " : "Verdict: no tag");
    for (size_t i = 0; i < decision->label_count; i++) {
        const bagwise_guess *tag = &decision->labels[i];
        screen_say(out, STYLE_BOLD, i > 0 ? ", " : "");
        screen_say(out, STYLE_BOLD, model_label(self->model, tag->class_index));
        screen_say(out, STYLE_BOLD, phrase_of(" (%s)", percent(tag->probability).text).text);
    }
    screen_newline(out);
}

static void print_verdict(const explanation *self, screen *out, const bagwise_decision *decision) {
    static const char *const causes[BAGWISE_ABSTENTIONS] = {
        [BAGWISE_NO_EVIDENCE] = "the model scores nothing in this text",
        [BAGWISE_UNFAMILIAR] = "this text is unlike all that the model learnt",
        [BAGWISE_UNSURE] = "the confidence is too low for what was asked"};
    const char *best = model_label(self->model, decision->best.class_index);
    phrase confidence = percent(decision->best.confidence);
    screen_newline(out);
    if (decision->reason != BAGWISE_ANSWERED) {
        screen_line(out, STYLE_BOLD, "Verdict: no label (%s), as %s.",
                    bagwise_abstention_name(decision->reason), causes[decision->reason]);
        screen_line(out, STYLE_PLAIN, "Its best guess is %s, with confidence %s.", best,
                    confidence.text);
    } else if (self->tagger) {
        print_tags(self, out, decision);
    } else {
        screen_line(out, STYLE_BOLD, "Verdict: %s, with confidence %s%s", best, confidence.text,
                    decision->best.known > 0 || bagwise_model_encoder(self->model)
                        ? ""
                        : " (a guess: the model knows none of the terms)");
    }
}

/* The worker's scorer holds the whole text, and `wordwise` is for its start. */
static bool print_for_people(const explanation *self, worker *from, bagwise_scorer *wordwise,
                             const read_record *record, const bagwise_decision *decision) {
    screen *out = &from->out;
    if (record->unreadable)
        return true;
    if (from->ticket > 0 || record > from->records) {
        screen_newline(out);
        screen_newline(out);
    }
    if (record->source || record->line > 1 || from->count > 1)
        screen_line(out, STYLE_FAINT, "%s", place_of(record).text);
    size_t shown = bw_max(self->top, decision->label_count);
    const bagwise_guess *ranked = bagwise_scorer_rank(from->scorer, bw_max(shown, 2));
    size_t rival = self->tagger ? BAGWISE_NONE : ranked[1].class_index;
    calculation sums = {self->model, from->scorer, ranked, shown, self->terms, self->tagger};
    if (!print_shaded(self, from, wordwise, record->text, ranked->class_index, rival) ||
        !calculation_print(&sums, out, &from->why) ||
        !print_unknown_words(self, from, wordwise, record->text))
        return record_failure(record, &from->why);
    print_verdict(self, out, decision);
    return true;
}

static bool explain_batch(void *context, worker *from) {
    explanation *self = context;
    OWNED(bagwise_scorer) *wordwise = NULL;
    bool done = self->json || bagwise_scorer_new(self->model, &wordwise, &from->why) == BAGWISE_OK;
    for (size_t i = 0; done && i < from->count; i++) {
        const read_record *record = &from->records[i];
        bagwise_decision decision;
        done = decider_decide(&self->decider, from, record, &decision) &&
               (self->json ? print_json(self, from, record, &decision)
                           : print_for_people(self, from, wordwise, record, &decision)) &&
               worker_answered(from);
    }
    return done;
}

static bool run(invocation *call) {
    bool json = call->values[OPTION_JSON] != NULL;
    explanation self = {.top = json ? 3 : calculation_columns(&call->out),
                        .terms = 20,
                        .json = json,
                        .with_text = call->values[OPTION_SPLIT] != NULL};
    bool done = options_apart(call, OPTION_TERMS, OPTION_JSON) &&
                option_limit(call, OPTION_TOP, &self.top) &&
                option_limit(call, OPTION_TERMS, &self.terms) &&
                decider_open(call, TAKE_ANY, &self.decider);
    if (done) {
        const bagwise_model *model = self.model = self.decider.model;
        self.tagger = bagwise_model_summary(model).tagger;
        self.top = bw_min(self.top, bagwise_model_summary(model).classes);
        done = pipeline_run(call, &(job){.activity = "Explaining",
                                         .takes = TAKE_ANY,
                                         .model = model,
                                         .scores = true,
                                         .context = &self,
                                         .work = explain_batch});
    }
    if (done)
        decider_conclude(&self.decider, call);
    decider_free(&self.decider);
    return done;
}

const command explain_command = {
    .name = "explain",
    .usage = "MODEL [INPUT...]",
    .summary = "Show the terms and the arithmetic behind each label",
    .about = "Shades each document's words by their pull, and sets out the whole calculation for "
             "the best 3 classes, or the best --top. It says why a label is left empty.",
    .examples = "bagwise explain tickets.bw --text \"my card never arrived\"\n"
                "bagwise explain spam.bw message.eml --terms 40",
    .top = "How many classes to set out (3)",
    .operands = MODEL_AND_ANY_INPUTS,
    .options = SPAN(OPTION_TEXT, OPTION_TERMS) | POLICY_OPTIONS | ONLY(OPTION_JSON) | INPUT_OPTIONS,
    .run = run,
};
