/* Coding a baseline scan with AVX2. It gives the same bytes as libjpeg with its default transform,
 * and is faster since a strip of pixels goes through every stage while it is in the registers. */
#ifndef PT_IO_JPEG_SCAN_H
#define PT_IO_JPEG_SCAN_H

#include "io/jpeg/library.h"
#include "io/pieces.h"

typedef struct pt_jpeg_scan_coder pt_jpeg_scan_coder;

/* Takes the width, tables and subsampling that libjpeg is set up with, for grey or RGB pixels. The
 * caller frees the result with pt_free. It is NULL, without an error, if there is no AVX2. */
pt_jpeg_scan_coder *pt_jpeg_scan_coder_new(const struct jpeg_compress_struct *settings,
                                           pt_error **error);

/* Codes a piece as one restart interval, without any marker. Its rows must make whole units.
 * Thread-safe. */
bool pt_jpeg_code_scan(const pt_jpeg_scan_coder *coder, pt_piece *piece, pt_error **error);

#endif
