/* Comparing rows of two images that have one format. */
#ifndef PT_JOBS_COMPARE_ROWS_H
#define PT_JOBS_COMPARE_ROWS_H

#include "jobs/compare/compare.h"

typedef enum compare_mark {
    COMPARE_MARK_SAME,
    COMPARE_MARK_DIFFERENT,
    COMPARE_MARK_ANTIALIASED,
    COMPARE_MARK_IGNORED,
} compare_mark;

/* Telling anti-aliasing takes this many rows above and below, where the image has them. */
#define COMPARE_HALO 2

/* Packed rows from `top` on. */
typedef struct compare_bands {
    pt_format format;
    const uint8_t *pixels[COMPARE_SIDES];
    size_t pitch;
    uint64_t top;
} compare_bands;

static inline const uint8_t *compare_band_row(const compare_bands *bands, int side, uint64_t y) {
    return bands->pixels[side] + (y - bands->top) * bands->pitch;
}

/* Stores a compare_mark for each pixel of row `y`. The tally lacks `relative_squares`. */
compare_tally compare_row(const compare_rules *rules, const compare_bands *bands, uint64_t y,
                          uint8_t *marks);

void compare_tally_add(compare_tally *total, const compare_tally *part);

bool compare_is_antialiased(const compare_bands *bands, uint64_t x, uint64_t y);

#endif
