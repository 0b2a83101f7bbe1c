#include "geometry/pick_channels.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/sizes.h"
#include "primitives/gaps/gaps.h"
#include "primitives/launch_rows.h"
#include "shared/select.h"

extern const pt_program pt_program_select;

typedef struct job {
    const pt_band *input, *output;
    const uint32_t *picks;
    pt_gaps before, after;
} job;

/* Without no-data, each channel is a plain copy. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define PICK_ROWS(size, bits)                                                                      \
    static void pick_rows##size(void *user, size_t first, size_t end, unsigned worker) {           \
        (void)worker;                                                                              \
        const job work = *(const job *)user;                                                       \
        size_t width = work.input->format.width;                                                   \
        size_t from_step = work.before.channels, to_step = work.after.channels;                    \
        bool copies = !((work.before.flags | work.after.flags) & PT_GAPS_NODATA);                  \
        for (uint64_t y = work.input->top + first; y < work.input->top + end; y++) {               \
            const bits *restrict from = pt_band_row(work.input, y);                                \
            bits *restrict to = pt_band_row(work.output, y);                                       \
            for (size_t c = 0; copies && c < to_step; c++)                                         \
                for (size_t x = 0, pick = work.picks[c]; x < width; x++)                           \
                    to[x * to_step + c] = from[x * from_step + pick];                              \
            for (size_t x = 0; !copies && x < width; x++)                                          \
                pt_select##size(&work.before, &work.after, work.picks, from + x * from_step,       \
                                to + x * to_step);                                                 \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

PICK_ROWS(8, uint8_t)
PICK_ROWS(16, uint16_t)
PICK_ROWS(32, uint32_t)
PICK_ROWS(64, uint64_t)

void pt_pick_channels(pt_queue *queue, const pt_buffer *picks, const pt_band *input,
                      const pt_meaning *input_meaning, const pt_band *output,
                      const pt_meaning *output_meaning) {
    static const pt_range_task loops[] = {
        [1] = pick_rows8, pick_rows16, [4] = pick_rows32, [8] = pick_rows64};
    const pt_format *format = &output->format;
    job work = {input, output, pt_buffer_host(picks), pt_gaps_of(&input->format, input_meaning),
                pt_gaps_of(format, output_meaning)};
    if (pt_queue_failed(queue))
        return;
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), input->rows, 4 * pt_format_row_bytes(format),
                           loops[pt_type_size(format->type)], &work);
        return;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_select, "pick_channels", NULL,
                                      "-DBITS=uint%zu_t", 8 * pt_type_size(format->type));
    pt_grid grid = pt_grid_for(queue, format->width * input->rows);
    PT_LAUNCH(queue, kernel, grid, PT_BAND(input), PT_BAND(output), PT_BUFFER(picks),
              PT_STRUCT(&work.before), PT_STRUCT(&work.after), PT_VALUE(uint32_t, format->width),
              PT_VALUE(uint64_t, input->rows));
}
