/* Pictures for people: the difference, and 8-bit views that any browser can show. */
#ifndef PT_JOBS_COMPARE_PICTURES_H
#define PT_JOBS_COMPARE_PICTURES_H

#include "jobs/compare/miniature.h"
#include "jobs/compare/scan.h"

/* Draws one side of a scan, with stripes for the rows that it lacks. */
bool compare_write_view(compare_scan scan, int side, compare_range range, const char *path,
                        pt_error **error);

typedef struct compare_drawing {
    const char *path;
    compare_range range;
    /* Each of these may be NULL: */
    compare_miniature *miniature;
    compare_tally *tally;
    GArray *regions;
} compare_drawing;

/* Runs the scan, and draws its marks bright over a dim grey of the expected image. */
bool compare_write_difference(compare_scan scan, compare_drawing drawing, pt_error **error);

/* Writes packed pixels. */
bool compare_write_picture(pt_context *context, const pt_format *format, const uint8_t *pixels,
                           const char *path, pt_error **error);

#endif
