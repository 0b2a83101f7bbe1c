/* Small versions of a difference, in which one wrong pixel stays red and text stays visible. */
#ifndef PT_JOBS_COMPARE_MINIATURE_H
#define PT_JOBS_COMPARE_MINIATURE_H

#include "jobs/compare/rows.h"

typedef struct compare_miniature {
    uint64_t width, shrink; /* of the whole picture, and its pixels along a cell's side */
    uint64_t columns, rows;
    struct compare_cell *cells; /* freed with pt_free */
} compare_miniature;

bool compare_miniature_begin(compare_miniature *miniature, const pt_format *whole,
                             pt_error **error);

/* Takes one painted row of the difference. */
void compare_miniature_add(compare_miniature *miniature, uint64_t y, const uint8_t *rgb,
                           const uint8_t *marks);

/* The overview has only the red, to be laid over the whole picture when a browser shrinks that. */
bool compare_write_overview(pt_context *context, const compare_miniature *miniature,
                            const char *path, pt_error **error);
bool compare_write_thumbnail(pt_context *context, const compare_miniature *miniature,
                             const char *path, pt_error **error);

#endif
