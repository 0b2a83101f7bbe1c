/* NumPy arrays: width; height x width; height x width x channels; or pages of the last. Where the
 * shape alone would be misread, a Python comment at the end of our header names the axes. */
#ifndef PT_IO_NPY_H
#define PT_IO_NPY_H

#include "io/codec.h"

#define PT_NPY_MAGIC "\x93NUMPY"
#define PT_NPY_MAGIC_BYTES 6

#define PT_NPY_AXES_NOTE "# axes: "
#define PT_NPY_ALPHA_NOTE " alpha: "
#define PT_NPY_MAX_DIMENSIONS (PT_MAX_AXES + 3)

typedef struct pt_npy_header {
    uint64_t shape[PT_NPY_MAX_DIMENSIONS];
    size_t dimensions;
    pt_type type;
    bool has_axes; /* from the comment */
    pt_axes axes;
    uint64_t alpha_channel; /* among bands; 0 for none */
    uint64_t data;          /* the offset of the first sample */
    char kind;              /* NumPy's: b, u, i or f */
    size_t item_bytes;
    bool swapped, fortran;

    /* As it is arranged: */
    pt_format format;
    uint64_t pages;
    size_t page_dimensions;
    uint32_t channels_after_alpha;
    bool is_ambiguous;
} pt_npy_header;

bool pt_npy_read_header(pt_infile *source, pt_npy_header *header, pt_error **error);

/* Whether so many channels are as likely to be the columns of a stack. */
static inline bool pt_npy_is_ambiguous(uint64_t height, uint64_t channels) {
    return channels > 4 && channels >= height;
}

pt_encoder *pt_npy_create(pt_error **error);

#endif
