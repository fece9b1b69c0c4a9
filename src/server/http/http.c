#include "server/http/http.h"

#include "base/module.h"
#include "os/system.h"
#include "server/http/semaphore.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <netdb.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum { TICK_MS = 100, FIRST_STATUS = 200, STATUSES = 304 };

/* A parsed body takes far more than its bytes, so large ones wait for room. Each route has its own,
 * so that changes which wait for the disk hold up no prediction. */
enum { PARSED_ROOM = 128 << 20, UNCOUNTED_PARSED_BYTES = 256 << 10, PARSED_VALUE_BYTES = 400 };

static const double latency_bounds[] = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03,
                                        0.1,    0.3,    1,     3,     10};

typedef struct route_state {
    _Atomic uint64_t by_status[STATUSES];
    _Atomic uint64_t by_latency[BW_LENGTH(latency_bounds) + 1];
    _Atomic uint64_t nanoseconds;
    semaphore room;
} route_state;

struct http_server {
    const server_options *options;
    const http_site *site;
    int listener;
    bagwise_buffer url;
    atomic_size_t connections;
    _Atomic uint64_t dropped;
    route_state *routes; /* for each route, and one for requests that match none */
};

/* ---- Guards ---- */

static bool is_loopback(int family, const void *address) {
    return family == AF_INET ? *(const unsigned char *)address == 127
                             : memcmp(address, &in6addr_loopback, sizeof in6addr_loopback) == 0;
}

/* A foreign page can point its own name at 127.0.0.1, but the browser still sends that name. */
static bool names_loopback(const char *host) {
    bool bracketed = *host == '[';
    char name[INET6_ADDRSTRLEN];
    size_t size = strcspn(host + bracketed, bracketed ? "]" : ":");
    if (size >= sizeof name)
        return false;
    memcpy(name, host + bracketed, size);
    name[size] = '\0';
    int family = bracketed ? AF_INET6 : AF_INET;
    struct in6_addr address;
    return strcasecmp(name, "localhost") == 0 ||
           (inet_pton(family, name, &address) == 1 && is_loopback(family, &address));
}

static bool is_own_origin(const char *origin, const char *host) {
    const char *rest = strstr(origin, "://");
    return rest && host && strcasecmp(rest + strlen("://"), host) == 0;
}

/* Its time does not depend on how much of the token is right. */
static bool is_token(const char *token, const char *given, size_t size) {
    size_t token_size = strlen(token);
    volatile unsigned difference = size != token_size;
    for (size_t i = 0; i < size; i++)
        difference |= (unsigned char)(given[i] ^ token[i % token_size]);
    return difference == 0;
}

/* Takes a token that is in the path off it. */
static bool check_token(const http_site *site, http_exchange *exchange) {
    if (site->token_in_path) {
        const char *given = exchange->path + (*exchange->path == '/');
        exchange->path = given + strcspn(given, "/");
        return is_token(site->token, given, (size_t)(exchange->path - given)) ||
               HTTP_REFUSE(exchange, 403,
                           "this address is incomplete or out of date; open the one that bagwise "
                           "printed when it last started");
    }
    const char *given = exchange->authorization;
    if (given && strncasecmp(given, "Bearer ", strlen("Bearer ")) == 0) {
        given += strlen("Bearer ");
        given += strspn(given, " ");
        if (is_token(site->token, given, strlen(given)))
            return true;
    }
    http_refuse(exchange, 401, "send the server's token, as Authorization: Bearer TOKEN");
    exchange->header_name = "WWW-Authenticate";
    exchange->header_value = "Bearer";
    return false;
}

/* A bearer token stops foreign pages whatever the name, so a proxy may pass on its own. */
static bool check_sender(const http_site *site, http_exchange *exchange) {
    if ((!site->token || site->token_in_path) && exchange->host && !names_loopback(exchange->host))
        return HTTP_REFUSE(exchange, 403,
                           "the Host header must be localhost or a loopback address%s",
                           site->token ? "" : ", unless the server has a token");
    if (exchange->origin && !is_own_origin(exchange->origin, exchange->host))
        return HTTP_REFUSE(exchange, 403, "other sites' pages may not call this server");
    return !site->token || check_token(site, exchange);
}

static bool is_public(const http_site *site, const char *path) {
    for (size_t i = 0; i < site->route_count; i++)
        if (site->routes[i].is_public && strcmp(site->routes[i].path, path) == 0)
            return true;
    return false;
}

/* It would be a setting silently ignored. A browser, though, may add one to a page's address. */
static bool check_query(const http_site *site, http_exchange *exchange) {
    return !exchange->has_query || site->token_in_path ||
           HTTP_REFUSE(exchange, 400,
                       "nothing is read from a query string; put settings in the JSON body");
}

static bool check_limits(http_exchange *exchange) {
    switch (exchange->exceeded) {
    case HTTP_BODY_TOO_LARGE:
        return HTTP_REFUSE(exchange, 413, "the body is over %d MiB; split the request",
                           HTTP_MAX_BODY_BYTES >> 20);
    case HTTP_TOO_MANY_CONNECTIONS:
        return HTTP_REFUSE(exchange, 503, "all %d connections are in use; open fewer, or try again",
                           HTTP_MAX_CONNECTIONS);
    case HTTP_TOO_MUCH_HELD:
        return HTTP_REFUSE(exchange, 503,
                           "other requests hold all the memory that is allowed; try again");
    default:
        return true;
    }
}

static bool find_route(const http_site *site, http_exchange *exchange) {
    for (size_t i = 0; i < site->route_count && !exchange->route; i++)
        if (strcmp(site->routes[i].path, exchange->path) == 0)
            exchange->route = &site->routes[i];
    if (!exchange->route)
        return HTTP_REFUSE(exchange, 404, "there is nothing at this path%s",
                           site->token_in_path ? "" : "; see /openapi.json");
    const char *method = exchange->route->method;
    if (strcmp(strcmp(exchange->method, "HEAD") ? exchange->method : "GET", method) == 0)
        return true;
    http_refuse(exchange, 405, "%s takes %s", exchange->route->path, method);
    exchange->header_name = "Allow";
    exchange->header_value = strcmp(method, "GET") ? method : "GET, HEAD";
    return false;
}

/* A browser sends this type to another site only after asking it, which we never allow. */
static bool check_type(http_exchange *exchange) {
    static const char json[] = "application/json";
    const char *type = exchange->content_type;
    return !exchange->route->fields.names ||
           (type && strcspn(type, "; \t") == strlen(json) &&
            strncasecmp(type, json, strlen(json)) == 0) ||
           HTTP_REFUSE(exchange, 415, "send the header Content-Type: application/json");
}

/* ---- Answering ---- */

static route_state *count(http_server *self, const http_exchange *exchange) {
    const http_site *site = self->site;
    route_state *counts = &self->routes[exchange->route ? (size_t)(exchange->route - site->routes)
                                                        : site->route_count];
    counts->by_status[exchange->status - FIRST_STATUS]++;
    return counts;
}

static void admit(void *context, http_exchange *exchange) {
    http_server *self = context;
    if (!(check_limits(exchange) &&
          (is_public(self->site, exchange->path) || check_sender(self->site, exchange)) &&
          find_route(self->site, exchange) && check_query(self->site, exchange) &&
          check_type(exchange)))
        count(self, exchange);
}

static void answer_body(http_server *self, http_exchange *exchange) {
    semaphore *room = &self->routes[exchange->route - self->site->routes].room;
    size_t values = http_count_values(exchange->body);
    uint64_t bytes = 3 * (uint64_t)exchange->body.size + (uint64_t)values * PARSED_VALUE_BYTES;
    if (bytes > UNCOUNTED_PARSED_BYTES)
        semaphore_acquire(room, bytes);
    json_object *body = http_parse_body(self->site, exchange, values);
    if (body)
        exchange->route->answer(self->site->context, exchange, body);
    json_object_put(body);
    if (bytes > UNCOUNTED_PARSED_BYTES)
        semaphore_release(room, bytes);
}

static void answer(void *context, http_exchange *exchange) {
    http_server *self = context;
    const http_route *route = exchange->route;
    double start = bw_seconds();
    exchange->status = 200;
    exchange->reply_type = route->type ? route->type : "application/json";
    if (route->file)
        bw_put(&exchange->reply, route->file);
    else if (route->fields.names)
        answer_body(self, exchange);
    else
        route->answer(self->site->context, exchange, NULL);
    if (exchange->reply.failed)
        http_refuse(exchange, 503, "out of memory; try again, or ask for less");

    double seconds = bw_seconds() - start;
    size_t bucket = 0;
    while (bucket < BW_LENGTH(latency_bounds) && seconds > latency_bounds[bucket])
        bucket++;
    route_state *counts = count(self, exchange);
    counts->by_latency[bucket]++;
    counts->nanoseconds += (uint64_t)(seconds * 1e9);
}

static void put_latency(bagwise_buffer *out, const char *path, route_state *counts) {
    static const char name[] = "bagwise_request_seconds";
    uint64_t total = 0;
    for (size_t i = 0; i < BW_LENGTH(latency_bounds); i++)
        bw_format(out, "%s_bucket{path=\"%s\",le=\"%g\"} %" PRIu64 "\n", name, path,
                  latency_bounds[i], total += counts->by_latency[i]);
    total += counts->by_latency[BW_LENGTH(latency_bounds)];
    bw_format(out, "%s_bucket{path=\"%s\",le=\"+Inf\"} %" PRIu64 "\n", name, path, total);
    bw_format(out, "%s_sum{path=\"%s\"} %.6f\n", name, path, (double)counts->nanoseconds / 1e9);
    bw_format(out, "%s_count{path=\"%s\"} %" PRIu64 "\n", name, path, total);
}

void http_put_metrics(http_server *self, bagwise_buffer *out) {
    const http_site *site = self->site;
    http_put_metric_head(out, "bagwise_requests_total", "counter", "Requests, by path and status.");
    for (size_t i = 0; i <= site->route_count; i++)
        for (unsigned status = 0; status < STATUSES; status++) {
            uint64_t requests = self->routes[i].by_status[status];
            if (requests > 0)
                bw_format(out, "bagwise_requests_total{path=\"%s\",status=\"%u\"} %" PRIu64 "\n",
                          i < site->route_count ? site->routes[i].path : "other",
                          FIRST_STATUS + status, requests);
        }
    http_put_metric_head(out, "bagwise_request_seconds", "histogram",
                         "The time from a request's last byte to its reply.");
    for (size_t i = 0; i < site->route_count; i++)
        if (site->routes[i].fields.names)
            put_latency(out, site->routes[i].path, &self->routes[i]);
    http_put_metric(out, "bagwise_connections", "gauge", "Open connections.",
                    (double)self->connections);
    http_put_metric(out, "bagwise_dropped_connections_total", "counter",
                    "Clients dropped for being slow, or to make room.", (double)self->dropped);
}

void http_put_metric_head(bagwise_buffer *out, const char *name, const char *type,
                          const char *help) {
    bw_format(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void http_put_metric(bagwise_buffer *out, const char *name, const char *type, const char *help,
                     double value) {
    http_put_metric_head(out, name, type, help);
    bw_format(out, isnan(value) ? "%s NaN\n" : "%s %.15g\n", name, value);
}

/* ---- The process ---- */

static bagwise_status listen_at(http_server *self, const struct addrinfo *place,
                                bagwise_error *error) {
    const void *address =
        place->ai_family == AF_INET
            ? (const void *)&((const struct sockaddr_in *)place->ai_addr)->sin_addr
            : (const void *)&((const struct sockaddr_in6 *)place->ai_addr)->sin6_addr;
    if (!self->site->token && !is_loopback(place->ai_family, address))
        return BW_FAIL(error, BAGWISE_ERROR_OPTION,
                       "other machines could reach that `host`, so it needs a token; set "
                       "BAGWISE_TOKEN to a long random string");
    int listener = self->listener = socket(place->ai_family, SOCK_STREAM, 0);
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    if (listener < 0 || fcntl(listener, F_SETFD, FD_CLOEXEC) != 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, place->ai_addr, place->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &size) != 0)
        return BW_FAIL(error, BAGWISE_ERROR_IO, "cannot listen on port %u: %s; choose another `%s`",
                       self->options->port, strerror(errno),
                       errno == EADDRINUSE || errno == EACCES ? "port" : "host");
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    (void)getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    bw_format(&self->url, place->ai_family == AF_INET ? "http://%s:%s" : "http://[%s]:%s", host,
              port);
    if (self->site->token_in_path)
        bw_format(&self->url, "/%s/", self->site->token);
    return self->url.failed ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
}

static sigset_t ending_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

static bagwise_status take_address(http_server *self, bagwise_error *error) {
    const server_options *options = self->options;
    /* Whichever address the system would give "localhost", this one is what clients all try. */
    const char *host =
        options->host && strcasecmp(options->host, "localhost") ? options->host : "127.0.0.1";
    char port[16];
    (void)snprintf(port, sizeof port, "%u", options->port);
    struct addrinfo *places = NULL;
    int fault = getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &places);
    if (fault)
        return BW_FAIL(error, BAGWISE_ERROR_OPTION, "`host` must be an address of this machine: %s",
                       gai_strerror(fault));
    bagwise_status status = listen_at(self, places, error);
    freeaddrinfo(places);
    return status;
}

/* After the first signal, a second ends the process at once. */
static bool take_signal(void) {
    sigset_t signals = ending_signals(), pending;
    if (sigpending(&pending) != 0 ||
        !(sigismember(&pending, SIGTERM) || sigismember(&pending, SIGINT)))
        return false;
    (void)sigwait(&signals, &(int){0});
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    return true;
}

static void close_server(http_server *self) {
    if (self->listener >= 0)
        close(self->listener);
    bagwise_buffer_release(&self->url);
    free(self->routes);
}

bagwise_status http_serve(const server_options *options, const http_site *site,
                          bagwise_error *error) {
    static bw_module module = {.name = "http"};
    const http_transport *transport = bw_module_load(&module, error);
    if (!transport)
        return BAGWISE_ERROR_IO;
    SCOPED(close_server) http_server self = {options, site, .listener = -1};
    BW_NEED(self.routes = bw_allocate_zeroed(site->route_count + 1, sizeof *self.routes));
    for (size_t i = 0; i < site->route_count; i++)
        self.routes[i].room = semaphore_of(PARSED_ROOM);
    sigset_t signals = ending_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    BW_TRY(take_address(&self, error));
    BW_TRY(site->start(site->context, &self, error));
    http_daemon *daemon =
        transport->start(self.listener, &(http_handler){&self, admit, answer, site->headers});
    if (!daemon)
        return BW_FAIL_ERRNO(error, "cannot start the server");
    options->listening(options->context, bw_buffer_string(&self.url));
    while (!take_signal()) {
        http_traffic traffic = transport->sweep(daemon);
        self.connections = traffic.connections;
        self.dropped = traffic.dropped;
        if (site->tick)
            site->tick(site->context);
        bw_sleep(TICK_MS);
    }
    transport->drain(daemon);
    do
        bw_sleep(TICK_MS / 4);
    while (transport->sweep(daemon).busy);
    transport->stop(daemon);
    return BAGWISE_OK;
}
