/* Reading the valid samples of any image, on the host. */
#ifndef PT_PLUGINS_TONES_SAMPLES_H
#define PT_PLUGINS_TONES_SAMPLES_H

#include <pixtally/histogram.h>

#include "primitives/convert/convert.h"

/* A band's rows in host memory: its own, or a copy of a device's. */
typedef struct pt_rows {
    uint8_t *pixels; /* NULL for no band, and once the queue has failed */
    size_t pitch;
    bool is_copy;
} pt_rows;

/* With `reads`, a copy starts as the band's pixels. */
pt_rows pt_rows_open(pt_queue *queue, const pt_band *band, bool reads);
void pt_rows_store(pt_queue *queue, const pt_rows *rows, const pt_band *band);
void pt_rows_close(pt_rows *rows);

/* `y` counts from the band's top. */
static inline uint8_t *pt_rows_at(const pt_rows *rows, size_t y) {
    return rows->pixels ? rows->pixels + y * rows->pitch : NULL;
}

/* Whether a colour sample is neither masked out, transparent, no-data nor NaN. The last two go by
 * the rule's groups of channels. `mask` may be NULL. */
static inline bool pt_sample_is_valid(const pt_conversion *rule, const void *row,
                                      const uint8_t *mask, size_t x, uint32_t channel) {
    size_t pixel = x * (rule->colors + rule->has_alpha);
    size_t first = pixel + (rule->group == 1 ? channel : 0);
    if ((mask && !mask[x]) ||
        (rule->has_alpha && pt_sample_load(row, rule->from, pixel + rule->colors) == 0))
        return false;
    for (uint32_t c = 0; rule->from >= PT_FIRST_FLOAT_TYPE && c < rule->group; c++)
        if (isnan(pt_sample_load(row, rule->from, first + c)))
            return false;
    return !pt_convert_is_nodata(rule, row, first);
}

/* Widens `ends`, the least and the greatest, to the finite valid samples of the first `channels`.
 */
void pt_samples_extend(pt_queue *queue, const pt_conversion *rule, uint32_t channels,
                       const pt_band *band, const pt_band *mask, double ends[2]);

/* Adds the valid samples to `counts`, which has the options' bins for each channel in turn. */
void pt_samples_count(pt_queue *queue, const pt_conversion *rule,
                      const pt_histogram_options *options, const pt_band *band, const pt_band *mask,
                      uint64_t *counts);

#endif
