/* The two tones of a page, and for each the pixels that would be ink if the other were the paper.
 * The rules of queue.h apply. */
#ifndef PT_PLUGINS_OBJECTS_PAGE_H
#define PT_PLUGINS_OBJECTS_PAGE_H

#include <pixtally/plugin.h>

#include "objects/regions/bits.h"
#include "primitives/threshold/threshold.h"

enum { PT_DARK_TONE, PT_LIGHT_TONE };

typedef struct pt_page_tone {
    uint64_t pixels;
    bool is_even;       /* nearly all of them are close to their commonest luma */
    float above, level; /* that luma is above the first, and at most the second */
    float limit;        /* luma up to this far towards the other tone is not ink on this one */
    bool has_color;     /* once a pixel with that luma has been seen */
    uint8_t color[4 * sizeof(uint64_t)];
    pt_bits ink;
} pt_page_tone;

typedef struct pt_page {
    pt_step *step;
    pt_threshold *classes;
    pt_page_tone tones[2];
} pt_page;

/* For a page whose classes are known. False if it has only one tone. */
bool pt_page_find_tones(pt_page *page);

/* Takes each band of one more pass, and the same as pt_narrow makes it. */
void pt_page_add(pt_page *page, const pt_band *band, const pt_band *narrowed);

void pt_page_close(pt_page *page);

#endif
