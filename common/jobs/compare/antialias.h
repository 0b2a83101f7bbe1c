/* Telling the pixels along a smoothed edge from real changes. */
#ifndef PT_JOBS_COMPARE_ANTIALIAS_H
#define PT_JOBS_COMPARE_ANTIALIAS_H

#include "jobs/compare/rows.h"

/* Marks them as forgiven. It reads two rows above and below, where the image has them. */
bool compare_forgive_antialiasing(pt_context *context, const compare_bands *bands, uint64_t first,
                                  uint64_t end, pt_error **error);

#endif
