/* The weights of one text's terms, worked out once for all classes. Weighing a term costs as much
 * as it has cells, so doing it for each class explained would be quadratic in the classes. */
#ifndef BW_SCORE_EVIDENCE_H
#define BW_SCORE_EVIDENCE_H

#include "methods/term.h"

typedef struct bw_evidence {
    BW_ARRAY(struct bw_evidence_term) terms;
    BW_ARRAY(struct bw_evidence_cell) cells;
} bw_evidence;

/* Appends a term that has been read. Unless it `counts`, it weighs nothing in any class. */
bagwise_status bw_evidence_add(bw_evidence *evidence, const bagwise_model *model, bw_term *term,
                               bool counts);
void bw_evidence_release(bw_evidence *evidence);

/* The whole weight, and the sum, that the term at `place` has in a class. */
double bw_evidence_weight(const bw_evidence *evidence, const bagwise_model *model, size_t place,
                          size_t class_id);
double bw_evidence_sum(const bw_evidence *evidence, size_t place, size_t class_id);

#endif
