/* What `detect` and `redact` have in common: the parameters of a search, and its first pass. */
#ifndef PT_DETECT_FINDER_H
#define PT_DETECT_FINDER_H

#include <pixtally/plugin.h>

#include "detect/search/detect.h"

extern const pt_param pt_finder_model, pt_finder_scale_factor, pt_finder_min_neighbors,
    pt_finder_min_size, pt_finder_max_size;

#define PT_FINDER_PARAMS                                                                           \
    &pt_finder_model, &pt_finder_scale_factor, &pt_finder_min_neighbors, &pt_finder_min_size,      \
        &pt_finder_max_size

/* For a descriptor. What is prepared is a pt_detector. */
bool pt_finder_prepare(const pt_filter *filter, void **prepared, pt_error **error);
void pt_finder_release(void *prepared);
bool pt_finder_plan(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                    pt_error **error);

pt_search pt_finder_search(const pt_filter *filter);

/* Adds a band to `luma`, which starts as zeros and whose buffer the caller frees. */
void pt_finder_gather(pt_step *step, pt_band *luma, const pt_band *input);

/* The caller frees the boxes. */
pt_boxes pt_finder_run(pt_step *step, const pt_band *luma);

#endif
