/* A scanner's black around a page. Straightening the page tilts it, so it is no even border. */
#ifndef PT_SCANS_TRIM_SURROUND_H
#define PT_SCANS_TRIM_SURROUND_H

#include "scans/trim/rim.h"

/* Clears its cells among the black `marks` of a black and white page, but not what runs into it.
 * Black with writing in it is no surround. `dust` is in pixels. Returns whether there was any. */
bool trim_clear_surround(const pt_cells *cells, pt_cell_marks *marks, uint64_t dust,
                         pt_error **error);

#endif
