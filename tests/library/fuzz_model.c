/* The loader behind its checksum, and all that can be done with what it accepts. */
#include "forgery.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *file = malloc(size + 1);
    memcpy(file, data, size);
    if (size >= FORGERY_HEADER)
        forgery_seal(file, size);
    forgery_try((bagwise_text){file, size});
    free(file);
    return 0;
}

static size_t below(unsigned *seed, size_t bound) {
    return (size_t)rand_r(seed) % bound;
}

static void edit(forged_column *column, unsigned *seed) {
    size_t place = below(seed, column->count + 1), after = column->count - place;
    uint64_t *value = &column->values[place];
    uint64_t other = column->count ? column->values[below(seed, column->count)] : 0;
    switch (after ? below(seed, 8) : 0) {
    case 0:
        memmove(value + 1, value, after * sizeof *value);
        *value = other;
        column->count++;
        break;
    case 1:
        memmove(value, value + 1, (after - 1) * sizeof *value);
        column->count--;
        break;
    case 2:
        *value = other;
        break;
    case 3:
        *value = (UINT64_C(1) << below(seed, 64)) - below(seed, 3);
        break;
    case 4:
        *value ^= UINT64_C(1) << below(seed, 64);
        break;
    case 5:
        for (size_t i = 0; i < after; i++)
            value[i] = below(seed, 2) ? other : 0;
        break;
    default:
        *value += below(seed, 5) - 2;
    }
}

/* Changing bytes mostly breaks the columns' frames, so most mutations change their values. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    static forgery parts;
    if (!below(&seed, 4) || !forgery_read(&parts, (bagwise_text){(const char *)data, size}))
        return LLVMFuzzerMutate(data, size, room);
    edit(&parts.columns[below(&seed, parts.count)], &seed);
    size_t written = forgery_write(&parts, (char *)data, room);
    return written ? written : size;
}
