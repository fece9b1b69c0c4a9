/* Text from pages, office files, PDF files and pictures, and `split`. */
#include "harness.h"

static const char *docx(const char *xml) {
    return put_buffer("t.docx", pack("zip", NULL, MEMBERS("word/document.xml", xml)));
}

static const char *nested(const char *name, int depth, const char *tag) {
    GString *text = g_string_new(NULL);
    for (int i = 0; i < depth; i++)
        g_string_append(text, tag);
    return put_buffer(name, g_string_append(text, "deep"));
}

static const char *pdf(void) {
    return put("-t $(x).pdf",
               "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
               "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
               "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 80]/Contents 4 0 R"
               "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
               "4 0 obj<</Length 44>>stream\nBT /F 24 Tf 20 30 Td (Refund the fee) Tj "
               "ET\nendstream endobj\n"
               "trailer<</Root 1 0 R>>\n");
}

static bool installed(const char *program) {
    g_autofree char *path = g_find_program_in_path(program);
    if (!path)
        print_message("skipped: %s is not installed\n", program);
    return path != NULL;
}

TEST(a_page_gives_what_it_shows) {
    put("t.html",
        "<title>Top</title><style>p{}</style><script>a<b</script><!-- no --><p>W&#111;r<b>ld</b>"
        "<p>caf&eacute; é<br>1 < 2<table><tr><td>x<td>y</table><a href='z'>go</a></html> after");
    assert_string_equal(words("t.html", PREDICT()), "Top World café é 1 < 2 x y go after|");
    assert_string_equal(words(put("t.html", "<p>caf\xE9 \x80"), PREDICT()), "café €|");
    assert_string_equal(
        words(put_encoded("t.html", "<meta charset=koi8-r><p>мир", "KOI8-R"), PREDICT()), "мир|");
    assert_string_equal(words(put("t.html", "<meta charset=koi8-r><p>мир"), PREDICT()), "мир|");
    assert_string_equal(words(put_encoded("t", "\xEF\xBB\xBF<html>é", "UTF-16BE"), PREDICT()),
                        "é|");
    assert_string_equal(words(nested("t.html", 1000, "<div>"), PREDICT()), "deep|");
    assert_has(words(nested("t.html", 6000, "<div>"), PREDICT()), "nested deeper");
}

TEST(office_files_give_their_paragraphs) {
    docx("<w:document "
         "xmlns:w='w'><w:p><w:r><w:t>Wor</w:t></w:r><w:r><w:t>ld</w:t><w:tab/><w:t>cup</w:t></w:r>"
         "<w:del><w:t>gone</w:t></w:del><w:instrText>PAGE</w:instrText></w:p><w:p><w:t>R&amp;D</"
         "w:t></w:p></w:document>");
    assert_string_equal(records("t.docx", PREDICT()), "World cup\n\nR&D\n\n|");
    const char *content =
        "<c><h>Top</h><p>Wor<span>ld</span><s/>cup<annotation><p>aside</p></annotation></p></c>";
    put_buffer("t.odt", pack("zip", NULL,
                             MEMBERS("mimetype", "application/vnd.oasis.opendocument.text",
                                     "content.xml", content)));
    assert_string_equal(records("t.odt", PREDICT()), "Top\n\nWorld cup\n\n|");
}

TEST(xml_loads_no_entities_and_is_not_endlessly_deep) {
    put("secret", "hidden words");
    assert_has(
        records(docx("<!DOCTYPE d [<!ENTITY e SYSTEM 'secret'>]><d><t>&e;</t></d>"), PREDICT()),
        "has a DTD");
    g_autofree char *deep = NULL;
    assert_true(g_file_get_contents(nested("deep", 300, "<p>"), &deep, NULL, NULL));
    assert_has(records(docx(deep), PREDICT()), "nested deeper");
}

TEST(a_pdf_is_read_by_pdftotext) {
    if (!installed("pdftotext"))
        skip();
    assert_string_equal(words(pdf(), PREDICT()), "Refund the fee|");
    assert_has(words(put("t.pdf", "%PDF-1.4 and no more"), PREDICT()),
               "pdftotext could not read it");
}

TEST(a_picture_is_read_by_tesseract) {
    if (!installed("pdftoppm") || !installed("tesseract"))
        skip();
    const char *command[] = {"pdftoppm", "-png", "-singlefile", "--", pdf(), "scan", NULL};
    assert_true(g_spawn_sync(NULL, (char **)command, NULL,
                             G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, NULL,
                             NULL, NULL, NULL));
    assert_string_equal(words("scan.png", PREDICT()), "Refund the fee|");
}

TEST(a_missing_program_names_its_package) {
    g_autofree char *path = g_strdup(g_getenv("PATH"));
    g_setenv("PATH", "nowhere", TRUE);
    put("scans/a/1.pdf", "%PDF-1.4");
    g_autofree char *for_pdf = g_strdup(records("scans", TRAIN()));
    const char *for_picture = records(put("t.png", "\x89PNG\r\n\x1A\n"), PREDICT());
    g_setenv("PATH", path, TRUE);
    assert_has(for_pdf, "error: scans/a/1.pdf: reading it needs pdftotext (not found); install the "
                        "package poppler-utils");
    assert_has(for_picture, "tesseract-ocr");
}

TEST(documents_split_into_parts_with_places) {
    put("t.md", "Mr. Lee won the\ncup. It cost 3.5 million!\n \nNext part\n\n\n好。是。\n");
    assert_string_equal(words("t.md", PREDICT(.split = "sentences")),
                        "Mr. Lee won the cup.|It cost 3.5 million!|Next part|好。|是。|");
    assert_string_equal(places("t.md", PREDICT(.split = "sentences")),
                        "t.md:1#1|t.md:2#2|t.md:4#3|t.md:7#4|t.md:7#5|");
    assert_string_equal(
        places(put("t.txt", "one\ntwo\r\n\r\nthree"), PREDICT(.split = "paragraphs")),
        "t.txt:1#1|t.txt:4#2|");
    assert_string_equal(places(put("t.html", "<p>One<p>Two"), PREDICT(.split = "paragraphs")),
                        "t.html#1|t.html#2|");
    put("t.csv", "label,text\na,One. Two.\nb,Three.\n");
    assert_string_equal(records("t.csv", TRAIN(.split = "sentences")),
                        "[a]One.|[a]Two.|[b]Three.|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_page_gives_what_it_shows),
        cmocka_unit_test(office_files_give_their_paragraphs),
        cmocka_unit_test(xml_loads_no_entities_and_is_not_endlessly_deep),
        cmocka_unit_test(a_pdf_is_read_by_pdftotext),
        cmocka_unit_test(a_picture_is_read_by_tesseract),
        cmocka_unit_test(a_missing_program_names_its_package),
        cmocka_unit_test(documents_split_into_parts_with_places),
    };
    return RUN(tests);
}
