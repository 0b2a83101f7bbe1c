/* Copying the nearest pixels on the CPU. */
#include <pixtally/host.h>

#include "base/simd.h"
#include "geometry/resize/back_ends.h"

PT_INLINE void pick_pixels(char *restrict to, const char *restrict from, const pt_tap_table *table,
                           size_t bytes) {
    const pt_tap_span *spans = pt_tap_spans(table);
    for (size_t x = 0, width = table->length; x < width; x++)
        memcpy(to + x * bytes, from + spans[x].first * bytes, bytes);
}

static void pick_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const pt_resize_work *work = user;
    const pt_tap_table *across = work->across[PT_BY_KERNEL].table;
    const pt_tap_span *rows = pt_tap_spans(work->down[PT_BY_KERNEL].table);
    size_t bytes = pt_mix_pixel_bytes(&work->mixing), top = work->part.top + first;
    for (size_t y = top; y < work->part.top + end; y++) {
        char *to = pt_band_row(work->output, y);
        const char *from = pt_band_row(work->input, rows[y].first);
        if (y > top && rows[y].first == rows[y - 1].first)
            memcpy(to, to - work->output->pitch, across->length * bytes);
        else if (bytes == 1)
            pick_pixels(to, from, across, 1);
        else if (bytes == 2)
            pick_pixels(to, from, across, 2);
        else if (bytes == 3)
            pick_pixels(to, from, across, 3);
        else if (bytes == 4)
            pick_pixels(to, from, across, 4);
        else
            pick_pixels(to, from, across, bytes);
    }
}

void pt_resize_pick(pt_queue *queue, const pt_resize_work *work) {
    pt_parallel_ranges(pt_queue_context(queue), work->part.rows,
                       4 * pt_format_row_bytes(&work->output->format), pick_rows, (void *)work);
}
