/* The one file of this folder that is part of the program. */
#include "read/module/formats.h"
#include "read/module/mail.h"

const formats_module *_Atomic lib;
const mail_module *_Atomic mail_lib;

bool formats_load(bagwise_error *error) {
    static bw_module module = {.name = "formats"};
    const formats_module *loaded = bw_module_load(&module, error);
    if (loaded)
        lib = loaded;
    return loaded != NULL;
}

bool mail_load(bagwise_error *error) {
    static bw_module module = {.name = "mail"};
    const mail_module *loaded = bw_module_load(&module, error);
    if (loaded)
        mail_lib = loaded;
    return loaded != NULL;
}
