/* Decoding the Huffman codes of a baseline scan on several threads, with or without restart
 * markers.
 *
 * The data is cut into chunks, and each is decoded as if a unit (an MCU) began there. Huffman codes
 * synchronise themselves, so a wrong guess soon arrives at the start of a true unit. That is proved
 * when the decoder of the chunk before stops at the same bit. Until then, that decoder goes on. */
#ifndef PT_IO_JPEG_ENTROPY_H
#define PT_IO_JPEG_ENTROPY_H

#include "io/jpeg/library.h"

enum { PT_JPEG_MAX_UNIT_BLOCKS = 6 };

typedef struct pt_jpeg_coefficient {
    uint16_t index; /* 64 for each block before its own in the unit, plus its zigzag rank */
    int16_t value;  /* a DC coefficient is the difference from the one before */
} pt_jpeg_coefficient;

typedef struct pt_jpeg_unit {
    const pt_jpeg_coefficient *coefficients; /* all others are 0 */
    uint16_t count;
    int16_t last_dc[3]; /* of each component, before this unit */
} pt_jpeg_unit;

typedef struct pt_jpeg_entropy pt_jpeg_entropy;

/* libjpeg has started on the scan, whose data begins at `offset`. */
pt_jpeg_entropy *pt_jpeg_entropy_new(const struct jpeg_decompress_struct *header,
                                     const pt_contents *contents, uint64_t offset,
                                     pt_error **error);
void pt_jpeg_entropy_free(pt_jpeg_entropy **entropy);

/* Decodes some further units, which last until the next call, and returns how many. It returns 0 if
 * the data cannot be read, or departs from the standard in any way. */
size_t pt_jpeg_entropy_next(pt_jpeg_entropy *entropy, const pt_jpeg_unit **units);

#endif
