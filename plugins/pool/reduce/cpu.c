/* Pooling in C. A row of blocks is cut into tiles that stay in the nearest cache. Each tile's rows
 * are added into lanes, and the lanes of each block are then joined, all with whole vectors. */
#include <pixtally/host.h>

#include <string.h>

#include "base/sizes.h"
#include "pool/reduce/back_ends.h"
#include "pool/reduce/rows.h"
#include "pool/reduce/small_blocks.h"

#define TILE_BYTES 4096
#define CACHE_LINE 64
#define PREFETCH_BYTES 2560 /* in all the rows of a block together */

/* Some planes of lanes, `plane` bytes apart. */
typedef struct lanes {
    uint8_t *first;
    size_t plane;
    const pt_lane_loops *loops;
    unsigned planes;
} lanes;

/* The parts of a worker's scratch space, each as long as a tile's lanes. The planes of its columns
 * and then of its blocks follow them. */
enum { TERMS, TEMPORARY, POOLED, BLANK, WEIGHTS, STATUSES, HIDDEN, COLUMNS };

typedef struct job {
    const pt_reducer *reducer;
    const pt_band *input, *output;
    size_t size, channels, lane_pixel_bytes;
    bool fill;
    size_t tile, tiles; /* pixels in a tile, and tiles in a row */
    size_t part_bytes;
    unsigned most_planes;
    pt_buffer *scratch;
    pt_small_blocks small;
    /* When streaming: the lanes of the whole row, which are in use, and the rows at hand. */
    lanes plain, weighted;
    bool *is_weighing;
    uint64_t top, end;
} job;

/* Some blocks of one row of blocks. */
typedef struct tile {
    unsigned worker;
    size_t x, pixels;
    uint64_t top, rows;
} tile;

/* Where only true alpha makes gaps, a block that is all transparent keeps its hidden colours. */
static bool keeps_hidden(const pt_reducer *reducer) {
    return reducer->gaps.flags == PT_GAPS_ALPHA;
}

static uint8_t *part(const job *work, unsigned worker, unsigned index) {
    size_t parts = COLUMNS + 2 * work->most_planes;
    return (uint8_t *)pt_buffer_host(work->scratch) + (worker * parts + index) * work->part_bytes;
}

static lanes lanes_at(const job *work, uint8_t *first, size_t plane, bool weighted) {
    const pt_reducer *reducer = work->reducer;
    return weighted ? (lanes){first, plane, reducer->weighted->lane, reducer->weighted->planes}
                    : (lanes){first, plane, reducer->loops->lane, reducer->loops->planes};
}

static lanes lanes_from(const job *work, lanes row, size_t x) {
    row.first += x * work->channels * row.loops->bytes;
    return row;
}

static uint8_t *pixel_at(const pt_band *band, size_t x, uint64_t y) {
    return (uint8_t *)pt_band_row(band, y) + x * pt_format_pixel_bytes(&band->format);
}

/* A tile is a whole number of `unit` pixels. */
static bool start(pt_queue *queue, job *work, size_t unit) {
    size_t width = work->input->format.width;
    lanes widest = lanes_at(work, NULL, 0, pt_gaps_are_possible(&work->reducer->gaps));
    work->channels = work->input->format.channels;
    work->lane_pixel_bytes = work->channels * widest.loops->bytes;
    work->most_planes = widest.planes;
    size_t units = pt_max(TILE_BYTES / (unit * work->lane_pixel_bytes), 1);
    work->tile =
        pt_min(units > CACHE_LINE ? units - units % CACHE_LINE : units, pt_divide_up(width, unit)) *
        unit;
    work->tiles = pt_divide_up(width, work->tile);
    work->part_bytes = pt_round_up(work->tile * work->lane_pixel_bytes, CACHE_LINE) + CACHE_LINE;
    size_t workers = pt_context_threads(pt_queue_context(queue));
    work->scratch =
        pt_buffer_new(queue, workers * (COLUMNS + 2 * work->most_planes) * work->part_bytes);
    return !pt_queue_failed(queue);
}

static void prepare_blank(const job *work, unsigned worker) {
    pt_fill_samples(part(work, worker, BLANK), work->reducer->blank, work->reducer->sample_bytes,
                    work->tile * work->channels);
}

static void clear(const job *work, lanes columns, size_t pixels) {
    for (unsigned p = 0; p < columns.planes; p++)
        memset(columns.first + p * columns.plane, 0,
               pixels * work->channels * columns.loops->bytes);
}

static void add_plain(const job *work, const tile *at, lanes columns) {
    const uint8_t *row = pixel_at(work->input, at->x, at->top);
    const uint8_t *blank = part(work, at->worker, BLANK);
    size_t pitch = work->input->pitch;
    for (uint64_t y = 0; y < at->rows; y += 2)
        work->reducer->loops->add(columns.first, columns.first + columns.plane, row + y * pitch,
                                  y + 1 < at->rows ? row + (y + 1) * pitch : blank,
                                  at->pixels * work->channels, work->reducer->flip);
}

static void add_weighted(const job *work, const tile *at, lanes columns) {
    const pt_reducer *reducer = work->reducer;
    uint8_t *weights = part(work, at->worker, WEIGHTS);
    for (uint64_t y = at->top; y < at->top + at->rows; y++) {
        const uint8_t *row = pixel_at(work->input, at->x, y);
        size_t bytes = at->pixels * work->channels * reducer->sample_bytes;
        for (size_t next = bytes; next < 2 * bytes; next += CACHE_LINE)
            __builtin_prefetch(row + next, 0, 2);
        pt_gaps_weigh(&reducer->gaps, reducer->sample_bytes, weights, row, at->pixels);
        reducer->weighted->add(columns.first, columns.plane, row, weights,
                               at->pixels * work->channels, reducer->flip, true);
    }
}

static bool alpha_is(const job *work, const tile *at, uint64_t alpha) {
    for (uint64_t y = at->top; y < at->top + at->rows; y++)
        if (!pt_gaps_alpha_is(&work->reducer->gaps, work->reducer->sample_bytes,
                              pixel_at(work->input, at->x, y), at->pixels, alpha))
            return false;
    return true;
}

static bool has_nodata(const job *work, const uint8_t *row, size_t pixels, uint64_t rows) {
    const pt_reducer *reducer = work->reducer;
    for (uint64_t y = 0; y < rows && reducer->gaps.flags & PT_GAPS_NODATA; y++)
        if (pt_gaps_find_nodata(&reducer->gaps, reducer->sample_bytes, row + y * work->input->pitch,
                                pixels * work->channels))
            return true;
    return false;
}

static bool needs_weights(const job *work, const tile *at) {
    const pt_gaps *gaps = &work->reducer->gaps;
    if (has_nodata(work, pixel_at(work->input, at->x, at->top), at->pixels, at->rows))
        return true;
    return gaps->flags & PT_GAPS_ALPHA && !(alpha_is(work, at, gaps->opaque) ||
                                            (keeps_hidden(work->reducer) && alpha_is(work, at, 0)));
}

static void join_plane(const job *work, const tile *at, const pt_lane_loops *lane, uint8_t *blocks,
                       const uint8_t *columns) {
    size_t size = work->size, step = work->channels * lane->bytes, whole = at->pixels / size;
    if (whole && size * lane->bytes <= CACHE_LINE && at->pixels <= work->tile) {
        /* Joining at every offset wastes most results, but takes whole vectors. */
        size_t starts = (whole - 1) * size + 1;
        uint8_t *sliding = memcpy(part(work, at->worker, TEMPORARY), columns, starts * step);
        for (size_t x = 1; x < size; x++)
            lane->join(sliding, columns + x * step, starts * work->channels);
        pt_pick_pixels(blocks, sliding, whole, size, step);
    } else {
        lane->join_runs(blocks, columns, whole, size, work->channels);
    }
    if (at->pixels % size)
        lane->join_runs(blocks + whole * step, columns + whole * size * step, 1, at->pixels % size,
                        work->channels);
}

/* From the lanes of each column to those of each block, whose planes are one part apart. */
static const uint8_t *join_columns(const job *work, const tile *at, lanes columns) {
    uint8_t *blocks = part(work, at->worker, COLUMNS + work->most_planes);
    for (unsigned p = 0; p < columns.planes; p++)
        join_plane(work, at, columns.loops, blocks + p * work->part_bytes,
                   columns.first + p * columns.plane);
    return blocks;
}

static size_t pooled_samples(const job *work, const tile *at) {
    return pt_divide_up(at->pixels, work->size) * work->channels;
}

static void finish_plain(const job *work, const tile *at, lanes columns, uint8_t *result) {
    const pt_reducer *reducer = work->reducer;
    const uint8_t *blocks = join_columns(work, at, columns);
    uint8_t *terms = part(work, at->worker, TERMS);
    size_t samples = pooled_samples(work, at), whole = at->pixels / work->size * work->channels;
    if (reducer->is_sum && !reducer->is_float) {
        size_t bytes = columns.loops->bytes;
        pt_fill_samples(terms, at->rows * work->size, bytes, whole);
        pt_fill_samples(terms + whole * bytes, at->rows * (at->pixels % work->size), bytes,
                        samples - whole);
    }
    reducer->loops->finish(result, blocks, blocks + work->part_bytes, terms, samples,
                           reducer->flip);
}

/* True if some blocks still want their hidden colours. */
static bool finish_weighted(const job *work, const tile *at, lanes columns, uint8_t *result) {
    const pt_reducer *reducer = work->reducer;
    uint8_t *statuses = part(work, at->worker, STATUSES);
    size_t samples = pooled_samples(work, at);
    reducer->weighted->finish(result, statuses, join_columns(work, at, columns), work->part_bytes,
                              samples, reducer->flip);
    if (keeps_hidden(reducer))
        return memchr(statuses, PT_MISSING, samples);
    pt_gaps_settle(&reducer->gaps, reducer->sample_bytes, result, statuses,
                   samples / work->channels);
    return false;
}

static void finish_hidden(const job *work, const tile *at, lanes plain, uint8_t *result) {
    uint8_t *hidden = part(work, at->worker, HIDDEN);
    finish_plain(work, at, plain, hidden);
    pt_copy_where_zero(result, hidden, part(work, at->worker, STATUSES),
                       work->reducer->sample_bytes, pooled_samples(work, at));
}

static lanes add_tile(const job *work, const tile *at, bool weighted) {
    lanes columns = lanes_at(work, part(work, at->worker, COLUMNS), work->part_bytes, weighted);
    clear(work, columns, at->pixels);
    (weighted ? add_weighted : add_plain)(work, at, columns);
    return columns;
}

/* Returns how many pixels it did. */
static size_t pool_small_blocks(const job *work, const tile *at, size_t pixels, uint8_t *result) {
    if (at->rows < work->size)
        return 0;
    pt_block_run run = {result, pt_band_row(work->input, at->top), at->x, pixels / work->size};
    return pt_pool_small_blocks(&work->small, run) * work->size;
}

static void pool_plain(const job *work, tile at, uint8_t *result) {
    size_t done = pool_small_blocks(work, &at, at.pixels, result);
    at.x += done;
    at.pixels -= done;
    if (at.pixels)
        finish_plain(work, &at, add_tile(work, &at, false),
                     result + done / work->size * work->small.pixel_bytes);
}

static void pool_tile(const job *work, const tile *at, uint8_t *result) {
    if (!needs_weights(work, at)) {
        pool_plain(work, *at, result);
        /* A mean that lands on the no-data value must be moved off it. */
        if (!has_nodata(work, result, pt_divide_up(at->pixels, work->size), 1))
            return;
    }
    if (finish_weighted(work, at, add_tile(work, at, true), result))
        finish_hidden(work, at, add_tile(work, at, false), result);
}

static void fill_tile(const job *work, const tile *at) {
    size_t pixel_bytes = pt_format_pixel_bytes(&work->input->format);
    uint8_t *pooled = part(work, at->worker, POOLED), *filled = part(work, at->worker, TEMPORARY);
    pool_tile(work, at, pooled);
    pt_repeat_pixels(filled, pooled, pt_divide_up(at->pixels, work->size), work->size, pixel_bytes);
    for (uint64_t y = at->top; y < at->top + at->rows; y++)
        memcpy(pixel_at(work->output, at->x, y), filled, at->pixels * pixel_bytes);
}

/* Without gaps, small blocks need no tiles. */
static bool takes_whole_rows(const job *work) {
    return !work->fill && !pt_gaps_are_possible(&work->reducer->gaps);
}

/* Goes along a row of blocks, up to pixel `right`. */
static void pool_along(const job *work, tile at, size_t right) {
    uint64_t y = at.top / work->size;
    if (takes_whole_rows(work))
        at.x += pool_small_blocks(work, &at, right - at.x,
                                  pixel_at(work->output, at.x / work->size, y));
    for (; at.x < right; at.x += at.pixels) {
        at.pixels = pt_min(work->tile, right - at.x);
        if (work->fill)
            fill_tile(work, &at);
        else
            pool_tile(work, &at, pixel_at(work->output, at.x / work->size, y));
    }
}

static void pool_tiles(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    const pt_band *input = work->input;
    prepare_blank(work, worker);
    for (size_t i = first, count; i < end; i += count) {
        count = pt_min(work->tiles - i % work->tiles, end - i);
        tile at = {worker, .x = i % work->tiles * work->tile};
        at.top = input->top + i / work->tiles * work->size;
        at.rows = pt_min(work->size, input->top + input->rows - at.top);
        pool_along(work, at, pt_min(at.x + count * work->tile, input->format.width));
    }
}

void pt_pool_on_cpu(pt_queue *queue, const pt_reducer *reducer, uint64_t size, bool fill,
                    const pt_band *input, const pt_band *output) {
    job work = {.reducer = reducer, .input = input, .output = output, .size = size, .fill = fill};
    if (start(queue, &work, size)) {
        /* A tile is searched for gaps before it is pooled, so all of the next must be fetched. */
        size_t ahead = pt_gaps_are_possible(&reducer->gaps)
                           ? work.tile * pt_format_pixel_bytes(&input->format)
                           : pt_max(PREFETCH_BYTES / size, 4 * CACHE_LINE);
        work.small = pt_small_blocks_for(reducer, size, input, ahead);
        pt_parallel_ranges(pt_queue_context(queue), work.tiles * pt_divide_up(input->rows, size),
                           work.tile * size * work.lane_pixel_bytes, pool_tiles, &work);
    }
    pt_buffer_free(queue, &work.scratch);
}

static void carry_tiles(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    prepare_blank(work, worker);
    for (size_t x = first * work->tile; x < end * work->tile; x += work->tile) {
        tile at = {worker, x, pt_min(work->tile, work->input->format.width - x), work->top,
                   work->end - work->top};
        for (int weighted = 0; weighted < 2; weighted++) {
            if (weighted ? !*work->is_weighing : *work->is_weighing && !keeps_hidden(work->reducer))
                continue;
            lanes columns = lanes_from(work, weighted ? work->weighted : work->plain, x);
            if (work->top % work->size == 0)
                clear(work, columns, at.pixels);
            (weighted ? add_weighted : add_plain)(work, &at, columns);
        }
    }
}

static void finish_carried(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    size_t size = work->size, at_once = pt_max(work->tile / size, 1);
    for (size_t block = first; block < end; block += at_once) {
        size_t right = pt_min(pt_min(block + at_once, end) * size, work->input->format.width);
        tile at = {worker, block * size, right - block * size, .rows = (work->end - 1) % size + 1};
        uint8_t *result = pixel_at(work->output, block, work->top / size);
        lanes plain = lanes_from(work, work->plain, at.x);
        if (!*work->is_weighing)
            finish_plain(work, &at, plain, result);
        else if (finish_weighted(work, &at, lanes_from(work, work->weighted, at.x), result))
            finish_hidden(work, &at, plain, result);
    }
}

/* A row of blocks has plain lanes alone until its first gap. */
static void choose_lanes(pt_queue *queue, const job *work) {
    const pt_reducer *reducer = work->reducer;
    uint64_t done = work->top % work->size;
    if (done && *work->is_weighing)
        return;
    pt_band rows = pt_band_slice(work->input, work->top, work->end - work->top);
    *work->is_weighing =
        pt_weighs_from_the_start(reducer) || pt_gaps_may_lie_in(queue, &reducer->gaps, &rows);
    if (done && *work->is_weighing)
        pt_weighted_from_plain(reducer, work->weighted.first, work->plain.first,
                               rows.format.width * work->channels, done, true);
}

/* The carry has a cache line for `is_weighing`, and then both kinds of lanes. */
static void lay_out_carry(pt_queue *queue, job *work, pt_buffer **carry) {
    size_t samples = work->input->format.width * work->channels;
    lanes *plain = &work->plain, *weighted = &work->weighted;
    *plain = lanes_at(work, NULL, samples * work->reducer->loops->lane->bytes, false);
    *weighted = lanes_at(work, NULL, samples * work->reducer->weighted->lane->bytes, true);
    size_t plain_end = CACHE_LINE + pt_round_up(plain->planes * plain->plane, CACHE_LINE);
    if (!*carry)
        *carry = pt_buffer_new(queue, plain_end + pt_gaps_are_possible(&work->reducer->gaps) *
                                                      weighted->planes * weighted->plane);
    if (!*carry)
        return;
    uint8_t *memory = pt_buffer_host(*carry);
    work->is_weighing = (bool *)memory;
    plain->first = memory + CACHE_LINE;
    weighted->first = memory + plain_end;
}

void pt_pool_stream_on_cpu(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                           const pt_band *input, pt_buffer **carry, const pt_band *pooled) {
    pt_context *context = pt_queue_context(queue);
    job work = {.reducer = reducer, .input = input, .output = pooled, .size = size};
    if (start(queue, &work, 1))
        lay_out_carry(queue, &work, carry);
    uint64_t end = input->top + input->rows;
    for (work.top = input->top; work.is_weighing && work.top < end; work.top = work.end) {
        work.end = pt_min(pt_round_up(work.top + 1, size), end);
        choose_lanes(queue, &work);
        pt_parallel_ranges(context, work.tiles, (work.end - work.top) * work.part_bytes,
                           carry_tiles, &work);
        if (work.end % size == 0 || work.end == input->format.height)
            pt_parallel_ranges(context, pooled->format.width, size * work.lane_pixel_bytes,
                               finish_carried, &work);
    }
    pt_buffer_free(queue, &work.scratch);
}

static void spread_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_band *output = work->output;
    size_t pixel_bytes = pt_format_pixel_bytes(&output->format);
    size_t row_bytes = pt_format_row_bytes(&output->format), run = work->size * pixel_bytes;
    for (uint64_t y = output->top + first; y < output->top + end; y++) {
        uint8_t *row = pt_band_row(output, y);
        if (y > output->top + first && y % work->size) {
            memcpy(row, row - output->pitch, row_bytes);
            continue;
        }
        const uint8_t *pixel = pt_band_row(work->input, y / work->size);
        for (size_t at = 0; at < row_bytes; at += run, pixel += pixel_bytes) {
            size_t bytes = pt_min(run, row_bytes - at);
            memcpy(row + at, pixel, pixel_bytes);
            for (size_t done = pixel_bytes; done < bytes; done *= 2)
                memcpy(row + at + done, row + at, pt_min(done, bytes - done));
        }
    }
}

void pt_pool_spread_on_cpu(pt_queue *queue, uint64_t size, const pt_band *pooled,
                           const pt_band *output) {
    job work = {.input = pooled, .output = output, .size = size};
    pt_parallel_ranges(pt_queue_context(queue), output->rows, pt_format_row_bytes(&output->format),
                       spread_rows, &work);
}
