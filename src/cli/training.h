/* Making a model: the command's input goes to a trainer as it streams by, and the result is saved.
 */
#ifndef CLI_TRAINING_H
#define CLI_TRAINING_H

#include "input/corpus.h"

typedef enum lesson {
    LESSON_ADD,
    LESSON_CORRECT,
    LESSON_CORRECT_MAIL, /* and add all else */
    LESSON_FORGET
} lesson;

/* Give it `options` for a new model, or else an `earlier` one with the trainer resumed from it. */
typedef struct training {
    invocation *call;
    lesson kind;
    bagwise_options *options;
    bagwise_model *earlier, *made;
    bagwise_trainer *trainer;
    const char *path; /* that is locked */
    bagwise_lock *lock;

    /* What came of reading. Documents that were simply added or forgotten count as `added`. */
    bagwise_corrections counts;
    bool corrected, has_mail;
    corpus corrections; /* records marked so, which wait for the documents that they overrule */
    char *text_columns; /* of the labelled input, by which those of unlabelled text are found */
} training;

#define SCOPED_TRAINING SCOPED(training_free) training
void training_free(training *self);

/* To change a model that others may be changing too, take the lock before it is read. */
bool training_lock(training *self, const char *path);

/* Reads the INPUT, --keywords and --unlabelled, as far as they are given. */
bool training_read(training *self);

/* The first sets `made`. The second saves that through the lock, and lets go of it. */
bool training_finish(training *self);
bool training_save(training *self);

#endif
