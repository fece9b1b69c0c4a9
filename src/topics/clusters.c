#include "topics/clusters.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/maths.h"
#include "base/parallel.h"

enum {
    POWER_STEPS = 4,
    MOST_PASSES = 15,
    MOST_STARTS = 8,
    CLUSTERS_OF_ALL_STARTS = 160 /* with many clusters, luck evens out within one start */
};

/* From 0 to 1, and the same for the same arguments. */
static double uniform(uint64_t stream, uint64_t place) {
    return (double)(bw_hash_bytes(&place, sizeof place, stream) >> 11) * 0x1p-53;
}

void bw_set_length(double *vector, size_t dimensions, double length) {
    double now = sqrt(bw_dot(vector, vector, dimensions)), scale = now > 1e-9 ? length / now : 0;
    for (size_t i = 0; i < dimensions; i++)
        vector[i] *= scale;
}

static double row_times(const bw_matrix *rows, size_t row, const double *vector) {
    double sum = 0;
    for (bw_range own = bw_row_of(rows, row); own.first < own.end; own.first++)
        sum += rows->entries.items[own.first].value * vector[rows->entries.items[own.first].column];
    return sum;
}

/* Power iteration: from a random start, each axis v becomes X'Xv less its part along the rest. */
bagwise_status bw_project_rows(const bw_matrix *rows, size_t columns, size_t axes,
                               const bw_points *points) {
    double *all = bw_allocate((axes + 1) * columns, sizeof(double));
    BW_NEED(all);
    for (size_t axis = 0; axis < axes; axis++) {
        double *own = all + axis * columns, *last = own + columns;
        for (size_t i = 0; i < columns; i++)
            own[i] = uniform(axis, i) - 0.5;
        for (int step = 0; step < POWER_STEPS; step++) {
            memcpy(last, own, columns * sizeof(double));
            memset(own, 0, columns * sizeof(double));
            for (size_t row = 0; row < points->count; row++) {
                double along = row_times(rows, row, last);
                for (bw_range at = bw_row_of(rows, row); at.first < at.end; at.first++)
                    own[rows->entries.items[at.first].column] +=
                        along * rows->entries.items[at.first].value;
            }
            for (const double *other = all; other < own; other += columns)
                bw_add_scaled(own, other, -bw_dot(own, other, columns), columns);
            bw_set_length(own, columns, 1);
        }
        for (size_t row = 0; row < points->count; row++)
            points->values[row * points->dimensions + axis] = row_times(rows, row, own);
    }
    free(all);
    return BAGWISE_OK;
}

typedef struct clustering {
    bw_points points;
    size_t k;
    uint32_t *clusters;         /* [start x points + point] */
    double merits[MOST_STARTS]; /* the lengths of the clusters' sums, added up */
} clustering;

/* k-means++: each seed is drawn in proportion to its distance from the nearest so far. */
static void seed(const clustering *job, size_t start, double *distances, uint32_t *clusters) {
    const bw_points *points = &job->points;
    double total = (double)points->count;
    for (size_t i = 0; i < points->count; i++)
        distances[i] = 1;
    for (uint32_t cluster = 0; cluster < job->k; cluster++) {
        size_t drawn = 0;
        for (double left = total * uniform(start, cluster); drawn + 1 < points->count; drawn++)
            if ((left -= distances[drawn]) < 0)
                break;
        const double *centre = points->values + drawn * points->dimensions;
        total = 0;
        for (size_t i = 0; i < points->count; i++) {
            double distance =
                1 - bw_dot(centre, points->values + i * points->dimensions, points->dimensions);
            if (!cluster || distance < distances[i]) {
                distances[i] = distance;
                clusters[i] = cluster;
            }
            total += distances[i];
        }
    }
}

/* Hartigan's method: each point in turn leaves its cluster, and joins the one whose sum it makes
 * longer by the most. That gets stuck less often than Lloyd's. Returns how many moved. */
static size_t reassign(const clustering *job, double *sums, double *squares, uint32_t *clusters) {
    size_t dimensions = job->points.dimensions, moved = 0;
    for (size_t i = 0; i < job->points.count; i++) {
        const double *point = job->points.values + i * dimensions;
        uint32_t was = clusters[i];
        double *sum = sums + was * dimensions, most = -INFINITY;
        bw_add_scaled(sum, point, -1, dimensions);
        squares[was] = bw_dot(sum, sum, dimensions);
        for (uint32_t c = 0; c < job->k; c++) {
            double joined = squares[c] + 2 * bw_dot(sums + c * dimensions, point, dimensions) + 1;
            double gain = sqrt(bw_at_least(joined, 0)) - sqrt(squares[c]);
            if (gain > most) {
                most = gain;
                clusters[i] = c;
            }
        }
        sum = sums + clusters[i] * dimensions;
        bw_add_scaled(sum, point, 1, dimensions);
        squares[clusters[i]] = bw_dot(sum, sum, dimensions);
        moved += clusters[i] != was;
    }
    return moved;
}

static bagwise_status run_start(void *context, bw_task task) {
    size_t start = task.number;
    clustering *job = context;
    size_t count = job->points.count, dimensions = job->points.dimensions;
    uint32_t *clusters = job->clusters + start * count;
    double *sums = bw_allocate_zeroed(job->k * (dimensions + 1) + count, sizeof(double));
    BW_NEED(sums);
    double *squares = sums + job->k * dimensions;
    seed(job, start, squares + job->k, clusters);
    for (size_t i = 0; i < count; i++)
        bw_add_scaled(sums + clusters[i] * dimensions, job->points.values + i * dimensions, 1,
                      dimensions);
    for (size_t c = 0; c < job->k; c++)
        squares[c] = bw_dot(sums + c * dimensions, sums + c * dimensions, dimensions);
    for (int pass = 0; pass < MOST_PASSES; pass++)
        if (reassign(job, sums, squares, clusters) <= count / 200)
            break;
    for (size_t c = 0; c < job->k; c++)
        job->merits[start] += sqrt(squares[c]);
    free(sums);
    return BAGWISE_OK;
}

bagwise_status bw_k_means(const bw_points *points, size_t k, unsigned threads, uint32_t *clusters) {
    size_t starts = bw_min(MOST_STARTS, 1 + CLUSTERS_OF_ALL_STARTS / k), best = 0;
    clustering job = {*points, k, bw_allocate(starts * points->count, sizeof(uint32_t)), {0}};
    BW_NEED(job.clusters);
    bagwise_status status = bw_parallel(threads, starts, 1, run_start, &job, NULL);
    for (size_t start = 1; start < starts; start++)
        best = job.merits[start] > job.merits[best] ? start : best;
    if (status == BAGWISE_OK)
        memcpy(clusters, job.clusters + best * points->count, points->count * sizeof *clusters);
    free(job.clusters);
    return status;
}
