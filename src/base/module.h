/* Modules: parts of the program that are linked to large libraries, and loaded on first use.
 *
 * Mapping those libraries takes longer than most small jobs. A module hands the program one table
 * of functions, and takes nothing from it. cmake/module.cmake builds and installs one.
 */
#ifndef BW_BASE_MODULE_H
#define BW_BASE_MODULE_H

#include "bagwise.h"
#include "os/program.h"

typedef struct bw_module_entry {
    const char *version;
    const void *functions;
} bw_module_entry;

/* In one file of a module: names the table that bw_module_load returns. */
#define BW_MODULE(table)                                                                           \
    __attribute__((visibility("default")))                                                         \
    const bw_module_entry bagwise_module = {BAGWISE_VERSION, &(table)}

/* A table may be just a list of a library's symbols. These declare it from the list, and fill it.
 */
#define BW_POINTER_TO(symbol) __typeof__(symbol) *(symbol);
#define BW_ADDRESS_OF(symbol) &(symbol),

/* One static variable for each module, with `name` set and the rest zero. */
typedef struct bw_module {
    const char *name;
    const void *_Atomic functions;
} bw_module;

/* The module's table, or NULL with `error` set. Any thread may call this, and after the first
 * success it costs nothing. The module is looked for by the program's own path alone: beside the
 * program, and then where `cmake --install` puts it. It is never unloaded. */
const void *bw_module_load(bw_module *module, bagwise_error *error);

/* The path of bagwise-NAME.EXTENSION, which is looked for in the same way. */
bagwise_status bw_find_part(const char *name, const char *extension, char path[PATH_MAX],
                            bagwise_error *error);

#endif
