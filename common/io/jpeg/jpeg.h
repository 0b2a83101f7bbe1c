/* JPEG through libjpeg-turbo, with faster code of our own for the usual scans. */
#ifndef PT_IO_JPEG_H
#define PT_IO_JPEG_H

#include "io/codec.h"
#include "io/metadata/segments.h"

enum {
    PT_JPEG_MAX_SIDE = 65500,
    PT_JPEG_MAX_SEGMENT = 65533,
    PT_JPEG_PROFILE_PARTS = 256,
    PT_JPEG_BLOCK = 64
};

/* Pixels along each side that share one colour sample. */
static inline int pt_jpeg_subsampling(int quality) {
    return quality >= 90 ? 1 : 2;
}

/* The place of a coefficient after its block is transposed. */
static inline int pt_jpeg_transposed(int index) {
    return index % 8 * 8 + index / 8;
}

/* The places of a block's coefficients in the order of coding: up and down the diagonals in turn.
 */
static inline void pt_jpeg_zigzag(uint8_t places[PT_JPEG_BLOCK]) {
    for (int diagonal = 0, rank = 0; diagonal < 15; diagonal++)
        for (int step = 0; step <= diagonal; step++) {
            int row = diagonal % 2 ? step : diagonal - step, column = diagonal - row;
            if (row < 8 && column < 8)
                places[rank++] = 8 * row + column;
        }
}

/* The steps of quantization for brightness and for colour, row by row. */
typedef struct pt_jpeg_steps {
    uint16_t tables[2][PT_JPEG_BLOCK];
} pt_jpeg_steps;

typedef struct pt_jpeg_header {
    pt_page page;
    pt_jpeg_steps steps;
    unsigned unit_width, unit_height; /* of the pixels that are coded together */
    bool plain_rgb;                   /* its components are not YCbCr */
} pt_jpeg_header;

/* `header` starts zeroed, and the caller clears its metadata whatever the outcome. */
bool pt_jpeg_read_header(const pt_contents *contents, pt_jpeg_header *header, pt_error **error);

/* Collects what the segments say. Starts zeroed but for `metadata`. */
typedef struct pt_jpeg_intake {
    pt_metadata *metadata;
    pt_bytes profile_parts[PT_JPEG_PROFILE_PARTS];
    pt_bytes photoshop;
} pt_jpeg_intake;

bool pt_jpeg_take_segment(pt_jpeg_intake *intake, const pt_segment *segment, pt_error **error);

/* Call it whatever happened before. */
bool pt_jpeg_intake_finish(pt_jpeg_intake *intake, pt_error **error);

typedef struct pt_jpeg_layout {
    bool plain_rgb;        /* the components that follow are not YCbCr */
    bool unknown_segments; /* are kept, though they may depend on the old pixels */
} pt_jpeg_layout;

/* The start of a file, up to its tables. */
bool pt_jpeg_write_segments(pt_bytes *to, pt_metadata *metadata, pt_jpeg_layout layout,
                            pt_error **error);

pt_encoder *pt_jpeg_create(pt_error **error);

#endif
