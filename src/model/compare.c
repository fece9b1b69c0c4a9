/* What one model holds and another does not, by their fingerprints. */
#include "model/model.h"
#include "model/search.h"

/* The same for the same labels in any model. */
static uint64_t labels_hash(const bw_tables *tables, size_t row) {
    const bw_fingerprint_table *prints = &tables->fingerprints;
    bw_range members = bw_range_at(&prints->first_member, bw_at(&prints->label_set, row));
    uint64_t hash = 0;
    for (; members.first < members.end; members.first++)
        hash += bw_at(&tables->class_hash, bw_at(&prints->member_class, members.first));
    return hash;
}

static bool holds(const bw_tables *tables, uint64_t text, uint64_t labels) {
    const bw_fingerprint_table *prints = &tables->fingerprints;
    size_t row = bw_column_lower_bound(&prints->text, text);
    for (uint64_t tried = UINT64_MAX; row < prints->text.count && bw_at(&prints->text, row) == text;
         tried = bw_at(&prints->label_set, row++))
        if (bw_at(&prints->label_set, row) != tried && labels_hash(tables, row) == labels)
            return true;
    return false;
}

static bool is_copy_of_last(const bw_fingerprint_table *prints, size_t row, size_t last) {
    return last != SIZE_MAX && bw_at(&prints->text, row) == bw_at(&prints->text, last) &&
           bw_at(&prints->label_set, row) == bw_at(&prints->label_set, last);
}

uint64_t bagwise_model_lacks(const bagwise_model *model, const bagwise_model *other,
                             bool only_chosen) {
    const bw_fingerprint_table *wanted = &other->tables.fingerprints;
    uint64_t lacking = 0;
    size_t count = only_chosen ? wanted->chosen.count : wanted->text.count;
    for (size_t i = 0, last = SIZE_MAX; i < count; i++) {
        size_t row = only_chosen ? bw_at(&wanted->chosen, i) : i;
        lacking +=
            !is_copy_of_last(wanted, row, last) &&
            !holds(&model->tables, bw_at(&wanted->text, row), labels_hash(&other->tables, row));
        last = row;
    }
    const bw_column *combined = &model->tables.fingerprints.combined;
    for (size_t i = 0; !only_chosen && i < wanted->combined.count; i++)
        lacking += bw_column_find(combined, bw_at(&wanted->combined, i)) == BW_NO_ID;
    return lacking;
}
