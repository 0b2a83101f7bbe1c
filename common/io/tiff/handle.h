/* libtiff on one directory of an input. One thread uses a handle at a time. */
#ifndef PT_IO_TIFF_HANDLE_H
#define PT_IO_TIFF_HANDLE_H

#include "io/infile.h"
#include "io/tiff/library.h"

/* Starts zeroed, and must not move while open. */
typedef struct pt_tiff_handle {
    TIFF *tiff;
    pt_infile *source;
    uint64_t position, size;
    bool decoding; /* warnings of damage now count as errors */
    pt_error *error;
} pt_tiff_handle;

/* With `mapped`, libtiff reads strips in place rather than loading each one whole. */
bool pt_tiff_open(pt_tiff_handle *handle, pt_infile *source, uint64_t directory, bool mapped,
                  pt_error **error);
void pt_tiff_close(pt_tiff_handle *handle);

/* Takes the outcome of a call to libtiff, and adds what it reported meanwhile. */
bool pt_tiff_result(pt_tiff_handle *handle, bool done, pt_error **error);

/* A new file that goes to `write`, and whose errors go to the handle. */
bool pt_tiff_open_output(pt_tiff_handle *handle, TIFFReadWriteProc write, pt_error **error);

/* Always returns false. */
bool pt_tiff_fail(pt_error **error, const char *cause);

#endif
