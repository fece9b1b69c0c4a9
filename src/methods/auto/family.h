/* A family is the tokens that share their first four characters. Through it, "refunded" learns from
 * "refunds", in any language and with no stemmer. Its sums are its scored tokens' added up. */
#ifndef BW_METHODS_AUTO_FAMILY_H
#define BW_METHODS_AUTO_FAMILY_H

#include "model/model.h"

#define BW_FAMILY_CHARACTERS 4

static inline bagwise_text bw_family_name(bagwise_text token) {
    size_t size = 0;
    for (int characters = 0; size < token.size; size++)
        if ((token.data[size] & 0xC0) != 0x80 && characters++ == BW_FAMILY_CHARACTERS)
            break;
    return (bagwise_text){token.data, size};
}

/* Fills in the families and their level. Only auto has any. */
bagwise_status bw_derive_families(bagwise_model *draft, unsigned threads, bagwise_error *error);

#endif
