/* What the histogram filters share: the passes that find an image's range and count its levels. A
 * filter's state starts with a pt_survey. Levels here are those of the image's parts. */
#ifndef PT_PLUGINS_TONES_SURVEY_H
#define PT_PLUGINS_TONES_SURVEY_H

#include "tones/distribution.h"
#include "tones/lookup/lookup.h"
#include "tones/options.h"
#include "tones/parts.h"

typedef struct pt_part_curve {
    pt_histogram *histogram;
    pt_buffer *table; /* NULL leaves the part as it is */
} pt_part_curve;

typedef struct pt_survey {
    pt_queue *queue;
    pt_parts parts;
    pt_histogram_options options;
    bool pools_parts; /* in the first one's histogram, of which only percentiles are wanted */
    double shares[2]; /* of the levels, between which the bins must be fine */

    /* What a pass may be gathering: */
    bool seeks_origin;
    double ends[2]; /* for that, of the image's own samples */
    pt_buffer *range;
    pt_tones tones; /* for that, which pixels count */
    pt_histogram *overview;
    pt_part_curve *curves; /* one a part */

    /* What the passes have found: */
    double least, greatest; /* both 0 for no pixel */
    double inliers[2];
    uint32_t *starts; /* if the bins are not equal, as for pt_tones_use_cells */
    pt_tone_target target;

    pt_band mask;
    pt_buffer *reduced_mask;
    uint64_t reserved; /* of the memory budget */
} pt_survey;

/* For a plan that has its output's format. */
pt_parts pt_survey_parts(const pt_filter *filter, const pt_format *input, const pt_plan *plan);

/* Plans the passes that read the image, with their cost. */
void pt_survey_plan(const pt_parts *parts, const pt_format *input, uint32_t passes, pt_plan *plan);

/* Plans a last pass that puts new levels in, and what they mean. */
void pt_survey_plan_lookup(const pt_parts *parts, const pt_format *input, pt_plan *plan);

/* Adds a pass that takes so long a pixel on one core. */
void pt_survey_add_cost(const pt_format *input, double nanoseconds, pt_plan *plan);

/* For the step's input, as its options say; and for any other image. If the parts are scaled, the
 * first pass is then for their origin. */
void pt_survey_begin(pt_step *step, pt_survey *survey);
void pt_survey_set_up(pt_step *step, pt_survey *survey, const pt_parts *parts, pt_planes planes);
void pt_survey_close_origin(pt_survey *survey);

/* Fails the queue if tables of this size do not fit the memory budget. Call it once. */
bool pt_survey_claim(pt_survey *survey, uint64_t bytes, const char *advice);

/* A pass for the range of the finite levels from `low` to `high`. */
void pt_survey_open_range(pt_survey *survey, double low, double high);
void pt_survey_close_range(pt_survey *survey);

/* Also puts it into `options`, widened if it is a single value. */
void pt_survey_set_range(pt_survey *survey, double least, double greatest);

/* A pass for the distribution over all parts, which closing passes to pt_survey_take_levels. */
void pt_survey_open_overview(pt_survey *survey);
pt_distribution pt_survey_close_overview(pt_survey *survey);

/* Sets the range, the inliers and the target's two levels. */
void pt_survey_take_levels(pt_survey *survey, const pt_distribution *levels);

/* Once the range is found: says so if adding the change in luma will clamp the colours away. */
void pt_survey_note_wide_luma(pt_step *step, const pt_survey *survey);

/* For filters that want a bin for each integer value, or 65536 that suit the floats: how many
 * passes that takes, starting on them, and ending one, which says whether the counts are complete.
 */
uint32_t pt_survey_fine_passes(const pt_parts *parts);
void pt_survey_open_fine(pt_survey *survey);
bool pt_survey_close_fine(pt_survey *survey);

/* The lower and the upper end of such a bin. */
void pt_survey_bin_ends(const pt_survey *survey, uint32_t bin, double ends[2]);

/* Gets ready for a band of the step's input. Returns the mask's rows for it, valid until the next
 * call; NULL if there is none. */
const pt_band *pt_survey_next_band(pt_step *step, const pt_band *band);

/* Adds a band to whatever the pass is gathering. */
void pt_survey_add(pt_survey *survey, const pt_band *band, const pt_band *mask);

/* The mapper's `user` is the step's state. */
void pt_survey_map(pt_step *step, const pt_band *input, const pt_band *output,
                   pt_part_mapper mapper);

/* pt_lookup for a part of the current frame. */
void pt_survey_look_up(const pt_survey *survey, pt_tones tones, const pt_buffer *table,
                       const pt_band *in, const pt_band *mask, const pt_band *out);

void pt_survey_release(pt_survey *survey);

/* Callbacks for a descriptor. */
void pt_survey_accumulate(pt_step *step, const pt_band *input);
void pt_survey_apply(pt_step *step, const pt_band *input, const pt_band *output);
void pt_survey_end(pt_step *step);

#endif
