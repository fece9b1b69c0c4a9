/* Making a run's levels in stretches that fit the cache. Threads make stretches in any order, and
 * each is packed into the columns once the sizes of all before it are known. */
#ifndef BW_TRAIN_PACKER_H
#define BW_TRAIN_PACKER_H

#include "base/parallel.h"
#include "train/run.h"

/* Fills in `parts`, which is by level and holds arrays from some earlier stretch. */
typedef bagwise_status bw_stretch_maker(void *context, bw_task stretch, bw_level_part *parts);

typedef struct bw_packing {
    bw_run *run; /* with those levels allocated */
    unsigned first_level, end_level;
    size_t stretches;
    bw_stretch_maker *make;
    void *context;
    uint32_t *first_nodes; /* optional: gets where each stretch starts in the first level */
} bw_packing;

bagwise_status bw_pack_levels(const bw_packing *packing, unsigned threads, bagwise_error *error);

/* A cell's key is its parent within the stretch, its token and its class, in that order. */
typedef struct bw_key_layout {
    unsigned token_shift, parent_shift;
} bw_key_layout;

/* Adds up a part from what its cells are to get, in order of key. A node's first_child is left as
 * its parent, and a sum of 0 makes a node but no cell. */
typedef struct bw_part_writer {
    bw_node *nodes;
    bw_cell *cells;
    bw_key_layout layout;
    uint64_t last_key, sum;
    uint32_t node_count, cell_count, first_cell, documents;
} bw_part_writer;

/* The part must have room for all that is added. */
static inline bw_part_writer bw_part_writer_of(const bw_level_part *part, bw_key_layout layout) {
    return (bw_part_writer){part->nodes.items, part->cells.items, layout, .last_key = UINT64_MAX};
}

/* Each step writes the node and the cell in hand, so that it need not branch on their ending. */
static inline void bw_part_writer_add(bw_part_writer *self, uint64_t key, uint64_t sum,
                                      uint32_t documents) {
    uint64_t class_mask = (UINT64_C(1) << self->layout.token_shift) - 1;
    uint64_t term_mask = (UINT64_C(1) << self->layout.parent_shift) - 1;
    uint64_t same_cell = -(uint64_t)(key == self->last_key);
    uint32_t same_node = -(uint32_t)((key ^ self->last_key) <= class_mask);
    self->cell_count += (self->sum & ~same_cell) != 0;
    self->node_count += 1 + same_node;
    self->sum = (self->sum & same_cell) + sum;
    self->documents = (self->documents & same_node) + documents;
    self->first_cell = self->cell_count ^ ((self->cell_count ^ self->first_cell) & same_node);
    self->last_key = key;
    self->cells[self->cell_count] = (bw_cell){self->sum, (uint32_t)(key & class_mask)};
    self->nodes[self->node_count - 1] =
        (bw_node){(uint32_t)((key & term_mask) >> self->layout.token_shift), self->documents,
                  self->first_cell, (uint32_t)(key >> self->layout.parent_shift)};
}

static inline void bw_part_writer_finish(const bw_part_writer *self, bw_level_part *part) {
    part->nodes.count = self->node_count;
    part->cells.count = self->cell_count + (self->sum != 0);
}

/* Gives each of `count` parents its first child in a part that was just added up. They are `stride`
 * values apart. */
void bw_find_first_children(const bw_level_part *part, uint32_t *first_children, size_t count,
                            size_t stride);

#endif
