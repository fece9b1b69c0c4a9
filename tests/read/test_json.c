/* JSON Lines and JSON arrays. */
#include "harness.h"

/* Written with ' for ", to be legible. */
static const char *json(const char *content) {
    g_autofree char *quoted = g_strdelimit(g_strdup(content), "'", '"');
    return put("t.json", quoted);
}

TEST(lines_and_arrays_read_alike) {
    static const char *const forms[] = {
        "{'label':'a','text':'x } \\' \\u00e9'}\r\n\n{'Text':'y\\\\','label':2}",
        "[{'label':'a','text':'x } \\' é'},{'label':2,'text':'y\\\\'}]",
        "\xEF\xBB\xBF[\n {\n'label':'a',\n'text':'x } \\' é'\n},\n{'label':2,'text':'y\\\\'}\n]\n",
        "{\n 'label': 'a',\n 'text': 'x } \\' é'\n}\n{\n 'label': 2, 'text': 'y\\\\'}\n",
        "{'meta':{'label':'a'},'body':'x } \\' é'}\n{'meta':{'label':2},'body':'y\\\\'}\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        assert_string_equal(records(json(forms[i]), TRAIN()), "[a]x } \" é|[2]y\\|");
    assert_string_equal(places(json(forms[2]), TRAIN()), "2|6|");
    assert_string_equal(records(piped(json(forms[0])), TRAIN()), "[a]x } \" é|[2]y\\|");
}

TEST(lists_and_missing_values) {
    json("{'labels':['a','b'],'text':['x','y']}\n{'labels':null,'text':'z'}\n{'labels':NaN}\n{'"
         "labels':true,'text':null}");
    assert_string_equal(records("t.json", TRAIN()), "[a][b]x y|z||[true]|");
    assert_string_equal(records(json("[]"), PREDICT()), "");
}

TEST(damage_is_reported_with_its_line) {
    assert_has(records(json("{'text':'x'}\n{'text':'y'} junk\n"), PREDICT()), "line 2");
    assert_has(records(json("{'text':'x'}\n{'text':'y\n{'text':'z'}\n"), PREDICT()), "line 2");
    assert_has(records(json("{'text':'x'}\n5\n"), PREDICT()), "line 2");
    assert_has(records(json("[{'text':'x'},\n{'text':'y'}"), PREDICT()), "cut short");
    assert_has(records(json("[{'text':'x'},\n{'text':'y"), PREDICT()), "line 2");
    assert_has(records(json("{'a':[{'id':1}],'b':[{'id':2}]}"), PREDICT()), "error: ");
}

TEST(an_array_on_one_line_is_streamed) {
    GString *content = g_string_new("[");
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (int i = 0; i < 30000; i++) {
        g_string_append_printf(content, "%s{\"label\":\"c\",\"text\":\"{\\\"%d\"}", i ? "," : "",
                               i);
        g_string_append_printf(wanted, "[c]{\"%d|", i);
    }
    put_buffer("t.json", g_string_append_c(content, ']'));
    assert_true(strcmp(records("t.json", TRAIN()), wanted->str) == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_and_arrays_read_alike),
        cmocka_unit_test(lists_and_missing_values),
        cmocka_unit_test(damage_is_reported_with_its_line),
        cmocka_unit_test(an_array_on_one_line_is_streamed),
    };
    return RUN(tests);
}
