/* The two sites that the command can serve. Each call runs until SIGTERM or SIGINT, finishes the
 * requests in hand, and returns. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "bagwise.h"

typedef struct server_options {
    const char *model_path;
    const char *host; /* NULL for 127.0.0.1 */
    unsigned port;    /* 0 for any that is free */
    unsigned threads;
    /* The front end's ears. No two calls overlap, and `log` is never given a user's text. */
    void *context;
    void (*listening)(void *context, const char *url);
    void (*log)(void *context, const char *line);
} server_options;

/* `token` may be NULL on loopback. */
bagwise_status server_serve(const server_options *options, const char *token, bool allow_changes,
                            bagwise_error *error);

#endif
