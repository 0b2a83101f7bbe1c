/* Errors from libjpeg, and its storage for progressive images. */
#ifndef PT_IO_JPEG_LIBRARY_H
#define PT_IO_JPEG_LIBRARY_H

#include <pixtally/context.h>

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

/* Set `escape` before each call to libjpeg. */
typedef struct pt_jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    pt_error *error;
    bool in_scans; /* stray bytes now mean damage */
} pt_jpeg_errors;

struct jpeg_error_mgr *pt_jpeg_errors_init(pt_jpeg_errors *errors);

/* Leaves libjpeg, after its error has been set. */
_Noreturn void pt_jpeg_escape(pt_jpeg_errors *errors);

/* A file of several scans is held whole as coefficients. This keeps them within the budget, on disk
 * if need be. Call it after the header; it takes the decoder's `client_data`. */
bool pt_jpeg_coefficients_start(j_decompress_ptr decoder, pt_context *context, pt_error **error);
void pt_jpeg_coefficients_free(j_decompress_ptr decoder);

#endif
