#include "packing.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

static la_ssize_t append(struct archive *packer, void *out, const void *bytes, size_t size) {
    (void)packer;
    g_string_append_len(out, bytes, (gssize)size);
    return (la_ssize_t)size;
}

GString *pack(const char *format, const char *filter, const char *const *members) {
    setlocale(LC_CTYPE, "C.UTF-8"); /* so that names are marked as UTF-8 */
    GString *out = g_string_new(NULL);
    struct archive *packer = archive_write_new();
    if (archive_write_set_format_by_name(packer, format) ||
        (filter && archive_write_add_filter_by_name(packer, filter)) ||
        archive_write_set_bytes_in_last_block(packer, 1) ||
        archive_write_open(packer, out, NULL, append, NULL))
        abort();
    for (; *members; members += 2) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members[0]);
        archive_entry_set_mode(entry, AE_IFREG | 0644);
        archive_entry_set_size(entry, (la_int64_t)strlen(members[1]));
        archive_write_header(packer, entry);
        archive_write_data(packer, members[1], strlen(members[1]));
        archive_entry_free(entry);
    }
    archive_write_free(packer);
    setlocale(LC_CTYPE, "C");
    return out;
}
