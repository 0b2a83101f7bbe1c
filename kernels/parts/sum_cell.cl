/* A partial sum. The build defines BITS, the integer type that a sample is read as, and its size
 * BITS_BYTES; IS_FLOAT and IS_SIGNED. A float's cell comes with a long sum in local memory, its
 * `spill`, which the integer versions of these functions ignore. */
#include "shared/exact_sum.h"
#include "shared/wide_integers.h"

#define IS_F32 (BITS_BYTES == 4)
#define LONG_WORDS (IS_FLOAT ? PT_LONG_WORDS(IS_F32) : 0)

#if IS_FLOAT && HAS_FP64

typedef pt_pair cell;
#define NOTHING ((pt_pair){0, 0})

static inline void add_double(cell *sum, double value, local uint *spill) {
    double rest = pt_pair_add(sum, value);
    if (rest != 0)
        pt_long_add_f64(spill, IS_F32, as_ulong(rest));
}

static inline void add_sample(cell *sum, BITS bits, local uint *spill) {
#if IS_F32
    if (pt_f32_is_denormal(bits))
        pt_long_add_f32(spill, bits);
    else
        add_double(sum, as_float(bits), spill);
#else
    add_double(sum, as_double(bits), spill);
#endif
}

static inline void add_cell(cell *sum, cell other, local uint *spill) {
    add_double(sum, other.high, spill);
    if (other.low != 0)
        add_double(sum, other.low, spill);
}

/* Once the long sum is in use it takes everything, and the cell says so. */
static inline cell settled(cell sum, local uint *spill) {
    if (spill[0]) {
        pt_long_add_pair(spill, IS_F32, sum);
        sum.high = as_double(PT_NAN64_BITS);
    }
    return sum;
}

static inline bool is_long(cell sum) {
    return sum.high != sum.high;
}

static inline ulong total_of(cell sum, local uint *spill, global uint *overflow) {
    return is_long(sum) ? pt_long_round(spill, IS_F32) : as_ulong(sum.high + sum.low);
}

#else

#if IS_FLOAT || BITS_BYTES == 8
typedef ulong2 cell; /* low and high halves; unused by floats */
#else
typedef ulong cell;
#endif
#define NOTHING 0

static inline void add_sample(cell *sum, BITS bits, local uint *spill) {
#if IS_FLOAT && IS_F32
    pt_long_add_f32(spill, bits);
#elif IS_FLOAT
    pt_long_add_f64(spill, false, bits);
#elif BITS_BYTES == 8
    *sum += (ulong2)(pt_low_half(bits), pt_high_half(bits, IS_SIGNED));
#else
    *sum += bits;
#endif
}

static inline void add_cell(cell *sum, cell other, local uint *spill) {
    *sum += other;
}

static inline cell settled(cell sum, local uint *spill) {
    return sum;
}

static inline bool is_long(cell sum) {
    return IS_FLOAT;
}

static inline ulong total_of(cell sum, local uint *spill, global uint *overflow) {
#if IS_FLOAT
    return pt_long_round(spill, IS_F32);
#elif BITS_BYTES == 8
    if (!pt_halves_fit(sum.y, sum.x, IS_SIGNED) && overflow)
        atomic_or(overflow, 1);
    return pt_halves_total(sum.y, sum.x);
#else
    return sum;
#endif
}

#endif

/* In global memory, a long sum is written and read only if its cell says so. It needs no clearing.
 */
static inline void add_stored(cell *sum, cell other, global const uint *other_long,
                              local uint *spill) {
    if (is_long(other))
        pt_long_add_long(spill, IS_F32, other_long);
    else
        add_cell(sum, other, spill);
}
