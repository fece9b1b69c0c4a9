/* An encoder as the library uses it: the caller's function, with a memory of what it gave.
 *
 * A vector is kept as a signed byte for each dimension, scaled so that the largest is 127. Training
 * and scoring both use that form, so a text has one vector wherever it comes from. */
#ifndef BW_TEXT_ENCODER_H
#define BW_TEXT_ENCODER_H

#include "base/utf8.h"

/* Encoders read only a text's first hundred words or so. */
static inline bagwise_text bw_encoded_part(bagwise_text text) {
    return bw_text_cut(text, BAGWISE_ENCODED_BYTES);
}

/* Whether it is a line that is short enough, and safe to show. */
bool bw_is_encoder_name(const char *text);

/* Takes one more reference to an encoder, or NULL, and gives back the one that was `held`. */
void bw_hold_encoder(bagwise_encoder **held, bagwise_encoder *encoder);

/* Fails unless the two give the same vectors. */
bagwise_status bw_encoders_match(const bagwise_encoder *one, const bagwise_encoder *other,
                                 bagwise_error *error);

/* Fills `vectors[count * dimensions]`. */
bagwise_status bw_encode_texts(bagwise_encoder *encoder, const bagwise_text *texts, size_t count,
                               unsigned threads, int8_t *vectors, bagwise_error *error);

/* Scales a kept vector to unit length, and puts a 1 after it for a linear function's constant. */
void bw_unit_vector(const int8_t *vector, size_t dimensions, double *unit);

#endif
