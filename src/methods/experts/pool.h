/* The expert that learns from the pool of unlabelled text. It has a profile of each class over
 * features, which are tokens and their families. */
#ifndef BW_METHODS_EXPERTS_POOL_H
#define BW_METHODS_EXPERTS_POOL_H

#include "methods/experts/expert.h"

enum { BW_POOL_ID = 1 };

/* The columns of its table. */
typedef struct bw_profiles {
    bw_column feature, rarity; /* sorted hashes, and each one's IDF */
    bw_column profile;         /* by feature and then class */
} bw_profiles;

/* Rarities and profiles are stored in 16 bits, in these units. A profile's 0 is in the middle. */
#define BW_POOL_UNITS 256.0
#define BW_POOL_ZERO 32768

/* A token's features: its own hash and, unless it is too short to have one, its family's. */
size_t bw_features_of(bagwise_text token, uint64_t *hashes);

/* NULL if the model has none that are sound. */
const bw_profiles *bw_profiles_of(const bagwise_model *model);

/* How good a keyword for the class a token would make. */
double bw_keyword_merit(const bw_profiles *profiles, size_t classes, bagwise_text token,
                        size_t class_id);

/* `*held_out` is NULL if there are no profiles. Otherwise it is the opinion of each sampled text,
 * as floats by text and then class, from profiles that owe nothing to it or its near-copies. */
bagwise_status bw_derive_profiles(bagwise_model *draft, unsigned threads, const void **held_out,
                                  bagwise_error *error);

#endif
