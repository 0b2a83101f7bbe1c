/* Cuts rows into pieces of a fixed height, however they arrive, encodes the pieces in parallel and
 * emits them in order. */
#ifndef PT_IO_PIECES_H
#define PT_IO_PIECES_H

#include <pixtally/format.h>
#include <pixtally/host.h>

#include "io/bytes.h"

typedef struct pt_piece {
    uint64_t top, rows;
    const uint8_t *pixels;
    size_t pitch;
    const uint8_t *above; /* the row before the first; zeros at the top */
    pt_bytes encoded;     /* starts empty */
    uint32_t checksum;    /* for the codec's use */
} pt_piece;

typedef struct pt_piece_coder {
    void *user;
    /* `scratch` is the thread's own, and keeps its bytes between calls. */
    bool (*encode)(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error);
    /* One call at a time. */
    bool (*emit)(void *user, pt_piece *piece, pt_error **error);
} pt_piece_coder;

typedef struct pt_pieces pt_pieces;

pt_pieces *pt_pieces_new(pt_context *context, const pt_format *format, uint64_t piece_rows,
                         pt_piece_coder coder, pt_error **error);

/* When the last row has been written, every piece has been emitted. */
bool pt_pieces_write(pt_pieces *pieces, const uint8_t *pixels, size_t pitch, uint64_t rows,
                     pt_error **error);
void pt_pieces_free(pt_pieces **pieces);

#endif
