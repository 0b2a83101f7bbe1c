/* What the histogram and lookup primitives share: which pixels count, and in which bins. */
#ifndef PT_PRIMITIVES_TONES_TONES_H
#define PT_PRIMITIVES_TONES_TONES_H

#include <pixtally/histogram.h>
#include <pixtally/kernel.h>
#include <pixtally/plugin.h>

#include "shared/tones.h"

typedef struct pt_tones {
    pt_queue *queue;
    pt_format format;
    pt_tone_rule rule;
    pt_buffer *edges; /* with a margin; or for PT_WITHIN_CELLS, the first bin of each cell */
    bool is_luma;
} pt_tones;

/* Levels fall into bins by pt_tone_position alone, which suits interpolation. On failure the rule
 * has no planes. */
pt_tones pt_tones_make(pt_queue *queue, const pt_format *format,
                       const pt_histogram_options *options);

/* Makes the bins exactly those of <pixtally/histogram.h>. The caller frees `edges`. */
void pt_tones_sharpen(pt_tones *tones, const pt_histogram_options *options);

/* In place of that, for PT_CELLS bins of floats: one a cell, or else those from `starts` on, as
 * pt_tone_bin_within_cell has them. The caller frees `edges`. */
void pt_tones_use_cells(pt_tones *tones, const uint32_t *starts);

/* The lower edge of a bin; `high` for the one past the last. */
double pt_tones_edge(const pt_histogram_options *options, uint32_t bin);

/* A value that no sample can have counts as none. */
void pt_tones_set_nodata(pt_tones *tones, bool has_nodata, double nodata);

/* The lowest level that a tone curve puts out: 0 for floats. */
double pt_tones_lowest(pt_type type);

/* Fails the queue unless the bands fit each other and the format. */
bool pt_tones_accept(const pt_tones *tones, const pt_band *band, const pt_band *mask);

/* A kernel of a program that includes parts/tone_pixels.cl. */
pt_kernel *pt_tones_kernel(const pt_tones *tones, const pt_program *program, const char *name,
                           bool has_mask, const char *options);

/* How many runs of parts/tone_pixels.cl cover so many pixels. */
uint32_t pt_tones_runs(const pt_format *format, uint64_t pixels);

/* The same rows of a mask, stored in `slice`; NULL for none. */
const pt_band *pt_mask_slice(const pt_band *mask, const pt_band *band, pt_band *slice);

/* The rows of the step's image "mask" that lie over `input`, as one byte a pixel: 0 where it is
 * black, transparent or no-data. False without a mask, or on failure. `*made` starts as NULL and
 * may receive a buffer, which the next call or the caller frees. */
bool pt_mask_read(pt_step *step, const pt_band *input, pt_band *mask, pt_buffer **made);

#endif
