#include "base/error.h"
#include "base/scope.h"
#include "score/index.h"
#include "train/draft.h"
#include "train/prune.h"

static bagwise_status narrow_settings(const bagwise_model *model, uint64_t min_df,
                                      uint64_t max_terms, bw_settings *settings,
                                      bagwise_error *error) {
    SCOPED(bw_options_release) bagwise_options options = {0};
    uint64_t held = model->settings.max_terms;
    BW_TRY(bw_options_copy(&options, &model->settings.options));
    if (min_df > model->settings.min_df)
        BW_TRY(bw_options_set_whole(&options, BW_OPTION_MIN_DF, min_df, error));
    if (max_terms && (!held || max_terms < held))
        BW_TRY(bw_options_set_whole(&options, BW_OPTION_MAX_TERMS, max_terms, error));
    return bw_settings_init(settings, &options, error);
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
    OWNED(bagwise_model) *draft = NULL;
    BW_TRY(bw_report(error, bw_model_new(&draft)));
    BW_TRY(bw_report(error, narrow_settings(model, min_df, max_terms, &draft->settings, error)));
    return bw_report(error, export(model, draft, threads, exported, error));
}
