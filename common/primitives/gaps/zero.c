/* Putting zeros in the gaps, so that plain sums pass over them. */
#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/gaps/gaps.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_gaps;

#define TILE_BYTES 8192

typedef struct job {
    const pt_gaps *gaps;
    const pt_band *input, *mask, *zeroed, *missing;
    size_t tile, tiles; /* pixels in a tile, and tiles in a row */
    uint8_t *weights;   /* a tile's for each worker */
} job;

typedef struct tile {
    const void *samples;
    void *weights, *zeroed;
    const uint8_t *mask;
    uint8_t *missing;
    size_t pixels, channels, kept;
} tile;

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define ZERO(name, bits)                                                                           \
    PT_INLINE void name##_run(const tile *at, size_t from, size_t to, size_t count) {              \
        const bits *samples = (const bits *)at->samples + from;                                    \
        const bits *weights = (const bits *)at->weights + from;                                    \
        bits *restrict zeroed = (bits *)at->zeroed + to;                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            zeroed[i] = samples[i] & (weights[i] ? (bits)-1 : 0);                                  \
        uint8_t *restrict missing = at->missing;                                                   \
        for (size_t i = 0; missing && i < count; i++)                                              \
            missing[to + i] = !weights[i];                                                         \
    }                                                                                              \
    PT_INLINE void name##_body(const tile at) {                                                    \
        bits *weights = at.weights;                                                                \
        for (size_t c = 0; at.mask && c < at.channels; c++)                                        \
            for (size_t x = 0; x < at.pixels; x++)                                                 \
                weights[x * at.channels + c] &= at.mask[x] ? (bits)-1 : 0;                         \
        if (at.kept == at.channels)                                                                \
            name##_run(&at, 0, 0, at.pixels *at.channels);                                         \
        else                                                                                       \
            for (size_t x = 0; x < at.pixels; x++)                                                 \
                name##_run(&at, x *at.channels, x *at.kept, at.kept);                              \
    }                                                                                              \
    PT_VECTORIZE(name, (tile at), (at))
/* NOLINTEND(bugprone-macro-parentheses) */

ZERO(zero8, uint8_t)
ZERO(zero16, uint16_t)
ZERO(zero32, uint32_t)
ZERO(zero64, uint64_t)

static uint8_t *pixel_in(const pt_band *band, size_t x, uint64_t y) {
    return band ? (uint8_t *)pt_band_row(band, y) + x * pt_format_pixel_bytes(&band->format) : NULL;
}

static void zero_tiles(void *user, size_t first, size_t end, unsigned worker) {
    static void (*const loops[])(tile at) = {[1] = zero8, zero16, [4] = zero32, [8] = zero64};
    const job *work = user;
    const pt_format *format = &work->input->format;
    size_t bytes = pt_type_size(format->type);
    for (size_t i = first; i < end; i++) {
        size_t x = i % work->tiles * work->tile;
        uint64_t y = work->input->top + i / work->tiles;
        tile at = {.samples = pixel_in(work->input, x, y),
                   .weights = work->weights + worker * work->tile * pt_format_pixel_bytes(format),
                   .zeroed = pixel_in(work->zeroed, x, y),
                   .mask = pixel_in(work->mask, x, y),
                   .missing = pixel_in(work->missing, x, y),
                   .pixels = pt_min(work->tile, format->width - x),
                   .channels = format->channels,
                   .kept = work->zeroed->format.channels};
        pt_gaps_weigh(work->gaps, bytes, at.weights, at.samples, at.pixels);
        loops[bytes](at);
    }
}

static void zero_on_cpu(pt_queue *queue, job *work) {
    pt_context *context = pt_queue_context(queue);
    size_t pixel_bytes = pt_format_pixel_bytes(&work->input->format);
    work->tile = pt_divide_up(TILE_BYTES, pixel_bytes);
    work->tiles = pt_divide_up(work->input->format.width, work->tile);
    pt_buffer *weights =
        pt_buffer_new(queue, pt_context_threads(context) * work->tile * pixel_bytes);
    work->weights = pt_buffer_host(weights);
    if (weights)
        pt_parallel_ranges(context, work->tiles * work->input->rows,
                           2 * pt_min(work->tile, work->input->format.width) * pixel_bytes,
                           zero_tiles, work);
    pt_buffer_free(queue, &weights);
}

void pt_gaps_zero(pt_queue *queue, const pt_gaps *gaps, const pt_band *input, const pt_band *mask,
                  const pt_band *zeroed, const pt_band *missing) {
    pt_gaps rule = *gaps;
    rule.zero_alpha_weight = 0;
    if (!pt_queue_device(queue)) {
        zero_on_cpu(queue, &(job){&rule, input, mask, zeroed, missing, 0, 0, NULL});
        return;
    }
    const pt_format *format = &zeroed->format;
    uint64_t samples = format->width * format->channels;
    pt_grid grid = pt_grid_for(queue, samples * input->rows);
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_gaps, "zero_gaps", NULL,
                                      "-DBITS=uint%zu_t", 8 * pt_type_size(format->type));
    PT_LAUNCH(queue, kernel, grid, PT_BAND(input), PT_BAND(mask), PT_BAND(zeroed), PT_BAND(missing),
              PT_STRUCT(&rule), PT_VALUE(uint32_t, format->channels), PT_VALUE(uint32_t, samples),
              PT_VALUE(uint64_t, input->rows));
}
