/* Whichever allocation fails, reading gives the right records or says that memory ran out. */
#include "../library/faults.h"
#include "harness.h"

static uint64_t mix(uint64_t digest, bagwise_text text) {
    for (size_t i = 0; i < text.size; i++)
        digest = digest * 31 + (unsigned char)text.data[i];
    return digest * 31;
}

static bagwise_status take_batch(read_batch *batch, bool annotate, uint64_t *digest) {
    const read_record *found;
    size_t count;
    bagwise_error error;
    bagwise_text cells[8], output = {0};
    bagwise_status status = read_batch_decode(batch, &found, &count, &error);
    assert_in_range(count, 0, G_N_ELEMENTS(cells));
    for (size_t i = 0; i < count; i++) {
        *digest = mix(*digest, cells[i] = found[i].text);
        for (size_t j = 0; j < found[i].label_count; j++)
            *digest = mix(*digest, found[i].labels[j]);
    }
    if (!status && annotate)
        status = read_batch_annotate(batch, cells, &output, &error);
    *digest = mix(*digest, output);
    return status;
}

static bagwise_status read_all(const char *path, bool annotate, uint64_t *digest) {
    static const read_column added = {"predicted", READ_CELL_TEXT};
    static const read_sheet summary = {"Summary", &added, 1, 1, "a"};
    read_options options = {.labels = READ_LABELS_OPTIONAL,
                            .added = &added,
                            .added_count = annotate,
                            .added_sheet = &summary,
                            .as_workbook = true,
                            .split = annotate ? NULL : "sentences"};
    reader *source = NULL;
    bagwise_error error;
    bool has_tags = false;
    read_batch *batch = read_batch_new();
    bagwise_status status =
        batch ? reader_open(&path, 1, &options, &source, &error) : BAGWISE_ERROR_MEMORY;
    if (!status)
        status = reader_has_tags(source, &has_tags, &error);
    *digest = has_tags;
    for (bool filled = true; !status && filled;)
        if (!(status = reader_fill(source, batch, &filled, &error)))
            status = take_batch(batch, annotate, digest);
    bagwise_text ending = {0};
    if (!status && annotate && !(status = reader_finish_annotating(source, &ending, &error)))
        *digest = mix(*digest, ending);
    read_batch_free(batch);
    reader_close(source);
    return status;
}

static void fail_each_allocation(const char *path, bool annotate) {
    uint64_t wanted, digest;
    assert_int_equal(read_all(path, annotate, &wanted), BAGWISE_OK);
    fault_report report = {.struck = true};
    for (size_t at = 2; report.struck; at++) {
        faults_begin((fault_plan){FAULT_MEMORY, .at = at / 2, .lasting = at % 2});
        bagwise_status status = read_all(path, annotate, &digest);
        report = faults_end();
        if (report.leaked || (status ? status != BAGWISE_ERROR_MEMORY : digest != wanted))
            fail_msg("%s, allocation %zu: status %d, %ld leaked", path, at / 2, status,
                     report.leaked);
    }
}

TEST(tables) {
    fail_each_allocation(
        put("a.csv", "Title\nlabel;subject;body\n\"['a\\'', 'b']\";Hi;\"x \"\"y\"\" z\";w\n"),
        true);
    fail_each_allocation(put("b.csv", "text,a,b\none two,1,0\nthree four,1,1\n"), true);
    fail_each_allocation(put("c.tsv", "label\ttext\na\tcaf\xE9 au lait\n"), true);
    fail_each_allocation(put("d.txt", "one __label__a two \xC3\xA9\xFF\n"), true);
    fail_each_allocation(
        put("e.arff",
            "@relation r\n@attribute text string\n@attribute class {a}\n@data\n'x y',a\n"),
        false);
}

TEST(json) {
    fail_each_allocation(put("a.jsonl", "{\"text\":[\"a\",\"b\"],\"cats\":{\"x\":1,\"y\":0}}\n"),
                         true);
    fail_each_allocation(put("b.json", "{\"a\":{\"b\":[[\"x y z\",12345678901234567890123]]}}"),
                         true);
}

TEST(folders_and_archives) {
    put("folder/a/1", "one");
    put("folder/b/.hidden", "");
    fail_each_allocation("folder", false);
    put("parts/part-00000", "label,text\na,one\n");
    fail_each_allocation("parts", false);
    put_buffer("a.tgz", pack("pax", "gzip", MEMBERS("top/a/1", "one", "top/b/2", "two")));
    fail_each_allocation("a.tgz", false);
}

TEST(documents_and_mail) {
    fail_each_allocation(put("a.html", "<p>One caf\xE9. Two<br>three<p><a href=b>four"), false);
    fail_each_allocation(put("a.mbox",
                             "From a Mon Mar 4 10:00 2024\nTo: b\nContent-Type: multipart/mixed; "
                             "boundary=b\n\n--c\nContent-Type: text/html\n\n<p>one\n--c--\n"),
                         true);
    put_buffer(
        "a.docx",
        pack("zip", NULL, MEMBERS("word/document.xml", "<document><p><t>one</t></p></document>")));
    fail_each_allocation("a.docx", false);
}

TEST(workbooks) {
    static const char sheet[] =
        "<w><sheetData><row><c t='s'><v>0</v></c></row><row><c t='str'><v>one "
        "two</v></c></row><row>"
        "<c><v>1.5</v></c></row></sheetData><autoFilter ref='A1:A3'/><mergeCell ref='A2:A3'/></w>";
    put_buffer("a.xlsx", pack("zip", NULL,
                              MEMBERS("xl/workbook.xml",
                                      "<workbook><sheets><sheet name='a'/></sheets></workbook>",
                                      "xl/worksheets/sheet1.xml", sheet, "xl/sharedStrings.xml",
                                      "<sst><si><t>text</t></si></sst>")));
    fail_each_allocation("a.xlsx", true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tables), cmocka_unit_test(json), cmocka_unit_test(folders_and_archives),
        cmocka_unit_test(documents_and_mail), cmocka_unit_test(workbooks)};
    return RUN(tests);
}
