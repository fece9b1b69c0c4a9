#include "read/libraries.h"

#include "read/stream/encoding.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *require(void *found) {
    if (!found) {
        fprintf(stderr, "bagwise: %s; install the library, or bagwise again\n", dlerror());
        _exit(1);
    }
    return found;
}

static void *open_library(const char *soname) {
    return require(dlopen(soname, RTLD_LAZY | RTLD_LOCAL));
}

/* ICU's names are macros that add its version, so a name is expanded before it is quoted. */
#define BIND(prefix, name)                                                                         \
    *(void **)&table->name = require(dlsym(library, G_STRINGIFY(prefix##name)));

static void load_gmime(gmime_functions *table) {
    void *library = open_library(GMIME_SONAME);
    GMIME_FUNCTIONS(BIND)
    const char *undeclared[] = {"utf-8", LEGACY_CHARSET, NULL};
    table->init();
    table->parser_options_set_fallback_charsets(table->parser_options_get_default(), undeclared);
}

static void load_libarchive(libarchive_functions *table) {
    void *library = open_library(LIBARCHIVE_SONAME);
    LIBARCHIVE_FUNCTIONS(BIND)
}

static void load_libxml(libxml_functions *table) {
    void *library = open_library(LIBXML_SONAME);
    LIBXML_FUNCTIONS(BIND)
    table->xmlInitParser();
}

static void load_icu(icu_functions *table) {
    void *library = open_library(ICU_SONAME);
    ICU_FUNCTIONS(BIND)
}

#define LOADED_ONCE(name)                                                                          \
    static name##_functions name##_table;                                                          \
    static void fill_##name(void) {                                                                \
        load_##name(&name##_table);                                                                \
    }                                                                                              \
    const name##_functions *name(void) {                                                           \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                            \
        pthread_once(&once, fill_##name);                                                          \
        return &name##_table;                                                                      \
    }

LOADED_ONCE(gmime)
LOADED_ONCE(libarchive)
LOADED_ONCE(libxml)
LOADED_ONCE(icu)
