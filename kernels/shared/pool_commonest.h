/* The commonest valid code in each channel of a block. Of codes that tie, the lowest wins. */
#ifndef PT_SHARED_POOL_COMMONEST_H
#define PT_SHARED_POOL_COMMONEST_H

#include "shared/gaps.h"

typedef struct pt_code_block {
    PT_GLOBAL const uint8_t *corner;
    uint64_t pitch;
    uint64_t sign; /* the bit whose flipping puts codes in unsigned order */
    uint32_t columns, rows;
} pt_code_block;

/* Each sweep counts one code and finds the next higher, so that no table is needed. The search ends
 * once the codes that are left are too few to win. */
/* NOLINTBEGIN(bugprone-macro-parentheses): types cannot be put in parentheses */
#define PT_DEFINE_COMMONEST(suffix, bits)                                                          \
    PT_SHARED void pt_commonest##suffix(const pt_gaps *gaps, pt_code_block block,                  \
                                        PT_GLOBAL bits *result) {                                  \
        for (uint32_t c = 0; c < gaps->channels; c++) {                                            \
            bits best = 0, code = 0;                                                               \
            uint32_t most = 0;                                                                     \
            for (uint32_t higher = 1; higher > most;) {                                            \
                bits next = (bits)-1;                                                              \
                uint32_t count = higher = 0;                                                       \
                for (uint32_t y = 0; y < block.rows; y++) {                                        \
                    PT_GLOBAL const bits *pixel =                                                  \
                        (PT_GLOBAL const bits *)(block.corner + y * block.pitch);                  \
                    for (uint32_t x = 0; x < block.columns; x++, pixel += gaps->channels) {        \
                        bits rank = pixel[c] ^ (bits)block.sign;                                   \
                        bool is_valid = pt_weight_at##suffix(gaps, pixel, c) != 0;                 \
                        count += is_valid & (rank == code);                                        \
                        higher += is_valid & (rank > code);                                        \
                        next = (is_valid & (rank > code) & (rank < next)) ? rank : next;           \
                    }                                                                              \
                }                                                                                  \
                best = count > most ? code : best;                                                 \
                most = count > most ? count : most;                                                \
                code = next;                                                                       \
            }                                                                                      \
            result[c] = best ^ (bits)block.sign;                                                   \
            bool lands = pt_gaps_may_move(gaps, c) && pt_is_nodata_at##suffix(gaps, result, c);    \
            result[c] = pt_settled##suffix(gaps, c, result[c], most != 0, lands);                  \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#ifdef __OPENCL_VERSION__
PT_DEFINE_COMMONEST(, BITS)
#else
PT_DEFINE_COMMONEST(8, uint8_t)
PT_DEFINE_COMMONEST(16, uint16_t)
PT_DEFINE_COMMONEST(32, uint32_t)
PT_DEFINE_COMMONEST(64, uint64_t)
#endif

#endif
