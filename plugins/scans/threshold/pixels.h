/* What `threshold` does pixel by pixel. `tones` says which pixels count. The rules of queue.h
 * apply. */
#ifndef PT_SCANS_THRESHOLD_PIXELS_H
#define PT_SCANS_THRESHOLD_PIXELS_H

#include "primitives/tones/tones.h"
#include "shared/threshold.h"

/* Marks the luma above the threshold with 255, or else the rest. */
void threshold_mark(const pt_tones *tones, const pt_band *in, const pt_band *out, float threshold,
                    bool marks_dark);

/* The format of an image of the words of shared/threshold.h. Pure. */
pt_format threshold_levels_format(const pt_format *image);

void threshold_levels(const pt_tones *tones, const pt_band *in, const pt_band *out,
                      pt_level_scale scale);

#endif
