#include "primitives/thumbnail/cells.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/launch_rows.h"
#include "primitives/narrow/narrow.h"

enum { MOST_SHIFT = 9 };
_Static_assert(PT_SPAN == 1 << MOST_SHIFT, "a span holds whole cells");

typedef struct visit {
    const pt_cells *cells;
    const pt_band *band;
    pt_cells_visitor visitor;
    void *user;
} visit;

static uint64_t cells_along(uint64_t pixels, uint32_t shift) {
    return pt_divide_up(pixels, (uint64_t)1 << shift);
}

uint32_t pt_cells_shift(const pt_format *format, uint64_t most_cells) {
    uint32_t shift = 0;
    while (shift < MOST_SHIFT &&
           cells_along(format->width, shift) * cells_along(format->height, shift) > most_cells)
        shift++;
    return shift;
}

pt_cells pt_cells_of(const pt_step *step, uint32_t shift) {
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    pt_format format = pt_narrow_format(pt_step_input(step));
    pt_histogram_options options = {.size = sizeof options,
                                    .planes = PT_PLANES_COLOR,
                                    .bins = 1,
                                    .high = 1,
                                    .has_nodata = meaning->flags & PT_MEANING_NODATA,
                                    .nodata = meaning->nodata};
    return (pt_cells){pt_tones_make(pt_step_queue(step), &format, &options), shift,
                      format.channels - format.alpha, cells_along(format.width, shift),
                      cells_along(format.height, shift)};
}

static uint64_t rows_of_cells(const pt_cells *cells, const pt_band *band) {
    return cells_along(band->top + band->rows, cells->shift) - (band->top >> cells->shift);
}

static void visit_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const visit *job = user;
    const pt_band *band = job->band;
    uint32_t shift = job->cells->shift;
    uint64_t above = band->top >> shift, width = band->format.width;
    uint64_t bottom = pt_min((above + end) << shift, band->top + band->rows);
    size_t pixel_bytes = pt_format_pixel_bytes(&band->format);
    pt_span span;
    for (uint64_t y = pt_max((above + first) << shift, band->top); y < bottom; y++) {
        const uint8_t *row = pt_band_row(band, y);
        for (size_t x = 0; x < width; x += PT_SPAN) {
            size_t count = pt_min(PT_SPAN, width - x);
            pt_span_load(&span, &job->cells->tones, row + x * pixel_bytes, NULL, count);
            job->visitor(job->user, &span, count, (y >> shift) * job->cells->across + (x >> shift),
                         y);
        }
    }
}

void pt_cells_visit(const pt_cells *cells, const pt_band *band, pt_cells_visitor visitor,
                    void *user) {
    pt_queue *queue = cells->tones.queue;
    if (!pt_queue_failed(queue))
        pt_parallel_ranges(pt_queue_context(queue), rows_of_cells(cells, band),
                           4 * pt_format_row_bytes(&band->format) << cells->shift, visit_rows,
                           &(visit){cells, band, visitor, user});
}

void pt_cells_launch(const pt_cells *cells, const pt_band *band, const pt_program *program,
                     const char *name, pt_argument setting, pt_buffer *results) {
    pt_queue *queue = cells->tones.queue;
    pt_grid grid = pt_grid_for(queue, rows_of_cells(cells, band) * cells->across);
    PT_LAUNCH(queue, pt_tones_kernel(&cells->tones, program, name, false, ""), grid, PT_BAND(band),
              PT_STRUCT(&cells->tones.rule), PT_VALUE(uint32_t, band->format.width),
              PT_VALUE(uint64_t, band->top), PT_VALUE(uint64_t, band->top + band->rows),
              PT_VALUE(uint32_t, cells->shift), setting, PT_BUFFER(results));
}
