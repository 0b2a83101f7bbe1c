/* Counting levels, tile by tile, and finding their range. A build also defines:
 *
 *   ITEMS    the size of a counting work-group
 *   SLOTS    how many counters it has in local memory
 *   COPIES   how many of them each bin gets; with 32, no two lanes share a bank whatever the data.
 *            With 0 the slots are a cache for more bins than that, and a power of two.
 *   WINDOWS  how many groups read the same pixels, each for its own SLOTS of the bins */

#include "parts/carry.cl"
#include "parts/tone_pixels.cl"

#if HAS_INT64_ATOMICS
static inline void add_count(global ulong *count, uint amount) {
    atom_add(count, (ulong)amount);
}
#else
/* With the carry's branch inlined into `flush`, PoCL 3.1 loses most of the slots. */
static __attribute__((noinline)) void add_count(global ulong *count, uint amount) {
    add_with_carry((global uint *)count, (global uint *)count + 1, amount);
}
#endif

#if COPIES

static inline uint window_start(void) {
    return (uint)get_group_id(0) % WINDOWS * SLOTS;
}

static inline void tally(local uint *slots, global ulong *counts, uint index, uint amount) {
    index -= window_start();
    if (WINDOWS == 1 || index < SLOTS)
        atomic_add(slots + (index * COPIES | (uint)get_local_id(0) % COPIES), amount);
}

static inline void flush(local const uint *slots, global ulong *counts, uint bins) {
    for (uint index = get_local_id(0); index < min(bins, (uint)SLOTS); index += ITEMS) {
        uint sum = 0;
        for (uint copy = 0; copy < COPIES; copy++)
            sum += slots[index * COPIES + (index + copy) % COPIES];
        if (sum)
            add_count(counts + window_start() + index, sum);
    }
}

#else

/* A slot goes to the first bin that asks, and holds its tag above the count. Real 16-bit data has
 * few busy levels, so few pixels have to be counted in global memory. */
#define TAG_SHIFT 24
/* Keeps the same level of different planes apart. */
#define PLANE_SKEW (SLOTS / 3)

static inline void tally(local uint *slots, global ulong *counts, uint index, uint amount) {
    if (!amount)
        return;
    local uint *slot = slots + (index + (index >> 16) * PLANE_SKEW) % SLOTS;
    uint tag = index / SLOTS + 1, old = atomic_add(slot, amount);
    if (old == 0) {
        atomic_add(slot, tag << TAG_SHIFT);
    } else if (old >> TAG_SHIFT != tag) {
        atomic_sub(slot, amount);
        add_count(counts + index, amount);
    }
}

static inline void flush(local const uint *slots, global ulong *counts, uint bins) {
    for (uint at = get_local_id(0); at < SLOTS; at += ITEMS) {
        uint slot = slots[at], first = ((slot >> TAG_SHIFT) - 1) * SLOTS;
        if (slot)
            add_count(counts + first + (at - (first >> 16) * PLANE_SKEW) % SLOTS,
                      slot % (1U << TAG_SHIFT));
    }
}

#endif

static inline void count_run(local uint *slots, global ulong *counts, const pt_tone_rule *rule,
                             global const float *edges, const pixel_run *run, uint wanted) {
    EACH(plane, PLANES) {
        uint held = 0, repeats = 0;
        EACH(i, RUN) {
            pixel p = pixel_of(run, i, rule, wanted);
            uint amount = p.counts & is_in_a_bin(rule, p.levels[plane]);
            uint index = plane * BINS + bin_of(rule, edges, p.levels[plane]);
            if (COPIES) {
                tally(slots, counts, index, amount);
            } else {
                tally(slots, counts, held, index == held ? 0 : repeats);
                repeats = (index == held ? repeats : 0) + amount;
                held = index;
            }
        }
        if (!COPIES)
            tally(slots, counts, held, repeats);
    }
}

/* Counting is bound by arithmetic, and a test for each pixel would double it. So where pixels can
 * only be left out by lying beside the tile, those become 0 and are taken off that level's bin. */
#define BLANKS_OUTSIDE (BY_VALUE && COPIES && !SELECTS && !HAS_ALPHA)

static inline void blank_outside(local uint *slots, const pt_tone_rule *rule, pixel_run *run,
                                 uint inside) {
    uint last = 32 - clz(inside), first = last - popcount(inside);
    uint pixel_bits = 8 * CHANNELS * SAMPLE_BYTES;
    EACH(k, 4 * CHANNELS) {
        uint from = min(sub_sat(first * pixel_bits, 32 * k), 32U);
        uint to = min(sub_sat(last * pixel_bits, 32 * k), 32U);
        run->words[k] &= (uint)((1UL << to) - (1UL << from));
    }
    EACH(plane, PLANES) {
        tally(slots, 0, plane * BINS + bin_of(rule, 0, 0), popcount(inside) - RUN);
    }
}

/* Counts a rectangle of the padding: each pixel is a reflection, which may lie in another band. */
static inline void count_padding(local uint *slots, global ulong *counts, const pt_tone_rule *rule,
                                 global const float *edges, BAND(in), BAND(mask),
                                 const pt_tile_layout *tiles, uint left, uint right, ulong top,
                                 ulong bottom, uint item, uint items) {
    if (left >= right || top >= bottom)
        return;
    uint width = right - left;
    for (ulong at = item; at < (bottom - top) * width; at += items) {
        ulong y = pt_tile_reflect(top + at / width, tiles->height);
        uint x = pt_tile_reflect(left + at % width, tiles->width);
        if (y < tiles->top || y >= tiles->bottom)
            continue;
        pixel p;
        EACH(c, CHANNELS) {
            p.samples[c] = ((global const SAMPLE *)ROW(in, y - tiles->top))[x * CHANNELS + c];
        }
        judge(&p, rule, !SELECTS || !mask || ROW(mask, y - tiles->top)[x]);
        EACH(plane, PLANES) {
            tally(slots, counts, plane * BINS + bin_of(rule, edges, p.levels[plane]),
                  p.counts & is_in_a_bin(rule, p.levels[plane]));
        }
    }
}

/* `parts` times WINDOWS groups in a row share each tile. The `spare` counters are cleared on the
 * way, which saves the next histogram a launch. */
kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1))) void
count_levels(BAND(in), BAND(mask), pt_tone_rule given_rule, global const float *edges,
             pt_tile_layout tiles, uint parts, global ulong *counts, global ulong *spare,
             uint spare_count) {
    local uint slots[SLOTS];
    const pt_tone_rule own_rule = given_rule, *rule = &own_rule;
    uint group = (uint)get_group_id(0) / WINDOWS;
    uint column = group / parts, row = tiles.first_row + get_group_id(1);
    uint item = group % parts * ITEMS + get_local_id(0), items = parts * ITEMS;
    uint left = column * tiles.tile_width, padded_right = left + tiles.tile_width;
    uint right = min(padded_right, tiles.width);
    ulong tile_top = row * tiles.tile_height, tile_bottom = tile_top + tiles.tile_height;
    ulong top = max(tile_top, tiles.top), bottom = min(tile_bottom, tiles.bottom);
    counts += (size_t)(row * tiles.columns + column) * PLANES * BINS;

    bool is_empty = left >= right || top >= bottom;
    uint first = left / RUN, across = is_empty ? 1 : (right + RUN - 1) / RUN - first;
    uint x = item % across, y = top - tiles.top + item / across;
    uint end = is_empty ? 0 : bottom - tiles.top;
    /* Each run is fetched while the one before is counted, and the first during the clearing. */
    pixel_run next;
    if (y < end)
        load_run(&next, ROW(in, y), first + x);
    for (uint at = get_local_id(0); at < SLOTS; at += ITEMS)
        slots[at] = 0;
    if (get_group_id(1) == 0)
        for (uint at = get_global_id(0); at < spare_count; at += get_global_size(0))
            spare[at] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint step_x = items % across, step_y = items / across;
    uint ragged_first = left % RUN ? 0 : across, ragged_last = across - (right % RUN != 0);
    while (y < end) {
        pixel_run run = next;
        uint wanted = load_mask(mask, mask_offset, mask_pitch, y, first + x);
        if (!BLANKS_OUTSIDE)
            wanted &= bits_within(first + x, left, right);
        else if (x == ragged_first || x == ragged_last)
            blank_outside(slots, rule, &run, bits_within(first + x, left, right));
        x += step_x;
        y += step_y + (x >= across);
        x -= x >= across ? across : 0;
        if (y < end)
            load_run(&next, ROW(in, y), first + x);
        count_run(slots, counts, rule, edges, &run, wanted);
    }
    const pt_tile_layout own_tiles = tiles;
    for (uint below = 0; below < 2; below++)
        count_padding(slots, counts, rule, edges, in, in_offset, in_pitch, mask, mask_offset,
                      mask_pitch, &own_tiles, below ? left : max(left, tiles.width), padded_right,
                      below ? max(tile_top, tiles.height) : top, below ? tile_bottom : bottom, item,
                      items);

    barrier(CLK_LOCAL_MEM_FENCE);
    flush(slots, counts, PLANES * BINS);
}

/* Raises `ends` to the complement of the least finite level's key, and to the greatest one's. */
kernel void find_range(BAND(in), BAND(mask), pt_tone_rule given_rule, uint width, uint rows,
                       global uint *ends) {
    local uint group_ends[2];
    const pt_tone_rule rule = given_rule;
    if (get_local_id(0) < 2)
        group_ends[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint across = (width + RUN - 1) / RUN, least = ~0U, most = 0;
    for (uint at = get_global_id(0); at < across * rows; at += get_global_size(0)) {
        uint x = at % across, y = at / across;
        pixel_run run;
        load_run(&run, ROW(in, y), x);
        uint wanted = load_mask(mask, mask_offset, mask_pitch, y, x) & bits_within(x, 0, width);
        EACH(i, RUN) {
            pixel p = pixel_of(&run, i, &rule, wanted);
            EACH(plane, PLANES) {
                float level = p.levels[plane];
                uint key = pt_float_key(as_uint(level));
                bool counts = p.counts & (!SAMPLE_IS_FLOAT || pt_tone_is_finite(level)) &
                              is_in_a_bin(&rule, level);
                least = counts ? min(least, key) : least;
                most = counts ? max(most, key) : most;
            }
        }
    }
    atomic_max(group_ends, ~least);
    atomic_max(group_ends + 1, most);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 2)
        atomic_max(ends + get_local_id(0), group_ends[get_local_id(0)]);
}
