/* Documents for tests: written out, or invented from a seed. */
#include "harness.h"

static size_t occurrences(const char *text, char wanted) {
    size_t count = 0;
    for (; *text; text++)
        count += *text == wanted;
    return count;
}

corpus rows(const char *lines) {
    size_t most = occurrences(lines, '\n') + 1;
    corpus read = {zeroed(most, sizeof(bagwise_document)), 0};
    bagwise_text *labels = zeroed(most + occurrences(lines, ','), sizeof *labels);
    for (char *rest = format("%s", lines); rest && *rest; read.count++) {
        char *text = strsep(&rest, "\n"), *names = strsep(&text, "|");
        require(text, "the row \"%s\" has no label", names);
        bagwise_document *document = &read.documents[read.count];
        *document = (bagwise_document){text_of(text), labels, 0};
        for (; names; document->label_count++)
            *labels++ = text_of(strsep(&names, ","));
    }
    return read;
}

corpus slice(corpus whole, size_t first, size_t end) {
    return (corpus){whole.documents + first, end - first};
}

corpus shuffled(corpus whole, uint64_t seed) {
    corpus mixed = {zeroed(whole.count, sizeof(bagwise_document)), whole.count};
    for (size_t i = 0; i < whole.count; i++) {
        size_t place = random_below(&seed, i + 1);
        mixed.documents[i] = mixed.documents[place];
        mixed.documents[place] = whole.documents[i];
    }
    return mixed;
}

bagwise_text *texts_of(corpus whole) {
    bagwise_text *texts = zeroed(whole.count, sizeof *texts);
    for (size_t i = 0; i < whole.count; i++)
        texts[i] = whole.documents[i].text;
    return texts;
}

static void write_word(FILE *out, uint64_t *state, const shape *wanted, size_t class_index) {
    static const char *const oddities[] = {
        "The",      "running", "RUNS!",  "Straße",   "İstanbul", "ﬁancé", "e\u0301t\u00E9",
        "配送中心", "ภาษาไทย", "한국어", "👍🏽", "€12,50",   "½",     "incomprehensibilities"};
    size_t kind = random_below(state, 10);
    size_t word = random_below(state, 1 + random_below(state, wanted->words));
    if (kind == 0 && wanted->messy)
        fputs(oddities[random_below(state, COUNT(oddities))], out);
    else if (kind < 4)
        fprintf(out, "w%zu", word / wanted->classes / 8 * wanted->classes + class_index);
    else
        fprintf(out, "w%zu", kind == 4 ? word % 4 : word);
    fputc(' ', out);
}

static void write_row(FILE *out, uint64_t *state, const shape *wanted) {
    size_t class_index = random_below(state, wanted->classes);
    size_t kind = wanted->messy ? random_below(state, 20) : SIZE_MAX;
    fprintf(out, "%c%zu", kind < 3 ? 'C' : 'c', class_index);
    if (kind == 3 || kind == 4)
        fprintf(out, ",c%zu", random_below(state, wanted->classes));
    fputc('|', out);
    if (kind >= 4 && kind < 7) {
        fprintf(out, "w0 w%zu", random_below(state, 3));
    } else if (kind != 7) {
        for (size_t left = 1 + random_below(state, wanted->longest); left; left--)
            write_word(out, state, wanted, class_index);
    }
    fputc('\n', out);
}

corpus invent(shape wanted) {
    char *lines;
    size_t size;
    FILE *out = open_memstream(&lines, &size);
    for (size_t i = 0; i < wanted.documents; i++)
        write_row(out, &wanted.seed, &wanted);
    fclose(out);
    corpus invented = rows(lines);
    free(lines);
    return invented;
}
