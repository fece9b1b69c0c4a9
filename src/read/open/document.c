#include "read/document/document.h"
#include "read/mail/mail.h"
#include "read/office/office.h"
#include "read/open/open.h"
#include "read/stream/compress.h"

/* One file on its way to being text. */
typedef struct extraction {
    const member *file;
    const read_options *options;
    file_extension extension;
    const char *charset; /* as the user gave it, if the bytes are still in that */
    bool is_utf8;        /* the bytes have been converted */
    bagwise_text bytes;
    bagwise_buffer *moved; /* where `bytes` are once they are unpacked or converted */
    bagwise_buffer *text;
    guess guessed;
    bool verbatim, paged, is_mail;
} extraction;

static bool take_bytes(extraction *self, stream *source, bagwise_error *error) {
    self->moved->count = 0;
    bool ok = stream_read_all(source, self->moved, error);
    self->bytes = bw_buffer_text(self->moved);
    return ok;
}

/* A byte-order mark, or else the user, overrules what a file declares. */
static bool convert(extraction *self, bagwise_error *error) {
    const char *given = self->charset;
    if (self->is_utf8 || (!given && !encoding_is_marked(self->bytes)))
        return true;
    self->charset = NULL;
    self->is_utf8 = true;
    encoding found;
    SCOPED_STREAM *source = stream_of_memory(self->bytes, self->file->name, error);
    return source && encoding_open(&source, given, &found, error) &&
           take_bytes(self, source, error);
}

static bool is_told(const extraction *self, const char *format_name) {
    return option_is(self->options->format, format_name);
}

static bool is_mail(const extraction *self) {
    if (self->file->is_mail || is_told(self, "mail"))
        return true;
    return !is_told(self, "document") && (word_in(self->extension.text, "eml emlx") ||
                                          sniff_mail(self->bytes) || sniff_mbox(self->bytes));
}

static bool is_mbox(const extraction *self) {
    if (self->file->is_mail || (self->options->format && !is_told(self, "mbox")) ||
        strcmp(self->extension.text, "eml") == 0 || !sniff_mbox(self->bytes))
        return false;
    bagwise_text rest = self->bytes;
    mbox_take_message(&rest);
    return rest.size > 0;
}

/* Apple Mail stores a line with the message's size, the message, and then notes of its own. */
static bagwise_text emlx_message(bagwise_text file) {
    bagwise_text rest = file;
    size_t size = span_number(span_trim(span_take_line(&rest, false)));
    return size && size <= rest.size ? (bagwise_text){rest.data, size} : file;
}

static bool extract_plain(extraction *self, bagwise_error *error) {
    const char *name = self->file->name, *extension = self->extension.text;
    if (strcmp(extension, "emlx") == 0)
        self->bytes = emlx_message(self->bytes);
    /* A message's parts may each have their own charset, and need not be text. */
    self->is_mail = is_mail(self) && !encoding_is_marked(self->bytes);
    if (!self->is_mail && !convert(self, error))
        return false;
    if (!self->is_mail && encoding_is_binary(self->bytes))
        return fail(error, name, 0, "%s", sniff_refusal(self->bytes));
    if ((self->is_mail = is_mail(self)))
        return mail_text(self->bytes, self->charset, self->text, error);
    if (word_in(extension, "pdf docx odt pptx") && self->bytes.size)
        return fail(error, name, 0, "it is not the %s file that its name says", extension);
    const char *known = self->is_utf8 ? "utf-8" : NULL;
    if ((self->verbatim = !sniff_html(self->bytes, extension)))
        return encoding_append(self->text, self->bytes, known, name, &self->guessed, error);
    return html_decode(self->bytes, known, name, &self->guessed, self->text, error);
}

static bool extract_office(extraction *self, file_kind kind, bagwise_error *error) {
    zip package = {self->file->name, .bytes = self->bytes, .size = self->bytes.size, .kind = kind};
    zip_content content;
    SCOPED_BUFFER table_name = {0};
    SCOPED(office_release) office_file file = {0};
    if (!zip_identify(&package, &content, &table_name, error) ||
        (content == ZIP_OFFICE && !office_identify(&file, &package, error)))
        return false;
    if (content != ZIP_OFFICE || file.kind == OFFICE_WORKBOOK)
        return fail(error, package.name, 0,
                    "it is a workbook or an archive; give it as an INPUT of its own");
    return office_text(&file, self->text, error);
}

static bool extract(extraction *self, bagwise_error *error) {
    const char *name = self->file->name, *language = self->options->language;
    file_kind kind = self->file->is_mail ? KIND_TEXT : sniff_kind(self->bytes);
    self->paged = kind == KIND_PDF || kind == KIND_IMAGE;
    switch (kind) {
    case KIND_ZIP:
    case KIND_OFFICE:
        return extract_office(self, kind, error);
    case KIND_PDF:
        return pdf_text(self->bytes, language, name, self->text, error);
    case KIND_IMAGE:
        return image_text(self->bytes, language, name, self->text, error);
    case KIND_TAR:
        return fail(error, name, 0, "it is an archive; give it as an INPUT of its own");
    case KIND_FOREIGN:
        return fail(error, name, 0, "%s", sniff_refusal(self->bytes));
    case KIND_TEXT:
        break;
    }
    return extract_plain(self, error);
}

static bool load(extraction *self, const read_batch *batch, bool unpacks, bagwise_error *error) {
    const member *file = self->file;
    if (file->is_link)
        return fail(error, file->name, 0, "it is a link; make the archive with tar -h");
    if (file->in_batch)
        self->bytes = (bagwise_text){bw_buffer_text(&batch->raw).data + file->at, file->size};
    if (file->in_batch && !(unpacks && compress_is_packed(self->bytes)))
        return true;
    SCOPED_STREAM *source = file->in_batch ? stream_of_memory(self->bytes, file->name, error)
                                           : stream_open(file->name, file->name, error);
    return source && compress_open(&source, error) && take_bytes(self, source, error);
}

/* A file that cannot be read becomes a record that says why, unless it is all that was asked for.
 */
static bool decode_member(const input *source, const member *file, read_batch *batch,
                          bagwise_error *error) {
    bool is_utf8 = source->encoding.read_as.charset || source->encoding.marked;
    SCOPED_BUFFER moved = {0};
    extraction job = {.file = file,
                      .options = source->options,
                      .extension = sniff_extension(file->name),
                      .charset = is_utf8 ? NULL : source->options->encoding,
                      .is_utf8 = is_utf8,
                      .moved = &moved,
                      .text = batch_scratch(batch)};
    bool whole_input = source->format->fill == document_format.fill;
    bool ok = load(&job, batch, !whole_input, error);
    if (ok && !whole_input && !file->is_mail && !source->options->format &&
        (sniff_table_name(file->name) || sniff_table(job.bytes)))
        return fail(error, file->name, 0,
                    "it is a table, and not one document; give tables by name or in a folder of "
                    "their own, or give `format` document");
    if (ok && !whole_input && is_mbox(&job))
        return mbox_add_records(batch, job.bytes, file->name, 1, file->label, error);
    ok = ok && extract(&job, error);
    if (!ok &&
        (out_of_memory || error->status != BAGWISE_ERROR_INPUT || (whole_input && source->alone)))
        return false;
    read_record record = {.text = bw_text_of(""),
                          .file = file->name,
                          .source = file->name,
                          .extracted = !job.verbatim,
                          .paged = job.paged,
                          .is_mail = job.is_mail};
    if (!ok) {
        size_t prefix = bw_min(strlen(file->name) + strlen(": "), strlen(error->message));
        record.unreadable = batch_keep(batch, bw_text_of(error->message + prefix)).data;
    } else if (!span_trim(bw_buffer_text(job.text)).size) {
        record.unreadable = "it has no text";
    } else {
        record.text = batch_keep(batch, bw_buffer_text(job.text));
        record.text = job.paged ? batch_utf8(batch, record.text) : record.text;
    }
    if (ok && *job.guessed.sample)
        input_omit(source, GUESSED_ENCODING,
                   store_format(&batch->strings, "%s (read as %s: \"%s\")", file->name,
                                job.guessed.charset, job.guessed.sample),
                   0);
    if (file->label)
        batch_add_label(batch, batch_utf8(batch, bw_text_of(file->label)));
    batch_add(batch, record);
    return true;
}

bool member_decode_all(const input *self, read_batch *batch, bagwise_error *error) {
    for (size_t i = 0; i < batch->members.count; i++)
        if (!decode_member(self, &batch->members.items[i], batch, error))
            return false;
    return true;
}

static read_status fill_whole(input *self, read_batch *batch, bagwise_error *error) {
    if (self->offset++)
        return READ_END;
    if (!stream_read_all(self->stream, &batch->raw, error))
        return READ_FAILED;
    batch_add_member(batch, (member){.name = self->name,
                                     .is_mail = self->format == &mail_format,
                                     .in_batch = true,
                                     .size = batch->raw.count});
    return READ_MORE;
}

const format document_format = {
    .description = "one document", .fill = fill_whole, .decode = member_decode_all};

static bool annotate_mail(const input *self, read_batch *batch, const bagwise_text *cells,
                          bagwise_error *error) {
    return !batch->records.count || !batch_next_cells(batch, NULL, cells) ||
           mail_annotate(bw_buffer_text(&batch->raw), self->options, cells, &batch->output, error);
}

const format mail_format = {.description = "one message",
                            .fill = fill_whole,
                            .decode = member_decode_all,
                            .annotate = annotate_mail};
