/* Reads a Haar or LBP model, and searches a small picture with any that is accepted. */
#include "detect/search/detect.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void search_noise(const pt_detector *detector) {
    pt_context *context = pt_context_new(NULL);
    pt_queue *queue = NULL;
    if (context && pt_context_set(context, "device", "cpu", NULL) &&
        pt_context_set(context, "threads", "1", NULL))
        queue = pt_queue_open(context, NULL);
    if (queue) {
        pt_format format =
            pt_format_make(detector->model.width * 2 + 5, detector->model.height * 2 + 3, 1, PT_U8);
        pt_band luma = pt_band_new(queue, &format, 0, format.height);
        uint8_t *pixels = pt_buffer_host(luma.buffer);
        for (uint32_t i = 0; pixels && i < luma.pitch * luma.rows; i++)
            pixels[i] = (uint8_t)(i * i * 2654435761U >> 24);
        pt_search search = {.scale_factor = 2, .min_neighbors = 1};
        pt_boxes boxes = pt_detect(queue, detector, &search, &luma);
        pt_boxes_free(&boxes);
        pt_buffer_free(queue, &luma.buffer);
        pt_queue_close(&queue);
    }
    pt_context_free(&context);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const pt_detector *detector = pt_detector_open((const char *)data, size, NULL);
    if (detector)
        search_noise(detector);
    pt_detector_release(detector);
    return 0;
}
