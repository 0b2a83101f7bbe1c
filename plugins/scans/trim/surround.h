/* A scanner's black around a page. Straightening the page tilts it, so it is no even border. */
#ifndef PT_SCANS_TRIM_SURROUND_H
#define PT_SCANS_TRIM_SURROUND_H

#include "scans/page/clusters.h"
#include "scans/trim/rim.h"

typedef struct trim_surround {
    bool is_found;
    bool is_tilted; /* it lies around a sheet whose edges are straight, but not level */
    scan_box blank; /* if it lies around a sheet: pixels that it leaves free. Otherwise empty. */
} trim_surround;

/* Clears its cells among the black `marks` of a black and white page, but not what runs into it.
 * Black with writing in it is no surround. `dust` is in pixels. */
trim_surround trim_clear_surround(const pt_cells *cells, pt_cell_marks *marks, uint64_t dust,
                                  pt_error **error);

#endif
