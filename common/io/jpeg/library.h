/* Errors from libjpeg, and its storage for progressive images. */
#ifndef PT_IO_JPEG_LIBRARY_H
#define PT_IO_JPEG_LIBRARY_H

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "io/codec.h"

/* Set `escape` before each call to libjpeg. */
typedef struct pt_jpeg_errors {
    struct jpeg_error_mgr manager;
    jmp_buf escape;
    pt_error *error;
    /* Set once the scans begin. Stray bytes then mean damage, unless this accepts them. */
    bool (*is_padding)(j_common_ptr codec, unsigned bytes);
} pt_jpeg_errors;

struct jpeg_error_mgr *pt_jpeg_errors_init(pt_jpeg_errors *errors);

/* Leaves libjpeg, after its error has been set. */
_Noreturn void pt_jpeg_escape(pt_jpeg_errors *errors);

/* A file of several scans is held whole as coefficients. This keeps them within the budget, on disk
 * if need be. Call it after the header; it takes the decoder's `client_data`. */
bool pt_jpeg_coefficients_start(j_decompress_ptr decoder, pt_context *context, pt_error **error);
void pt_jpeg_coefficients_free(j_decompress_ptr decoder);

/* In place of the start above: decodes all of any file's coefficients, for reading in any order. */
jvirt_barray_ptr *pt_jpeg_coefficients_load(j_decompress_ptr decoder, pt_context *context);
bool pt_jpeg_coefficients_read(jvirt_barray_ptr array, JDIMENSION column, JDIMENSION row,
                               JBLOCK block, pt_error **error);

/* Loads a file's coefficients and hands them to `use`, with an array for each component. */
typedef bool (*pt_jpeg_user)(void *user, j_decompress_ptr decoder, const jvirt_barray_ptr *arrays,
                             pt_error **error);
bool pt_jpeg_with_coefficients(const pt_contents *contents, pt_jpeg_user use, void *user,
                               pt_error **error);

#endif
