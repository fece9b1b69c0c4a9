#include "train/packer.h"

#include "base/error.h"
#include "base/scope.h"
#include "os/threads.h"
#include "text/analyzer.h"

/* Arrays that one stretch made longer than this are not kept for the next. */
enum { LONGEST_KEPT = 1 << 17 };

typedef struct slot {
    bw_level_part parts[BAGWISE_MAX_NGRAMS];
    uint64_t sum_bits[BAGWISE_MAX_NGRAMS];
    size_t bare_nodes;
    struct slot *next_idle;
} slot;

typedef struct packer {
    bw_packing packing;
    size_t window; /* how far past the stretches that are placed one may be begun */

    bw_mutex lock; /* guards what follows */
    bw_condition window_moved;
    slot *idle;    /* the last to fall idle is used first, so most never get any memory */
    slot **made;   /* stretch n waits for its turn at n % window */
    size_t placed; /* stretches */
    bool failed;
    bw_level_size sizes[BAGWISE_MAX_NGRAMS];
} packer;

void bw_find_first_children(const bw_level_part *part, uint32_t *first_children, size_t count,
                            size_t stride) {
    uint32_t next = (uint32_t)part->nodes.count;
    for (size_t parent = 0; parent < count; parent++)
        first_children[parent * stride] = next;
    for (uint32_t node = next; node--;)
        first_children[part->nodes.items[node].first_child * stride] = node;
    /* A parent with no children shares the next one's start. */
    for (size_t parent = count; parent--;)
        first_children[parent * stride] = next =
            (uint32_t)bw_min(next, first_children[parent * stride]);
}

/* Whether nothing fell below zero or overflowed, as it can only in a forged model. */
static bool inspect(const bw_tables *tables, slot *own, unsigned level) {
    const bw_level_part *part = &own->parts[level];
    uint64_t sum_bits = 0;
    uint32_t document_bits = 0, highest_class = 0;
    size_t bare_nodes = 0;
    for (size_t i = 0; i < part->cells.count; i++) {
        sum_bits |= part->cells.items[i].sum;
        highest_class = (uint32_t)bw_max(highest_class, part->cells.items[i].class_id);
    }
    for (size_t i = part->nodes.count, end = part->cells.count; i--;) {
        document_bits |= part->nodes.items[i].documents;
        bare_nodes += part->nodes.items[i].first_cell == end;
        end = part->nodes.items[i].first_cell;
    }
    own->sum_bits[level] = sum_bits;
    own->bare_nodes += bare_nodes;
    return sum_bits <= (INT64_MAX & tables->level[level].cell_sum.mask) &&
           document_bits <= tables->level[level].documents.mask &&
           highest_class <= tables->class_hash.count;
}

static void release_parts(slot *own, size_t longest_kept) {
    for (bw_level_part *part = own->parts; part < own->parts + BAGWISE_MAX_NGRAMS; part++)
        if (part->nodes.capacity > longest_kept || part->cells.capacity > longest_kept) {
            BW_RELEASE(part->nodes);
            BW_RELEASE(part->cells);
        }
}

/* Packs every stretch whose turn has come. The lock is held, but not while packing. */
static void pack_in_turn(packer *self) {
    bw_run *run = self->packing.run;
    unsigned first = self->packing.first_level, end = self->packing.end_level;
    for (slot *own; (own = self->made[self->placed % self->window]);) {
        bw_level_size before[BAGWISE_MAX_NGRAMS];
        if (self->packing.first_nodes)
            self->packing.first_nodes[self->placed] = (uint32_t)self->sizes[first].nodes;
        self->made[self->placed++ % self->window] = NULL;
        bw_condition_wake_all(&self->window_moved);
        for (unsigned level = first; level < end; level++) {
            before[level] = self->sizes[level];
            self->sizes[level].nodes += own->parts[level].nodes.count;
            self->sizes[level].cells += own->parts[level].cells.count;
            self->sizes[level].children += level + 1 < end ? own->parts[level + 1].nodes.count : 0;
            run->sum_bounds[level] |= own->sum_bits[level];
        }
        run->bare_nodes += own->bare_nodes;
        bw_mutex_unlock(&self->lock);
        for (unsigned level = first; level < end; level++)
            bw_level_write(&run->tables.level[level], before[level], &own->parts[level]);
        release_parts(own, LONGEST_KEPT);
        bw_mutex_lock(&self->lock);
        own->next_idle = self->idle;
        self->idle = own;
    }
}

static bagwise_status make(const bw_packing *packing, bw_task task, slot *own) {
    BW_TRY(packing->make(packing->context, task, own->parts));
    own->bare_nodes = 0;
    for (unsigned level = packing->first_level; level < packing->end_level; level++)
        if (!inspect(&packing->run->tables, own, level))
            return BW_FAIL_DAMAGED(task.error, "its sums overflow or fall below zero");
    return BAGWISE_OK;
}

static bagwise_status run_stretch(void *context, bw_task task) {
    packer *self = context;
    BW_HOLD(&self->lock);
    while (task.number >= self->placed + self->window && !self->failed)
        bw_condition_wait(&self->window_moved, &self->lock);
    if (self->failed)
        return BAGWISE_OK; /* the stretch that failed says why */
    slot *own = self->idle;
    self->idle = own->next_idle;
    bw_mutex_unlock(&self->lock);
    bagwise_status status = make(&self->packing, task, own);
    bw_mutex_lock(&self->lock);
    if (status == BAGWISE_OK) {
        self->made[task.number % self->window] = own;
        pack_in_turn(self);
    } else {
        self->failed = true;
        bw_condition_wake_all(&self->window_moved);
    }
    return status;
}

bagwise_status bw_pack_levels(const bw_packing *packing, unsigned threads, bagwise_error *error) {
    /* Enough that the other threads have work while one makes the stretch of a very common word. */
    size_t window = bw_min(packing->stretches + 1, 32 + 2 * (size_t)threads);
    /* Each thread may also be packing a stretch that has left the window. */
    size_t slot_count = window + bw_thread_count(threads);
    SCOPED_BLOCK slot *slots = bw_allocate_zeroed(slot_count, sizeof *slots);
    SCOPED_BLOCK slot **made = bw_allocate_zeroed(window, sizeof(slot *));
    BW_NEED(slots && made);
    for (size_t i = 1; i < slot_count; i++)
        slots[i - 1].next_idle = &slots[i];
    packer self = {.packing = *packing,
                   .window = window,
                   .lock = BW_MUTEX_INIT,
                   .window_moved = BW_CONDITION_INIT,
                   .idle = slots,
                   .made = made};
    bagwise_status status = bw_parallel(threads, packing->stretches, 1, run_stretch, &self, error);
    for (size_t i = 0; i < slot_count; i++)
        release_parts(&slots[i], 0);
    BW_TRY(status);
    for (unsigned level = packing->first_level; level < packing->end_level; level++) {
        if (bw_max(self.sizes[level].nodes, self.sizes[level].cells) > BAGWISE_MAX_TERMS)
            return BW_FAIL_TOO_MANY_TERMS(error);
        bw_level_close(&packing->run->tables.level[level], self.sizes[level]);
    }
    return BAGWISE_OK;
}
