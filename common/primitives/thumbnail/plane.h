/* Small images of floats in host memory. Every processor computes the same bits from them.
 *
 * A function that cannot allocate stores an error and returns a plane without values. The others
 * then do nothing with it, so a caller may check once, before it reads values. */
#ifndef PT_PRIMITIVES_THUMBNAIL_PLANE_H
#define PT_PRIMITIVES_THUMBNAIL_PLANE_H

#include <pixtally/error.h>

typedef struct pt_plane {
    size_t width, height;
    float *values; /* row after row */
} pt_plane;

static inline size_t pt_plane_size(pt_plane plane) {
    return plane.values ? plane.width * plane.height : 0;
}

/* Uninitialised. The caller frees the values of this and of every other result with pt_free. */
pt_plane pt_plane_new(size_t width, size_t height, pt_error **error);

/* Filters over the square that reaches `radius` to each side. Past its edges the plane repeats its
 * outermost values, so whatever runs along an edge counts as wide. */
typedef enum pt_plane_filter {
    PT_PLANE_LEAST,
    PT_PLANE_GREATEST,
    PT_PLANE_CLOSING, /* fills dark marks that are narrower than the square */
    PT_PLANE_OPENING, /* removes light ones */
    PT_PLANE_BLUR,    /* by a triangle; the radius is rounded down to some 2^n - 1 */
} pt_plane_filter;

pt_plane pt_plane_filtered(pt_plane plane, pt_plane_filter filter, size_t radius, pt_error **error);

/* The same, in place of a plane that the caller owns. */
void pt_plane_apply(pt_plane *plane, pt_plane_filter filter, size_t radius, pt_error **error);

void pt_plane_negate(pt_plane plane);

/* Replaces each NaN by interpolation along its row, or else its column, unless all are NaN. */
void pt_plane_fill_gaps(pt_plane plane);

/* The least and the greatest value. */
void pt_plane_range(pt_plane plane, float *least, float *greatest);

/* The value below which this share of them lie, rounded down to a 4096th of their range. Unless
 * `weights` is NULL, only those count whose weight is not 0. It is 0 if there are none. */
float pt_plane_quantile(pt_plane plane, const float *weights, double share);

#endif
