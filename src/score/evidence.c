#include "score/evidence.h"

#include "base/error.h"

typedef struct bw_evidence_term {
    bw_range cells;
    double factor, shift;
    unsigned view;
} bw_evidence_term;

typedef struct bw_evidence_cell {
    size_t class_id;
    double sum, weight;
} bw_evidence_cell;

bagwise_status bw_evidence_add(bw_evidence *evidence, const bagwise_model *model, bw_term *term,
                               bool counts) {
    bw_evidence_term added = {0};
    if (counts) {
        bw_term_weigh(term, model);
        size_t first = evidence->cells.count;
        added =
            (bw_evidence_term){{first, first + term->count}, term->factor, term->shift, term->view};
        for (size_t i = 0; i < term->count; i++)
            BW_NEED(BW_PUSH(evidence->cells,
                            (bw_evidence_cell){term->classes[i], term->sums[i], term->weights[i]}));
    }
    BW_NEED(BW_PUSH(evidence->terms, added));
    return BAGWISE_OK;
}

void bw_evidence_release(bw_evidence *evidence) {
    free(evidence->terms.items);
    free(evidence->cells.items);
}

/* All zeros if the term has no cell in the class. */
static bw_evidence_cell find_cell(const bw_evidence *evidence, size_t place, size_t class_id) {
    for (bw_range open = evidence->terms.items[place].cells; open.first < open.end;) {
        size_t middle = open.first + (open.end - open.first) / 2;
        bw_evidence_cell cell = evidence->cells.items[middle];
        if (cell.class_id == class_id)
            return cell;
        if (cell.class_id < class_id)
            open.first = middle + 1;
        else
            open.end = middle;
    }
    return (bw_evidence_cell){0};
}

double bw_evidence_weight(const bw_evidence *evidence, const bagwise_model *model, size_t place,
                          size_t class_id) {
    const bw_evidence_term *term = &evidence->terms.items[place];
    return term->factor * model->rests[term->view * model->classes + class_id] + term->shift +
           find_cell(evidence, place, class_id).weight;
}

double bw_evidence_sum(const bw_evidence *evidence, size_t place, size_t class_id) {
    return find_cell(evidence, place, class_id).sum;
}
