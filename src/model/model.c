#include "model/model.h"

#include "base/error.h"
#include "methods/auto/blend.h"
#include "methods/textbook/textbook.h"
#include "methods/values.h"
#include "model/format/format.h"
#include "model/search.h"
#include "os/files.h"
#include "score/index_holder.h"

const char *bagwise_version(void) {
    return BAGWISE_VERSION;
}

bagwise_status bw_model_new(bagwise_model **draft) {
    BW_NEED(*draft = bw_allocate_zeroed(1, sizeof **draft));
    return BAGWISE_OK;
}

static void release_image(bagwise_text image, bool mapped) {
    if (mapped)
        bw_file_unmap(image.data, image.size);
    else
        bw_free((void *)image.data);
}

void bagwise_model_free(bagwise_model *model) {
    if (!model)
        return;
    bw_index_holder_free(model->index);
    bw_settings_release(&model->settings);
    bw_pool_release(&model->pool);
    release_image(model->image, model->mapped);
    free(model);
}

/* Both scales bring values back to the size of counts, so that smoothing means the same. */
static double unit_of(const bagwise_model *model) {
    const bw_column *counts = &model->tables.counts;
    if (model->settings.method == BW_AUTO)
        return (double)bw_at(counts, BW_COUNT_NORM) / model->documents / BW_AUTO_UNITS /
               BW_AUTO_UNITS;
    if (model->settings.weight == BW_WEIGHT_TFIDF)
        return (double)bw_at(counts, BW_COUNT_TOKENS) / model->documents / BW_TF_UNITS;
    return 1;
}

bagwise_status bw_model_read_counts(bagwise_model *model) {
    const bw_tables *tables = &model->tables;
    model->classes = tables->class_hash.count;
    model->documents = (double)bw_at(&tables->counts, BW_COUNT_DOCUMENTS);
    model->views = tables->levels + 1;
    model->leads = bw_lead_count(tables);
    model->unit = unit_of(model);
    BW_NEED(model->class_documents = bw_pool_zeroed(&model->pool, model->classes, sizeof(double)));
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        bw_range spellings = bw_range_at(&tables->first_spelling, class_id);
        for (size_t i = spellings.first; i < spellings.end; i++)
            model->class_documents[class_id] += (double)bw_at(&tables->spelling_documents, i);
        model->labelled += model->class_documents[class_id];
    }
    for (size_t i = 0; i < tables->derived.bounds.count; i++)
        model->bounds[i] = bw_at(&tables->derived.bounds, i);
    return BAGWISE_OK;
}

static bagwise_status open_image(bagwise_model *model, bagwise_error *error) {
    uint64_t size;
    BW_TRY(bw_check_header(model->image, &size, error));
    BW_TRY(bw_decode(model->image, &model->tables, error));
    BW_TRY(bw_validate_settings(&model->tables, error));
    BW_TRY(bw_settings_load(&model->settings, &model->tables, error));
    BW_TRY(bw_validate(&model->tables, model->settings.tags, error));
    bool blended = model->settings.method == BW_AUTO;
    if (model->settings.text.ngrams != model->tables.levels ||
        model->tables.derived.parameters.count != (blended ? BW_PARAMETERS : 0))
        return BW_FAIL_DAMAGED(error, "its tables do not match its settings");
    BW_TRY(bw_model_read_counts(model));
    BW_NEED(model->bases =
                bw_pool_zeroed(&model->pool, (1 + model->views) * model->classes, sizeof(double)));
    model->bare_bases = model->bases;
    model->rests = model->bases + model->classes;
    if (blended)
        BW_TRY(bw_blend_prepare(model));
    else
        bw_textbook_prepare(model);
    return bw_index_holder_new(&model->index);
}

bagwise_status bw_model_open(bagwise_text image, bool mapped, bagwise_model **model,
                             bagwise_error *error) {
    if (bw_model_new(model) != BAGWISE_OK) {
        release_image(image, mapped);
        return BAGWISE_ERROR_MEMORY;
    }
    (*model)->image = image;
    (*model)->mapped = mapped;
    bagwise_status status = open_image(*model, error);
    if (status != BAGWISE_OK) {
        bagwise_model_free(*model);
        *model = NULL;
    }
    return status;
}

/* Opening what was just encoded means that no file is ever saved which would not load. */
bagwise_status bw_model_publish(bagwise_model *draft, bool exported, unsigned threads,
                                bagwise_model **model, bagwise_error *error) {
    static const uint8_t one[1 + BW_SLACK] = {1};
    draft->tables.exported = BW_COLUMN(one, exported);
    BW_TRY(bw_settings_store(&draft->settings, &draft->tables, &draft->pool));
    bagwise_text image;
    BW_TRY(bw_encode(&draft->tables, NULL, threads, &image));
    return bw_model_open(image, false, model, error);
}

double bw_class_total(const bagwise_model *model, size_t class_id) {
    double total = 0;
    for (size_t view = 0; view < model->views; view++)
        total += bw_view_total(model, view, class_id);
    return total;
}

size_t bw_term_count(const bagwise_model *model) {
    size_t terms = 0;
    for (size_t view = 0; view < model->views; view++)
        terms += bw_at(&model->tables.derived.terms, view);
    return terms;
}

double bw_log_prior(const bagwise_model *model, size_t class_id) {
    return model->settings.uniform_prior ? -bw_log((double)model->classes)
                                         : bw_log_share(model, class_id);
}

double bw_log_share(const bagwise_model *model, size_t class_id) {
    return bw_log(model->class_documents[class_id] / model->labelled);
}
