/* Which colour space a page's metadata names. */
#ifndef PT_IO_COLOR_H
#define PT_IO_COLOR_H

#include "io/metadata/metadata.h"

/* Removes a profile or PNG's colour chunks where they only say sRGB, which every viewer assumes. */
bool pt_color_drop_srgb(pt_metadata *metadata, pt_error **error);
void pt_color_drop_all(pt_metadata *metadata);

/* Whether PNG's chunks name a colour space, such as an HDR one, that no profile stands in for. */
bool pt_color_needs_png(const pt_metadata *metadata);

#endif
