/* Groups texts that have no labels. A sample of the distinct texts is projected on its main axes
 * and clustered, and expectation-maximisation makes a Naive Bayes model of the clusters, which
 * then places every text. Texts are taken in the order of their hashes, so theirs leaves no trace.
 */
#include "base/buffer.h"
#include "base/error.h"
#include "base/maths.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"
#include "score/batch.h"
#include "topics/clusters.h"
#include "topics/names.h"

enum {
    SAMPLE_TEXTS = 20000,
    SAMPLE_BYTES = 8 << 20,
    LEADING_BYTES = 3000, /* about all of a text that gives features */
    MOST_FEATURES = 20000,
    MOST_CELLS = 1 << 22, /* features x topics */
    SPARE_AXES = 8,       /* beyond one for each cluster */
    MOST_AXES = 128,
    READABLE_TOPICS = 16,
    /* In distinct texts. Each cluster adds one, since it gives chance more room. */
    SMALLEST_NEW_TOPIC = 4
};

#define MEANING_WEIGHT 2 /* of the encoder's vector, beside the words' */

/* A model has not placed a text if either figure is lower. */
#define LEAST_CONFIDENCE 0.6
#define LEAST_FAMILIARITY 0.1
#define LEAST_CLOSENESS 0.2 /* of such a text to the others in its group */

/* One or more texts with the same words. */
typedef struct distinct {
    bagwise_text text;
    bw_range copies; /* in `order` */
    bool wanted;
    uint32_t cluster; /* or BW_NO_ID */
    float closeness;  /* for those in the sample, the cosine with the rest of the cluster */
} distinct;

typedef struct hashed {
    uint64_t hash, document;
} hashed;

typedef struct finding {
    const bagwise_text *texts;
    size_t count, k;
    bagwise_topic_options options;
    unsigned threads;
    bw_arena scratch;
    bw_features features;
    BW_ARRAY(hashed) order;
    BW_ARRAY(distinct) all;
    bw_ids sample; /* places in `all`, with a row each */
    bw_matrix rows, no_keywords, one_row;
} finding;

struct bagwise_topics {
    bagwise_topic *all;
    size_t count;
    bw_arena arena;
};

static distinct *sampled(const finding *job, size_t row) {
    return &job->all.items[job->sample.items[row]];
}

static bagwise_status list_distinct(finding *job, bagwise_error *error) {
    bw_analyzer *analyzer = &job->features.analyzer;
    for (size_t i = 0; i < job->count; i++) {
        BW_TRY(bw_blame(error, bw_analyzer_read(analyzer, job->texts[i], error), i));
        if (bw_analyzer_kept(analyzer))
            BW_NEED(BW_PUSH(job->order, (hashed){bw_analyzer_hash(analyzer), i}));
    }
    BW_TRY(bw_sort(job->order.items, job->order.count, sizeof(hashed), job->threads));
    for (size_t i = 0; i < job->order.count; i++) {
        if (!i || job->order.items[i].hash != job->order.items[i - 1].hash)
            BW_NEED(BW_PUSH(
                job->all,
                (distinct){job->texts[job->order.items[i].document], {i, i}, true, BW_NO_ID, 0}));
        job->all.items[job->all.count - 1].copies.end++;
    }
    return BAGWISE_OK;
}

static bagwise_status want_if_unplaced(void *all, size_t index, bagwise_text text,
                                       bagwise_scorer *scorer, bagwise_error *error) {
    bagwise_answer answer;
    double familiarity;
    BW_TRY(bagwise_score(scorer, text, &answer, error));
    BW_TRY(bagwise_scorer_familiarity(scorer, &familiarity, error));
    ((distinct *)all)[index].wanted =
        !answer.known || answer.confidence < LEAST_CONFIDENCE || familiarity < LEAST_FAMILIARITY;
    return BAGWISE_OK;
}

/* Wanted texts and the others each have a budget, so that a few among many are all taken. */
static bagwise_status take_sample(finding *job) {
    size_t texts[2] = {0}, bytes[2] = {0};
    for (uint32_t i = 0; i < job->all.count; i++) {
        bool wanted = job->all.items[i].wanted;
        bagwise_text text = job->all.items[i].text;
        if (texts[wanted]++ >= SAMPLE_TEXTS || bytes[wanted] >= SAMPLE_BYTES)
            continue;
        bytes[wanted] += bw_min(text.size, LEADING_BYTES);
        BW_TRY(bw_features_count(&job->features, text, wanted));
        if (wanted)
            BW_NEED(BW_PUSH(job->sample, i));
    }
    return BAGWISE_OK;
}

/* Most of the texts that are new to a model are odd ones out, which need clusters of their own. */
static size_t cluster_count(const finding *job) {
    size_t root = (size_t)sqrt((double)job->sample.count);
    if (job->options.new_to)
        return bw_max(root / 2, 1);
    return job->options.most ? job->options.most : bw_min(2 + root / 4, READABLE_TOPICS);
}

/* A text that shares no feature with another leaves the sample, unless its meaning can place it. */
static bagwise_status make_rows(finding *job) {
    size_t kept = 0;
    for (size_t i = 0; i < job->sample.count; i++) {
        BW_TRY(bw_features_add_row(&job->features, sampled(job, i)->text, &job->rows));
        if (job->features.found.count || (job->options.encoder && job->features.all.count))
            job->sample.items[kept++] = job->sample.items[i];
        else
            job->rows.starts.count--;
    }
    job->sample.count = kept;
    job->k = bw_min(job->k, kept);
    return BAGWISE_OK;
}

/* Sets the last `dimensions` values of each point to its text's vector, less the mean of all. */
static bagwise_status add_meanings(finding *job, const bw_points *points, size_t dimensions,
                                   bagwise_error *error) {
    bagwise_text *texts = bw_arena_allocate(&job->scratch, points->count, sizeof *texts);
    float *vectors = bw_arena_allocate(&job->scratch, points->count * dimensions, sizeof *vectors);
    double *mean = bw_arena_zeroed(&job->scratch, dimensions, sizeof *mean);
    BW_NEED(texts && vectors && mean);
    for (size_t i = 0; i < points->count; i++)
        texts[i] = sampled(job, i)->text;
    BW_TRY(
        bagwise_encode(job->options.encoder, texts, points->count, job->threads, vectors, error));
    for (size_t i = 0; i < points->count * dimensions; i++)
        mean[i % dimensions] += vectors[i] / (double)points->count;
    for (size_t i = 0; i < points->count; i++) {
        double *meaning = points->values + (i + 1) * points->dimensions - dimensions;
        for (size_t j = 0; j < dimensions; j++)
            meaning[j] = vectors[i * dimensions + j] - mean[j];
        bw_set_length(meaning, dimensions, MEANING_WEIGHT);
    }
    return BAGWISE_OK;
}

static bagwise_status cluster(finding *job, uint32_t *clusters, bagwise_error *error) {
    bagwise_encoder *encoder = job->options.encoder;
    size_t axes = bw_min(SPARE_AXES + job->k, MOST_AXES);
    size_t all = axes + (encoder ? bagwise_encoder_spec_of(encoder)->dimensions : 0);
    bw_points points = {bw_arena_allocate(&job->scratch, job->sample.count * all, sizeof(double)),
                        job->sample.count, all};
    BW_NEED(points.values);
    BW_TRY(bw_project_rows(&job->rows, job->features.all.count, axes, &points));
    if (encoder)
        BW_TRY(add_meanings(job, &points, all - axes, error));
    for (size_t i = 0; i < points.count; i++) {
        bw_set_length(points.values + i * all, axes, 1);
        bw_set_length(points.values + i * all, all, 1);
    }
    return bw_k_means(&points, job->k, job->threads, clusters);
}

/* Gives every wanted text the cluster whose profile suits it best. Profiles know only words, so
 * a text whose meaning was clustered stays where it is. */
static bagwise_status place(finding *job, const uint32_t *clusters) {
    size_t width = bw_stretch_count(job->k, BW_EM_LANES) * BW_EM_LANES;
    size_t cells = job->features.all.count * width;
    float *seeds = bw_arena_zeroed(&job->scratch, 2 * cells + width, sizeof(float));
    double *sizes = bw_arena_zeroed(&job->scratch, job->k, sizeof(double));
    job->no_keywords.starts.items =
        bw_arena_zeroed(&job->scratch, job->sample.count + 1, sizeof(uint64_t));
    BW_NEED(seeds && sizes && job->no_keywords.starts.items);
    float *profiles = seeds + cells, *scores = profiles + cells;
    for (size_t i = 0; i < job->sample.count; i++)
        sizes[clusters[i]]++;
    bw_em_problem problem = {job->sample.count, job->features.all.count, job->k,  width,
                             &job->rows,        &job->no_keywords,       clusters};
    if (job->k > 1)
        BW_TRY(bw_em_solve(&problem, seeds, sizes, profiles));
    problem.values = &job->one_row;
    for (size_t i = 0; job->options.encoder && i < job->sample.count; i++)
        sampled(job, i)->cluster = clusters[i];
    for (distinct *each = job->all.items; each < job->all.items + job->all.count; each++) {
        if (!each->wanted || each->cluster != BW_NO_ID)
            continue;
        job->one_row.starts.count = job->one_row.entries.count = 0;
        BW_TRY(bw_features_add_row(&job->features, each->text, &job->one_row));
        bw_em_score(&problem, profiles, 0, scores);
        for (uint32_t c = 0; job->one_row.entries.count && c < job->k; c++)
            if (!c || scores[c] > scores[each->cluster])
                each->cluster = c;
    }
    return BAGWISE_OK;
}

/* Sets the closeness of a cluster's sampled texts. `sum` is scratch space, by feature. */
static void measure_closeness(const finding *job, uint32_t cluster, double *sum) {
    const bw_entry *entries = job->rows.entries.items;
    memset(sum, 0, job->features.all.count * sizeof *sum);
    for (size_t row = 0; row < job->sample.count; row++) {
        if (sampled(job, row)->cluster != cluster)
            continue;
        for (bw_range own = bw_row_of(&job->rows, row); own.first < own.end; own.first++)
            sum[entries[own.first].column] += entries[own.first].value;
    }
    double length = bw_at_least(sqrt(bw_dot(sum, sum, job->features.all.count)), 1e-9);
    for (size_t row = 0; row < job->sample.count; row++) {
        if (sampled(job, row)->cluster != cluster)
            continue;
        double product = 0;
        for (bw_range own = bw_row_of(&job->rows, row); own.first < own.end; own.first++)
            product += entries[own.first].value *
                       (sum[entries[own.first].column] - entries[own.first].value);
        sampled(job, row)->closeness = (float)(product / length);
    }
}

/* Of what is new to a model, only texts that are close to several others stay in a cluster. */
static void drop_loose_texts(const finding *job, uint32_t cluster) {
    size_t close = 0;
    distinct *end = job->all.items + job->all.count;
    for (const distinct *each = job->all.items; each < end; each++)
        close += each->cluster == cluster && each->closeness >= LEAST_CLOSENESS;
    for (distinct *each = job->all.items; each < end; each++)
        if (each->cluster == cluster &&
            (close < SMALLEST_NEW_TOPIC + job->k || each->closeness < LEAST_CLOSENESS))
            each->cluster = BW_NO_ID;
}

static void pick_examples(const finding *job, uint32_t cluster, bagwise_topic *topic) {
    while (topic->example_count < BAGWISE_TOPIC_EXAMPLE_COUNT) {
        distinct *best = NULL;
        for (size_t row = 0; row < job->sample.count; row++) {
            distinct *each = sampled(job, row);
            if (each->cluster == cluster && each->closeness > (best ? best->closeness : -1))
                best = each;
        }
        if (!best)
            return;
        best->closeness = -1;
        topic->examples[topic->example_count++] = job->order.items[best->copies.first].document;
    }
}

static bagwise_status describe(finding *job, uint32_t cluster, bagwise_topics *topics) {
    SCOPED_BLOCK uint32_t *documents =
        bw_allocate_zeroed(job->features.all.count, sizeof *documents);
    BW_NEED(documents);
    bw_group group = {0, documents};
    for (size_t row = 0; row < job->sample.count; row++) {
        if (sampled(job, row)->cluster != cluster)
            continue;
        group.size++;
        for (bw_range own = bw_row_of(&job->rows, row); own.first < own.end; own.first++)
            documents[job->rows.entries.items[own.first].column]++;
    }
    pick_examples(job, cluster, &topics->all[topics->count]);
    return bw_name_topic(&job->features, group, topics->all, topics->count++, &topics->arena);
}

/* Makes topics of the largest clusters. */
static bagwise_status gather(finding *job, bagwise_topics *topics) {
    size_t k = job->k, *documents = bw_arena_allocate(&topics->arena, job->count, sizeof(size_t));
    size_t **next = bw_arena_zeroed(&job->scratch, k, sizeof *next);
    uint32_t *clusters = bw_arena_allocate(&job->scratch, job->count, sizeof *clusters);
    struct ranked {
        uint64_t lack, cluster;
    } *ranked = bw_arena_allocate(&job->scratch, k, sizeof *ranked);
    topics->all = bw_arena_zeroed(&topics->arena, k, sizeof(bagwise_topic));
    BW_NEED(documents && next && clusters && ranked && topics->all);
    for (size_t c = 0; c < k; c++)
        ranked[c] = (struct ranked){job->count, c};
    memset(clusters, 0xFF, job->count * sizeof *clusters);
    for (const distinct *each = job->all.items; each < job->all.items + job->all.count; each++)
        for (size_t i = each->copies.first; each->cluster < k && i < each->copies.end; i++) {
            clusters[job->order.items[i].document] = each->cluster;
            ranked[each->cluster].lack--;
        }
    BW_TRY(bw_sort(ranked, k, sizeof *ranked, 1));
    size_t most = bw_min(k, job->options.most ? job->options.most : READABLE_TOPICS);
    for (size_t i = 0; i < most && ranked[i].lack < job->count; i++) {
        topics->all[i].documents = next[ranked[i].cluster] = documents;
        documents += topics->all[i].document_count = job->count - ranked[i].lack;
        BW_TRY(describe(job, (uint32_t)ranked[i].cluster, topics));
    }
    for (size_t i = 0; i < job->count; i++)
        if (clusters[i] < k && next[clusters[i]])
            *next[clusters[i]]++ = i;
    return BAGWISE_OK;
}

static bagwise_status find_topics(finding *job, bagwise_topics *topics, bagwise_error *error) {
    if (job->options.most > BAGWISE_MAX_TOPICS)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "`topics` can be at most %d",
                       BAGWISE_MAX_TOPICS);
    BW_TRY(bw_features_init(&job->features, error));
    BW_TRY(list_distinct(job, error));
    if (job->options.new_to)
        BW_TRY(bw_score_each(job->options.new_to, BW_TEXTS_IN(job->all.items, job->all.count),
                             job->threads, want_if_unplaced, job->all.items, error));
    BW_TRY(take_sample(job));
    job->k = cluster_count(job);
    bw_features_choose(&job->features, bw_min(MOST_FEATURES, MOST_CELLS / job->k));
    BW_TRY(make_rows(job));
    if (!job->k)
        return BAGWISE_OK;
    uint32_t *clusters = bw_arena_allocate(&job->scratch, job->sample.count, sizeof *clusters);
    double *sum = bw_arena_allocate(&job->scratch, job->features.all.count, sizeof *sum);
    BW_NEED(clusters && sum);
    BW_TRY(cluster(job, clusters, error));
    BW_TRY(place(job, clusters));
    for (uint32_t c = 0; c < job->k; c++) {
        measure_closeness(job, c, sum);
        if (job->options.new_to)
            drop_loose_texts(job, c);
    }
    return gather(job, topics);
}

bagwise_status bagwise_find_topics(const bagwise_text *texts, size_t count,
                                   const bagwise_topic_options *options, unsigned threads,
                                   bagwise_topics **topics, bagwise_error *error) {
    finding job = {.texts = texts,
                   .count = count,
                   .options = options ? *options : (bagwise_topic_options){0},
                   .threads = bw_thread_count(threads)};
    *topics = calloc(1, sizeof **topics);
    bagwise_status status = *topics ? find_topics(&job, *topics, error) : BAGWISE_ERROR_MEMORY;
    if (status != BAGWISE_OK) {
        bagwise_topics_free(*topics);
        *topics = NULL;
    }
    bw_features_release(&job.features);
    bw_arena_release(&job.scratch);
    void *arrays[] = {job.order.items,          job.all.items,          job.sample.items,
                      job.rows.starts.items,    job.rows.entries.items, job.one_row.starts.items,
                      job.one_row.entries.items};
    for (size_t i = 0; i < BW_LENGTH(arrays); i++)
        bw_free(arrays[i]);
    return bw_report(error, status);
}

const bagwise_topic *bagwise_topics_at(const bagwise_topics *topics, size_t index) {
    return index < topics->count ? &topics->all[index] : NULL;
}

void bagwise_topics_free(bagwise_topics *topics) {
    if (topics)
        bw_arena_release(&topics->arena);
    free(topics);
}
