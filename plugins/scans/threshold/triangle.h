#ifndef PT_SCANS_THRESHOLD_TRIANGLE_H
#define PT_SCANS_THRESHOLD_TRIANGLE_H

#include <stdint.h>

/* Zack's triangle method: the bin that lies farthest below the line from the histogram's peak to
 * the end of its longer tail. The histogram has two levels or more. Pure. */
uint32_t threshold_triangle_bin(const uint64_t *counts, uint32_t bins);

#endif
