/* The list of texts: which pass a filter, and what each is labelled. */
#include "base/json.h"
#include "base/sort.h"
#include "server/teach/session.h"

enum { LISTED_BYTES = 1200 };

/* Sets `rank` to BAGWISE_NONE if the item fails the filter. Else a lower one comes earlier in the
 * list: the items with most rows, and then those that the model is surest of. */
static bagwise_status rank_item(const session *self, text_filter filter, size_t item,
                                uint64_t *rank, bagwise_error *error) {
    const entry *answer = store_entry(&self->store, item);
    bool is_any = filter.category == BAGWISE_NONE;
    bool passes = is_any || (answer && category_set_has(&answer->categories, filter.category));
    labeller by = answer && answer->state == LABELLED ? PERSON : NOBODY;
    double doubt = 0;
    if (!answer && filter.by != PERSON && !(is_any && filter.by == ANYONE)) {
        bagwise_decision decision;
        BW_TRY(round_decide(self->round, self->data.texts[item], &decision, error));
        by = decision.label_count ? MODEL : NOBODY;
        doubt = 1 - decision.best.confidence;
        for (size_t i = 0; !passes && i < decision.label_count; i++) {
            passes = strcmp(round_label(self->round, &decision.labels[i]),
                            self->store.categories.items[filter.category].name) == 0;
            doubt = 1 - decision.labels[i].probability;
        }
    }
    *rank = passes && (filter.by == ANYONE || filter.by == by)
                ? (self->data.rows - self->data.items.items[item].rows) << 16 |
                      (uint16_t)(doubt * UINT16_MAX)
                : BAGWISE_NONE;
    return BAGWISE_OK;
}

typedef struct ranked {
    uint64_t rank, item;
} ranked;

bagwise_status session_search(session *self, text_filter filter, bagwise_buffer *out,
                              bagwise_error *error) {
    const dataset *data = &self->data;
    SCOPED_BLOCK bool *matches = bw_allocate(data->items.count, sizeof *matches);
    SCOPED_BLOCK ranked *found = bw_allocate(data->items.count, sizeof *found);
    BW_NEED(matches && found);
    size_t count = 0, rows = 0;
    BW_TRY(bagwise_search(filter.query, data->texts, data->items.count, matches, error));
    for (size_t item = 0; item < data->items.count; item++) {
        if (!matches[item])
            continue;
        found[count].item = item;
        BW_TRY(rank_item(self, filter, item, &found[count].rank, error));
        if (found[count].rank == BAGWISE_NONE)
            continue;
        rows += data->items.items[item].rows;
        count++;
    }
    BW_TRY(bw_sort(found, count, sizeof *found, 1));
    bw_json_object(out, NULL);
    bw_json_integer(out, "rows", rows);
    bw_json_array(out, "labelled");
    for (size_t i = 0; i < count; i++)
        if (store_has(&self->store, found[i].item, LABELLED))
            bw_json_integer(out, NULL, found[i].item);
    bw_json_close(out, "]");
    bw_json_array(out, "documents");
    for (size_t i = 0; i < count; i++)
        bw_json_integer(out, NULL, found[i].item);
    bw_json_close(out, "]}");
    return BAGWISE_OK;
}

bagwise_status session_describe(session *self, size_t item, bagwise_buffer *out,
                                bagwise_error *error) {
    const entry *answer = store_entry(&self->store, item);
    bagwise_decision decision;
    BW_TRY(round_decide(answer ? NULL : self->round, self->data.texts[item], &decision, error));
    bw_json_object(out, NULL);
    bw_json_integer(out, "id", item);
    bw_json_integer(out, "rows", self->data.items.items[item].rows);
    bw_json_clipped(out, "text", self->data.texts[item], LISTED_BYTES);
    bw_json_string(out, "by", !answer ? "model" : answer->state == LABELLED ? "person" : "skipped");
    if (decision.label_count)
        bw_json_number(out, "confidence", decision.best.confidence);
    bw_json_array(out, "categories");
    for (size_t i = 0; answer && i < answer->categories.count; i++)
        bw_json_string(out, NULL, self->store.categories.items[answer->categories.items[i]].name);
    for (size_t i = 0; i < decision.label_count; i++)
        bw_json_string(out, NULL, round_label(self->round, &decision.labels[i]));
    bw_json_close(out, "]}");
    return BAGWISE_OK;
}
