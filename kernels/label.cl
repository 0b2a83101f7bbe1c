/* Labelling a whole image of bits. Rows have `words` words, whose spare bits are 0. Runs of set
 * bits are numbered in raster order, and joined in a forest in which a parent has a lower number
 * than its child. So the roots come in the order of their objects' first pixels. */

#define BITS ulong
#include "shared/objects.h"

#define TOUCHES_BORDER 0x80000000U

static inline uint bits_below(uint count) {
    return count < 32 ? (1U << count) - 1 : ~0U;
}

static inline uint lowest_bit(uint bits) {
    return 31 - clz(bits & -bits);
}

/* The bits of a row's word that stand for pixels. */
static inline uint pixels_in(uint word, uint width) {
    return bits_below(sub_sat(width, 32 * word));
}

/* Bit x of the result is bit x - 1, or x + 1, of the row. */
static inline uint from_left(global const uint *bits, uint at, uint words) {
    return bits[at] << 1 | (at % words ? bits[at - 1] >> 31 : 0);
}

static inline uint from_right(global const uint *bits, uint at, uint words) {
    return bits[at] >> 1 | ((at + 1) % words ? bits[at + 1] << 31 : 0);
}

static inline uint run_starts(global const uint *bits, uint at, uint words) {
    return bits[at] & ~from_left(bits, at, words);
}

/* `through` counts the runs that start in each word or before it. */
static inline uint run_at(global const uint *bits, global const uint *through, uint words,
                          uint position) {
    uint at = position / 32;
    return through[at] - popcount(run_starts(bits, at, words) >> position % 32 >> 1) - 1;
}

static inline uint nonzero_bytes(uint four) {
    return ((((four & 0x7f7f7f7fU) + 0x7f7f7f7fU) | four) & 0x80808080U) * 0x00204081U >> 28;
}

kernel void pack_bits(BAND(in), pt_pixel_rule given_rule, uint width, uint words, uint rows,
                      global uint *bits, uint first_row) {
    const pt_pixel_rule rule = given_rule;
    uint word = (uint)get_global_id(0) % words, y = (uint)get_global_id(0) / words, packed = 0;
    if (y >= rows)
        return;
    global const uchar *row = ROW(in, y);
    if (rule.is_plain && rule.sample_bytes == 1) {
        for (uint part = 0; part < 2 && 32 * word + 16 * part < width; part++) {
            uint4 bytes = ((global const uint4 *)row)[2 * word + part];
            packed |= (nonzero_bytes(bytes.x) | nonzero_bytes(bytes.y) << 4 |
                       nonzero_bytes(bytes.z) << 8 | nonzero_bytes(bytes.w) << 12)
                      << 16 * part;
        }
    } else {
        for (uint bit = 0; bit < 32 && 32 * word + bit < width; bit++)
            packed |= (uint)pt_pixel_is_set(&rule, row, 32 * word + bit) << bit;
    }
    bits[(first_row + y) * words + word] = packed & pixels_in(word, width);
}

kernel void invert_bits(global const uint *bits, uint width, uint words, uint count,
                        global uint *inverse) {
    uint at = get_global_id(0);
    if (at < count)
        inverse[at] = ~bits[at] & pixels_in(at % words, width);
}

kernel void count_runs(global const uint *bits, uint words, uint count, global uint *counts) {
    uint at = get_global_id(0);
    if (at < count)
        counts[at] = popcount(run_starts(bits, at, words));
}

kernel void plant_runs(global uint *parents, uint runs) {
    uint run = get_global_id(0);
    if (run < runs)
        parents[run] = run;
}

/* Any parent that a run has ever had is in its object, so an old value would do no harm. */
static inline uint parent_of(volatile global uint *parents, uint run) {
#if IS_NVIDIA
    return parents[run];
#else
    return atomic_or(parents + run, 0);
#endif
}

/* It halves the path on the way, which keeps spirals shallow. */
static inline uint root_of(volatile global uint *parents, uint run) {
    for (uint parent = parent_of(parents, run); parent != run; parent = parent_of(parents, run)) {
        uint grandparent = parent_of(parents, parent);
        if (grandparent == parent)
            return parent;
        atomic_min(parents + run, grandparent);
        run = grandparent;
    }
    return run;
}

/* Only a root is ever linked. If another item was first, the search goes on from its link. */
static inline void unite(volatile global uint *parents, uint a, uint b) {
    a = root_of(parents, a);
    b = root_of(parents, b);
    while (a != b) {
        uint high = max(a, b), old = atomic_cmpxchg(parents + high, high, min(a, b));
        b = min(a, b);
        a = old == high ? b : root_of(parents, old);
    }
}

kernel void join_runs(global const uint *bits, global const uint *through, uint words, uint count,
                      uint joins_corners, volatile global uint *parents) {
    uint at = get_global_id(0) + words, up = at - words;
    if (at >= count || !bits[at])
        return;
    uint own = bits[at], above = bits[up];
    uint left = from_left(bits, at, words), above_left = from_left(bits, up, words);
    uint corners = joins_corners ? own & ~above : 0;
    /* One link for each pair of runs that touch: to the left, straight up, and to the right. */
    uint links[3] = {corners & above_left & ~left, own & above & ~(left & above_left),
                     corners & from_right(bits, up, words) & ~from_right(bits, at, words)};
    for (uint side = 0; side < 3; side++)
        for (uint rest = links[side]; rest; rest &= rest - 1) {
            uint bit = lowest_bit(rest);
            unite(parents, run_at(bits, through, words, 32 * at + bit),
                  run_at(bits, through, words, 32 * up + bit + side - 1));
        }
}

kernel void find_roots(volatile global uint *parents, uint runs, global uint *roots) {
    uint run = get_global_id(0);
    if (run < runs)
        roots[run] = root_of(parents, run);
}

static inline uint lowest_run(uint bits) {
    return bits & ~(bits + (bits & -bits));
}

/* Gives each root its object's area, if the rule needs that, and TOUCHES_BORDER. */
kernel void size_objects(global const uint *bits, global const uint *through, uint width,
                         uint words, uint count, pt_keep_rule given_rule, global const uint *roots,
                         global uint *sizes) {
    const pt_keep_rule rule = given_rule;
    uint at = get_global_id(0), word = at % words;
    if (at >= count)
        return;
    uint border = at < words || at + words >= count
                      ? ~0U
                      : (uint)(word == 0) | (uint)(word == (width - 1) / 32) << (width - 1) % 32;
    for (uint rest = border || pt_keep_needs_area(&rule) ? bits[at] : 0; rest;) {
        uint part = lowest_run(rest);
        uint root = roots[run_at(bits, through, words, 32 * at + lowest_bit(part))];
        if (pt_keep_needs_area(&rule))
            atomic_add(sizes + root, popcount(part));
        if (part & border)
            atomic_or(sizes + root, TOUCHES_BORDER);
        rest ^= part;
    }
}

static inline bool is_kept(const pt_keep_rule *rule, global const uint *sizes, uint root) {
    return !sizes ||
           pt_object_is_kept(rule, sizes[root] & ~TOUCHES_BORDER, sizes[root] & TOUCHES_BORDER);
}

kernel void mark_objects(global const uint *roots, uint runs, pt_keep_rule given_rule,
                         global const uint *sizes, global uint *marks) {
    const pt_keep_rule rule = given_rule;
    uint run = get_global_id(0);
    if (run < runs)
        marks[run] = roots[run] == run && is_kept(&rule, sizes, run);
}

/* Puts each run's label in place of its root. `numbers` are the running sums of the marks. */
kernel void label_runs(global uint *roots, uint runs, pt_keep_rule given_rule,
                       global const uint *sizes, global const uint *numbers) {
    const pt_keep_rule rule = given_rule;
    uint run = get_global_id(0);
    if (run < runs)
        roots[run] = is_kept(&rule, sizes, roots[run]) ? numbers[roots[run]] : 0;
}

/* Sets the bits of the runs that have a label. */
kernel void fill_runs(global const uint *bits, global const uint *through, uint words, uint count,
                      global const uint *labels, global uint *filled) {
    uint at = get_global_id(0);
    for (uint rest = at < count ? bits[at] : 0; rest; rest ^= lowest_run(rest))
        if (labels[run_at(bits, through, words, 32 * at + lowest_bit(rest))])
            filled[at] |= lowest_run(rest);
}

/* An item stores four pixels. */
kernel void paint_labels(global const uint *bits, global const uint *through, uint words,
                         global const uint *labels, uint first_row, uint quads, uint rows,
                         BAND(out)) {
    uint across = (uint)get_global_id(0) % quads, y = (uint)get_global_id(0) / quads;
    if (y >= rows)
        return;
    uint at = (first_row + y) * words + across / 8, shift = across % 8 * 4, own = bits[at] >> shift;
    uint4 four = 0;
    if (own & 15) {
        uint starts = run_starts(bits, at, words) >> shift, last = through[at] - 1;
        four.x = own & 1 ? labels[last - popcount(starts >> 1)] : 0;
        four.y = own & 2 ? labels[last - popcount(starts >> 2)] : 0;
        four.z = own & 4 ? labels[last - popcount(starts >> 3)] : 0;
        four.w = own & 8 ? labels[last - popcount(starts >> 4)] : 0;
    }
    ((global uint4 *)ROW(out, y))[across] = four;
}
