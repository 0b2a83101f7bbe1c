/* Whether an image is black and white: 8-bit grey with only 0 and 255. */
#ifndef PT_SCANS_PAGE_BILEVEL_H
#define PT_SCANS_PAGE_BILEVEL_H

#include <pixtally/plugin.h>

#include "primitives/histogram/histogram.h"

/* For the caller to fill with the step's input, and to free. NULL if the format rules it out. */
static inline pt_histogram *scan_bilevel_histogram(pt_step *step) {
    const pt_format *input = pt_step_input(step);
    return input->type == PT_U8 && input->channels == 1
               ? pt_histogram_new(pt_step_queue(step), input, NULL)
               : NULL;
}

static inline bool scan_is_bilevel(pt_step *step, pt_histogram *histogram) {
    uint64_t counts[UINT8_MAX + 1];
    return histogram &&
           pt_buffer_read(pt_step_queue(step), pt_histogram_counts(histogram), 0, counts,
                          sizeof counts) &&
           counts[0] + counts[UINT8_MAX] ==
               pt_step_input(step)->width * pt_step_input(step)->height;
}

#endif
