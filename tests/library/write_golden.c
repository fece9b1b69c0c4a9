/* Writes the golden models that the present format version's folder lacks, with their answers. An
 * answer is a line: the label, the count of known terms, and each class's log probability. */
#include "golden.h"

#include <sys/stat.h>

static void write_answers(const bagwise_model *model, FILE *out) {
    corpus queries = golden_rows("queries");
    size_t classes = bagwise_model_summary(model).classes;
    const double *values = log_probabilities_of(model, queries, 1);
    for (size_t i = 0; i < queries.count; i++) {
        const char *text = queries.documents[i].text.data;
        fprintf(out, "%s\t%zu", label_for(model, text), answer_to(model, text).known);
        for (size_t class_index = 0; class_index < classes; class_index++)
            fprintf(out, "\t%.12f", *values++);
        fputc('\n', out);
    }
}

int main(void) {
    const bagwise_model *latest = train("", rows("a|b"));
    unsigned version = bagwise_model_summary(latest).format_version;
    const char *folder = format("%s/%u", GOLDEN_FOLDER, version);
    (void)mkdir(folder, 0777);
    for (const golden *which = goldens; which < goldens + COUNT(goldens); which++) {
        const char *path = format("%s/%s.bw", folder, which->name);
        if (stat(path, &(struct stat){0}) == 0)
            continue; /* a released model must never change */
        const bagwise_model *model = train_golden(which, bagwise_model_option(latest, "tokenizer"));
        write_file(path, bagwise_model_bytes(model));
        FILE *out = fopen(format("%s/%s.tsv", folder, which->name), "w");
        require(out, "cannot write the answers");
        write_answers(model, out);
        require(fclose(out) == 0, "cannot write the answers");
    }
    return release_kept(NULL);
}
