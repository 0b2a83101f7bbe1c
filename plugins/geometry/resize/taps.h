/* Which input pixels make each result along one axis, and what they weigh. */
#ifndef PT_GEOMETRY_RESIZE_TAPS_H
#define PT_GEOMETRY_RESIZE_TAPS_H

#include <pixtally/queue.h>

#include "shared/resize.h"

typedef enum pt_resize_kernel {
    PT_RESIZE_LANCZOS3,
    PT_RESIZE_CUBIC,
    PT_RESIZE_LINEAR,
    PT_RESIZE_AREA,
    PT_RESIZE_NEAREST,
} pt_resize_kernel;

/* Result i covers the input from `start + i * scale` on. */
typedef struct pt_resize_axis {
    uint64_t input_length, length;
    double start, scale;
} pt_resize_axis;

/* Whether each result covers exactly one pixel. Pure, as are the next two. */
bool pt_resize_axis_copies(const pt_resize_axis *axis);

/* The pixels that a result may need. */
pt_tap_span pt_resize_reach(const pt_resize_axis *axis, pt_resize_kernel kernel, uint64_t index);

/* An even number that no result's taps exceed. */
uint64_t pt_resize_most_taps(const pt_resize_axis *axis, pt_resize_kernel kernel);

typedef struct pt_tap_request {
    pt_resize_axis axis;
    pt_resize_kernel kernel;
    pt_type weights; /* PT_F32, PT_F64, or PT_I16 for fixed point */
} pt_tap_request;

/* The size of the table. Pure. */
uint64_t pt_tap_bytes(const pt_tap_request *request);

/* A batch has few different sizes, and on a GPU a table takes longer to make than to use. So the
 * first tables that a filter needs are kept for its later frames. Starts zeroed; thread-safe. */
#define PT_KEPT_TAP_TABLES 32
typedef struct pt_tap_cache {
    struct pt_made_taps *_Atomic kept[PT_KEPT_TAP_TABLES];
} pt_tap_cache;

void pt_tap_cache_clear(pt_tap_cache *cache);

typedef struct pt_taps {
    const pt_tap_table *table;
    const pt_buffer *buffer; /* the same on the queue's device, if it has one */
    /* These hold the two if no cache does. */
    struct pt_made_taps *own;
    pt_buffer *own_buffer;
} pt_taps;

/* The rules of queue.h apply. Clear the result before the cache. */
pt_taps pt_taps_get(pt_queue *queue, pt_tap_cache *cache, const pt_tap_request *request);
void pt_taps_clear(pt_queue *queue, pt_taps *taps);

static inline uint64_t pt_tap_end(pt_tap_span span) {
    return (uint64_t)span.first + span.count;
}

#endif
