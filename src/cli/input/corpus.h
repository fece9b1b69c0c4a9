/* Documents held in memory, for the commands that pass over them more than once. */
#ifndef CLI_INPUT_CORPUS_H
#define CLI_INPUT_CORPUS_H

#include "input/account.h"

typedef struct held {
    bagwise_document document;
    const char *place;
    uint64_t number; /* among all the input's records, from 1 */
} held;

typedef struct corpus {
    held *documents;
    size_t count;
    selection takes;
    bagwise_buffer storage;
} corpus;

/* The caller frees the corpus even after a failure. */
bool corpus_read(invocation *call, selection takes, corpus *self);
void corpus_free(corpus *self);

/* Sets `*document` to what should be learnt of document `index`, or returns false to skip it. */
typedef bool corpus_filter(const void *context, size_t index, bagwise_document *document);

/* `filter` may be NULL, to learn them all. */
bool corpus_train(invocation *call, const corpus *self, const bagwise_options *options,
                  corpus_filter *filter, const void *context, bagwise_model **model);

#endif
