/* Lines, pipes, fastText, compression and the limit on a record. */
#include "harness.h"

#include <stdlib.h>
#include <unistd.h>

#define TABLE "label,text\na,one\nb,two\n"

TEST(every_line_is_a_document) {
    assert_string_equal(records(put("t.txt", "a\tb\r\n\ncaf\xE9"), PREDICT()), "a\tb||café|");
    assert_string_equal(records(put("t.txt", "one\rtwo\r"), PREDICT()), "one|two|");
    assert_string_equal(records(piped(put("t", TABLE)), PREDICT()), "label,text|a,one|b,two|");
    assert_string_equal(records(piped("t"), PREDICT(.text_columns = "text")), "one|two|");
    assert_string_equal(records(piped("t"), TRAIN()), "[a]one|[b]two|");
    assert_string_equal(records("t", PREDICT()), "one|two|");
    assert_string_equal(records(put("t", "well, hello\nthere\n"), PREDICT()), "well, hello|there|");
    assert_has(records("t", TRAIN(.format = "lines")), "`label` NAME");
}

TEST(text_is_one_document) {
    assert_string_equal(records(NULL, PREDICT(.text = "one\ntwo")), "one\ntwo|");
    assert_string_equal(records(NULL, PREDICT(.text = "")), "|");
    assert_string_equal(records(NULL, TRAIN(.text = "one", .label = " a ")), "[a]one|");
    assert_has(records(put("t", ""), PREDICT(.text = "one")), "usage: ");
}

static void check_open_pipe(const read_options *options, const char *first, const char *second) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    dup2(ends[0], STDIN_FILENO);
    bagwise_error error;
    reader *source;
    assert_int_equal(reader_open(NULL, 0, options, &source, &error), BAGWISE_OK);
    read_batch *batch = read_batch_new();
    alarm(20);
    for (int round = 0; round < 2; round++) {
        const char *sent = round ? second : first;
        const read_record *found;
        size_t count;
        assert_int_equal(write(ends[1], sent, strlen(sent)), strlen(sent));
        bool filled;
        assert_int_equal(reader_fill(source, batch, &filled, &error), BAGWISE_OK);
        assert_int_equal(read_batch_decode(batch, &found, &count, &error), BAGWISE_OK);
        assert_int_equal(count, 1);
        assert_memory_equal(found->text.data, round ? "two" : "one", 3);
    }
    alarm(0);
    read_batch_free(batch);
    reader_close(source);
    close(ends[0]);
    close(ends[1]);
}

TEST(an_open_pipe_gives_what_it_has) {
    check_open_pipe(PREDICT(), "one\ntw", "o\n");
    check_open_pipe(PREDICT(.format = "jsonl"), "{\"text\":\"one\"}\n", "{\"text\":\"two\"}\n");
    check_open_pipe(PREDICT(.format = "csv"), "id,text\n1,one\n2,\"two\n", "lines\"\n");
}

TEST(fasttext_labels_stand_anywhere) {
    put("t.txt", "__label__a __label__b one\n\ntwo __label__c three\nx__label__y\n");
    assert_string_equal(words("t.txt", TRAIN()), "[a][b]one|[c]two three|x__label__y|");
    assert_string_equal(words("t.txt", PREDICT()), "one||two three|x__label__y|");
    assert_has(words("t.txt", TRAIN(.label = "x")), "usage: ");
}

TEST(compressed_files_are_read_whole_or_refused) {
    static const char *const filters[] = {"gzip", "zstd", "xz", "bzip2"};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autoptr(GString) packed = pack("raw", filters[i], MEMBERS("t", TABLE));
        assert_string_equal(records(put_bytes("t.csv", packed->str, packed->len), TRAIN()),
                            "[a]one|[b]two|");
        assert_string_equal(records(piped("t.csv"), TRAIN()), "[a]one|[b]two|");
        assert_has(records(put_bytes("t.csv", packed->str, packed->len - 3), TRAIN()), "damaged");
        g_autoptr(GString) more = pack("raw", filters[i], MEMBERS("t", "c,three\n"));
        g_string_append_len(packed, more->str, (gssize)more->len);
        assert_has(records(put_bytes("t.csv", packed->str, packed->len), TRAIN()),
                   "[b]two|[c]three|");
    }
    GString *packed = pack("raw", "gzip", MEMBERS("t", TABLE));
    packed->str[packed->len - 6] ^= 1; /* in the CRC */
    assert_has(records(put_buffer("t.csv.gz", packed), TRAIN()), "damaged");
    put_buffer("t.zip", pack("zip", NULL, MEMBERS("t.csv", TABLE, "__MACOSX/._t.csv", "x")));
    assert_string_equal(records("t.zip", TRAIN()), "[a]one|[b]two|");
}

TEST(an_endless_record_is_refused) {
    assert_has(records("/dev/zero", PREDICT(.format = "lines")), "256 MiB");
}

TEST(missing_files_and_silly_options_are_refused) {
    assert_has(records("nowhere.csv", TRAIN()), "error: nowhere.csv: No such file");
    put("t.csv", TABLE);
    assert_has(records("t.csv", TRAIN(.format = "yaml")), "usage: ");
    assert_has(records("t.csv", TRAIN(.delimiter = ";;")), "usage: ");
    assert_has(records("t.csv", TRAIN(.split = "words")), "usage: ");
    assert_has(records("t.csv", TRAIN(.header = true, .no_header = true)), "usage: ");
    assert_has(records(put("t.xls", "\xD0\xCF\x11\xE0"), TRAIN()), "save it as .xlsx");
}

TEST(a_word_list_comes_as_utf8) {
    bagwise_buffer text = {0};
    bagwise_error error;
    put_encoded("t", "\xEF\xBB\xBFété\n", "UTF-16LE");
    assert_int_equal(read_text_file("t", &text, &error), BAGWISE_OK);
    assert_int_equal(text.count, strlen("été\n"));
    assert_memory_equal(text.items, "été\n", text.count);
    assert_int_not_equal(read_text_file("nowhere", &text, &error), BAGWISE_OK);
    bagwise_buffer_release(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_line_is_a_document),
        cmocka_unit_test(text_is_one_document),
        cmocka_unit_test(an_open_pipe_gives_what_it_has),
        cmocka_unit_test(fasttext_labels_stand_anywhere),
        cmocka_unit_test(compressed_files_are_read_whole_or_refused),
        cmocka_unit_test(an_endless_record_is_refused),
        cmocka_unit_test(missing_files_and_silly_options_are_refused),
        cmocka_unit_test(a_word_list_comes_as_utf8),
    };
    return RUN(tests);
}
