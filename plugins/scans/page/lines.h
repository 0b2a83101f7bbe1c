/* Finding the angle along which the row sums of a page's ink are sharpest. */
#ifndef PT_SCANS_PAGE_LINES_H
#define PT_SCANS_PAGE_LINES_H

#include <pixtally/context.h>

#include "scans/page/page.h"

typedef struct scan_lines {
    double tilt; /* clockwise, to a hundredth of a degree */
    /* How many times sharper the sums are than at most angles: 4 to 12 for handwriting, far more
     * for print, and seldom 3 for a photograph. 0 if no angle is best. */
    double prominence;
} scan_lines;

/* Looks a little past `reach` degrees, and past 15 at least. */
scan_lines scan_find_lines(pt_context *context, const scan_page *page, double reach,
                           pt_error **error);

#endif
