#include "cascade/sieve.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/compact/lanes.h"

/* A listed pixel costs about as much as this many neighbours in a vector. */
#define LISTED_COST 6

cascade_sieve *cascade_sieves_new(cascade_sieve like, unsigned count, size_t places, size_t samples,
                                  pt_error **error) {
    size_t tally = like.program->stage_count * sizeof(uint64_t);
    size_t sizes[] = {4 * samples, 4 * places, 4 * places, places, places / 8, tally};
    size_t head = pt_round_up(count * sizeof like, 64), each = 0;
    for (size_t i = 0; i < PT_COUNT(sizes); i++)
        each += sizes[i] = pt_round_up(sizes[i], 64);
    cascade_sieve *sieves = pt_alloc(head + count * each, 1, error);
    for (unsigned i = 0; sieves && i < count; i++) {
        char *memory = (char *)sieves + head + i * each;
        like.samples = (uint32_t *)memory;
        like.places = (uint32_t *)(memory += sizes[0]);
        like.sums = (uint32_t *)(memory += sizes[1]);
        like.flags = (uint8_t *)(memory += sizes[2]);
        like.words = (uint32_t *)(memory += sizes[3]);
        like.survivors = memset(memory + sizes[4], 0, tally);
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

PT_INLINE void test_wide(const pass *p, const uint32_t *origin, const int32_t *places,
                         uint8_t *restrict flags) {
    int64_t sums[CASCADE_BLOCK] = {0};
    for (const cascade_tap *tap = p->taps; tap < p->end; tap++)
        for (int i = 0; i < CASCADE_BLOCK; i++)
            sums[i] += (int64_t)(int32_t)tap->weight *
                       (int32_t)(origin + tap->offset)[p->listed ? places[i] : i];
    for (int i = 0; i < CASCADE_BLOCK; i++)
        flags[i] &= sums[i] > p->threshold ? 255 : 0;
}

PT_INLINE void test_block(const pass *p, const uint32_t *origin, const int32_t *places,
                          uint32_t *restrict kept, uint8_t *restrict flags, bool listed,
                          uint8_t kind, bool float_samples) {
    uint32_t sums[CASCADE_BLOCK], resumed = p->resumes ? UINT32_MAX : 0;
    for (int i = 0; i < CASCADE_BLOCK; i++)
        sums[i] = kept[i] & resumed;
    for (const cascade_tap *tap = p->taps; tap < p->end; tap++) {
        const uint32_t *samples = origin + tap->offset;
        uint32_t weight = tap->weight;
        for (int i = 0; i < CASCADE_BLOCK; i++) {
            uint32_t sample = samples[listed ? places[i] : i];
            sums[i] = kind == CASCADE_NARROW
                          ? sums[i] + weight * sample
                          : cascade_add_float(sums[i], weight,
                                              float_samples ? pt_bits_float(sample)
                                                            : (float)(int32_t)sample);
        }
    }
    int64_t threshold = p->threshold;
    for (int i = 0; i < CASCADE_BLOCK; i++)
        flags[i] &= cascade_passes(kind, sums[i], threshold) ? 255 : 0;
    if (p->keeps)
        memcpy(kept, sums, sizeof sums);
}

PT_INLINE void test_blocks(cascade_sieve sieve, pass p, bool listed, uint8_t kind,
                           bool float_samples) {
    for (size_t at = 0; at < p.count; at += CASCADE_BLOCK) {
        if (!listed && !sieve.words[at / CASCADE_BLOCK])
            continue;
        const uint32_t *origin = listed ? p.origin : p.origin + at;
        const int32_t *places = (const int32_t *)sieve.places + at;
        if (kind == CASCADE_WIDE)
            test_wide(&p, origin, places, sieve.flags + at);
        else
            test_block(&p, origin, places, sieve.sums + (p.resumes || p.keeps ? at : 0),
                       sieve.flags + at, listed, kind, float_samples);
    }
}

PT_INLINE void test_by_kind(const cascade_sieve *sieve, const pass *p, bool listed) {
    if (p->kind == CASCADE_NARROW)
        test_blocks(*sieve, *p, listed, CASCADE_NARROW, false);
    else if (p->kind == CASCADE_WIDE)
        test_blocks(*sieve, *p, listed, CASCADE_WIDE, false);
    else if (sieve->float_samples)
        test_blocks(*sieve, *p, listed, CASCADE_FLOAT, true);
    else
        test_blocks(*sieve, *p, listed, CASCADE_FLOAT, false);
}

PT_INLINE void test_stage_body(const cascade_sieve *sieve, const pass *p) {
    if (p->listed)
        test_by_kind(sieve, p, true);
    else
        test_by_kind(sieve, p, false);
}
PT_VECTORIZE(test_stage, (const cascade_sieve *sieve, const pass *p), (sieve, p))

static size_t places_in_live_blocks(const uint32_t *words, size_t count) {
    size_t live = 0;
    for (size_t block = 0; block < count / CASCADE_BLOCK; block++)
        live += words[block] != 0;
    return live * CASCADE_BLOCK;
}

/* Moves the survivors to the front of the list, or starts it. Flags then belong to its entries. */
static void compact(const cascade_sieve *sieve, pass *p, size_t alive) {
    if (p->listed)
        pt_keep_values(sieve->places, p->count, sieve->places, 4, sieve->words, p->count);
    else
        pt_keep_places(sieve->places, p->count, 0, 4, sieve->words, p->count);
    if (p->keeps)
        pt_keep_values(sieve->sums, p->count, sieve->sums, 4, sieve->words, p->count);
    memset(sieve->places + alive, 0, 4 * (pt_round_up(alive, CASCADE_BLOCK) - alive));
    memset(sieve->flags, 255, alive);
    p->listed = true;
    p->count = alive;
}

void cascade_sieve_run(const cascade_sieve *sieve, const uint32_t *origin, size_t count,
                       uint32_t stage) {
    const cascade_program *program = sieve->program;
    pass p = {.origin = origin, .count = count};
    pt_pack_flags(sieve->words, sieve->flags, count);
    for (; stage < program->stage_count; stage++) {
        const cascade_stage *current = &cascade_stages(program)[stage];
        const cascade_tap *taps = cascade_taps(program) + current->first;
        bool last = stage + 1 == program->stage_count;
        p.resumes = p.keeps;
        p.keeps = !last && current[1].continues;
        p.taps = taps + (p.resumes ? current[-1].count : 0);
        p.end = taps + current->count;
        p.threshold = current->threshold;
        p.kind = current->kind;
        test_stage(sieve, &p);
        pt_pack_flags(sieve->words, sieve->flags, p.count);
        size_t alive = pt_count_bits(sieve->words, p.count);
        sieve->survivors[stage] += alive;
        if (p.listed ? alive < p.count
                     : sieve->compacts && !last &&
                           alive * LISTED_COST < places_in_live_blocks(sieve->words, count))
            compact(sieve, &p, alive);
        if (alive == 0)
            break;
    }
    if (!p.listed)
        return;
    memset(sieve->flags, 0, count);
    for (size_t i = 0; i < p.count; i++)
        sieve->flags[sieve->places[i]] = 255;
}
