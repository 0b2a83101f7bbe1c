/* The colour space that metadata names: by a profile, by PNG's chunks, by code points or in EXIF.
 */
#ifndef PT_IO_COLOR_H
#define PT_IO_COLOR_H

#include "io/metadata/code_points.h"
#include "io/metadata/metadata.h"

/* Gives metadata that has no profile one for the space that it describes otherwise, unless that is
 * sRGB. Filters and other formats then need to know of profiles alone. */
bool pt_color_imply_profile(pt_metadata *metadata, pt_color color, pt_error **error);

/* Likewise for a container's code points. Those of HDR, and any that no profile can stand for, are
 * also kept as a cICP chunk. */
bool pt_color_take_code_points(pt_metadata *metadata, pt_code_points points, bool is_gray,
                               pt_error **error);

/* The data of one of PNG's colour chunks that has at least `bytes`, or NULL. */
const uint8_t *pt_color_find_chunk(const pt_metadata *metadata, const char *name, size_t bytes);

/* Those of a cICP chunk; false, with `points` untouched, if there is none. */
bool pt_color_find_code_points(const pt_metadata *metadata, pt_code_points *points);

/* Replaces the profile, which may be NULL, and leaves no other description of the old space. */
bool pt_color_replace(pt_metadata *metadata, const void *profile, size_t bytes, pt_error **error);

/* For grey that is written as RGB: makes a grey profile one that shows the same shades. */
bool pt_color_widen_gray_profile(pt_metadata *metadata, pt_error **error);

/* Removes a profile or PNG's colour chunks where they only say sRGB, which every viewer assumes. */
bool pt_color_drop_srgb(pt_metadata *metadata, pt_error **error);
void pt_color_drop_all(pt_metadata *metadata);

/* Whether a cICP chunk says what no profile stands in for, and what viewers would not assume. */
bool pt_color_needs_png(const pt_metadata *metadata);

#endif
