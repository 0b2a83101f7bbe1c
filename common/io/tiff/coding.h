/* How the strips or tiles of one directory are coded. */
#ifndef PT_IO_TIFF_CODING_H
#define PT_IO_TIFF_CODING_H

#include "io/codec.h"

typedef struct pt_tiff_coding {
    pt_format format; /* of one block; the last strip may be lower */
    uint16_t bits;    /* of a stored sample */
    uint16_t compression, predictor, sample_format;
    uint16_t photometric;
    uint16_t subsampling; /* of YCbCr, along each side */
    bool inverts;         /* the bits that come are the opposite of those that are stored */
    bool tiled;
    int level; /* or JPEG's quality; for deflate, 0 is pt_deflate */
} pt_tiff_coding;

static inline size_t pt_tiff_row_bytes(const pt_tiff_coding *coding) {
    return pt_divide_up(coding->format.width * coding->format.channels * coding->bits, 8);
}

/* Sets the compression, by the writer's name for it, and a level; 0 is the default one. */
bool pt_tiff_set_compression(pt_tiff_coding *coding, const char *name, int level, bool predict,
                             pt_error **error);

/* Rows as they are stored, on their way into a block. */
typedef struct pt_tiff_rows {
    const uint8_t *pixels;
    size_t pitch;
    uint64_t count;
} pt_tiff_rows;

/* Each of these appends one block. */
bool pt_tiff_compress(const pt_tiff_coding *coding, pt_tiff_rows rows, pt_bytes *to,
                      pt_bytes *scratch, pt_error **error);
bool pt_tiff_compress_zstd(const pt_tiff_coding *coding, const uint8_t *predicted, size_t bytes,
                           pt_bytes *to, pt_error **error);

/* The fields that say how an image of that size is stored, but for the places of its blocks. */
bool pt_tiff_describe_storage(pt_fields *fields, const pt_tiff_coding *coding, uint64_t width,
                              uint64_t height, pt_error **error);
bool pt_tiff_describe_blocks(pt_fields *fields, uint64_t width, uint64_t height,
                             const pt_format *block, bool tiled, pt_error **error);

/* `packing` may be NULL. */
bool pt_tiff_describe_channels(pt_fields *fields, const pt_tiff_coding *coding,
                               const pt_packing *packing, const pt_meaning *meaning,
                               const pt_metadata *metadata, pt_error **error);

#endif
