/* Labelled plots of a table's columns over its first column. Pixels and PNG need cairo, which is
 * loaded on first use. */
#ifndef PIXTALLY_PLOT_H
#define PIXTALLY_PLOT_H

#include <pixtally/stream.h>

PT_BEGIN_DECLS

/* Used by one thread at a time. */
typedef struct pt_plot pt_plot;

/* The caller owns the result. The strings are copied. The x axis is named after the first column.
 */
PT_API pt_plot *pt_plot_new(const char *title, const char *y_label, pt_error **error);

/* Takes in a part of a table. Parts with one `series` label (a file's name, or NULL) join up. A
 * plot stays small: a long curve is kept as its extremes in over 1,000 steps, and more than 64
 * curves are drawn as their range and mean, with the first three. */
PT_API bool pt_plot_add(pt_plot *plot, const char *series, const pt_table *table, pt_error **error);

/* `codec` is "png" or "svg". The caller frees `*data` with pt_free. */
PT_API bool pt_plot_encode(const pt_plot *plot, const char *codec, void **data, size_t *bytes,
                           pt_error **error);

/* A rectangle of a picture of the plot. The caller sets `size`; grows at the end. */
typedef struct pt_plot_view {
    size_t size;
    uint32_t full_width, full_height;
    uint32_t left, top, width, height; /* at most PT_PLOT_MAX_SIDE each way */
    /* Translucent and without margins, so that a profile lines up with the image under it. */
    bool overlay;
} pt_plot_view;

#define PT_PLOT_MAX_SIDE 16384

/* Fills in packed pixels: premultiplied 0xAARRGGBB, as cairo has them. */
PT_API bool pt_plot_draw(const pt_plot *plot, const pt_plot_view *view, uint32_t *pixels,
                         pt_error **error);

/* Nulls the handle. */
PT_API void pt_plot_free(pt_plot **plot);

PT_END_DECLS

#endif
