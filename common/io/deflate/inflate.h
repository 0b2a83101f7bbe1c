/* Inflating any zlib stream, on several cores if asked.
 *
 * Most of the work is decoding Huffman codes. So the input is cut into pieces, and a thread looks
 * for a block's header in each and turns what follows into literals and matches. Its guess counts
 * only if the piece before it ends at that very bit. One thread then copies the matches in order.
 * Neither the output nor a failure depends on the pieces. */
#ifndef PT_IO_DEFLATE_INFLATE_H
#define PT_IO_DEFLATE_INFLATE_H

#include <pixtally/host.h>

typedef struct pt_inflater pt_inflater;

typedef struct pt_inflate_source {
    /* Returns fewer bytes only at the end. It may be called on any thread, one at a time. */
    size_t (*read)(void *user, uint8_t *to, size_t bytes);
    void *user;
} pt_inflate_source;

typedef enum pt_inflate_status {
    PT_INFLATE_FULL, /* all bytes were given, whatever follows them */
    PT_INFLATE_ENDED,
    PT_INFLATE_BAD_HEADER,
    PT_INFLATE_DAMAGED,
    PT_INFLATE_CUT_SHORT,
    PT_INFLATE_BAD_CHECKSUM,
} pt_inflate_status;

/* Decodes up to `pieces` at once, of `piece_bytes` each: a multiple of 128. They take 13 times that
 * in memory. With one, it stays on the caller's thread. The caller frees it with pt_free. */
pt_inflater *pt_inflater_new(pt_context *context, pt_inflate_source source, size_t pieces,
                             size_t piece_bytes, pt_error **error);

/* Stores how many bytes it gave. */
pt_inflate_status pt_inflate(pt_inflater *self, uint8_t *to, size_t bytes, size_t *given);

/* How many guesses have been right so far. */
uint64_t pt_inflater_joins(const pt_inflater *self);

#endif
