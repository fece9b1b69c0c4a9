/* The list of texts: which pass a filter, and what each is labelled. */
#include "base/json.h"
#include "base/sort.h"
#include "server/teach/session.h"

enum { LISTED_BYTES = 1200 };

/* Sets `rank` to BAGWISE_NONE if the item fails the filter. Else a lower one comes earlier in the
 * list: the items with most rows, and then those that the model is surest of. */
static bagwise_status rank_item(const session *self, text_filter filter, size_t item,
                                verdict *found, uint64_t *rank, bagwise_error *error) {
    bool is_any = filter.category == BAGWISE_NONE;
    bool needs_model = filter.by != PERSON && !(is_any && filter.by == ANYONE);
    BW_TRY(round_judge(needs_model ? self->round : NULL, &self->store,
                       store_latest(&self->store, item), self->data.texts[item], found, error));
    size_t match = 0, end = found->given.count;
    while (!is_any && match < end &&
           strcmp(found->given.items[match].name,
                  self->store.categories.items[filter.category].name) != 0)
        match++;
    bool by_person = found->own || store_has(&self->store, item, LABELLED);
    bool by_model = found->given.count > found->own;
    bool passes[] = {[ANYONE] = true,
                     [PERSON] = by_person,
                     [MODEL] = by_model,
                     [NOBODY] = !by_person && !by_model};
    double doubt = match < end ? 1 - found->given.items[match].probability : 0;
    *rank = passes[filter.by] && (is_any || match < end)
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
    SCOPED_VERDICT judged = {0};
    size_t count = 0, rows = 0;
    BW_TRY(bagwise_search(filter.query, data->texts, data->items.count, matches, error));
    for (size_t item = 0; item < data->items.count; item++) {
        if (!matches[item])
            continue;
        found[count].item = item;
        BW_TRY(rank_item(self, filter, item, &judged, &found[count].rank, error));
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
    SCOPED_VERDICT found = {0};
    BW_TRY(round_judge(self->round, &self->store, store_latest(&self->store, item),
                       self->data.texts[item], &found, error));
    bw_json_object(out, NULL);
    bw_json_integer(out, "id", item);
    bw_json_integer(out, "rows", self->data.items.items[item].rows);
    bw_json_clipped(out, "text", self->data.texts[item], LISTED_BYTES);
    const char *by = found.own ? "partly" : "model";
    bw_json_string(out, "by", !answer ? by : answer->state == LABELLED ? "person" : "skipped");
    verdict_json(out, "categories", &found);
    bw_json_close(out, "}");
    return BAGWISE_OK;
}
