/* Workbooks. */
#include "harness.h"

#define TEXT(place, text) "<c r='" place "' t='inlineStr'><is><t>" text "</t></is></c>"
#define SHEET(rows) "<worksheet><sheetData>" rows "</sheetData></worksheet>"
#define HEADER "<row>" TEXT("A1", "label") TEXT("B1", "text") "</row>"
#define DATA SHEET(HEADER "<row>" TEXT("A2", "a") TEXT("B2", "one") "</row>")
#define NOTES SHEET("<row>" TEXT("A1", "Read me") "</row>")

static const char *book(const char *first, const char *second) {
    static const char sheets[] = "<workbook xmlns:r='r'><sheets><sheet name='First' r:id='b'/>"
                                 "<sheet name='R&amp;D' r:id='a'/></sheets></workbook>";
    static const char relations[] = "<Relationships><Relationship Id='a' Target='/xl/two.xml'/>"
                                    "<Relationship Id='b' Target='one.xml'/></Relationships>";
    static const char strings[] =
        "<sst><si><t>plain</t></si><si><r><t>ri</t></r><r><t>ch_x000D_\nline</t></r>"
        "<rPh><t>reading</t></rPh></si></sst>";
    static const char styles[] =
        "<styleSheet><numFmts><numFmt numFmtId='164' formatCode='00000'/>"
        "<numFmt numFmtId='165' formatCode='[$-409]d/m/yy h:mm'/><numFmt numFmtId='166' "
        "formatCode='0 \"days\"'/>"
        "</numFmts><cellStyleXfs><xf numFmtId='14'/></cellStyleXfs><cellXfs><xf numFmtId='0'/><xf "
        "numFmtId='14'/>"
        "<xf numFmtId='164'/><xf numFmtId='165'/><xf numFmtId='166'/></cellXfs></styleSheet>";
    return put_buffer("t.xlsx",
                      pack("zip", NULL,
                           MEMBERS("xl/one.xml", first, "xl/two.xml", second, "xl/workbook.xml",
                                   sheets, "xl/_rels/workbook.xml.rels", relations, "xl/styles.xml",
                                   styles, "xl/sharedStrings.xml", strings)));
}

TEST(cells_keep_their_places) {
    book(SHEET(HEADER "<row r='4'><c r='A4'><v>1</v></c><c r='B4' t='s'><v>1</v></c></row>"
                      "<row r='5'><c r='B5' t='s'><v>0</v></c></row>"
                      "<row><c t='b'><v>1</v></c><c t='str'><f>A1</f><v>a, \"b\"</v></c></row>"),
         NOTES);
    assert_string_equal(records("t.xlsx", TRAIN()), "[1]rich\nline|plain|[TRUE]a, \"b\"|");
    assert_string_equal(places("t.xlsx", TRAIN()), "4|5|6|");
    assert_string_equal(places(piped("t.xlsx"), TRAIN()), "4|5|6|");
}

TEST(the_sheet_with_the_table_is_chosen) {
    assert_has(layout(book(NOTES, DATA), TRAIN()), "xlsx sheet \"R&D\"");
    assert_has(layout(book(DATA, NOTES), TRAIN()), "xlsx sheet \"First\"");
    assert_has(layout(book(DATA, DATA), TRAIN()), "\"First\", \"R&D\"; choose with `sheet`");
    assert_has(layout("t.xlsx", TRAIN(.sheet = "r&d")), "xlsx sheet \"R&D\"");
    assert_has(layout("t.xlsx", TRAIN(.sheet = "2")), "xlsx sheet \"R&D\"");
    assert_has(layout("t.xlsx", TRAIN(.sheet = "3")), "there is no sheet \"3\"");
}

TEST(a_sheet_comes_back_as_csv_that_shows_the_same) {
    book(SHEET("<row>" TEXT("A1", "@title") "</row><row>" TEXT("A2", "id") TEXT(
             "B2", "text") "</row>"
                           "<row><c s='2'><v>17</v></c>" TEXT(
                               "B3", "=1+1") "</row>"
                                             "<row><c s='1'><v>45352</v></c></row><row><c "
                                             "s='3'><v>45352.5</v></c></row>"
                                             "<row><c s='4'><v>-0.10000000000000001</v></c></row>"),
         NOTES);
    assert_string_equal(
        annotated("t.xlsx", PREDICT(), "é")->str,
        "\xEF\xBB\xBF'@title\r\nid,text,predicted,confidence\r\n00017,'=1+1,é,0.7500\r\n"
        "2024-03-01,,é,0.7500\r\n2024-03-01 12:00:00,,é,0.7500\r\n-0.1,,é,0.7500\r\n");
    assert_string_equal(records("t.xlsx", PREDICT()), "=1+1||||");
}

TEST(damage_is_an_error) {
    assert_has(records(book("<worksheet><sheetData>" HEADER, NOTES), TRAIN()), "damaged");
    assert_has(records(book(SHEET("<row><c t='s'><v>9</v></c></row>"), NOTES), TRAIN()), "damaged");
    assert_has(records(book(SHEET("<row r='99999999'/>"), NOTES), TRAIN()), "damaged");
    assert_has(records(put("t.xlsx", "PK\3\4 and no more"), TRAIN()), "damaged");
    assert_has(records(put("t.csv", "a,b\n"), TRAIN(.format = "xlsx")), "not a workbook");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_keep_their_places),
        cmocka_unit_test(the_sheet_with_the_table_is_chosen),
        cmocka_unit_test(a_sheet_comes_back_as_csv_that_shows_the_same),
        cmocka_unit_test(damage_is_an_error),
    };
    return RUN(tests);
}
