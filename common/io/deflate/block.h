/* One block of a deflate stream, with Huffman codes of its own (RFC 1951). */
#ifndef PT_IO_DEFLATE_BLOCK_H
#define PT_IO_DEFLATE_BLOCK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    PT_END_OF_BLOCK = 256,
    PT_LITERAL_SYMBOLS = 286, /* lengths included */
    PT_DISTANCE_SYMBOLS = 30,
    PT_MAX_CODE_BITS = 15,
    PT_MIN_MATCH = 3,
    PT_MAX_MATCH = 258,
    PT_MAX_DISTANCE = 32768,
    PT_MAX_STORED = 65535, /* and the most literals in a block */
};

enum { PT_BLOCK_STORED, PT_BLOCK_FIXED, PT_BLOCK_DYNAMIC };

/* A header sends the lengths of its codes in a code of its own, whose last symbols are runs. */
enum { PT_REPEAT = 16, PT_FEW_ZEROS, PT_MANY_ZEROS, PT_LENGTH_SYMBOLS };
static const uint8_t pt_length_order[PT_LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                           11, 4,  12, 3, 13, 2, 14, 1, 15};
static const uint8_t pt_run_bits[PT_LENGTH_SYMBOLS] = {
    [PT_REPEAT] = 2, [PT_FEW_ZEROS] = 3, [PT_MANY_ZEROS] = 7};

/* Some literals, then a match. A block's last one has a length of 0. */
typedef struct pt_sequence {
    uint16_t literals, length, distance, distance_symbol;
} pt_sequence;

typedef struct pt_coded_value {
    unsigned number, extra_bits;
} pt_coded_value;

static inline pt_coded_value pt_length_symbol(unsigned length) {
    unsigned rest = length - PT_MIN_MATCH, extra = 29 - (unsigned)__builtin_clz(rest | 4);
    return length == PT_MAX_MATCH ? (pt_coded_value){PT_LITERAL_SYMBOLS - 1, 0}
                                  : (pt_coded_value){257 + 4 * extra + (rest >> extra), extra};
}

static inline pt_coded_value pt_distance_symbol(unsigned distance) {
    unsigned rest = distance - 1, extra = 30 - (unsigned)__builtin_clz(rest | 2);
    return (pt_coded_value){2 * extra + (rest >> extra), extra};
}

/* The least distance that a symbol stands for, and its extra bits. */
static inline pt_coded_value pt_distance_base(unsigned symbol) {
    unsigned extra = symbol < 2 ? 0 : symbol / 2 - 1;
    return (pt_coded_value){1 + ((symbol - 2 * extra) << extra), extra};
}

/* The bits of each symbol; 0 if it does not occur. */
typedef struct pt_code_lengths {
    uint8_t literal[PT_LITERAL_SYMBOLS], distance[PT_DISTANCE_SYMBOLS];
} pt_code_lengths;

/* Writes up to 8 bytes past `to`. */
typedef struct pt_bit_writer {
    uint8_t *to;
    uint64_t bits;
    unsigned count;
} pt_bit_writer;

/* Also reports the codes, as a guide to what the next block's symbols will cost. */
void pt_block_write(pt_bit_writer *out, const uint8_t *data, size_t bytes,
                    const pt_sequence *sequences, bool last, pt_code_lengths *lengths);

/* Ends on a byte boundary. */
void pt_block_store(pt_bit_writer *out, const uint8_t *data, size_t bytes, bool last);

/* The shortest complete code of at most `limit` bits, for at least two symbols. */
void pt_huffman_lengths(uint8_t *lengths, const uint32_t *counts, size_t symbols, unsigned limit);

/* Each code with its bits reversed, as deflate sends them. */
void pt_huffman_codes(uint16_t *codes, const uint8_t *lengths, size_t symbols);

#endif
