#include "read/detect.h"

#include "read/office/zip.h"
#include "read/stream/compress.h"
#include "read/stream/sniff.h"
#include "read/table/dialect.h"

static const struct {
    const format *format;
    const char *names, *extensions;
} formats[] = {
    {&table_format, "csv tsv", "csv tsv tab psv"},
    {&json_format, "jsonl json", "jsonl ndjson json"},
    {&xlsx_format, "xlsx", ""},
    {&fasttext_format, "fasttext", ""},
    {&lines_format, "lines", ""},
    {&document_format, "document", "html htm xhtml md markdown rst pdf docx odt emlx"},
    {&mail_format, "mail", "eml"},
    {&mbox_format, "mbox", "mbox mbx"},
};

const format *detect_named(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (word_in(name, formats[i].names))
            return formats[i].format;
    return NULL;
}

static const format *by_extension(const char *extension) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (word_in(extension, formats[i].extensions))
            return formats[i].format;
    return NULL;
}

static bool has_table_options(const read_options *options) {
    return options->text_columns || options->label_column || options->delimiter ||
           options->header || options->no_header;
}

/* Why text that is read as lines by default may have been meant otherwise, or NULL. */
static const char *doubt_of(const input *self, read_text head) {
    if (sniff_mail(head))
        return "it looks like mail; if so, add --format mail";
    if (sniff_json(head))
        return "it looks like JSON; if so, add --format jsonl";
    return dialect_starts_with_names(self, head)
               ? "it starts like a table; if it is one, add --format csv"
               : NULL;
}

/* For text that neither --format nor its name has placed. */
static const format *by_content(input *self, read_text head) {
    const read_options *options = self->options;
    bool plain = !self->path || strcmp(self->extension, "txt") == 0;
    bool paragraphs = g_strcmp0(options->split, "paragraphs") == 0;
    const format *prose = paragraphs ? &document_format : &lines_format;
    if (has_table_options(options))
        return sniff_json(head) ? &json_format : &table_format;
    if (sniff_fasttext(head))
        return &fasttext_format;
    /* A mail filter that lacks --format must not hand a message back as a table of its lines. */
    bool filters_mail = options->annotate && !self->path && sniff_mail(head);
    if (plain && options->labels == READ_LABELS_IGNORED && !filters_mail) {
        self->doubt = prose == &lines_format ? doubt_of(self, head) : NULL;
        return prose;
    }
    if (sniff_json(head))
        return &json_format;
    if (sniff_mbox(head))
        return &mbox_format;
    if (sniff_mail(head))
        return &mail_format;
    if (sniff_html(head, ""))
        return &document_format;
    if (!self->stream->drained)
        head.size = span_whole_lines(head, true);
    return input_needs_labels(self) || dialect_is_table(self, head) ? &table_format : prose;
}

static bool detect_text(input *self, const format *chosen, read_error *error) {
    self->format = chosen;
    if (chosen && !chosen->is_text)
        return true;
    read_text head;
    if (!encoding_open(&self->stream, self->options->encoding, &self->encoding, error) ||
        !stream_peek(self->stream, BATCH_SIZE, 0, &head, error))
        return false;
    /* A stream with no line end at all is left to meet the limit on a record's size. */
    bool endless = !self->rereadable && !self->stream->drained && !span_whole_lines(head, true);
    if (encoding_is_binary(head) && !endless && !self->options->delimiter) {
        if (self->alone || self->options->labels != READ_LABELS_IGNORED || chosen)
            return fail(error, self->name, 0, "%s", sniff_refusal(head));
        self->format = &document_format; /* which reports it, and lets the other files go on */
    } else if (!chosen) {
        self->format = by_content(self, head);
    }
    return true;
}

static bool refuse_as_workbook(const input *self, read_error *error) {
    return fail(error, self->name, 0, "it is not an xlsx workbook; leave out --format");
}

/* A zip file is a workbook, a document, one table or a folder; its list of members tells which. */
static bool detect_zip(input *self, const format *named, read_error *error) {
    zip package;
    zip_content content;
    g_autofree char *table_name = NULL;
    if (!zip_of_input(self, &package, error) ||
        !zip_identify(&package, &content, &table_name, error))
        return false;
    if (named == &xlsx_format && content != ZIP_XLSX)
        return refuse_as_workbook(self, error);
    if (content == ZIP_FOREIGN && input_needs_labels(self))
        return fail(error, self->name, 0, ZIP_FOREIGN_REFUSAL);
    if (content == ZIP_TABLE) {
        stream *inside = zip_open_member(&package, table_name, error);
        if (!inside)
            return false;
        inside->below = self->stream; /* which may hold the zip file's bytes */
        self->stream = inside;
        self->rereadable = false;
        g_free(self->extension);
        self->extension = sniff_extension(table_name);
        return detect_text(self, named ? named : by_extension(self->extension), error);
    }
    if (content == ZIP_FOLDER)
        self->format = &packed_folder_format;
    else
        self->format = content == ZIP_XLSX ? &xlsx_format : &document_format;
    return true;
}

bool detect_format(input *self, read_error *error) {
    const char *option = self->options->format;
    const format *named = option ? detect_named(option) : NULL;
    /* A mail filter gets strangers' bytes, and must hand them back whatever they look like. */
    if (named == &mail_format && !self->path) {
        self->format = named;
        return true;
    }
    read_text head;
    if (!compress_open(&self->stream, error) ||
        !stream_peek(self->stream, SNIFF_SIZE, 0, &head, error))
        return false;
    switch (sniff_kind(head)) {
    case KIND_ZIP:
        return detect_zip(self, named, error);
    case KIND_TAR:
        self->format = &packed_folder_format;
        return true;
    case KIND_FOREIGN:
    case KIND_PDF:
    case KIND_IMAGE:
        if (named && named->is_text)
            break;
        if (sniff_kind(head) == KIND_FOREIGN && input_needs_labels(self))
            return fail(error, self->name, 0, "%s", sniff_refusal(head));
        self->format = &document_format;
        return true;
    case KIND_TEXT:
        break;
    }
    if (named == &xlsx_format)
        return refuse_as_workbook(self, error);
    return detect_text(self, named ? named : by_extension(self->extension), error);
}
