#include <pixtally/host.h>

#include "detect/search/pyramid.h"

bool pt_search_goes_on(pt_queue *queue, const pt_search *search) {
    if (search->go_on && !search->go_on(search->user))
        pt_fail(pt_queue_error(queue), PT_ERROR_CANCELLED, "cancelled");
    return !pt_queue_failed(queue);
}

static void search_read_back(pt_queue *queue, const pt_pyramid *pyramid, const pt_band *luma,
                             pt_boxes *found) {
    uint8_t *pixels = pt_alloc(pyramid->width, pyramid->height, pt_queue_error(queue));
    if (pixels && pt_band_read(queue, luma, pixels, pyramid->width))
        pt_search_host(queue, pyramid, pixels, pyramid->width, found);
    pt_free(pixels);
}

pt_boxes pt_detect(pt_queue *queue, const pt_detector *detector, const pt_search *search,
                   const pt_band *luma) {
    pt_boxes found = {0};
    pt_error **error = pt_queue_error(queue);
    const pt_device_info *device = pt_queue_device(queue);
    pt_pyramid pyramid = {.detector = detector,
                          .search = search,
                          .width = (uint32_t)luma->format.width,
                          .height = (uint32_t)luma->format.height};
    if (!pt_queue_failed(queue) && pt_pyramid_plan(&pyramid, error) && pyramid.layer_count) {
        if (!device)
            pt_search_host(queue, &pyramid, pt_band_row(luma, 0), luma->pitch, &found);
        else if (pt_device_can_search(device, detector))
            pt_search_device(queue, &pyramid, luma, &found);
        else
            search_read_back(queue, &pyramid, luma, &found);
    }
    pt_free(pyramid.layers);
    if (!pt_queue_failed(queue) && search->min_neighbors)
        pt_boxes_group(&found, search->min_neighbors, error);
    if (pt_queue_failed(queue))
        pt_boxes_free(&found);
    pt_boxes_finish(&found, pyramid.width, pyramid.height);
    return found;
}
