/* Colour spaces named by the numbers of ITU-T H.273, as AVIF, HEIC and PNG's cICP name them. */
#ifndef PT_IO_CODE_POINTS_H
#define PT_IO_CODE_POINTS_H

#include "io/metadata/icc.h"

enum { PT_SRGB_PRIMARIES = 1, PT_UNSPECIFIED_POINT = 2, PT_BT2020_PRIMARIES = 9 };
enum { PT_SRGB_TRANSFER = 13, PT_PQ_TRANSFER = 16, PT_HLG_TRANSFER = 18 };

typedef struct pt_code_points {
    unsigned primaries, transfer;
} pt_code_points;

static inline bool pt_code_points_are_hdr(pt_code_points points) {
    return points.transfer == PT_PQ_TRANSFER || points.transfer == PT_HLG_TRANSFER;
}

/* Also true of those that viewers show as sRGB, such as unspecified ones. */
bool pt_code_points_are_srgb(pt_code_points points);

const pt_primaries *pt_srgb_primaries(void);

/* Writes nothing for sRGB, or for a space that no profile can describe. The profile of HDR is a
 * rendition for ordinary screens, with compressed highlights. */
bool pt_code_points_write_profile(pt_bytes *profile, pt_code_points points, bool is_gray,
                                  pt_error **error);

#endif
