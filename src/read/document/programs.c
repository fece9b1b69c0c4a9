/* A program gets a file's bytes on standard input, or in a copy, so no user's name reaches it. */
#include "read/document/document.h"

#include <errno.h>

static bool fail_system(int code, const char *doing, const char *name, bagwise_error *error) {
    char cause[128];
    bw_system_message(code, cause, sizeof cause);
    return code == ENOMEM
               ? fail_memory(error)
               : fail_as(BAGWISE_ERROR_IO, error, name, 0, "%s failed: %s", doing, cause);
}

bool program_run(bw_process *process, const char *package, const char *name, bagwise_error *error) {
    const char *program = process->command[0];
    process->seconds = 300;
    process->most_bytes = RECORD_LIMIT;
    int code = bw_process_run(process);
    if (code == ENOENT)
        return fail_as(BAGWISE_ERROR_UNSUPPORTED, error, name, 0,
                       "reading it needs %s (not found); install the package %s", program, package);
    if (code == ETIMEDOUT)
        return fail(error, name, 0, "%s took longer than the limit of %u seconds", program,
                    process->seconds);
    if (code)
        return code == EFBIG ? fail_too_large(error, name, 0)
                             : fail_system(code, program, name, error);
    return process->succeeded ||
           fail(error, name, 0, "%s could not read it; it may be damaged or have a password",
                program);
}

#define SETTING(path, name, value)                                                                 \
    "<item oor:path='/org.openoffice." path "'><prop oor:name='" name "'><value>" value            \
    "</value></prop></item>"

/* No macros, and the values that were saved in place of those that links and formulas would give.
 */
/* clang-format off */
static const char safe_settings[] =
    "<oor:items xmlns:oor='http://openoffice.org/2001/registry'>"
    SETTING("Office.Common/Security/Scripting", "DisableMacrosExecution", "true")
    SETTING("Office.Common/Security/Scripting", "DisableActiveContent", "true")
    SETTING("Office.Common/Security/Scripting", "BlockUntrustedRefererLinks", "true")
    SETTING("Office.Calc/Content/Update", "Link", "1")
    SETTING("Office.Calc/Formula/Load", "ODFRecalcMode", "1")
    SETTING("Office.Calc/Formula/Load", "OOXMLRecalcMode", "1")
    "</oor:items>";
/* clang-format on */

static void put_url(bagwise_buffer *out, const char *path) {
    for (bw_put(out, "file://"); *path; path++)
        bw_format(out, is_letter(*path) || *path == '/' ? "%c" : "%%%02X", (unsigned char)*path);
}

/* Its own profile keeps LibreOffice from the user's settings, recent files and open windows. */
static bool convert_in(const char *folder, const conversion *kind, bagwise_text bytes,
                       const char *name, bagwise_buffer *out, bagwise_error *error) {
    SCOPED_BUFFER url = {0};
    SCOPED(store_release) text_store strings = {0};
    put_url(&url, folder);
    const char *source = store_format(&strings, "%s/file.%s", folder, kind->from);
    const char *result = store_format(&strings, "%s/file.%s", folder, kind->to);
    const char *settings = store_format(&strings, "%s/user/registrymodifications.xcu", folder);
    const char *const command[] = {
        "soffice",      store_format(&strings, "-env:UserInstallation=%s", bw_buffer_string(&url)),
        "--headless",   store_format(&strings, "--infilter=%s", kind->filter),
        "--convert-to", kind->to,
        "--outdir",     folder,
        source,         NULL};
    SCOPED_BUFFER chatter = {0};
    bw_process process = {command, store_format(&strings, "TMPDIR=%s", folder), .output = &chatter};
    if (out_of_memory)
        return fail_memory(error);
    int code = bw_write_new_file((char *)settings, bw_text_of(safe_settings));
    if (code || (code = bw_write_new_file((char *)source, bytes)))
        return fail_system(code, "copying it to TMPDIR for LibreOffice", name, error);
    if (!program_run(&process, kind->package, name, error))
        return error->status == BAGWISE_ERROR_UNSUPPORTED &&
               fail(error, name, 0,
                    "%s files are read through LibreOffice; install %s, or save it as .%s",
                    kind->from, kind->package, kind->to);
    SCOPED_STREAM *converted = stream_open(result, name, error);
    if (!converted)
        return fail(error, name, 0,
                    "LibreOffice could not read it; it may be damaged or have a password, or %s "
                    "may be missing",
                    kind->package);
    return stream_read_all(converted, out, error);
}

bool libreoffice_convert(const conversion *kind, bagwise_text bytes, const char *name,
                         bagwise_buffer *out, bagwise_error *error) {
    char *folder;
    int code = bw_temporary_folder(&folder);
    bool ok = code ? fail_system(code, "making a folder in TMPDIR for LibreOffice", name, error)
                   : convert_in(folder, kind, bytes, name, out, error);
    if (!code)
        bw_remove_folder(folder);
    free(folder);
    return ok;
}
