/* Trying the sample's texts as if they were new, to fit the blend and learn how good it is. */
#include "base/error.h"
#include "base/parallel.h"
#include "base/sort.h"
#include "methods/auto/blend.h"
#include "methods/auto/newton.h"
#include "score/scorer.h"

/* With many classes fewer texts are tried, so that the opinions stay within 64 MiB. */
enum { MAX_TEXT_CLASSES = 1 << 20, STRETCH = 16 };

typedef struct tester {
    bagwise_scorer *scorer;
    uint32_t *numbers; /* the scorer's, for the model's tokens; 0 until met */
} tester;

typedef struct fitting {
    bagwise_model *draft;
    bw_pool pool;
    bw_cases cases;
    size_t *texts; /* each case's place in the sample */
    tester testers[BW_MAX_THREADS];
} fitting;

/* A text that is all of some class could never be labelled rightly without itself. */
static bool is_fair_test(const bagwise_model *draft, bw_range votes) {
    const bw_sample_table *sample = &draft->tables.sample;
    for (size_t i = votes.first; i < votes.end; i++)
        if ((double)bw_at(&sample->vote_documents, i) <
            draft->class_documents[bw_at(&sample->vote_class, i)])
            return true;
    return false;
}

static bagwise_status choose_cases(fitting *job) {
    const bw_sample_table *sample = &job->draft->tables.sample;
    size_t classes = job->draft->classes, size = BW_PARAMETERS * classes;
    size_t most = classes < 2 ? 0 : bw_min(sample->hash.count, MAX_TEXT_CLASSES / classes);
    bw_cases *cases = &job->cases;
    *cases = (bw_cases){sample, bw_pool_zeroed(&job->pool, most, sizeof(bw_case)), 0, classes};
    float *opinions = bw_pool_keep(&job->pool, bw_allocate(most * size, sizeof *opinions));
    job->texts = bw_pool_zeroed(&job->pool, most, sizeof *job->texts);
    BW_NEED(cases->items && opinions && job->texts);
    for (size_t text = 0; text < sample->hash.count && cases->count < most; text++) {
        bw_range votes = bw_range_at(&sample->first_vote, text);
        if (!is_fair_test(job->draft, votes))
            continue;
        cases->items[cases->count] =
            (bw_case){opinions + cases->count * size, votes,
                      bw_at_least((double)bw_at(&sample->copies, text), 1), false};
        job->texts[cases->count++] = text;
    }
    return BAGWISE_OK;
}

static bagwise_status load_text(const tester *self, const bw_tables *tables, size_t text) {
    bw_analyzer *analyzer = &self->scorer->analyzer;
    bw_range span = bw_range_at(&tables->sample.first_token, text);
    BW_NEED(BW_RESERVE(analyzer->tokens, span.end - span.first + 2));
    uint32_t *tokens = analyzer->tokens.items;
    *tokens++ = BW_EDGE;
    for (size_t i = span.first; i < span.end; i++) {
        size_t token = bw_at(&tables->sample.tokens, i);
        if (!self->numbers[token])
            BW_TRY(bw_lexicon_add(&analyzer->lexicon, bw_string_at(&tables->tokens, token),
                                  &self->numbers[token]));
        *tokens++ = self->numbers[token];
    }
    *tokens++ = BW_EDGE;
    analyzer->tokens.count = (size_t)(tokens - analyzer->tokens.items);
    return bw_bag_fill(&self->scorer->bag, analyzer);
}

static bagwise_status try_case(const fitting *job, const tester *self, size_t index) {
    const bw_tables *tables = &job->draft->tables;
    bw_case *item = &job->cases.items[index];
    bw_trial *trial = &self->scorer->trial;
    BW_TRY(load_text(self, tables, job->texts[index]));
    BW_TRY(bw_trial_begin(self->scorer));
    trial->copies = item->copies;
    for (size_t i = item->votes.first; i < item->votes.end; i++)
        trial->votes[bw_at(&tables->sample.vote_class, i)] =
            (double)bw_at(&tables->sample.vote_documents, i);
    BW_TRY(bw_trial_run(self->scorer));
    item->bare = trial->bare;
    for (size_t i = 0; i < BW_PARAMETERS * job->cases.classes; i++)
        item->opinions[i] = (float)trial->opinions[i];
    return BAGWISE_OK;
}

static bagwise_status try_stretch(void *context, size_t task, unsigned worker,
                                  bagwise_error *error) {
    fitting *job = context;
    tester *self = &job->testers[worker];
    if (!self->scorer) {
        BW_TRY(bagwise_scorer_new(job->draft, &self->scorer, error));
        BW_NEED(self->numbers =
                    bw_pool_zeroed(&self->scorer->pool, bw_string_count(&job->draft->tables.tokens),
                                   sizeof(uint32_t)));
    }
    bw_range stretch = bw_stretch_at(job->cases.count, STRETCH, task);
    for (size_t i = stretch.first; i < stretch.end; i++)
        BW_TRY(try_case(job, self, i));
    return BAGWISE_OK;
}

typedef struct outcome {
    uint64_t doubt; /* sorts the most confident first */
    double confidence, credit;
} outcome;

/* Counts the case for each of its classes. Its credit is the share of its copies that agree. */
static outcome judge_case(const fitting *job, const bw_case *item, const double *probabilities,
                          uint64_t *trials, uint64_t *successes) {
    const bw_sample_table *sample = job->cases.sample;
    size_t best = 0;
    for (size_t class_id = 1; class_id < job->cases.classes; class_id++)
        best = probabilities[class_id] > probabilities[best] ? class_id : best;
    double agreeing = 0;
    for (size_t i = item->votes.first; i < item->votes.end; i++)
        if (bw_at(&sample->vote_class, i) == best)
            agreeing = (double)bw_min(bw_at(&sample->vote_documents, i), (size_t)item->copies);
    for (size_t i = item->votes.first; i < item->votes.end; i++) {
        size_t class_id = bw_at(&sample->vote_class, i);
        trials[class_id]++;
        successes[class_id] += class_id == best || agreeing == item->copies;
    }
    return (outcome){~bw_bits_of(probabilities[best]), probabilities[best],
                     agreeing / item->copies};
}

static bagwise_status record_outcomes(fitting *job, const double *parameters,
                                      const double *biases) {
    bagwise_model *draft = job->draft;
    size_t count = job->cases.count, classes = draft->classes;
    outcome *outcomes = bw_pool_zeroed(&job->pool, count, sizeof *outcomes);
    double *bases = bw_pool_zeroed(&job->pool, (3 + BW_PARAMETERS) * classes, sizeof *bases);
    uint64_t *trials = bw_pool_zeroed(&draft->pool, 2 * classes, sizeof *trials);
    double *confidences = bw_pool_zeroed(&draft->pool, 2 * count, sizeof *confidences);
    BW_NEED(outcomes && bases && trials && confidences);
    double *scores = bases + classes, *probabilities = scores + classes;
    double *opinions = probabilities + classes, *credits = confidences + count;
    for (size_t class_id = 0; class_id < classes; class_id++)
        bases[class_id] = biases[class_id] + bw_prior_shift(draft, class_id);
    for (size_t i = 0; i < count; i++) {
        bw_score_case(&job->cases, i, parameters, bases, opinions, scores);
        if (job->cases.items[i].bare)
            bw_score_bare(draft, opinions, scores);
        bw_softmax(scores, probabilities, classes);
        outcomes[i] =
            judge_case(job, &job->cases.items[i], probabilities, trials, trials + classes);
    }
    BW_TRY(bw_sort(outcomes, count, sizeof *outcomes, 1));
    for (size_t i = 0; i < count; i++) {
        confidences[i] = outcomes[i].confidence;
        credits[i] = outcomes[i].credit;
    }
    bw_derived_table *derived = &draft->tables.derived;
    derived->trial_confidence = BW_COLUMN(confidences, count);
    derived->trial_credit = BW_COLUMN(credits, count);
    derived->class_trials = BW_COLUMN(trials, classes);
    derived->class_successes = BW_COLUMN(trials + classes, classes);
    return BAGWISE_OK;
}

static bagwise_status fit(fitting *job, double *biases, unsigned threads, bagwise_error *error) {
    double *parameters = bw_pool_zeroed(&job->draft->pool, BW_PARAMETERS, sizeof *parameters);
    BW_NEED(parameters);
    for (size_t i = 0; i < BW_EXPERTS; i++)
        parameters[i] = bw_experts[i].start;
    parameters[BW_PRIOR] = BW_PRIOR_START;
    job->draft->tables.derived.parameters = BW_COLUMN(parameters, BW_PARAMETERS);
    BW_TRY(choose_cases(job));
    BW_TRY(
        bw_parallel(threads, bw_stretch_count(job->cases.count, STRETCH), try_stretch, job, error));
    if (job->cases.count)
        BW_TRY(bw_minimise(&job->cases, parameters, biases));
    return record_outcomes(job, parameters, biases);
}

bagwise_status bw_blend_fit(bagwise_model *draft, double *biases, unsigned threads,
                            bagwise_error *error) {
    fitting job = {.draft = draft};
    bagwise_status status = fit(&job, biases, threads, error);
    for (size_t worker = 0; worker < BW_MAX_THREADS; worker++)
        bagwise_scorer_free(job.testers[worker].scorer);
    bw_pool_release(&job.pool);
    return status;
}
