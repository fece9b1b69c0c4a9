/* Leaving out the sample's texts, as the cases that the blend is fitted to and judged by. */
#include "base/error.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "base/scope.h"
#include "base/sort.h"
#include "methods/auto/fit.h"
#include "methods/confidence.h"
#include "methods/near_copies.h"
#include "methods/selection.h"

enum {
    /* Long texts are dear to leave out, and past both of these the fit gains nothing. */
    ENOUGH_TEXTS = 1500,
    ENOUGH_TOKENS = 500000,
    /* What has only a weight or two to fit gets this part of those. */
    LESSER_PARTS = 4,
    /* A text takes time for every class, and a worker memory for every class and token. */
    MAX_TEXT_CLASSES = 1 << 24,
    MAX_WORKER_CLASSES = 1 << 18,
    MAX_WORKERS = 8,
    MAX_CANDIDATES = 1 << 18, /* of all the cases of a kind */
    RIVALS = 32,              /* the classes that a case keeps besides its own */
    LEADERS = 16,             /* the rivals that are kept for being the likeliest */
    TASK_CASES = 16
};

typedef struct gatherer {
    bw_arena arena;
    bw_query query;
    bw_left_out text;
    bw_panel panel;
    double *scores, *chances; /* by class */
    bw_opinion opinions[BW_EXPERTS];
} gatherer;

typedef struct gathering {
    bw_fit *fit;
    const bw_sample_table *sample;
    const bw_range *twins;
    bw_selection selection;
    bw_range cases; /* those in hand */
    gatherer workers[MAX_WORKERS];
} gathering;

/* ---- A case's candidates ---- */

#define TAKEN (-INFINITY)

static void add_candidate(bw_case *item, double *scores, size_t class_id, double importance) {
    item->candidates[item->count++] =
        (bw_candidate){.class_id = (uint32_t)class_id, .importance = (float)importance};
    scores[class_id] = TAKEN;
}

/* A class that has no other documents could never be given, which is no fault of the blend. */
static void add_own_classes(const gathering *job, const gatherer *self, bw_case *item) {
    const bagwise_model *model = job->fit->draft;
    double copies = bw_at_least((double)bw_at(&job->sample->copies, item->text), 1);
    bool is_fair = model->settings.tags;
    for (bw_range votes = bw_range_at(&job->sample->first_vote, item->text);
         votes.first < votes.end && item->own < BW_MAX_CANDIDATES - RIVALS; votes.first++) {
        size_t class_id = bw_at(&job->sample->vote_class, votes.first);
        if (self->scores[class_id] == TAKEN)
            continue;
        bool remains = model->class_documents[class_id] - self->text.class_shares[class_id] > 0.5;
        is_fair |= remains;
        add_candidate(item, self->scores, class_id, remains || !model->settings.tags);
        item->candidates[item->own++].truth =
            (float)fmin((double)bw_at(&job->sample->vote_documents, votes.first) / copies, 1);
    }
    item->weight *= is_fair;
}

static void add_leaders(bw_case *item, double *scores, size_t classes) {
    size_t leaders[LEADERS + 1], count = 0;
    for (size_t class_id = 0; class_id < classes; class_id++) {
        size_t place = count;
        for (; place && scores[class_id] > scores[leaders[place - 1]]; place--)
            leaders[place] = leaders[place - 1];
        leaders[place] = class_id;
        count += count < LEADERS;
    }
    for (size_t i = 0; i < count; i++)
        add_candidate(item, scores, leaders[i], 1);
}

/* Thousands of unlikely classes can together outweigh the best, so a few are drawn to stand for
 * them: at even steps through their probabilities, each weighted by the inverse of its chance. */
static void add_drawn(bw_case *item, const gatherer *self, size_t classes, uint64_t hash) {
    double next = (double)(hash * BW_GOLDEN_RATIO >> 11) * 0x1p-53, passed = 0;
    bw_softmax(self->scores, self->chances, classes);
    for (size_t class_id = 0; class_id < classes && item->count < item->own + RIVALS; class_id++) {
        double chance = (RIVALS - LEADERS) * self->chances[class_id];
        chance = chance < 1 ? chance : 1;
        passed += chance;
        if (passed > next) {
            add_candidate(item, self->scores, class_id, 1 / chance);
            next++;
        }
    }
}

static void choose_candidates(const gathering *job, const gatherer *self, bw_case *item) {
    size_t classes = job->fit->draft->classes;
    add_own_classes(job, self, item);
    if (classes > item->own + RIVALS) {
        add_leaders(item, self->scores, classes);
        add_drawn(item, self, classes, bw_at(&job->sample->hash, item->text));
        return;
    }
    for (size_t class_id = 0; class_id < classes; class_id++)
        if (self->scores[class_id] != TAKEN)
            add_candidate(item, self->scores, class_id, 1);
}

/* ---- Leaving a text out ---- */

static bagwise_status start_worker(const bw_fit *fit, gatherer *self, bagwise_error *error) {
    size_t classes = fit->draft->classes;
    bw_terms *terms;
    BW_TRY(bw_query_init(&self->query, fit->draft, error));
    BW_TRY(bw_terms_new(fit->draft, &self->arena, &terms));
    BW_TRY(bw_left_out_init(&self->text, &self->query, terms));
    BW_NEED(self->scores =
                bw_arena_allocate(&self->arena, (2 + BW_EXPERTS) * classes, sizeof(double)));
    self->chances = self->scores + classes;
    for (size_t i = 0; i < BW_EXPERTS; i++)
        self->opinions[i] =
            (bw_opinion){fit->states[i], .of_class = self->chances + (1 + i) * classes};
    BW_TRY(bw_panel_init(&self->panel, fit->blend.head->panel, fit->draft, &self->arena, error));
    self->panel.classes.is_rough = true;
    return BAGWISE_OK;
}

/* As a new text, all its copies come out. As a repeat only one does: one with its commonest label,
 * and with any that all copies have. */
static bagwise_status leave_out(const gathering *job, gatherer *self, size_t place,
                                bw_text_kind kind, bw_company company) {
    const bw_sample_table *sample = job->sample;
    bw_left_out *text = &self->text;
    bool is_repeat = kind == BW_REPEAT;
    uint64_t copies = bw_max(bw_at(&sample->copies, place), 1), most = 0;
    BW_TRY(bw_query_read_kept(&self->query, &sample->tokens,
                              bw_range_at(&sample->first_token, place)));
    BW_TRY(bw_bag_fill(&self->query.bag, &self->query.analyzer));
    bw_left_out_reset(text, is_repeat ? 1 : (double)copies);
    text->sampled = place;
    text->twins = company == BW_WITH_TEMPLATE ? job->twins[place] : (bw_range){0, 0};
    size_t commonest = 0;
    for (bw_range votes = bw_range_at(&sample->first_vote, place); votes.first < votes.end;
         votes.first++) {
        size_t class_id = bw_at(&sample->vote_class, votes.first);
        uint64_t documents = bw_at(&sample->vote_documents, votes.first);
        text->class_documents[class_id] = is_repeat ? documents == copies : (double)documents;
        commonest = documents > most ? class_id : commonest;
        most = bw_max(most, documents);
    }
    if (is_repeat && most)
        text->class_documents[commonest] = 1;
    text->selection = job->selection.log_odds > 0 ? &job->selection : NULL;
    return bw_left_out_begin(text, company);
}

static bagwise_status hear_expert(const bw_fit *fit, gatherer *self, size_t index,
                                  bagwise_error *error) {
    const bw_expert *expert = bw_experts[index];
    bw_opinion *opinion = &self->opinions[index];
    size_t classes = fit->draft->classes;
    bw_clear_opinion(opinion, classes);
    if (expert->opine_left_out)
        expert->opine_left_out(&self->text, opinion);
    else
        BW_TRY(expert->opine(&self->query, opinion, error));
    bw_centre(fit->draft, opinion->of_class);
    bw_add_scaled(self->scores, opinion->of_class, fit->blend.experts[index][BW_OPINION], classes);
    return BAGWISE_OK;
}

/* Gives a case what the worker has found. Its scores start as those of a text with no evidence. */
static void describe_case(const bw_fit *fit, const gatherer *self, bw_case *item) {
    const bw_left_out *text = &self->text;
    item->weight *=
        text->is_template
            ? (double)bw_at(&fit->draft->tables.sample.copies, item->text) / text->documents
            : 1;
    item->documents = text->documents;
    item->tokens = (double)bw_analyzer_kept(&self->query.analyzer);
    item->known = (double)text->known;
    item->known_share =
        bw_known_share(text->known, text->unknown, bw_is_renumbered(&self->query, text->documents));
    item->divisor = bw_evidence_length(self->panel.squares);
    item->has_evidence = text->has_evidence;
    for (bw_candidate *each = item->candidates; each < item->candidates + item->count; each++) {
        size_t covering = bw_covering_class(fit->draft, each->class_id);
        each->coverage = (float)(text->coverage[covering] / text->rarity);
        each->score = bw_prior_score(&self->panel, each->class_id);
        bw_panel_opinions(&self->panel, each->class_id,
                          item->features + (each - item->candidates) * fit->stride +
                              fit->early_experts);
    }
    for (size_t expert = 0, feature = 0; expert < BW_EXPERTS; expert++) {
        const bw_opinion *opinion = &self->opinions[expert];
        bool is_early = bw_is_early(fit, expert);
        item->opinions[expert].closeness = (float)opinion->closeness;
        item->opinions[expert].has_evidence = opinion->has_evidence;
        item->has_evidence |= is_early && opinion->has_evidence;
        for (size_t i = 0; fit->states[expert] && i < item->count; i++)
            *(is_early ? &item->features[i * fit->stride + feature]
                       : &item->candidates[i].opinions[expert]) =
                (float)opinion->of_class[item->candidates[i].class_id];
        feature += is_early;
    }
    item->is_staged = item->has_evidence;
    if (!item->has_evidence)
        fit->blend.head->settle(item);
}

static bagwise_status fill_case(const gathering *job, gatherer *self, bw_case *item,
                                bagwise_error *error) {
    const bw_fit *fit = job->fit;
    bw_company company = fit->is_frozen ? BW_WITH_NEAR_COPIES : BW_WITH_TEMPLATE;
    BW_TRY(
        leave_out(job, self, item->text, item->kind, item->kind == BW_REPEAT ? BW_ALONE : company));
    BW_TRY(bw_panel_ask(&self->panel, &self->text, fit->blend.panel, self->chances));
    double divisor = bw_evidence_length(self->panel.squares);
    bw_panel_bases(&self->panel, fit->blend.panel, divisor, self->scores);
    bw_add_scaled(self->scores, self->chances, 1 / divisor, fit->draft->classes);
    for (size_t expert = 0; expert < BW_EXPERTS; expert++)
        if (fit->states[expert])
            BW_TRY(hear_expert(fit, self, expert, error));
    choose_candidates(job, self, item);
    memset(item->features, 0, item->count * fit->stride * sizeof(float));
    describe_case(fit, self, item);
    return BAGWISE_OK;
}

static bagwise_status fill_stretch(void *context, bw_task task) {
    gathering *job = context;
    gatherer *self = &job->workers[task.worker];
    bw_case *cases = job->fit->cases.items + job->cases.first;
    if (!self->query.model)
        BW_TRY(start_worker(job->fit, self, task.error));
    for (bw_range own = task.items; own.first < own.end; own.first++)
        BW_TRY(fill_case(job, self, &cases[own.first], task.error));
    return BAGWISE_OK;
}

/* ---- Choosing the texts ---- */

static size_t room_for(const gathering *job, size_t text) {
    bw_range votes = bw_range_at(&job->sample->first_vote, text);
    return bw_min(bw_min(votes.end - votes.first + RIVALS, job->fit->draft->classes),
                  BW_MAX_CANDIDATES);
}

/* Fills the cases that have been listed since the last call. */
static bagwise_status fill_cases(gathering *job) {
    bw_fit *fit = job->fit;
    job->cases = (bw_range){job->cases.end, fit->cases.count};
    size_t room = 0;
    for (size_t i = job->cases.first; i < job->cases.end; i++)
        room += room_for(job, fit->cases.items[i].text);
    bw_candidate *candidates = bw_arena_allocate(fit->arena, room, sizeof *candidates);
    float *features = bw_arena_allocate(fit->arena, room * fit->stride, sizeof *features);
    BW_NEED(candidates && features);
    for (size_t i = job->cases.first, at = 0; i < job->cases.end; i++) {
        fit->cases.items[i].candidates = candidates + at;
        fit->cases.items[i].features = features + at * fit->stride;
        at += room_for(job, fit->cases.items[i].text);
    }
    size_t workers = bw_min(MAX_WORKERS, bw_max(MAX_WORKER_CLASSES / fit->draft->classes, 1));
    return bw_parallel((unsigned)bw_min(bw_thread_count(fit->threads), workers),
                       job->cases.end - job->cases.first, TASK_CASES, fill_stretch, job,
                       fit->error);
}

/* What the cases of one kind have cost so far. */
typedef struct budget {
    size_t texts, tokens, candidates;
} budget;

/* The sample's first texts are as good as a random choice. */
static bool can_afford(const gathering *job, budget *spent, size_t text, size_t parts) {
    size_t least = bw_head_of(job->fit->draft)->least_texts;
    size_t most =
        bw_min(bw_max(MAX_TEXT_CLASSES / job->fit->draft->classes, least), BW_SAMPLE_TEXTS);
    bool can = spent->texts * parts < most && spent->candidates * parts < MAX_CANDIDATES &&
               (spent->texts * parts < ENOUGH_TEXTS || spent->tokens * parts < ENOUGH_TOKENS);
    bw_range tokens = bw_range_at(&job->sample->first_token, text);
    spent->texts++;
    spent->tokens += tokens.end - tokens.first;
    spent->candidates += room_for(job, text);
    return can;
}

/* A document that is all of its class can tell a classifier nothing. */
static bool is_worth_leaving_out(const gathering *job, size_t text) {
    const bagwise_model *model = job->fit->draft;
    bool is_worth = model->settings.tags;
    for (bw_range votes = bw_range_at(&job->sample->first_vote, text); votes.first < votes.end;
         votes.first++)
        is_worth |= model->classes > 1 &&
                    model->class_documents[bw_at(&job->sample->vote_class, votes.first)] > 1;
    return is_worth && !bw_is_chosen(job->sample, text);
}

static void list_new_texts(gathering *job) {
    budget spent = {0};
    for (size_t text = 0; text < job->sample->hash.count; text++) {
        if (!is_worth_leaving_out(job, text))
            continue;
        if (!can_afford(job, &spent, text, 1))
            break;
        job->fit->cases.items[job->fit->cases.count++] = (bw_case){text, BW_NEW_TEXT, 1};
    }
}

/* Each text that had copies or near-copies stands for its own documents. */
static void list_repeats(gathering *job) {
    bw_fit *fit = job->fit;
    budget spent = {0};
    double repeats = 0;
    for (size_t i = 0; i < job->cases.end; i++) {
        size_t text = fit->cases.items[i].text;
        double copies =
            (double)(bw_at(&job->sample->copies, text) - bw_chosen_copies(job->sample, text));
        if (fit->cases.items[i].documents > 1) {
            if (!can_afford(job, &spent, text, LESSER_PARTS))
                break;
            fit->cases.items[fit->cases.count++] = (bw_case){text, BW_REPEAT, copies};
            repeats += copies;
        }
        fit->documents += copies;
    }
    if (!bw_are_common(fit, repeats))
        fit->cases.count = job->cases.end;
}

static bagwise_status measure_selection(gathering *job) {
    gatherer *self = job->workers;
    BW_TRY(start_worker(job->fit, self, job->fit->error));
    for (size_t text = 0; text < job->sample->hash.count; text++) {
        if (!bw_chosen_copies(job->sample, text))
            continue;
        BW_TRY(leave_out(job, self, text, BW_NEW_TEXT, BW_ALONE));
        BW_TRY(bw_selection_add(&job->selection, &self->text, job->fit->arena));
    }
    budget spent[2] = {0};
    for (size_t text = 0; job->selection.chosen[0] && text < job->sample->hash.count; text++) {
        bw_range votes = bw_range_at(&job->sample->first_vote, text);
        if (votes.first == votes.end ||
            !can_afford(job, &spent[bw_is_chosen(job->sample, text)], text, LESSER_PARTS))
            continue;
        BW_TRY(leave_out(job, self, text, BW_NEW_TEXT, BW_WITH_TEMPLATE));
        if (self->text.documents == 1) /* copies agree for a reason of their own */
            bw_selection_compare(&job->selection, &self->text);
    }
    return BAGWISE_OK;
}

static void release(gathering *job) {
    for (gatherer *each = job->workers; each < job->workers + MAX_WORKERS; each++) {
        bw_left_out_release(&each->text);
        bw_query_release(&each->query);
        bw_arena_release(&each->arena);
    }
}

bagwise_status bw_gather_cases(bw_fit *fit) {
    SCOPED(release) gathering job = {fit, &fit->draft->tables.sample};
    size_t most = BW_TEXT_KINDS * bw_min(job.sample->hash.count, BW_SAMPLE_TEXTS);
    BW_NEED(fit->cases.items = bw_arena_allocate(fit->arena, most, sizeof(bw_case)));
    BW_TRY(bw_count_twins(fit->draft, fit->arena, &job.twins));
    if (job.sample->chosen.count)
        BW_TRY(measure_selection(&job));
    list_new_texts(&job);
    BW_TRY(fill_cases(&job));
    if (!fit->is_frozen)
        list_repeats(&job);
    return fill_cases(&job);
}
