/* Where the parts of a JPEG file lie, found without decoding it. */
#ifndef PT_IO_JPEG_STRUCTURE_H
#define PT_IO_JPEG_STRUCTURE_H

#include "io/infile.h"

enum { PT_JPEG_EOI = 0xd9, PT_JPEG_SOS = 0xda };

/* A marker with its segment. A scan's coded data is part of the segment that starts the scan. */
typedef struct pt_jpeg_part {
    int marker;
    uint64_t start, end;
} pt_jpeg_part;

/* Steps from a zeroed `part` up to the one whose marker is PT_JPEG_EOI. */
bool pt_jpeg_next_part(pt_infile *source, pt_jpeg_part *part, pt_error **error);

/* Counts the padding before markers: runs of zeros, or long runs of any one byte. Starts zeroed. */
typedef struct pt_jpeg_padding {
    uint64_t offset; /* up to which it has been counted */
    uint64_t bytes;
    uint64_t run;
    uint8_t run_byte, last_byte;
} pt_jpeg_padding;

bool pt_jpeg_count_padding(pt_infile *source, pt_jpeg_padding *padding, uint64_t end,
                           pt_error **error);

/* What follows the first picture. */
typedef struct pt_jpeg_trailer {
    uint64_t start, end;
    const char *holds; /* "video" or "further pictures", or NULL. Previews do not count. */
    bool has_preview;
} pt_jpeg_trailer;

/* A picture that no index lists is taken for a preview if there is a maker note to point at it. */
bool pt_jpeg_find_trailer(pt_infile *source, bool has_maker_note, pt_jpeg_trailer *trailer,
                          pt_error **error);

#endif
