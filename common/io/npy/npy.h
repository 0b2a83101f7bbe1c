/* NumPy arrays: width; height x width; height x width x channels; or pages of the last. */
#ifndef PT_IO_NPY_H
#define PT_IO_NPY_H

#include "io/codec.h"

#define PT_NPY_MAGIC "\x93NUMPY"
#define PT_NPY_MAGIC_BYTES 6

typedef struct pt_npy_header {
    pt_format format;
    uint64_t pages;
    uint64_t data; /* the offset of the first sample */
    char kind;     /* NumPy's: b, u, i or f */
    size_t item_bytes;
    bool swapped, fortran;
} pt_npy_header;

bool pt_npy_read_header(pt_infile *source, pt_npy_header *header, pt_error **error);
pt_encoder *pt_npy_create(pt_error **error);

#endif
