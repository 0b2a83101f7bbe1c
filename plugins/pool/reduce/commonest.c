#include "pool/reduce/commonest.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "pool/reduce/back_ends.h"
#include "primitives/launch_rows.h"
#include "shared/pool_commonest.h"

extern const pt_program pt_program_pool_commonest;

typedef struct job {
    const pt_band *input, *pooled;
    pt_gaps gaps;
    uint64_t size, sign;
} job;

static void pool_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_band *input = work->input;
    size_t pixel_bytes = pt_format_pixel_bytes(&input->format), size = work->size;
    size_t bytes = pt_type_size(input->format.type);
    for (size_t y = first; y < end; y++) {
        pt_code_block block = {pt_band_row(input, input->top + y * size), input->pitch, work->sign,
                               0, pt_min(size, input->rows - y * size)};
        const uint8_t *row = block.corner;
        uint8_t *to = pt_band_row(work->pooled, work->pooled->top + y);
        for (size_t x = 0; x < input->format.width; x += size, to += pixel_bytes) {
            block.corner = row + x * pixel_bytes;
            block.columns = pt_min(size, input->format.width - x);
            if (bytes == 1)
                pt_commonest8(&work->gaps, block, to);
            else if (bytes == 2)
                pt_commonest16(&work->gaps, block, (uint16_t *)to);
            else if (bytes == 4)
                pt_commonest32(&work->gaps, block, (uint32_t *)to);
            else
                pt_commonest64(&work->gaps, block, (uint64_t *)to);
        }
    }
}

static void pool_codes(pt_queue *queue, job *work) {
    const pt_format *format = &work->input->format;
    if (pt_queue_failed(queue))
        return;
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), work->pooled->rows,
                           8 * work->size * pt_format_row_bytes(format), pool_rows, work);
        return;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_pool_commonest, "pool_commonest", NULL,
                                      "-DBITS=uint%zu_t", 8 * pt_type_size(format->type));
    PT_LAUNCH(queue, kernel, pt_grid_for(queue, work->pooled->format.width * work->pooled->rows),
              PT_BAND(work->input), PT_BAND(work->pooled), PT_VALUE(uint32_t, format->width),
              PT_VALUE(uint64_t, work->input->rows), PT_VALUE(uint32_t, work->size),
              PT_VALUE(uint64_t, work->sign), PT_STRUCT(&work->gaps));
}

void pt_pool_commonest(pt_queue *queue, const pt_pooling *pooling, bool fill, const pt_band *input,
                       const pt_band *output) {
    uint64_t size = pooling->size;
    pt_type type = input->format.type;
    pt_format format = pt_pooled_format(&input->format, size);
    pt_band pooled =
        fill ? pt_band_new(queue, &format, input->top / size, pt_divide_up(input->rows, size))
             : *output;
    job work = {input, &pooled, pt_gaps_of(&input->format, pooling->meaning), size,
                (uint64_t)pt_type_is_signed(type) << (8 * pt_type_size(type) - 1)};
    /* Alpha too is the commonest among the visible pixels. */
    work.gaps.zero_alpha_weight = 0;
    pool_codes(queue, &work);
    if (fill) {
        pt_pool_spread(queue, size, &pooled, output);
        pt_buffer_free(queue, &pooled.buffer);
    }
}
