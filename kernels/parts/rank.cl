/* Stable compaction inside a work-group, by bit masks and their population counts. For flags it
 * takes fewer barriers than a scan, and PoCL 3.1 can compile it inside a loop of unknown length. */
#include "parts/scan.cl"

#define RANK_WORDS (GROUP_SIZE / 32)

/* How many earlier items have the flag set. Every item must make the call. `ballots` starts as
 * zeros, and a barrier must come before it is used again. */
GROUP_FUNCTION uint group_rank(bool flag, local uint *ballots, uint *total) {
    uint word = group_item() / 32, bit = 1U << group_item() % 32;
#if IS_NVIDIA
    uint votes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(votes)
                     : "r"((uint)flag));
    if (bit == 1)
        ballots[word] = votes;
#else
    if (flag)
        atomic_or(&ballots[word], bit);
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
    uint before = popcount(ballots[word] & (bit - 1)), all = 0;
#pragma unroll
    for (uint other = 0; other < RANK_WORDS; other++) {
        before += other == word ? all : 0;
        all += popcount(ballots[other]);
    }
#if !IS_NVIDIA
    barrier(CLK_LOCAL_MEM_FENCE);
    if (bit == 1)
        ballots[word] = 0;
#endif
    *total = all;
    return before;
}
