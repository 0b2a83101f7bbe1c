/* JPEG through libjpeg-turbo. */
#ifndef PT_IO_JPEG_H
#define PT_IO_JPEG_H

#include "io/codec.h"

enum { PT_JPEG_MAX_SIDE = 65500, PT_JPEG_MAX_SEGMENT = 65533, PT_JPEG_PROFILE_PARTS = 256 };

/* Pixels along each side that share one colour sample. */
static inline int pt_jpeg_subsampling(int quality) {
    return quality >= 90 ? 1 : 2;
}

/* Collects what the segments say. Starts zeroed but for `metadata`. */
typedef struct pt_jpeg_intake {
    pt_metadata *metadata;
    pt_bytes profile_parts[PT_JPEG_PROFILE_PARTS];
} pt_jpeg_intake;

bool pt_jpeg_take_segment(pt_jpeg_intake *intake, int marker, const uint8_t *data, size_t bytes,
                          pt_error **error);

/* Call it whatever happened before. */
bool pt_jpeg_intake_finish(pt_jpeg_intake *intake, pt_error **error);

/* The start of a file, up to its tables. */
bool pt_jpeg_write_segments(pt_bytes *to, pt_metadata *metadata, pt_error **error);

pt_encoder *pt_jpeg_create(pt_error **error);

#endif
