/* Tables that decode a block's Huffman codes, several literals at a time. */
#ifndef PT_IO_DEFLATE_CODES_H
#define PT_IO_DEFLATE_CODES_H

#include "io/deflate/block.h"
#include "io/deflate/words.h"

typedef enum pt_alphabet { PT_LITERALS, PT_DISTANCES, PT_CODE_LENGTHS } pt_alphabet;

enum { PT_LITERAL_TABLE_BITS = 11, PT_DISTANCE_TABLE_BITS = 9, PT_LENGTH_TABLE_BITS = 7 };

/* Up to four literals, which a value may follow: a length, a distance or a code's length. From the
 * lowest byte up, an entry holds the bits that it takes with the flags below, the count of its
 * literals, the bits before the value's extra ones, the least value, and the literals. A distance
 * is too large for one byte, and takes the place of the literals too. */
typedef uint64_t pt_entry;

enum {
    PT_ENTRY_BITS = 63,
    PT_ENTRY_VALUE = 1 << 6,
    PT_ENTRY_RARE = 1 << 7,                            /* the block's end, or else unknown */
    PT_ENTRY_UNKNOWN = PT_ENTRY_RARE | PT_ENTRY_VALUE, /* too long for the table, or no code */
    PT_ENTRY_COUNT_SHIFT = 8,
    PT_ENTRY_EXTRA_SHIFT = 16,
    PT_ENTRY_VALUE_SHIFT = 24,
    PT_ENTRY_LITERALS_SHIFT = 32,
};

/* The fixed code has two symbols that mean nothing. */
enum { PT_MAX_SYMBOLS = PT_LITERAL_SYMBOLS + 2 };

/* The symbols' entries in the order of their codes, with the first of each length. */
typedef struct pt_code {
    pt_entry entries[PT_MAX_SYMBOLS];
    uint16_t first_entry[PT_MAX_CODE_BITS + 2];
    uint32_t first_code[PT_MAX_CODE_BITS + 2];
    bool is_complete;
} pt_code;

/* False if the lengths ask for more codes than there are. */
bool pt_code_init(pt_code *code, const uint8_t *lengths, size_t symbols, pt_alphabet alphabet);

/* Fills 2^bits entries, to be indexed by the stream's next bits. */
void pt_code_fill_table(const pt_code *code, pt_entry *table, unsigned bits);

/* For a code that is too long for a table of `table_bits`. */
PT_INLINE pt_entry pt_code_search(const pt_code *code, uint64_t bits, unsigned table_bits) {
    unsigned reversed = reverse_bits((uint16_t)bits);
    for (unsigned length = table_bits + 1; length <= PT_MAX_CODE_BITS; length++) {
        uint32_t rank = (reversed >> (16 - length)) - code->first_code[length];
        if (rank < (uint32_t)(code->first_entry[length + 1] - code->first_entry[length]))
            return code->entries[code->first_entry[length] + rank];
    }
    return PT_ENTRY_UNKNOWN;
}

PT_INLINE unsigned pt_entry_literals(pt_entry entry) {
    return (uint8_t)(entry >> PT_ENTRY_COUNT_SHIFT);
}

/* `bits` start with the entry's own. */
PT_INLINE unsigned pt_entry_extra(pt_entry entry, uint64_t bits) {
    uint64_t taken = bits & ~(UINT64_MAX << (entry & PT_ENTRY_BITS));
    return (unsigned)(taken >> (entry >> PT_ENTRY_EXTRA_SHIFT & PT_ENTRY_BITS));
}

#endif
