/* Taking a row of windows through a cascade on the CPU, many windows a vector. */
#ifndef PT_DETECT_WINDOWS_H
#define PT_DETECT_WINDOWS_H

#include "detect/search/detect.h"

/* Up to PT_HOST_WORD windows side by side. Vectors read up to two words of windows from each
 * corner, whatever the count. */
typedef struct pt_window_row {
    const pt_detector *detector;
    const pt_table_layout *layout;
    const pt_host_node *nodes;
    float flat_from;
    const uint32_t *sums, *squares; /* at the first window */
    uint32_t count;
    float factors[2 * PT_HOST_WORD]; /* scratch */
} pt_window_row;

/* Returns a bit for each accepted window. `skip` says whether the scan skips the first window, and
 * is then set for the one after the last. */
typedef uint64_t (*pt_window_test)(pt_window_row *row, uint8_t *skip);

/* The one for this processor. */
pt_window_test pt_window_test_choose(void);

#endif
