/* The routes of `bagwise teach`. */
#include "os/system.h"
#include "server/http/http.h"
#include "server/teach/session.h"

#include <stdio.h>

enum { TOKEN_BYTES = 16, MAX_KEYWORDS_AT_ONCE = 1000, MAX_DOCUMENTS_AT_ONCE = 150000 };

extern const unsigned char teach_html[], teach_css[], teach_js[];

/* Categories go by name, which means the same in every window. These are the ones named. */
typedef struct request {
    json_object *body;
    bagwise_buffer *reply;
    size_t category, into;
    category_set categories;
    bagwise_text name;
    json_object *documents;
} request;

typedef bagwise_status handler(session *self, request *asked, bagwise_error *error);

static size_t document_at(const request *asked, size_t index) {
    return (size_t)json_object_get_int64(json_object_array_get_idx(asked->documents, index));
}

/* With no `name`, that is BAGWISE_NONE. */
static bagwise_status find_category(const label_store *store, json_object *name, size_t *index,
                                    bagwise_error *error) {
    *index = name ? store_find(store, http_text_of(name)) : BAGWISE_NONE;
    if (name && *index == BAGWISE_NONE)
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "that category was renamed or removed in another window");
    return BAGWISE_OK;
}

static bagwise_status handle_request(session *self, request *asked, handler *handle,
                                     bagwise_error *error) {
    const label_store *store = &self->store;
    BW_TRY(find_category(store, http_get(asked->body, "category"), &asked->category, error));
    BW_TRY(find_category(store, http_get(asked->body, "into"), &asked->into, error));
    json_object *names = http_get(asked->body, "categories");
    for (size_t i = 0, index; i < http_length(names); i++) {
        BW_TRY(find_category(store, json_object_array_get_idx(names, i), &index, error));
        BW_TRY(category_set_add(&asked->categories, index, error));
    }
    asked->name = http_text_of(http_get(asked->body, "name"));
    asked->documents = http_get(asked->body, "documents");
    for (size_t i = 0; i < http_length(asked->documents); i++)
        if (document_at(asked, i) >= self->data.items.count)
            return BW_FAIL(error, BAGWISE_ERROR_INPUT, "there is no such document");
    return handle(self, asked, error);
}

/* An edit is saved, and answered with the whole new view. */
static bagwise_status answer(session *self, request *asked, handler *handle, bool edits,
                             bagwise_error *error) {
    OWNED(bagwise_output) *lock = NULL;
    bw_condition_wake_all(&self->changed);
    BW_TRY(edits ? store_begin(&self->store, &lock, error) : store_refresh(&self->store, error));
    bagwise_status status = handle_request(self, asked, handle, error);
    if (!edits)
        return status;
    BW_TRY(store_end(&self->store, lock, status, error));
    return session_view(self, asked->reply, error);
}

static void answer_in_turn(session *self, http_exchange *exchange, json_object *body,
                           handler *handle, bool edits) {
    bagwise_error error;
    bw_mutex_lock(&self->lock);
    bagwise_status status = answer(self, &(request){body, &exchange->reply}, handle, edits, &error);
    bw_mutex_unlock(&self->lock);
    if (bw_report(&error, status) != BAGWISE_OK)
        http_refuse_error(exchange, &error, NULL);
}

/* Each makes a route's function from the body of a handler. */
#define ROUTE(route, edits)                                                                        \
    static handler handle_##route;                                                                 \
    static void route(void *site, http_exchange *exchange, json_object *body) {                    \
        answer_in_turn(site, exchange, body, handle_##route, edits);                               \
    }                                                                                              \
    static bagwise_status handle_##route(session *self, request *asked, bagwise_error *error)
#define EDIT(route) ROUTE(route, true)
#define QUESTION(route) ROUTE(route, false)

/* ---- Labels ---- */

static bagwise_status answer_all(session *self, request *asked, entry_state state,
                                 bagwise_error *error) {
    for (size_t i = 0; i < http_length(asked->documents); i++) {
        size_t item = document_at(asked, i);
        if (store_entry(&self->store, item) && !http_flag(asked->body, "replace"))
            return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                           "that text was dealt with in another window; here is the next");
        BW_TRY(store_answer(&self->store, item, state, &asked->categories, error));
    }
    return BAGWISE_OK;
}

/* `name` is one more category, which may be new. */
EDIT(label) {
    if (http_get(asked->body, "name")) {
        BW_TRY(store_add_category(&self->store, asked->name, &asked->category, error));
        BW_TRY(category_set_add(&asked->categories, asked->category, error));
    }
    return answer_all(self, asked, LABELLED, error);
}

EDIT(skip) {
    return answer_all(self, asked, SKIPPED, error);
}

/* A tag joins those that a text has, and says nothing of any others. Any other label is replaced
 * only if that is asked for. */
EDIT(label_all) {
    label_store *store = &self->store;
    BW_TRY(store_add_category(store, asked->name, &asked->category, error));
    for (size_t i = 0; i < http_length(asked->documents); i++) {
        size_t item = document_at(asked, i);
        bool labelled = store_has(store, item, LABELLED);
        if (labelled && !store->tags && !http_flag(asked->body, "replace"))
            continue;
        const entry *earlier = store_latest(store, item);
        category_set given = earlier && store->tags ? earlier->categories : (category_set){0};
        BW_TRY(category_set_add(&given, asked->category, error));
        bool is_whole = labelled || !store->tags || span_is_caseless(asked->name, NO_ANSWER);
        BW_TRY(store_answer(store, item, is_whole ? LABELLED : UNANSWERED, &given, error));
    }
    return BAGWISE_OK;
}

/* `edit` is the revision that an edit's reply had. */
EDIT(undo) {
    size_t item;
    BW_TRY(store_undo(&self->store, (uint64_t)json_object_get_int64(http_get(asked->body, "edit")),
                      &item, error));
    session_show_again(self, item);
    return BAGWISE_OK;
}

EDIT(unskip) {
    (void)asked;
    for (size_t item = 0; item < self->data.items.count; item++)
        if (store_has(&self->store, item, SKIPPED))
            BW_TRY(store_answer(&self->store, item, UNANSWERED, NULL, error));
    return BAGWISE_OK;
}

/* ---- Categories ---- */

EDIT(set_tags) {
    return store_set_tags(&self->store, http_flag(asked->body, "tags"), error);
}

EDIT(set_keywords) {
    for (int rejected = 0; rejected <= 1; rejected++) {
        json_object *words = http_get(asked->body, rejected ? "reject" : "accept");
        for (size_t i = 0; i < http_length(words); i++)
            BW_TRY(store_set_keyword(&self->store, asked->category, http_text_at(words, i),
                                     rejected, error));
    }
    return BAGWISE_OK;
}

EDIT(add_category) {
    BW_TRY(store_add_category(&self->store, asked->name, &asked->category, error));
    return handle_set_keywords(self, asked, error);
}

EDIT(change_category) {
    BW_TRY(store_rename(&self->store, asked->category, asked->name, error));
    return handle_set_keywords(self, asked, error);
}

EDIT(remove_category) {
    return store_remove_category(&self->store, asked->category, asked->into, error);
}

/* ---- Looking ---- */

QUESTION(view) {
    return session_view(self, asked->reply, error);
}

QUESTION(start) {
    if (http_get(asked->body, "only_at_random"))
        self->only_at_random = http_flag(asked->body, "only_at_random");
    session_start(self);
    return session_view(self, asked->reply, error);
}

QUESTION(search) {
    labeller by = http_flag(asked->body, "person")   ? PERSON
                  : http_flag(asked->body, "model")  ? MODEL
                  : http_flag(asked->body, "nobody") ? NOBODY
                                                     : ANYONE;
    bagwise_text query = http_text_of(http_get(asked->body, "query"));
    return session_search(self, (text_filter){query, asked->category, by}, asked->reply, error);
}

QUESTION(texts) {
    bw_json_array(asked->reply, NULL);
    for (size_t i = 0; i < http_length(asked->documents); i++)
        BW_TRY(session_describe(self, document_at(asked, i), asked->reply, error));
    bw_json_close(asked->reply, "]");
    return BAGWISE_OK;
}

QUESTION(results) {
    return session_results(self, json_object_get_string(http_get(asked->body, "column")),
                           asked->reply, error);
}

QUESTION(download_input) {
    return session_download(self, asked->reply, error);
}

QUESTION(download_summary) {
    return session_summary(self, asked->reply, error);
}

static const http_field fields[] = {{"documents", HTTP_WHOLE, MAX_DOCUMENTS_AT_ONCE},
                                    {"categories", HTTP_STRING, MAX_TAGS},
                                    {"accept", HTTP_STRING, MAX_KEYWORDS_AT_ONCE},
                                    {"reject", HTTP_STRING, MAX_KEYWORDS_AT_ONCE},
                                    {"category", HTTP_STRING},
                                    {"into", HTTP_STRING},
                                    {"name", HTTP_STRING},
                                    {"query", HTTP_STRING},
                                    {"column", HTTP_STRING},
                                    {"edit", HTTP_WHOLE},
                                    {0}};

static const http_route routes[] = {
    {"GET", "/", .type = "text/html; charset=utf-8", .file = (const char *)teach_html},
    {"GET", "/teach.css", .type = "text/css; charset=utf-8", .file = (const char *)teach_css},
    {"GET", "/teach.js", .type = "text/javascript; charset=utf-8", .file = (const char *)teach_js},
    {"GET", "/view", view, .type = "application/json"},
    {"GET", "/download", download_input, .type = "application/octet-stream"},
    {"GET", "/summary", download_summary, .type = "application/octet-stream"},
    {"POST", "/start", start, .fields = {"only_at_random"}},
    {"POST", "/search", search, .fields = {"query, category, person, model, nobody"}},
    {"POST", "/texts", texts, .fields = {"documents"}},
    {"POST", "/results", results, .fields = {"column"}},
    {"POST", "/label", label, .fields = {"documents, categories, name, replace"}},
    {"POST", "/label-all", label_all, .fields = {"documents, name, replace", 2}},
    {"POST", "/skip", skip, .fields = {"documents, replace"}},
    {"POST", "/undo", undo, .fields = {"edit"}},
    {"POST", "/unskip", unskip, .fields = {""}},
    {"POST", "/tags", set_tags, .fields = {"tags"}},
    {"POST", "/keywords", set_keywords, .fields = {"category, accept, reject", 1}},
    {"POST", "/add", add_category, .fields = {"name, accept", 1}},
    {"POST", "/change", change_category, .fields = {"category, name, accept, reject", 2}},
    {"POST", "/remove", remove_category, .fields = {"category, into", 1}}};

static const char content_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'";

/* With no referrer at all, a browser would send the page's own Origin as "null". */
static const char *const headers[] = {"Content-Security-Policy",
                                      content_policy,
                                      "Referrer-Policy",
                                      "same-origin",
                                      "Cache-Control",
                                      "no-store",
                                      "Cross-Origin-Resource-Policy",
                                      "same-origin",
                                      "X-Content-Type-Options",
                                      "nosniff",
                                      NULL};

static bagwise_status begin(void *site, http_server *server, bagwise_error *error) {
    (void)server, (void)error;
    session *self = site;
    SCOPED_BUFFER line = {0};
    const dataset *data = &self->data;
    bw_format(&line, "%s: %zu texts%s%s. %s %s, and the model in %s.", data->path, data->rows,
              data->layout ? "; " : "", data->layout ? data->layout : "",
              self->store.entries.count ? "Carrying on with the labels in" : "Labels are kept in",
              self->store.paths[LABELS_FILE].items, self->options->model_path);
    self->options->log(self->options->context, bw_buffer_string(&line));
    if (data->doubt)
        self->options->log(self->options->context, data->doubt);
    BW_NEED(self->has_learner = bw_thread_start(&self->learner));
    return BAGWISE_OK;
}

bagwise_status server_teach(const server_options *options, const teach_options *teaching,
                            bagwise_error *error) {
    unsigned char secret[TOKEN_BYTES];
    char token[2 * TOKEN_BYTES + 1];
    if (!bw_entropy(secret, sizeof secret))
        return BW_FAIL(error, BAGWISE_ERROR_IO, "the system gave no random bytes for a token");
    for (size_t i = 0; i < sizeof secret; i++)
        (void)snprintf(token + 2 * i, 3, "%02x", secret[i]);
    session self;
    http_site site = {.context = &self,
                      .routes = routes,
                      .route_count = BW_LENGTH(routes),
                      .token = token,
                      .token_in_path = true,
                      .headers = headers,
                      .fields = fields,
                      .start = begin};
    bagwise_status status = session_open(&self, options, teaching, error);
    if (status == BAGWISE_OK)
        status = http_serve(options, &site, error);
    bagwise_status saving = session_close(&self, error);
    return bw_report(error, saving != BAGWISE_OK ? saving : status);
}
