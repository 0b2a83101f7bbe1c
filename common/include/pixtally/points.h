/* Point files for `accumulate`: CSV as people save it. These functions are in libpixtally-io. */
#ifndef PIXTALLY_POINTS_H
#define PIXTALLY_POINTS_H

#include <pixtally/stream.h>

PT_BEGIN_DECLS

/* Used by one run at a time. */
typedef struct pt_point_reader pt_point_reader;

/* The files are read in turn, as one stream; "-" is standard input. The paths are copied. The
 * caller owns the result. */
PT_API pt_point_reader *pt_point_reader_open(pt_context *context, const char *const *paths,
                                             size_t count, pt_error **error);

/* The columns of a file without a header are named "1", "2" and so on. Errors name the file and the
 * line. Borrowed. */
PT_API const pt_points *pt_point_reader_points(pt_point_reader *reader);

/* Nulls the handle. */
PT_API void pt_point_reader_close(pt_point_reader **reader);

PT_END_DECLS

#endif
