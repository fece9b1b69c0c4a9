#include "read/office/office.h"
#include "read/open/open.h"
#include "read/stream/compress.h"
#include "read/table/dialect.h"

static const struct {
    const format *format;
    const char *names, *extensions;
} formats[] = {
    {&table_format, "csv tsv", "csv tsv tab psv"},
    {&json_format, "jsonl json", "jsonl ndjson json"},
    {&parquet_format, "parquet", "parquet"},
    {&xlsx_format, "xlsx", ""},
    {&arff_format, "arff", "arff"},
    {&fasttext_format, "fasttext", ""},
    {&lines_format, "lines", ""},
    {&document_format, "document", "html htm xhtml md markdown rst pdf docx odt pptx emlx"},
    {&mail_format, "mail", "eml"},
    {&mbox_format, "mbox", "mbox mbx"},
};

const format *detect_named(const char *name) {
    for (size_t i = 0; name && i < BW_LENGTH(formats); i++)
        if (word_in(name, formats[i].names))
            return formats[i].format;
    return NULL;
}

static const format *by_extension(const char *extension) {
    for (size_t i = 0; i < BW_LENGTH(formats); i++)
        if (word_in(extension, formats[i].extensions))
            return formats[i].format;
    return NULL;
}

static bool has_table_options(const read_options *options) {
    return options->text_columns || options->label_column || options->delimiter ||
           options->header || options->no_header || options->header_rows ||
           options->extra_columns[0] || options->extra_columns[1];
}

/* Why text that is read as lines by default may have been meant otherwise, or NULL. */
static const char *doubt_of(const input *self, bagwise_text head) {
    if (sniff_mail(head))
        return "it looks like mail; if so, add `format` mail";
    if (sniff_json(head))
        return "it looks like JSON; if so, add `format` jsonl";
    return dialect_starts_with_names(self, head)
               ? "it starts like a table; if it is one, add `format` csv"
               : NULL;
}

/* For text that neither `format` nor its name has placed. */
static const format *by_content(input *self, bagwise_text head) {
    const read_options *options = self->options;
    bool plain = !self->path || strcmp(self->extension.text, "txt") == 0;
    const format *prose =
        option_is(options->split, "paragraphs") ? &document_format : &lines_format;
    if (sniff_arff(head))
        return &arff_format;
    if (has_table_options(options))
        return sniff_json(head) ? &json_format : &table_format;
    if (sniff_fasttext(head))
        return &fasttext_format;
    /* A mail filter that lacks `format` must not hand a message back as a table of its lines. */
    bool filters_mail = options->added_count && !self->path && sniff_mail(head);
    if (plain && options->labels == READ_LABELS_IGNORED && !filters_mail) {
        self->layout.doubt = prose == &lines_format ? doubt_of(self, head) : NULL;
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

/* fastText's files are often named .csv. They are tables only if one label comes before each
 * comma. */
static bool is_misnamed_fasttext(const input *self, bagwise_text head) {
    if (self->options->format || has_table_options(self->options) ||
        !span_starts(span_after(head, span_starts(head, "\"")), FASTTEXT_LABEL))
        return false;
    size_t at = 0;
    while (at < head.size && !strchr(" \t\n,;|", head.data[at]))
        at++;
    return at == head.size || is_space(head.data[at]) || span_find(head, "," FASTTEXT_LABEL);
}

/* What is added to the first rows must be in the charset that later ones turn out to have. */
static bool detect_charset_ahead(input *self, bagwise_error *error) {
    SCOPED_STREAM *again = stream_open(self->path, self->name, error);
    encoding found = {0};
    if (!again || !compress_open(&again, error) || !encoding_detect(&again, &found, error))
        return false;
    bagwise_text head;
    bagwise_error later; /* which is met again, in its place */
    while (!found.detected && !again->drained && stream_peek(again, BATCH_SIZE, 0, &head, &later))
        stream_skip(again, head.size);
    if (!found.read_as.charset)
        return encoding_detect(&self->stream, &self->encoding, error);
    bool opened = encoding_open(&self->stream, found.read_as.charset, &self->encoding, error);
    self->encoding = found;
    return opened;
}

static bool detect_text(input *self, const format *named, bagwise_error *error) {
    const read_options *options = self->options;
    const format *chosen = self->format = named ? named : by_extension(self->extension.text);
    if (chosen && !chosen->is_text)
        return true;
    bagwise_text head;
    if (!encoding_open(&self->stream, options->encoding, &self->encoding, error) ||
        !stream_peek(self->stream, BATCH_SIZE, 0, &head, error))
        return false;
    /* A stream with no line end at all is left to meet the limit on a record's size. */
    bool endless = !self->rereadable && !self->stream->drained && !span_whole_lines(head, true);
    if (encoding_is_binary(head) && !endless && !options->delimiter) {
        if (self->alone || options->labels != READ_LABELS_IGNORED || chosen)
            return fail(error, self->name, 0, "%s", sniff_refusal(head));
        self->format = &document_format; /* which reports it, and lets the other files go on */
    } else if (!chosen) {
        self->format = by_content(self, head);
    } else if (chosen == &table_format && !options->format && sniff_arff(head)) {
        self->format = &arff_format;
    } else if (chosen == &table_format && is_misnamed_fasttext(self, head)) {
        self->format = &fasttext_format;
    }
    /* Each message and page declares its own charset. */
    if (self->encoding.detected || !self->format->is_text)
        return true;
    return options->added_count && self->rereadable
               ? detect_charset_ahead(self, error)
               : encoding_detect(&self->stream, &self->encoding, error);
}

static bool detect_office(input *self, const zip *package, bagwise_error *error) {
    SCOPED(office_release) office_file file = {0};
    self->format = &document_format;
    /* Read as a document, it is reported in its turn, and the other files go on. */
    if (!office_identify(&file, package, error))
        return error->status == BAGWISE_ERROR_INPUT && !self->alone && !input_needs_labels(self);
    if (file.kind == OFFICE_WORKBOOK)
        self->format = &xlsx_format;
    return true;
}

static bool enter_zip(input *self, const zip *package, const char *name, bagwise_error *error) {
    self->rereadable = false;
    self->extension = sniff_extension(name);
    /* The stream below may hold the zip file's bytes. */
    return stream_stack(&self->stream, zip_open_member(package, name, error));
}

/* A zip file is a workbook, a document, one table or a folder; its list of members tells which. */
static bool detect_package(input *self, const format *named, bagwise_error *error) {
    zip package;
    zip_content content;
    SCOPED_BUFFER table_name = {0};
    if (!zip_of_input(self, &package, error) ||
        !zip_identify(&package, &content, &table_name, error))
        return false;
    if (content == ZIP_OFFICE)
        return detect_office(self, &package, error);
    if (content == ZIP_TABLE && named != &xlsx_format)
        return enter_zip(self, &package, bw_buffer_string(&table_name), error) &&
               detect_text(self, named, error);
    self->format = &packed_folder_format;
    return true;
}

static bool detect(input *self, const format *named, bagwise_error *error) {
    /* A mail filter gets strangers' bytes, and must hand them back whatever they look like. */
    if (named == &mail_format && !self->path) {
        self->format = named;
        return true;
    }
    bagwise_text head;
    zip package;
    if (self->member &&
        !(zip_of_input(self, &package, error) && enter_zip(self, &package, self->member, error)))
        return false;
    if (!compress_open(&self->stream, error) ||
        !stream_peek(self->stream, SNIFF_SIZE, 0, &head, error))
        return false;
    if (span_starts(head, PARQUET_MARK) && !named)
        named = &parquet_format;
    file_kind kind = sniff_kind(head);
    if (named == &parquet_format ||
        (named && named->is_text && kind != KIND_ZIP && kind != KIND_TAR))
        return detect_text(self, named, error);
    if (kind == KIND_ZIP || kind == KIND_OFFICE)
        return detect_package(self, named, error);
    const char *refusal =
        kind == KIND_TEXT && !named ? sniff_unread_records(head, self->extension.text) : NULL;
    if (kind == KIND_FOREIGN && (self->alone || input_needs_labels(self)))
        refusal = sniff_refusal(head);
    if (refusal)
        return fail(error, self->name, 0, "%s", refusal);
    self->format = kind == KIND_TAR ? &packed_folder_format : &document_format;
    return kind != KIND_TEXT ||
           detect_text(self, named == &xlsx_format ? &lines_format : named, error);
}

bool detect_format(input *self, bagwise_error *error) {
    const format *named = detect_named(self->options->format);
    return detect(self, named, error) &&
           (named != &xlsx_format || self->format == named ||
            fail(error, self->name, 0, "it is not a workbook; leave out `format`"));
}
