#include "primitives/sums/tally.h"

#include <pixtally/host.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/sums/adders.h"
#include "primitives/sums/room.h"
#include "shared/exact_sum.h"
#include "shared/wide_integers.h"

#define PREFETCH_BYTES PT_KIB
#define ALLOCATOR_PADDING 128

static const _Alignas(64) uint64_t zeros[PT_ATTEMPT_LANES];

static bool has_two_parts(pt_type type) {
    return pt_type_is_float(type) || pt_type_size(type) == 8;
}

size_t pt_running_sum_bytes(pt_type type) {
    size_t parts = (1 + has_two_parts(type) + pt_type_is_float(type)) * sizeof(uint64_t);
    size_t long_sum = PT_LONG_WORDS(type == PT_F32) * sizeof(uint32_t) + ALLOCATOR_PADDING;
    return parts + (pt_type_is_float(type) ? long_sum : 0);
}

pt_tally *pt_tallies_new(size_t count, pt_type type, size_t lanes, pt_error **error) {
    pt_tally *tallies = pt_alloc_zeroed(count, sizeof *tallies, error);
    size_t parts = 1 + has_two_parts(type) + pt_type_is_float(type);
    /* The gap keeps threads off each other's cache lines. */
    size_t part = pt_round_up(lanes, 8) + 8;
    uint64_t *memory =
        tallies ? pt_alloc_zeroed(count * parts * part, sizeof *memory, error) : NULL;
    if (!memory) {
        pt_free(tallies);
        return NULL;
    }
    for (size_t i = 0; i < count; i++, memory += parts * part) {
        tallies[i].type = type;
        tallies[i].lanes = lanes;
        tallies[i].low = memory;
        tallies[i].high = parts > 1 ? memory + part : NULL;
        tallies[i].longs = parts > 2 ? (uint32_t **)(memory + 2 * part) : NULL;
    }
    return tallies;
}

static void free_longs(pt_tally *tally, size_t count) {
    if (!tally->has_longs)
        return;
    for (size_t lane = 0; lane < count; lane++) {
        pt_free(tally->longs[lane]);
        tally->longs[lane] = NULL;
    }
    tally->has_longs = false;
}

void pt_tallies_free(pt_tally **tallies, size_t count) {
    if (!*tallies)
        return;
    for (size_t i = 0; i < count; i++)
        free_longs(*tallies + i, (*tallies)[i].lanes);
    pt_free((*tallies)->low);
    pt_free(*tallies);
    *tallies = NULL;
}

static void zero_lanes(pt_tally *tally, size_t first, size_t count) {
    memset((uint64_t *)tally->low + first, 0, count * sizeof(uint64_t));
    if (tally->high)
        memset((uint64_t *)tally->high + first, 0, count * sizeof(uint64_t));
}

void pt_tally_clear(pt_tally *tally, size_t count) {
    zero_lanes(tally, 0, count);
    free_longs(tally, count);
}

static uint32_t *long_sum(pt_tally *tally, size_t lane) {
    if (!tally->longs[lane]) {
        tally->longs[lane] =
            pt_alloc_zeroed(PT_LONG_WORDS(tally->type == PT_F32), sizeof(uint32_t), NULL);
        *(tally->longs[lane] ? &tally->has_longs : &tally->out_of_memory) = true;
    }
    return tally->longs[lane];
}

static pt_pair pair_at(const pt_tally *tally, size_t lane) {
    return (pt_pair){((const double *)tally->high)[lane], ((const double *)tally->low)[lane]};
}

static void set_pair(pt_tally *tally, size_t lane, pt_pair pair) {
    ((double *)tally->high)[lane] = pair.high;
    ((double *)tally->low)[lane] = pair.low;
}

static void spill(pt_tally *tally, size_t lane, double value) {
    uint32_t *sum = long_sum(tally, lane);
    if (sum)
        pt_long_add_f64(sum, tally->type == PT_F32, pt_double_bits(value));
}

PT_INLINE void add_double(pt_tally *tally, size_t lane, pt_pair *pair, double value) {
    double rest = pt_pair_add(pair, value);
    if (rest != 0)
        spill(tally, lane, rest);
}

/* The way that always works: one lane, one sample at a time. */
static void add_column(pt_tally *tally, size_t lane, const uint8_t *sample, size_t pitch,
                       size_t rows) {
    pt_pair pair = pair_at(tally, lane);
    for (; rows--; sample += pitch) {
        uint32_t bits;
        memcpy(&bits, sample, sizeof bits);
        if (tally->type == PT_F64)
            add_double(tally, lane, &pair, *(const double *)sample);
        else if (!pt_f32_is_denormal(bits))
            add_double(tally, lane, &pair, pt_bits_float(bits));
        else if (long_sum(tally, lane))
            pt_long_add_f32(tally->longs[lane], bits);
    }
    set_pair(tally, lane, pair);
}

/* A float lane that could not take its rows exactly is put back, and added the slow way. */
static void redo_lanes(pt_tally *tally, size_t first, const pt_attempt *attempt, size_t count,
                       const uint8_t *corner, size_t pitch, size_t rows) {
    for (size_t i = 0; i < count; i++)
        if (attempt->rest[i] != 0) {
            set_pair(tally, first + i, (pt_pair){attempt->high[i], attempt->low[i]});
            add_column(tally, first + i, corner + i * pt_type_size(tally->type), pitch, rows);
        }
}

void pt_tally_add(pt_tally *tally, size_t first, const void *matrix, size_t pitch, uint64_t rows,
                  size_t columns) {
    size_t bytes = pt_type_size(tally->type);
    size_t tile = tally->longs ? PT_ATTEMPT_LANES : sizeof zeros / bytes;
    pt_adder add = pt_adders[tally->type];
    pt_attempt attempt;
    pt_rows batch = {.ahead = pitch > PREFETCH_BYTES
                                  ? PREFETCH_BYTES
                                  : pt_max(PT_DEPTH * pitch, 4 * PREFETCH_BYTES)};
    for (uint64_t y = 0; y < rows; y += PT_DEPTH) {
        batch.count = pt_min(PT_DEPTH, rows - y);
        for (size_t x = 0; x < columns; x += tile) {
            const uint8_t *corner = (const uint8_t *)matrix + y * pitch + x * bytes;
            for (size_t k = 0; k < PT_DEPTH; k++)
                batch.starts[k] = k < batch.count ? (const void *)(corner + k * pitch) : zeros;
            size_t lane = first + x, count = pt_min(tile, columns - x);
            attempt.failed = false;
            add((uint64_t *)tally->low + lane, tally->high ? (uint64_t *)tally->high + lane : NULL,
                &batch, count, &attempt);
            if (attempt.failed)
                redo_lanes(tally, lane, &attempt, count, corner, pitch, batch.count);
        }
    }
}

void pt_tally_add_pixels(pt_tally *tally, const void *pixels, size_t samples, size_t channels) {
    if (pt_pixel_adders[tally->type] && PT_PERIOD % channels == 0) {
        pt_pixel_adders[tally->type](tally->low, pixels, samples, channels);
        return;
    }
    size_t piece = tally->lanes, piece_bytes = piece * pt_type_size(tally->type);
    size_t whole = samples / piece;
    pt_tally_add(tally, 0, pixels, piece_bytes, whole, piece);
    pt_tally_add(tally, 0, (const uint8_t *)pixels + whole * piece_bytes, 0, 1, samples % piece);
    pt_tally_move(tally, channels, tally, channels, piece - channels);
}

static uint64_t total_of(const uint64_t *lanes, size_t first, size_t end, size_t period) {
    uint64_t sum = 0;
    for (size_t i = first; i < end; i += period)
        sum += lanes[i];
    return sum;
}

/* Joins every `period`-th pair to `*sum`, unless that loses something. Without branches, the
 * additions overlap. */
static bool try_to_join(pt_pair *sum, const pt_tally *from, size_t first, size_t end,
                        size_t period) {
    pt_pair next = *sum;
    uint64_t lost = 0;
    for (size_t i = first; i < end; i += period) {
        pt_pair other = pair_at(from, i);
        lost |= pt_double_bits(pt_pair_try(&next, other.high));
        lost |= pt_double_bits(pt_two_sum(&next.low, other.low));
    }
    if (lost << 1)
        return false;
    *sum = next;
    return true;
}

static void move_floats(pt_tally *to, size_t lane, pt_tally *from, size_t first, size_t end,
                        size_t period) {
    pt_pair sum = pair_at(to, lane);
    if (!try_to_join(&sum, from, first, end, period))
        for (size_t i = first; i < end; i += period) {
            add_double(to, lane, &sum, pair_at(from, i).high);
            add_double(to, lane, &sum, pair_at(from, i).low);
        }
    set_pair(to, lane, sum);
    for (size_t i = first; i < end && from->has_longs; i += period)
        if (from->longs[i] && long_sum(to, lane)) {
            pt_long_add_long(to->longs[lane], to->type == PT_F32, from->longs[i]);
            pt_free(from->longs[i]);
            from->longs[i] = NULL;
        }
}

void pt_tally_move(pt_tally *to, size_t period, pt_tally *from, size_t first, size_t count) {
    for (size_t lane = 0, end = first + count; lane < period; lane++) {
        if (to->longs) {
            move_floats(to, lane, from, first + lane, end, period);
            continue;
        }
        ((uint64_t *)to->low)[lane] += total_of(from->low, first + lane, end, period);
        if (to->high)
            ((uint64_t *)to->high)[lane] += total_of(from->high, first + lane, end, period);
    }
    zero_lanes(from, first, count);
}

void pt_tally_get(pt_tally *tally, uint64_t *sums, size_t count) {
    const uint64_t *low = tally->low, *high = tally->high;
    if (!high) {
        memcpy(sums, low, count * sizeof *sums);
    } else if (!tally->longs) {
        bool fit = true;
        for (size_t i = 0; i < count; i++) {
            sums[i] = pt_halves_total(high[i], low[i]);
            fit &= pt_halves_fit(high[i], low[i], tally->type == PT_I64);
        }
        if (!fit)
            tally->overflowed = true;
    } else {
        for (size_t i = 0; i < count; i++)
            sums[i] = pt_double_bits(pair_at(tally, i).high + pair_at(tally, i).low);
        for (size_t i = 0; tally->has_longs && i < count; i++)
            if (tally->longs[i]) {
                pt_long_add_pair(tally->longs[i], tally->type == PT_F32, pair_at(tally, i));
                set_pair(tally, i, (pt_pair){0, 0});
                sums[i] = pt_long_round(tally->longs[i], tally->type == PT_F32);
            }
    }
}
