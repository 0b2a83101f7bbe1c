/* Pooling and stacking around no-data and transparency, with any block size and number of channels.
 * There is one work-item for each sample. */
#include "parts/pool_weighted_cell.cl"

PT_DEFINE_GAPS(_total, ulong)

/* Stores the settled result of `channel`, where RESULT is that of channel `c`, and sets `status`.
 * To learn whether a whole pixel lands on no-data, its last colour works out the others again: it
 * may not read what other work-items store. */
#define SETTLE(suffix, to, channel, RESULT)                                                        \
    do {                                                                                           \
        ulong own;                                                                                 \
        uchar status, own_status;                                                                  \
        bool lands = pt_gaps_may_move(&gaps, channel);                                             \
        for (uint c = channel;; c--) {                                                             \
            ulong result = RESULT;                                                                 \
            if (c == channel)                                                                      \
                own = result, own_status = status;                                                 \
            lands &= own_status != PT_MISSING && pt_is_nodata##suffix(&gaps, result);              \
            if (!lands || !c || !(gaps.flags & PT_GAPS_WHOLE_PIXEL))                               \
                break;                                                                             \
        }                                                                                          \
        to = pt_settled##suffix(&gaps, channel, own, own_status, lands);                           \
    } while (0)

kernel void pool_blocks(BAND(in), BAND(out), uint width, ulong rows, uint size, ulong flip,
                        pt_gaps given) {
    const pt_gaps gaps = given;
    uint samples = (width + size - 1) / size * gaps.channels;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, channel = i % gaps.channels;
    uint x = i / gaps.channels * size;
    if (y * size >= rows)
        return;
    SETTLE(, ((global BITS *)ROW(out, y))[i], channel,
           weighted_block(&gaps, ROW(in, y * size) + x * gaps.channels * BITS_BYTES, in_pitch,
                          min(size, width - x), min((ulong)size, rows - y * size), c, flip,
                          &status));
}

/* Large blocks take two steps, as in pool.cl. */
kernel void pool_down(BAND(in), global weighted_cell *columns, global const weighted_cell *carry,
                      uint samples, ulong rows, uint size, uint done, ulong flip, pt_gaps given) {
    const pt_gaps gaps = given;
    ulong block = get_global_id(0) / samples;
    uint i = get_global_id(0) - block * samples, channel = i % gaps.channels;
    ulong top = block ? block * size - done : 0, end = min((block + 1) * size - done, rows);
    if (top >= rows)
        return;
    weighted_cell sum = NO_SAMPLES;
    if (done && !block)
        sum = carry[i];
    join_weighted_column(&sum, &gaps, ROW(in, top) + (i - channel) * BITS_BYTES, in_pitch,
                         end - top, channel, flip);
    columns[get_global_id(0)] = sum;
}

static inline BITS across(global const weighted_cell *column, uint count, uint channels, BITS flip,
                          uchar *status) {
    weighted_cell sum = NO_SAMPLES;
    for (uint x = 0; x < count; x++)
        join_weighted(&sum, column[x * channels]);
    return result_of(sum, flip, status);
}

kernel void pool_across(global const weighted_cell *columns, BAND(out), uint width, ulong rows,
                        uint size, ulong flip, pt_gaps given) {
    const pt_gaps gaps = given;
    uint samples = (width + size - 1) / size * gaps.channels;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, channel = i % gaps.channels;
    uint left = i / gaps.channels * size;
    if (y >= rows)
        return;
    columns += (y * width + left) * gaps.channels;
    SETTLE(, ((global BITS *)ROW(out, y))[i], channel,
           across(columns + c, min(size, width - left), gaps.channels, flip, &status));
}

/* Each row of a stack has its planes one after the other. The band starts at lane `first`. */
static inline void load_stacked(weighted_cell *sum, global const LANE *lanes, uint samples) {
    sum->is_visible = true;
    EACH(p, PLANES) {
        sum->planes[p] = lanes[(ulong)p * samples];
    }
}

kernel void stack_add(BAND(in), global LANE *lanes, ulong first, uint samples, ulong rows,
                      ulong flip, uint wants_total, pt_gaps given) {
    const pt_gaps gaps = given;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, channel = i % gaps.channels;
    if (y >= rows)
        return;
    lanes += first + y * PLANES * samples + i;
    global const BITS *pixel = (global const BITS *)ROW(in, y) + (i - channel);
    weighted_cell sum;
    load_stacked(&sum, lanes, samples);
    join_weighted_sample(&sum, pixel[channel], pt_weight_at(&gaps, pixel, channel), true, flip,
                         !wants_total);
    EACH(p, PLANES) {
        lanes[(ulong)p * samples] = sum.planes[p];
    }
}

/* In a total, each sample weighs 1 or 0. */
static inline ulong total_of(weighted_cell sum, ulong flip, global uint *overflow, uchar *status) {
    LANE count = sum.planes[PLANES == PT_WIDE_PLANES ? PT_WIDE_WEIGHT : 1];
    *status = count != 0;
#if IS_FLOAT && IS_SUM
    return pt_canonical_bits(sum.planes[0]);
#elif PLANES == PT_WIDE_PLANES
    ulong high = pt_sum_of_ranks(sum.planes[1], count, flip >> 32);
    if (!pt_halves_fit(high, sum.planes[0], flip != 0))
        atomic_or(overflow, 1);
    return pt_halves_total(high, sum.planes[0]);
#else
    return pt_sum_of_ranks(sum.planes[0], count, flip);
#endif
}

static inline ulong stacked(global const LANE *lanes, uint samples, ulong flip, bool wants_total,
                            global uint *overflow, uchar *status) {
    weighted_cell sum;
    load_stacked(&sum, lanes, samples);
    return wants_total ? total_of(sum, flip, overflow, status) : result_of(sum, flip, status);
}

/* Here the gaps are those of the result. */
kernel void stack_result(BAND(out), global const LANE *lanes, ulong first, uint samples, ulong rows,
                         ulong flip, uint wants_total, pt_gaps given, ulong frames,
                         global uint *overflow) {
    const pt_gaps gaps = given;
    ulong y = get_global_id(0) / samples;
    uint i = get_global_id(0) - y * samples, channel = i % gaps.channels;
    if (y >= rows)
        return;
    lanes += first + y * PLANES * samples + (i - channel);
    if (wants_total)
        SETTLE(_total, ((global ulong *)ROW(out, y))[i], channel,
               stacked(lanes + c, samples, flip, true, overflow, &status));
    else
        SETTLE(, ((global BITS *)ROW(out, y))[i], channel,
               stacked(lanes + c, samples, flip, false, overflow, &status));
}
