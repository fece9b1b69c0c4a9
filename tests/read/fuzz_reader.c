/* Any bytes, as any format, give valid UTF-8 or an error. The first two bytes choose the options.
 */
#include "packing.h"
#include "read/document/pages.h"
#include "read/read.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_utf8(bagwise_text text) {
    for (size_t at = 0, size; at < text.size; at += size + 1) {
        size = strnlen(text.data + at, text.size - at);
        if (!g_utf8_validate_len(text.data + at, size, NULL))
            abort();
    }
}

static bool check_batch(read_batch *batch, bool annotate) {
    const read_record *records;
    size_t count;
    bagwise_error error;
    if (!read_batch_decode(batch, &records, &count, &error))
        return false;
    read_answer *answers = g_new(read_answer, count);
    for (size_t i = 0; i < count; i++) {
        check_utf8(records[i].text);
        for (size_t j = 0; j < records[i].label_count; j++)
            check_utf8(records[i].labels[j]);
        answers[i] = (read_answer){records[i].text, 0.5};
    }
    bagwise_text output;
    bool ok = !annotate || read_batch_annotate(batch, answers, &output, &error);
    g_free(answers);
    return ok;
}

static void check_file(const GString *content, const read_options *options) {
    int descriptor = memfd_create("input", 0);
    if (write(descriptor, content->str, content->len) != (ssize_t)content->len)
        abort();
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);
    bagwise_error error;
    reader *source = reader_open(&(const char *){path}, 1, options, &error);
    read_batch *batch = read_batch_new();
    while (source && reader_fill(source, batch, &error) == READ_MORE &&
           check_batch(batch, options->annotate))
        continue;
    read_batch_free(batch);
    reader_close(source);
    close(descriptor);
}

/* No tool runs here, so the text that one might give is reflowed directly. */
static void check_pages(const char *bytes, size_t size) {
    g_autofree char *pages = g_utf8_make_valid(bytes, (gssize)size);
    g_autoptr(GString) text = g_string_new(NULL);
    pages_reflow(span_of(pages), text);
    check_utf8(span_in(text));
}

/* A fuzzer cannot guess checksums, so some inputs are put inside a sound archive. */
static GString *wrap(unsigned choice, const char *bytes, size_t size) {
    g_autofree char *text = g_strndup(bytes, size);
    g_autofree char *xml = g_strconcat("<x>", text, "</x>", NULL);
    switch (choice) {
    case 0:
        return pack("zip", NULL,
                    (const char *[]){"xl/workbook.xml", "<w><sheet/></w>",
                                     "xl/worksheets/sheet1.xml", xml, "xl/sharedStrings.xml", xml,
                                     "xl/styles.xml", xml, NULL});
    case 1:
        return pack("zip", NULL, (const char *[]){"word/document.xml", xml, NULL});
    case 2:
        return pack("pax", NULL, (const char *[]){"a/b/page.html", text, text, text, NULL});
    default:
        return g_string_new_len(bytes, (gssize)size);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const formats[] = {NULL,       "csv",      "tsv",  "jsonl",
                                          "fasttext", "document", "mail", "mbox"};
    if (size < 2)
        return 0;
    g_setenv("PATH", "", TRUE); /* pdftotext and tesseract are not under test */
    read_options options = {.format = formats[data[0] % 8],
                            .labels = data[0] & 8 ? READ_LABELS_IGNORED : READ_LABELS_OPTIONAL,
                            .annotate = (data[0] & 24) == 24,
                            .split = data[0] >> 5 == 7 ? "sentences" : NULL,
                            .text_columns = data[0] >> 5 == 6 ? "1,text" : NULL};
    g_autoptr(GString) content = wrap(data[1] % 8, (const char *)data + 2, size - 2);
    check_file(content, &options);
    check_pages((const char *)data + 2, size - 2);
    return 0;
}
