/* What a file's name promises about its content, for the files that are written. */
#include "read/open/open.h"
#include "read/table/table.h"

/* Other names, such as .txt or .out, promise nothing. */
static const char telling[] = "csv tsv psv json jsonl ndjson parquet arff xlsx xlsm xltx xltm xls "
                              "xlsb ods eml mbox zip tar tgz 7z feather arrow orc avro pdf docx "
                              "html xml sqlite sav dta";

bool read_name_is(const char *path, const char *extensions) {
    return word_in(sniff_extension(path).text, extensions);
}

bagwise_status read_check_name(const char *path, const char *extensions, bagwise_error *error) {
    bool packs_itself = read_name_is_packed(path) && read_name_is(path, "xlsx xlsm parquet");
    if (!read_name_is(path, telling) || (read_name_is(path, extensions) && !packs_itself))
        return BAGWISE_OK;
    fail_usage(error,
               "%s: the output would not be the kind of file that this name says; end it in .%.*s",
               path, (int)strcspn(extensions, " "), extensions);
    return error->status;
}

/* The extensions that fit what the input comes back as. */
static const char *annotated_kinds(const input *source) {
    const format *kind = source->format;
    if (kind == &xlsx_format && source->options->as_workbook)
        return word_in(source->extension.text, "xlsm xltm") ? "xlsm"
               : source->path                               ? "xlsx"
                                                            : "xlsx xlsm";
    if (kind == &xlsx_format)
        return "csv";
    if (kind == &table_format)
        return ((const table *)source->state)->dialect.delimiter == '\t' ? "tsv" : "csv psv";
    if (kind == &json_format)
        return source->layout.is_array ? "json" : JSON_LINES_NAMES;
    return kind == &parquet_format ? "parquet"
           : kind == &mail_format  ? "eml"
           : kind == &mbox_format  ? "mbox"
                                   : "tsv";
}

bool destination_check(const input *source, bagwise_error *error) {
    const read_options *options = source->options;
    const char *path = options->destination;
    if (options->in_place && (source->is_partial || source->member))
        return fail_usage(error,
                          "%s: only its table would be written back, and the rest of the file "
                          "lost; give -o another name",
                          source->name);
    /* A file may be misnamed already, as Excel's UTF-16 tables are, and can keep its name. */
    bool keeps_name = (source->format == &table_format || source->format == &json_format) && path &&
                      read_name_is(path, source->extension.text);
    return !path || keeps_name ||
           read_check_name(path, annotated_kinds(source), error) == BAGWISE_OK;
}
