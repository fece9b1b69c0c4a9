/* /predict and /explain. */
#include "base/parallel.h"
#include "server/serve/service.h"

enum {
    /* Each counts once for each class that its answer lists. */
    MAX_PREDICTED_TEXTS = 1000000,
    MAX_EXPLAINED_BYTES = 3000000,
    MAX_REPLY_BYTES = 128 << 20, /* which long labels could pass even so */
    /* A request with this many texts is judged by its own mix, as a file is. */
    BATCH_TEXTS = 500,
    PREDICTED_TOP = 1, /* the command's defaults */
    EXPLAINED_TOP = 3,
    /* A request's cost is its bytes, and these many more. */
    ANSWER_COST = 16,     /* for each class in each answer */
    ENCODING_COST = 4096, /* for each text, if the model has an encoder */
    TASK_COST = 32 << 10
};

typedef struct query {
    service *service;
    snapshot *snapshot;
    json_object *texts;
    size_t count, top;
    bool explain;
    bagwise_policy policy;
    bool follows; /* it is judged by the texts seen lately, and `rule` is what its first text got */
    bagwise_rule rule;
    _Atomic uint64_t stricter; /* texts */
    bagwise_buffer *parts;     /* the answers of each task */
    uint64_t bytes;
    _Atomic uint64_t listed, explained_bytes, reply_bytes; /* as far as is known, for the limits */
} query;

static bagwise_status check_size(const query *self, bagwise_error *error) {
    if (self->listed > MAX_PREDICTED_TEXTS)
        return BW_FAIL(
            error, BAGWISE_ERROR_LIMIT,
            "the answers would list over %d classes; split the request, or lower \"top\"",
            MAX_PREDICTED_TEXTS);
    if (self->explain && self->explained_bytes > MAX_EXPLAINED_BYTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "the texts' bytes times the classes that they list come to over %d; explain "
                       "less at a time",
                       MAX_EXPLAINED_BYTES);
    if (self->reply_bytes > MAX_REPLY_BYTES)
        return BW_FAIL(error, BAGWISE_ERROR_LIMIT,
                       "the reply would be over %d MiB; split the request", MAX_REPLY_BYTES >> 20);
    return BAGWISE_OK;
}

static bagwise_status decide(query *self, bagwise_scorer *scorer, size_t index,
                             bagwise_decision *decision, bagwise_error *error) {
    bagwise_mix *lately = self->snapshot->mix;
    bagwise_text text = http_text_at(self->texts, index);
    if (self->follows) {
        bagwise_rule rule;
        BW_TRY(bagwise_mix_decide(lately, scorer, text, &self->policy, decision, &rule, error));
        self->stricter += rule.stricter;
        if (index == 0)
            self->rule = rule;
        return BAGWISE_OK;
    }
    /* A batch would flush out the texts seen lately anyway, so a sample of it is enough there. */
    if (!self->explain && index % (self->count / BATCH_TEXTS) == 0)
        BW_TRY(bagwise_mix_decide(lately, scorer, text, NULL, decision, NULL, error));
    self->stricter += self->rule.stricter;
    return bagwise_decide(scorer, text, &self->rule, decision, error);
}

static bagwise_status answer_text(query *self, bagwise_scorer *scorer, size_t index,
                                  bagwise_buffer *out, bagwise_error *error) {
    bagwise_decision decision;
    BW_TRY(decide(self, scorer, index, &decision, error));
    if (decision.label_count > self->top) { /* a tagger lists every tag that it gives */
        self->listed += decision.label_count - self->top;
        self->explained_bytes +=
            (decision.label_count - self->top) * http_text_at(self->texts, index).size;
    }
    BW_TRY(check_size(self, error));
    size_t before = out->count;
    BW_TRY((self->explain ? bagwise_explanation_json
                          : bagwise_decision_json)(scorer, &decision, self->top, out, error));
    self->reply_bytes += out->count - before;
    if (!self->explain) {
        self->service->decisions[decision.reason]++;
        for (size_t i = 0; i < decision.label_count; i++)
            self->snapshot->counts[decision.labels[i].class_index]->given++;
    }
    return BAGWISE_OK;
}

static bagwise_status answer_range(query *self, bw_range range, bagwise_buffer *out,
                                   bagwise_error *error) {
    live_model *live = &self->service->live;
    lent_scorer lent;
    BW_TRY(live_borrow_scorer(live, self->snapshot, &lent, error));
    bool shares_cores = live->rewriting;
    if (shares_cores)
        semaphore_acquire(&self->service->cores, 1);
    bagwise_status status = BAGWISE_OK;
    for (size_t i = range.first; i < range.end && status == BAGWISE_OK; i++) {
        lent.bytes += http_text_at(self->texts, i).size;
        status = answer_text(self, lent.scorer, i, out, error);
        if (status == BAGWISE_ERROR_INPUT)
            error->document = i;
    }
    if (shares_cores)
        semaphore_release(&self->service->cores, 1);
    live_return_scorer(live, self->snapshot, lent);
    return status;
}

static bagwise_status answer_task(void *context, bw_task task) {
    query *self = context;
    return answer_range(self, task.items, &self->parts[task.number], task.error);
}

static uint64_t cost_of(const query *self, size_t classes) {
    uint64_t encoding = bagwise_model_encoder(self->snapshot->model) ? ENCODING_COST : 0;
    return (self->explain ? self->bytes * classes : self->bytes) +
           self->count * (encoding + (uint64_t)classes * ANSWER_COST);
}

static bagwise_status answer_in_parts(query *self, bagwise_buffer *out, bagwise_error *error) {
    uint64_t cost = cost_of(self, self->top);
    if (cost <= TASK_COST)
        return answer_range(self, (bw_range){0, self->count}, out, error);
    size_t stretch = self->count / (cost / TASK_COST) + 1;
    size_t tasks = bw_stretch_count(self->count, stretch);
    BW_NEED(self->parts = bw_allocate_zeroed(tasks, sizeof *self->parts));
    bagwise_status status = bw_parallel(self->service->live.options->threads, self->count, stretch,
                                        answer_task, self, error);
    for (size_t i = 0; i < tasks; i++) {
        if (status == BAGWISE_OK)
            bw_json_raw(out, NULL, bw_buffer_text(&self->parts[i]));
        bagwise_buffer_release(&self->parts[i]);
    }
    free(self->parts);
    return status;
}

static bagwise_status survey(query *self, bagwise_error *error) {
    BW_TRY(bagwise_mix_new(self->snapshot->model, NULL, &self->policy.mix, error));
    SCOPED_BLOCK bagwise_text *texts = bw_allocate(self->count, sizeof *texts);
    BW_NEED(texts);
    for (size_t i = 0; i < self->count; i++)
        texts[i] = http_text_at(self->texts, i);
    return bagwise_mix_add(self->policy.mix, texts, self->count,
                           self->service->live.options->threads, error);
}

/* What the caller should know of its promise. */
static void put_promise(const query *self, bagwise_buffer *out) {
    const bagwise_rule *rule = &self->rule;
    if (self->stricter)
        bw_json_boolean(out, "stricter", true);
    if (rule->labels_needed)
        bw_json_integer(out, "labels_needed", rule->labels_needed);
    if (self->policy.find && (self->policy.has_precision || self->policy.has_recall)) {
        bw_json_object(out, "expected");
        bw_json_number(out, "answered", rule->answered);
        bw_json_number(out, "precision", rule->precision);
        bw_json_number(out, "recall", rule->recall);
        bw_json_close(out, "}");
    }
}

static bagwise_status put_reply(query *self, bagwise_buffer *out, bagwise_error *error) {
    const bagwise_policy *policy = &self->policy;
    bool needs_mix = policy->has_precision || policy->has_recall || policy->adapt;
    self->follows = self->count > 0 && self->count < BATCH_TEXTS && (needs_mix || !self->explain);
    if (!self->follows && needs_mix)
        BW_TRY(survey(self, error));
    if (!self->follows)
        BW_TRY(bagwise_model_rule(self->snapshot->model, policy, &self->rule, error));
    bw_json_object(out, NULL);
    bw_json_array(out, "answers");
    BW_TRY(answer_in_parts(self, out, error));
    bw_json_close(out, "]");
    put_promise(self, out);
    bw_json_close(out, "}");
    self->service->stricter += self->explain ? 0 : self->stricter;
    return BAGWISE_OK;
}

static bagwise_status answer_all(query *self, bagwise_buffer *out, bagwise_error *error) {
    const bagwise_summary *summary = &self->snapshot->summary;
    self->top = bw_min(self->top, summary->classes);
    for (size_t i = 0; i < self->count; i++)
        self->bytes += http_text_at(self->texts, i).size;
    self->listed = (uint64_t)self->count * self->top;
    self->explained_bytes = self->bytes * self->top;
    BW_TRY(check_size(self, error));
    bool is_large = cost_of(self, summary->tagger ? summary->classes : self->top) > TASK_COST;
    if (is_large)
        semaphore_acquire(&self->service->turns, 1);
    bagwise_status status = put_reply(self, out, error);
    if (is_large)
        semaphore_release(&self->service->turns, 1);
    bagwise_mix_free(self->policy.mix);
    return bw_report(error, status);
}

static bagwise_policy policy_of(json_object *body) {
    return (bagwise_policy){.has_precision = http_get(body, "precision"),
                            .has_min_confidence = http_get(body, "min_confidence"),
                            .has_recall = http_get(body, "recall"),
                            .precision = json_object_get_double(http_get(body, "precision")),
                            .min_confidence =
                                json_object_get_double(http_get(body, "min_confidence")),
                            .recall = json_object_get_double(http_get(body, "recall")),
                            .find = json_object_get_string(http_get(body, "find")),
                            .guess = http_flag(body, "guess"),
                            .adapt = http_flag(body, "adapt")};
}

static void answer_query(query *self, http_exchange *exchange, json_object *body) {
    json_object *top = http_get(body, "top");
    if (top)
        self->top = json_object_is_type(top, json_type_string) ? SIZE_MAX
                                                               : (size_t)json_object_get_int(top);
    self->policy = policy_of(body);
    self->texts = http_get(body, "texts");
    self->count = http_length(self->texts);
    self->snapshot = live_hold(&self->service->live);
    bagwise_error error;
    bagwise_status status = answer_all(self, &exchange->reply, &error);
    if (status == BAGWISE_ERROR_LIMIT)
        http_refuse(exchange, 413, "%s", error.message);
    else if (status != BAGWISE_OK)
        http_refuse_error(exchange, &error, "texts");
    live_release(&self->service->live, self->snapshot);
}

void serve_predict(void *site, http_exchange *exchange, json_object *body) {
    answer_query(&(query){.service = site, .top = PREDICTED_TOP}, exchange, body);
}

void serve_explain(void *site, http_exchange *exchange, json_object *body) {
    answer_query(&(query){.service = site, .top = EXPLAINED_TOP, .explain = true}, exchange, body);
}
