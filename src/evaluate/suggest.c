/* What is most worth a person's time: texts to label, and words to confirm as keywords. */
#include "base/buffer.h"
#include "base/error.h"
#include "base/sort.h"
#include "decide/observe.h"
#include "methods/experts/keywords.h"
#include "methods/experts/pool.h"
#include "score/batch.h"

#include <stdatomic.h>

enum {
    TOKEN_BITS = 18,      /* tokens are counted by this much of their hash */
    LEADING_TOKENS = 200, /* distinct ones, which stand for a text */
    SHORTLIST = 30,       /* candidates for each place in a batch */
    FEW_TEXTS = 4,        /* a word that is in so many others is about half shared */
    SMALLEST_BATCH = 20,  /* for the size of the shortlist */
    BATCH = 100           /* a longer list is made of several batches */
};

typedef struct candidate {
    uint64_t hash; /* of its content */
    size_t document;
    double worth; /* below 0 if it must not be suggested */
    bagwise_answer answer;
} candidate;

/* A shortlisted text, as a vector of unit length. */
typedef struct finalist {
    candidate *text;
    double worth, closeness; /* its greatest cosine with a text that is in the batch */
    size_t count;
    uint32_t buckets[LEADING_TOKENS];
    float values[LEADING_TOKENS];
} finalist;

typedef struct suggesting {
    const bagwise_model *model;
    const bagwise_text *texts;
    size_t count;
    bw_arena arena;
    bagwise_scorer *reader; /* of the finalists */
    candidate *candidates;
    atomic_uint *documents; /* by bucket: the texts that have such a token */
    float *dense;           /* by bucket; 0 between uses */
    finalist *finalists;
    double *picked; /* by class: the suggestions that the model would put in it */
} suggesting;

/* Of the scorer's last text. */
static size_t list_buckets(const bagwise_scorer *scorer, uint32_t *buckets) {
    const bw_bag *bag = &scorer->query.bag;
    const bw_token *known = scorer->query.analyzer.lexicon.tokens.items;
    size_t count = 0;
    for (size_t i = 0; i < bag->level_start[1] && count < LEADING_TOKENS; i++)
        if (bag->tokens.items[i] != BW_EDGE)
            buckets[count++] = (uint32_t)(known[bag->tokens.items[i]].hash >> (64 - TOKEN_BITS));
    return count;
}

/* From 0 to 1: how close the best two classes are or, for a tagger, how open its closest call is.
 */
static double doubt_of(bagwise_scorer *scorer) {
    size_t top = bw_min(scorer->model->classes, 3);
    const bagwise_guess *ranked = bagwise_scorer_rank(scorer, top);
    if (!scorer->model->settings.tags)
        return 1 - (ranked[0].probability - ranked[1].probability);
    double doubt = 0;
    for (size_t i = 0; i < top; i++)
        doubt = bw_at_least(doubt, 1 - fabs(2 * ranked[i].probability - 1));
    return doubt;
}

static bagwise_status assess(void *context, size_t index, bagwise_text text, bagwise_scorer *scorer,
                             bagwise_error *error) {
    suggesting *job = context;
    candidate *self = &job->candidates[index];
    *self = (candidate){.document = index, .worth = 1, .answer = {0, 1, 0}};
    if (bw_has_choice(job->model)) {
        scorer->reads_bag = true;
        BW_TRY(bagwise_score(scorer, text, &self->answer, error));
        self->worth = doubt_of(scorer);
    } else {
        BW_TRY(bw_scorer_read(scorer, text, error));
    }
    self->hash = bw_analyzer_hash(&scorer->query.analyzer);
    uint32_t buckets[LEADING_TOKENS];
    size_t count = list_buckets(scorer, buckets);
    for (size_t i = 0; i < count; i++)
        atomic_fetch_add_explicit(&job->documents[buckets[i]], 1, memory_order_relaxed);
    if (!count || bw_is_held(job->model, self->hash, scorer->query.analyzer.length))
        self->worth = -1;
    return BAGWISE_OK;
}

/* Another example teaches more about a class that has few. */
static double scarcity(const suggesting *job, size_t class_id) {
    return 1 / sqrt(sqrt(1 + job->model->class_documents[class_id] + job->picked[class_id]));
}

static int worthiest_first(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->worth != b->worth)
        return BW_ORDER(b->worth, a->worth);
    return a->hash != b->hash ? BW_ORDER(a->hash, b->hash) : BW_ORDER(a->document, b->document);
}

/* Sorts the texts that may be suggested, the first of each set of copies, and counts them. */
static size_t rank_candidates(suggesting *job) {
    candidate *all = job->candidates;
    for (size_t i = 0; i < job->count; i++)
        if (all[i].worth >= 0)
            all[i].worth *= scarcity(job, all[i].answer.class_index);
    qsort(all, job->count, sizeof *all, worthiest_first);
    size_t kept = 0;
    for (size_t i = 0; i < job->count && all[i].worth >= 0; i++)
        if (!kept || all[i].hash != all[kept - 1].hash)
            all[kept++] = all[i];
    return kept;
}

/* A label carries over to other texts through the words that they share, so a text's reach is
 * the part of it that others have too. Gibberish has none. */
static bagwise_status describe(suggesting *job, candidate *text, finalist *made,
                               bagwise_error *error) {
    BW_TRY(bw_scorer_read(job->reader, job->texts[text->document], error));
    made->text = text;
    made->closeness = 0;
    made->count = list_buckets(job->reader, made->buckets);
    double squares = 0, shared = 0;
    for (size_t i = 0; i < made->count; i++) {
        double documents = job->documents[made->buckets[i]];
        double value = made->values[i] = (float)bw_log(((double)job->count + 1) / documents);
        squares += value * value;
        shared += value * value * (documents - 1) / (documents + FEW_TEXTS);
    }
    squares = bw_at_least(squares, 1e-9);
    for (size_t i = 0; i < made->count; i++)
        made->values[i] /= (float)sqrt(squares);
    made->worth = text->worth / scarcity(job, text->answer.class_index) * (0.01 + shared / squares);
    return BAGWISE_OK;
}

static void note_closeness(suggesting *job, const finalist *picked, size_t count) {
    for (size_t i = 0; i < picked->count; i++)
        job->dense[picked->buckets[i]] = picked->values[i];
    for (finalist *each = job->finalists; each < job->finalists + count; each++) {
        double cosine = 0;
        for (size_t i = 0; i < each->count; i++)
            cosine += each->values[i] * job->dense[each->buckets[i]];
        each->closeness = bw_at_least(each->closeness, cosine);
    }
    for (size_t i = 0; i < picked->count; i++)
        job->dense[picked->buckets[i]] = 0;
}

/* Greedily, by  doubt x scarcity x reach x novelty. Picked texts get a worth of -1.
 */
static void pick_batch(suggesting *job, size_t count, size_t wanted, bagwise_suggestion *batch) {
    for (size_t i = 0; i < wanted; i++) {
        finalist *best = job->finalists;
        double most = -1;
        for (finalist *each = job->finalists; each < job->finalists + count; each++) {
            double worth = each->worth * scarcity(job, each->text->answer.class_index) *
                           bw_at_least(1 - each->closeness, 0);
            if (each->text->worth >= 0 && worth > most) {
                most = worth;
                best = each;
            }
        }
        batch[i] = (bagwise_suggestion){best->text->document, best->text->answer};
        best->text->worth = -1;
        job->picked[best->text->answer.class_index]++;
        note_closeness(job, best, count);
    }
}

static bagwise_status suggest(suggesting *job, size_t top, unsigned threads,
                              bagwise_suggestion *suggestions, size_t *found,
                              bagwise_error *error) {
    size_t shortlist = bw_min(job->count, SHORTLIST * bw_max(bw_min(top, BATCH), SMALLEST_BATCH));
    job->candidates = bw_arena_allocate(&job->arena, job->count, sizeof(candidate));
    job->finalists = bw_arena_allocate(&job->arena, shortlist, sizeof(finalist));
    job->documents = bw_arena_zeroed(&job->arena, 1 << TOKEN_BITS, sizeof(atomic_uint));
    job->dense = bw_arena_zeroed(&job->arena, 1 << TOKEN_BITS, sizeof(float));
    job->picked = bw_arena_zeroed(&job->arena, job->model->classes + 1, sizeof(double));
    BW_NEED(job->candidates && job->finalists && job->documents && job->dense && job->picked);
    BW_TRY(bagwise_scorer_new(job->model, &job->reader, error));
    BW_TRY(bw_score_each(job->model, BW_TEXTS_IN(job->texts, job->count), threads, assess, job,
                         error));
    size_t left = rank_candidates(job);
    for (candidate *next = job->candidates; *found < top && left;) {
        size_t count = bw_min(left, shortlist), wanted = bw_min(bw_min(top - *found, BATCH), count);
        for (size_t i = 0; i < count; i++)
            BW_TRY(describe(job, &next[i], &job->finalists[i], error));
        pick_batch(job, count, wanted, suggestions + *found);
        for (size_t from = count, to = count; from--;)
            if (next[from].worth >= 0)
                next[--to] = next[from];
        next += wanted;
        left -= wanted;
        *found += wanted;
    }
    return BAGWISE_OK;
}

bagwise_status bagwise_suggest(const bagwise_model *model, const bagwise_text *texts, size_t count,
                               size_t top, unsigned threads, bagwise_suggestion *suggestions,
                               size_t *found, bagwise_error *error) {
    *found = 0;
    suggesting job = {.model = model, .texts = texts, .count = count};
    bagwise_status status = suggest(&job, top, threads, suggestions, found, error);
    bagwise_scorer_free(job.reader);
    bw_arena_release(&job.arena);
    return bw_report(error, status);
}

/* ---- Keywords ---- */

/* With no pool: its sum in the class, times the square of the class's share of it. */
static double labelled_merit(const bagwise_model *model, size_t token, size_t class_id) {
    const bw_level *level = &model->tables.level[0];
    double own = 0, all = 0;
    for (bw_range cells = bw_scored_cells(model, 0, token); cells.first < cells.end;
         cells.first++) {
        size_t cell_class = bw_at(&level->cell_class, cells.first);
        if (cell_class >= model->classes)
            continue;
        double sum = (double)bw_at(&level->cell_sum, cells.first) /
                     bw_at_least(model->class_documents[cell_class], 1);
        all += sum;
        own = cell_class == class_id ? sum : own;
    }
    return own > all / 2 ? own * (own / all) * (own / all) : 0;
}

bagwise_status bagwise_suggest_keywords(const bagwise_model *model, size_t class_index, size_t top,
                                        bagwise_term_visitor *visit, void *context,
                                        bagwise_error *error) {
    const bw_tables *tables = &model->tables;
    if (class_index >= model->classes)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT, "the model has no such class");
    struct ranked {
        uint64_t demerit, token;
    };
    const bw_profiles *pool = bw_profiles_of(model);
    BW_ARRAY(struct ranked) words = {0};
    bool ok = BW_RESERVE(words, 0);
    for (size_t token = 1; ok && token < bw_string_count(&tables->tokens); token++) {
        bagwise_text text = bw_string_at(&tables->tokens, token);
        double merit = pool ? bw_keyword_merit(pool, model->classes, text, class_index)
                            : labelled_merit(model, token, class_index);
        if (merit > 0 && text.size > 1 && !bw_is_keyword(model, text))
            ok = BW_PUSH(words, (struct ranked){~bw_bits_of(merit), token});
    }
    ok = ok && bw_sort(words.items, words.count, sizeof *words.items, 1) == BAGWISE_OK;
    for (size_t i = 0; ok && i < bw_min(top, words.count); i++) {
        size_t token = words.items[i].token;
        bagwise_term term = {bw_string_at(&tables->tokens, token), 0,
                             bw_at(&tables->level[0].documents, token)};
        visit(context, class_index, &term);
    }
    free(words.items);
    return bw_report(error, ok ? BAGWISE_OK : BAGWISE_ERROR_MEMORY);
}
