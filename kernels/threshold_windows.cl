/* Sliding windows, down and then across: see plugins/scans/threshold/windows.c. */
#include "shared/threshold.h"

static inline ulong2 totals_of(uint word) {
    return (ulong2)(pt_window_term(word), pt_window_square(word));
}

#define WORD_AT(y) (((global const uint *)ROW(in, pt_window_place(y, height) - in_top))[x])

/* A work-item slides down `stretch` rows of one column. */
kernel void window_columns(BAND(in), global ulong2 *columns, ulong in_top, ulong top, ulong rows,
                           ulong height, uint width, int radius, uint stretch) {
    ulong first = get_global_id(0) / width * stretch;
    uint x = get_global_id(0) % width;
    if (first >= rows)
        return;
    ulong2 totals = 0;
    for (long y = (long)(top + first) - radius; y < (long)(top + first) + radius; y++)
        totals += totals_of(WORD_AT(y));
    for (ulong row = first; row < min(first + stretch, rows); row++) {
        totals += totals_of(WORD_AT((long)(top + row) + radius));
        columns[row * width + x] = totals;
        totals -= totals_of(WORD_AT((long)(top + row) - radius));
    }
}

/* A work-item slides along `stretch` pixels of one row. `in` starts at the output's first row. */
kernel void window_rows(BAND(in), BAND(out), global const ulong2 *columns, ulong rows, uint width,
                        int radius, uint stretch, uint takes_means, pt_sauvola rule) {
    uint stretches = (width + stretch - 1) / stretch;
    ulong y = get_global_id(0) / stretches;
    int first = get_global_id(0) % stretches * stretch;
    if (y >= rows)
        return;
    columns += y * width;
    ulong2 totals = 0;
    for (int x = first - radius; x < first + radius; x++)
        totals += columns[pt_window_place(x, width)];
    for (int x = first; x < (int)min(first + stretch, width); x++) {
        uint word = ((global const uint *)ROW(in, y))[x];
        totals += columns[pt_window_place(x + radius, width)];
        if (takes_means)
            ((global uint *)ROW(out, y))[x] = pt_window_mean(word, totals.x);
        else
            ROW(out, y)[x] = pt_sauvola_mark(rule, word, totals.x, totals.y);
        totals -= columns[pt_window_place(x - radius, width)];
    }
}
