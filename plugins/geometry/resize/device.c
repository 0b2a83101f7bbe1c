/* Launching kernels/resize.cl. */
#include <pixtally/kernel.h>

#include "base/sizes.h"
#include "geometry/resize/back_ends.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_resize;

/* A work-item's rows share the input's rows that they read. */
static uint32_t item_rows(const pt_resize_work *work) {
    return work->strip_width ? 2 : 4;
}

static pt_kernel *kernel_for(pt_queue *queue, const pt_resize_work *work, const char *name) {
    return pt_kernel_get(queue, &pt_program_resize, name, NULL, "-DROWS=%u -DPT_WIDE=%u",
                         item_rows(work), work->method == PT_RESIZE_REAL && work->mixing.is_wide);
}

static pt_grid grid_for(pt_queue *queue, uint64_t units, uint64_t rows, uint64_t rows_each) {
    return pt_grid_for(queue, units * pt_divide_up(rows, rows_each));
}

void pt_resize_launch_down(pt_queue *queue, const pt_resize_work *work) {
    const pt_resize_part *part = &work->part;
    bool is_plain = work->mixing.weighing == PT_MIX_PLAIN;
    const char *name = work->method == PT_RESIZE_FIXED   ? "down_fixed"
                       : !is_plain                       ? "down_weighed"
                       : work->mixing.type == PT_MIX_F32 ? "down_floats"
                                                         : "down_plain";
    uint64_t units =
        pt_divide_up((uint64_t)(part->right - part->left) * part->planes, is_plain ? 4 : 1);
    for (size_t set = 0; set < pt_resize_sum_sets(work); set++)
        PT_LAUNCH(queue, kernel_for(queue, work, name),
                  grid_for(queue, units, part->rows, item_rows(work)), PT_BAND(work->input),
                  PT_BAND(&work->sums[set]), PT_BUFFER(work->down[set].buffer), PT_STRUCT(part),
                  PT_STRUCT(&work->mixing), PT_VALUE(uint32_t, units));
}

static const pt_band *if_made(const pt_band *band) {
    return band->buffer ? band : NULL;
}

static void launch_with_output(pt_queue *queue, const pt_resize_work *work, const char *name,
                               pt_grid grid, uint64_t units) {
    PT_LAUNCH(queue, kernel_for(queue, work, name), grid, PT_BAND(work->input),
              PT_BAND(if_made(&work->sums[PT_BY_KERNEL])), PT_BAND(if_made(&work->sums[PT_UNDER])),
              PT_BAND(work->output), PT_BUFFER(work->across[PT_BY_KERNEL].buffer),
              PT_BUFFER(work->down[PT_BY_KERNEL].buffer), PT_BUFFER(work->across[PT_UNDER].buffer),
              PT_BUFFER(work->down[PT_UNDER].buffer), PT_STRUCT(&work->part),
              PT_STRUCT(&work->mixing), PT_VALUE(uint32_t, units));
}

void pt_resize_launch_across(pt_queue *queue, const pt_resize_work *work) {
    const pt_format *format = &work->output->format;
    bool by_samples = work->method != PT_RESIZE_PICKS && work->mixing.weighing == PT_MIX_PLAIN;
    const char *name = work->method == PT_RESIZE_PICKS   ? "pick_nearest"
                       : work->method == PT_RESIZE_FIXED ? "across_fixed"
                       : by_samples                      ? "across_plain"
                                                         : "across_weighed";
    uint64_t units = format->width * (by_samples ? format->channels : 1);
    launch_with_output(queue, work, name,
                       grid_for(queue, units, work->part.rows, by_samples ? item_rows(work) : 1),
                       units);
}

uint32_t pt_resize_strip_width(const pt_device_info *device, const pt_resize_work *work,
                               const pt_resize_axis *across, uint64_t taps) {
    if (!device || work->method != PT_RESIZE_REAL || work->mixing.type != PT_MIX_F32 ||
        work->mixing.weighing != PT_MIX_PLAIN)
        return 0;
    /* The first sample is rounded down to a multiple of four. */
    uint64_t pixels = (4 * device->group_size - 3) / work->part.planes;
    /* Neighbouring strips both sum the columns that they share, which must be few. */
    return pixels < 4 * taps
               ? 0
               : (uint32_t)fmin((double)(pixels - taps - 1) / across->scale, (double)pixels);
}

void pt_resize_launch_both(pt_queue *queue, const pt_resize_work *work) {
    size_t groups = pt_divide_up(work->output->format.width, work->strip_width) *
                    pt_divide_up(work->part.rows, item_rows(work));
    launch_with_output(queue, work, "floats_at_once",
                       (pt_grid){{groups}, {pt_queue_device(queue)->group_size}},
                       work->strip_width);
}
