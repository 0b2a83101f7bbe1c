/* Comparing rows of two images that have one format. */
#ifndef PT_JOBS_COMPARE_ROWS_H
#define PT_JOBS_COMPARE_ROWS_H

#include <string.h>

#include "jobs/compare/compare.h"
#include "jobs/compare/samples.h"

typedef enum compare_mark {
    COMPARE_MARK_SAME,
    COMPARE_MARK_DIFFERENT,
    COMPARE_MARK_FORGIVEN,
    COMPARE_MARK_IGNORED,
    /* A whole row that only the actual image has, or only the expected one: */
    COMPARE_MARK_INSERTED,
    COMPARE_MARK_REMOVED,
} compare_mark;

/* Packed rows from `top` on, and a compare_mark for each of their pixels. */
typedef struct compare_bands {
    pt_format format;
    uint8_t *pixels[COMPARE_SIDES];
    uint8_t *marks;
    size_t pitch;
    uint64_t top;
} compare_bands;

static inline uint8_t *compare_band_row(const compare_bands *bands, int side, uint64_t y) {
    return bands->pixels[side] + (y - bands->top) * bands->pitch;
}

static inline uint8_t *compare_band_marks(const compare_bands *bands, uint64_t y) {
    return bands->marks + (y - bands->top) * bands->format.width;
}

/* The first such mark from `x` on, or `end`. */
static inline size_t compare_find_mark(const uint8_t *marks, size_t x, size_t end,
                                       compare_mark mark) {
    const uint8_t *found = memchr(marks + x, (int)mark, end - x);
    return found ? (size_t)(found - marks) : end;
}

/* Marks the pixels of row `y` that differ, among those marked as the same. The second completes the
 * tally, but for `relative_squares`, once any of them have been forgiven. */
compare_tally compare_row(double tolerance, const compare_bands *bands, uint64_t y);
void compare_finish_row(const compare_bands *bands, uint64_t y, bool forgave, compare_tally *tally);

void compare_tally_add(compare_tally *total, const compare_tally *part);
compare_box compare_box_around(compare_box a, compare_box b);

#endif
