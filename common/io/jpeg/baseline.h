/* Decoding the usual kinds of JPEG on all threads, with AVX2, to exactly the pixels of libjpeg:
 * one Huffman scan of grey, or of YCbCr at 4:4:4, 4:2:2 or 4:2:0, at any size that a draft has. It
 * judges no file. At anything out of the ordinary it gives up, and leaves the file to libjpeg. */
#ifndef PT_IO_JPEG_BASELINE_H
#define PT_IO_JPEG_BASELINE_H

#include "io/jpeg/library.h"

typedef struct pt_jpeg_baseline pt_jpeg_baseline;

/* Call it after jpeg_start_decompress; the scan's data begins at `offset`. The result is NULL,
 * without an error, for any other kind of file or processor. */
pt_jpeg_baseline *pt_jpeg_baseline_new(j_decompress_ptr header, const pt_contents *contents,
                                       uint64_t offset, pt_error **error);
void pt_jpeg_baseline_free(pt_jpeg_baseline **baseline);

/* Calls go from top to bottom, without gaps. Returns false if it gives up. */
bool pt_jpeg_baseline_read(pt_jpeg_baseline *baseline, uint64_t top, uint64_t rows, uint8_t *pixels,
                           size_t pitch);

#endif
