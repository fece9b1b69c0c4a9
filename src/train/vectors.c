#include "train/vectors.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/scope.h"
#include "text/encoder.h"

typedef struct bw_vector_row {
    uint64_t text, spelling; /* hashes of its tokens and of its bytes */
    int64_t copies;
    bool encoded;
    bagwise_text bytes; /* its own copy of the vector if it is encoded, and else of the text */
} row;

typedef struct bw_vector_rows rows;

/* Of each sample, the texts with the lowest hashes get vectors, up to this many. */
static const size_t most_texts[BW_SAMPLE_KINDS] = {BW_ENCODED_TEXTS, BW_ENCODED_POOL_TEXTS,
                                                   BW_ENCODED_TEXTS};

static void keep_first(rows *self, size_t count) {
    while (self->all.count > count)
        free((char *)self->all.items[--self->all.count].bytes.data);
}

void bw_vector_set_release(bw_vector_set *set) {
    for (rows *each = set->rows; each < set->rows + BW_SAMPLE_KINDS; each++) {
        keep_first(each, 0);
        BW_RELEASE(each->all);
    }
}

static int by_hashes(const void *left, const void *right) {
    const row *a = left, *b = right;
    return a->text != b->text           ? BW_ORDER(a->text, b->text)
           : a->spelling != b->spelling ? BW_ORDER(a->spelling, b->spelling)
                                        : BW_ORDER(b->encoded, a->encoded);
}

/* Sorts the rows, adds up those of one spelling, and drops what can no longer get in. */
static void settle(rows *self, bw_sample_kind kind) {
    row *all = self->all.items;
    size_t kept = 0, end = 0;
    if (self->all.count)
        qsort(all, self->all.count, sizeof *all, by_hashes);
    for (size_t i = 0; i < self->all.count; i++)
        if (kept && all[i].text == all[kept - 1].text &&
            all[i].spelling == all[kept - 1].spelling) {
            all[kept - 1].copies += all[i].copies;
            free((char *)all[i].bytes.data);
        } else {
            all[kept++] = all[i];
        }
    self->all.count = kept;
    for (size_t texts = 0; end < kept && texts < most_texts[kind];) {
        int64_t copies = 0;
        for (uint64_t text = all[end].text; end < kept && all[end].text == text; end++)
            copies += all[end].copies;
        texts += copies > 0;
    }
    keep_first(self, self->settled = end);
}

static bagwise_status add(bw_vector_set *set, bw_sample_kind kind, row next) {
    enum { LEAST_NEWS = 256 };
    rows *own = &set->rows[kind];
    BW_HOLD(&set->lock);
    if (own->all.count > 2 * own->settled + LEAST_NEWS)
        settle(own, kind);
    BW_NEED(BW_RESERVE(own->all, own->all.count) &&
            (next.bytes.data = bw_copy_text(next.bytes.data, next.bytes.size)));
    own->all.items[own->all.count++] = next;
    return BAGWISE_OK;
}

bagwise_status bw_vector_set_offer(bw_vector_set *set, bw_sample_kind kind, uint64_t hash,
                                   bagwise_text text, int64_t copies) {
    bagwise_text part = bw_encoded_part(text);
    return add(set, kind, (row){hash, bw_hash_bytes(part.data, part.size, 0), copies, false, part});
}

bagwise_status bw_vector_set_load(bw_vector_set *set, const bagwise_model *model) {
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++) {
        const bw_vector_table *table = &model->tables.vectors[kind];
        for (size_t i = 0; i < table->text.count; i++) {
            size_t size = table->values.count / table->text.count;
            row next = {bw_at(&table->text, i), bw_at(&table->spelling, i),
                        (int64_t)bw_at(&table->copies, i), true,
                        (bagwise_text){table->values.data + i * size, size}};
            BW_TRY(add(set, kind, next));
        }
    }
    return BAGWISE_OK;
}

/* Lists the spellings that are left of the sample's texts. A text that was only moved to another
 * class may enter a sample that has gaps, and then has no copies here; it keeps one spelling. */
static size_t choose(const rows *self, const bw_column *sampled, const row **chosen) {
    if (!self->all.count)
        return 0;
    size_t count = 0;
    const row *next = self->all.items, *end = next + self->all.count;
    for (size_t i = 0; i < sampled->count; i++) {
        while (next < end && next->text < bw_at(sampled, i))
            next++;
        const row *first = next;
        size_t before = count;
        for (; next < end && next->text == bw_at(sampled, i); next++)
            if (next->copies > 0)
                chosen[count++] = next;
        if (count == before && first < next)
            chosen[count++] = first;
    }
    return count;
}

static bagwise_status store(rows *self, bw_sample_kind kind, bagwise_model *draft, unsigned threads,
                            bagwise_error *error) {
    settle(self, kind);
    SCOPED_BLOCK const row **chosen = bw_allocate(self->all.count, sizeof(row *));
    SCOPED_BLOCK bagwise_text *texts = bw_allocate(self->all.count, sizeof *texts);
    BW_NEED(chosen && texts);
    bagwise_encoder *encoder = draft->settings.options.encoder;
    size_t count = choose(self, &bw_sample_of(&draft->tables, kind)->hash, chosen), waiting = 0;
    size_t size = bagwise_encoder_spec_of(encoder)->dimensions;
    uint64_t *numbers = bw_arena_allocate(&draft->arena, 3 * count, sizeof *numbers);
    int8_t *values = bw_arena_allocate(&draft->arena, count, size);
    BW_NEED(numbers && values);
    for (size_t i = 0; i < count; i++)
        if (!chosen[i]->encoded)
            texts[waiting++] = chosen[i]->bytes;
    /* The new vectors land at the start, and move up to their places, the last first. */
    BW_TRY(bw_encode_texts(encoder, texts, waiting, threads, values, error));
    for (size_t i = count; i--;) {
        const row *own = chosen[i];
        memmove(values + i * size,
                own->encoded ? (const int8_t *)own->bytes.data : values + --waiting * size, size);
        numbers[i] = own->text;
        numbers[count + i] = own->spelling;
        numbers[2 * count + i] = own->copies > 0 ? (uint64_t)own->copies : 1;
    }
    draft->tables.vectors[kind] =
        (bw_vector_table){BW_COLUMN(numbers, count), BW_COLUMN(numbers + count, count),
                          BW_COLUMN(numbers + 2 * count, count), BW_COLUMN(values, count * size)};
    return BAGWISE_OK;
}

bagwise_status bw_vector_set_store(bw_vector_set *set, bagwise_model *draft, unsigned threads,
                                   bagwise_error *error) {
    for (bw_sample_kind kind = 0; kind < BW_SAMPLE_KINDS; kind++)
        BW_TRY(store(&set->rows[kind], kind, draft, threads, error));
    bw_vector_set_release(set);
    return BAGWISE_OK;
}
