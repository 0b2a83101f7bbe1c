/* Deflate by general libraries, for those who ask for a level or for the smallest file. Both give
 * what pt_deflate does, within pt_deflate_bound, and return 0 on failure. */
#ifndef PT_IO_DEFLATE_LIBRARIES_H
#define PT_IO_DEFLATE_LIBRARIES_H

#include <pixtally/error.h>

#include "io/deflate/deflate.h"

enum { PT_LIBDEFLATE_BEST = 12 };

/* `is_predicted` makes it pass over short matches. */
size_t pt_deflate_by_zlib(uint8_t *to, const pt_deflate_input *input, int level, bool is_predicted,
                          pt_error **error);
size_t pt_deflate_by_libdeflate(uint8_t *to, const pt_deflate_input *input, int level,
                                pt_error **error);

#endif
