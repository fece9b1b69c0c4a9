#include "model/model.h"

#include "base/error.h"
#include "base/scope.h"
#include "model/format/format.h"
#include "model/search.h"
#include "os/files.h"
#include "text/encoder.h"

const char *bagwise_version(void) {
    return BAGWISE_VERSION;
}

bagwise_status bw_store_reals(bw_column *column, const double *reals, size_t count,
                              bw_arena *arena) {
    BW_NEED(BW_START(*column, count, arena));
    for (size_t i = 0; i < count; i++)
        bw_push(column, bw_bits_of(reals[i]));
    return BAGWISE_OK;
}

bagwise_status bw_model_new(bagwise_model **draft) {
    struct {
        bagwise_model model;
        bw_model_shared shared;
    } *made = bw_allocate_zeroed(1, sizeof *made);
    *draft = made ? &made->model : NULL;
    BW_NEED(made);
    made->shared.references = 1;
    made->shared.lock = BW_MUTEX_INIT;
    made->model.shared = &made->shared;
    return BAGWISE_OK;
}

bagwise_model *bw_model_retain(const bagwise_model *model) {
    model->shared->references++;
    return (bagwise_model *)model;
}

static void release_image(bagwise_text image, bool mapped) {
    if (mapped)
        bw_file_unmap(image.data, image.size);
    else
        bw_free((void *)image.data);
}

void bagwise_model_free(bagwise_model *model) {
    if (!model || --model->shared->references)
        return;
    bw_arena_release(&model->shared->arena);
    bw_settings_release(&model->settings);
    bw_arena_release(&model->arena);
    release_image(model->image, model->mapped);
    free(model);
}

/* Both scales bring values back to the size of counts, so that smoothing means the same. */
static double unit_of(const bagwise_model *model) {
    const bw_column *counts = &model->tables.counts;
    double documents = bw_at_least(model->documents, 1);
    if (model->settings.method == BW_AUTO)
        return (double)bw_at(counts, BW_COUNT_NORM) / documents / BW_AUTO_UNITS / BW_AUTO_UNITS;
    if (model->settings.weight == BW_WEIGHT_TFIDF)
        return (double)bw_at(counts, BW_COUNT_TOKENS) / documents / BW_TF_UNITS;
    return 1;
}

bagwise_status bw_model_read_counts(bagwise_model *model) {
    const bw_tables *tables = &model->tables;
    model->classes = tables->class_hash.count;
    model->documents = (double)bw_at(&tables->counts, BW_COUNT_DOCUMENTS);
    model->views = tables->levels + 1;
    model->leads = bw_lead_count(tables);
    model->unit = unit_of(model);
    BW_NEED(model->class_documents =
                bw_arena_zeroed(&model->arena, model->classes, sizeof(double)));
    for (size_t class_id = 0; class_id < model->classes; class_id++) {
        bw_range spellings = bw_range_at(&tables->first_spelling, class_id);
        for (size_t i = spellings.first; i < spellings.end; i++)
            model->class_documents[class_id] += (double)bw_at(&tables->spelling_documents, i);
        model->labelled += bw_at_least(model->class_documents[class_id], BW_LEAST_CLASS_DOCUMENTS);
    }
    for (size_t i = 0; i < tables->derived.bounds.count; i++)
        model->bounds[i] = bw_at(&tables->derived.bounds, i);
    return BAGWISE_OK;
}

bagwise_status bw_model_open(bagwise_text image, bool mapped, bagwise_model **opened,
                             bagwise_error *error) {
    *opened = NULL;
    OWNED(bagwise_model) *model = NULL;
    if (bw_model_new(&model) != BAGWISE_OK) {
        release_image(image, mapped);
        return BAGWISE_ERROR_MEMORY;
    }
    model->image = image;
    model->mapped = mapped;
    const bw_settings *settings = &model->settings;
    BW_TRY(bw_check_header(image, &(uint64_t){0}, error));
    BW_TRY(bw_decode(image, &model->tables, error));
    BW_TRY(bw_validate_settings(&model->tables, error));
    BW_TRY(bw_settings_load(&model->settings, &model->tables, error));
    BW_TRY(bw_validate(&model->tables, settings->tags, error));
    if (settings->text.ngrams != model->tables.levels ||
        (settings->tags && settings->method == BW_AUTO && !model->tables.tags.links.first.count))
        return BW_FAIL_DAMAGED(error, "its tables do not match its settings");
    BW_TRY(bw_model_read_counts(model));
    *opened = bw_model_retain(model);
    return BAGWISE_OK;
}

bagwise_encoder *bagwise_model_encoder(const bagwise_model *model) {
    return model->settings.options.encoder;
}

void bw_share_encoder(bagwise_model *model, bagwise_encoder *encoder) {
    bw_hold_encoder(&model->settings.options.encoder, encoder);
}

bagwise_status bagwise_model_set_encoder(bagwise_model *model, bagwise_encoder *encoder,
                                         bagwise_error *error) {
    if (!bagwise_model_encoder(model))
        return BW_FAIL(error, BAGWISE_ERROR_MISMATCH, "the model was trained with no `encoder`");
    BW_TRY(bw_encoders_match(bagwise_model_encoder(model), encoder, error));
    bw_share_encoder(model, encoder);
    return BAGWISE_OK;
}

void bw_centre(const bagwise_model *model, double *scores) {
    double mean = bw_centring(model) * bw_total(scores, model->classes);
    for (size_t class_id = 0; class_id < model->classes; class_id++)
        scores[class_id] -= mean;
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
    return bw_log(bw_at_least(model->class_documents[class_id], BW_LEAST_CLASS_DOCUMENTS) /
                  model->labelled);
}
