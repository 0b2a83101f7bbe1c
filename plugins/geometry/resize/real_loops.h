/* Resizing in real numbers on the CPU. floats.c and doubles.c each compile this. */
#ifndef PT_GEOMETRY_RESIZE_REAL_LOOPS_H
#define PT_GEOMETRY_RESIZE_REAL_LOOPS_H

#include "base/simd.h"
#include "base/sizes.h"
#include "geometry/resize/tiles.h"
#include "primitives/warp/mix.h"

typedef pt_real lanes __attribute__((vector_size(PT_RESIZE_VECTOR_BYTES), aligned(4), may_alias));

enum { LANES = PT_RESIZE_VECTOR_BYTES / sizeof(pt_real), BLOCK = 4 * LANES };

/* The pass down expands a chunk of the input at a time, and adds it to every row that needs it. A
 * chunk fits the first cache, and a strip of them is wide enough to be read quickly. */
enum { CHUNK_ROWS = 16, CHUNK_PLANES = 1024 / sizeof(pt_real), STRIP_CHUNKS = 4 };

/* Rows of planes. */
typedef struct chunk {
    const pt_real *planes;
    size_t pitch, width; /* in numbers */
} chunk;

PT_INLINE void add_rows_body(pt_real *sums, chunk rows, const pt_real *weights, size_t count) {
    size_t i = 0;
    for (; i + BLOCK <= rows.width; i += BLOCK) {
        lanes *to = (lanes *)(sums + i), a = to[0], b = to[1], c = to[2], d = to[3];
        for (size_t k = 0; k < count; k++) {
            const lanes *from = (const lanes *)(rows.planes + k * rows.pitch + i);
            a += weights[k] * from[0];
            b += weights[k] * from[1];
            c += weights[k] * from[2];
            d += weights[k] * from[3];
        }
        to[0] = a;
        to[1] = b;
        to[2] = c;
        to[3] = d;
    }
    for (size_t k = 0; k < count; k++)
        for (size_t j = i; j < rows.width; j++)
            sums[j] += weights[k] * rows.planes[k * rows.pitch + j];
}
PT_VECTORIZE(add_rows, (pt_real * sums, chunk rows, const pt_real *weights, size_t count),
             (sums, rows, weights, count))

typedef struct descent {
    const pt_resize_work *work;
    size_t chunk_pixels, strip_pixels, strips, group_rows;
    size_t pitch; /* of a chunk in the scratch */
    pt_real *scratch;
} descent;

/* What one task of the pass down makes. */
typedef struct patch {
    uint64_t left, width, top, end;
} patch;

static pt_real *sums_of(const pt_resize_work *work, size_t set, uint64_t x, uint64_t y) {
    return (pt_real *)pt_band_row(&work->sums[set], y) + x * work->part.planes;
}

static bool needs_no_expanding(const pt_mixing *mixing) {
    return mixing->weighing == PT_MIX_PLAIN && mixing->type >= PT_MIX_F32;
}

static chunk expand_chunk(const descent *job, patch area, uint64_t top, uint64_t end,
                          pt_real *scratch) {
    const pt_resize_work *work = job->work;
    const pt_mixing *mixing = &work->mixing;
    size_t pitch = work->input->pitch, width = area.width * work->part.planes;
    const char *pixels =
        (const char *)pt_band_row(work->input, top) + area.left * pt_mix_pixel_bytes(mixing);
    if (needs_no_expanding(mixing))
        return (chunk){(const pt_real *)pixels, pitch / sizeof(pt_real), width};
    for (size_t row = 0; row < end - top; row++) {
        /* The processor cannot foresee the chunk below. */
        for (size_t at = 0; at < area.width * pt_mix_pixel_bytes(mixing); at += 64)
            __builtin_prefetch(pixels + (row + CHUNK_ROWS) * pitch + at, 0, 2);
        pt_mix_expand_reals(mixing, scratch + row * job->pitch, pixels + row * pitch, area.width);
    }
    return (chunk){scratch, job->pitch, width};
}

static void add_chunk(const pt_resize_work *work, size_t set, patch area, chunk rows, uint64_t top,
                      uint64_t end) {
    const pt_tap_table *table = work->down[set].table;
    for (uint64_t y = area.top; y < area.end; y++) {
        pt_tap_span span = pt_tap_spans(table)[y];
        uint64_t first = pt_max(span.first, top), last = pt_min(pt_tap_end(span), end);
        if (first < last)
            add_rows(sums_of(work, set, area.left, y),
                     (chunk){rows.planes + (first - top) * rows.pitch, rows.pitch, rows.width},
                     PT_TAP_WEIGHTS(pt_real, table, y) + (first - span.first), last - first);
    }
}

/* Adds these rows of the input to the area. */
static void add_chunks(const descent *job, patch area, uint64_t top, uint64_t end,
                       pt_real *scratch) {
    const pt_resize_work *work = job->work;
    for (uint64_t right = area.left + area.width; area.left < right; area.left += area.width) {
        area.width = pt_min(job->chunk_pixels, right - area.left);
        chunk rows = expand_chunk(job, area, top, end, scratch);
        for (size_t set = 0; set < pt_resize_sum_sets(work); set++)
            add_chunk(work, set, area, rows, top, end);
    }
}

static void sum_patch_down(void *user, size_t index, unsigned worker) {
    const descent *job = user;
    const pt_resize_work *work = job->work;
    const pt_resize_part *part = &work->part;
    patch area = {.left = part->left + index % job->strips * job->strip_pixels,
                  .top = part->top + index / job->strips * job->group_rows};
    area.width = pt_min(job->strip_pixels, part->right - area.left);
    area.end = pt_min(area.top + job->group_rows, part->top + part->rows);
    for (size_t set = 0; set < pt_resize_sum_sets(work); set++)
        for (uint64_t y = area.top; y < area.end; y++)
            if (pt_tap_spans(work->down[set].table)[y].first >= part->input_top)
                memset(sums_of(work, set, area.left, y), 0,
                       area.width * part->planes * sizeof(pt_real));
    const pt_tap_span *spans = pt_tap_spans(work->down[PT_BY_KERNEL].table);
    uint64_t last = pt_min(pt_tap_end(spans[area.end - 1]), part->input_end);
    patch reached = {area.left, area.width, area.top, area.top};
    for (uint64_t top = pt_max(spans[area.top].first, part->input_top); top < last;
         top += CHUNK_ROWS) {
        uint64_t end = pt_min(top + CHUNK_ROWS, last);
        while (pt_tap_end(spans[reached.top]) <= top)
            reached.top++;
        while (reached.end < area.end && spans[reached.end].first < end)
            reached.end++;
        add_chunks(job, reached, top, end, job->scratch + job->pitch * CHUNK_ROWS * worker);
    }
}

void PT_FOR_REALS(pt_resize_down)(pt_queue *queue, const pt_resize_work *work) {
    const pt_resize_part *part = &work->part;
    pt_context *context = pt_queue_context(queue);
    size_t threads = pt_context_threads(context), pixels = CHUNK_PLANES / part->planes;
    descent job = {work,
                   .chunk_pixels = pixels > BLOCK ? pixels - pixels % BLOCK : pt_max(pixels, 1)};
    job.strip_pixels = STRIP_CHUNKS * job.chunk_pixels;
    if (needs_no_expanding(&work->mixing))
        job.chunk_pixels = job.strip_pixels;
    job.strips = pt_divide_up(part->right - part->left, job.strip_pixels);
    job.group_rows = pt_max(part->rows / pt_divide_up(2 * threads, job.strips), LANES);
    /* The spare cache line keeps the rows out of each other's sets. */
    job.pitch = pt_round_up(job.chunk_pixels * part->planes, BLOCK) + 2 * (size_t)LANES;
    pt_buffer *scratch = pt_buffer_new(queue, threads * CHUNK_ROWS * job.pitch * sizeof(pt_real));
    job.scratch = pt_buffer_host(scratch);
    if (!pt_queue_failed(queue))
        pt_parallel_for(context, job.strips * pt_divide_up(part->rows, job.group_rows),
                        sum_patch_down, &job);
    pt_buffer_free(queue, &scratch);
}

/* Lanes past the tile's rows repeat its last one. */
PT_INLINE void transpose_sums(const pt_resize_tile *tile, size_t set, pt_real *restrict to) {
    const pt_real *rows[LANES];
    for (size_t row = 0; row < LANES; row++)
        rows[row] =
            sums_of(tile->work, set, tile->input_first, tile->top + pt_min(row, tile->rows - 1));
    for (size_t i = 0, count = tile->sums; i < count; i++)
#pragma GCC unroll 8
        for (size_t row = 0; row < LANES; row++)
            to[i * LANES + row] = rows[row][i];
}

/* Makes `together` planes at a time, so that their additions overlap. */
PT_INLINE void add_columns(const pt_resize_tile *tile, size_t set, const lanes *sums,
                           pt_real *restrict results, size_t together) {
    const pt_tap_table *table = tile->work->across[set].table;
    const size_t planes = tile->work->part.planes, pitch = tile->results;
    for (size_t x = tile->first; x < tile->end; x++) {
        pt_tap_span span = pt_tap_spans(table)[x];
        const pt_real *weights = PT_TAP_WEIGHTS(pt_real, table, x);
        for (size_t plane = 0; plane < planes; plane += together, results += together) {
            const lanes *at = sums + (span.first - tile->input_first) * planes + plane;
            lanes totals[3] = {0};
            for (size_t k = 0; k < span.count; k++, at += planes) {
#pragma GCC unroll 3
                for (size_t i = 0; i < together; i++)
                    totals[i] += weights[k] * at[i];
            }
#pragma GCC unroll 3
            for (size_t i = 0; i < together; i++)
#pragma GCC unroll 8
                for (size_t row = 0; row < LANES; row++)
                    results[row * pitch + i] = totals[i][row];
        }
    }
}

/* Four planes are moved together, which is far faster than one by one. So here the vectors of a
 * pixel hold its planes side by side, for one row after the other. */
PT_INLINE void sum_quads_across(const pt_resize_tile *tile, size_t set, pt_real *restrict results) {
    const pt_tap_table *table = tile->work->across[set].table;
    pt_real(*restrict sums)[LANES][4] = tile->scratch[0];
    for (size_t row = 0; row < LANES; row++) {
        const pt_real *from =
            sums_of(tile->work, set, tile->input_first, tile->top + pt_min(row, tile->rows - 1));
        for (size_t x = 0, count = tile->sums / 4; x < count; x++)
            memcpy(sums[x][row], from + 4 * x, sizeof sums[x][row]);
    }
    for (size_t x = tile->first, pitch = tile->results; x < tile->end; x++, results += 4) {
        pt_tap_span span = pt_tap_spans(table)[x];
        const pt_real *weights = PT_TAP_WEIGHTS(pt_real, table, x);
        const lanes *at = (const lanes *)sums[span.first - tile->input_first];
        lanes a = {0}, b = {0}, c = {0}, d = {0};
        for (size_t k = 0; k < span.count; k++, at += 4) {
            a += weights[k] * at[0];
            b += weights[k] * at[1];
            c += weights[k] * at[2];
            d += weights[k] * at[3];
        }
        const lanes totals[] = {a, b, c, d};
        for (size_t row = 0; row < LANES; row++)
            memcpy(results + row * pitch, (const pt_real *)totals + 4 * row, 4 * sizeof(pt_real));
    }
}

PT_INLINE void sum_across_body(const pt_resize_tile *tile, size_t set, pt_real *results) {
    size_t planes = tile->work->part.planes;
    if (planes == 4) {
        sum_quads_across(tile, set, results);
        return;
    }
    transpose_sums(tile, set, tile->scratch[0]);
    if (planes % 3 == 0)
        add_columns(tile, set, tile->scratch[0], results, 3);
    else if (planes % 2 == 0)
        add_columns(tile, set, tile->scratch[0], results, 2);
    else
        add_columns(tile, set, tile->scratch[0], results, 1);
}
PT_VECTORIZE(sum_across, (const pt_resize_tile *tile, size_t set, pt_real *results),
             (tile, set, results))

static void redo_nans(const pt_resize_tile *tile, uint32_t y, const pt_real *results,
                      void *output) {
    const pt_resize_work *work = tile->work;
    const uint32_t type = PT_WIDE ? PT_MIX_F64 : PT_MIX_F32, planes = work->part.planes;
    const uint8_t *rows = pt_band_row(work->input, work->input->top);
    for (size_t i = 0; i < tile->results; i++) {
        if (!isnan(results[i]))
            continue;
        pt_resize_channel input = {rows + i % planes * sizeof(pt_real), work->input->pitch,
                                   work->input->top, type, planes};
        pt_mix_store(output, type, i,
                     pt_resize_around_nan(input, work->across[PT_BY_KERNEL].table,
                                          work->down[PT_BY_KERNEL].table,
                                          work->across[PT_UNDER].table, work->down[PT_UNDER].table,
                                          tile->first + i / planes, y));
    }
}

static void make_tile(const pt_resize_tile *tile) {
    const pt_resize_work *work = tile->work;
    const pt_mixing *mixing = &work->mixing;
    pt_real *results = tile->scratch[1], *under = results + LANES * tile->results;
    for (size_t set = 0; set < pt_resize_sum_sets(work); set++)
        sum_across(tile, set, set == PT_UNDER ? under : results);
    for (uint32_t row = 0; row < tile->rows; row++) {
        char *output = (char *)pt_band_row(work->output, tile->top + row) +
                       (size_t)tile->first * pt_mix_pixel_bytes(mixing);
        size_t at = row * tile->results;
        pt_mix_settle_reals(mixing, output, results + at, under + at, tile->end - tile->first);
        if (mixing->weighing == PT_MIX_PLAIN && mixing->type >= PT_MIX_F32)
            redo_nans(tile, tile->top + row, results + at, output);
    }
}

void PT_FOR_REALS(pt_resize_across)(pt_queue *queue, const pt_resize_work *work) {
    pt_resize_by_tiles(queue, work, LANES, make_tile);
}

#endif
