#include "methods/experts/gaussians.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "model/search.h"
#include "text/encoder.h"

enum { FOLDS = BW_GAUSSIAN_FOLDS, BLOCK = 128, POOL_ROUNDS = 2, MOST_POOL_PAIRS = 1 << 20 };

/* A few hundred texts cannot fix a covariance of as many dimensions. So this many texts' worth of
 * a sphere is added to it, and a class's centre starts with one at the centre of all. */
#define SPHERE_TEXTS 600.0
#define CENTRE_TEXTS 1.0

/* The pool's texts that a class attracts count as this part of a text each, and as no more than
 * this many together. So they matter only to classes with few labels. */
#define POOL_SHARE 0.2
#define MOST_FROM_POOL 10.0

const int8_t *bw_find_vector(const bw_vector_table *table, uint64_t hash) {
    uint32_t row = bw_column_find(&table->text, hash);
    return row == BW_NO_ID ? NULL
                           : (const int8_t *)table->values.data +
                                 row * (table->values.count / table->text.count);
}

/* With a 1 after each vector, a sum of vectors ends in their count. */
typedef struct fitting {
    const bagwise_model *model;
    const uint8_t *folds;
    size_t dimensions, width, classes;
    double *class_texts;
    double *moments; /* of each fold, and last of the keywords */
    double *functions;
} fitting;

/* Moments are the lower triangle of the sum of x x', and then each class's sum of x. */
static size_t moments_size(const fitting *job) {
    return (job->width + job->classes) * job->width;
}

/* ---- Adding up ---- */

/* As with a term, a class of fewer than `min-df` texts is ignored. Its centre would give them away
 * in an export. */
static bool add_to_classes(const fitting *job, const bw_sample_table *table, size_t text,
                           const double *unit, double *sums) {
    const bw_settings *settings = &job->model->settings;
    bw_range votes = bw_range_at(&table->first_vote, text);
    double documents = 0;
    for (size_t i = votes.first; i < votes.end; i++)
        documents += (double)bw_at(&table->vote_documents, i);
    documents = bw_at_least(settings->tags ? (double)bw_at(&table->copies, text) : documents, 1);
    bool counts = settings->tags;
    for (size_t i = votes.first; i < votes.end; i++) {
        size_t class_id = bw_at(&table->vote_class, i);
        if (table == &job->model->tables.sample &&
            job->class_texts[class_id] < (double)settings->min_df)
            continue;
        bw_add_scaled(sums + class_id * job->width, unit,
                      (double)bw_at(&table->vote_documents, i) / documents, job->width);
        counts = true;
    }
    return counts;
}

/* `block` has a row for each dimension, and a text in each of its first `count` columns. */
static void add_block(size_t width, const double *block, size_t count, double *products) {
    for (size_t i = 0; count && i < width; i++)
        for (size_t j = 0; j <= i; j++)
            products[i * width + j] += bw_dot(block + i * BLOCK, block + j * BLOCK, count);
}

static bagwise_status add_fold(void *context, bw_task task) {
    size_t fold = task.number;
    const fitting *job = context;
    const bw_tables *tables = &job->model->tables;
    const bw_sample_table *table = fold < FOLDS ? &tables->sample : &tables->keywords;
    size_t width = job->width, count = 0;
    double *moments = job->moments + fold * moments_size(job);
    SCOPED_BLOCK double *unit = bw_allocate((1 + BLOCK) * width, sizeof *unit);
    BW_NEED(unit);
    double *block = unit + width;
    for (size_t text = 0; text < table->hash.count; text++) {
        const int8_t *vector = bw_find_vector(
            &tables->vectors[fold < FOLDS ? BW_LABELLED : BW_KEYWORDS], bw_at(&table->hash, text));
        if (!vector || (fold < FOLDS && job->folds[text] != fold))
            continue;
        bw_unit_vector(vector, job->dimensions, unit);
        if (!add_to_classes(job, table, text, unit, moments + width * width))
            continue;
        for (size_t i = 0; i < width; i++)
            block[i * BLOCK + count] = unit[i];
        if (++count == BLOCK)
            add_block(width, block, count, moments);
        count %= BLOCK;
    }
    add_block(width, block, count, moments);
    return BAGWISE_OK;
}

/* ---- Solving ---- */

/* The Gaussians of some of the folds. */
typedef struct solving {
    const fitting *job;
    double *factor;           /* the products at first, and then the covariance's Cholesky factor */
    double *sums, *attracted; /* by class: of its labelled texts, and of the pool's */
    double *mean, *unit;
    double *functions;
} solving;

/* Takes the scatter of one mean out of the products. */
static void centre_on(const solving *self, const double *sum) {
    size_t dimensions = self->job->dimensions;
    for (size_t i = 0; sum[dimensions] > 0 && i < dimensions; i++)
        bw_add_scaled(self->factor + i * self->job->width, sum, -sum[i] / sum[dimensions], i + 1);
}

/* Tags overlap, so a tagger's scatter is about the mean of all texts, and not within classes. */
static void factor_covariance(const solving *self) {
    const fitting *job = self->job;
    size_t dimensions = job->dimensions, width = job->width;
    const double *all = self->factor + dimensions * width;
    double texts = all[dimensions];
    bw_add_scaled(self->mean, all, 1 / bw_at_least(texts, 1), dimensions);
    double sphere =
        bw_at_least(1 - bw_dot(self->mean, self->mean, dimensions), 1e-4) / (double)dimensions;
    if (job->model->settings.tags)
        centre_on(self, all);
    else
        for (size_t i = 0; i < job->classes; i++)
            centre_on(self, self->sums + i * width);
    for (size_t i = 0; i < dimensions; i++) {
        double *row = self->factor + i * width;
        row[i] += SPHERE_TEXTS * sphere;
        for (size_t j = 0; j <= i; j++) {
            const double *above = self->factor + j * width;
            double rest = row[j] / (texts + SPHERE_TEXTS) - bw_dot(row, above, j);
            row[j] = j < i ? rest / above[j] : sqrt(bw_at_least(rest, 1e-12));
        }
    }
}

/* Replaces v with covariance^-1 v, and returns v' covariance^-1 v. */
static double divide_by_covariance(const solving *self, double *v) {
    size_t dimensions = self->job->dimensions, width = self->job->width;
    for (size_t i = 0; i < dimensions; i++)
        v[i] = (v[i] - bw_dot(self->factor + i * width, v, i)) / self->factor[i * width + i];
    double squares = bw_dot(v, v, dimensions);
    for (size_t i = dimensions; i--;) {
        v[i] /= self->factor[i * width + i];
        bw_add_scaled(v, self->factor + i * width, -v[i], i);
    }
    return squares;
}

/* With d from the mean m to the class's centre, and C the covariance, the log-likelihood ratio of
 * the class to a Gaussian at m is  (x - m - d / 2)' C^-1 d. */
static void describe_class(const solving *self, size_t class_id) {
    size_t dimensions = self->job->dimensions, width = self->job->width;
    const double *sum = self->sums + class_id * width, *more = self->attracted + class_id * width;
    double *ratio = self->functions + 2 * class_id * width, *centre = ratio + width;
    double share = fmin(POOL_SHARE, MOST_FROM_POOL / bw_at_least(more[dimensions], 1));
    double texts = sum[dimensions] + share * more[dimensions];
    for (size_t i = 0; i < dimensions; i++) {
        ratio[i] = (sum[i] + share * more[i] - texts * self->mean[i]) / (texts + CENTRE_TEXTS);
        centre[i] = self->mean[i] + ratio[i];
    }
    double length = sqrt(bw_at_least(bw_dot(centre, centre, dimensions), 1e-12));
    double distance = divide_by_covariance(self, ratio), scale = 1, midway = 0.5;
    if (self->job->model->settings.tags) {
        /* A tag that a share p of the texts have is set against the rest, which lie at
         * -d p / (1 - p). Sherman and Morrison's formula takes its own scatter out of C. */
        double p = texts / (self->factor[width * width - 1] + CENTRE_TEXTS), odds = p / (1 - p);
        scale = (1 + odds) / bw_at_least(1 - odds * distance, 0.1);
        midway = (1 - odds) / 2;
    }
    ratio[dimensions] = -scale * (bw_dot(ratio, self->mean, dimensions) + midway * distance);
    for (size_t i = 0; i < dimensions; i++) {
        ratio[i] *= scale;
        centre[i] /= length;
    }
}

/* Gives each of the pool's texts to its likeliest class. */
static void attract_pool(const solving *self) {
    const fitting *job = self->job;
    const bw_vector_table *pool = &job->model->tables.vectors[BW_UNLABELLED];
    memset(self->attracted, 0, job->classes * job->width * sizeof(double));
    for (size_t row = 0; row < bw_min(pool->text.count, MOST_POOL_PAIRS / job->classes); row++) {
        bw_unit_vector((const int8_t *)pool->values.data + row * job->dimensions, job->dimensions,
                       self->unit);
        size_t best = 0;
        double highest = -INFINITY;
        for (size_t class_id = 0; class_id < job->classes; class_id++) {
            double ratio =
                bw_dot(self->functions + 2 * class_id * job->width, self->unit, job->width);
            best = ratio > highest ? class_id : best;
            highest = bw_at_least(ratio, highest);
        }
        bool has_centre = self->sums[best * job->width + job->dimensions] > 0;
        bw_add_scaled(self->attracted + best * job->width, self->unit, has_centre, job->width);
    }
}

static bagwise_status solve_without(void *context, bw_task task) {
    size_t fold = task.number;
    const fitting *job = context;
    size_t width = job->width, size = moments_size(job);
    if (fold < FOLDS && !memchr(job->folds, (int)fold, job->model->tables.sample.hash.count))
        return BAGWISE_OK;
    SCOPED_BLOCK double *block =
        bw_allocate_zeroed(size + (2 + job->classes) * width, sizeof *block);
    BW_NEED(block);
    solving self = {job,
                    .factor = block,
                    .sums = block + width * width,
                    .mean = block + size,
                    .unit = block + size + width,
                    .attracted = block + size + 2 * width,
                    .functions =
                        job->functions + fold * bw_gaussians_size(job->classes, job->dimensions)};
    for (size_t other = 0; other <= FOLDS; other++)
        bw_add_scaled(block, job->moments + other * size, other != fold || other == FOLDS, size);
    factor_covariance(&self);
    bool uses_pool = !job->model->settings.tags && job->model->tables.pool.hash.count;
    for (int round = 0; round <= (uses_pool ? POOL_ROUNDS : 0); round++) {
        if (round)
            attract_pool(&self);
        for (size_t class_id = 0; class_id < job->classes; class_id++)
            describe_class(&self, class_id);
    }
    return BAGWISE_OK;
}

bagwise_status bw_fit_gaussians(const bagwise_model *draft, const uint8_t *folds, unsigned threads,
                                double *functions, bagwise_error *error) {
    size_t dimensions = bagwise_encoder_spec_of(bagwise_model_encoder(draft))->dimensions;
    fitting job = {draft, folds, dimensions, dimensions + 1, .classes = draft->classes};
    job.functions = functions;
    SCOPED_BLOCK double *block =
        bw_allocate_zeroed(job.classes + (FOLDS + 1) * moments_size(&job), sizeof(double));
    BW_NEED(job.class_texts = block);
    job.moments = block + job.classes;
    for (size_t i = 0; i < draft->tables.sample.vote_class.count; i++)
        job.class_texts[bw_at(&draft->tables.sample.vote_class, i)]++;
    BW_TRY(bw_parallel(threads, FOLDS + 1, 1, add_fold, &job, error));
    return bw_parallel(threads, FOLDS + 1, 1, solve_without, &job, error);
}
