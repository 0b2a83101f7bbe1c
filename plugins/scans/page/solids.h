#ifndef PT_SCANS_PAGE_SOLIDS_H
#define PT_SCANS_PAGE_SOLIDS_H

#include "scans/page/page.h"

/* A new plane that is 0 where the background is neither paper nor stain, but a scanner's border,
 * heavy type or a picture, and 1 elsewhere. */
pt_plane scan_find_bare_paper(const scan_page *page, pt_error **error);

#endif
