#include "methods/auto/family.h"

#include "base/error.h"
#include "base/sort.h"
#include "model/string_list.h"
#include "train/level_builder.h"

typedef struct gathering {
    bw_string_list names;
    BW_ARRAY(bw_cell) cells;
} gathering;

/* Tokens are sorted, so each family's are together. */
static bagwise_status gather(const bagwise_model *draft, gathering *job) {
    const bw_level *tokens = &draft->tables.level[0];
    bagwise_text last = {"", 0};
    uint64_t families = 0;
    for (size_t token = 1; token < tokens->documents.count; token++) {
        bw_range cells = bw_scored_cells(draft, 0, token);
        bagwise_text name = bw_family_name(bw_string_at(&draft->tables.tokens, token));
        if (cells.first == cells.end)
            continue;
        /* A family counts as being in one document: nothing reads that figure. */
        uint32_t documents = !families || bw_compare_texts(name, last) != 0;
        if (documents)
            bw_string_list_add(&job->names, last = name, false);
        families += documents;
        for (size_t i = cells.first; i < cells.end; i++, documents = 0)
            BW_NEED(
                BW_PUSH(job->cells, (bw_cell){families - 1, (uint32_t)bw_at(&tokens->cell_class, i),
                                              documents, bw_at(&tokens->cell_sum, i)}));
    }
    return BAGWISE_OK;
}

bagwise_status bw_derive_families(bagwise_model *draft, unsigned threads, bagwise_error *error) {
    gathering job = {0};
    bagwise_status status = draft->settings.method == BW_AUTO ? gather(draft, &job) : BAGWISE_OK;
    bagwise_status named = bw_string_list_finish(&job.names, &draft->pool, &draft->tables.families);
    bw_level_source source = {.level = draft->tables.levels,
                              .token_bits = 32,
                              .cells = job.cells.items,
                              .count = job.cells.count};
    if (status == BAGWISE_OK)
        status = named;
    if (status == BAGWISE_OK)
        status = bw_build_level(&source, threads, &draft->tables, &draft->pool, error);
    free(job.cells.items);
    return status;
}
