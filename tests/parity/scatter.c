/* The scatter primitive and `accumulate`, against plain loops and against the C back end's bits. */
#include <stdio.h>
#include <stdlib.h>

#include "accumulate/scatter/scatter.h"
#include "base/sizes.h"
#include "harness/harness.h"

typedef struct cloud {
    pt_scatter_shape shape;
    double *columns[PT_SCATTER_COLUMNS];
    size_t count;
} cloud;

static size_t cell_count(const pt_scatter_shape *shape) {
    return (size_t)shape->size[0] * shape->size[1] * shape->size[2];
}

static double edge(const pt_scatter_shape *shape, unsigned a, int64_t index) {
    if (index == shape->size[a])
        return shape->high[a];
    return (double)index * ((shape->high[a] - shape->low[a]) / shape->size[a]) + shape->low[a];
}

/* Points anywhere, on edges, outside and heaped in one place; weights of any sign and size. */
static cloud random_cloud(check *t, unsigned axes, uint32_t side, size_t count, bool weighted) {
    cloud made = {.shape = {.axes = axes, .size = {1, 1, 1}}, .count = count};
    pt_scatter_shape *shape = &made.shape;
    for (unsigned a = 0; a < axes; a++) {
        shape->size[a] = (uint32_t)random_between(t, side / 2 + 1, side);
        shape->low[a] = 20 * random_unit(t) - 10;
        shape->high[a] = shape->low[a] + 0.1 + 30 * random_unit(t);
        made.columns[a] = check_alloc(t, count, sizeof(double));
        for (size_t i = 0; i < count; i++) {
            double share = i % 3 ? 1.1 * random_unit(t) - 0.05 : 0.4;
            double position = shape->low[a] + share * (shape->high[a] - shape->low[a]);
            if (i % 5 == 1)
                position = edge(shape, a, (int64_t)random_between(t, 0, shape->size[a]));
            if (i % 10 == 1)
                position = nextafter(position, -INFINITY);
            made.columns[a][i] = i % 97 == 50 ? NAN : position;
        }
    }
    double *weights = weighted ? check_alloc(t, count, sizeof(double)) : NULL;
    for (size_t i = 0; weights && i < count; i++)
        weights[i] = ldexp(random_unit(t) - 0.5, (int)random_between(t, 0, 200) - 100);
    made.columns[PT_SCATTER_WEIGHT] = weights;
    return made;
}

static void add_part(pt_scatter *scatter, const cloud *points, size_t first, size_t count) {
    pt_buffer *columns[PT_SCATTER_COLUMNS] = {0};
    for (int c = 0; c < PT_SCATTER_COLUMNS; c++)
        if (points->columns[c])
            columns[c] =
                pt_buffer_from(scatter->queue, points->columns[c] + first, count * sizeof(double));
    pt_scatter_add(scatter, columns, count);
    for (int c = 0; c < PT_SCATTER_COLUMNS; c++)
        pt_buffer_free(scatter->queue, &columns[c]);
}

/* The slices, one below the other. */
static picture read_grid(check *t, pt_scatter *scatter) {
    const pt_cells *cells = &scatter->cells;
    pt_format slice = pt_format_make(cells->x.size, cells->y.size, 1, PT_F64);
    picture grid =
        picture_new(t, pt_format_make(slice.width, slice.height * cells->z.size, 1, PT_F64));
    pt_band band = pt_band_new(scatter->queue, &slice, 0, slice.height);
    for (int32_t z = 0; z < cells->z.size; z++) {
        pt_scatter_read(scatter, z, &band);
        pt_band_read(scatter->queue, &band, (double *)grid.pixels + z * slice.width * slice.height,
                     pt_format_row_bytes(&slice));
    }
    pt_buffer_free(scatter->queue, &band.buffer);
    check_finish(t);
    EXPECT(!pt_queue_failed(scatter->queue));
    return grid;
}

static picture scatter_all(check *t, pt_queue *queue, const cloud *points, size_t split,
                           uint64_t *outside) {
    pt_scatter scatter = pt_scatter_new(queue, &points->shape,
                                        points->columns[PT_SCATTER_WEIGHT] != NULL, PT_WHOLE_GRID);
    add_part(&scatter, points, 0, split);
    if (split < points->count)
        add_part(&scatter, points, split, points->count - split);
    *outside = pt_scatter_outside(&scatter);
    picture grid = read_grid(t, &scatter);
    pt_scatter_free(&scatter);
    return grid;
}

/* A point's share of each cell along an axis; false if it is outside. */
static bool naive_shares(const pt_scatter_shape *shape, unsigned a, double position,
                         long double *shares) {
    if (!(position >= shape->low[a] && position <= shape->high[a]))
        return false;
    int64_t size = shape->size[a], home = size - 1, radius = (int64_t)ceil(4 * shape->sigma);
    while (position < edge(shape, a, home))
        home--;
    long double at =
        (position - (long double)shape->low[a]) / (shape->high[a] - shape->low[a]) * size;
    long double total = 0;
    memset(shares, 0, size * sizeof *shares);
    for (int64_t i = home - radius; i <= home + radius; i++) {
        long double tap = radius ? expl(-0.5L * powl((i + 0.5L - at) / shape->sigma, 2)) : 1;
        total += tap;
        if (i >= 0 && i < size)
            shares[i] = tap;
    }
    for (int64_t i = 0; i < size; i++)
        shares[i] /= total;
    return true;
}

static void check_against_loops(check *t, const cloud *points, const double *grid,
                                uint64_t outside) {
    const pt_scatter_shape *shape = &points->shape;
    const double *weights = points->columns[PT_SCATTER_WEIGHT];
    const uint32_t *size = shape->size;
    long double *sums = check_alloc(t, cell_count(shape), sizeof *sums), *shares[3];
    long double *magnitudes = check_alloc(t, cell_count(shape), sizeof *sums);
    for (int a = 0; a < 3; a++)
        shares[a] = check_alloc(t, size[a], sizeof *sums);
    shares[2][0] = 1;
    for (size_t i = 0; i < points->count; i++) {
        bool inside = true;
        for (unsigned a = 0; a < 3 && points->columns[a]; a++)
            inside &= naive_shares(shape, a, points->columns[a][i], shares[a]);
        outside -= !inside;
        for (size_t z = 0; inside && z < size[2]; z++)
            for (size_t y = 0; shares[2][z] && y < size[1]; y++)
                for (size_t x = 0; shares[1][y] && x < size[0]; x++) {
                    long double part = shares[0][x] * shares[1][y] * shares[2][z];
                    part *= weights ? weights[i] : 1;
                    sums[(z * size[1] + y) * size[0] + x] += part;
                    magnitudes[(z * size[1] + y) * size[0] + x] += fabsl(part);
                }
    }
    EXPECT(outside == 0);
    double tolerance = shape->sigma ? 1e-11 : weights ? 1e-15 : 0;
    for (size_t i = 0; i < cell_count(shape); i++)
        if (!(fabsl(grid[i] - sums[i]) <= tolerance * magnitudes[i]))
            check_fail(t, "cell %zu is %.17g, not %.17Lg", i, grid[i], sums[i]);
}

/* The bits must be those of one thread of the C back end, given all the points at once. */
static void check_cloud(check *t, const cloud *points, bool with_loops) {
    const pt_scatter_shape *shape = &points->shape;
    check_case(t, "%zu points, %ux%ux%u, sigma %g, %s", points->count, shape->size[0],
               shape->size[1], shape->size[2], shape->sigma,
               points->columns[PT_SCATTER_WEIGHT] ? "weighted" : "unweighted");
    uint64_t outside, host_outside;
    picture grid = scatter_all(t, t->queue, points, random_between(t, 1, points->count), &outside);
    if (with_loops)
        check_against_loops(t, points, grid.pixels, outside);

    pt_context *host = pt_context_new(NULL);
    EXPECT(host && pt_context_set(host, "device", "cpu", NULL) &&
           pt_context_set(host, "threads", "1", NULL));
    pt_queue *queue = pt_queue_open(host, NULL);
    EXPECT(queue);
    picture expected = scatter_all(t, queue, points, points->count, &host_outside);
    pt_queue_close(&queue);
    pt_context_free(&host);
    check_same(t, &grid, &expected);
    EXPECT(outside == host_outside);
    check_clean_up(t);
}

static void need_doubles(check *t) {
    const pt_device_info *device = pt_queue_device(t->queue);
    if (device && !(device->features & PT_FEATURE_FP64))
        check_skip(t, "the device has no doubles");
}

CHECK(scatter_plain) {
    need_doubles(t);
    for (unsigned round = 0; round < (t->small ? 2 : 12 * t->effort); round++) {
        unsigned axes = 2 + round / 2 % 2;
        uint32_t side = round >= 8 && round < 12 ? 1 : t->small ? 24 : axes == 2 ? 300 : 50;
        size_t count = t->small ? 300 : random_between(t, 1, 6000);
        cloud points = random_cloud(t, axes, side, count, round % 2);
        check_cloud(t, &points, true);
    }
}

CHECK(scatter_gaussian) {
    static const double sigmas[] = {1, 0.3, 2.5, 0.1, 0.75, 9};
    need_doubles(t);
    for (unsigned round = 0; round < (t->small ? 1 : 12 * t->effort); round++) {
        unsigned axes = 3 - round / 6 % 2;
        uint32_t side = round % 5 == 4 ? 2 : t->small ? 9 : axes == 2 ? 70 : 20;
        size_t count = t->small ? 40 : random_between(t, 1, 300);
        cloud points = random_cloud(t, axes, side, count, round % 4 != 3);
        points.shape.sigma = sigmas[round % PT_COUNT(sigmas)];
        check_cloud(t, &points, true);
    }
}

/* Enough points for several threads, batches and tiles of the sort. */
CHECK(scatter_many_points) {
    need_doubles(t);
    if (t->small)
        check_skip(t, "too large for a simulator");
    for (unsigned round = 0; round < 4; round++) {
        size_t count = (round < 2 ? 300000 : 8000) * t->effort * t->effort;
        cloud points = random_cloud(t, 2 + round % 2, round % 2 ? 90 : 700, count, round > 0);
        points.shape.sigma = round < 2 ? 0 : 1;
        check_cloud(t, &points, false);
    }
}

CHECK(scatter_counts_pass_32_bits) {
    need_doubles(t);
    double zeros[3] = {0};
    cloud points = {{2, {2, 1, 1}, {0, 0}, {2, 1}, 0}, {zeros, zeros}, 3};
    pt_scatter scatter = pt_scatter_new(t->queue, &points.shape, false, PT_WHOLE_GRID);
    uint32_t nearly_full = UINT32_MAX - 1;
    pt_buffer_write(t->queue, scatter.low, 0, &nearly_full, sizeof nearly_full);
    scatter.points = nearly_full;
    add_part(&scatter, &points, 0, 3);
    picture grid = read_grid(t, &scatter);
    pt_scatter_free(&scatter);
    EXPECT(picture_get(&grid, 0, 0, 0) == 4294967297.0 && picture_get(&grid, 1, 0, 0) == 0);
}

/* Plain doubles would lose every one of the ones. */
CHECK(scatter_keeps_small_weights) {
    need_doubles(t);
    double zeros[102] = {0}, weights[102];
    for (size_t i = 0; i < PT_COUNT(weights); i++)
        weights[i] = i == 0 ? 1e17 : i == 101 ? -1e17 : 1;
    cloud points = {{2, {1, 1, 1}, {0, 0}, {1, 1}, 0}, {zeros, zeros, NULL, weights}, 102};
    uint64_t outside;
    picture grid = scatter_all(t, t->queue, &points, 50, &outside);
    EXPECT(picture_get(&grid, 0, 0, 0) == 100);
}

CHECK(scatter_term) {
    need_doubles(t);
    if (!pt_queue_device(t->queue))
        check_skip(t, "a term needs OpenCL");
    unsigned side = t->small ? 5 : 32;
    outcome result =
        check_run(t,
                  check_chain(t, "accumulate --particles 16 --grid %ux%ux%u --term p*i*j*k", side,
                              side, side),
                  NULL);
    EXPECT(result.frame_count == side);
    for (unsigned k = 0; k < side; k++)
        for (unsigned j = 0; j < side; j++)
            for (unsigned i = 0; i < side; i++)
                EXPECT(picture_get(&result.frames[k], i, j, 0) == 120.0 * i * j * k);
}

typedef struct resident {
    pt_scatter scatter;
    pt_buffer *columns[PT_SCATTER_COLUMNS];
    size_t count;
} resident;

/* The points are far larger than any cache, so one copy serves. */
static void add_resident(check *t, void *user, unsigned copy) {
    (void)copy;
    resident *work = user;
    work->scatter.queue = t->queue; /* the harness changes it to profile */
    work->scatter.points = 0;
    pt_scatter_add(&work->scatter, work->columns, work->count);
}

static void measure_scatter(check *t, const picture *input, bool weighted, double sigma) {
    pt_scatter_shape shape = {3, {256, 256, 256}, {0, 0, 0}, {1, 1, 1}, sigma};
    resident work = {.count = input->format.width * input->format.height};
    int columns = weighted ? 4 : 3;
    double *values = check_alloc(t, work.count, sizeof(double));
    for (int c = 0; c < columns; c++) {
        for (size_t i = 0; i < work.count; i++)
            values[i] = random_unit(t);
        work.columns[c] = pt_buffer_new(t->queue, work.count * sizeof(double));
        pt_buffer_write(t->queue, work.columns[c], 0, values, work.count * sizeof(double));
    }
    work.scatter = pt_scatter_new(t->queue, &shape, weighted, PT_WHOLE_GRID);
    add_resident(t, &work, 0);
    picture grid = read_grid(t, &work.scatter);
    bench_result(t, grid.pixels, cell_count(&shape) * sizeof(double));
    bench_measure(t, work.count * columns * sizeof(double), add_resident, &work);
    work.scatter.queue = t->queue;
    pt_scatter_free(&work.scatter);
    for (int c = 0; c < columns; c++)
        pt_buffer_free(t->queue, &work.columns[c]);
}

/* As many uniform points as the input has pixels, into 256^3 cells. */
BENCH(scatter) {
    measure_scatter(t, input, true, 0);
}

BENCH(scatter_counts) {
    measure_scatter(t, input, false, 0);
}

BENCH(scatter_gaussian) {
    measure_scatter(t, input, true, 1);
}
