/* From a piece of rows to its part of the deflate stream: the choice of filter and of compressor.
 */
#ifndef PT_IO_PNG_COMPRESS_H
#define PT_IO_PNG_COMPRESS_H

#include "io/pieces.h"

enum { PT_PNG_STORED = -1, PT_PNG_SMALLEST = -2 };

typedef struct pt_png_coding {
    pt_format format; /* packed rows count as grey bytes */
    bool packed;
    int level; /* zlib's, or one of the above, or 0 for our own compressors */
} pt_png_coding;

static inline size_t pt_png_filtered_bytes(const pt_png_coding *coding, uint64_t rows) {
    return rows * (pt_format_row_bytes(&coding->format) + 1);
}

uint64_t pt_png_piece_rows(const pt_png_coding *coding);

/* Appends to the piece's `encoded`, and sets its `checksum` to the Adler-32 of the filtered rows.
 */
bool pt_png_compress(const pt_png_coding *coding, pt_piece *piece, pt_bytes *scratch,
                     pt_error **error);

#endif
