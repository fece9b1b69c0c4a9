#include "text/fold.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/utf8.h"

enum {
    CACHED_CODES = 0x20000,
    CLUSTER_CACHE_BITS = 13,
    PLAIN_CACHE_BITS = 13,
    CACHED_CLUSTER = 3, /* characters: 21 bits each make a key */
    ZERO_WIDTH_JOINER = 0x200D,
    CLUSTER_ROOM = 8 * BW_MAX_FOLDED
};

typedef struct cached_cluster {
    uint64_t key;
    bw_glyph glyphs[CACHED_CLUSTER]; /* up to the first of size 0 */
} cached_cluster;

/* Only the pages for the scripts in use are ever touched. */
struct bw_fold_cache {
    bw_glyph characters[CACHED_CODES];
    cached_cluster clusters[1 << CLUSTER_CACHE_BITS];
    /* The bytes of letters, and of letters with one mark, that folding leaves as they are. */
    uint64_t plain[1 << PLAIN_CACHE_BITS];
};

typedef struct character {
    uint32_t code;
    uint32_t size; /* 0 if it is not UTF-8 */
    bw_glyph glyph;
} character;

/* The folder's output while a word is read, held apart so that it can stay in registers. */
typedef struct writer {
    char *bytes;
    uint32_t *starts, *ends;
    uint32_t size;
    size_t count;
    bw_role open; /* the role that began the last token, while more may join it */
} writer;

void bw_spans_release(bw_spans *spans) {
    free(spans->starts.items);
    free(spans->ends.items);
}

void bw_case_folding_release(bw_case_folding *folding) {
    free(folding->cache);
    free(folding->bytes.items);
    bw_spans_release(&folding->tokens);
    bw_spans_release(&folding->sources);
}

/* It reads 4 bytes. A word outside ASCII is followed by an ASCII byte, which ends any sequence that
 * the word cuts short. */
static inline character decode(const char *at) {
    uint32_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes = __builtin_bswap32(bytes);
    uint32_t tail = (bytes >> 4 & 0x3F000) | (bytes >> 2 & 0xFC0) | (bytes & 0x3F), code;
    if (bytes < 0x80000000)
        return (character){.code = bytes >> 24, .size = 1};
    if ((bytes & 0xE0C00000) == 0xC0800000) {
        code = (bytes >> 18 & 0x7C0) | tail >> 12;
        return (character){.code = code, .size = code >= 0x80 ? 2 : 0};
    }
    if ((bytes & 0xF0C0C000) == 0xE0808000) {
        code = (bytes >> 12 & 0xF000) | tail >> 6;
        return (character){.code = code, .size = code >= 0x800 && code >> 11 != 0x1B ? 3 : 0};
    }
    code = (bytes >> 6 & 0x1C0000) | tail;
    bool valid = (bytes & 0xF8C0C0C0) == 0xF0808080 && code >= 0x10000 && code <= 0x10FFFF;
    return (character){.code = code, .size = valid ? 4 : 0};
}

static inline character read_character(const bw_case_folding *folding, const char *at) {
    character read = decode(at);
    if (read.size && read.code < CACHED_CODES)
        read.glyph = folding->cache->characters[read.code];
    if (__builtin_expect(read.size && !read.glyph.size, 0)) {
        read.glyph = bw_fold_character((bagwise_text){at, read.size}, folding->style);
        if (read.code < CACHED_CODES)
            folding->cache->characters[read.code] = read.glyph;
    }
    return read;
}

/* `key` is 0 for a cluster too long to cache. */
static size_t fold_cluster(const bw_case_folding *folding, bagwise_text cluster, uint64_t key,
                           bw_glyph *glyphs) {
    cached_cluster *cached =
        &folding->cache->clusters[key * BW_GOLDEN_RATIO >> (64 - CLUSTER_CACHE_BITS)];
    if (key && cached->key == key) {
        memcpy(glyphs, cached->glyphs, sizeof cached->glyphs);
        return (size_t)(glyphs[0].size != 0) + (glyphs[1].size != 0) + (glyphs[2].size != 0);
    }
    size_t count = bw_fold_cluster(cluster, folding->style, glyphs);
    if (key && count <= CACHED_CLUSTER) {
        *cached = (cached_cluster){.key = key};
        memcpy(cached->glyphs, glyphs, count * sizeof *glyphs);
    }
    return count;
}

static inline bool continues(bw_role open, bw_role role, bool after_joiner) {
    switch (role) {
    case BW_LETTER:
    case BW_FLAG_HALF:
        return open == role;
    case BW_MARK:
        return open == BW_LETTER || open == BW_UNSPACED;
    case BW_EMOJI:
        return open == BW_EMOJI && after_joiner;
    case BW_SKIN_TONE:
        return open == BW_EMOJI;
    default:
        return false;
    }
}

/* Returns whether the glyph became part of a token. */
static inline bool write_glyph(writer *out, bw_glyph glyph, bool after_joiner) {
    if (glyph.role == BW_LETTER && out->open == BW_LETTER) {
        /* By far the commonest case. */
    } else if (!continues(out->open, glyph.role, after_joiner)) {
        out->open = glyph.role;
        if (glyph.role == BW_SEPARATOR || glyph.role == BW_MARK)
            return false;
        out->starts[out->count++] = out->size;
    } else if (glyph.role == BW_FLAG_HALF) {
        out->open = BW_SEPARATOR;
    } else if (glyph.role == BW_EMOJI) {
        memcpy(out->bytes + out->size, u8"\u200D", 4);
        out->size += 3;
    }
    memcpy(out->bytes + out->size, glyph.bytes, sizeof glyph.bytes);
    out->size += glyph.size;
    out->ends[out->count - 1] = out->size;
    return true;
}

/* Makes room for one cluster, and for `plain` more bytes of source that do not grow but by case. */
static inline bool make_room(bw_case_folding *folding, writer *out, size_t plain) {
    size_t tokens = out->count + plain + BW_MAX_FOLDED;
    if (!BW_RESERVE(folding->bytes, out->size + 2 * plain + CLUSTER_ROOM) ||
        !bw_spans_reserve(&folding->tokens, tokens) ||
        (folding->keeps_sources && !bw_spans_reserve(&folding->sources, tokens)))
        return false;
    out->bytes = folding->bytes.items;
    out->starts = folding->tokens.starts.items;
    out->ends = folding->tokens.ends.items;
    return true;
}

/* Tokens from `first` on began at `start`, and the last of all now reaches `end`. */
static void note_sources(bw_case_folding *folding, size_t first, size_t count, size_t start,
                         size_t end) {
    for (size_t i = first; i < count; i++)
        folding->sources.starts.items[i] = (uint32_t)start;
    for (size_t i = bw_min(first, count - 1); i < count; i++)
        folding->sources.ends.items[i] = (uint32_t)end;
}

static inline bagwise_status fold_word(bw_case_folding *folding, writer *out, size_t at,
                                       size_t end) {
    character next = read_character(folding, out->bytes + at);
    bool after_joiner = false;
    out->open = BW_SEPARATOR;
    while (at < end) {
        size_t start = at, members = 0, tokens_before = out->count;
        bw_glyph first = next.glyph;
        uint64_t key = 0;
        do {
            if (!next.size)
                return BAGWISE_ERROR_INPUT;
            key = key << 21 | (next.code + 1);
            at += next.size;
            next = read_character(folding, out->bytes + at);
        } while (++members < BW_MAX_CLUSTER && next.glyph.joins && at < end);

        bool written = false;
        if (members == 1 && !first.complex) {
            written = write_glyph(out, first, after_joiner);
        } else {
            bw_glyph glyphs[BW_MAX_FOLDED];
            size_t count = fold_cluster(folding, (bagwise_text){out->bytes + start, at - start},
                                        members <= CACHED_CLUSTER ? key : 0, glyphs);
            BW_NEED(make_room(folding, out, end - at));
            for (size_t i = 0; i < count; i++)
                written |= write_glyph(out, glyphs[i], after_joiner);
        }
        after_joiner = (key & 0x1FFFFF) == ZERO_WIDTH_JOINER + 1;
        if (folding->keeps_sources && written)
            note_sources(folding, tokens_before, out->count, start, at);
    }
    return BAGWISE_OK;
}

/* ---- Most words need no folding, and stay where they are ---- */

static inline uint64_t *plain_slot(const bw_case_folding *folding, uint64_t bytes) {
    return &folding->cache->plain[bytes * BW_GOLDEN_RATIO >> (64 - PLAIN_CACHE_BITS)];
}

static inline size_t size_from_lead(char lead) {
    static const uint8_t sizes[16] = {[0xC] = 2, [0xD] = 2, [0xE] = 3, [0xF] = 4};
    return sizes[(uint8_t)lead >> 4];
}

static inline uint64_t first_bytes(const char *at, size_t size) {
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, 0};
    return bw_load64(at) & bw_load64((const char *)ones_then_zeros + 8 - size);
}

/* Whether the character at `at` stays as it is, in a word that is one token. `before` is where the
 * character before it starts, if that is outside ASCII. */
static bool find_if_plain(const bw_case_folding *folding, const char *before, const char *at) {
    character read = read_character(folding, at);
    if (!read.size)
        return false;
    if (!read.glyph.joins) {
        uint64_t bytes = first_bytes(at, read.size);
        bool plain = read.glyph.role == BW_LETTER && !read.glyph.complex &&
                     bytes == first_bytes(read.glyph.bytes, read.glyph.size);
        if (plain)
            *plain_slot(folding, bytes) = bytes;
        return plain;
    }
    character base = before ? read_character(folding, before) : (character){0};
    if (!base.size || before + base.size != at || base.glyph.joins || base.glyph.role != BW_LETTER)
        return false;
    bw_glyph glyphs[BW_MAX_FOLDED];
    size_t count = fold_cluster(folding, (bagwise_text){before, base.size + read.size},
                                (uint64_t)(base.code + 1) << 21 | (read.code + 1), glyphs);
    bool plain = count == 2 && glyphs[0].role == BW_LETTER &&
                 continues(BW_LETTER, glyphs[1].role, false) &&
                 first_bytes(glyphs[0].bytes, glyphs[0].size) == first_bytes(before, base.size) &&
                 first_bytes(glyphs[1].bytes, glyphs[1].size) == first_bytes(at, read.size);
    uint64_t pair = first_bytes(before, base.size + read.size);
    if (plain)
        *plain_slot(folding, pair) = pair;
    return plain;
}

/* Lists the scan's characters that are not known to be plain, alone or after the one before. That
 * is `complete` unless some bytes outside ASCII belong to none of them. */
static size_t list_doubtful(const bw_case_folding *folding, const bw_scan *scan, uint32_t *doubtful,
                            bool *complete) {
    const char *text = folding->bytes.items;
    const uint32_t *leads = scan->leads;
    size_t count = 0, bytes = 0, left = 0;
#pragma GCC unroll 4
    for (size_t i = 0, all = scan->lead_count; i < all; i++) {
        size_t size = size_from_lead(text[leads[i]]);
        uint64_t own = first_bytes(text + leads[i], size);
        bytes += size;
        doubtful[count] = (uint32_t)i;
        count += *plain_slot(folding, own) != own;
    }
    for (size_t at = 0; at < count; at++) {
        size_t i = doubtful[left] = doubtful[at], first = leads[i - (i > 0)];
        size_t size = leads[i] + size_from_lead(text[leads[i]]) - first;
        uint64_t pair = first_bytes(text + first, bw_min(size, 8));
        size_t apart = size != size_from_lead(text[first]) + size_from_lead(text[leads[i]]);
        left += apart | (*plain_slot(folding, pair) != pair);
    }
    *complete = bytes == scan->high_bytes;
    return left;
}

/* Keeps words from `word` on, up to the first that reaches past `at`, and returns that one. */
static inline size_t keep_words(const bw_scan *scan, size_t word, size_t at, writer *out) {
    for (; word < scan->count && scan->ends[word] <= at; word++) {
        out->starts[out->count] = scan->starts[word];
        out->ends[out->count++] = scan->ends[word];
    }
    return word;
}

bagwise_status bw_fold_words(bw_case_folding *folding, const bw_scan *scan, size_t size) {
    /* Not bw_allocate_zeroed, whose huge pages would all be touched at once. */
    BW_NEED(folding->cache || (folding->cache = calloc(1, sizeof *folding->cache)));
    writer out = {.size = (uint32_t)size + BW_SCAN_BLOCK};
    BW_NEED(make_room(folding, &out, size));
    uint32_t *doubtful = scan->faces; /* which have served their turn */
    bool complete;
    size_t count = list_doubtful(folding, scan, doubtful, &complete), word = 0;
    bool folds_all = !complete || folding->keeps_sources;
    for (size_t i = 0, end = 0; folds_all ? word < scan->count : i < count; i++) {
        if (!folds_all) {
            const uint32_t *lead = scan->leads + doubtful[i];
            if (*lead < end || find_if_plain(folding, doubtful[i] ? out.bytes + lead[-1] : NULL,
                                             out.bytes + *lead))
                continue;
            word = keep_words(scan, word, *lead, &out);
        }
        end = scan->ends[word];
        size_t start = scan->starts[word];
        if (folds_all &&
            bw_ascii_prefix((bagwise_text){out.bytes + start, end - start}) == end - start) {
            word = keep_words(scan, word, end, &out);
            if (folding->keeps_sources)
                note_sources(folding, out.count - 1, out.count, start, end);
            continue;
        }
        word++;
        BW_TRY(fold_word(folding, &out, start, end));
        BW_NEED(make_room(folding, &out, size - end));
    }
    keep_words(scan, word, size, &out);
    folding->count = out.count;
    return BAGWISE_OK;
}
