/* Deriving the pool's profiles from its texts, the keywords and the sample of labelled texts. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"
#include "methods/experts/em.h"
#include "methods/experts/folds.h"
#include "methods/experts/keywords.h"
#include "methods/experts/pool.h"
#include "methods/values.h"
#include "model/search.h"

enum {
    FOLDS = 4,
    /* Profiles are dense in the classes. These bound the time and the memory that they take. */
    MAX_CLASSES = 1000,
    MAX_CELLS = 1 << 22,         /* features x classes */
    MAX_TOKENS = 1 << 20,        /* of the pool's texts */
    MAX_TOKEN_CLASSES = 1 << 25, /* the same x classes */
    LEADING_TOKENS = 400         /* of one text, so that the budget is spread over many */
};

#define FAMILY_WEIGHT 0.7
#define SEED_WEIGHT 2.0F /* of a labelled text or a keyword, against an unlabelled text's 1 */
#define MOST_DOCUMENTS 0.3

/* A token of the model, by its number. */
typedef struct token {
    uint32_t features[2];
    uint32_t count; /* in the text in hand */
} token;

typedef struct feature {
    uint64_t hash;
    uint32_t documents, last_text;
    uint32_t number; /* among those that are kept, or BW_NO_ID */
    bool family;
} feature;

/* Some of a table's tokens. */
typedef struct text {
    const bw_column *tokens;
    bw_range range;
} text;

typedef struct deriving {
    bagwise_model *draft;
    const bw_tables *tables;
    bw_profiles *stored;
    bw_arena scratch;
    bw_query query;
    token *tokens;
    BW_ARRAY(feature) features;
    text *texts; /* those taken from the pool, then all the sample's */
    size_t text_count;
    bw_matrix values, keywords;
    bw_em_problem problem;
    uint8_t *folds; /* by sampled text */
    float *held_out;
} deriving;

static text text_of(const bw_sample_table *table, size_t index) {
    bw_range range = bw_range_at(&table->first_token, index);
    range.end = bw_min(range.end, range.first + LEADING_TOKENS);
    return (text){&table->tokens, range};
}

/* ---- Features ---- */

/* A text that has a label counts only as such. */
static bagwise_status choose_texts(deriving *job) {
    const bw_sample_table *pool = &job->tables->pool, *sample = &job->tables->sample;
    size_t budget = bw_min(MAX_TOKENS, MAX_TOKEN_CLASSES / job->problem.width), tokens = 0;
    BW_NEED(job->texts = bw_arena_allocate(&job->scratch, pool->hash.count + sample->hash.count,
                                           sizeof(text)));
    for (size_t i = 0; i < pool->hash.count && tokens < budget; i++) {
        if (bw_column_find(&sample->hash, bw_at(&pool->hash, i)) != BW_NO_ID)
            continue;
        text own = job->texts[job->text_count++] = text_of(pool, i);
        tokens += own.range.end - own.range.first + 1;
    }
    job->problem.texts = job->text_count;
    for (size_t i = 0; i < sample->hash.count; i++)
        job->texts[job->text_count++] = text_of(sample, i);
    return BAGWISE_OK;
}

/* The model's tokens are sorted, so those of a family are together. */
static bagwise_status list_features(deriving *job) {
    size_t count = bw_string_count(&job->tables->tokens);
    BW_NEED(job->tokens = bw_arena_zeroed(&job->scratch, count, sizeof(token)));
    for (size_t i = 0; i < job->text_count; i++)
        for (size_t j = job->texts[i].range.first; j < job->texts[i].range.end; j++)
            job->tokens[bw_at(job->texts[i].tokens, j)].count = 1;
    for (size_t i = 0; i < job->tables->keywords.tokens.count; i++)
        job->tokens[bw_at(&job->tables->keywords.tokens, i)].count = 1;
    uint32_t family = BW_NO_ID;
    for (size_t i = 0; i < count; i++) {
        if (!job->tokens[i].count)
            continue;
        uint64_t hashes[2];
        bool related = bw_features_of(bw_string_at(&job->tables->tokens, i), hashes) == 2;
        if (related && (family == BW_NO_ID || job->features.items[family].hash != hashes[1])) {
            family = (uint32_t)job->features.count;
            BW_NEED(BW_PUSH(job->features, (feature){.hash = hashes[1], .family = true}));
        }
        job->tokens[i] = (token){{(uint32_t)job->features.count, related ? family : BW_NO_ID}, 0};
        BW_NEED(BW_PUSH(job->features, (feature){.hash = hashes[0]}));
    }
    return BAGWISE_OK;
}

static void count_documents(deriving *job) {
    for (uint32_t i = 0; i < job->text_count; i++)
        for (size_t j = job->texts[i].range.first; j < job->texts[i].range.end; j++) {
            const uint32_t *own = job->tokens[bw_at(job->texts[i].tokens, j)].features;
            for (size_t k = 0; k < 2 && own[k] != BW_NO_ID; k++) {
                feature *each = &job->features.items[own[k]];
                each->documents += each->last_text != i + 1;
                each->last_text = i + 1;
            }
        }
}

/* Keeps the features that are neither in one text nor in many: the commonest, if not all fit. */
static bagwise_status choose_features(deriving *job) {
    struct ranked {
        uint64_t key, place;
    } *ranked = bw_arena_allocate(&job->scratch, job->features.count, sizeof *ranked);
    BW_NEED(ranked);
    feature *features = job->features.items;
    size_t count = 0;
    for (size_t i = 0; i < job->features.count; i++) {
        features[i].number = BW_NO_ID;
        if (features[i].documents >= bw_max(job->draft->settings.min_df, 2) &&
            features[i].documents < MOST_DOCUMENTS * (double)job->text_count)
            ranked[count++] = (struct ranked){~features[i].documents, i};
    }
    BW_TRY(bw_sort(ranked, count, sizeof *ranked, 1));
    if (job->draft->settings.max_terms)
        count = bw_min(count, job->draft->settings.max_terms);
    job->problem.features = count = bw_min(count, MAX_CELLS / job->problem.width);
    for (size_t i = 0; i < count; i++)
        ranked[i].key = features[ranked[i].place].hash;
    BW_TRY(bw_sort(ranked, count, sizeof *ranked, 1));
    uint16_t *rarities = bw_arena_allocate(&job->draft->arena, count, sizeof *rarities);
    BW_NEED(rarities && BW_START(job->stored->feature, count, &job->draft->arena));
    for (uint32_t i = 0; i < count; i++) {
        feature *each = &features[ranked[i].place];
        each->number = i;
        bw_push(&job->stored->feature, each->hash);
        rarities[i] = (uint16_t)(BW_POOL_UNITS * (each->family ? FAMILY_WEIGHT : 1) *
                                 bw_log((double)job->text_count / each->documents));
    }
    job->stored->rarity = BW_COLUMN(rarities, count);
    return BAGWISE_OK;
}

/* The values are those of pool.c. */
static bagwise_status add_value_row(deriving *job, text own) {
    bw_matrix *matrix = &job->values;
    size_t first = matrix->entries.count;
    BW_NEED(BW_RESERVE(matrix->entries, first + 2 * (own.range.end - own.range.first)));
    for (size_t i = own.range.first; i < own.range.end; i++)
        job->tokens[bw_at(own.tokens, i)].count++;
    double squares = 0;
    for (size_t i = own.range.first; i < own.range.end; i++) {
        token *each = &job->tokens[bw_at(own.tokens, i)];
        for (size_t k = 0; each->count && k < 2 && each->features[k] != BW_NO_ID; k++) {
            uint32_t number = job->features.items[each->features[k]].number;
            if (number == BW_NO_ID)
                continue;
            double value = bw_damped(each->count) * (double)bw_at(&job->stored->rarity, number);
            matrix->entries.items[matrix->entries.count++] = (bw_entry){number, (float)value};
            squares += value * value;
        }
        each->count = 0;
    }
    float scale = (float)(1 / sqrt(bw_at_least(squares, 1)));
    for (size_t i = first; i < matrix->entries.count; i++)
        matrix->entries.items[i].value *= scale;
    BW_NEED(BW_PUSH(matrix->starts, matrix->entries.count));
    return BAGWISE_OK;
}

/* `matches` is by class, and is 0 before and after. */
static bagwise_status add_keyword_row(deriving *job, const void *state, text own, double *matches) {
    bw_matrix *matrix = &job->keywords;
    if (state) {
        BW_TRY(bw_query_read_kept(&job->query, own.tokens, own.range));
        bw_count_keywords(state, &job->query, matches);
        for (uint32_t class_id = 0; class_id < job->draft->classes; class_id++) {
            if (matches[class_id] > 0)
                BW_NEED(
                    BW_PUSH(matrix->entries, (bw_entry){class_id, (float)sqrt(matches[class_id])}));
            matches[class_id] = 0;
        }
    }
    BW_NEED(BW_PUSH(matrix->starts, matrix->entries.count));
    return BAGWISE_OK;
}

/* The rows are the pool's texts, the sample's, and then the keywords. */
static bagwise_status fill_matrices(deriving *job, bagwise_error *error) {
    double *matches = bw_arena_zeroed(&job->scratch, job->draft->classes, sizeof *matches);
    BW_NEED(matches && BW_PUSH(job->values.starts, 0) && BW_PUSH(job->keywords.starts, 0));
    const void *state = NULL;
    BW_TRY(bw_keywords_expert.prepare(job->draft, &job->scratch, &state));
    BW_TRY(bw_query_init(&job->query, job->draft, error));
    for (size_t i = 0; i < job->text_count; i++)
        BW_TRY(add_value_row(job, job->texts[i]));
    for (size_t i = 0; i < job->tables->keywords.hash.count; i++)
        BW_TRY(add_value_row(job, text_of(&job->tables->keywords, i)));
    for (size_t i = 0; i < job->problem.texts; i++)
        BW_TRY(add_keyword_row(job, state, job->texts[i], matches));
    return BAGWISE_OK;
}

/* ---- Profiles ---- */

/* Adds a text of the sample or the keywords, which is that `row` of the values, to its classes. */
static void add_seed(const deriving *job, const bw_sample_table *table, size_t index, size_t row,
                     float *seeds, double *sizes) {
    const bw_entry *entries = job->values.entries.items;
    for (bw_range votes = bw_range_at(&table->first_vote, index); votes.first < votes.end;
         votes.first++) {
        size_t class_id = bw_at(&table->vote_class, votes.first);
        float share = (float)bw_at(&table->vote_documents, votes.first) /
                      (float)bw_max(bw_at(&table->copies, index), 1);
        sizes[class_id] += share;
        for (bw_range own = bw_row_of(&job->values, row); own.first < own.end; own.first++)
            seeds[entries[own.first].column * job->problem.width + class_id] +=
                SEED_WEIGHT * share * entries[own.first].value;
    }
}

static bagwise_status store_profiles(deriving *job, const float *profiles) {
    size_t classes = job->problem.classes, count = job->problem.features * classes;
    uint16_t *stored = bw_arena_allocate(&job->draft->arena, count, sizeof *stored);
    BW_NEED(stored);
    for (size_t i = 0; i < count; i++) {
        double units = profiles[i / classes * job->problem.width + i % classes] * BW_POOL_UNITS;
        stored[i] = (uint16_t)fmin(bw_at_least(units + (BW_POOL_ZERO + 0.5), 0), UINT16_MAX);
    }
    job->stored->profile = BW_COLUMN(stored, count);
    return BAGWISE_OK;
}

/* A label spreads through the pool to the profiles, so it cannot just be subtracted: each fold is
 * solved from the start. The first task holds nothing out, and gives the model's profiles. */
static bagwise_status solve(void *context, bw_task task) {
    deriving *job = context;
    const bw_em_problem *problem = &job->problem;
    const bw_sample_table *sample = &job->tables->sample, *keywords = &job->tables->keywords;
    size_t fold = FOLDS - task.number, cells = problem->features * problem->width;
    if (task.number && !memchr(job->folds, (int)fold, sample->hash.count))
        return BAGWISE_OK;
    SCOPED_BLOCK float *seeds = bw_allocate_zeroed(2 * cells + problem->width, sizeof *seeds);
    SCOPED_BLOCK double *sizes = bw_allocate_zeroed(problem->width, sizeof *sizes);
    BW_NEED(seeds && sizes);
    float *profiles = seeds + cells, *scores = profiles + cells;
    for (size_t i = 0; i < sample->hash.count; i++)
        if (job->folds[i] != fold)
            add_seed(job, sample, i, problem->texts + i, seeds, sizes);
    for (size_t i = 0; i < keywords->hash.count; i++)
        add_seed(job, keywords, i, job->text_count + i, seeds, sizes);
    for (size_t i = 0; i < job->keywords.entries.count; i++)
        sizes[job->keywords.entries.items[i].column]++;
    BW_TRY(bw_em_solve(problem, seeds, sizes, profiles));
    for (size_t i = 0; i < sample->hash.count; i++)
        if (job->folds[i] == fold) {
            bw_em_score(problem, profiles, problem->texts + i, scores);
            memcpy(job->held_out + i * problem->classes, scores, problem->classes * sizeof *scores);
        }
    return fold == FOLDS ? store_profiles(job, profiles) : BAGWISE_OK;
}

static void release(deriving *job) {
    bw_arena_release(&job->scratch);
    bw_query_release(&job->query);
    free(job->features.items);
    free(job->values.starts.items);
    free(job->values.entries.items);
    free(job->keywords.starts.items);
    free(job->keywords.entries.items);
}

bagwise_status bw_derive_profiles(bagwise_model *draft, unsigned threads, const void **held_out,
                                  bagwise_error *error) {
    size_t classes = draft->classes;
    if (!draft->tables.pool.hash.count || classes < 2 || classes > MAX_CLASSES)
        return BAGWISE_OK;
    SCOPED(release)
    deriving job = {draft, &draft->tables,
                    (bw_profiles *)draft->tables.experts[BW_POOL_ID].columns};
    job.problem = (bw_em_problem){.classes = classes,
                                  .width = bw_stretch_count(classes, BW_EM_LANES) * BW_EM_LANES,
                                  .values = &job.values,
                                  .keywords = &job.keywords};
    BW_TRY(choose_texts(&job));
    if (!job.problem.texts)
        return BAGWISE_OK;
    BW_TRY(list_features(&job));
    count_documents(&job);
    BW_TRY(choose_features(&job));
    if (!job.problem.features)
        return BAGWISE_OK;
    BW_TRY(fill_matrices(&job, error));
    BW_TRY(bw_deal_folds(draft, FOLDS, threads, &job.scratch, &job.folds, error));
    BW_NEED(*held_out = job.held_out = bw_arena_zeroed(
                &draft->arena, draft->tables.sample.hash.count * classes, sizeof(float)));
    return bw_parallel(threads, FOLDS + 1, 1, solve, &job, error);
}
