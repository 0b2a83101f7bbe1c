#include "base/sizes.h"
#include "pool/reduce/back_ends.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_pool, pt_program_pool_fixed, pt_program_pool_weighted;

#define VECTOR_BYTES 16
#define LANES_IN_CELL 4
#define MOST_BYTES_IN_REGISTERS 256
#define ROWS_SPREAD_BY_ITEM 8

#define CELL_OPTIONS                                                                               \
    "-DBITS=uint%zu_t -DBITS_BYTES=%zu -DLANE=%s -DPLANES=%u -DIS_FLOAT=%d -DIS_SUM=%d"
#define CELL_VALUES(reducer, weighs)                                                               \
    8 * (reducer)->sample_bytes, (reducer)->sample_bytes,                                          \
        ((weighs) ? (reducer)->weighted->lane : (reducer)->loops->lane)->opencl_type,              \
        (weighs) ? (reducer)->weighted->planes : (reducer)->loops->planes, (reducer)->is_float,    \
        (reducer)->is_sum

/* The plain kernels know enough of alpha for an extreme. */
static bool needs_weights(const pt_reducer *reducer) {
    return reducer->gaps.flags == PT_GAPS_ALPHA ? reducer->is_sum : reducer->gaps.flags != 0;
}

size_t pt_pool_cell_bytes(const pt_reducer *reducer) {
    return needs_weights(reducer) ? (reducer->weighted->planes + 1) * reducer->weighted->lane->bytes
                                  : LANES_IN_CELL * reducer->loops->lane->bytes;
}

pt_kernel *pt_pool_kernel(pt_queue *queue, const pt_reducer *reducer, bool weighted,
                          const char *name) {
    return pt_kernel_get(queue, weighted ? &pt_program_pool_weighted : &pt_program_pool, name, NULL,
                         CELL_OPTIONS, CELL_VALUES(reducer, weighted));
}

/* How many pixels of each row a work-item of pool_fixed takes; 0 where that kernel is unfit. */
static unsigned fixed_span(const pt_reducer *reducer, uint64_t size, const pt_band *input) {
    if (reducer->gaps.flags & PT_GAPS_WHOLE_PIXEL ||
        (needs_weights(reducer) && reducer->weighted->planes > 2))
        return 0;
    size_t pixel_bytes = pt_format_pixel_bytes(&input->format);
    if ((size != 2 && size != 4 && size != 8) || input->format.channels > 4 ||
        input->rows * input->pitch > UINT32_MAX)
        return 0;
    unsigned pixels = size;
    while (pixels * pixel_bytes % VECTOR_BYTES)
        pixels *= 2;
    return pixels * pixel_bytes * size <= MOST_BYTES_IN_REGISTERS ? pixels : 0;
}

/* How many blocks a group of pool_tiles can take; 0 where that kernel is unfit. */
static uint64_t blocks_in_tile(const pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                               const pt_format *format) {
    size_t group = pt_queue_device(queue)->group_size,
           block_bytes = size * pt_format_pixel_bytes(format);
    if (pt_gaps_are_possible(&reducer->gaps) || reducer->loops->planes > 1 ||
        pt_format_row_bytes(format) < group)
        return 0;
    /* A tile may start inside a vector. */
    return (group - (block_bytes % VECTOR_BYTES != 0)) * VECTOR_BYTES / block_bytes;
}

bool pt_pool_on_device(pt_queue *queue, const pt_reducer *reducer, uint64_t size, bool fill,
                       const pt_band *input, const pt_band *output) {
    const pt_format *format = &input->format;
    uint64_t block_rows = pt_divide_up(input->rows, size);
    unsigned span = fixed_span(reducer, size, input);
    bool weighted = needs_weights(reducer);
    uint64_t blocks = blocks_in_tile(queue, reducer, size, format);
    if (span) {
        pt_kernel *kernel = pt_kernel_get(
            queue, &pt_program_pool_fixed, "pool_fixed", NULL,
            CELL_OPTIONS " -DSIZE=%u -DPIXELS=%u -DCHANNELS=%u -DHAS_ALPHA=%d -DGAPS=%u",
            CELL_VALUES(reducer, weighted), (unsigned)size, span, format->channels, format->alpha,
            weighted ? reducer->gaps.flags : 0);
        PT_LAUNCH(queue, kernel, pt_grid_for(queue, pt_divide_up(format->width, span) * block_rows),
                  PT_BAND(input), PT_BAND(output), PT_VALUE(uint32_t, format->width),
                  PT_VALUE(uint32_t, input->rows), PT_VALUE(uint32_t, fill),
                  PT_VALUE(uint64_t, reducer->flip), PT_STRUCT(&reducer->gaps));
    } else if (!fill && weighted) {
        PT_LAUNCH(queue, pt_pool_kernel(queue, reducer, true, "pool_blocks"),
                  pt_grid_for(queue, output->format.width * format->channels * block_rows),
                  PT_BAND(input), PT_BAND(output), PT_VALUE(uint32_t, format->width),
                  PT_VALUE(uint64_t, input->rows), PT_VALUE(uint32_t, size),
                  PT_VALUE(uint64_t, reducer->flip), PT_STRUCT(&reducer->gaps));
    } else if (!fill && blocks) {
        uint64_t tiles = pt_divide_up(output->format.width, blocks);
        PT_LAUNCH(queue, pt_pool_kernel(queue, reducer, false, "pool_tiles"),
                  pt_grid_for(queue, tiles * block_rows * pt_queue_device(queue)->group_size),
                  PT_BAND(input), PT_BAND(output), PT_VALUE(uint32_t, format->width),
                  PT_VALUE(uint64_t, input->rows), PT_VALUE(uint32_t, format->channels),
                  PT_VALUE(uint32_t, pt_divide_up(output->format.width, tiles)),
                  PT_VALUE(uint32_t, size), PT_VALUE(uint64_t, reducer->flip),
                  PT_VALUE(uint32_t, tiles));
    } else if (!fill) {
        PT_LAUNCH(queue, pt_pool_kernel(queue, reducer, false, "pool_blocks"),
                  pt_grid_for(queue, output->format.width * format->channels * block_rows),
                  PT_BAND(input), PT_BAND(output), PT_VALUE(uint32_t, format->width),
                  PT_VALUE(uint64_t, input->rows), PT_VALUE(uint32_t, format->channels),
                  PT_VALUE(uint32_t, format->alpha), PT_VALUE(uint32_t, size),
                  PT_VALUE(uint64_t, reducer->flip));
    }
    return span || !fill;
}

void pt_pool_stream_on_device(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                              const pt_band *input, pt_buffer **carry, const pt_band *pooled) {
    const pt_format *format = &input->format;
    uint64_t samples = format->width * format->channels, end = input->top + input->rows;
    uint64_t first = input->top / size, touched = pt_divide_up(end, size) - first;
    uint64_t completed = end == format->height ? touched : end / size - first;
    size_t row_bytes = samples * pt_pool_cell_bytes(reducer);
    bool weighted = needs_weights(reducer);

    pt_buffer *columns = pt_buffer_new(queue, pt_times(touched, row_bytes));
    PT_LAUNCH(queue, pt_pool_kernel(queue, reducer, weighted, "pool_down"),
              pt_grid_for(queue, samples * touched), PT_BAND(input), PT_BUFFER(columns),
              PT_BUFFER(*carry), PT_VALUE(uint32_t, samples), PT_VALUE(uint64_t, input->rows),
              PT_VALUE(uint32_t, size), PT_VALUE(uint32_t, input->top % size),
              PT_VALUE(uint64_t, reducer->flip), PT_STRUCT(&reducer->gaps));
    if (completed) {
        pt_band rows = pt_band_slice(pooled, first, completed);
        PT_LAUNCH(queue, pt_pool_kernel(queue, reducer, weighted, "pool_across"),
                  pt_grid_for(queue, pooled->format.width * format->channels * completed),
                  PT_BUFFER(columns), PT_BAND(&rows), PT_VALUE(uint32_t, format->width),
                  PT_VALUE(uint64_t, completed), PT_VALUE(uint32_t, size),
                  PT_VALUE(uint64_t, reducer->flip), PT_STRUCT(&reducer->gaps));
    }
    if (completed < touched) {
        if (!*carry)
            *carry = pt_buffer_new(queue, row_bytes);
        pt_buffer_copy(queue, *carry, 0, columns, completed * row_bytes, row_bytes);
    }
    pt_buffer_free(queue, &columns);
}

void pt_pool_spread_on_device(pt_queue *queue, const pt_reducer *reducer, uint64_t size,
                              const pt_band *pooled, const pt_band *output) {
    const pt_format *format = &output->format;
    uint64_t first = output->top / size, tall = pt_min(size, ROWS_SPREAD_BY_ITEM);
    uint64_t vectors = pt_divide_up(pt_format_row_bytes(format), VECTOR_BYTES);
    pt_band rows =
        pt_band_slice(pooled, first, pt_divide_up(output->top + output->rows, size) - first);
    PT_LAUNCH(queue, pt_pool_kernel(queue, reducer, false, "pool_spread"),
              pt_grid_for(queue, vectors * pt_divide_up(output->rows, tall)), PT_BAND(&rows),
              PT_BAND(output), PT_VALUE(uint32_t, format->width), PT_VALUE(uint64_t, output->rows),
              PT_VALUE(uint32_t, format->channels), PT_VALUE(uint32_t, size),
              PT_VALUE(uint32_t, output->top % size), PT_VALUE(uint32_t, tall));
}
