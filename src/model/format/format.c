#include "model/format/format.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"

enum { FIXED_COLUMNS = 34, LEVEL_COLUMNS = 6 };
enum { MAX_COLUMNS = FIXED_COLUMNS + LEVEL_COLUMNS * (BAGWISE_MAX_NGRAMS + 1) };

/* Fills `columns` in the file's order, and returns their count. */
static size_t list_columns(bw_tables *t, bw_column **columns) {
    bw_sample_table *sample = &t->sample;
    bw_derived_table *derived = &t->derived;
    /* clang-format off */
    bw_column *fixed[] = {
        &t->stamps, &t->options.starts, &t->options.bytes, &t->notes.starts, &t->notes.bytes,
        &t->stop_words, &t->vocabulary, &t->counts,
        &t->class_hash, &t->first_spelling, &t->spellings.starts, &t->spellings.bytes,
        &t->spelling_documents, &t->fingerprints,
        &sample->hash, &sample->copies, &sample->first_token, &sample->first_vote,
        &sample->tokens, &sample->vote_class, &sample->vote_documents,
        &derived->bounds, &derived->terms, &derived->totals, &derived->biases, &derived->parameters,
        &derived->trial_confidence, &derived->trial_credit,
        &derived->class_trials, &derived->class_successes,
        &t->tokens.starts, &t->tokens.bytes, &t->families.starts, &t->families.bytes};
    /* clang-format on */
    _Static_assert(sizeof fixed == FIXED_COLUMNS * sizeof(bw_column *), "count the columns again");
    memcpy(columns, fixed, sizeof fixed);
    size_t count = FIXED_COLUMNS;
    for (bw_level *level = t->level; level <= t->level + t->levels; level++) {
        bw_column *own[LEVEL_COLUMNS] = {&level->documents,   &level->last_token,
                                         &level->first_child, &level->first_cell,
                                         &level->cell_class,  &level->cell_sum};
        memcpy(columns + count, own, sizeof own);
        count += LEVEL_COLUMNS;
    }
    return count;
}

/* A column is a word with its count and width, its values, and 8 to 15 zeros. */
static size_t column_size(size_t count, size_t width) {
    return 8 + (count * width + 15) / 8 * 8;
}

uint64_t bw_checksum(bagwise_text image) {
    size_t first = offsetof(bw_header, version);
    return bw_hash_bytes(image.data + first, image.size - first, 0);
}

typedef struct encoding {
    bw_column *columns[MAX_COLUMNS];
    size_t widths[MAX_COLUMNS], offsets[MAX_COLUMNS + 1];
    char *image;
} encoding;

static bagwise_status measure_column(void *context, size_t task, unsigned worker,
                                     bagwise_error *error) {
    (void)worker, (void)error;
    encoding *job = context;
    const bw_column column = *job->columns[task];
    uint64_t bits = 1;
    for (size_t i = 0; column.width > 1 && i < column.count; i++)
        bits |= bw_at(&column, i);
    job->widths[task] = 8 - (size_t)__builtin_clzll(bits) / 8;
    return BAGWISE_OK;
}

static bagwise_status write_column(void *context, size_t task, unsigned worker,
                                   bagwise_error *error) {
    (void)worker, (void)error;
    encoding *job = context;
    const bw_column column = *job->columns[task];
    size_t width = job->widths[task];
    uint64_t head = column.count << 8 | width;
    char *out = (char *)memcpy(job->image + job->offsets[task], &head, 8) + 8;
    if (width == column.width && column.count) {
        memcpy(out, column.data, column.count * width);
    } else {
        for (size_t i = 0; i < column.count; i++) {
            uint64_t value = bw_at(&column, i);
            memcpy(out + i * width, &value, sizeof value);
        }
    }
    out += column.count * width;
    memset(out, 0, (size_t)(job->image + job->offsets[task + 1] - out));
    return BAGWISE_OK;
}

bagwise_status bw_encode(const bw_tables *tables, unsigned threads, bagwise_text *image) {
    bw_tables views = *tables;
    encoding job = {.offsets = {sizeof(bw_header)}};
    size_t count = list_columns(&views, job.columns);
    (void)bw_parallel(threads, count, measure_column, &job, NULL);
    for (size_t i = 0; i < count; i++)
        job.offsets[i + 1] = job.offsets[i] + column_size(job.columns[i]->count, job.widths[i]);
    BW_NEED(job.image = bw_allocate(job.offsets[count], 1));
    (void)bw_parallel(threads, count, write_column, &job, NULL);
    *image = (bagwise_text){job.image, job.offsets[count]};
    bw_header header = {
        .version = BW_FORMAT_VERSION, .levels = tables->levels, .size = image->size};
    memcpy(header.magic, BW_MAGIC, sizeof header.magic);
    memcpy(job.image, &header, sizeof header);
    header.checksum = bw_checksum(*image);
    memcpy(job.image, &header, sizeof header);
    return BAGWISE_OK;
}

bagwise_status bw_check_header(bagwise_text start, uint64_t *size, bagwise_error *error) {
    bw_header header;
    if (start.size < sizeof header.magic || memcmp(start.data, BW_MAGIC, sizeof header.magic) != 0)
        return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                       "not a bagwise model; give a file that training saved");
    if (start.size < sizeof header)
        return BW_FAIL_DAMAGED(error, "it is cut short");
    memcpy(&header, start.data, sizeof header);
    if (header.version > BW_FORMAT_VERSION)
        return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                       "the model has format version %u, which is newer than this release's %d; "
                       "upgrade bagwise",
                       header.version, BW_FORMAT_VERSION);
    if (!header.version || !header.levels || header.levels > BAGWISE_MAX_NGRAMS ||
        header.size < sizeof header)
        return BW_FAIL_DAMAGED(error, "its header is impossible");
    *size = header.size;
    return BAGWISE_OK;
}

bagwise_status bw_decode(bagwise_text image, bw_tables *tables, bagwise_error *error) {
    bw_header header;
    memcpy(&header, image.data, sizeof header);
    if (header.size != image.size)
        return BW_FAIL_DAMAGED(error,
                               header.size > image.size ? "it is cut short" : "it is too long");
    if (header.checksum != bw_checksum(image))
        return BW_FAIL_DAMAGED(error, "its checksum is wrong");
    *tables = (bw_tables){.levels = header.levels};
    bw_column *columns[MAX_COLUMNS];
    size_t count = list_columns(tables, columns), at = sizeof header;
    for (size_t i = 0; i < count; i++) {
        uint64_t head = image.size - at >= 8 ? bw_load64(image.data + at) : 0;
        size_t width = head & 0xFF, values = head >> 8;
        if (!width || width > 8 || column_size(values, width) > image.size - at)
            return BW_FAIL_DAMAGED(error, "a column is out of bounds");
        *columns[i] = bw_column_of(image.data + at + 8, values, width);
        at += column_size(values, width);
    }
    return at == image.size ? BAGWISE_OK : BW_FAIL_DAMAGED(error, "it has bytes to spare");
}
