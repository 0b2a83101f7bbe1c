/* What `detect` and `redact` have in common: the parameters of a search, and its passes. */
#ifndef PT_DETECT_FINDER_H
#define PT_DETECT_FINDER_H

#include <pixtally/plugin.h>

#include "detect/faces/faces.h"

extern const char *const pt_finder_models[];
extern const char *const pt_finder_model_titles[];
extern const pt_param pt_finder_scale_factor, pt_finder_min_neighbors, pt_finder_min_size,
    pt_finder_max_size;

#define PT_FINDER_MODEL_PARAM(default_model)                                                       \
    {                                                                                              \
        .size = sizeof(pt_param), .key = "model", .title = "Look for",                             \
        .help = "A Haar or LBP cascade in OpenCV's XML, by its short name or its path; or faces, " \
                "a wider search for tilted, turned and dim faces.",                                \
        .placeholder = "FILE|NAME", .type = PT_PARAM_TEXT, .default_value = (default_model),       \
        .choices = pt_finder_models, .choice_titles = pt_finder_model_titles,                      \
        .layer_help =                                                                              \
            "What to cover. An expert setting takes the XML file of a detector for OpenCV.",       \
    }

#define PT_FINDER_PARAMS                                                                           \
    &pt_finder_scale_factor, &pt_finder_min_neighbors, &pt_finder_min_size, &pt_finder_max_size

/* The model of a filter. */
typedef struct pt_finder {
    const pt_detector *named; /* NULL for `faces` */
    pt_faces faces;
} pt_finder;

/* `finder` starts as zeros, and the caller closes it even after a failure. */
bool pt_finder_open(pt_finder *finder, const pt_filter *filter, pt_error **error);
void pt_finder_close(pt_finder *finder);

pt_digest pt_finder_digest(const pt_finder *finder);
pt_search pt_finder_search(const pt_filter *filter);
void pt_finder_list(void (*found)(void *user, const char *name, const char *detail), void *user);

/* Plans one pass for the luma, after one for the level of white if that is unknown. */
bool pt_finder_plan(const pt_finder *finder, const pt_filter *filter, const pt_format *input,
                    pt_plan *plan, pt_error **error);

/* The search of one frame. It starts as zeros. */
typedef struct pt_finding {
    const pt_finder *finder;
    double white; /* 0 until it is known */
    pt_buffer *white_totals;
    pt_band luma;
    uint64_t admitted, reserved; /* bytes of the memory budget */
} pt_finding;

/* Refuses a frame whose search would not fit the memory budget. */
void pt_finding_begin(pt_finding *finding, const pt_finder *finder, pt_step *step);
void pt_finding_add(pt_finding *finding, pt_step *step, const pt_band *input);

/* True once the luma is whole. */
bool pt_finding_end_pass(pt_finding *finding, pt_step *step);

/* Call it once, as it may change the luma. The caller frees the boxes. */
pt_boxes pt_finding_search(const pt_finding *finding, pt_step *step);

/* Frees the luma. It may be called again. */
void pt_finding_end(pt_finding *finding, pt_step *step);

#endif
