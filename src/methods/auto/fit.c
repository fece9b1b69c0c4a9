#include "methods/auto/fit.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "methods/auto/newton.h"
#include "methods/auto/pool.h"

enum {
    /* Leaving a text out takes time for every class, and a worker memory for every class. */
    MAX_TEXT_CLASSES = 1 << 27,
    MAX_WORKER_CLASSES = 1 << 18,
    /* Of a case's classes, the most that are its own, and those kept for being the likeliest. */
    MAX_OWN = 16,
    LEADERS = 16
};

typedef struct fitter {
    bw_pool pool;
    bw_opinions *opinions;
    double *scores, *chances; /* by class */
} fitter;

typedef struct fitting {
    const bagwise_model *model;
    bw_pool pool;
    const double *weights;
    const float *pool_opinions; /* see bw_derive_hints */
    size_t *texts;              /* each case's place in the sample */
    bw_case *cases;
    size_t count;
    fitter workers[BW_SAMPLE_WORKERS];
} fitting;

/* A text that is all of some class could never be labelled rightly without itself. */
static bool is_fair_test(const bagwise_model *model, size_t text) {
    const bw_sample_table *sample = &model->tables.sample;
    bw_range labels = bw_range_at(&sample->first_vote, text);
    for (size_t i = labels.first; i < labels.end; i++)
        if ((double)bw_at(&sample->vote_documents, i) <
            model->class_documents[bw_at(&sample->vote_class, i)])
            return true;
    return false;
}

static bagwise_status choose_cases(fitting *job) {
    const bagwise_model *model = job->model;
    size_t sampled = model->tables.sample.hash.count, width = bw_min(model->classes, BW_MAX_RIVALS);
    size_t most = model->classes < 2 ? 0 : bw_min(sampled, MAX_TEXT_CLASSES / model->classes);
    size_t reals = (2 + BW_EXPERTS) * width;
    job->texts = bw_pool_zeroed(&job->pool, most, sizeof *job->texts);
    job->cases = bw_pool_zeroed(&job->pool, most, sizeof *job->cases);
    uint32_t *classes = bw_pool_keep(&job->pool, bw_allocate(most * width, sizeof *classes));
    float *block = bw_pool_keep(&job->pool, bw_allocate(most * reals, sizeof *block));
    BW_NEED(job->texts && job->cases && classes && block);
    for (size_t text = 0; text < sampled && job->count < most; text++) {
        if (!is_fair_test(model, text))
            continue;
        float *own = block + job->count * reals;
        job->cases[job->count] = (bw_case){.classes = classes + job->count * width,
                                           .documents = own,
                                           .offsets = own + width,
                                           .opinions = own + 2 * width};
        job->texts[job->count++] = text;
    }
    return BAGWISE_OK;
}

static void add_rival(bw_case *item, size_t class_id, double offset) {
    item->offsets[item->count] = (float)offset;
    item->classes[item->count++] = (uint32_t)class_id;
}

#define TAKEN (-INFINITY)

static void add_leaders(bw_case *item, double *scores, size_t classes) {
    size_t leaders[LEADERS + 1], count = 0;
    for (size_t class_id = 0; class_id < classes; class_id++) {
        size_t place = count;
        for (; place && scores[class_id] > scores[leaders[place - 1]]; place--)
            leaders[place] = leaders[place - 1];
        leaders[place] = class_id;
        count += count < LEADERS;
    }
    for (size_t i = 0; i < count; i++) {
        add_rival(item, leaders[i], 0);
        scores[leaders[i]] = TAKEN;
    }
}

/* Thousands of unlikely classes can together outweigh the best, so a few are drawn to stand for
 * them: at even steps through their probabilities, each weighted by the inverse of its chance. */
static void add_drawn(bw_case *item, const fitter *self, size_t classes, uint64_t hash) {
    double draws = (double)(BW_MAX_RIVALS - item->count);
    double next = (double)(hash * BW_GOLDEN_RATIO >> 11) * 0x1p-53, passed = 0;
    bw_softmax(self->scores, self->chances, classes);
    for (size_t class_id = 0; class_id < classes && item->count < BW_MAX_RIVALS; class_id++) {
        double chance = draws * self->chances[class_id];
        passed += chance < 1 ? chance : 1;
        if (passed > next) {
            add_rival(item, class_id, chance < 1 ? -bw_log(chance) : 0);
            next++;
        }
    }
}

static void choose_rivals(const fitting *job, const fitter *self, size_t index) {
    const bw_sample_table *sample = &job->model->tables.sample;
    size_t classes = job->model->classes, text = job->texts[index];
    bw_case *item = &job->cases[index];
    bw_blend_opinions(self->opinions, job->weights, self->scores);
    bw_range labels = bw_range_at(&sample->first_vote, text);
    for (size_t i = labels.first; i < labels.end && item->count < MAX_OWN; i++) {
        size_t class_id = bw_at(&sample->vote_class, i);
        if (self->scores[class_id] == TAKEN)
            continue;
        item->documents[item->own++] = (float)bw_at(&sample->vote_documents, i);
        add_rival(item, class_id, 0);
        self->scores[class_id] = TAKEN;
    }
    item->copies = (float)bw_max(bw_at(&sample->copies, text), 1);
    if (classes > BW_MAX_RIVALS) {
        add_leaders(item, self->scores, classes);
        add_drawn(item, self, classes, bw_at(&sample->hash, text));
        return;
    }
    for (size_t class_id = 0; class_id < classes; class_id++)
        if (self->scores[class_id] != TAKEN)
            add_rival(item, class_id, 0);
}

static bagwise_status fill_case(void *context, size_t index, unsigned worker, bw_left_out *text) {
    fitting *job = context;
    fitter *self = &job->workers[worker];
    size_t classes = job->model->classes;
    if (!self->opinions) {
        BW_NEED(self->scores = bw_pool_zeroed(&self->pool, 2 * classes, sizeof(double)));
        self->chances = self->scores + classes;
        BW_TRY(bw_opinions_new(job->model, &self->pool, &self->opinions));
    }
    BW_TRY(bw_gather_opinions(self->opinions, text));
    for (size_t class_id = 0; job->pool_opinions && class_id < classes; class_id++) {
        double opinion = job->pool_opinions[job->texts[index] * classes + class_id];
        self->opinions->of_class[class_id * BW_EXPERTS + BW_POOL_EXPERT] = opinion;
        text->has_evidence |= opinion != 0;
    }
    choose_rivals(job, self, index);
    bw_case *item = &job->cases[index];
    item->has_evidence = text->has_evidence;
    for (size_t i = 0; i < item->count; i++)
        for (size_t id = 0; id < BW_EXPERTS; id++)
            item->opinions[id * item->count + i] =
                (float)self->opinions->of_class[(size_t)item->classes[i] * BW_EXPERTS + id];
    return BAGWISE_OK;
}

typedef struct outcome {
    uint64_t doubt; /* sorts the most confident first */
    double confidence, credit;
} outcome;

/* Counts the case for each of its classes. Its credit is the share of its copies that agree. */
static outcome judge_case(const fitting *job, const bw_case *item, const double *bases,
                          uint64_t *tested, uint64_t *right) {
    double scores[BW_MAX_RIVALS], probabilities[BW_MAX_RIVALS];
    bw_score_case(item, job->weights, bases, scores);
    for (size_t i = 0; !item->has_evidence && i < item->count; i++)
        scores[i] = item->offsets[i] + (job->model->settings.uniform_prior
                                            ? 0
                                            : item->opinions[BW_PRIOR_EXPERT * item->count + i]);
    bw_softmax(scores, probabilities, item->count);
    size_t best = 0;
    for (size_t i = 1; i < item->count; i++)
        if (item->offsets[i] == 0 &&
            (scores[i] > scores[best] ||
             (scores[i] == scores[best] && item->classes[i] < item->classes[best])))
            best = i;
    double credit = best < item->own ? fmin(item->documents[best] / item->copies, 1) : 0;
    for (size_t i = 0; i < item->own; i++) {
        tested[item->classes[i]]++;
        right[item->classes[i]] += i == best || credit == 1;
    }
    return (outcome){~bw_bits_of(probabilities[best]), probabilities[best], credit};
}

static bagwise_status record_outcomes(fitting *job, bagwise_model *draft, const double *biases) {
    size_t count = job->count, classes = draft->classes;
    outcome *outcomes = bw_pool_zeroed(&job->pool, count, sizeof *outcomes);
    double *bases = bw_pool_zeroed(&job->pool, classes, sizeof *bases);
    uint64_t *tested = bw_pool_zeroed(&draft->pool, 2 * classes, sizeof *tested);
    double *confidences = bw_pool_zeroed(&draft->pool, 2 * count, sizeof *confidences);
    BW_NEED(outcomes && bases && tested && confidences);
    double *credits = confidences + count;
    for (size_t class_id = 0; class_id < classes; class_id++)
        bases[class_id] = biases[class_id] + bw_prior_shift(draft, class_id);
    for (size_t i = 0; i < count; i++)
        outcomes[i] = judge_case(job, &job->cases[i], bases, tested, tested + classes);
    BW_TRY(bw_sort(outcomes, count, sizeof *outcomes, 1));
    for (size_t i = 0; i < count; i++) {
        confidences[i] = outcomes[i].confidence;
        credits[i] = outcomes[i].credit;
    }
    bw_derived_table *derived = &draft->tables.derived;
    derived->trial_confidence = BW_COLUMN(confidences, count);
    derived->trial_credit = BW_COLUMN(credits, count);
    derived->class_trials = BW_COLUMN(tested, classes);
    derived->class_successes = BW_COLUMN(tested + classes, classes);
    return BAGWISE_OK;
}

static bagwise_status fit(fitting *job, bagwise_model *draft, double *biases, unsigned threads,
                          bagwise_error *error) {
    double *weights = bw_pool_zeroed(&draft->pool, BW_EXPERTS, sizeof *weights);
    BW_NEED(job->weights = weights);
    for (size_t id = 0; id < BW_EXPERTS; id++)
        weights[id] = bw_experts[id].start;
    draft->tables.derived.parameters = BW_COLUMN(weights, BW_EXPERTS);
    BW_TRY(bw_derive_hints(draft, threads, &job->pool_opinions, error));
    weights[BW_POOL_EXPERT] *= job->pool_opinions != NULL;
    weights[BW_KEYWORD_EXPERT] *= draft->tables.keywords.hash.count > 0;
    BW_TRY(choose_cases(job));
    threads = (unsigned)bw_min(bw_thread_count(threads), MAX_WORKER_CLASSES / draft->classes);
    BW_TRY(bw_leave_out_sampled(draft, job->texts, job->count, threads, fill_case, job, error));
    if (job->count)
        BW_TRY(bw_minimise(job->cases, job->count, draft->classes, weights, biases));
    return record_outcomes(job, draft, biases);
}

bagwise_status bw_auto_fit(bagwise_model *draft, double *biases, unsigned threads,
                           bagwise_error *error) {
    fitting job = {.model = draft};
    bagwise_status status = fit(&job, draft, biases, threads, error);
    for (size_t worker = 0; worker < BW_SAMPLE_WORKERS; worker++)
        bw_pool_release(&job.workers[worker].pool);
    bw_pool_release(&job.pool);
    return status;
}
