/* Pooling in C. A row of blocks is cut into tiles that stay in the nearest cache. Each tile's rows
 * are added into lanes, and the lanes of each block are then joined, all with whole vectors. */
#include <pixtally/host.h>

#include <string.h>

#include "base/sizes.h"
#include "pool/reduce/back_ends.h"
#include "pool/reduce/rows.h"

#define TILE_BYTES 4096
#define CACHE_LINE 64

/* Lanes for all pixels and, in an image with alpha, for the visible ones alone. The alpha lane of
 * the second kind counts them. */
typedef struct lanes {
    uint8_t *all, *visible;
    size_t plane;
} lanes;

/* The parts of a worker's scratch space, each as long as a tile's lanes. */
enum { COLUMNS = 0, BLOCKS = 4, TERMS = 8, TEMPORARY, BLANKED, BLANK = BLANKED + 2, PARTS };

typedef struct job {
    const pt_reducer *reducer;
    const pt_band *input, *output;
    size_t size, channels, lane_pixel_bytes;
    bool fill;
    size_t tile, tiles; /* pixels in a tile, and tiles in a row */
    size_t part_bytes;
    pt_buffer *scratch;
    lanes carried;     /* when streaming, those of the whole row */
    uint64_t top, end; /* and the rows at hand */
} job;

static uint8_t *part(const job *work, unsigned worker, unsigned index) {
    return (uint8_t *)pt_buffer_host(work->scratch) + (worker * PARTS + index) * work->part_bytes;
}

static lanes lanes_in(const job *work, unsigned worker, unsigned index, bool with_visible) {
    return (lanes){part(work, worker, index), with_visible ? part(work, worker, index + 2) : NULL,
                   work->part_bytes};
}

static lanes lanes_from(const job *work, lanes row, size_t x) {
    row.all += x * work->lane_pixel_bytes;
    if (row.visible)
        row.visible += x * work->lane_pixel_bytes;
    return row;
}

static uint8_t *pixel_at(const pt_band *band, size_t x, uint64_t y) {
    return (uint8_t *)pt_band_row(band, y) + x * pt_format_pixel_bytes(&band->format);
}

/* A tile is a whole number of `unit` pixels. */
static bool start(pt_queue *queue, job *work, size_t unit) {
    size_t width = work->input->format.width;
    work->channels = work->input->format.channels;
    work->lane_pixel_bytes = work->channels * work->reducer->loops->lane->bytes;
    size_t units = pt_max(TILE_BYTES / (unit * work->lane_pixel_bytes), 1);
    work->tile =
        pt_min(units > CACHE_LINE ? units - units % CACHE_LINE : units, pt_divide_up(width, unit)) *
        unit;
    work->tiles = pt_divide_up(width, work->tile);
    work->part_bytes = pt_round_up(work->tile * work->lane_pixel_bytes, CACHE_LINE) + CACHE_LINE;
    unsigned workers = pt_context_threads(pt_queue_context(queue));
    work->scratch = pt_buffer_new(queue, workers * PARTS * work->part_bytes);
    return !pt_queue_failed(queue);
}

static void prepare_blank(const job *work, unsigned worker) {
    pt_fill_samples(part(work, worker, BLANK), work->reducer->blank, work->reducer->sample_bytes,
                    work->tile * work->channels);
}

static void clear(const job *work, lanes columns, size_t pixels) {
    for (unsigned p = 0; p < work->reducer->loops->planes; p++) {
        memset(columns.all + p * columns.plane, 0, pixels * work->lane_pixel_bytes);
        if (columns.visible)
            memset(columns.visible + p * columns.plane, 0, pixels * work->lane_pixel_bytes);
    }
}

static void add_rows(const job *work, unsigned worker, lanes columns, size_t x, size_t pixels,
                     uint64_t top, uint64_t rows) {
    const pt_reducer *reducer = work->reducer;
    const uint8_t *first = pixel_at(work->input, x, top), *blank = part(work, worker, BLANK);
    size_t samples = pixels * work->channels, pitch = work->input->pitch;
    for (uint64_t y = 0; y < rows; y += 2) {
        const uint8_t *pair[2] = {first + y * pitch,
                                  y + 1 < rows ? first + (y + 1) * pitch : blank};
        reducer->loops->add(columns.all, columns.all + columns.plane, pair[0], pair[1], samples,
                            reducer->flip);
        if (!columns.visible)
            continue;
        for (unsigned i = 0; i < 2 && pair[i] != blank; i++) {
            uint8_t *blanked = part(work, worker, BLANKED + i);
            pt_blank_transparent(reducer, blanked, pair[i], pixels, work->channels);
            pair[i] = blanked;
        }
        reducer->loops->add(columns.visible, columns.visible + columns.plane, pair[0], pair[1],
                            samples, reducer->flip);
    }
}

/* Whether some of the pixels are transparent, but not all. */
static bool is_mixed(const job *work, size_t x, size_t pixels, uint64_t top, uint64_t rows) {
    size_t transparent = 0;
    for (uint64_t y = 0; y < rows && work->input->format.alpha; y++) {
        transparent += pt_blank_transparent(work->reducer, NULL, pixel_at(work->input, x, top + y),
                                            pixels, work->channels);
        if (transparent && transparent < (y + 1) * pixels)
            return true;
    }
    return false;
}

static void join_plane(const job *work, unsigned worker, uint8_t *blocks, const uint8_t *columns,
                       size_t pixels) {
    const pt_lane_loops *lane = work->reducer->loops->lane;
    size_t size = work->size, step = work->lane_pixel_bytes, whole = pixels / size;
    if (whole && size * lane->bytes <= CACHE_LINE && pixels <= work->tile) {
        /* Joining at every offset wastes most results, but takes whole vectors. */
        size_t starts = (whole - 1) * size + 1;
        uint8_t *sliding = memcpy(part(work, worker, TEMPORARY), columns, starts * step);
        for (size_t x = 1; x < size; x++)
            lane->join(sliding, columns + x * step, starts * work->channels);
        pt_pick_pixels(blocks, sliding, whole, size, step);
    } else {
        lane->join_runs(blocks, columns, whole, size, work->channels);
    }
    if (pixels % size)
        lane->join_runs(blocks + whole * step, columns + whole * size * step, 1, pixels % size,
                        work->channels);
}

/* Stores how many samples each lane of an integer mean has had. */
static void count_terms(const job *work, uint8_t *terms, const uint8_t *visible, size_t pixels,
                        uint64_t rows) {
    size_t bytes = work->reducer->loops->lane->bytes, channels = work->channels;
    size_t whole = pixels / work->size, count = pt_divide_up(pixels, work->size);
    pt_fill_samples(terms, rows * work->size, bytes, whole * channels);
    pt_fill_samples(terms + whole * work->lane_pixel_bytes, rows * (pixels % work->size), bytes,
                    (count - whole) * channels);
    for (size_t last = channels - 1; visible && count--; last += channels) {
        uint64_t seen =
            bytes == 4 ? ((const uint32_t *)visible)[last] : ((const uint64_t *)visible)[last];
        for (size_t i = last + 1 - channels; seen && i < last; i++)
            if (bytes == 4)
                ((uint32_t *)terms)[i] = seen;
            else
                ((uint64_t *)terms)[i] = seen;
    }
}

/* From the columns of some blocks to one pixel for each. */
static void finish_blocks(const job *work, unsigned worker, uint8_t *result, lanes columns,
                          size_t pixels, uint64_t rows) {
    const pt_reducer *reducer = work->reducer;
    lanes blocks = lanes_in(work, worker, BLOCKS, columns.visible);
    size_t count = pt_divide_up(pixels, work->size);
    for (unsigned p = 0; p < reducer->loops->planes; p++) {
        uint8_t *all = blocks.all + p * blocks.plane;
        join_plane(work, worker, all, columns.all + p * columns.plane, pixels);
        if (!blocks.visible)
            continue;
        uint8_t *visible = blocks.visible + p * blocks.plane;
        join_plane(work, worker, visible, columns.visible + p * columns.plane, pixels);
        reducer->loops->lane->take_marked(all, visible, blocks.visible, count, work->channels);
    }
    uint8_t *terms = part(work, worker, TERMS);
    if (reducer->is_sum && !reducer->is_float)
        count_terms(work, terms, blocks.visible, pixels, rows);
    reducer->loops->finish(result, blocks.all, blocks.all + blocks.plane, terms,
                           count * work->channels, reducer->flip);
}

static void pool_tiles(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    const pt_band *input = work->input;
    size_t size = work->size, pixel_bytes = pt_format_pixel_bytes(&input->format);
    prepare_blank(work, worker);
    for (size_t i = first; i < end; i++) {
        size_t x = i % work->tiles * work->tile;
        size_t pixels = pt_min(work->tile, input->format.width - x);
        uint64_t top = input->top + i / work->tiles * size;
        uint64_t rows = pt_min(size, input->top + input->rows - top);
        lanes columns = lanes_in(work, worker, COLUMNS, is_mixed(work, x, pixels, top, rows));
        clear(work, columns, pixels);
        add_rows(work, worker, columns, x, pixels, top, rows);
        if (!work->fill) {
            finish_blocks(work, worker, pixel_at(work->output, x / size, top / size), columns,
                          pixels, rows);
            continue;
        }
        uint8_t *pooled = part(work, worker, BLANKED), *filled = part(work, worker, TEMPORARY);
        finish_blocks(work, worker, pooled, columns, pixels, rows);
        pt_repeat_pixels(filled, pooled, pt_divide_up(pixels, size), size, pixel_bytes);
        for (uint64_t y = top; y < top + rows; y++)
            memcpy(pixel_at(work->output, x, y), filled, pixels * pixel_bytes);
    }
}

void pt_pool_on_cpu(pt_queue *queue, const pt_reducer *reducer, uint64_t size, bool fill,
                    const pt_band *input, const pt_band *output) {
    job work = {.reducer = reducer, .input = input, .output = output, .size = size, .fill = fill};
    if (start(queue, &work, size))
        pt_parallel_ranges(pt_queue_context(queue), work.tiles * pt_divide_up(input->rows, size),
                           work.tile * size * work.lane_pixel_bytes, pool_tiles, &work);
    pt_buffer_free(queue, &work.scratch);
}

static void carry_tiles(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    prepare_blank(work, worker);
    for (size_t x = first * work->tile; x < end * work->tile; x += work->tile) {
        size_t pixels = pt_min(work->tile, work->input->format.width - x);
        lanes columns = lanes_from(work, work->carried, x);
        if (work->top % work->size == 0)
            clear(work, columns, pixels);
        add_rows(work, worker, columns, x, pixels, work->top, work->end - work->top);
    }
}

static void finish_carried(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    size_t size = work->size, at_once = pt_max(work->tile / size, 1);
    for (size_t block = first; block < end; block += at_once) {
        size_t right = pt_min(pt_min(block + at_once, end) * size, work->input->format.width);
        finish_blocks(work, worker, pixel_at(work->output, block, work->top / size),
                      lanes_from(work, work->carried, block * size), right - block * size,
                      (work->end - 1) % size + 1);
    }
}

void pt_pool_stream_on_cpu(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                           const pt_band *input, pt_buffer **carry, const pt_band *pooled) {
    const pt_format *format = &input->format;
    size_t plane = format->width * format->channels * reducer->loops->lane->bytes;
    size_t bytes = plane * reducer->loops->planes;
    if (!*carry)
        *carry = pt_buffer_new(queue, bytes * (1 + format->alpha));
    job work = {.reducer = reducer, .input = input, .output = pooled, .size = size};
    if (start(queue, &work, 1)) {
        pt_context *context = pt_queue_context(queue);
        uint8_t *all = pt_buffer_host(*carry);
        work.carried = (lanes){all, format->alpha ? all + bytes : NULL, plane};
        for (work.top = input->top; work.top < input->top + input->rows; work.top = work.end) {
            work.end = pt_min(pt_round_up(work.top + 1, size), input->top + input->rows);
            pt_parallel_ranges(context, work.tiles, (work.end - work.top) * work.part_bytes,
                               carry_tiles, &work);
            if (work.end % size == 0 || work.end == format->height)
                pt_parallel_ranges(context, pooled->format.width, size * work.lane_pixel_bytes,
                                   finish_carried, &work);
        }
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
