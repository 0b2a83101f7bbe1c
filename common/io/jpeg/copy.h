/* Writing a JPEG from the coded data of another, without loss. */
#ifndef PT_IO_JPEG_COPY_H
#define PT_IO_JPEG_COPY_H

#include "io/jpeg/jpeg.h"

bool pt_jpeg_copy_bytes(pt_file *file, pt_infile *source, uint64_t start, uint64_t end,
                        pt_error **error);

/* Each of these writes what follows the metadata, up to the end of the picture. */
bool pt_jpeg_copy_coded(pt_file *file, pt_infile *source, pt_error **error);
bool pt_jpeg_copy_upright(pt_file *file, const pt_contents *source, uint32_t orientation,
                          pt_error **error);

/* Whether the picture can be turned block by block: a side that is reversed must have whole ones.
 */
bool pt_jpeg_turns_whole(const pt_jpeg_header *header);

#endif
