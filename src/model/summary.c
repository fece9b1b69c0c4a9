/* What a model tells about itself. */
#include "base/error.h"
#include "base/sort.h"
#include "base/spelling.h"
#include "model/labels.h"
#include "model/model.h"
#include "model/search.h"

bagwise_text bagwise_model_bytes(const bagwise_model *model) {
    return model->image;
}

/* Formats 1 and 2 know only of new texts. */
static void read_figures(const bw_tables *tables, double *figures) {
    const bw_column *credits = &tables->derived.credit;
    for (size_t i = 0; i < credits->count; i++)
        figures[BW_ACCURACY] += bw_real_at(credits, i);
    figures[BW_TEXTS] = (double)credits->count;
    figures[BW_ACCURACY] /= bw_at_least(figures[BW_TEXTS], 1);
    if (tables->tags.weights.count) {
        figures[BW_TEXTS] = bw_real_at(&tables->tags.figures, BW_TAG_TEXTS);
        figures[BW_ACCURACY] = bw_real_at(&tables->tags.figures, BW_TAG_F1);
    }
    for (size_t i = 0; i < tables->outcomes.figures.count; i++)
        figures[i] = bw_real_at(&tables->outcomes.figures, i);
    for (bw_text_kind kind = 0; kind < BW_TEXT_KINDS; kind++)
        if (figures[BW_TEXTS + kind] == 0)
            figures[BW_ACCURACY + kind] = NAN;
}

bagwise_summary bagwise_model_summary(const bagwise_model *model) {
    const bw_tables *tables = &model->tables;
    double figures[BW_OUTCOME_FIGURES] = {0};
    read_figures(tables, figures);
    return (bagwise_summary){.documents = bw_at(&tables->counts, BW_COUNT_DOCUMENTS),
                             .classes = model->classes,
                             .terms = bw_term_count(model),
                             .mean_length = (double)bw_at(&tables->counts, BW_COUNT_TOKENS) /
                                            bw_at_least(model->documents, 1),
                             .sampled = (size_t)figures[BW_TEXTS + BW_NEW_TEXT],
                             .expected_accuracy = figures[BW_ACCURACY + BW_NEW_TEXT],
                             .repeat_share = figures[BW_REPEAT_SHARE],
                             .expected_repeat_accuracy = figures[BW_ACCURACY + BW_REPEAT],
                             .exported = tables->exported.count != 0,
                             .format_version = tables->version,
                             .tagger = model->settings.tags,
                             .keywords = tables->keywords.hash.count,
                             .unlabelled = tables->pool.hash.count,
                             .chosen = tables->fingerprints.chosen.count};
}

bagwise_class bagwise_model_class(const bagwise_model *model, size_t class_index) {
    const bw_derived_table *derived = &model->tables.derived;
    bool tried = derived->class_texts.count;
    return (bagwise_class){.label = bw_class_name(&model->tables, class_index).data,
                           .documents = (uint64_t)model->class_documents[class_index],
                           .total = bw_class_total(model, class_index),
                           .sampled = tried ? bw_at(&derived->class_texts, class_index) : 0,
                           .sampled_right = tried ? bw_at(&derived->class_right, class_index) : 0};
}

static size_t find_by_name(const bagwise_model *model, bagwise_text label) {
    for (size_t low = 0, high = model->classes; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = bw_compare_texts(bw_class_name(&model->tables, middle), label);
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return BAGWISE_NONE;
}

bagwise_status bagwise_model_find_class(const bagwise_model *model, bagwise_text label,
                                        size_t *class_index, bagwise_error *error) {
    *class_index = find_by_name(model, label);
    if (*class_index != BAGWISE_NONE)
        return BAGWISE_OK;
    bw_labels labels = {0};
    uint32_t spelling;
    bagwise_status status = bw_labels_add(&labels, model->settings.labels, label, &spelling, NULL);
    if (status == BAGWISE_OK) {
        uint64_t hash = bw_key_hash(&labels, labels.names.items[spelling].key);
        for (size_t class_id = 0; class_id < model->classes; class_id++)
            if (bw_at(&model->tables.class_hash, class_id) == hash)
                *class_index = class_id;
    }
    bw_labels_release(&labels);
    /* A label that training would refuse is in no class. */
    return status == BAGWISE_ERROR_MEMORY ? bw_report(error, status) : BAGWISE_OK;
}

const char *bw_example_label(const bagwise_model *model, bagwise_text typed) {
    bw_suggestion nearest = {.typed = typed};
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        bw_suggestion_offer(&nearest, bagwise_model_class(model, class_id).label);
    return nearest.best ? nearest.best : bagwise_model_class(model, 0).label;
}

const char *bagwise_model_option(const bagwise_model *model, const char *name) {
    return bw_settings_text(&model->settings, bw_find_option(name));
}

bagwise_text bagwise_model_list(const bagwise_model *model, const char *name) {
    bw_option option = bw_find_option(name);
    const bw_bytes *list =
        option < BW_OPTIONS ? &model->settings.options.values[option].list : NULL;
    return list && list->count ? (bagwise_text){list->items, list->count} : (bagwise_text){"", 0};
}

const char *bagwise_model_note(const bagwise_model *model, const char *key) {
    return bw_find_value(&model->tables.notes, key);
}
