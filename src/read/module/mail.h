/* The module for messages and web pages: GMime and Gumbo. It stands apart from the module of large
 * formats, which takes twice as long to load, because a mail filter runs once for each message. */
#ifndef READ_MODULE_MAIL_H
#define READ_MODULE_MAIL_H

#include "bagwise.h"

#include <stdbool.h>

/* Is shown a message's parts in order. */
typedef struct mime_visitor {
    /* `value` is as it came, still folded and encoded. */
    void (*header)(void *state, const char *name, const char *value);
    /* `type` is the part's Content-Type as it came, or "". */
    bool (*wants)(const char *type);
    /* `bytes` are out of their transfer encoding. */
    void (*body)(void *state, const char *type, bagwise_text bytes);
    /* A line of a header that is no field, such as a body with no blank line before it. */
    void (*stray)(void *state, bagwise_text line);
} mime_visitor;

enum { MIME_DEEPEST = 64 };

/* Is shown a page's tree in order. An element that HTML does not define has the name "". */
typedef struct html_visitor {
    bool (*start)(void *state, const char *name); /* false passes over its content and its end */
    void (*attribute)(void *state, const char *name, const char *value);
    void (*text)(void *state, const char *text);
    void (*end)(void *state, const char *name);
} html_visitor;

typedef enum html_status { HTML_FINE, HTML_TOO_DEEP, HTML_NO_ROOM } html_status;

enum { HTML_DEEPEST = 5000 };

typedef struct mail_module {
    /* False if the message does not start with a header. */
    bool (*walk_message)(bagwise_text message, const mime_visitor *visitor, void *state);
    /* From and to the encoded words of RFC 2047. Each appends to `out`. */
    void (*decode_header)(const char *value, bagwise_buffer *out);
    void (*encode_header)(const char *text, bagwise_buffer *out);

    /* The page is in UTF-8. */
    html_status (*walk_page)(bagwise_text page, const html_visitor *visitor, void *state);
} mail_module;

/* Loads the module on first use. NULL, with `error` set, if that fails. */
const mail_module *mail_load(bagwise_error *error);

#endif
