#include "topics/names.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/maths.h"
#include "base/sort.h"
#include "base/utf8.h"
#include "model/model.h"

#define PHRASE_BONUS 1.5      /* "credit card" says more than "card", though fewer texts have it */
#define CHARACTER_PENALTY 0.3 /* in a script without spaces, most words have two */
#define SECOND_NAME_MERIT 0.4 /* with this share of the best's merit, a term joins the name */

static bagwise_text token_text(const bw_features *features, uint32_t token) {
    return bw_lexicon_text(&features->analyzer.lexicon, token);
}

/* Signs, lone letters, numbers and function words make poor names. */
static bool is_telling(const bw_features *features, uint32_t token) {
    bagwise_text text = token_text(features, token);
    return token >= features->function_words &&
           (bw_character_at(text, 0).size < text.size ||
            bw_lexicon_token(&features->analyzer.lexicon, token).unspaced) &&
           !(text.data[0] >= '0' && text.data[0] <= '9');
}

/* With p and q the shares of the group's texts and of the others that have the term:  p ln(p / q).
 * A poor term has next to no merit, so that it serves only where there is no other. */
static double merit_of(const bw_features *features, bw_group group, size_t id) {
    const bw_feature *term = &features->all.items[id];
    if (term->tokens[0] == BW_EDGE || !group.documents[id])
        return 0;
    double inside = group.documents[id] / (double)group.size;
    double outside = (term->documents - group.documents[id] + 1) /
                     (double)(features->documents - group.size + 100);
    bool phrase = term->tokens[1] != BW_EDGE;
    if (inside <= outside || !is_telling(features, term->tokens[0]) ||
        (phrase && !is_telling(features, term->tokens[1])))
        return 1e-9 * inside;
    bool unspaced = bw_lexicon_token(&features->analyzer.lexicon, term->tokens[0]).unspaced;
    return inside * bw_log(inside / outside) *
           (phrase     ? PHRASE_BONUS
            : unspaced ? CHARACTER_PENALTY
                       : 1);
}

/* Or a form of one, as "work" and "working" do. */
static bool share_a_word(const bw_features *features, const bw_feature *a, const bw_feature *b) {
    for (size_t i = 0; i < 2 && a->tokens[i] != BW_EDGE; i++)
        for (size_t j = 0; j < 2 && b->tokens[j] != BW_EDGE; j++)
            if (bw_compare_texts(bw_family_name(token_text(features, a->tokens[i])),
                                 bw_family_name(token_text(features, b->tokens[j]))) == 0)
                return true;
    return false;
}

static const char *keep(bagwise_buffer *text, bw_arena *arena) {
    bw_buffer_string(text);
    char *kept = bw_arena_keep(arena, text->items);
    return text->failed ? NULL : kept;
}

static const char *spell(const bw_features *features, const bw_feature *term, bw_arena *arena) {
    const bw_token *known = features->analyzer.lexicon.tokens.items;
    bagwise_buffer text = {0};
    bw_put_text(&text, token_text(features, term->tokens[0]));
    if (term->tokens[1] != BW_EDGE &&
        !(known[term->tokens[0]].unspaced && known[term->tokens[1]].unspaced))
        bw_put(&text, " ");
    bw_put_text(&text, token_text(features, term->tokens[1]));
    return keep(&text, arena);
}

/* The best terms that share no word. `merits` is by feature; the first two terms' go in `best`. */
static bagwise_status pick_terms(const bw_features *features, double *merits, double *best,
                                 bagwise_topic *topic, bw_arena *arena) {
    const bw_feature *all = features->all.items;
    while (topic->term_count < BAGWISE_TOPIC_TERM_COUNT) {
        size_t next = 0;
        for (size_t id = 0; id < features->all.count; id++)
            next = merits[id] > merits[next] ? id : next;
        if (merits[next] <= 1e-3 * best[0])
            break;
        if (topic->term_count < 2)
            best[topic->term_count] = merits[next];
        BW_NEED(topic->terms[topic->term_count++] = spell(features, &all[next], arena));
        for (size_t id = 0; id < features->all.count; id++)
            if (merits[id] > 0 && share_a_word(features, &all[id], &all[next]))
                merits[id] = 0;
    }
    return BAGWISE_OK;
}

static bool is_taken(const bagwise_topic *topics, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(topics[i].name, name) == 0)
            return true;
    return false;
}

bagwise_status bw_name_topic(const bw_features *features, bw_group group, bagwise_topic *topics,
                             size_t index, bw_arena *arena) {
    bagwise_topic *topic = &topics[index];
    double *merits = bw_allocate(features->all.count, sizeof(double)), best[2] = {0};
    BW_NEED(merits);
    for (size_t id = 0; id < features->all.count; id++)
        merits[id] = merit_of(features, group, id);
    bagwise_status status = pick_terms(features, merits, best, topic, arena);
    free(merits);
    BW_TRY(status);
    bagwise_buffer name = {0};
    bw_put(&name, topic->term_count ? topic->terms[0] : "topic");
    if (topic->term_count > 1 &&
        (best[1] >= SECOND_NAME_MERIT * best[0] || is_taken(topics, index, topic->terms[0])))
        bw_format(&name, " & %s", topic->terms[1]);
    if (is_taken(topics, index, bw_buffer_string(&name)))
        bw_format(&name, " #%zu", index + 1);
    BW_NEED(topic->name = keep(&name, arena));
    return BAGWISE_OK;
}
