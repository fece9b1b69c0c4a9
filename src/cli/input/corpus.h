/* Documents held in memory, for the commands that pass over them more than once. */
#ifndef CLI_INPUT_CORPUS_H
#define CLI_INPUT_CORPUS_H

#include "input/account.h"

/* Each array has an item for each document. */
typedef struct corpus {
    const bagwise_model *model; /* may be set before reading, for the columns that it remembers */
    bool tags;                  /* it is for a tagger */
    size_t count;
    BW_ARRAY(bagwise_document) documents;
    BW_ARRAY(bagwise_text) texts;
    BW_ARRAY(const char *) places;
    bw_u64s numbers; /* among all the input's records, from 1 */
    bw_arena memory;
} corpus;

/* The caller frees the corpus even after a failure. */
bool corpus_read(invocation *call, selection takes, corpus *self);
void corpus_free(corpus *self);

/* Adds a copy of a record. False if memory ran out. */
bool corpus_hold(corpus *self, const read_record *record, const char *where, uint64_t number);

/* Wraps a library call that was given the documents, and names the one that it blames. */
bool corpus_succeeded(const corpus *self, bagwise_status status, bagwise_error *why);

#endif
