#include "cascade/sieve.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/compact/lanes.h"

/* A listed pixel costs about as much as this many neighbours in a vector. */
#define LISTED_COST 4

cascade_sieve *cascade_sieves_new(cascade_sieve like, unsigned count, size_t places, size_t samples,
                                  pt_error **error) {
    size_t tally = like.program->stage_count * sizeof(uint64_t);
    size_t sizes[] = {4 * samples, 4 * places, 4 * places, places / 8, tally};
    size_t head = pt_round_up(count * sizeof like, 64), each = 0;
    for (size_t i = 0; i < PT_COUNT(sizes); i++)
        each += sizes[i] = pt_round_up(sizes[i], 64);
    cascade_sieve *sieves = pt_alloc(head + count * each, 1, error);
    for (unsigned i = 0; sieves && i < count; i++) {
        char *memory = (char *)sieves + head + i * each;
        like.samples = (uint32_t *)memory;
        like.places = (uint32_t *)(memory += sizes[0]);
        like.sums = (uint32_t *)(memory += sizes[1]);
        like.words = (uint32_t *)(memory += sizes[2]);
        like.survivors = memset(memory + sizes[3], 0, tally);
        sieves[i] = like;
    }
    return sieves;
}

void cascade_sieves_tally(const cascade_sieve *sieves, unsigned count, uint64_t *survivors) {
    for (unsigned i = 0; i < count; i++)
        for (uint32_t stage = 0; stage < sieves->program->stage_count; stage++)
            survivors[stage] += sieves[i].survivors[stage];
}

/* One stage over one run. */
typedef struct pass {
    const cascade_tap *taps, *end;
    const uint32_t *origin;
    size_t count;
    int64_t threshold;
    uint8_t kind;
    bool listed;
    bool resumes, keeps; /* the sums of the stage before, and for the next */
} pass;

#define LANES 8
#define VECTORS (CASCADE_BLOCK / LANES)

typedef uint32_t lanes __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t int_lanes __attribute__((vector_size(4 * LANES)));
typedef float float_lanes __attribute__((vector_size(4 * LANES)));

/* How a block is summed: constant in each copy of the loops. */
typedef struct manner {
    bool listed;
    uint8_t kind;
    bool float_samples;
} manner;

/* cascade_add_float or its integer twin, on each lane. */
PT_INLINE void add_tap(lanes *sums, const lanes *samples, uint32_t weight, manner how) {
    if (how.kind == CASCADE_NARROW) {
        *sums += weight * *samples;
        return;
    }
    float_lanes values = how.float_samples
                             ? (float_lanes)*samples
                             : __builtin_convertvector((int_lanes)*samples, float_lanes);
    *sums = (lanes)((float_lanes)*sums + pt_bits_float(weight) * values);
}

PT_INLINE void add_neighbours(lanes sums[VECTORS], const pass *p, size_t at, manner how) {
    for (const cascade_tap *tap = p->taps; tap < p->end; tap++) {
        const lanes *samples = (const lanes *)(p->origin + at + tap->offset);
#pragma GCC unroll 4
        for (int i = 0; i < VECTORS; i++)
            add_tap(&sums[i], &samples[i], tap->weight, how);
    }
}

/* Single loads, as gather instructions are no faster on many processors. */
PT_INLINE void add_listed(lanes *sums, const pass *p, const uint32_t *at, manner how) {
    for (const cascade_tap *tap = p->taps; tap < p->end; tap++) {
        const uint32_t *from = p->origin + tap->offset;
        lanes samples = {from[at[0]], from[at[1]], from[at[2]], from[at[3]],
                         from[at[4]], from[at[5]], from[at[6]], from[at[7]]};
        add_tap(sums, &samples, tap->weight, how);
    }
}

/* A bit for each place of the block that passes. */
PT_INLINE uint32_t test_block(const cascade_sieve *sieve, const pass *p, size_t at, manner how) {
    lanes sums[VECTORS], *kept = (lanes *)(sieve->sums + at), bits = {0};
#pragma GCC unroll 4
    for (int i = 0; i < VECTORS; i++) {
        sums[i] = p->resumes ? kept[i] : (lanes){0};
        if (how.listed)
            add_listed(&sums[i], p, sieve->places + at + i * LANES, how);
    }
    if (!how.listed)
        add_neighbours(sums, p, at, how);
#pragma GCC unroll 4
    for (int i = 0; i < VECTORS; i++) {
        int_lanes above = how.kind == CASCADE_FLOAT
                              ? (float_lanes)sums[i] > pt_bits_float((uint32_t)p->threshold)
                              : (int_lanes)sums[i] > (int32_t)p->threshold;
        bits |= (lanes)above & (lanes){1, 2, 4, 8, 16, 32, 64, 128} << i * LANES;
        if (p->keeps)
            kept[i] = sums[i];
    }
    uint64_t pairs[LANES / 2];
    memcpy(pairs, &bits, sizeof pairs);
    uint64_t pair = pairs[0] | pairs[1] | pairs[2] | pairs[3];
    return (uint32_t)(pair | pair >> 32);
}

PT_INLINE uint32_t test_wide_block(const cascade_sieve *sieve, const pass *p, size_t at) {
    int64_t sums[CASCADE_BLOCK] = {0};
    for (const cascade_tap *tap = p->taps; tap < p->end; tap++)
        for (size_t i = 0; i < CASCADE_BLOCK; i++)
            sums[i] +=
                (int64_t)(int32_t)tap->weight *
                (int32_t)(p->origin + tap->offset)[p->listed ? sieve->places[at + i] : at + i];
    uint32_t bits = 0;
    for (size_t i = 0; i < CASCADE_BLOCK; i++)
        bits |= (uint32_t)(sums[i] > p->threshold) << i;
    return bits;
}

typedef struct outcome {
    size_t alive, blocks;
} outcome;

PT_INLINE outcome test_blocks(cascade_sieve sieve, pass p, manner how) {
    outcome left = {0};
    for (size_t at = 0; at < p.count; at += CASCADE_BLOCK) {
        uint32_t word = sieve.words[at / CASCADE_BLOCK];
        if (!word)
            continue;
        word &= how.kind == CASCADE_WIDE ? test_wide_block(&sieve, &p, at)
                                         : test_block(&sieve, &p, at, how);
        sieve.words[at / CASCADE_BLOCK] = word;
        left.alive += (size_t)__builtin_popcount(word);
        left.blocks += word != 0;
    }
    return left;
}

PT_INLINE outcome test_by_kind(const cascade_sieve *sieve, const pass *p, bool listed) {
    if (p->kind == CASCADE_NARROW)
        return test_blocks(*sieve, *p, (manner){listed, CASCADE_NARROW, false});
    if (sieve->float_samples)
        return test_blocks(*sieve, *p, (manner){listed, CASCADE_FLOAT, true});
    return test_blocks(*sieve, *p, (manner){listed, CASCADE_FLOAT, false});
}

PT_INLINE void test_stage_body(const cascade_sieve *sieve, const pass *p, outcome *left) {
    if (p->kind == CASCADE_WIDE)
        *left = test_blocks(*sieve, *p, (manner){.kind = CASCADE_WIDE});
    else
        *left = p->listed ? test_by_kind(sieve, p, true) : test_by_kind(sieve, p, false);
}
PT_VECTORIZE(test_stage, (const cascade_sieve *sieve, const pass *p, outcome *left),
             (sieve, p, left))

void cascade_sieve_enter(const cascade_sieve *sieve, size_t first, size_t count, size_t span) {
    uint32_t *words = sieve->words + first / CASCADE_BLOCK;
    size_t whole = count / CASCADE_BLOCK;
    memset(words, 255, whole * sizeof *words);
    memset(words + whole, 0, (pt_divide_up(span, CASCADE_BLOCK) - whole) * sizeof *words);
    if (count % CASCADE_BLOCK)
        words[whole] = (1U << count % CASCADE_BLOCK) - 1;
}

/* Moves the survivors to the front of the list, or starts it. Bits then belong to its entries. */
static void compact(const cascade_sieve *sieve, pass *p, size_t alive) {
    if (p->listed)
        pt_keep_values(sieve->places, p->count, sieve->places, 4, sieve->words, p->count);
    else
        pt_keep_places(sieve->places, p->count, 0, 4, sieve->words, p->count);
    if (p->keeps)
        pt_keep_values(sieve->sums, p->count, sieve->sums, 4, sieve->words, p->count);
    memset(sieve->places + alive, 0, 4 * (pt_round_up(alive, CASCADE_BLOCK) - alive));
    cascade_sieve_enter(sieve, 0, alive, alive);
    p->listed = true;
    p->count = alive;
}

void cascade_sieve_run(const cascade_sieve *sieve, const uint32_t *origin, size_t count,
                       uint32_t stage) {
    const cascade_program *program = sieve->program;
    pass p = {.origin = origin, .count = count};
    for (outcome left = {count, 0}; stage < program->stage_count && left.alive; stage++) {
        const cascade_stage *current = &cascade_stages(program)[stage];
        const cascade_tap *taps = cascade_taps(program) + current->first;
        bool last = stage + 1 == program->stage_count;
        p.resumes = p.keeps;
        p.keeps = !last && current[1].continues;
        p.taps = taps + (p.resumes ? current[-1].count : 0);
        p.end = taps + current->count;
        p.threshold = current->threshold;
        p.kind = current->kind;
        test_stage(sieve, &p, &left);
        sieve->survivors[stage] += left.alive;
        if (p.listed ? left.alive < p.count
                     : sieve->compacts && !last &&
                           left.alive * LISTED_COST < left.blocks * CASCADE_BLOCK)
            compact(sieve, &p, left.alive);
    }
    if (!p.listed)
        return;
    memset(sieve->words, 0, count / 8);
    for (size_t i = 0; i < p.count; i++)
        sieve->words[sieve->places[i] / CASCADE_BLOCK] |= 1U << sieve->places[i] % CASCADE_BLOCK;
}
