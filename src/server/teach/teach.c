/* The routes of `bagwise teach`. Each edit is saved, and answered with the whole new view. */
#include "base/error.h"
#include "os/system.h"
#include "server/http/http.h"
#include "server/teach/sitting.h"

#include <stdio.h>

enum { TOKEN_BYTES = 16, MAX_KEYWORDS_AT_ONCE = 1000 };

extern const unsigned char teach_html[], teach_css[], teach_js[];

/* What a request may say. Categories go by name, which means the same in every window. */
typedef struct edit {
    size_t document, category, into;
    bagwise_text name;
    json_object *accept, *reject;
} edit;

typedef bagwise_status editor(sitting *self, edit *asked, bagwise_error *error);

static bool read_category(const notebook *book, http_exchange *exchange, json_object *body,
                          const char *key, size_t *index) {
    bagwise_text name;
    return http_text(exchange, body, key, &name) &&
           ((*index = notebook_find(book, name)) != BAGWISE_NONE ||
            HTTP_REFUSE(exchange, 409, "that category was renamed or removed in another window"));
}

static bool read_words(http_exchange *exchange, json_object *body, const char *key,
                       json_object **words) {
    return !json_object_object_get(body, key) ||
           (*words = http_list(exchange, body, key, json_type_string, MAX_KEYWORDS_AT_ONCE));
}

/* Of its route's fields, a request may leave out `into`, `accept` and `reject`. */
static bool read_edit(const notebook *book, http_exchange *exchange, json_object *body,
                      edit *asked) {
    const char *fields = exchange->route->fields;
    *asked = (edit){.category = BAGWISE_NONE, .into = BAGWISE_NONE};
    return (!strstr(fields, "document") ||
            http_whole(exchange, body, "document", &asked->document)) &&
           (!strstr(fields, "name") || http_text(exchange, body, "name", &asked->name)) &&
           (!strstr(fields, "category") ||
            read_category(book, exchange, body, "category", &asked->category)) &&
           (!json_object_object_get(body, "into") ||
            read_category(book, exchange, body, "into", &asked->into)) &&
           read_words(exchange, body, "accept", &asked->accept) &&
           read_words(exchange, body, "reject", &asked->reject);
}

static void reply_with_view(sitting *self, http_exchange *exchange, bagwise_status status,
                            bagwise_error *error) {
    if (status == BAGWISE_OK)
        status = sitting_json(self, &exchange->reply, error);
    if (bw_report(error, status) != BAGWISE_OK)
        http_refuse_error(exchange, error, NULL);
}

static void apply(sitting *self, http_exchange *exchange, json_object *body, editor *change) {
    bagwise_error error;
    bagwise_output *lock;
    edit asked;
    bw_mutex_lock(&self->lock);
    bagwise_status status = notebook_begin(&self->book, &lock, &error);
    if (status != BAGWISE_OK)
        reply_with_view(self, exchange, status, &error);
    else if (!read_edit(&self->book, exchange, body, &asked))
        bagwise_output_free(lock);
    else
        reply_with_view(self, exchange,
                        notebook_end(&self->book, lock, change(self, &asked, &error), &error),
                        &error);
    bw_condition_wake_all(&self->changed);
    bw_mutex_unlock(&self->lock);
}

/* Makes a route's function from the body of an editor. */
#define EDIT(route)                                                                                \
    static editor route##_edit;                                                                    \
    static void route(void *site, http_exchange *exchange, json_object *body) {                    \
        apply(site, exchange, body, route##_edit);                                                 \
    }                                                                                              \
    static bagwise_status route##_edit(sitting *self, edit *asked, bagwise_error *error)

EDIT(label) {
    return sitting_label(self, asked->document, asked->category, error);
}

EDIT(undo) {
    (void)asked, (void)error;
    sitting_undo(self);
    return BAGWISE_OK;
}

EDIT(unskip) {
    (void)asked, (void)error;
    notebook_remove_skips(&self->book);
    return BAGWISE_OK;
}

EDIT(set_keywords) {
    for (int rejected = 0; rejected <= 1; rejected++) {
        json_object *words = rejected ? asked->reject : asked->accept;
        for (size_t i = 0; words && i < json_object_array_length(words); i++)
            BW_TRY(notebook_set_keyword(&self->book, asked->category,
                                        http_text_of(json_object_array_get_idx(words, i)), rejected,
                                        error));
    }
    return BAGWISE_OK;
}

EDIT(add_category) {
    BW_TRY(notebook_add_category(&self->book, asked->name, &asked->category, error));
    return set_keywords_edit(self, asked, error);
}

EDIT(label_as_new) {
    BW_TRY(add_category_edit(self, asked, error));
    return label_edit(self, asked, error);
}

EDIT(change_category) {
    BW_TRY(notebook_rename(&self->book, asked->category, asked->name, error));
    return set_keywords_edit(self, asked, error);
}

EDIT(remove_category) {
    return notebook_remove_category(&self->book, asked->category, asked->into, error);
}

static void view(void *site, http_exchange *exchange, json_object *body) {
    sitting *self = site;
    bw_mutex_lock(&self->lock);
    if (body)
        sitting_start(self);
    reply_with_view(self, exchange, BAGWISE_OK, &(bagwise_error){0});
    bw_mutex_unlock(&self->lock);
}

static void download(void *site, http_exchange *exchange, json_object *body) {
    (void)body;
    sitting *self = site;
    exchange->header_name = "Content-Disposition";
    exchange->header_value = "attachment";
    bagwise_error error;
    bw_mutex_lock(&self->lock);
    if (bw_report(&error, sitting_download(self, &exchange->reply, &error)) != BAGWISE_OK)
        http_refuse_error(exchange, &error, NULL);
    bw_mutex_unlock(&self->lock);
}

static const http_route routes[] = {
    {"GET", "/", .type = "text/html; charset=utf-8", .file = (const char *)teach_html},
    {"GET", "/teach.css", .type = "text/css; charset=utf-8", .file = (const char *)teach_css},
    {"GET", "/teach.js", .type = "text/javascript; charset=utf-8", .file = (const char *)teach_js},
    {"GET", "/view", view, .type = "application/json"},
    {"GET", "/download", download, .type = "application/octet-stream"},
    {"POST", "/start", view, .fields = ""},
    {"POST", "/label", label, .fields = "document, category"},
    {"POST", "/label-as-new", label_as_new, .fields = "document, name"},
    {"POST", "/skip", label, .fields = "document"},
    {"POST", "/undo", undo, .fields = ""},
    {"POST", "/unskip", unskip, .fields = ""},
    {"POST", "/keywords", set_keywords, .fields = "category, accept, reject"},
    {"POST", "/add", add_category, .fields = "name, accept"},
    {"POST", "/change", change_category, .fields = "category, name, accept, reject"},
    {"POST", "/remove", remove_category, .fields = "category, into"}};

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

static void log_start(const sitting *self) {
    bagwise_buffer line = {0};
    const text_pool *pool = &self->pool;
    bw_format(&line, "%s: %zu texts%s%s. %s %s, and the model in %s.", pool->path, pool->rows,
              pool->layout ? "; " : "", pool->layout ? pool->layout : "",
              self->book.entries.count ? "Carrying on with the labels in" : "Labels are kept in",
              self->book.paths[LABELS_FILE].items, self->options->model_path);
    self->options->log(self->options->context, bw_buffer_string(&line));
    bagwise_buffer_release(&line);
    if (pool->doubt)
        self->options->log(self->options->context, pool->doubt);
}

bagwise_status server_teach(const server_options *options, const teach_options *teaching,
                            bagwise_error *error) {
    unsigned char secret[TOKEN_BYTES];
    char token[2 * TOKEN_BYTES + 1];
    if (!bw_entropy(secret, sizeof secret))
        return BW_FAIL(error, BAGWISE_ERROR_IO, "the system gave no random bytes for a token");
    for (size_t i = 0; i < sizeof secret; i++)
        (void)snprintf(token + 2 * i, 3, "%02x", secret[i]);
    sitting self;
    http_site site = {.context = &self,
                      .routes = routes,
                      .route_count = BW_LENGTH(routes),
                      .token = token,
                      .token_in_path = true,
                      .headers = headers};
    http_server *server = NULL;
    bagwise_status status = sitting_open(&self, options, teaching, error);
    if (status == BAGWISE_OK &&
        (status = http_open(options, &site, &server, error)) == BAGWISE_OK) {
        log_start(&self);
        status = sitting_start_learner(&self);
    }
    if (status == BAGWISE_OK)
        status = http_run(server, error);
    http_close(server);
    bagwise_status saving = sitting_close(&self, error);
    return bw_report(error, saving != BAGWISE_OK ? saving : status);
}
