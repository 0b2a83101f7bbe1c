/* Writing TIFF: libtiff compresses each strip by itself, and we lay out the file. */
#ifndef PT_IO_TIFF_WRITE_H
#define PT_IO_TIFF_WRITE_H

#include "io/codec.h"
#include "io/pieces.h"

typedef struct pt_tiff_coding {
    pt_format format;
    uint16_t compression, predictor, sample_format;
    uint16_t photometric;
    uint16_t subsampling; /* of YCbCr, along each side */
    int level;            /* or JPEG's quality */
} pt_tiff_coding;

bool pt_tiff_choose_coding(pt_tiff_coding *coding, const pt_encoding *encoding,
                           const pt_format *format, pt_error **error);
bool pt_tiff_compress(const pt_tiff_coding *coding, pt_piece *piece, pt_bytes *scratch,
                      pt_error **error);
bool pt_tiff_compress_zstd(const pt_tiff_coding *coding, pt_piece *piece, pt_bytes *scratch,
                           pt_error **error);

/* These add the fields that say how a page is stored. Its strips are yet to be noted. */
bool pt_tiff_describe_storage(pt_fields *fields, const pt_tiff_coding *coding, uint64_t width,
                              unsigned bits, uint64_t strip_rows, pt_error **error);
bool pt_tiff_describe_channels(pt_fields *fields, const pt_tiff_coding *coding,
                               const pt_meaning *meaning, const pt_metadata *metadata,
                               pt_error **error);

pt_encoder *pt_tiff_create(pt_error **error);

#endif
