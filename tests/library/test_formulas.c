/* Each textbook method against its published formula, worked out here on dense tables with libm. */
#include "harness.h"

enum { WORDS = 40, TERMS = WORDS + WORDS * WORDS, MOST_CLASSES = 12, TRAINING = 90, QUERIES = 12 };

typedef struct formula {
    const char *method, *weight;
    double alpha;
    bool pairs, uniform, smooth;
    double min_df;
} formula;

typedef struct tables {
    size_t classes;
    double sums[MOST_CLASSES][TERMS], totals[MOST_CLASSES], class_documents[MOST_CLASSES];
    double documents_with[TERMS], terms, mean_length;
} tables;

static bool is(const char *name, const char *wanted) {
    return strcmp(name, wanted) == 0;
}

/* Invented texts read "w3 w17 w0 ". Returns the length. */
static double count_terms(const formula *how, bagwise_text text, double *counts) {
    memset(counts, 0, TERMS * sizeof *counts);
    size_t length = 0, previous = 0;
    for (char *at = (char *)text.data; *at; at++, length++) {
        size_t word = strtoul(at + 1, &at, 10);
        counts[word]++;
        counts[WORDS + previous * WORDS + word] += how->pairs && length;
        previous = word;
    }
    return (double)length;
}

static void find_values(const formula *how, const tables *known, bagwise_text text,
                        double *values) {
    double length = count_terms(how, text, values);
    for (size_t term = 0; term < TERMS; term++) {
        double documents = known->documents_with[term];
        if (is(how->weight, "binary") || is(how->method, "bernoulli"))
            values[term] = values[term] > 0;
        else if (is(how->weight, "tfidf"))
            values[term] *= known->mean_length / length *
                            log10(TRAINING / (documents < how->min_df ? 1 : documents));
    }
}

static void tabulate(const formula *how, corpus training, tables *known) {
    double values[TERMS];
    for (size_t i = 0; i < TRAINING; i++) {
        known->mean_length += count_terms(how, training.documents[i].text, values) / TRAINING;
        for (size_t term = 0; term < TERMS; term++)
            known->documents_with[term] += values[term] > 0;
    }
    for (size_t term = 0; term < TERMS; term++)
        known->terms += known->documents_with[term] >= how->min_df;
    for (size_t i = 0; i < TRAINING; i++) {
        size_t class_id = strtoul(training.documents[i].labels->data + 1, NULL, 10);
        known->class_documents[class_id]++;
        find_values(how, known, training.documents[i].text, values);
        for (size_t term = 0; term < TERMS; term++) {
            known->sums[class_id][term] +=
                values[term] * (known->documents_with[term] >= how->min_df);
            known->totals[class_id] += values[term] * (known->documents_with[term] >= how->min_df);
        }
    }
}

static double term_score(const formula *how, const tables *known, size_t class_id, size_t term,
                         double value) {
    double sum = known->sums[class_id][term], total = known->totals[class_id], alpha = how->alpha;
    if (is(how->method, "multinomial"))
        return value * log((sum + alpha) / (total + alpha * known->terms));
    if (is(how->method, "bernoulli")) {
        double present = (sum + alpha) / (known->class_documents[class_id] + 2 * alpha);
        return log(value ? present : 1 - present);
    }
    sum = total = 0;
    for (size_t other = 0; other < known->classes; other++) {
        sum += other == class_id ? 0 : known->sums[other][term];
        total += other == class_id ? 0 : known->totals[other];
    }
    return -value * log((sum + alpha) / (total + alpha * known->terms));
}

static double score(const formula *how, const tables *known, size_t class_id,
                    const double *values) {
    double prior =
        how->uniform ? 1 / (double)known->classes : known->class_documents[class_id] / TRAINING;
    double total = is(how->method, "complement") ? 0 : log(prior);
    for (size_t term = 0; term < TERMS; term++)
        if (known->documents_with[term] >= how->min_df || how->smooth)
            total += term_score(how, known, class_id, term, values[term]);
    return total;
}

static void compare(formula how, size_t classes) {
    const char *recipe =
        format("method=%s weight=%s alpha=%g ngrams=%d min-df=%g%s%s", how.method, how.weight,
               how.alpha, 1 + how.pairs, how.min_df, how.uniform ? " prior=uniform" : "",
               how.smooth ? " unseen=smooth" : "");
    trying(recipe);
    corpus all = invent((shape){classes, TRAINING + QUERIES, classes, WORDS, 25, false});
    const bagwise_model *model = train(recipe, slice(all, 0, TRAINING));
    tables *known = zeroed(1, sizeof *known);
    known->classes = classes;
    tabulate(&how, all, known);
    assert_near((double)bagwise_model_summary(model).terms, known->terms, 0);

    /* TF is stored to 31 bits; all else is exact. */
    double tolerance = is(how.weight, "tfidf") ? 1e-6 : 1e-10, values[TERMS];
    bagwise_scorer *scorer = scorer_of(model);
    for (size_t i = TRAINING; i < all.count; i++) {
        bagwise_answer answer;
        assert_ok(bagwise_score(scorer, all.documents[i].text, &answer, &error));
        find_values(&how, known, all.documents[i].text, values);
        for (size_t class_id = 0; class_id < classes; class_id++)
            assert_near(
                bagwise_scorer_guess(scorer, class_of(model, format("c%zu", class_id))).score,
                score(&how, known, class_id, values), tolerance);
    }
}

/* With few classes a term's weights are packed densely, and with many, sparsely. */
static void compare_variants(const char *method, const char *weight) {
    for (unsigned variant = 0; variant < 8; variant++) {
        formula how = {.method = method,
                       .weight = weight,
                       .alpha = variant & 1 ? 0.03 : 1,
                       .pairs = variant & 2,
                       .uniform = variant % 3 == 1 && !is(method, "complement"),
                       .smooth = variant % 3 == 0 && is(method, "multinomial"),
                       .min_df = variant & 4 ? 3 : 1};
        compare(how, 3);
        compare(how, MOST_CLASSES);
    }
}

TEST(multinomial_follows_its_formula) {
    compare_variants("multinomial", "count");
    compare_variants("multinomial", "binary");
    compare_variants("multinomial", "tfidf");
}

TEST(complement_follows_its_formula) {
    compare_variants("complement", "count");
    compare_variants("complement", "binary");
    compare_variants("complement", "tfidf");
}

TEST(bernoulli_follows_its_formula) {
    compare_variants("bernoulli", "count");
    compare_variants("bernoulli", "binary");
}

TEST(the_extremes_of_alpha_stay_finite) {
    corpus documents = rows("a|x x y\nb|y z\nc|z");
    const char *const methods[] = {"multinomial", "complement", "bernoulli"};
    for (size_t i = 0; i < COUNT(methods); i++) {
        trying(methods[i]);
        const bagwise_model *sharp = train(format("method=%s alpha=1e-100", methods[i]), documents);
        assert_near(guess_for(sharp, "x y", "a").probability, 1, 1e-12);
        const bagwise_model *flat = train(format("method=%s alpha=1e100", methods[i]), documents);
        assert_near(guess_for(flat, "x y", "a").probability, 1.0 / 3, 1e-12);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(multinomial_follows_its_formula),
        CASE(complement_follows_its_formula),
        CASE(bernoulli_follows_its_formula),
        CASE(the_extremes_of_alpha_stay_finite),
    };
    return RUN(tests);
}
