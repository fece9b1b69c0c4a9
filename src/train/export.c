#include "base/error.h"
#include "model/encoder.h"
#include "score/index.h"
#include "train/draft.h"
#include "train/prune.h"

static bagwise_status narrow_settings(const bagwise_model *model, uint64_t min_df,
                                      uint64_t max_terms, bw_settings *settings,
                                      bagwise_error *error) {
    bagwise_options options = {0};
    uint64_t held = model->settings.max_terms;
    bagwise_status status = bw_options_copy(&options, &model->settings.options);
    if (status == BAGWISE_OK && min_df > model->settings.min_df)
        status = bw_options_set_whole(&options, BW_OPTION_MIN_DF, min_df, error);
    if (status == BAGWISE_OK && max_terms && (!held || max_terms < held))
        status = bw_options_set_whole(&options, BW_OPTION_MAX_TERMS, max_terms, error);
    if (status == BAGWISE_OK)
        status = bw_settings_init(settings, &options, error);
    bw_options_release(&options);
    return status;
}

/* Deriving comes first and sees everything, just as it does when training with these options. */
static bagwise_status export(const bagwise_model *model, bagwise_model *draft, unsigned threads,
                             bagwise_model **exported, bagwise_error *error) {
    bw_tables *tables = &draft->tables;
    *tables = model->tables;
    BW_TRY(bw_derive(draft, threads, error));
    if (!bw_term_count(draft) && !bw_expert_count(tables))
        return BW_FAIL(error, BAGWISE_ERROR_INPUT,
                       "no term is in enough documents to be exported; ask for a lower `min-df`");
    tables->fingerprints = (bw_fingerprint_table){0};
    tables->sample = tables->pool = (bw_sample_table){0};
    memset(tables->vectors, 0, sizeof tables->vectors);
    static const uint8_t one[1 + BW_SLACK] = {1};
    tables->exported = BW_COLUMN(one, 1);
    BW_TRY(bw_prune(tables, draft->bounds, &draft->arena));
    draft->bounds[BW_LAST_TIE] = BW_NO_TIE;
    BW_TRY(bw_model_publish(draft, NULL, threads, exported, error));
    BW_TRY(bw_store_index(exported, threads, error));
    bw_share_encoder(*exported, bagwise_model_encoder(draft));
    return BAGWISE_OK;
}

bagwise_status bagwise_model_export(const bagwise_model *model, uint64_t min_df, uint64_t max_terms,
                                    unsigned threads, bagwise_model **exported,
                                    bagwise_error *error) {
    *exported = NULL;
    if (model->tables.exported.count)
        return BW_FAIL(error, BAGWISE_ERROR_UNSUPPORTED,
                       "this model is an export already; export from the model that it came from");
    bagwise_model *draft;
    bagwise_status status = bw_model_new(&draft);
    if (status == BAGWISE_OK)
        status = narrow_settings(model, min_df, max_terms, &draft->settings, error);
    if (status == BAGWISE_OK)
        status = export(model, draft, threads, exported, error);
    bagwise_model_free(draft);
    return bw_report(error, status);
}
