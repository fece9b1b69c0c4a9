/* The report as a file. */
#ifndef CLI_REPORT_PAGE_H
#define CLI_REPORT_PAGE_H

#include "work/metrics.h"

/* page.html with its style and scripts inside, made at build time. It ends in a NUL. */
extern const unsigned char page_template[];

bool page_compose(bagwise_buffer *out, const metrics *totals, bagwise_text figures,
                  bagwise_error *why);

/* Fails unless `path` can be written, and is new, empty or an earlier report. */
bool page_check_destination(const char *path, bagwise_error *why);

/* Replaces the file atomically, following links. A new file is private; an old one keeps its mode.
 */
bool page_save(const char *path, bagwise_text page, bagwise_error *why);

#endif
