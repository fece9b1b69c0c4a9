/* All that a model holds, as columns of whole numbers. A column is only a view: of a native array
 * while a model is being made, or of the file afterwards. docs/model-format.md describes each. */
#ifndef BW_MODEL_TABLES_H
#define BW_MODEL_TABLES_H

#include "bagwise.h"
#include "base/maths.h"
#include "base/slots.h"

/* Eight bytes past the last value are readable. */
typedef struct bw_column {
    const char *data;
    size_t count;
    size_t width; /* bytes in a value, 1 to 8 */
    uint64_t mask;
} bw_column;

static inline bw_column bw_column_of(const void *data, size_t count, size_t width) {
    return (bw_column){data, count, width, UINT64_MAX >> (64 - 8 * width)};
}

/* The fewest bytes that hold a value. */
static inline size_t bw_width_of(uint64_t value) {
    return 8 - (size_t)__builtin_clzll(value | 1) / 8;
}

/* A view of an array from bw_allocate. */
#define BW_COLUMN(array, count) bw_column_of(array, count, sizeof *(array))

static inline uint64_t bw_at(const bw_column *column, size_t i) {
    return bw_load64(column->data + i * column->width) & column->mask;
}

static inline double bw_real_at(const bw_column *column, size_t i) {
    return bw_from_bits(bw_at(column, i));
}

static inline float bw_float_at(const bw_column *column, size_t i) {
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)bw_at(column, i)}, sizeof value);
    return value;
}

/* Gives each of some columns room for `most` values. BW_START takes one, or a table of them. */
static inline bool bw_start_columns(void *table, size_t size, size_t most, bw_arena *arena) {
    for (bw_column *each = table; (char *)each < (char *)table + size; each++)
        if (!(*each = bw_column_of(bw_arena_allocate(arena, most, 8), 0, 8)).data)
            return false;
    return true;
}

#define BW_START(table, most, arena) bw_start_columns(&(table), sizeof(table), most, arena)

static inline void bw_push(bw_column *started, uint64_t value) {
    ((uint64_t *)started->data)[started->count++] = value;
}

bagwise_status bw_store_reals(bw_column *column, const double *reals, size_t count,
                              bw_arena *arena);

/* The rows of group i of some other column. */
static inline bw_range bw_range_at(const bw_column *starts, size_t i) {
    return (bw_range){bw_at(starts, i), bw_at(starts, i + 1)};
}

typedef struct bw_strings {
    bw_column starts, bytes;
} bw_strings;

static inline size_t bw_string_count(const bw_strings *strings) {
    return strings->starts.count - (strings->starts.count != 0);
}

static inline bagwise_text bw_string_at(const bw_strings *strings, size_t i) {
    bw_range range = bw_range_at(&strings->starts, i);
    return (bagwise_text){strings->bytes.data + range.first, range.end - range.first};
}

/* The terms form a tree. Level n has a node for each run of n + 1 tokens, ordered by parent and
 * then by last token; at level 0 a node's number is its token's. A node has a cell for each class
 * in which its term was seen, and one with no cells only leads to longer terms. In a tagger of K
 * classes, a term's last cell is of class K, and holds its sum over all documents. */
typedef struct bw_level {
    bw_column documents, last_token, first_child, first_cell;
    bw_column cell_class, cell_sum;
} bw_level;

typedef enum bw_sample_kind {
    BW_LABELLED,
    BW_UNLABELLED,
    BW_KEYWORDS,
    BW_SAMPLE_KINDS
} bw_sample_kind;

/* Texts in order of content hash. A vote says how many copies had some class. */
typedef struct bw_sample_table {
    bw_column hash, copies, first_token, first_vote;
    bw_column tokens, vote_class, vote_documents;
    bw_column chosen; /* how many of the copies were; empty if none was */
} bw_sample_table;

static inline uint64_t bw_chosen_copies(const bw_sample_table *sample, size_t text) {
    return sample->chosen.count ? bw_at(&sample->chosen, text) : 0;
}

/* Whether no copy of a text came at random, so that no estimate may rest on it. */
static inline bool bw_is_chosen(const bw_sample_table *sample, size_t text) {
    return bw_chosen_copies(sample, text) == bw_at(&sample->copies, text);
}

/* A sample takes the texts with the lowest hashes, until it has this many texts or tokens. */
#define BW_SAMPLE_TEXTS 4000
#define BW_SAMPLE_TOKENS 1000000
#define BW_POOL_TEXTS 20000
#define BW_POOL_TOKENS 2000000
#define BW_MAX_KEYWORDS 100000

/* With an encoder, the labelled sample takes this many, and each has its vector. So have the first
 * of the pool. */
#define BW_ENCODED_TEXTS 20000
#define BW_ENCODED_POOL_TEXTS 10000

/* A longer text is never taken, so that a few cannot fill a sample. */
#define BW_SAMPLE_LONGEST 100000

#define BW_MAX_NOTES 256

/* A row for each learnt document, sorted. Its labels are one of the distinct sets. */
typedef struct bw_fingerprint_table {
    bw_column text, label_set;
    bw_column first_member, member_class; /* of the sets */
    bw_column combined; /* documents learnt under format 1 have only a hash of text and labels */
    bw_column chosen;   /* the rows of the documents that were, ascending */
} bw_fingerprint_table;

typedef enum bw_count {
    BW_COUNT_DOCUMENTS,
    BW_COUNT_TOKENS, /* stop words included */
    BW_COUNT_NORM,   /* auto: the sum of the documents' unscaled lengths, in fixed point */
    BW_COUNTS
} bw_count;

/* A term is scored if its document count is within these bounds. Where max-terms cuts through the
 * terms at the lower bound, those up to BW_LAST_TIE (level << 32 | node) stay. */
typedef enum bw_bound { BW_LEAST_DOCUMENTS, BW_MOST_DOCUMENTS, BW_LAST_TIE, BW_BOUNDS } bw_bound;

#define BW_NO_TIE ((uint64_t)BAGWISE_MAX_NGRAMS << 32)

static inline bool bw_within_bounds(const uint64_t *bounds, unsigned level, size_t node,
                                    uint64_t documents) {
    bool past_tie = ((uint64_t)level << 32 | node) > bounds[BW_LAST_TIE];
    return documents >= bounds[BW_LEAST_DOCUMENTS] + past_tie &&
           documents <= bounds[BW_MOST_DOCUMENTS];
}

/* A repeat is a text that the model holds, or nearly. */
typedef enum bw_text_kind { BW_NEW_TEXT, BW_REPEAT, BW_TEXT_KINDS } bw_text_kind;

typedef enum bw_outcome_figure {
    BW_TEXTS = 0,                /* by kind */
    BW_ACCURACY = BW_TEXT_KINDS, /* by kind; a tagger's micro-F1 */
    BW_REPEAT_SHARE = 2 * BW_TEXT_KINDS,
    BW_OUTCOME_FIGURES
} bw_outcome_figure;

/* A guess's columns count these parts of 1. */
#define BW_PROBABILITY_UNITS 0x1p32
#define BW_TRUTH_UNITS 240
#define BW_GUESS_UNITS 8

/* auto: how the sample's texts fared when left out. See methods/outcomes.h. */
typedef struct bw_outcome_table {
    bw_column figures; /* reals */
    bw_column kind, first_guess;
    bw_column weight, likeness; /* reals */
    bw_column guess_class, probability, truth, guess_weight;
} bw_outcome_table;

/* What follows from the sums, kept so that a model opens at once. */
typedef struct bw_derived_table {
    bw_column bounds;
    bw_column terms;      /* scored, by view: each level is one, and the leads are one more */
    bw_column totals;     /* reals, by view and then class: the sum of the scored terms' values */
    bw_column biases;     /* reals, by class */
    bw_column parameters; /* auto: reals, the weights of the experts on terms */
    bw_column confidence, credit;           /* reals: the outcomes of formats 1 and 2 */
    bw_column class_texts, class_right;     /* auto: of the outcomes for new texts */
    bw_column likeness;                     /* reals: the outcomes' in format 2 */
    bw_column spread_weight, head, repeats; /* auto: reals; see methods/auto/blend.h */
} bw_derived_table;

/* Only format 2 has more than the threshold. */
typedef enum bw_tag_figure {
    BW_TAG_THRESHOLD,
    BW_TAG_F1,
    BW_TAG_TEXTS,
    BW_TAG_FIGURES
} bw_tag_figure;

/* A link's weight is (its value - BW_LINK_ZERO) / BW_LINK_UNITS. */
#define BW_LINK_ZERO 32768
#define BW_LINK_UNITS 4096

typedef struct bw_link_table {
    bw_column first; /* by the class that links come from */
    bw_column class_id, weight;
} bw_link_table;

/* What is fitted for a tagger of method auto: see methods/auto/sigmoid.c. */
typedef struct bw_tag_table {
    bw_column weights, figures; /* reals; only format 2 has the weights here */
    bw_link_table links;
    /* Format 2's outcomes: reals. From each cutoff up, the highest first: the sample's left-out
     * tags, those that were right, and the share of its texts that got any. */
    bw_column cutoff, cutoff_given, cutoff_right, cutoff_tagged;
} bw_tag_table;

/* What auto has derived for one expert on whole texts. Only the expert knows what its columns hold,
 * and it checks them. */
typedef struct bw_expert_table {
    bw_column weights; /* reals; see methods/auto/blend.h */
    bw_column columns[5];
} bw_expert_table;

#define BW_EXPERT_IDS 8

typedef struct bw_encoder_table {
    bw_column identity; /* with its NUL */
    bw_column dimensions;
} bw_encoder_table;

static inline size_t bw_dimensions(const bw_encoder_table *encoder) {
    return encoder->dimensions.count ? bw_at(&encoder->dimensions, 0) : 0;
}

/* A row for each spelling of a sample's texts, in order of both hashes. See train/vectors.h. */
typedef struct bw_vector_table {
    bw_column text, spelling, copies;
    bw_column values; /* a signed byte for each row and dimension */
} bw_vector_table;

/* A section of the file is a run of these columns: see format.c. */
typedef struct bw_tables {
    bw_strings options; /* keys and values in turn, each with its NUL */
    bw_column stop_words, vocabulary;
    bw_column exported; /* a single 1 in an export, else empty */
    bw_encoder_table encoder;
    bw_strings notes; /* like the options */
    bw_column counts;
    bw_column class_hash, first_spelling;
    bw_strings spellings; /* with their NULs; a class's commonest comes first */
    bw_column spelling_documents;
    bw_column spelling_keywords; /* empty if there are no keywords */
    bw_fingerprint_table fingerprints;
    bw_sample_table sample; /* of the labelled texts; a tagger's may have no votes */
    bw_sample_table pool;   /* of the unlabelled texts, with no votes */
    bw_sample_table keywords;
    bw_derived_table derived;
    bw_outcome_table outcomes;
    bw_tag_table tags;
    bw_expert_table experts[BW_EXPERT_IDS];
    bw_vector_table vectors[BW_SAMPLE_KINDS];
    bw_column index; /* an export's: see score/index.h */
    bw_strings tokens, families;
    /* The level after the tree's last is derived: a node for each family. */
    bw_level level[BAGWISE_MAX_NGRAMS + 1];
    unsigned levels;
    unsigned version;          /* of the file that they were read from */
    bool has_unknown_sections; /* which a change would lose */
} bw_tables;

static inline size_t bw_expert_count(const bw_tables *tables) {
    size_t count = 0;
    for (size_t id = 0; id < BW_EXPERT_IDS; id++)
        count += tables->experts[id].weights.count != 0;
    return count;
}

/* It is followed by a NUL. */
static inline bagwise_text bw_class_name(const bw_tables *tables, size_t class_id) {
    bagwise_text name = bw_string_at(&tables->spellings, bw_at(&tables->first_spelling, class_id));
    return (bagwise_text){name.data, name.size - 1};
}

/* The strings that a level's nodes stand for, or NULL where they stand for runs of tokens. */
static inline const bw_strings *bw_level_names(const bw_tables *tables, unsigned level) {
    return level == 0 ? &tables->tokens : level == tables->levels ? &tables->families : NULL;
}

#endif
