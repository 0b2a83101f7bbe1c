/* Otsu's threshold parts a page's darkest content from all the rest. Beside a picture, a border or
 * black type, faint writing would go with the paper, so it is deepened first. */
#ifndef PT_SCANS_PAGE_FAINT_H
#define PT_SCANS_PAGE_FAINT_H

#include "scans/page/page.h"

/* A new plane with the factor by which each cell's distance to white must grow. It has no values
 * if no writing needs that. `bare` is from scan_find_bare_paper. Stores whether there are
 * faint marks that are surely writing. */
pt_plane scan_find_faint_gains(const scan_page *page, pt_plane bare, bool *is_distinct,
                               pt_error **error);

#endif
