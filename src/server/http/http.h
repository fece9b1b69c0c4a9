/* A site of routes behind the guards that every request must pass, and its life as a process. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "base/error.h"
#include "base/json.h"
#include "base/scope.h"
#include "server/http/transport.h"
#include "server/server.h"

#include <json.h>

typedef enum http_kind {
    HTTP_STRING,
    HTTP_FLAG,
    HTTP_WHOLE,
    HTTP_SHARE,
    HTTP_TOP,
    HTTP_OBJECT
} http_kind;

/* The fields that an object may have, as "texts, top". The first few may be required. */
typedef struct http_shape {
    const char *names;
    size_t required;
} http_shape;

/* What a field holds, wherever in a site it comes. One that is null counts as absent, since many
 * clients send their unset fields so. */
typedef struct http_field {
    const char *name;
    http_kind kind;
    size_t most;      /* unless 0, it is an array of up to so many */
    http_shape shape; /* of an object */
} http_field;

typedef struct http_route {
    const char *method, *path;
    /* `body` has been checked against `fields`. The status is 200 unless this sets another. */
    void (*answer)(void *site, http_exchange *exchange, json_object *body);
    http_shape fields; /* no names for a request with no body */
    const char *type;  /* of the reply; NULL for JSON */
    const char *file;  /* the reply, where there is no `answer` */
    bool is_public;    /* anyone who can connect may ask, as a probe of health must */
} http_route;

typedef struct http_server http_server;

typedef struct http_site {
    void *context;
    const http_route *routes;
    size_t route_count;
    const http_field *fields;   /* those to check, up to one with no name */
    const char *token;          /* NULL for none */
    bool token_in_path;         /* as the first part of every path, so that a browser can send it */
    const char *const *headers; /* for every reply: names and values in turn, then NULL */
    /* Called once the address is taken, and the signals that end the server are blocked. No thread
     * may start sooner. */
    bagwise_status (*start)(void *context, http_server *server, bagwise_error *error);
    void (*tick)(void *context); /* on the caller's thread, several times a second; may be NULL */
} http_site;

/* Runs until SIGTERM or SIGINT, and finishes the requests in hand. */
bagwise_status http_serve(const server_options *options, const http_site *site,
                          bagwise_error *error);

/* Requests, their latency and connections, in Prometheus's text format. */
void http_put_metrics(http_server *self, bagwise_buffer *out);

/* The comments before a metric's lines, and a metric with only one. */
void http_put_metric_head(bagwise_buffer *out, const char *name, const char *type,
                          const char *help);
void http_put_metric(bagwise_buffer *out, const char *name, const char *type, const char *help,
                     double value);

/* Each replaces the reply with {"error": message}. The macro is always false. */
void http_refuse(http_exchange *exchange, unsigned status, const char *format, ...) BW_PRINTF(3);
#define HTTP_REFUSE(...) (http_refuse(__VA_ARGS__), false)

/* Blames the request or the server, as the error's status suggests. `list` is the field in which
 * `error->document` counts, or NULL. */
void http_refuse_error(http_exchange *exchange, const bagwise_error *error, const char *list);

/* The second takes what the first gives. It is NULL if it has refused the request. */
size_t http_count_values(bagwise_text json);
json_object *http_parse_body(const http_site *site, http_exchange *exchange, size_t values);

/* Reading a body that has been checked. What is absent is NULL, empty or 0. */
#define http_get json_object_object_get

static inline size_t http_length(json_object *list) {
    return list ? json_object_array_length(list) : 0;
}

static inline bagwise_text http_text_of(json_object *string) {
    return (bagwise_text){json_object_get_string(string),
                          (size_t)json_object_get_string_len(string)};
}

static inline bagwise_text http_text_at(json_object *list, size_t index) {
    return http_text_of(json_object_array_get_idx(list, index));
}

static inline bool http_flag(json_object *object, const char *key) {
    return json_object_get_boolean(http_get(object, key));
}

#endif
