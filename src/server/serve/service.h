/* What the routes of `bagwise serve` share. */
#ifndef SERVER_SERVE_SERVICE_H
#define SERVER_SERVE_SERVICE_H

#include "server/http/http.h"
#include "server/http/semaphore.h"
#include "server/serve/live.h"

typedef struct service {
    live_model live;
    http_server *server;
    _Atomic uint64_t decisions[BAGWISE_ABSTENTIONS];
    _Atomic uint64_t stricter; /* texts that the mix held to a higher threshold */
    /* Large requests take turns, which bounds their memory and leaves small ones a way past. */
    semaphore turns;
    /* During a rewrite, only as many threads score as there are cores. So the writer gets its share
     * of them, however many clients there are. */
    semaphore cores;
} service;

void serve_predict(void *site, http_exchange *exchange, json_object *body);
void serve_explain(void *site, http_exchange *exchange, json_object *body);

#endif
