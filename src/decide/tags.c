#include "decide/tags.h"

#include "score/scorer.h"

/* The textbook says yes above even odds, and a tie must not pass by its rounding. */
double bw_tag_threshold(const bagwise_model *model) {
    const bw_column *figures = &model->tables.tags.figures;
    return figures->count ? bw_real_at(figures, BW_TAG_THRESHOLD) : 0.5 + 1e-12;
}

/* The lowest cutoff whose left-out tags were right in that share, by a margin of one standard error
 * and one wrong tag. A model that is far more precise than that does not spend the difference on
 * long shots: below the usual threshold, no tag is over four times as likely to be wrong as asked.
 */
void bw_tag_cutoff(const bagwise_model *model, double precision, double *confidence,
                   double *tagged) {
    const bw_tag_table *table = &model->tables.tags;
    double least = fmin(bw_tag_threshold(model), 1 - 4 * (1 - precision));
    *confidence = 2;
    *tagged = 0;
    for (size_t i = 0; i < table->cutoff.count && least < *confidence; i++) {
        double given = bw_real_at(&table->cutoff_given, i);
        double margin = precision + sqrt(given * precision * (1 - precision));
        if (bw_real_at(&table->cutoff_right, i) < precision * given + margin)
            continue;
        *confidence = bw_at_least(bw_real_at(&table->cutoff, i), least);
        *tagged = bw_real_at(&table->cutoff_tagged, i);
    }
}

/* No tags is an answer too, unless the usual threshold would have given some. */
void bw_decide_tags(bagwise_scorer *scorer, const bagwise_rule *rule, bagwise_decision *decision) {
    size_t count = 0;
    for (size_t class_id = 0; class_id < scorer->model->classes; class_id++)
        count += scorer->result.probabilities[class_id] >= rule->min_confidence;
    if (rule->needs_evidence && !scorer->result.has_evidence)
        decision->reason = BAGWISE_NO_EVIDENCE;
    else if (!count && decision->best.confidence >= bw_tag_threshold(scorer->model))
        decision->reason = BAGWISE_UNSURE;
    decision->label_count = decision->reason == BAGWISE_ANSWERED ? count : 0;
    decision->labels = bagwise_scorer_rank(scorer, bw_max(decision->label_count, 1));
}
