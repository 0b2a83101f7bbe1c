/* The scales of a search, and the two back ends that go through them. */
#ifndef PT_DETECT_PYRAMID_H
#define PT_DETECT_PYRAMID_H

#include "detect/search/detect.h"

/* The image at one scale. It has at least one window. */
typedef struct pt_layer {
    float scale;
    uint32_t width, height;
    uint32_t step;
    uint32_t columns, rows; /* windows */
} pt_layer;

typedef struct pt_pyramid {
    const pt_detector *detector;
    const pt_search *search;
    uint32_t width, height; /* of the image */
    uint32_t layer_count;
    pt_layer *layers; /* the largest first */
} pt_pyramid;

/* The caller frees `layers`, even after a failure. */
bool pt_pyramid_plan(pt_pyramid *pyramid, pt_error **error);

/* The taps of `count` pixels from `first` on, along a side that shrinks from `from` to `to`. A tap
 * on the last pixel has no fraction. */
void pt_layer_taps(uint32_t from, uint32_t to, uint32_t first, uint32_t count, uint32_t *taps);

/* The pixels that so many windows cover, along one side. */
static inline uint32_t pt_layer_span(const pt_layer *layer, uint32_t windows, uint32_t window) {
    return (windows - 1) * layer->step + window;
}

/* A window's box in the image. */
pt_box pt_layer_box(const pt_layer *layer, const pt_model *model, uint32_t column, uint32_t row);

/* False, with an error on the queue, if the search is to stop. */
bool pt_search_goes_on(pt_queue *queue, const pt_search *search);

/* Both append the accepted windows in any order. 16 bytes past a row of `luma` may be read. */
void pt_search_host(pt_queue *queue, const pt_pyramid *pyramid, const uint8_t *luma, size_t pitch,
                    pt_boxes *found);
void pt_search_device(pt_queue *queue, const pt_pyramid *pyramid, const pt_band *luma,
                      pt_boxes *found);

/* Whether the model's tiles fit the device, and its arithmetic is exact there. */
bool pt_device_can_search(const pt_device_info *device, const pt_detector *detector);

#endif
