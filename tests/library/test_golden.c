/* Every release opens the models of those before it, and gets the same answers from them. */
#include "golden.h"

#include <glob.h>

static void check_answers(const bagwise_model *model, const char *answers) {
    corpus queries = golden_rows("queries");
    size_t classes = bagwise_model_summary(model).classes;
    const double *got = log_probabilities_of(copy_of(model), queries, 1);
    char *rest = format("%s", answers);
    for (size_t i = 0; i < queries.count; i++) {
        const char *text = queries.documents[i].text.data;
        char *line = strsep(&rest, "\n");
        require(rest, "an answer is missing");
        assert_string_equal(label_for(model, text), strsep(&line, "\t"));
        require(line, "an answer is cut short");
        assert_int_equal(answer_to(model, text).known, strtoul(line, &line, 10));
        for (size_t class_index = 0; class_index < classes; class_index++)
            assert_near(*got++, strtod(line, &line), 1e-9);
    }
}

TEST(every_golden_model_gives_its_answers) {
    glob_t found;
    assert_int_equal(glob(GOLDEN_FOLDER "/*/*.bw", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        trying(path);
        check_answers(load(path), read_file(format("%.*s.tsv", (int)strlen(path) - 3, path)).data);
    }
    globfree(&found);
}

/* This pins the tokens, the rounding and every stored hash, but leaves the blend's fit free. */
TEST(a_golden_model_can_still_learn_and_forget) {
    corpus learnt = golden_rows("corpus"), fresh = golden_rows("queries");
    for (const golden *which = goldens; which < goldens + COUNT(goldens); which++) {
        const bagwise_model *now = train_golden(which);
        for (unsigned version = 1; version <= bagwise_model_summary(now).format_version;
             version++) {
            const char *path = format("%s/%u/%s.bw", GOLDEN_FOLDER, version, which->name);
            trying(path);
            const bagwise_model *then = load(path);
            if (which->exported)
                continue;
            assert_same_model(learn(then, fresh), learn(now, fresh));
            assert_same_model(forget(then, slice(learnt, 1, learnt.count)),
                              forget(now, slice(learnt, 1, learnt.count)));
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(every_golden_model_gives_its_answers),
        CASE(a_golden_model_can_still_learn_and_forget),
    };
    return RUN(tests);
}
