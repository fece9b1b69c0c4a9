/* Getting a model's bytes from a file or from memory. */
#include "base/error.h"
#include "base/scope.h"
#include "model/format/format.h"
#include "model/model.h"
#include "os/files.h"

#include <errno.h>

/* Reads until there are `wanted` bytes in all or the file ends. */
static bagwise_status read_up_to(bw_file file, bw_bytes *bytes, size_t wanted,
                                 bagwise_error *error) {
    for (size_t room = 0, got = 0; got == room && bytes->count < wanted; bytes->count += got) {
        BW_NEED(BW_RESERVE(*bytes, bytes->count));
        room = bw_min(wanted, bytes->capacity) - bytes->count;
        int code = bw_file_read(file, bytes->items + bytes->count, room, &got);
        if (code)
            return BW_FAIL_SYSTEM(error, code, "cannot read the model");
    }
    return BAGWISE_OK;
}

/* The header comes first, so that a vast file that is no model is refused at once. Memory follows
 * the bytes that really arrive, not the size that the header claims. */
static bagwise_status open_file(bw_file file, uint64_t file_size, bool may_map,
                                bagwise_model **model, bagwise_error *error) {
    SCOPED_BUFFER bytes = {0};
    uint64_t size;
    BW_TRY(read_up_to(file, &bytes, sizeof(bw_header), error));
    BW_TRY(bw_check_header((bagwise_text){bytes.items, bytes.count}, &size, error));
    const char *mapped = may_map && size == file_size ? bw_file_map(file, size) : NULL;
    if (mapped)
        return bw_model_open((bagwise_text){mapped, size}, true, model, error);
    BW_NEED(BW_RESERVE(bytes, bw_min(size, file_size)));
    BW_TRY(read_up_to(file, &bytes, size + (size < SIZE_MAX), error));
    bagwise_text image = {bytes.items, bytes.count};
    bytes = (bw_bytes){0};
    return bw_model_open(image, false, model, error);
}

static bagwise_status open_path(const char *path, bool may_map, bagwise_model **model,
                                bagwise_error *error) {
    *model = NULL;
    bw_file file;
    uint64_t size;
    int code = bw_file_open(path, &file, &size);
    if (code)
        return BW_FAIL_SYSTEM(error, code, "cannot open the model");
    bagwise_status status = open_file(file, size, may_map, model, error);
    bw_file_close(file);
    return bw_report(error, status);
}

bagwise_status bagwise_model_load(const char *path, bagwise_model **model, bagwise_error *error) {
    return open_path(path, false, model, error);
}

bagwise_status bagwise_model_map(const char *path, bagwise_model **model, bagwise_error *error) {
    return open_path(path, true, model, error);
}

bagwise_status bagwise_model_from_bytes(bagwise_text bytes, bagwise_model **model,
                                        bagwise_error *error) {
    *model = NULL;
    bytes.data = bw_copy_text(bytes.data, bytes.size);
    return bw_report(error,
                     bytes.data ? bw_model_open(bytes, false, model, error) : BAGWISE_ERROR_MEMORY);
}

static uint64_t checksum_in(bagwise_text start) {
    size_t at = offsetof(bw_header, checksum);
    bool present = start.size >= at + sizeof(uint64_t) && memcmp(start.data, BW_MAGIC, at) == 0;
    return present ? bw_load64(start.data + at) : 0;
}

uint64_t bagwise_model_checksum(const bagwise_model *model) {
    return checksum_in(bagwise_model_bytes(model));
}

bagwise_status bagwise_file_checksum(const char *path, uint64_t *checksum, bagwise_error *error) {
    char start[sizeof(bw_header)];
    size_t got = 0;
    bw_file file;
    uint64_t size;
    int code = bw_file_open(path, &file, &size);
    if (!code) {
        code = bw_file_read(file, start, sizeof start, &got);
        bw_file_close(file);
    }
    *checksum = checksum_in((bagwise_text){start, got});
    return !code || code == ENOENT ? BAGWISE_OK
                                   : BW_FAIL_SYSTEM(error, code, "cannot read the model");
}
