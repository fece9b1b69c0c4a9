#include "model/format/format.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"

/* A run of bw_tables' columns. A reader may skip an unknown section only if its name starts in
 * lower case. A section may gain columns at its end; those that a file lacks are empty. */
typedef struct section {
    char name[9];
    size_t first, end; /* offsets in bw_tables */
} section;

#define SECTION(name, first, last)                                                                 \
    { name, offsetof(bw_tables, first), offsetof(bw_tables, last) + sizeof((bw_tables *)0)->last }

/* A section for each expert follows these, and then one for each level. */
static const section named[] = {
    SECTION("index", index, index), /* first, so that its buckets fall on cache lines */
    SECTION("Settings", options, encoder),
    SECTION("notes", notes, notes),
    SECTION("Counts", counts, counts),
    SECTION("Classes", class_hash, spelling_keywords),
    SECTION("prints", fingerprints, fingerprints),
    SECTION("sample", sample, sample),
    SECTION("pool", pool, pool),
    SECTION("Keywords", keywords, keywords),
    SECTION("Derived", derived, derived),
    SECTION("Outcomes", outcomes, outcomes),
    SECTION("Tags", tags, tags),
    SECTION("vectors", vectors, vectors),
    SECTION("Tokens", tokens, tokens),
    SECTION("Families", families, families),
};

/* Version 1 has no names: these columns follow its stamps, and its levels follow them. */
static const section version_1[] = {
    SECTION("", options, options),
    SECTION("", notes, notes),
    SECTION("", stop_words, vocabulary),
    SECTION("", counts, counts),
    SECTION("", class_hash, spelling_documents),
    SECTION("", fingerprints.combined, fingerprints.combined),
    SECTION("", sample.hash, sample.vote_documents),
    SECTION("", derived.bounds, derived.class_right),
    SECTION("", tokens, families),
};

/* Version 2 had one section for the keywords and the pool, whose ids are 0 and 1. Only its last
 * three columns, the pool's, are needed. */
static const section hints = SECTION("Hints", experts[1].columns[0], experts[1].columns[2]);

enum {
    FIRST_EXPERT = sizeof named / sizeof *named,
    FIRST_LEVEL = FIRST_EXPERT + BW_EXPERT_IDS,
    SECTIONS = FIRST_LEVEL + BAGWISE_MAX_NGRAMS + 1,
    COLUMNS = offsetof(bw_tables, levels) / sizeof(bw_column),
    MAX_COLUMNS = SECTIONS + COLUMNS
};

static section nth(section first, size_t n) {
    size_t size = first.end - first.first;
    first.name[strlen(first.name)] = (char)('0' + n);
    first.first += n * size;
    first.end += n * size;
    return first;
}

static section section_at(size_t i) {
    static const section expert = SECTION("Expert", experts[0], experts[0]);
    static const section level = SECTION("Level", level[0], level[0]);
    return i < FIRST_EXPERT  ? named[i]
           : i < FIRST_LEVEL ? nth(expert, i - FIRST_EXPERT)
                             : nth(level, i - FIRST_LEVEL);
}

static bw_column *columns_of(bw_tables *tables, section which) {
    return (bw_column *)((char *)tables + which.first);
}

static size_t column_count(section which) {
    return (which.end - which.first) / sizeof(bw_column);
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
    bw_column columns[MAX_COLUMNS];
    size_t count;
    uint64_t heads[SECTIONS + 1][2];
    size_t widths[MAX_COLUMNS], offsets[MAX_COLUMNS + 1];
    bw_arena *spent;
    char *image;
} encoding;

/* A section starts with a column of two values: its name, and how many columns follow. Empty ones
 * at its end are left out, and so is a section with nothing else. */
static void list_columns(bw_tables tables, encoding *job) {
    for (size_t i = 0; i < SECTIONS; i++) {
        const bw_column *columns = columns_of(&tables, section_at(i));
        size_t count = column_count(section_at(i));
        while (count && !columns[count - 1].count)
            count--;
        if (!count)
            continue;
        job->heads[i][0] = bw_load64(section_at(i).name);
        job->heads[i][1] = count;
        job->columns[job->count++] = BW_COLUMN(job->heads[i], 2);
        memcpy(job->columns + job->count, columns, count * sizeof *columns);
        job->count += count;
    }
}

/* From the end, where starts are highest, and only until a value needs the whole width. */
static bagwise_status measure_column(void *context, bw_task task) {
    encoding *job = context;
    const bw_column column = job->columns[task.number];
    uint64_t bits = 1;
    for (size_t i = column.count; i && bits <= column.mask >> 8;)
        bits |= bw_at(&column, --i);
    job->widths[task.number] = bw_width_of(bits);
    return BAGWISE_OK;
}

static bagwise_status write_column(void *context, bw_task task) {
    encoding *job = context;
    const bw_column column = job->columns[task.number];
    size_t width = job->widths[task.number];
    uint64_t head = column.count << 8 | width;
    char *out = (char *)memcpy(job->image + job->offsets[task.number], &head, 8) + 8;
    if (width == column.width && column.count) {
        memcpy(out, column.data, column.count * width);
    } else {
        for (size_t i = 0; i < column.count; i++) {
            uint64_t value = bw_at(&column, i);
            memcpy(out + i * width, &value, sizeof value);
        }
    }
    out += column.count * width;
    memset(out, 0, (size_t)(job->image + job->offsets[task.number + 1] - out));
    if (job->spent)
        bw_arena_drop(job->spent, column.data);
    return BAGWISE_OK;
}

bagwise_status bw_encode(const bw_tables *tables, bw_arena *spent, unsigned threads,
                         bagwise_text *image) {
    encoding job = {.offsets = {sizeof(bw_header)}, .spent = spent};
    list_columns(*tables, &job);
    (void)bw_parallel(threads, job.count, 1, measure_column, &job, NULL);
    for (size_t i = 0; i < job.count; i++)
        job.offsets[i + 1] = job.offsets[i] + column_size(job.columns[i].count, job.widths[i]);
    BW_NEED(job.image = bw_allocate(job.offsets[job.count], 1));
    (void)bw_parallel(threads, job.count, 1, write_column, &job, NULL);
    *image = (bagwise_text){job.image, job.offsets[job.count]};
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

/* Takes `count` columns from the front of `rest`, and keeps those that fit in `room`. */
static bagwise_status take_columns(bagwise_text *rest, uint64_t count, bw_column *columns,
                                   size_t room, bagwise_error *error) {
    for (size_t i = 0; i < count; i++) {
        uint64_t head = rest->size >= 8 ? bw_load64(rest->data) : 0;
        size_t width = head & 0xFF, values = head >> 8, size = column_size(values, width);
        if (!width || width > 8 || size > rest->size)
            return BW_FAIL_DAMAGED(error, "a column is out of bounds");
        if (i < room)
            columns[i] = bw_column_of(rest->data + 8, values, width);
        *rest = (bagwise_text){rest->data + size, rest->size - size};
    }
    return BAGWISE_OK;
}

static bagwise_status take_whole(bagwise_text *rest, bw_tables *tables, section which,
                                 bagwise_error *error) {
    size_t count = column_count(which);
    return take_columns(rest, count, columns_of(tables, which), count, error);
}

static bagwise_status decode_version_1(bagwise_text rest, bw_tables *tables, bagwise_error *error) {
    static const uint8_t one[1 + BW_SLACK] = {1};
    bw_column stamps;
    BW_TRY(take_columns(&rest, 1, &stamps, 1, error));
    if (stamps.count != 2 || bw_at(&stamps, 0) != 1)
        return BW_FAIL_DAMAGED(error, "its settings are impossible");
    tables->exported = BW_COLUMN(one, bw_at(&stamps, 1) != 0);
    for (size_t i = 0; i < sizeof version_1 / sizeof *version_1; i++)
        BW_TRY(take_whole(&rest, tables, version_1[i], error));
    for (unsigned level = 0; level <= tables->levels; level++)
        BW_TRY(take_whole(&rest, tables, section_at(FIRST_LEVEL + level), error));
    return rest.size ? BW_FAIL_DAMAGED(error, "it has bytes to spare") : BAGWISE_OK;
}

static bagwise_status decode_section(bagwise_text *rest, bw_tables *tables, bagwise_error *error) {
    bw_column head;
    BW_TRY(take_columns(rest, 1, &head, 1, error));
    if (head.count != 2)
        return BW_FAIL_DAMAGED(error, "a section has no name");
    uint64_t name = bw_at(&head, 0), count = bw_at(&head, 1);
    section known = {"", 0, 0};
    for (size_t i = 0; i < SECTIONS; i++)
        known = bw_load64(section_at(i).name) == name ? section_at(i) : known;
    if (tables->version == 2 && name == bw_load64(hints.name) && count >= 2) {
        BW_TRY(take_columns(rest, 2, NULL, 0, error));
        count -= 2;
        known = hints;
    }
    BW_TRY(take_columns(rest, count, columns_of(tables, known), column_count(known), error));
    if (count <= column_count(known))
        return BAGWISE_OK;
    tables->has_unknown_sections = true;
    if ((uint8_t)name >= 'a')
        return BAGWISE_OK;
    return BW_FAIL(error, BAGWISE_ERROR_VERSION,
                   "the model uses a feature that is newer than this release; upgrade bagwise");
}

static bw_column slice(bw_column column, size_t first, size_t most) {
    first = bw_min(first, column.count);
    return bw_column_of(column.data + first * column.width, bw_min(most, column.count - first),
                        column.width);
}

/* Version 2 had all of a classifier's weights in one column, and all of a tagger's in another. */
static void part_weights_of_version_2(bw_tables *tables) {
    const bw_column all = tables->derived.parameters, tags = tables->tags.weights;
    tables->experts[0].weights = slice(all, 17, 1);
    tables->experts[1].weights = slice(all, 16, 1);
    tables->derived.parameters = tags.count ? slice(tags, 0, 26) : slice(all, 0, 16);
    tables->derived.head = tags.count ? slice(tags, 26, 12) : tables->derived.head;
}

bagwise_status bw_decode(bagwise_text image, bw_tables *tables, bagwise_error *error) {
    static const uint8_t nothing[BW_SLACK] = {0};
    bw_header header;
    memcpy(&header, image.data, sizeof header);
    if (header.size != image.size)
        return BW_FAIL_DAMAGED(error,
                               header.size > image.size ? "it is cut short" : "it is too long");
    if (header.checksum != bw_checksum(image))
        return BW_FAIL_DAMAGED(error, "its checksum is wrong");
    *tables = (bw_tables){.levels = header.levels, .version = header.version};
    for (size_t i = 0; i < COLUMNS; i++)
        ((bw_column *)tables)[i] = BW_COLUMN(nothing, 0);
    bagwise_text rest = {image.data + sizeof header, image.size - sizeof header};
    if (header.version == 1)
        return decode_version_1(rest, tables, error);
    while (rest.size)
        BW_TRY(decode_section(&rest, tables, error));
    if (header.version == 2)
        part_weights_of_version_2(tables);
    return BAGWISE_OK;
}
