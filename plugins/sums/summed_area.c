#include "sums/summed_area.h"

#include <pixtally/kernel.h>

#include <stdatomic.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"
#include "primitives/sums/overflow.h"
#include "shared/doubles.h"
#include "shared/summed_area.h"

extern const pt_program pt_program_summed_area;

#define LEAST_STRIP_SAMPLES 1024
#define LEAST_TASK_SAMPLES 65536
#define SAMPLES_AT_ONCE 512
#define LEAST_WIDTH_TO_SCAN 128

uint32_t pt_summed_area_needs(pt_type type) {
    return type == PT_F32   ? PT_FEATURE_FP64 | PT_FEATURE_DENORMALS
           : type == PT_F64 ? PT_FEATURE_FP64
                            : 0;
}

/* Continues the running sums of one row, and stores `to` = `above` + those unless it is NULL. */
typedef void (*walker)(void *sums, const void *from, const void *above, void *to, size_t pixels,
                       size_t channels);

/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define WALKER(name, sample, total, STORED)                                                        \
    PT_INLINE void name##_channels(total *sums, const sample *from, const total *above,            \
                                   uint64_t *restrict to, size_t pixels, size_t channels,          \
                                   size_t together) {                                              \
        total sum[4];                                                                              \
        memcpy(sum, sums, together * sizeof *sum);                                                 \
        for (size_t x = 0; x < pixels && !to; x++)                                                 \
            for (size_t c = 0; c < together; c++)                                                  \
                sum[c] += from[x * channels + c];                                                  \
        for (size_t x = 0; x < pixels && to; x++)                                                  \
            for (size_t c = 0, i = x * channels; c < together; c++, i++)                           \
                to[i] = STORED(above[i] + (sum[c] += from[i]));                                    \
        memcpy(sums, sum, together * sizeof *sum);                                                 \
    }                                                                                              \
    static void name(void *sums, const void *from, const void *above, void *to, size_t pixels,     \
                     size_t channels) {                                                            \
        if (channels == 1)                                                                         \
            name##_channels(sums, from, above, to, pixels, 1, 1);                                  \
        else if (channels == 3)                                                                    \
            name##_channels(sums, from, above, to, pixels, channels, 3);                           \
        else if (channels == 4)                                                                    \
            name##_channels(sums, from, above, to, pixels, channels, 4);                           \
        else                                                                                       \
            for (size_t c = 0; c < channels; c++)                                                  \
                name##_channels((total *)sums + c, (const sample *)from + c,                       \
                                (const total *)above + c, to ? (uint64_t *)to + c : NULL, pixels,  \
                                channels, 1);                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

WALKER(walk_u8, uint8_t, uint64_t, (uint64_t))
WALKER(walk_i8, int8_t, uint64_t, (uint64_t))
WALKER(walk_u16, uint16_t, uint64_t, (uint64_t))
WALKER(walk_i16, int16_t, uint64_t, (uint64_t))
WALKER(walk_u32, uint32_t, uint64_t, (uint64_t))
WALKER(walk_i32, int32_t, uint64_t, (uint64_t))
WALKER(walk_64, uint64_t, uint64_t, (uint64_t))
WALKER(walk_f32, float, double, pt_canonical_bits)
WALKER(walk_f64, double, double, pt_canonical_bits)

static const walker walkers[PT_TYPE_COUNT] = {
    [PT_U8] = walk_u8,   [PT_I8] = walk_i8,   [PT_U16] = walk_u16, [PT_I16] = walk_i16,
    [PT_U32] = walk_u32, [PT_I32] = walk_i32, [PT_U64] = walk_64,  [PT_I64] = walk_64,
    [PT_F32] = walk_f32, [PT_F64] = walk_f64,
};

/* Each thread fills a strip of columns, from the running sums at its left edge. */
typedef struct job {
    const pt_band *input, *output;
    const uint64_t *carry;
    size_t channels, strips, strip_width;
    uint64_t *edges; /* by strip, row and channel */
    atomic_bool overflow;
} job;

static const uint64_t *row_above(const job *work, uint64_t y) {
    return y ? pt_band_row(work->output, work->output->top + y - 1) : work->carry;
}

static uint64_t *edge(const job *work, size_t strip, uint64_t y) {
    return work->edges + (strip * work->input->rows + y) * work->channels;
}

static void walk_strip(const job *work, uint64_t *sums, size_t strip, uint64_t y, uint64_t *to) {
    const pt_format *format = &work->input->format;
    size_t channels = work->channels, pixel_bytes = pt_format_pixel_bytes(format);
    size_t end = pt_min((strip + 1) * work->strip_width, format->width);
    size_t at_once = pt_max(SAMPLES_AT_ONCE / channels, 8);
    const uint8_t *from = pt_band_row(work->input, work->input->top + y);
    const uint64_t *above = row_above(work, y);
    for (size_t x = strip * work->strip_width; x < end; x += at_once)
        walkers[format->type](sums, from + x * pixel_bytes, above + x * channels,
                              to ? to + x * channels : NULL, pt_min(at_once, end - x), channels);
}

static void find_edges(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const job *work = user;
    for (size_t y = first; y < end; y++)
        for (size_t strip = 1; strip < work->strips; strip++) {
            memcpy(edge(work, strip, y), edge(work, strip - 1, y),
                   work->channels * sizeof(uint64_t));
            walk_strip(work, edge(work, strip, y), strip - 1, y, NULL);
        }
}

static void fill_strip(void *user, size_t strip, unsigned worker) {
    (void)worker;
    const job *work = user;
    for (uint64_t y = 0; y < work->input->rows; y++)
        walk_strip(work, edge(work, strip, y), strip, y,
                   pt_band_row(work->output, work->output->top + y));
}

static void find_overflow(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    job *work = user;
    const pt_format *format = &work->input->format;
    size_t channels = work->channels;
    bool is_signed = pt_type_is_signed(format->type), fit = true;
    for (size_t y = first; y < end; y++) {
        const uint64_t *row = row_above(work, y + 1), *above = row_above(work, y);
        for (size_t i = 0; i < format->width * channels; i++) {
            uint64_t left = i < channels ? 0 : row[i - channels];
            uint64_t diagonal = i < channels ? 0 : above[i - channels];
            fit &= pt_entry_fits(row[i], left, above[i], diagonal, is_signed);
        }
    }
    if (!fit)
        work->overflow = true;
}

static void run_on_cpu(pt_queue *queue, const pt_band *input, const pt_buffer *carry,
                       const pt_band *output, uint64_t terms) {
    pt_context *context = pt_queue_context(queue);
    const pt_format *format = &input->format;
    size_t samples = format->width * format->channels;
    size_t worthwhile =
        pt_min(samples / LEAST_STRIP_SAMPLES, samples * input->rows / LEAST_TASK_SAMPLES);
    job work = {input, output, pt_buffer_host(carry), format->channels, 0, 0, NULL, false};
    work.strip_width = pt_round_up(
        pt_divide_up(format->width, pt_clamp(worthwhile, 1, pt_context_threads(context))), 8);
    work.strips = pt_divide_up(format->width, work.strip_width);
    work.edges = pt_alloc_zeroed(work.strips * input->rows * work.channels, sizeof *work.edges,
                                 pt_queue_error(queue));
    if (!work.edges)
        return;
    if (work.strips > 1)
        pt_parallel_ranges(context, input->rows, 8 * samples, find_edges, &work);
    pt_parallel_for(context, work.strips, fill_strip, &work);
    pt_free(work.edges);
    if (pt_may_overflow(format->type, terms))
        pt_parallel_ranges(context, input->rows, 8 * samples, find_overflow, &work);
    if (work.overflow)
        pt_fail_overflow(queue);
}

static pt_kernel *kernel_for(pt_queue *queue, pt_type type, const char *name) {
    pt_format format = pt_format_make(1, 1, 1, type);
    return pt_kernel_get(queue, &pt_program_summed_area, name, &format, NULL);
}

static void run_on_device(pt_queue *queue, const pt_band *input, const pt_buffer *carry,
                          const pt_band *output, uint64_t terms) {
    const pt_format *format = &input->format;
    uint64_t samples = format->width * format->channels, lines = input->rows * format->channels;
    /* The walks have few work-items, which small groups spread over the whole device. */
    size_t group = pt_queue_device(queue)->group_size, small = 32;
    bool scans = !pt_type_is_float(format->type) && format->width >= LEAST_WIDTH_TO_SCAN;
    pt_grid grid = {{scans ? lines : pt_divide_up(lines, small)}, {scans ? group : small}};
    PT_LAUNCH(queue, kernel_for(queue, format->type, scans ? "scan_rows" : "walk_rows"), grid,
              PT_BAND(input), PT_BAND(output), PT_VALUE(uint32_t, format->width),
              PT_VALUE(uint64_t, input->rows), PT_VALUE(uint32_t, format->channels));
    grid = (pt_grid){{pt_divide_up(samples, small)}, {small}};
    PT_LAUNCH(queue, kernel_for(queue, format->type, "walk_columns"), grid, PT_BAND(output),
              PT_BUFFER(carry), PT_VALUE(uint32_t, samples), PT_VALUE(uint64_t, input->rows));

    pt_buffer *overflow = pt_overflow_flag(queue, format->type, terms);
    grid = pt_grid_for(queue, samples * input->rows);
    if (overflow)
        PT_LAUNCH(queue, kernel_for(queue, format->type, "find_overflow"), grid, PT_BAND(output),
                  PT_BUFFER(carry), PT_VALUE(uint32_t, samples), PT_VALUE(uint64_t, input->rows),
                  PT_VALUE(uint32_t, format->channels), PT_BUFFER(overflow));
    pt_overflow_check(queue, &overflow);
}

void pt_summed_area(pt_queue *queue, const pt_band *input, pt_buffer **carry,
                    const pt_band *output) {
    size_t row_bytes = pt_format_row_bytes(&output->format);
    if (!*carry) {
        *carry = pt_buffer_new(queue, row_bytes);
        pt_buffer_zero(queue, *carry, 0, row_bytes);
    }
    if (pt_queue_failed(queue))
        return;
    uint64_t end = input->top + input->rows;
    (pt_queue_device(queue) ? run_on_device : run_on_cpu)(queue, input, *carry, output,
                                                          input->format.width * end);
    if (end < input->format.height)
        pt_buffer_copy(queue, *carry, 0, output->buffer,
                       output->offset + (output->rows - 1) * output->pitch, row_bytes);
}
