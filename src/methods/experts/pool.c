#include "methods/experts/pool.h"

#include "base/hash.h"
#include "methods/values.h"
#include "model/search.h"

size_t bw_features_of(bagwise_text token, uint64_t *hashes) {
    bagwise_text family = bw_family_name(token);
    hashes[0] = bw_hash_bytes(token.data, token.size, 0);
    hashes[1] = ~bw_hash_bytes(family.data, family.size, 0);
    return family.size < 4 ? 1 : 2; /* a shorter token is alone in its family */
}

const bw_profiles *bw_profiles_of(const bagwise_model *model) {
    const bw_profiles *self = (const bw_profiles *)model->tables.experts[BW_POOL_ID].columns;
    size_t features = self->feature.count;
    bool is_sound = features && features < BW_NO_ID && self->rarity.count == features &&
                    self->profile.count == features * model->classes && self->rarity.width <= 2 &&
                    self->profile.width <= 2;
    return is_sound ? self : NULL;
}

static bagwise_status prepare(const bagwise_model *model, bw_arena *arena, const void **state) {
    (void)arena;
    *state = bw_profiles_of(model);
    return BAGWISE_OK;
}

static double profile_at(const bw_profiles *self, size_t place) {
    return (double)((int64_t)bw_at(&self->profile, place) - BW_POOL_ZERO) / BW_POOL_UNITS;
}

/* How much likelier the profiles make the class than any other, times the fourth root of how often
 * the word occurs, so that it would be of use. */
double bw_keyword_merit(const bw_profiles *profiles, size_t classes, bagwise_text token,
                        size_t class_id) {
    uint32_t feature = bw_column_find(&profiles->feature, bw_hash_bytes(token.data, token.size, 0));
    if (feature == BW_NO_ID)
        return 0;
    double rival = -INFINITY;
    for (size_t other = 0; other < classes; other++)
        if (other != class_id)
            rival = bw_at_least(rival, profile_at(profiles, feature * classes + other));
    return (profile_at(profiles, feature * classes + class_id) - rival) *
           bw_exp(-0.25 * (double)bw_at(&profiles->rarity, feature) / BW_POOL_UNITS);
}

/* Adds value x profile to `sums`, for some classes and a gram's features, and value^2 to `squares`.
 * A value is (1 + ln count) x rarity. Returns whether the gram has any feature. */
static bool add_features(const bw_profiles *table, const bw_query *query, size_t gram,
                         bw_range classes, double *sums, double *squares) {
    bagwise_text token = bw_lexicon_text(&query->analyzer.lexicon, query->bag.tokens.items[gram]);
    uint32_t count = query->bag.counts.items[gram];
    uint64_t hashes[2];
    bool found = false;
    for (size_t i = 0, features = count ? bw_features_of(token, hashes) : 0; i < features; i++) {
        uint32_t feature = bw_column_find(&table->feature, hashes[i]);
        if (feature == BW_NO_ID)
            continue;
        double value = bw_damped(count) * (double)bw_at(&table->rarity, feature);
        for (size_t class_id = classes.first; class_id < classes.end; class_id++)
            sums[class_id - classes.first] +=
                value * profile_at(table, feature * query->model->classes + class_id);
        *squares += value * value;
        found = true;
    }
    return found;
}

/* A text's values have unit length. */
static bagwise_status opine(bw_query *query, bw_opinion *opinion, bagwise_error *error) {
    (void)error;
    bw_range all = {0, query->model->classes};
    double squares = 0;
    for (size_t gram = 0; gram < query->bag.level_start[1]; gram++)
        opinion->known +=
            add_features(opinion->state, query, gram, all, opinion->of_class, &squares);
    for (size_t class_id = 0; class_id < all.end; class_id++)
        opinion->of_class[class_id] /= sqrt(bw_at_least(squares, 1));
    opinion->has_evidence = opinion->known > 0;
    return BAGWISE_OK;
}

static void opine_left_out(const bw_left_out *text, bw_opinion *opinion) {
    size_t classes = text->query->model->classes;
    const float *held_out = (const float *)opinion->state + text->sampled * classes;
    for (size_t class_id = 0; class_id < classes; class_id++) {
        opinion->of_class[class_id] = held_out[class_id];
        opinion->has_evidence |= held_out[class_id] != 0;
    }
}

static void explain(const bw_query *query, const bw_opinion *opinion, size_t class_id, double scale,
                    bw_token_part *parts) {
    double squares = 0;
    for (size_t gram = 0; gram < query->bag.level_start[1]; gram++)
        add_features(opinion->state, query, gram, (bw_range){0, 0}, NULL, &squares);
    scale /= sqrt(bw_at_least(squares, 1));
    for (size_t gram = 0; gram < query->bag.level_start[1]; gram++) {
        bw_token_part *own = &parts[query->bag.tokens.items[gram]];
        double sum = 0;
        own->counts |= add_features(opinion->state, query, gram, (bw_range){class_id, class_id + 1},
                                    &sum, &squares);
        own->part += scale * sum;
    }
}

const bw_expert bw_pool_expert = {.name = "pool",
                                  .id = BW_POOL_ID,
                                  .starts = {1.2, 1.2},
                                  .derive = bw_derive_profiles,
                                  .prepare = prepare,
                                  .opine = opine,
                                  .opine_left_out = opine_left_out,
                                  .explain = explain,
                                  .reason_offset = offsetof(bagwise_reason, from_pool)};
