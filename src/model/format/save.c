/* The one way in which a file is written: all of it or nothing, and only over what may be lost. */
#include "base/error.h"
#include "base/scope.h"
#include "model/format/format.h"
#include "model/model.h"
#include "os/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { PEEK_BYTES = 4096 };

struct bagwise_output {
    bagwise_output_rules rules;
    bw_replacement *file;
    bool begun, spent;
};

struct bagwise_lock {
    bagwise_output output;
};

static bool is_model(void *context, bagwise_text start) {
    (void)context;
    return start.size >= strlen(BW_MAGIC) && memcmp(start.data, BW_MAGIC, strlen(BW_MAGIC)) == 0;
}

static const bagwise_output_rules model_rules = {
    .what = "model", .is_private = true, .may_replace = is_model};

/* `action` has a %s for what is being written. */
static bagwise_status outcome(const bagwise_output *output, int code, const char *action,
                              bagwise_error *error) {
    if (!code || code == ENOMEM)
        return code ? BAGWISE_ERROR_MEMORY : BAGWISE_OK;
    char described[160];
    (void)snprintf(described, sizeof described, action, output->rules.what);
    return BW_FAIL_SYSTEM(error, code, described);
}

static bagwise_status check_present_file(const bagwise_output *output, bagwise_error *error) {
    const bagwise_output_rules *rules = &output->rules;
    char bytes[PEEK_BYTES];
    bagwise_text start = {bytes, 0};
    int code = bw_replacement_peek(output->file, bytes, sizeof bytes, &start.size);
    if (code != EISDIR) {
        BW_TRY(outcome(output, code, "cannot write the %s", error));
        if (!start.size || (rules->may_replace ? rules->may_replace(rules->context, start)
                                               : !is_model(NULL, start)))
            return BAGWISE_OK;
    }
    const char *found = code                    ? "it is a folder or a device"
                        : is_model(NULL, start) ? "the file is a bagwise model"
                                                : "the file is not a bagwise ";
    return BW_FAIL(error, BAGWISE_ERROR_FORMAT,
                   "%s%s, so it was left as it is; choose another name for the %s", found,
                   code || is_model(NULL, start) ? "" : rules->what, rules->what);
}

static bagwise_status prepare(const char *path, const bagwise_output_rules *rules,
                              bagwise_output **made, bagwise_error *error) {
    bagwise_output *output = *made = bw_allocate(1, sizeof *output);
    BW_NEED(output);
    *output = (bagwise_output){.rules = rules ? *rules : (bagwise_output_rules){0}};
    if (!output->rules.what)
        output->rules.what = "output";
    int code = bw_replacement_new(path, &output->file);
    if (code == EXDEV)
        return BW_FAIL(error, BAGWISE_ERROR_IO,
                       "the file is mounted by itself, so the %s cannot be replaced; mount the "
                       "folder that holds it instead",
                       output->rules.what);
    BW_TRY(outcome(output, code, "cannot write the %s in its folder", error));
    return check_present_file(output, error);
}

bagwise_status bagwise_output_check(const char *path, const bagwise_output_rules *rules,
                                    bagwise_error *error) {
    OWNED(bagwise_output) *output = NULL;
    return bw_report(error, prepare(path, rules, &output, error));
}

bagwise_status bagwise_output_open(const char *path, const bagwise_output_rules *rules,
                                   bagwise_output **output, bagwise_error *error) {
    bagwise_status status = prepare(path, rules, output, error);
    if (status == BAGWISE_OK)
        status =
            outcome(*output, bw_replacement_lock((*output)->file), "cannot lock the %s", error);
    if (status != BAGWISE_OK) {
        bagwise_output_free(*output);
        *output = NULL;
    }
    return bw_report(error, status);
}

static const char not_saved[] = "cannot save the %s, and nothing was changed";

bagwise_status bagwise_output_write(bagwise_output *output, bagwise_text bytes,
                                    bagwise_error *error) {
    if (output->spent)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "a lock is good for one save, which is over or has failed; take another");
    int code = output->begun ? 0 : bw_replacement_begin(output->file, output->rules.is_private);
    output->begun = true;
    if (!code)
        code = bw_replacement_write(output->file, bytes.data, bytes.size);
    output->spent = code != 0;
    return bw_report(error, outcome(output, code, not_saved, error));
}

static bagwise_status commit(bagwise_output *output, bagwise_error *error) {
    BW_TRY(bagwise_output_write(output, (bagwise_text){"", 0}, error));
    output->spent = true;
    /* A program that takes no lock may have put a file there since. */
    BW_TRY(check_present_file(output, error));
    int code = bw_replacement_commit(output->file, output->rules.must_be_closed);
    if (code == ECANCELED || code == ETXTBSY)
        return BW_FAIL(error, BAGWISE_ERROR_CONFLICT,
                       "another program %s, so it was left as it is; try again, or choose another "
                       "name for the %s",
                       code == ETXTBSY ? "has the file open" : "changed the file meanwhile",
                       output->rules.what);
    BW_TRY(outcome(output, code, not_saved, error));
    return outcome(output, bw_replacement_sync(output->file),
                   "the %s was saved, but may not survive a power cut", error);
}

bagwise_status bagwise_output_commit(bagwise_output *output, bagwise_error *error) {
    return bw_report(error, commit(output, error));
}

void bagwise_output_free(bagwise_output *output) {
    if (output)
        bw_replacement_free(output->file);
    free(output);
}

bagwise_status bagwise_check_destination(const char *path, bagwise_error *error) {
    return bagwise_output_check(path, &model_rules, error);
}

bagwise_status bagwise_lock_new(const char *path, bagwise_lock **lock, bagwise_error *error) {
    bagwise_output *output;
    bagwise_status status = bagwise_output_open(path, &model_rules, &output, error);
    *lock = (bagwise_lock *)output;
    return status;
}

bagwise_status bagwise_lock_save(bagwise_lock *lock, const bagwise_model *model,
                                 bagwise_error *error) {
    BW_TRY(bagwise_output_write(&lock->output, bagwise_model_bytes(model), error));
    return bagwise_output_commit(&lock->output, error);
}

void bagwise_lock_free(bagwise_lock *lock) {
    bagwise_output_free((bagwise_output *)lock);
}

static bool can_predict(const bagwise_model *model) {
    bagwise_summary summary = bagwise_model_summary(model);
    return bw_has_choice(model) && (summary.terms || summary.keywords);
}

static bagwise_status check_losses(const bagwise_model *model, const bagwise_model *old,
                                   const bagwise_save_conditions *conditions,
                                   bagwise_error *error) {
    if (conditions->keep_usable && can_predict(old) && !can_predict(model))
        return BW_FAIL(error, BAGWISE_ERROR_CONFLICT,
                       "the new model has %s and cannot predict, so the one that is there was "
                       "left as it is; check the input, or choose another name",
                       bagwise_model_summary(model).classes > 1 ? "no terms" : "one class");
    uint64_t lost = conditions->keep_corrections ? bagwise_model_lacks(model, old, true) : 0;
    return !lost
               ? BAGWISE_OK
               : BW_FAIL(
                     error, BAGWISE_ERROR_CONFLICT,
                     "the model that is there holds %" PRIu64 " correction%s that the new one "
                     "lacks or labels otherwise, so it was left as it is; train on its "
                     "corrections too, under the labels that they have now, or choose another name",
                     lost, lost == 1 ? "" : "s");
}

static bagwise_status check_conditions(const bagwise_model *model, const char *path,
                                       const bagwise_save_conditions *conditions,
                                       bagwise_error *error) {
    uint64_t present;
    BW_TRY(bagwise_file_checksum(path, &present, error));
    if (!present || present == bagwise_model_checksum(model))
        return BAGWISE_OK;
    if (conditions->replaces && present != conditions->replaces)
        return BW_FAIL(error, BAGWISE_ERROR_CONFLICT,
                       "the file has changed since it was loaded, and saving would erase that "
                       "change; load it again, or choose another name");
    if (!(conditions->keep_usable && !can_predict(model)) && !conditions->keep_corrections)
        return BAGWISE_OK;
    OWNED(bagwise_model) *old = NULL;
    bagwise_status status = bagwise_model_map(path, &old, error);
    if (status != BAGWISE_OK)
        return status == BAGWISE_ERROR_FORMAT ? BAGWISE_OK : status;
    return check_losses(model, old, conditions, error);
}

bagwise_status bagwise_model_save_if(const bagwise_model *model, const char *path,
                                     const bagwise_save_conditions *conditions,
                                     bagwise_error *error) {
    OWNED(bagwise_lock) *lock = NULL;
    BW_TRY(bagwise_lock_new(path, &lock, error));
    if (conditions)
        BW_TRY(check_conditions(model, path, conditions, error));
    return bagwise_lock_save(lock, model, error);
}

bagwise_status bagwise_model_save(const bagwise_model *model, const char *path,
                                  bagwise_error *error) {
    return bagwise_model_save_if(model, path, NULL, error);
}
