#include "os/module.h"

#include "base/error.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __APPLE__
#include <mach-o/dyld.h>
#else
#include <sys/auxv.h>
#endif

/* From the installed program's folder to its modules'. cmake/module.cmake defines it. */
#ifndef BW_MODULE_FOLDER
#define BW_MODULE_FOLDER "../lib/bagwise"
#endif

/* With links followed, so that a link to the program finds the modules too. */
static bool find_program(char path[PATH_MAX]) {
#ifdef __APPLE__
    char started[PATH_MAX];
    return _NSGetExecutablePath(started, &(uint32_t){PATH_MAX}) == 0 && realpath(started, path);
#else
    ssize_t size = readlink("/proc/self/exe", path, PATH_MAX - 1);
    if (size > 0) {
        path[size] = '\0';
        return true;
    }
    /* A mail server's chroot may have no /proc. */
    const char *started = (const char *)getauxval(AT_EXECFN); // NOLINT(performance-no-int-to-ptr)
    return started && *started == '/' && realpath(started, path);
#endif
}

static bool find_module(const char *name, char path[PATH_MAX]) {
    static const char *const folders[] = {".", BW_MODULE_FOLDER};
    char *slash = find_program(path) ? strrchr(path, '/') : NULL;
    for (size_t i = 0; slash && i < sizeof folders / sizeof *folders; i++) {
        size_t room = PATH_MAX - (size_t)(slash - path);
        int size = snprintf(slash, room, "/%s/bagwise-%s.so", folders[i], name);
        if ((size_t)size < room && access(path, F_OK) == 0)
            return true;
    }
    return false;
}

const void *bw_module_load(bw_module *module, bagwise_error *error) {
    const void *functions = module->functions;
    if (functions)
        return functions;
    char path[PATH_MAX];
    if (!find_module(module->name, path)) {
        bw_describe(error, BAGWISE_ERROR_IO,
                    "bagwise-%s.so is neither beside the program nor in %s from there; install "
                    "bagwise again",
                    module->name, BW_MODULE_FOLDER);
        return NULL;
    }
    /* Threads that race here get the same handle. */
    void *handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    const bw_module_entry *entry = handle ? dlsym(handle, "bagwise_module") : NULL;
    if (!entry)
        bw_describe(error, BAGWISE_ERROR_IO,
                    "cannot load a library (%s); install it, or allow more memory", dlerror());
    else if (strcmp(entry->version, BAGWISE_VERSION) != 0)
        bw_describe(error, BAGWISE_ERROR_IO, "%s is from version %s; install bagwise again", path,
                    entry->version);
    else
        module->functions = functions = entry->functions;
    return functions;
}
