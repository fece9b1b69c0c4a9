/* One of several processes that share a model, for tests/cross/run. Its argument is a role. */
#include "bagwise.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WRITERS = 3, TURNS = 15 };

static const char path[] = "modèle 配送.bw";
static bagwise_error error;

static void require(bool holds, const char *claim) {
    if (!holds) {
        fprintf(stderr, "not so: %s (%s)\n", claim, error.message);
        exit(EXIT_FAILURE);
    }
}

#define MUST(call) require((call) == BAGWISE_OK, #call)

/* NULL if there is none yet. */
static bagwise_model *load(void) {
    bagwise_model *model;
    bagwise_status status = bagwise_model_map(path, &model, &error);
    require(!status || (status == BAGWISE_ERROR_IO && error.system_error == ENOENT),
            "the file is whole or absent");
    return model;
}

static bagwise_model *learn(const bagwise_model *old, bagwise_text word) {
    bagwise_trainer *trainer;
    bagwise_model *model;
    MUST(old ? bagwise_trainer_resume(old, &trainer, &error)
             : bagwise_trainer_new(NULL, &trainer, &error));
    MUST(bagwise_trainer_add(trainer, &(bagwise_document){word, &word, 1}, 1, 1, &error));
    MUST(bagwise_trainer_finish(trainer, 1, &model, &error));
    bagwise_trainer_free(trainer);
    return model;
}

static void write_in_turn(void) {
    for (size_t turn = 0; turn < TURNS; turn++) {
        bagwise_lock *lock;
        MUST(bagwise_lock_new(path, &lock, &error));
        bagwise_model *old = load(), *new = learn(old, (bagwise_text){"abc", 1 + turn % 3});
        MUST(bagwise_lock_save(lock, new, &error));
        bagwise_lock_free(lock);
        bagwise_model_free(old);
        bagwise_model_free(new);
    }
}

static void read_until_done(void) {
    for (uint64_t seen = 0; seen < (uint64_t)WRITERS * TURNS;) {
        bagwise_model *model = load();
        uint64_t documents = model ? bagwise_model_summary(model).documents : 0;
        require(documents >= seen, "no change is lost");
        seen = documents;
        bagwise_model_free(model);
    }
}

static bool anything(void *context, bagwise_text start) {
    (void)context, (void)start;
    return true;
}

/* Ends in the middle of a save, with the lock held. */
static void refuse_and_die(void) {
    bagwise_model *other = learn(NULL, (bagwise_text){"other", 5});
    bagwise_save_conditions stale = {.replaces = 1}, usable = {.keep_usable = true};
    require(bagwise_model_save_if(other, path, &stale, &error) == BAGWISE_ERROR_CONFLICT &&
                bagwise_model_save_if(other, path, &usable, &error) == BAGWISE_ERROR_CONFLICT &&
                bagwise_output_check(path, NULL, &error) == BAGWISE_ERROR_FORMAT &&
                bagwise_model_save(other, ".", &error) == BAGWISE_ERROR_FORMAT,
            "what must be kept is kept");
    bagwise_output *output;
    MUST(bagwise_output_open(path, &(bagwise_output_rules){.may_replace = anything}, &output,
                             &error));
    MUST(bagwise_output_write(output, (bagwise_text){"half", 4}, &error));
    _Exit(EXIT_SUCCESS);
}

int main(int count, char **arguments) {
    const char *role = count == 2 ? arguments[1] : "";
    if (strcmp(role, "write") == 0)
        write_in_turn();
    else if (strcmp(role, "read") == 0)
        read_until_done();
    else if (strcmp(role, "die") == 0)
        refuse_and_die();
    else
        require(false, "the role is write, read or die");
    return EXIT_SUCCESS;
}
