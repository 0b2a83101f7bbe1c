/* Changes to rows on their way from a codec. Each adapter takes over `rows`, also on failure, and
 * updates `format`. */
#ifndef PT_IO_ADAPTERS_H
#define PT_IO_ADAPTERS_H

#include "io/codec.h"

pt_rows *pt_rows_as_rgb(pt_context *context, pt_rows *rows, pt_page *page, pt_error **error);

/* Applies an EXIF orientation from 2 to 8. */
pt_rows *pt_rows_upright(pt_context *context, pt_rows *rows, pt_format *format,
                         uint32_t orientation, pt_error **error);

#endif
