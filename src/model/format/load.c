/* Getting a model file into memory. */
#include "base/error.h"
#include "model/format/format.h"
#include "model/model.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MAP_POPULATE
#define MAP_POPULATE 0
#endif

/* Reads until there are `wanted` bytes in all or the file ends. */
static bagwise_status read_up_to(int file, bw_bytes *bytes, size_t wanted, bagwise_error *error) {
    while (bytes->count < wanted) {
        BW_NEED(BW_RESERVE(*bytes, bytes->count));
        ssize_t got =
            read(file, bytes->items + bytes->count, bw_min(wanted, bytes->capacity) - bytes->count);
        if (got == 0)
            break;
        if (got > 0)
            bytes->count += (size_t)got;
        else if (errno != EINTR)
            return BW_FAIL_ERRNO(error, "cannot read the model");
    }
    return BAGWISE_OK;
}

/* The header comes first, so that a vast file that is no model is refused at once. Memory follows
 * the bytes that really arrive, not the size that the header claims. */
static bagwise_status read_image(int file, size_t file_size, bw_bytes *bytes,
                                 bagwise_error *error) {
    uint64_t size;
    BW_TRY(read_up_to(file, bytes, sizeof(bw_header), error));
    BW_TRY(bw_check_header((bagwise_text){bytes->items, bytes->count}, &size, error));
    BW_NEED(BW_RESERVE(*bytes, bw_min(size, file_size)));
    return read_up_to(file, bytes, size + (size < SIZE_MAX), error);
}

static bagwise_status open_file(int file, bool may_map, bagwise_model **model,
                                bagwise_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0)
        return BW_FAIL_ERRNO(error, "cannot read the model");
    size_t size = (size_t)facts.st_size;
    char magic[8];
    if (may_map && pread(file, magic, sizeof magic, 0) == sizeof magic &&
        memcmp(magic, BW_MAGIC, sizeof magic) == 0) {
        void *mapped = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, file, 0);
        if (mapped != MAP_FAILED)
            return bw_model_open((bagwise_text){mapped, size}, true, model, error);
    }
    bw_bytes bytes = {0};
    bagwise_status status = read_image(file, size, &bytes, error);
    if (status == BAGWISE_OK)
        return bw_model_open((bagwise_text){bytes.items, bytes.count}, false, model, error);
    free(bytes.items);
    return status;
}

static bagwise_status open_path(const char *path, bool may_map, bagwise_model **model,
                                bagwise_error *error) {
    *model = NULL;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return BW_FAIL_ERRNO(error, "cannot open the model");
    bagwise_status status = open_file(file, may_map, model, error);
    close(file);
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
