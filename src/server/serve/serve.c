/* The routes of `bagwise serve`. openapi.json describes them. */
#include "base/parallel.h"
#include "server/serve/service.h"

#include <inttypes.h>

enum { INSPECTED_TOP = 8, MAX_TEXTS = 10000 };

extern const unsigned char openapi_json[];

/* ---- /learn, /forget and /relabel ---- */

static void make_change(service *self, http_exchange *exchange, change wanted) {
    bagwise_buffer *out = &exchange->reply;
    if (!self->live.settings.allow_changes) {
        http_refuse(exchange, 403, "the server is read-only; start it with --allow-changes");
    } else if (live_apply(&self->live, &wanted) != BAGWISE_OK) {
        http_refuse_error(exchange, &wanted.error, "documents");
    } else {
        bw_json_object(out, NULL);
        bw_json_integer(out, "documents", wanted.held);
        if (wanted.new_classes.count) {
            bw_json_array(out, "new_classes");
            bw_json_raw(out, NULL, bw_buffer_text(&wanted.new_classes));
            bw_json_close(out, "]");
        }
        bw_json_close(out, "}");
        out->failed |= wanted.new_classes.failed;
    }
    bagwise_buffer_release(&wanted.new_classes);
}

static void change_documents(service *self, http_exchange *exchange, json_object *body,
                             change_kind kind) {
    SCOPED(bw_arena_release) bw_arena memory = {0};
    json_object *list = http_get(body, "documents");
    bagwise_document *documents = bw_arena_allocate(&memory, http_length(list), sizeof *documents);
    bool enough = documents;
    for (size_t i = 0; enough && i < http_length(list); i++) {
        json_object *given = json_object_array_get_idx(list, i);
        json_object *one = http_get(given, "label"), *several = http_get(given, "labels");
        if (!one == !several) {
            http_refuse(exchange, 400, "each document needs \"label\" or \"labels\", not both");
            return;
        }
        size_t count = one ? 1 : http_length(several);
        bagwise_text *labels = bw_arena_allocate(&memory, count, sizeof *labels);
        for (size_t j = 0; labels && j < count; j++)
            labels[j] = one ? http_text_of(one) : http_text_at(several, j);
        documents[i] = (bagwise_document){http_text_of(http_get(given, "text")), labels, count,
                                          .chosen = kind == CHANGE_LEARN};
        enough = labels;
    }
    exchange->reply.failed = !enough;
    if (enough)
        make_change(self, exchange, (change){kind, documents, http_length(list)});
}

static void learn(void *site, http_exchange *exchange, json_object *body) {
    change_documents(site, exchange, body, CHANGE_LEARN);
}

static void forget(void *site, http_exchange *exchange, json_object *body) {
    change_documents(site, exchange, body, CHANGE_FORGET);
}

static void relabel(void *site, http_exchange *exchange, json_object *body) {
    json_object *from = http_get(body, "from"), *to = http_get(body, "to");
    json_object *retired = http_get(body, "retire");
    if (retired ? from || to : !from || !to)
        http_refuse(exchange, 400, "give either \"from\" and \"to\", or \"retire\"");
    else
        make_change(site, exchange,
                    (change){CHANGE_CLASSES, .from = http_text_of(to ? from : retired),
                             .to = http_text_of(to)});
}

/* ---- /model and /metrics ---- */

static void inspect(void *site, http_exchange *exchange, json_object *body) {
    (void)body;
    service *self = site;
    /* The terms are words of the training text, and without a token any local user may ask. */
    size_t top = self->live.settings.token ? INSPECTED_TOP : 0;
    semaphore_acquire(&self->turns, 1);
    snapshot *held = live_hold(&self->live);
    bagwise_error error;
    if (bagwise_model_json(held->model, top, &exchange->reply, &error) != BAGWISE_OK)
        http_refuse_error(exchange, &error, NULL);
    live_release(&self->live, held);
    semaphore_release(&self->turns, 1);
}

static void put_label_count(bagwise_buffer *out, label_count *count) {
    bw_put(out, "bagwise_labels_total{label=\"");
    for (const char *byte = count->label; *byte; byte++) {
        if (strchr("\\\"\n", *byte))
            bw_put(out, "\\");
        bw_put_bytes(out, *byte == '\n' ? "n" : byte, 1);
    }
    bw_format(out, "\"} %" PRIu64 "\n", (uint64_t)count->given);
}

static void put_shift(bagwise_buffer *out, bagwise_mix *lately) {
    bagwise_shift shift;
    if (bagwise_mix_shift(lately, &shift, NULL) != BAGWISE_OK)
        return;
    http_put_metric(
        out, "bagwise_mix_shift", "gauge",
        "The share of recent texts that would have to change class to match the training mix.",
        shift.distance);
    http_put_metric(out, "bagwise_mix_differs", "gauge",
                    "1 while that shift is more than chance explains.", shift.differs);
    http_put_metric(out, "bagwise_unfamiliar_share", "gauge",
                    "The share of recent texts that are unfamiliar; about 0.05 is usual.",
                    shift.unfamiliar);
    http_put_metric(out, "bagwise_no_class_share", "gauge",
                    "The share of recent texts that seem to be of no class.", shift.strangers);
}

static void metrics(void *site, http_exchange *exchange, json_object *body) {
    (void)body;
    service *self = site;
    bagwise_buffer *out = &exchange->reply;
    http_put_metrics(self->server, out);
    snapshot *held = live_hold(&self->live);
    bagwise_summary summary = held->summary;
    http_put_metric_head(out, "bagwise_labels_total", "counter", "Labels given by /predict.");
    for (size_t i = 0; i < summary.classes; i++)
        put_label_count(out, held->counts[i]);
    put_shift(out, held->mix);
    live_release(&self->live, held);
    http_put_metric_head(out, "bagwise_unlabelled_total", "counter",
                         "Texts that /predict gave no label, by reason.");
    uint64_t texts = self->decisions[BAGWISE_ANSWERED];
    for (bagwise_abstention reason = BAGWISE_NO_EVIDENCE; reason < BAGWISE_ABSTENTIONS; reason++) {
        uint64_t count = self->decisions[reason];
        bw_format(out, "bagwise_unlabelled_total{reason=\"%s\"} %" PRIu64 "\n",
                  bagwise_abstention_name(reason), count);
        texts += count;
    }
    http_put_metric(out, "bagwise_texts_total", "counter", "Texts given to /predict.",
                    (double)texts);
    http_put_metric(out, "bagwise_stricter_total", "counter",
                    "Texts for which the mix made /predict's threshold stricter.",
                    (double)self->stricter);
    http_put_metric(out, "bagwise_model_documents", "gauge", "Documents that the model holds.",
                    (double)summary.documents);
    http_put_metric(out, "bagwise_changes_waiting", "gauge", "Changes that are yet to be saved.",
                    (double)self->live.waiting);
    http_put_metric(out, "bagwise_model_rewrites_total", "counter",
                    "Times that changes were saved.", (double)self->live.rewrites);
    http_put_metric(out, "bagwise_model_reloads_total", "counter",
                    "Times that a replaced model was taken up.", (double)self->live.reloads);
    http_put_metric(out, "bagwise_model_stale", "gauge",
                    "1 while the file cannot be loaded, and an older model answers.",
                    self->live.stale);
}

/* ---- The site ---- */

static const http_field fields[] = {
    {"texts", HTTP_STRING, MAX_TEXTS},
    {"top", HTTP_TOP},
    {"precision", HTTP_SHARE},
    {"min_confidence", HTTP_SHARE},
    {"recall", HTTP_SHARE},
    {"guess", HTTP_FLAG},
    {"adapt", HTTP_FLAG},
    {"find", HTTP_STRING},
    {"documents", HTTP_OBJECT, MAX_TEXTS, {"text, label, labels", 1}},
    {"text", HTTP_STRING},
    {"label", HTTP_STRING},
    {"labels", HTTP_STRING, BAGWISE_MAX_CLASSES},
    {"from", HTTP_STRING},
    {"to", HTTP_STRING},
    {"retire", HTTP_STRING},
    {0}};

#define QUERY_FIELDS "texts, top, precision, min_confidence, guess, find, recall, adapt"

static const http_route routes[] = {
    {"POST", "/predict", serve_predict, .fields = {QUERY_FIELDS, 1}},
    {"POST", "/explain", serve_explain, .fields = {QUERY_FIELDS, 1}},
    {"POST", "/learn", learn, .fields = {"documents", 1}},
    {"POST", "/forget", forget, .fields = {"documents", 1}},
    {"POST", "/relabel", relabel, .fields = {"from, to, retire"}},
    {"GET", "/model", inspect, .type = "application/json"},
    {"GET", "/health", .file = "{\"status\":\"ok\"}", .is_public = true},
    {"GET", "/metrics", metrics, .type = "text/plain; version=0.0.4; charset=utf-8"},
    {"GET", "/openapi.json", .file = (const char *)openapi_json}};

static void watch(void *site) {
    live_watch(&((service *)site)->live);
}

static bagwise_status start(void *site, http_server *server, bagwise_error *error) {
    service *self = site;
    self->server = server;
    BW_TRY(bw_locate(error, live_open(&self->live, error), self->live.options->model_path));
    const char *record = self->live.settings.corrections_path;
    return record ? bw_locate(error, changes_record(record, NULL, 0, error), record) : BAGWISE_OK;
}

bagwise_status server_serve(const server_options *options, const serve_options *serving,
                            bagwise_error *error) {
    static const char *const headers[] = {"X-Content-Type-Options", "nosniff", NULL};
    unsigned threads = bw_thread_count(options->threads);
    service self = {.live = {.options = options, .settings = *serving},
                    .turns = semaphore_of(threads + 1),
                    .cores = semaphore_of(threads)};
    http_site site = {.context = &self,
                      .routes = routes,
                      .route_count = BW_LENGTH(routes),
                      .token = serving->token,
                      .headers = headers,
                      .fields = fields,
                      .start = start,
                      .tick = watch};
    bagwise_status status = http_serve(options, &site, error);
    live_close(&self.live);
    return bw_report(error, status);
}
