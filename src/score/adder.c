#include "score/adder.h"

#include "base/error.h"
#include "methods/values.h"

#define INLINED __attribute__((always_inline)) static inline

enum { LINE_WORDS = 16, RARE_COUNT = 3 };

/* Adding this rounds to a multiple of BALANCE_UNIT, and leaves that in the low bits. Whole numbers
 * add up alike in any order, which frees the loop for vector code. */
#define BALANCE_ROUNDER 0x1.8p16
#define BALANCE_UNIT 0x1p-36

bagwise_status bw_adder_init(bw_adder *adder, const bw_weights *weights, bw_scores *result) {
    size_t width = bw_dense_width(weights->model->classes);
    adder->weights = weights;
    adder->result = result;
    BW_NEED(adder->dense = bw_arena_zeroed(result->arena, 3 * width, sizeof(double)));
    adder->single = adder->dense + width;
    adder->sparse = adder->single + width;
    return BAGWISE_OK;
}

void bw_adder_set_length(bw_adder *adder, size_t length) {
    if (!adder->length || adder->weights->model->settings.weight == BW_WEIGHT_TFIDF) {
        uint32_t counts[BW_LISTED_VALUES];
        for (uint32_t count = 0; count < BW_LISTED_VALUES; count++)
            counts[count] = count;
        bw_query_values(adder->weights->model, length, counts, BW_LISTED_VALUES,
                        adder->listed_values);
    }
    adder->length = length;
}

void bw_adder_begin(bw_adder *adder, const uint32_t *rows) {
    bw_scores *result = adder->result;
    adder->rows = rows;
    adder->shift = adder->unseen = adder->of_class[0] = adder->of_class[1] = result->squares = 0;
    adder->balance = result->known = result->unknown = 0;
    result->has_evidence = false;
}

/* ---- Rows ---- */

/* Some of the rows that wait. */
typedef struct row_list {
    size_t count;
    uint16_t items[3 * BW_RUN];
} row_list;

static inline const uint32_t *weights_of(const bw_adder *adder, size_t waiting, size_t real) {
    return adder->rows + adder->handles[waiting] + 1 + 2 * real;
}

typedef double four __attribute__((vector_size(32), aligned(4), may_alias));
typedef float aliased_float __attribute__((may_alias));

/* Adds up the dense rows for as many blocks of classes as fit from `first`, and returns where they
 * end. A block's sums stay in registers while all the rows pass. */
INLINED size_t add_blocks(const bw_adder *adder, const row_list *rows, size_t real, size_t first,
                          size_t fours) {
    for (size_t end = bw_dense_width(adder->weights->model->classes); first + 4 * fours <= end;
         first += 4 * fours) {
        four sums[8], *held = (four *)(adder->dense + first);
        for (size_t at = 0; at < fours; at++)
            sums[at] = held[at];
        for (size_t i = 0; i < rows->count; i++) {
            const uint32_t *own = weights_of(adder, rows->items[i], real) + first * real;
            double value = adder->values[rows->items[i]];
            for (size_t at = 0; at < fours; at++, own += 4 * real) {
                const aliased_float *single = (const aliased_float *)own;
                sums[at] += value * (real == 1 ? (four){single[0], single[1], single[2], single[3]}
                                               : *(const four *)own);
                if (fours == 8 && at * real % 4 == 0)
                    __builtin_prefetch(own + 4 * fours * real + LINE_WORDS / 2);
            }
        }
        for (size_t at = 0; at < fours; at++)
            held[at] = sums[at];
    }
    return first;
}

/* A branch on the kind of each row would often be wrong, so each kind gets a list and a loop. */
INLINED void add_rows(bw_adder *adder, size_t real) {
    row_list dense, single, sparse;
    dense.count = single.count = sparse.count = 0;
    size_t view = 0;
    double factor = adder->factors[view], shift = adder->shift;
    uint32_t cells[3 * BW_RUN];
    for (size_t i = 0; i < adder->waiting; i++) {
        const uint32_t *row = adder->rows + adder->handles[i];
        if (__builtin_expect(bw_row_view(row) != view, 0)) {
            adder->factors[view] = factor;
            factor = adder->factors[view = bw_row_view(row)];
        }
        factor += adder->values[i] * bw_read_real(row + 1, real);
        shift += adder->values[i] * bw_read_real(row + 1 + real, real);
        cells[i] = (uint32_t)bw_row_cells(row);
    }
    adder->factors[view] = factor;
    adder->shift = shift;
    for (size_t i = 0; i < adder->waiting; i++) {
        dense.items[dense.count] = single.items[single.count] = sparse.items[sparse.count] =
            (uint16_t)i;
        dense.count += cells[i] == 0;
        single.count += cells[i] == 1;
        sparse.count += cells[i] > 1;
    }
    size_t ahead = bw_min(adder->weights->model->classes * real, (size_t)3 * LINE_WORDS);
    for (size_t i = 0; i < dense.count; i++)
        for (size_t third = 1; third <= 3; third++)
            __builtin_prefetch(weights_of(adder, dense.items[i], real) + ahead * third / 3);
    for (size_t i = 0; i < sparse.count; i++)
        __builtin_prefetch(weights_of(adder, sparse.items[i], real) +
                           bw_min(cells[sparse.items[i]] * (1 + real), ahead));
    for (size_t i = 0; i < single.count; i++) {
        const uint32_t *cell = weights_of(adder, single.items[i], real);
        adder->single[*cell] += adder->values[single.items[i]] * bw_read_real(cell + 1, real);
    }
    for (size_t i = 0; i < sparse.count; i++) {
        const uint32_t *cell = weights_of(adder, sparse.items[i], real);
        double value = adder->values[sparse.items[i]], *restrict sums = adder->sparse;
        for (size_t left = cells[sparse.items[i]]; left; left--, cell += 1 + real)
            sums[*cell] += value * bw_read_real(cell + 1, real);
    }
    if (dense.count) {
        size_t done = add_blocks(adder, &dense, real, add_blocks(adder, &dense, real, 0, 8), 4);
        add_blocks(adder, &dense, real, add_blocks(adder, &dense, real, done, 2), 1);
    }
}

BW_VECTORISED static void add_waiting(bw_adder *adder) {
    if (bw_real_words(adder->weights->model) == 1)
        add_rows(adder, 1);
    else
        add_rows(adder, 2);
}

void bw_add_waiting(bw_adder *adder) {
    if (adder->waiting)
        add_waiting(adder);
    adder->waiting = 0;
}

/* Returns how many wait now. */
static inline size_t wait_for(bw_adder *adder, size_t waiting, uint32_t handle, double value) {
    bw_prefetch_row(adder->rows + handle);
    adder->handles[waiting] = handle;
    adder->values[waiting] = value;
    return waiting + (handle != 0);
}

/* ---- Terms ---- */

static double work_out_value(const bw_adder *adder, uint32_t count) {
    double value;
    bw_query_values(adder->weights->model, adder->length, &count, 1, &value);
    return value;
}

static inline double value_of(const bw_adder *adder, uint32_t count) {
    return __builtin_expect(count < BW_LISTED_VALUES, 1) ? adder->listed_values[count]
                                                         : work_out_value(adder, count);
}

INLINED void add_tokens(bw_adder *adder, const bw_token_row *const *tokens, const uint32_t *counts,
                        size_t count, bool two_classes, bool families) {
    bw_scores *result = adder->result;
    double squares = result->squares;
    bw_two sums = adder->of_class;
    size_t waiting = adder->waiting, known = count;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const bw_token_row *token = tokens[i];
        double value = value_of(adder, counts[i]);
        if (__builtin_expect(!token->scored || !counts[i], 0)) {
            known--;
            result->unknown += counts[i];
            result->has_evidence |= counts[i] && token->has_family;
            adder->unseen += value;
        } else if (families) {
            squares += value * value * token->norm;
        }
        if (two_classes) {
            sums += value * token->of_class;
            continue;
        }
        waiting = wait_for(adder, waiting, token->handle, value);
        if (families)
            waiting = wait_for(adder, waiting, token->family_handle, value);
    }
    adder->of_class = sums;
    adder->waiting = waiting;
    result->squares = squares;
    result->known += known;
}

void bw_add_tokens(bw_adder *adder, const bw_token_row *const *tokens, const uint32_t *counts,
                   size_t count) {
    if (adder->waiting > BW_RUN)
        bw_add_waiting(adder);
    if (adder->weights->model->classes == 2)
        add_tokens(adder, tokens, counts, count, true, true);
    else if (adder->weights->method->has_families)
        add_tokens(adder, tokens, counts, count, false, true);
    else
        add_tokens(adder, tokens, counts, count, false, false);
}

/* Returns the highest count. */
BW_VECTORISED static uint32_t count_known(bw_scores *result, const uint32_t *handles,
                                          const uint32_t *counts, size_t count) {
    uint32_t known = 0, unknown = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t scored = -(uint32_t)(handles[i] != 0);
        known += scored & (counts[i] != 0);
        unknown += ~scored & counts[i];
        most = (counts[i] & scored) > most ? counts[i] & scored : most;
    }
    result->known += known;
    result->unknown += unknown;
    return most;
}

static inline uint64_t in_fixed_point(double value, const uint32_t *handle) {
    return bw_bits_of(value * bw_read_real(handle, 1) + BALANCE_ROUNDER) -
           bw_bits_of(BALANCE_ROUNDER);
}

/* Only those with counts up to RARE_COUNT, whose values vector code can choose between. */
BW_VECTORISED static uint64_t add_rare(const double *values, const uint32_t *handles,
                                       const uint32_t *counts, size_t count) {
    uint64_t sum = 0, once = bw_bits_of(values[1]), twice = bw_bits_of(values[2]);
    uint64_t thrice = bw_bits_of(values[RARE_COUNT]);
    for (size_t i = 0; i < count; i++) {
        uint64_t times = counts[i];
        uint64_t value =
            (times == 1 ? once : 0) | (times == 2 ? twice : 0) | (times == RARE_COUNT ? thrice : 0);
        sum += in_fixed_point(bw_from_bits(value), &handles[i]);
    }
    return sum;
}

void bw_add_phrases(bw_adder *adder, const uint32_t *handles, const uint32_t *counts,
                    size_t count) {
    const bagwise_model *model = adder->weights->model;
    uint32_t most = count_known(adder->result, handles, counts, count);
    if (bw_is_balanced(model)) {
        adder->balance += add_rare(adder->listed_values, handles, counts, count);
        for (size_t i = 0; most > RARE_COUNT && i < count; i++)
            if (__builtin_expect(counts[i] > RARE_COUNT, 0))
                adder->balance += in_fixed_point(value_of(adder, counts[i]), &handles[i]);
        return;
    }
    if (adder->waiting > BW_RUN)
        bw_add_waiting(adder);
    size_t waiting = adder->waiting;
    for (size_t i = 0; i < count; i++)
        waiting = wait_for(adder, waiting, handles[i] & -(uint32_t)(counts[i] != 0),
                           value_of(adder, counts[i]));
    adder->waiting = waiting;
    for (size_t i = 0; model->settings.smooths_unseen && i < count; i++)
        adder->unseen += handles[i] ? 0 : value_of(adder, counts[i]);
}

BW_VECTORISED static void gather_sums(const bw_adder *adder, size_t classes,
                                      double *restrict sums) {
    double *restrict dense = adder->dense, *restrict single = adder->single;
    double *restrict sparse = adder->sparse, shift = adder->shift;
    for (size_t class_id = 0; class_id < classes; class_id++) {
        sums[class_id] = dense[class_id] + single[class_id] + sparse[class_id] + shift;
        dense[class_id] = single[class_id] = sparse[class_id] = 0;
    }
}

void bw_adder_finish(bw_adder *adder) {
    const bagwise_model *model = adder->weights->model;
    size_t classes = model->classes;
    double *sums = adder->result->sums;
    bw_add_waiting(adder);
    gather_sums(adder, classes, sums);
    if (model->settings.smooths_unseen && adder->unseen != 0)
        adder->factors[0] += adder->unseen * bw_sum_idf(model, 0);
    for (size_t view = 0; view < model->views; view++)
        if (adder->factors[view] != 0)
            bw_add_scaled(sums, adder->weights->backgrounds + view * classes, adder->factors[view],
                          classes);
    memset(adder->factors, 0, sizeof adder->factors);
    if (classes == 2) {
        double balance = (double)(int64_t)adder->balance * BALANCE_UNIT;
        sums[0] += adder->of_class[0] - balance;
        sums[1] += adder->of_class[1] + balance;
    }
    adder->result->has_evidence |= adder->result->known > 0;
}
