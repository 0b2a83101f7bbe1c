/* Changes to rows on their way from a codec. Each adapter takes over `rows`, also on failure, and
 * updates `format`. */
#ifndef PT_IO_ADAPTERS_H
#define PT_IO_ADAPTERS_H

#include "base/turned_copy.h"
#include "io/codec.h"

/* CMYK becomes sRGB by the page's profile, which is then taken from it. Without one that can be
 * used, each colour is what its ink and black leave of white. */
pt_rows *pt_rows_as_rgb(pt_context *context, pt_rows *rows, pt_page *page, pt_error **error);

/* What an EXIF orientation asks to be done: the stored image is reversed, and then transposed. */
typedef struct pt_turn {
    bool transposed, reverse_columns, reverse_rows;
} pt_turn;

pt_turn pt_turn_of(uint32_t orientation);

/* The copy that makes the turned picture from its row `first` on, out of `columns` x `rows` stored
 * pixels. The caller sets where it goes. */
pt_turned_copy pt_turn_plan_copy(pt_turn turn, const uint8_t *stored, size_t pitch,
                                 size_t pixel_bytes, uint64_t columns, uint64_t rows,
                                 uint64_t first);

/* Applies an EXIF orientation from 2 to 8. */
pt_rows *pt_rows_upright(pt_context *context, pt_rows *rows, pt_format *format,
                         uint32_t orientation, pt_error **error);

#endif
