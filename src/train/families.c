#include "base/error.h"
#include "base/sort.h"
#include "methods/method.h"
#include "model/string_list.h"
#include "train/draft.h"
#include "train/run.h"

typedef struct gathering {
    bw_string_list names;
    bw_level_part part;
    bw_class_sums sums;
} gathering;

/* A family counts as being in one document: nothing reads that figure. */
static bagwise_status end_family(gathering *job, bagwise_text name) {
    bw_level_part *part = &job->part;
    if (!job->sums.count)
        return BAGWISE_OK;
    bw_string_list_add(&job->names, name, false);
    BW_NEED(
        BW_PUSH(part->nodes, (bw_node){.documents = 1, .first_cell = (uint32_t)part->cells.count}));
    BW_NEED(BW_RESERVE(part->cells, part->cells.count + job->sums.count));
    part->cells.count += bw_class_sums_take(&job->sums, part->cells.items + part->cells.count);
    return BAGWISE_OK;
}

/* Tokens are sorted, so each family's are together. */
static bagwise_status gather(bagwise_model *draft, gathering *job) {
    const bw_level *tokens = &draft->tables.level[0];
    BW_TRY(bw_class_sums_init(&job->sums, draft->classes + 1, &draft->arena));
    bagwise_text family = {"", 0};
    size_t count = bw_method_of(&draft->settings)->has_families ? tokens->documents.count : 0;
    for (size_t token = 1; token < count; token++) {
        bagwise_text name = bw_family_name(bw_string_at(&draft->tables.tokens, token));
        if (bw_compare_texts(name, family) != 0)
            BW_TRY(end_family(job, family));
        family = name;
        for (bw_range cells = bw_scored_cells(draft, 0, token); cells.first < cells.end;
             cells.first++)
            bw_class_sums_add(&job->sums, (uint32_t)bw_at(&tokens->cell_class, cells.first),
                              bw_at(&tokens->cell_sum, cells.first));
    }
    BW_TRY(end_family(job, family));
    bw_level *level = &draft->tables.level[draft->tables.levels];
    bw_level_size size = {job->part.nodes.count, job->part.cells.count};
    bw_level_bounds bounds = {.documents = 1, .class_id = draft->classes, .sum = UINT64_MAX};
    BW_TRY(bw_level_allocate(level, size, bounds, &draft->arena));
    bw_level_write(level, (bw_level_size){0}, &job->part);
    bw_level_close(level, size);
    return BAGWISE_OK;
}

bagwise_status bw_derive_families(bagwise_model *draft) {
    gathering job = {0};
    bagwise_status status = gather(draft, &job);
    bagwise_status named =
        bw_string_list_finish(&job.names, &draft->arena, &draft->tables.families);
    BW_RELEASE(job.part.nodes);
    BW_RELEASE(job.part.cells);
    return status == BAGWISE_OK ? named : status;
}
