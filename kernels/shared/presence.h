/* Which pixels of up to four channels are present: neither no-data nor fully transparent. */
#ifndef PT_SHARED_PRESENCE_H
#define PT_SHARED_PRESENCE_H

#include "shared/portable.h"

/* The masks have a bit for each channel. With all zeros, every pixel is present. */
typedef struct pt_presence {
    float nodata;
    uint32_t compared;  /* the channels that are compared with `nodata` */
    uint32_t needs_all; /* a pixel is missing only if all of those match, and not if any does */
    uint32_t has_alpha; /* the last channel is alpha */
} pt_presence;

PT_SHARED bool pt_presence_matters(pt_presence rule) {
    return rule.compared || rule.has_alpha;
}

PT_SHARED uint32_t pt_matches_nodata(pt_presence rule, float sample) {
    return (uint32_t)(sample == rule.nodata) |
           ((uint32_t)(sample != sample) & (uint32_t)(rule.nodata != rule.nodata));
}

/* `matches` has a bit for each channel that matches, and `last` is the last channel's sample. */
PT_SHARED uint32_t pt_pixel_is_present(pt_presence rule, uint32_t matches, float last) {
    matches &= rule.compared;
    uint32_t missing = (uint32_t)(matches != 0) &
                       ((uint32_t)(matches == rule.compared) | (uint32_t)(rule.needs_all == 0));
    return (missing | (rule.has_alpha & (uint32_t)(last == 0))) ^ 1;
}

#if defined(__OPENCL_VERSION__) && defined(SAMPLE)
static inline uint pt_present_at(pt_presence rule, global const SAMPLE *pixel, uint channels) {
    uint matches = 0;
    for (uint channel = 0; rule.compared >> channel; channel++)
        matches |= pt_matches_nodata(rule, pixel[channel]) << channel;
    return pt_pixel_is_present(rule, matches, pixel[channels - 1]);
}
#endif

#endif
