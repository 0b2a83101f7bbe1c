/* The two passes of resizing, on the CPU and on a device. The rules of queue.h apply. */
#ifndef PT_GEOMETRY_RESIZE_BACK_ENDS_H
#define PT_GEOMETRY_RESIZE_BACK_ENDS_H

#include "geometry/resize/taps.h"

/* Where there may be gaps, a second set of taps gives the mean of what lies under each result. */
enum { PT_BY_KERNEL, PT_UNDER, PT_TAP_SETS };

typedef enum pt_resize_method {
    PT_RESIZE_PICKS, /* copies the nearest pixel */
    PT_RESIZE_FIXED, /* bytes without alpha or gaps, in fixed point */
    PT_RESIZE_REAL,
} pt_resize_method;

typedef struct pt_resize_work {
    pt_resize_method method;
    pt_mixing mixing;
    pt_taps across[PT_TAP_SETS], down[PT_TAP_SETS];
    pt_resize_part part;
    const pt_band *input, *output;
    /* The column sums for the part's rows, as wide as the input and with a channel for each plane.
     * The CPU needs them for PT_RESIZE_REAL only. */
    pt_band sums[PT_TAP_SETS];
    uint32_t strip_width; /* if not 0, a device does both passes at once, without `sums` */
} pt_resize_work;

static inline size_t pt_resize_sum_sets(const pt_resize_work *work) {
    return work->mixing.weighing == PT_MIX_GAPS ? PT_TAP_SETS : 1;
}

/* A pass down adds the taps that lie in the input's band, and starts from 0 where none came before.
 * A pass across makes the output from finished sums. */
void pt_resize_launch_down(pt_queue *queue, const pt_resize_work *work);
void pt_resize_launch_across(pt_queue *queue, const pt_resize_work *work);
void pt_resize_down_floats(pt_queue *queue, const pt_resize_work *work);
void pt_resize_across_floats(pt_queue *queue, const pt_resize_work *work);
void pt_resize_down_doubles(pt_queue *queue, const pt_resize_work *work);
void pt_resize_across_doubles(pt_queue *queue, const pt_resize_work *work);

/* How many results side by side a work-group can make in one launch; 0 if the work does not suit.
 */
uint32_t pt_resize_strip_width(const pt_device_info *device, const pt_resize_work *work,
                               const pt_resize_axis *across, uint64_t taps);
void pt_resize_launch_both(pt_queue *queue, const pt_resize_work *work);

/* These two do all the work on the CPU. */
void pt_resize_fixed(pt_queue *queue, const pt_resize_work *work);
void pt_resize_pick(pt_queue *queue, const pt_resize_work *work);

#endif
