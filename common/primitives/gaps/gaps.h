/* Leaving out no-data, masked and transparent samples. shared/gaps.h has the rules. */
#ifndef PT_PRIMITIVES_GAPS_H
#define PT_PRIMITIVES_GAPS_H

#include <pixtally/descriptor.h>
#include <pixtally/meaning.h>

#include "shared/gaps.h"

extern const pt_param pt_gaps_nodata_param;

/* Every valid sample weighs 1. `meaning` may be NULL, and a no-data value that no sample can have
 * is ignored. */
pt_gaps pt_gaps_of(const pt_format *format, const pt_meaning *meaning);

/* Makes colours weigh as much as their alpha. */
void pt_gaps_weigh_by_alpha(pt_gaps *gaps, pt_type type);

static inline bool pt_gaps_are_possible(const pt_gaps *gaps) {
    return gaps->flags & (PT_GAPS_NODATA | PT_GAPS_ALPHA);
}

/* The next four work on packed pixels in host memory, with samples of `bytes` each. */

/* Stores a weight for each sample. */
void pt_gaps_weigh(const pt_gaps *gaps, size_t bytes, void *weights, const void *row,
                   size_t pixels);

/* Turns results into the samples to store, given a status for each. */
void pt_gaps_settle(const pt_gaps *gaps, size_t bytes, void *row, const uint8_t *statuses,
                    size_t pixels);

/* Whether any one sample has the no-data value, whatever the rest of its pixel has. */
bool pt_gaps_find_nodata(const pt_gaps *gaps, size_t bytes, const void *samples, size_t count);

/* Whether the last channel of every pixel has these bits. */
bool pt_gaps_alpha_is(const pt_gaps *gaps, size_t bytes, const void *row, size_t pixels,
                      uint64_t alpha);

/* False if the band is known to be opaque and without no-data. A device's band is not searched, as
 * the answer would have to be waited for. */
bool pt_gaps_may_lie_in(pt_queue *queue, const pt_gaps *gaps, const pt_band *band);

/* Copies `input` with zeros for what is missing, and for pixels where `mask`, of one byte each, is
 * 0. `zeroed` may lack the last channel. `missing` has bytes for the same samples, and gets 1 for
 * those and 0 for the rest. It and `mask` may be NULL. The rules of queue.h apply. */
void pt_gaps_zero(pt_queue *queue, const pt_gaps *gaps, const pt_band *input, const pt_band *mask,
                  const pt_band *zeroed, const pt_band *missing);

#endif
