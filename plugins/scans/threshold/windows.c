#include "scans/threshold/windows.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_threshold_windows;

enum { STRIP = 1024, PADDED_STRIP = STRIP + 2 * THRESHOLD_MAX_RADIUS };

typedef struct windows_job {
    const pt_band *levels, *out;
    int64_t radius;
    const pt_sauvola *rule; /* NULL for means */
    size_t strips, rows_each;
} windows_job;

/* Totals down the columns of one strip, and of those on either side that its windows reach. */
typedef struct column_totals {
    int64_t left, count;
    uint64_t terms[PADDED_STRIP], squares[PADDED_STRIP];
} column_totals;

PT_INLINE void add_word(column_totals *restrict columns, int64_t at, uint32_t word, bool adds) {
    columns->terms[at] += adds ? pt_window_term(word) : -pt_window_term(word);
    columns->squares[at] += adds ? pt_window_square(word) : -pt_window_square(word);
}

PT_INLINE void add_row(column_totals *restrict columns, const pt_band *levels, int64_t y,
                       bool adds) {
    const uint32_t *row = pt_band_row(levels, pt_window_place(y, levels->format.height));
    int64_t width = (int64_t)levels->format.width, left = columns->left, count = columns->count;
    int64_t first = left < 0 ? -left : 0, end = count < width - left ? count : width - left;
    for (int64_t at = 0; at < first; at++)
        add_word(columns, at, row[pt_window_place(left + at, (uint64_t)width)], adds);
    for (int64_t at = first; at < end; at++)
        add_word(columns, at, row[left + at], adds);
    for (int64_t at = end; at < count; at++)
        add_word(columns, at, row[pt_window_place(left + at, (uint64_t)width)], adds);
}

PT_INLINE void slide_along(const windows_job *job, const column_totals *columns, uint64_t y) {
    int64_t reach = 2 * job->radius, left = columns->left + job->radius;
    int64_t count = columns->count - reach;
    const uint32_t *words = (const uint32_t *)pt_band_row(job->levels, y) + left;
    uint64_t terms = 0, squares = 0;
    for (int64_t at = 0; at < reach; at++) {
        terms += columns->terms[at];
        squares += columns->squares[at];
    }
    if (!job->rule) {
        uint32_t *restrict means = (uint32_t *)pt_band_row(job->out, y) + left;
        for (int64_t x = 0; x < count; terms -= columns->terms[x++]) {
            terms += columns->terms[x + reach];
            means[x] = pt_window_mean(words[x], terms);
        }
        return;
    }
    uint8_t *restrict marks = (uint8_t *)pt_band_row(job->out, y) + left;
    pt_sauvola rule = *job->rule;
    for (int64_t x = 0; x < count; x++) {
        terms += columns->terms[x + reach];
        squares += columns->squares[x + reach];
        marks[x] = pt_sauvola_mark(rule, words[x], terms, squares);
        terms -= columns->terms[x];
        squares -= columns->squares[x];
    }
}

PT_INLINE void do_tile_body(const windows_job *job, size_t index) {
    const pt_band *out = job->out;
    uint64_t left = index % job->strips * STRIP, first = index / job->strips * job->rows_each;
    int64_t radius = job->radius, top = (int64_t)(out->top + first);
    int64_t end = top + (int64_t)pt_min(job->rows_each, out->rows - first);
    column_totals columns = {.left = (int64_t)left - radius,
                             .count =
                                 (int64_t)pt_min(STRIP, out->format.width - left) + 2 * radius};
    for (int64_t y = top - radius; y < top + radius; y++)
        add_row(&columns, job->levels, y, true);
    for (int64_t y = top; y < end; y++) {
        add_row(&columns, job->levels, y + radius, true);
        slide_along(job, &columns, (uint64_t)y);
        add_row(&columns, job->levels, y - radius, false);
    }
}
PT_VECTORIZE(do_tile, (const windows_job *job, size_t index), (job, index))

static void tile_task(void *user, size_t index, unsigned worker) {
    (void)worker;
    do_tile(user, index);
}

static void launch(pt_queue *queue, const windows_job *job) {
    const pt_band *out = job->out;
    const pt_program *program = &pt_program_threshold_windows;
    uint64_t width = out->format.width, stretch = pt_max((uint64_t)job->radius, 8);
    pt_buffer *columns = pt_buffer_new(queue, width * out->rows * 2 * sizeof(uint64_t));
    pt_grid down = pt_grid_for(queue, pt_divide_up(out->rows, stretch) * width);
    PT_LAUNCH(queue, pt_kernel_get(queue, program, "window_columns", NULL, NULL), down,
              PT_BAND(job->levels), PT_BUFFER(columns), PT_VALUE(uint64_t, job->levels->top),
              PT_VALUE(uint64_t, out->top), PT_VALUE(uint64_t, out->rows),
              PT_VALUE(uint64_t, out->format.height), PT_VALUE(uint32_t, width),
              PT_VALUE(int32_t, job->radius), PT_VALUE(uint32_t, stretch));
    pt_band own_rows = pt_band_slice(job->levels, out->top, out->rows);
    pt_sauvola rule = job->rule ? *job->rule : (pt_sauvola){0};
    pt_grid across = pt_grid_for(queue, pt_divide_up(width, stretch) * out->rows);
    PT_LAUNCH(queue, pt_kernel_get(queue, program, "window_rows", NULL, NULL), across,
              PT_BAND(&own_rows), PT_BAND(out), PT_BUFFER(columns), PT_VALUE(uint64_t, out->rows),
              PT_VALUE(uint32_t, width), PT_VALUE(int32_t, job->radius),
              PT_VALUE(uint32_t, stretch), PT_VALUE(uint32_t, !job->rule), PT_STRUCT(&rule));
    pt_buffer_free(queue, &columns);
}

static void run(pt_queue *queue, windows_job *job) {
    if (pt_queue_failed(queue))
        return;
    if (pt_queue_device(queue)) {
        launch(queue, job);
        return;
    }
    job->strips = pt_divide_up(job->out->format.width, STRIP);
    job->rows_each = pt_max(8 * (uint64_t)job->radius, 64);
    pt_parallel_for(pt_queue_context(queue),
                    job->strips * pt_divide_up(job->out->rows, job->rows_each), tile_task, job);
}

void threshold_smooth(pt_queue *queue, const pt_band *levels, const pt_band *means,
                      uint32_t radius) {
    run(queue, &(windows_job){levels, means, .radius = radius});
}

void threshold_sauvola(pt_queue *queue, const pt_band *levels, const pt_band *mask, uint32_t radius,
                       pt_sauvola rule) {
    run(queue, &(windows_job){levels, mask, radius, .rule = &rule});
}
