/* The loader trusts nothing, even under a valid checksum. */
#include "forgery.h"
#include "harness.h"

#include <errno.h>
#include <unistd.h>

/* Places in the file, as docs/model-format.md numbers them. */
enum { VERSION_OFFSET = 16, SIZE_OFFSET = 24 };

static bagwise_text small_file(const char *recipe) {
    return bagwise_model_bytes(
        train(recipe, rows("billing|My card was charged twice, refund one charge!\n"
                           "billing,b|card\nb|one\nb|my card")));
}

static char *editable(bagwise_text file) {
    return memcpy(zeroed(file.size + 8, 1), file.data, file.size);
}

static void assert_unopenable(bagwise_text file, bagwise_status status, const char *part) {
    bagwise_model *model;
    write_file("m.bw", file);
    assert_refused(bagwise_model_from_bytes(file, &model, &error), status, part);
    assert_refused(bagwise_model_load("m.bw", &model, &error), status, part);
    assert_refused(bagwise_model_map("m.bw", &model, &error), status, part);
    assert_null(model);
}

TEST(what_is_no_model_is_called_so) {
    enter_scratch();
    assert_unopenable(text_of(""), BAGWISE_ERROR_FORMAT, "not a bagwise model");
    assert_unopenable(text_of(repeated("label\ttext\n", 9)), BAGWISE_ERROR_FORMAT, "not a bagwise");
    bagwise_model *model;
    assert_refused(bagwise_model_load("absent", &model, &error), BAGWISE_ERROR_IO, "cannot open");
    assert_int_equal(error.system_error, ENOENT);
    assert_refused(bagwise_model_map(".", &model, &error), BAGWISE_ERROR_IO, strerror(EISDIR));
}

TEST(a_wrong_length_is_noticed) {
    enter_scratch();
    bagwise_text file = small_file("");
    for (size_t size = 8; size < file.size; size += size < 48 ? 1 : 61)
        assert_unopenable((bagwise_text){file.data, size}, BAGWISE_ERROR_FORMAT, "cut short");
    char *copy = editable(file);
    assert_unopenable((bagwise_text){copy, file.size + 1}, BAGWISE_ERROR_FORMAT, "too long");
    memset(copy + SIZE_OFFSET, 0xFF, 8);
    assert_unopenable((bagwise_text){copy, file.size}, BAGWISE_ERROR_FORMAT, "cut short");
}

TEST(every_flipped_bit_is_noticed) {
    bagwise_text file = small_file("");
    char *copy = editable(file);
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        ((uint8_t *)copy)[bit / 8] ^= 1 << bit % 8;
        assert_false(forgery_try((bagwise_text){copy, file.size}));
        copy[bit / 8] = file.data[bit / 8];
    }
}

TEST(a_column_cannot_reach_outside_the_file) {
    enter_scratch();
    bagwise_text file = small_file("");
    const uint64_t heads[] = {2 << 8, 2 << 8 | 9, file.size << 8 | 1, UINT64_MAX << 8 | 8};
    for (size_t i = 0; i < COUNT(heads); i++) {
        char *copy = editable(file);
        memcpy(copy + FORGERY_HEADER, &heads[i], sizeof heads[i]);
        forgery_seal(copy, file.size);
        assert_unopenable((bagwise_text){copy, file.size}, BAGWISE_ERROR_FORMAT, "out of bounds");
    }
}

TEST(a_model_can_come_through_a_pipe) {
    bagwise_text file = small_file("");
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], file.data, file.size), file.size);
    close(ends[1]);
    bagwise_model *model;
    assert_ok(bagwise_model_map(format("/dev/fd/%d", ends[0]), &model, &error));
    close(ends[0]);
    assert_true(same_text(bagwise_model_bytes(keep_model(model)), file));
}

static forgery *parts_of(bagwise_text file) {
    forgery *parts = zeroed(1, sizeof *parts);
    assert_true(forgery_read(parts, file));
    return parts;
}

/* A section's columns, after its head. */
static forged_column *section_of(forgery *parts, const char *name) {
    uint64_t wanted = 0;
    memcpy(&wanted, name, strlen(name));
    forged_column *head = parts->columns;
    for (; head->values[0] != wanted; head += 1 + head->values[1])
        require(head < parts->columns + parts->count, "no such section");
    return head + 1;
}

static void add_section(forgery *parts, const char *name) {
    forged_column *head = &parts->columns[parts->count];
    head[0] = (forged_column){.count = 2, .values = {0, 1}};
    memcpy(head->values, name, strlen(name));
    head[1] = (forged_column){.count = 1, .values = {7}};
    parts->count += 2;
}

static bagwise_text forged(const forgery *parts) {
    static char file[1 << 14];
    return (bagwise_text){file, forgery_write(parts, file, sizeof file)};
}

TEST(a_newer_release_is_named_as_the_cause) {
    enter_scratch();
    forgery *parts = parts_of(small_file(""));
    parts->header[VERSION_OFFSET]++;
    assert_unopenable(forged(parts), BAGWISE_ERROR_VERSION, "newer than this release");
    parts->header[VERSION_OFFSET]--;
    forged_column *options = &section_of(parts, "Settings")[1];
    options->values[options->count - 2] = '9'; /* the tokeniser comes last */
    assert_unopenable(forged(parts), BAGWISE_ERROR_VERSION, "tokenizer");
    parts = parts_of(small_file(""));
    add_section(parts, "Future");
    assert_unopenable(forged(parts), BAGWISE_ERROR_VERSION, "newer than this release");
}

TEST(an_unknown_optional_section_is_skipped_but_never_lost) {
    forgery *parts = parts_of(small_file(""));
    add_section(parts, "future");
    bagwise_model *model;
    assert_ok(bagwise_model_from_bytes(forged(parts), &model, &error));
    assert_string_equal(label_for(keep_model(model), "charged twice"), "billing");
    bagwise_trainer *trainer;
    assert_refused(bagwise_trainer_resume(model, &trainer, &error), BAGWISE_ERROR_VERSION,
                   "upgrade");
}

static void assert_cannot_score(bagwise_text file, bagwise_status status, const char *part) {
    bagwise_model *model;
    bagwise_scorer *scorer;
    assert_ok(bagwise_model_from_bytes(file, &model, &error));
    assert_refused(bagwise_scorer_new(keep_model(model), &scorer, &error), status, part);
}

TEST(an_expert_that_is_unknown_or_unsound_stops_scoring) {
    forgery *parts = parts_of(small_file(""));
    add_section(parts, "Expert7");
    assert_cannot_score(forged(parts), BAGWISE_ERROR_VERSION, "an expert that this release lacks");
    for (int id = 0; id < 3; id++) {
        parts = parts_of(small_file(""));
        add_section(parts, format("Expert%d", id)); /* a weight, and nothing to go by */
        assert_cannot_score(forged(parts), BAGWISE_ERROR_FORMAT, "impossible");
    }
}

#define POOL_MODEL GOLDEN_FOLDER "/3/auto-hints-pool.bw"

TEST(no_forged_table_of_an_expert_does_harm) {
    forgery *parts = parts_of(read_file(POOL_MODEL));
    forged_column *first = section_of(parts, "Expert1");
    for (forged_column *column = first; column < first + first[-1].values[1]; column++) {
        uint64_t *last = &column->values[--column->count], sound = *last;
        forgery_try(forged(parts));
        column->count++;
        *last = INT64_MAX;
        forgery_try(forged(parts));
        *last = sound;
    }
}

/* No golden model of version 2 has profiles, so this lays one out as that version did. */
TEST(version_2_kept_the_experts_elsewhere) {
    forgery *parts = parts_of(read_file(POOL_MODEL));
    parts->header[VERSION_OFFSET] = 2;
    forged_column *keywords = section_of(parts, "Expert0"), *pool = section_of(parts, "Expert1");
    forged_column *parameters = &section_of(parts, "Derived")[4];
    parameters->values[parameters->count++] = pool->values[0];
    parameters->values[parameters->count++] = keywords->values[0];
    /* The two sections, heads and all, make one of five columns. */
    keywords[-1] = (forged_column){.count = 2, .values = {0, 5}};
    memcpy(keywords[-1].values, "Hints", 5);
    memmove(pool, pool + 1, (size_t)(parts->columns + parts->count-- - pool - 1) * sizeof *pool);
    bagwise_model *old;
    assert_ok(bagwise_model_from_bytes(forged(parts), &old, &error));
    assert_near(answer_to(keep_model(old), "refund my parcel").confidence,
                answer_to(load(POOL_MODEL), "refund my parcel").confidence, 0);
}

TEST(in_version_2_a_star_was_like_any_other_sign) {
    bagwise_trainer *trainer = trainer_of("tokens=whitespace");
    corpus keywords = rows("a|tax*\nb|fee");
    assert_ok(bagwise_trainer_add_keywords(trainer, keywords.documents, keywords.count, &error));
    const bagwise_model *model = finish(trainer, 1);
    forgery *parts = parts_of(bagwise_model_bytes(model));
    parts->header[VERSION_OFFSET] = 2;
    forged_column *parameters = &section_of(parts, "Derived")[4];
    parameters->values[17] = section_of(parts, "Expert0")->values[0];
    parameters->count = 18;
    bagwise_model *old;
    assert_ok(bagwise_model_from_bytes(forged(parts), &old, &error));
    assert_int_equal(answer_to(keep_model(old), "taxes").known, 0);
    assert_int_equal(answer_to(model, "taxes").known, 1);
    assert_near(answer_to(old, "tax*").confidence, answer_to(model, "tax*").confidence, 0);
}

TEST(repeated_names_are_refused) {
    enter_scratch();
    bagwise_text file =
        bagwise_model_bytes(train("method=multinomial ngrams=2", rows("a|x x y\nb|y")));
    const struct {
        const char *section;
        size_t column, place;
    } repeats[] = {{"Tokens", 1, 1}, {"Level1", 1, 1}, {"Classes", 3, 2}};
    for (size_t i = 0; i < COUNT(repeats); i++) {
        forgery *parts = parts_of(file);
        uint64_t *values = section_of(parts, repeats[i].section)[repeats[i].column].values;
        values[repeats[i].place] = values[0];
        assert_unopenable(forged(parts), BAGWISE_ERROR_FORMAT, "impossible");
    }
}

static void forge_each_value(const char *recipe) {
    trying(recipe);
    bagwise_text file = small_file(recipe);
    forgery *parts = parts_of(file);
    assert_true(same_text(forged(parts), file));
    size_t accepted = 0, tried = 0;
    for (forged_column *column = parts->columns; column < parts->columns + parts->count; column++) {
        for (size_t i = 0; i < column->count; i++) {
            uint64_t value = column->values[i];
            const uint64_t lies[] = {0, value + 1, value - 1, INT64_MAX - 1};
            for (size_t lie = 0; lie < COUNT(lies); lie++, tried++) {
                column->values[i] = lies[lie];
                accepted += lies[lie] != value && forgery_try(forged(parts));
            }
            column->values[i] = value;
        }
        size_t count = column->count;
        const size_t counts[] = {0, count + 1, count - (count > 0)};
        for (size_t lie = 0; lie < COUNT(counts); lie++) {
            column->count = counts[lie];
            forgery_try(forged(parts));
        }
        column->count = count;
    }
    /* A sum may be anything, so some lies pass and reach the code that uses them. */
    assert_in_range(accepted, tried / 20, tried / 2);
}

TEST(every_document_has_a_fingerprint_or_none_does) {
    enter_scratch();
    forgery *parts = parts_of(small_file(""));
    section_of(parts, "prints")->count++;
    assert_unopenable(forged(parts), BAGWISE_ERROR_FORMAT, "fingerprints");
}

TEST(no_forged_value_or_count_does_harm) {
    forge_each_value("");
    forge_each_value("encoder=toy ngrams=1");
    forge_each_value("method=bernoulli tags=true");
    forge_each_value("method=bernoulli stop-words=[was] vocabulary=[card,one,my card charged]");
    forge_each_value("method=complement weight=tfidf max-terms=5");
}

/* Its rows are the weights themselves, dense, or sparse, in single or double precision. */
TEST(no_forged_index_does_harm) {
    static const char *const cases[][2] = {
        {"", ""}, {"method=multinomial ngrams=2", ""}, {"", "\nc|a\nd|a\ne|a\nf|a\ng|a\nh|a\ni|a"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        corpus documents = rows(format("a|my card was\nb|my card%s", cases[i][1]));
        bagwise_text file = bagwise_model_bytes(export_of(train(cases[i][0], documents), 1, 0));
        forgery *parts = parts_of(file);
        forged_column *index = section_of(parts, "index");
        size_t count = index->count;
        for (size_t at = 0; at < count; at++) {
            uint64_t byte = index->values[at];
            index->values[at] = at % 4 ? 0xFF : byte ^ 1 << (at / 4 + i) % 6;
            assert_true(forgery_try(forged(parts)));
            index->values[at] = byte;
        }
        for (index->count = 0; index->count < count; index->count += 5)
            assert_true(forgery_try(forged(parts)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(what_is_no_model_is_called_so),
        CASE(a_wrong_length_is_noticed),
        CASE(every_flipped_bit_is_noticed),
        CASE(a_column_cannot_reach_outside_the_file),
        CASE(a_model_can_come_through_a_pipe),
        CASE(a_newer_release_is_named_as_the_cause),
        CASE(an_unknown_optional_section_is_skipped_but_never_lost),
        CASE(an_expert_that_is_unknown_or_unsound_stops_scoring),
        CASE(no_forged_table_of_an_expert_does_harm),
        CASE(version_2_kept_the_experts_elsewhere),
        CASE(in_version_2_a_star_was_like_any_other_sign),
        CASE(repeated_names_are_refused),
        CASE(no_forged_value_or_count_does_harm),
        CASE(no_forged_index_does_harm),
        CASE(every_document_has_a_fingerprint_or_none_does),
    };
    return RUN(tests);
}
