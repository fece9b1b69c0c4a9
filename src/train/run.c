#include "train/run.h"

#include "base/error.h"
#include "base/sort.h"

static size_t room_for(const bw_column *column) {
    return column->count * column->width + sizeof(uint64_t);
}

/* A large column has a block to itself, so that it can be freed as soon as it has been saved. The
 * others share one, or each would be rounded up to a huge page. No column starts that block. */
bagwise_status bw_allocate_columns(bw_column *columns, size_t count, bw_arena *arena) {
    const size_t large = 2 * BW_HUGE_PAGE;
    size_t shared = 1;
    for (size_t i = 0; i < count; i++)
        shared += room_for(&columns[i]) < large ? room_for(&columns[i]) : 0;
    char *next = bw_arena_allocate(arena, shared, 1);
    BW_NEED(next);
    next++;
    for (bw_column *column = columns; column < columns + count; column++) {
        size_t room = room_for(column);
        BW_NEED(column->data = room < large ? next : bw_arena_allocate(arena, room, 1));
        next += room < large ? room : 0;
    }
    return BAGWISE_OK;
}

bagwise_status bw_level_allocate(bw_level *level, bw_level_size most, bw_level_bounds bounds,
                                 bw_arena *arena) {
    bw_column columns[] = {bw_plan_column(most.nodes, bounds.documents),
                           bw_plan_column(bounds.token ? most.nodes : 0, bounds.token),
                           bw_plan_column(bounds.has_children ? most.nodes + 1 : 0, most.children),
                           bw_plan_column(most.nodes + 1, most.cells),
                           bw_plan_column(most.cells, bounds.class_id),
                           bw_plan_column(most.cells, bounds.sum)};
    BW_TRY(bw_allocate_columns(columns, sizeof columns / sizeof *columns, arena));
    *level = (bw_level){columns[0], columns[1], columns[2], columns[3], columns[4], columns[5]};
    return BAGWISE_OK;
}

void bw_level_write(const bw_level *level, bw_level_size before, const bw_level_part *part) {
    const bw_level to = *level;
    const bw_node *node = part->nodes.items;
    for (size_t i = before.nodes, end = i + part->nodes.count; i < end; i++, node++) {
        bw_set(to.documents, i, end, node->documents);
        bw_set(to.first_cell, i, end, before.cells + node->first_cell);
        if (to.last_token.count)
            bw_set(to.last_token, i, end, node->token);
        if (to.first_child.count)
            bw_set(to.first_child, i, end, before.children + node->first_child);
    }
    const bw_cell *cell = part->cells.items;
    for (size_t i = before.cells, end = i + part->cells.count; i < end; i++, cell++) {
        bw_set(to.cell_class, i, end, cell->class_id);
        bw_set(to.cell_sum, i, end, cell->sum);
    }
}

void bw_level_close(bw_level *level, bw_level_size size) {
    level->documents.count = size.nodes;
    level->last_token.count = bw_min(level->last_token.count, size.nodes);
    level->first_cell.count = size.nodes + 1;
    level->cell_class.count = level->cell_sum.count = size.cells;
    bw_set(level->first_cell, size.nodes, 0, size.cells);
    if (level->first_child.count) {
        level->first_child.count = size.nodes + 1;
        bw_set(level->first_child, size.nodes, 0, size.children);
    }
}

bagwise_status bw_class_sums_init(bw_class_sums *sums, size_t limit, bw_arena *arena) {
    size_t rows = limit + 1;
    uint64_t *block = bw_arena_zeroed(arena, rows, 3 * sizeof *block + sizeof(bool));
    BW_NEED(block);
    *sums = (bw_class_sums){block, block + rows, (bool *)(block + 3 * rows)};
    return BAGWISE_OK;
}

size_t bw_class_sums_take(bw_class_sums *sums, bw_cell *cells) {
    bw_sort_with(sums->classes, sums->classes + sums->count, sums->count, sizeof *sums->classes);
    size_t kept = 0;
    for (size_t i = 0, count = sums->count; i < count; i++) {
        uint32_t class_id = (uint32_t)sums->classes[i];
        cells[kept] = (bw_cell){sums->sums[class_id], class_id};
        kept += cells[kept].sum != 0;
        sums->sums[class_id] = 0;
        sums->listed[class_id] = false;
    }
    sums->count = 0;
    return kept;
}
