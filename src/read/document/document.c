#include "read/document/document.h"

#include "read/document/html.h"
#include "read/document/tools.h"
#include "read/mail/mail.h"
#include "read/office/office.h"
#include "read/stream/compress.h"
#include "read/stream/sniff.h"

/* What file managers, Office and mail programs leave beside the documents. */
static bool is_clutter(read_text name) {
    static const char *const names[] = {"__MACOSX",         "Thumbs.db",     "desktop.ini",
                                        "Icon\r",           "maildirfolder", "maildirsize",
                                        "table_of_contents"};
    static const char *const starts[] = {"~$",
                                         "dovecot-uid",
                                         "dovecot-keywords",
                                         "dovecot.index",
                                         "dovecot.list.",
                                         "dovecot.mailbox.",
                                         "courierimap"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (span_is(name, names[i]))
            return true;
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (span_starts(name, starts[i]))
            return true;
    return name.size > 4 && memcmp(span_end(name) - 4, ".msf", 4) == 0;
}

bool member_is_hidden(const char *path) {
    while (*path) {
        read_text part = {path, strcspn(path, "/")};
        if ((span_starts(part, ".") && !span_is(part, ".") && !span_is(part, "..")) ||
            is_clutter(part))
            return true;
        path += part.size + (path[part.size] == '/');
    }
    return false;
}

void member_add(read_batch *batch, member file) {
    file.name = batch_keep(batch, span_of(file.name)).data;
    if (file.label)
        file.label = batch_keep(batch, span_of(file.label)).data;
    g_array_append_val(batch->members, file);
}

bool member_batch_is_full(const read_batch *batch, size_t size) {
    enum { MOST_MEMBERS = 128 };
    return size >= BATCH_SIZE || batch->members->len >= MOST_MEMBERS;
}

static bool zip_text(read_text bytes, const char *name, GString *out, read_error *error) {
    zip package = {.name = name, .bytes = bytes, .size = bytes.size};
    zip_content content;
    g_autofree char *table_name = NULL;
    if (!zip_identify(&package, &content, &table_name, error))
        return false;
    if (content == ZIP_DOCX)
        return docx_text(&package, out, error);
    if (content == ZIP_ODT)
        return odt_text(&package, out, error);
    if (content == ZIP_FOREIGN)
        return fail(error, name, 0, ZIP_FOREIGN_REFUSAL);
    return fail(error, name, 0, "it is a workbook or an archive; give it as an INPUT of its own");
}

/* One file on its way to being text. */
typedef struct extraction {
    const member *file;
    const read_options *options;
    const char *extension, *charset;
    read_text bytes;
    GString *unpacked, *converted; /* where `bytes` may have moved */
    GString *text;
    bool verbatim, paged;
} extraction;

static bool unpack(extraction *self, read_error *error) {
    if (!compress_is_packed(self->bytes))
        return true;
    g_autoptr(stream) source = stream_of_memory(self->bytes, self->file->name);
    bool ok = compress_open(&source, error) && stream_read_all(source, self->unpacked, error);
    self->bytes = span_in(self->unpacked);
    return ok;
}

static bool convert(extraction *self, read_error *error) {
    if (!self->charset && !encoding_is_marked(self->bytes))
        return true;
    g_autoptr(stream) source = stream_of_memory(self->bytes, self->file->name);
    encoding found;
    bool ok = encoding_open(&source, self->charset, &found, error) &&
              stream_read_all(source, self->converted, error);
    self->bytes = span_in(self->converted);
    return ok;
}

static bool is_told(const extraction *self, const char *format_name) {
    return g_strcmp0(self->options->format, format_name) == 0;
}

static bool is_mail(const extraction *self) {
    if (self->file->is_mail || is_told(self, "mail"))
        return true;
    return !is_told(self, "document") &&
           (strcmp(self->extension, "eml") == 0 || sniff_mail(self->bytes));
}

static bool is_mbox(const extraction *self) {
    if (self->file->is_mail || (self->options->format && !is_told(self, "mbox")) ||
        strcmp(self->extension, "eml") == 0 || !sniff_mbox(self->bytes))
        return false;
    read_text rest = self->bytes;
    mbox_take_message(&rest);
    return rest.size > 0;
}

/* Apple Mail stores a line with the message's size, the message, and then notes of its own. */
static read_text emlx_message(read_text file) {
    read_text rest = file, line = span_take_line(&rest, false);
    g_autofree char *digits = g_strstrip(g_strndup(line.data, line.size));
    guint64 size;
    return g_ascii_string_to_unsigned(digits, 10, 1, MAX(rest.size, 1), &size, NULL) && rest.size
               ? (read_text){rest.data, (size_t)size}
               : file;
}

static bool extract_plain(extraction *self, read_error *error) {
    const char *name = self->file->name;
    if (strcmp(self->extension, "emlx") == 0)
        self->bytes = emlx_message(self->bytes);
    if (is_mail(self) && !encoding_is_marked(self->bytes)) {
        mail_text(self->bytes, self->text);
        return true;
    }
    if (!convert(self, error))
        return false;
    if (encoding_is_binary(self->bytes))
        return fail(error, name, 0, "%s", sniff_refusal(self->bytes));
    if (word_in(self->extension, "pdf docx odt") && self->bytes.size)
        return fail(error, name, 0, "it is not the %s file that its name says", self->extension);
    if (is_mail(self)) {
        mail_text(self->bytes, self->text);
    } else if (sniff_html(self->bytes, self->extension)) {
        return html_text(self->bytes, false, self->text) || fail(error, name, 0, HTML_REFUSAL);
    } else {
        encoding_append(self->text, self->bytes);
        self->verbatim = true;
    }
    return true;
}

static bool extract(extraction *self, read_error *error) {
    const char *name = self->file->name;
    switch (self->file->is_mail ? KIND_TEXT : sniff_kind(self->bytes)) {
    case KIND_ZIP:
        return zip_text(self->bytes, name, self->text, error);
    case KIND_PDF:
        self->paged = true;
        return pdf_text(self->bytes, name, self->text, error);
    case KIND_IMAGE:
        self->paged = true;
        return image_text(self->bytes, name, self->text, error);
    case KIND_TAR:
        return fail(error, name, 0, "it is an archive; give it as an INPUT of its own");
    case KIND_FOREIGN:
        return fail(error, name, 0, "%s", sniff_refusal(self->bytes));
    case KIND_TEXT:
        break;
    }
    return extract_plain(self, error);
}

static bool load(const member *file, read_batch *batch, read_text *bytes, read_error *error) {
    if (file->is_link)
        return fail(error, file->name, 0, "it is a link; make the archive with tar -h");
    if (file->in_batch) {
        *bytes = (read_text){batch->raw->str + file->at, file->size};
        return true;
    }
    g_autoptr(stream) source = stream_open(file->name, file->name, error);
    bool ok = source && stream_read_all(source, g_string_truncate(batch->raw, 0), error);
    *bytes = span_in(batch->raw);
    return ok;
}

/* A file that cannot be read becomes a record that says why, unless it is all that was asked for.
 */
static bool decode_member(const input *source, const member *file, read_batch *batch,
                          read_error *error) {
    g_autofree char *extension = sniff_extension(file->name);
    g_autoptr(GString) unpacked = g_string_new(NULL), converted = g_string_new(NULL);
    extraction job = {.file = file,
                      .options = source->options,
                      .extension = extension,
                      .charset = source->encoding.charset ? NULL : source->options->encoding,
                      .unpacked = unpacked,
                      .converted = converted,
                      .text = g_string_truncate(batch->scratch, 0)};
    bool whole_input = source->format->fill == document_format.fill;
    bool ok = load(file, batch, &job.bytes, error) && (whole_input || unpack(&job, error));
    if (ok && !whole_input && is_mbox(&job)) {
        mbox_add_records(batch, job.bytes, file->name, 1, file->label);
        return true;
    }
    ok = ok && extract(&job, error);
    if (!ok && (error->grave || (whole_input && source->alone)))
        return false;
    read_record record = {.text = span_of(""),
                          .file = file->name,
                          .source = file->name,
                          .extracted = !job.verbatim,
                          .paged = job.paged};
    if (!ok) {
        size_t prefix = MIN(strlen(file->name) + strlen(": "), strlen(error->message));
        record.unreadable = batch_keep(batch, span_of(error->message + prefix)).data;
    } else if (!span_trim(span_in(job.text)).size) {
        record.unreadable = "it has no text";
    } else {
        record.text = batch_keep(batch, span_in(job.text));
        record.text = job.verbatim ? record.text : batch_utf8(batch, record.text);
    }
    if (file->label)
        batch_add_label(batch, batch_utf8(batch, span_of(file->label)));
    batch_add(batch, record);
    return true;
}

bool member_decode_all(const input *self, read_batch *batch, read_error *error) {
    for (size_t i = 0; i < batch->members->len; i++)
        if (!decode_member(self, &g_array_index(batch->members, member, i), batch, error))
            return false;
    return true;
}

static read_status fill_whole(input *self, read_batch *batch, read_error *error) {
    if (self->offset++)
        return READ_END;
    if (!stream_read_all(self->stream, batch->raw, error))
        return READ_FAILED;
    member_add(batch, (member){.name = self->name,
                               .is_mail = self->format == &mail_format,
                               .in_batch = true,
                               .size = batch->raw->len});
    return READ_MORE;
}

const format document_format = {
    .description = "one document", .fill = fill_whole, .decode = member_decode_all};

static bool annotate_mail(const input *self, read_batch *batch, const read_answer *answers,
                          read_error *error) {
    (void)self;
    (void)error;
    mail_annotate(span_in(batch->raw), answers, batch->output);
    return true;
}

const format mail_format = {.description = "one message",
                            .fill = fill_whole,
                            .decode = member_decode_all,
                            .annotate = annotate_mail};
