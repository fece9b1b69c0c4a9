/* Text on its way to standard output or standard error, which may or may not be a terminal. */
#ifndef CLI_OUTPUT_SCREEN_H
#define CLI_OUTPUT_SCREEN_H

#include "failure.h"

typedef enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_FAINT,
    STYLE_WARNING,
    STYLE_ERROR,
    STYLE_FOR,
    STYLE_AGAINST,
    STYLE_SHADE_FOR, /* the first of SHADES, palest first */
    STYLE_SHADE_AGAINST = STYLE_SHADE_FOR + 3
} style;

enum { SHADES = STYLE_SHADE_AGAINST - STYLE_SHADE_FOR };

typedef struct screen {
    int descriptor;
    bool terminal, file, colour;
    bagwise_output *replacement; /* if not NULL, text goes here and not to `descriptor` */
    const char *name;            /* for messages */
    bool compresses;             /* as the name says */
    size_t compressed;           /* how much of `text` already is */
    bool broken;                 /* a write has failed */
    bool muted;                  /* what is flushed is dropped */
    bool is_log;                 /* each paragraph is flushed as it ends */
    bool shows_progress;         /* on a line that the next flush erases */
    double progress_due;         /* when to draw that next, in seconds */
    size_t width;                /* SIZE_MAX for a file or pipe, where nothing is wrapped or cut */
    size_t column;               /* where screen_say has got to */
    size_t word_column;          /* where its last word starts, if that follows a space; else 0 */
    size_t indent;               /* of the lines that screen_say wraps */
    bagwise_buffer text;
} screen;

screen screen_open(int descriptor);
screen screen_open_log(void);

/* Sends all that follows to a file, which only screen_commit replaces. */
bool screen_redirect(screen *self, const char *path, const bagwise_output_rules *rules,
                     bagwise_error *why);
bool screen_commit(screen *self, bagwise_error *why);

/* Leaves a screen that drops what it is given. */
void screen_close(screen *self);

/* Adds text that is already escaped, as it is. */
void screen_styled(screen *self, style look, bagwise_text text);

/* Adds running text to a paragraph, escaped and wrapped. */
void screen_say(screen *self, style look, const char *text);
void screen_quote(screen *self, style look, bagwise_text text);
void screen_newline(screen *self);

/* Goes on at that column, as do the lines that wrap, until the paragraph ends. */
void screen_indent(screen *self, size_t column);

/* Adds the start of a document, under a line that names it. */
void screen_excerpt(screen *self, bagwise_text text);

/* Adds a paragraph, escaped and wrapped. The second passes on the words of the library or a reader,
 * with the options that they name in backticks spelt as flags. */
void screen_line(screen *self, style look, const char *format, ...) BW_PRINTF(3);
void screen_relay(screen *self, style look, const char *format, ...) BW_PRINTF(3);

/* Flushing does this too, but threads can do it side by side beforehand. */
bool screen_compress(screen *self, bagwise_error *why);
bool screen_flush(screen *self, bagwise_error *why);

/* Flushes, where there is nowhere to report a failure. */
void screen_show(screen *self);

void screen_failure(screen *self, const bagwise_error *why);

/* A line on the terminal shows how far long work has got. `total` is 0 if unknown. */
void progress_update(screen *log, uint64_t done, uint64_t total, const char *activity,
                     uint64_t documents);

/* Names a step of unknown length, if the work so far was long. */
void progress_step(screen *log, const char *activity);

/* Call this before another screen writes to the terminal. */
void progress_erase(screen *log);

#endif
