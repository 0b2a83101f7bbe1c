/* The form of pt_metadata's `jpeg_segments`: records of a marker, a 32-bit length and a payload.
 * Photoshop's resources are one record, however many segments they took. */
#ifndef PT_IO_SEGMENTS_H
#define PT_IO_SEGMENTS_H

#include "io/bytes.h"

enum {
    PT_JPEG_SOI = 0xd8,
    PT_JPEG_APP0 = 0xe0,
    PT_JPEG_APP1 = 0xe1,
    PT_JPEG_APP2 = 0xe2,
    PT_JPEG_APP13 = 0xed,
    PT_JPEG_APP14 = 0xee,
    PT_JPEG_APP15 = 0xef,
    PT_JPEG_COM = 0xfe,
};

/* A payload starts with its label and the zero that ends it. */
#define PT_PHOTOSHOP_LABEL "Photoshop 3.0"
#define PT_EXTENDED_XMP_LABEL "http://ns.adobe.com/xmp/extension/"

typedef struct pt_segment {
    int marker;
    uint8_t *data;
    size_t size;
} pt_segment;

bool pt_segment_has_label(const pt_segment *segment, int marker, const char *label);

bool pt_segments_add(pt_bytes *segments, const pt_segment *segment, pt_error **error);

/* Steps through them, from a zeroed `segment`. */
bool pt_segments_next(const pt_bytes *segments, pt_segment *segment);

/* Cuts a payload down to `size`. Stepping may go on. */
void pt_segments_shorten(pt_bytes *segments, pt_segment *segment, size_t size);

/* Removes all with this marker whose payload starts with these bytes. */
void pt_segments_remove(pt_bytes *segments, int marker, const void *start, size_t bytes);

#endif
