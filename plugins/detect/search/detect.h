/* Finding objects with a Haar or LBP cascade. The rules of queue.h apply. */
#ifndef PT_DETECT_DETECT_H
#define PT_DETECT_DETECT_H

#include <pixtally/queue.h>

#include "detect/search/boxes.h"
#include "detect/search/digest.h"
#include "detect/search/tables.h"
#include "shared/presence.h"

/* A model that is ready to run. Constant, so any number of threads may use it. */
typedef struct pt_detector {
    pt_digest digest; /* of the file */
    pt_model model;
    pt_host_tables host;
    pt_device_tables device;
} pt_detector;

/* From the text of a model. The last few detectors are kept, and shared if the same text comes
 * again. The caller releases the result. Both are thread-safe. */
const pt_detector *pt_detector_open(const char *bytes, size_t size, pt_error **error);
void pt_detector_release(const pt_detector *detector);

/* Positions are multiplied in float32, and taps have 24 bits for them. */
#define PT_MAX_SEARCH_SIDE ((uint64_t)1 << 23)

typedef struct pt_search {
    double scale_factor; /* above 1 */
    uint32_t min_neighbors;
    uint32_t min_size[2];
    uint32_t max_size[2]; /* 0: the image's */
    /* A Haar model ignores windows whose standard deviation is no more; 0 is OpenCV's 10. */
    uint32_t flat_deviation;
    /* The most pixels of the pyramid that a device holds at a time; 0 suits the device. */
    uint64_t batch_pixels;
    /* Asked now and then, on the caller's thread, unless NULL. */
    bool (*go_on)(void *user);
    void *user;
} pt_search;

/* Writes the 8-bit luma of `input` to the same rows of `luma`. Missing pixels are black. */
void pt_detect_luma(pt_queue *queue, const pt_band *luma, const pt_band *input, double white,
                    pt_presence presence);

/* Searches a whole 8-bit image that came from pt_band_new or pt_alloc, and waits for the result.
 * The boxes are grouped, clipped and sorted; the caller frees them. */
pt_boxes pt_detect(pt_queue *queue, const pt_detector *detector, const pt_search *search,
                   const pt_band *luma);

/* How many windows a search looks at, roughly. Pure. */
double pt_detect_windows(const pt_model *model, const pt_search *search, uint64_t width,
                         uint64_t height);

#endif
