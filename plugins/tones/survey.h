/* What the histogram filters share: their common parameters, and the passes that find an image's
 * range and count its levels. A filter's state starts with a pt_survey. */
#ifndef PT_PLUGINS_TONES_SURVEY_H
#define PT_PLUGINS_TONES_SURVEY_H

#include <pixtally/plugin.h>

#include "primitives/histogram/histogram.h"

extern const pt_param pt_param_mask, pt_param_nodata, pt_param_across, pt_param_channels;

typedef struct pt_survey {
    pt_histogram_options options;
    pt_tones tones;          /* which pixels count, while the range is sought */
    pt_buffer *range;        /* in that pass */
    pt_histogram *histogram; /* in the next */
    double least, greatest;  /* the range found; both 0 for no pixel */
    pt_buffer *table;        /* for pt_survey_apply */
    pt_band mask;
    pt_buffer *reduced_mask;
} pt_survey;

/* Plans the passes that read the image, with their cost. */
void pt_survey_plan(const pt_format *input, bool finds_range, pt_plan *plan);

/* Plans a last pass that puts new levels in. */
void pt_survey_plan_lookup(const pt_format *input, pt_plan *plan);

/* Adds a pass that takes so long a pixel on one core. */
void pt_survey_add_cost(const pt_format *input, double nanoseconds, pt_plan *plan);

/* The planes that --channels asks for. */
pt_planes pt_survey_planes(const pt_filter *filter);

/* Sets `options` for so many bins, with levels outside the range clamped. */
void pt_survey_begin(pt_step *step, pt_survey *survey, pt_planes planes, uint32_t bins);

/* Starts on a pass for the range, after which pt_survey_close_range puts it into `options`, widened
 * if it is a single value. */
void pt_survey_open_range(pt_step *step, pt_survey *survey, const pt_format *format);
void pt_survey_close_range(pt_step *step, pt_survey *survey);

/* Once the range is found: says so if adding the change in luma will clamp the colours away. */
void pt_survey_note_wide_luma(pt_step *step, const pt_survey *survey);

/* Adds a band to the range or the histogram, whichever is under way. */
void pt_survey_add(pt_survey *survey, const pt_band *band, const pt_band *mask);

/* For filters that want each integer value, or 65536 bins over the range of floats: the first
 * starts on the passes, and the second ends one and says whether the counts are complete. */
void pt_survey_open_fine(pt_step *step, pt_survey *survey, const pt_format *format);
bool pt_survey_close_fine(pt_step *step, pt_survey *survey, const pt_format *format);

/* The mask's rows for a band, valid until the next call; NULL if there is none. */
const pt_band *pt_survey_mask(pt_step *step, const pt_band *band);

void pt_survey_release(pt_step *step, pt_survey *survey);

/* Callbacks for a descriptor. */
void pt_survey_accumulate(pt_step *step, const pt_band *input);
void pt_survey_apply(pt_step *step, const pt_band *input, const pt_band *output);
void pt_survey_end(pt_step *step);

#endif
