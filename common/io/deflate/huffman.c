#include <string.h>

#include "io/deflate/block.h"
#include "io/deflate/words.h"

enum { SYMBOL_BITS = 9, DIGIT_BITS = 6 };

/* Leaves are a count above a symbol. A stable sort, so equal counts stay in symbol order. */
static void sort_leaves(uint32_t *leaves, size_t count) {
    uint32_t other[PT_LITERAL_SYMBOLS], all = 0;
    for (size_t i = 0; i < count; i++)
        all |= leaves[i];
    for (unsigned shift = SYMBOL_BITS; shift < 32 && all >> shift; shift += DIGIT_BITS) {
        enum { DIGITS = 1 << DIGIT_BITS };
        uint16_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(leaves[i] >> shift) % DIGITS + 1]++;
        for (size_t digit = 0; digit < DIGITS; digit++)
            places[digit + 1] += places[digit];
        for (size_t i = 0; i < count; i++)
            other[places[(leaves[i] >> shift) % DIGITS]++] = leaves[i];
        memcpy(leaves, other, count * sizeof *leaves);
    }
}

/* Counts the leaves at each depth of Huffman's tree; those below the limit count as at it. Joined
 * nodes come out in rising order of weight, so two queues do the work of a heap. */
static void count_depths(const uint32_t *leaves, size_t count, unsigned limit, unsigned *at_depth) {
    uint32_t weights[PT_LITERAL_SYMBOLS] = {0};
    uint16_t parents[PT_LITERAL_SYMBOLS] = {0}, depths[PT_LITERAL_SYMBOLS] = {0};
    uint8_t leaf_children[PT_LITERAL_SYMBOLS] = {0};
    size_t leaf = 0, node = 0, root = count - 2;
    for (size_t joined = 0; joined <= root; joined++) {
        for (int child = 0; child < 2; child++) {
            if (leaf < count && (node == joined || leaves[leaf] >> SYMBOL_BITS <= weights[node])) {
                weights[joined] += leaves[leaf++] >> SYMBOL_BITS;
                leaf_children[joined]++;
            } else {
                weights[joined] += weights[node];
                parents[node++] = joined;
            }
        }
    }
    for (size_t i = root + 1; i--;) {
        depths[i] = i == root ? 0 : depths[parents[i]] + 1;
        at_depth[depths[i] < limit ? depths[i] + 1u : limit] += leaf_children[i];
    }
}

/* Each step moves a leaf down a level and gives it one of the deepest as a sibling. */
static void make_room(unsigned *at_depth, unsigned limit) {
    uint32_t used = 0;
    for (unsigned depth = 1; depth <= limit; depth++)
        used += at_depth[depth] << (limit - depth);
    for (; used > 1u << limit; used--) {
        unsigned depth = limit - 1;
        while (!at_depth[depth])
            depth--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
        at_depth[limit]--;
    }
}

void pt_huffman_lengths(uint8_t *lengths, const uint32_t *counts, size_t symbols, unsigned limit) {
    uint32_t leaves[PT_LITERAL_SYMBOLS];
    size_t count = 0;
    for (size_t i = 0; i < symbols; i++)
        if (counts[i])
            leaves[count++] = counts[i] << SYMBOL_BITS | i;
    /* Some decoders refuse a code of one symbol. */
    for (size_t i = 0; count < 2; i++)
        if (!counts[i])
            leaves[count++] = i;
    sort_leaves(leaves, count);
    unsigned at_depth[PT_MAX_CODE_BITS + 1] = {0};
    count_depths(leaves, count, limit, at_depth);
    make_room(at_depth, limit);
    memset(lengths, 0, symbols);
    unsigned depth = limit;
    for (size_t i = 0; i < count; i++) {
        while (!at_depth[depth])
            depth--;
        at_depth[depth]--;
        lengths[leaves[i] % (1 << SYMBOL_BITS)] = depth;
    }
}

void pt_huffman_codes(uint16_t *codes, const uint8_t *lengths, size_t symbols) {
    /* Codes are counted from the top bit down. */
    uint32_t next[PT_MAX_CODE_BITS + 2] = {0};
    for (size_t i = 0; i < symbols; i++)
        if (lengths[i])
            next[lengths[i] + 1] += 0x10000u >> lengths[i];
    for (unsigned length = 1; length <= PT_MAX_CODE_BITS; length++)
        next[length + 1] += next[length];
    for (size_t i = 0; i < symbols; i++) {
        codes[i] = lengths[i] ? reverse_bits(next[lengths[i]]) : 0;
        next[lengths[i]] += 0x10000u >> lengths[i];
    }
}
