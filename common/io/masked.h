/* A picture and its mask of valid pixels, delivered as one picture with alpha. */
#ifndef PT_IO_MASKED_H
#define PT_IO_MASKED_H

#include "io/codec.h"

/* Takes over both cursors, also on failure, and updates the page. `mask` is NULL after a failure to
 * open it. */
pt_rows *pt_rows_masked(pt_rows *rows, pt_page *page, pt_rows *mask, const pt_format *mask_format,
                        pt_error **error);

#endif
