/* Whether two files make the same colours of the same samples. */
#ifndef PT_JOBS_COMPARE_COLORS_H
#define PT_JOBS_COMPARE_COLORS_H

#include "jobs/compare/compare.h"

/* Stores a reason, for g_free, if the colour descriptions of this page display differently. */
bool compare_color_descriptions(pt_reader *const *readers, uint64_t page, char **reason,
                                pt_error **error);

#endif
