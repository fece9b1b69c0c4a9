/* Runs the readers on files in a scratch folder, and spells out what they give. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#include "packing.h"
#include "read/read.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define TRAIN(...) (&(read_options){.labels = READ_LABELS_REQUIRED, __VA_ARGS__})
#define PREDICT(...) (&(read_options){.labels = READ_LABELS_IGNORED, __VA_ARGS__})
#define MEMBERS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define TEST(name) static void name(void **state G_GNUC_UNUSED)
#define RUN(tests) cmocka_run_group_tests(tests, enter_scratch, leave_scratch)

#define assert_has(text, part) check_has(text, part, __FILE__, __LINE__)
void check_has(const char *text, const char *part, const char *file, int line);

int enter_scratch(void **state);
int leave_scratch(void **state);

/* These write a file, and any folders above it, and return its name. `put_buffer` frees. */
const char *put(const char *name, const char *text);
const char *put_bytes(const char *name, const char *bytes, size_t size);
const char *put_buffer(const char *name, GString *bytes);
const char *put_encoded(const char *name, const char *text, const char *charset);

/* Makes the file standard input, through a pipe, and returns "-". It must fit in the pipe. */
const char *piped(const char *name);

/* Each result lasts until the next call. A failure gives "error: ..." or "usage: ...". */

/* "[label]text|" for each record, with "!why" for an unreadable one. */
const char *records(const char *path, const read_options *options);

/* Likewise, with each run of white space as one space, and none at a text's ends. */
const char *words(const char *path, const read_options *options);

/* "source|" for each record, or "line|" for one that has none. */
const char *places(const char *path, const read_options *options);

/* "description|text columns|label column" */
const char *layout(const char *path, const read_options *options);

/* The input with `label` and a confidence of 0.75 added to each record. */
const GString *annotated(const char *path, read_options *options, const char *label);

#endif
