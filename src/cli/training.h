/* Feeds the command's input to a trainer, as it streams by. */
#ifndef CLI_TRAINING_H
#define CLI_TRAINING_H

#include "command.h"

typedef enum lesson {
    LESSON_FIRST, /* also notes the columns that were read */
    LESSON_MORE,
    LESSON_FORGET
} lesson;

/* `earlier` is the model that the trainer was resumed from, or NULL. */
bool training_read(invocation *call, lesson kind, bagwise_trainer *trainer,
                   const bagwise_model *earlier);

bool training_finish(invocation *call, bagwise_trainer *trainer, bagwise_model **model);

#endif
