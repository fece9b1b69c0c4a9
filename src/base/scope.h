/* Variables that free what they hold as they go out of scope, so that a function can return at its
 * first failure. Each must be given a value where it is declared. */
#ifndef BW_BASE_SCOPE_H
#define BW_BASE_SCOPE_H

#include "base/memory.h"

/* `release` is given the variable's address. */
#define SCOPED(release) __attribute__((cleanup(release)))
#define SCOPED_BUFFER SCOPED(bagwise_buffer_release) bagwise_buffer

/* For a pointer to a block, as in `SCOPED_BLOCK double *sums = bw_allocate(...)`. */
#define SCOPED_BLOCK SCOPED(bw_free_at)
static inline void bw_free_at(void *pointer) {
    free(*(void **)pointer);
}

/* A BW_ARRAY starts with such a pointer. */
#define SCOPED_ARRAY(type) SCOPED_BLOCK BW_ARRAY(type)

/* For one of the library's objects, as in `OWNED(bagwise_model) *model = NULL`. */
#define OWNED(type) SCOPED(type##_free_at) type
#define BW_OWNABLE(type)                                                                           \
    static inline void type##_free_at(__typeof__(type) **object) {                                 \
        type##_free(*object);                                                                      \
    }
BW_OWNABLE(bagwise_encoder)
BW_OWNABLE(bagwise_lock)
BW_OWNABLE(bagwise_model)
BW_OWNABLE(bagwise_options)
BW_OWNABLE(bagwise_output)
BW_OWNABLE(bagwise_scorer)
BW_OWNABLE(bagwise_shares)
BW_OWNABLE(bagwise_topics)
BW_OWNABLE(bagwise_trainer)

/* Gives up the pointer at `variable`, so that it outlives the scope. */
static inline void *bw_hand_over(void *variable) {
    void *pointer;
    memcpy(&pointer, variable, sizeof pointer);
    memset(variable, 0, sizeof pointer);
    return pointer;
}

#endif
