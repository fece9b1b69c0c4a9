/* From a draft to a model. */
#include "base/error.h"
#include "model/format/format.h"
#include "model/model.h"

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
