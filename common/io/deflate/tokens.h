/* The first half of inflating: from a zlib stream's bits to its literals and matches. This needs no
 * earlier output, so it can begin at any block. */
#ifndef PT_IO_DEFLATE_TOKENS_H
#define PT_IO_DEFLATE_TOKENS_H

#include "io/deflate/codes.h"

/* The bytes that may be read past the input's size. A block's header fits. */
enum { PT_INPUT_MARGIN = 1024 };

/* Some literals, then a match, whose length may be 0. */
typedef struct pt_token {
    uint32_t literals;
    uint16_t length, distance;
} pt_token;

/* They share one buffer: literals fill it from the start, and tokens from the end. */
typedef struct pt_tokens {
    uint8_t *literals;
    pt_token *first, *end; /* `first` is the highest, and `end` lies below the last */
} pt_tokens;

typedef struct pt_token_buffer {
    uint8_t *data;
    size_t bytes;
    /* If the output so far is known, its last bytes lie from here to `data`. Matches are then
     * copied at once, while the processor waits for the next code anyway, and count as literals. */
    const uint8_t *history;
} pt_token_buffer;

typedef enum pt_stream_state {
    PT_STREAM_START,
    PT_STREAM_BLOCK_START,
    PT_STREAM_STORED,
    PT_STREAM_CODED,
    PT_STREAM_CHECKSUM,
    /* The stream is over: */
    PT_STREAM_ENDED,
    PT_STREAM_BAD_HEADER,
    PT_STREAM_DAMAGED,
    PT_STREAM_CUT_SHORT,
} pt_stream_state;

typedef struct pt_tokenizer {
    pt_stream_state state;
    size_t position; /* in the input, in bits */
    bool is_last_block, has_fixed_codes;
    size_t stored_bytes; /* that are left of such a block */
    uint32_t checksum;   /* that the stream ended with */
    pt_code literal_code, distance_code;
    pt_entry literal_table[1 << PT_LITERAL_TABLE_BITS];
    pt_entry distance_table[1 << PT_DISTANCE_TABLE_BITS];
} pt_tokenizer;

/* Stops when the buffer is full, the stream is over, the input's size is reached
 * or passed, or from the byte `handover` on at a block that pt_tokenizer_guess could find. */
pt_tokens pt_tokenize(pt_tokenizer *self, const uint8_t *input, size_t size, size_t handover,
                      pt_token_buffer buffer);

/* Goes to the first place between two bytes that reads as the header of a block with its own codes,
 * and not the last. False if there is none. Other bits may read the same by chance. */
bool pt_tokenizer_guess(pt_tokenizer *self, const uint8_t *input, size_t first, size_t end);

#endif
