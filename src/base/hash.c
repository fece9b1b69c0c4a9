#include "base/hash.h"

#include "os/system.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t bw_hash_bytes(const void *data, size_t size, uint64_t seed) {
    return XXH3_64bits_withSeed(data, size, seed);
}

bw_wide_hash bw_hash_bytes_wide(const void *data, size_t size, uint64_t seed) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, size, seed);
    return (bw_wide_hash){hash.low64, hash.high64};
}

bw_seed bw_random_seed(void) {
    bw_seed seed;
    if (!bw_entropy(&seed, sizeof seed)) {
        /* Some sandboxes forbid the call. The clock and the stack's address are still unknown. */
        double now = bw_seconds();
        seed.first = bw_hash_bytes(&now, sizeof now, (uintptr_t)&now);
        seed.second = bw_hash_bytes(&now, sizeof now, seed.first);
    }
    return seed;
}
