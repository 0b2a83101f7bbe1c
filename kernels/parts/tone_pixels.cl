/* Reading pixels for histograms and tone curves. Besides a format, a build defines:
 *
 *   PLANES    how many levels a pixel has; one for RGB means luma
 *   BY_VALUE  the rule's `by_value`
 *   SELECTS   whether there may be a mask or a nodata value */

#if SAMPLE_IS_FLOAT
#define PT_LEVEL float
#else
#define PT_LEVEL int
#endif

#include "shared/tones.h"

#define COLORS (CHANNELS - HAS_ALPHA)
#define IS_LUMA (IS_RGB && PLANES == 1)

/* Loops over a run must be unrolled for it to stay in a GPU's registers. */
#if IS_GPU
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif
#define EACH(name, count) UNROLL for (uint name = 0; name < (count); name++)

/* A work-item takes this many pixels of a row at a time: one 16-byte load a channel. */
#define RUN (16 / SAMPLE_BYTES)

typedef struct pixel_run {
    uint words[4 * CHANNELS];
} pixel_run;

typedef struct pixel {
    PT_LEVEL samples[CHANNELS];
    PT_LEVEL levels[PLANES];
    bool counts;
} pixel;

/* Oclgrind cannot run a kernel into which a function that returns a struct was inlined. */
static inline void load_run(pixel_run *run, global const uchar *row, uint index) {
    EACH(k, CHANNELS) {
        uint4 vector = ((global const uint4 *)row)[index * CHANNELS + k];
        run->words[4 * k] = vector.x;
        run->words[4 * k + 1] = vector.y;
        run->words[4 * k + 2] = vector.z;
        run->words[4 * k + 3] = vector.w;
    }
}

/* One bit for each pixel of the run that the mask lets through. */
static inline uint load_mask(BAND(mask), uint y, uint index) {
    if (!SELECTS || !mask)
        return ~0U;
    uint bits = 0;
    EACH(k, RUN / 4) {
        uint word = ((global const uint *)ROW(mask, y))[index * (RUN / 4) + k];
        uint tops = (((word & 0x7f7f7f7fU) + 0x7f7f7f7fU) | word) & 0x80808080U;
        bits |= (tops * 0x00204081U >> 28) << 4 * k;
    }
    return bits;
}

/* The bits of the run's pixels from column `left` up to `right`. */
static inline uint bits_within(uint index, uint left, uint right) {
    uint first = index * RUN;
    return (~0U << sub_sat(left, first)) & ~(~0U << min(right - first, (uint)RUN));
}

/* Derives the rest from the samples. */
static inline void judge(pixel *p, const pt_tone_rule *rule, bool wanted) {
    bool is_nodata = SELECTS && rule->has_nodata;
    EACH(c, COLORS) {
        is_nodata &= p->samples[c] == (PT_LEVEL)rule->nodata;
#if SAMPLE_IS_FLOAT
        wanted &= !pt_tone_is_nan(p->samples[c]);
#endif
    }
#if IS_LUMA && SAMPLE_IS_FLOAT
    p->levels[0] = pt_luma_float(p->samples[0], p->samples[1], p->samples[2]);
    wanted &= pt_tone_is_finite(p->levels[0]);
#elif IS_LUMA
    p->levels[0] = pt_luma(p->samples[0], p->samples[1], p->samples[2]);
#else
    EACH(plane, PLANES) {
        p->levels[plane] = p->samples[plane];
    }
#endif
    p->counts = wanted & !is_nodata & (!HAS_ALPHA || p->samples[CHANNELS - 1] != 0);
}

static inline pixel pixel_of(const pixel_run *run, uint i, const pt_tone_rule *rule, uint wanted) {
    pixel p;
    EACH(c, CHANNELS) {
        uint byte = (i * CHANNELS + c) * SAMPLE_BYTES;
#if SAMPLE_IS_FLOAT
        p.samples[c] = as_float(run->words[byte / 4]);
#else
        p.samples[c] = (SAMPLE)(run->words[byte / 4] >> byte % 4 * 8);
#endif
    }
    judge(&p, rule, wanted >> i & 1);
    return p;
}

static inline bool is_in_a_bin(const pt_tone_rule *rule, PT_LEVEL level) {
    return BY_VALUE || pt_tone_is_inside(rule, level);
}

#if BY_VALUE
#define BINS (1U << 8 * SAMPLE_BYTES)
#else
#define BINS (rule->bins)
#endif

/* The nearest bin, for a level that is in none. */
static inline uint bin_of(const pt_tone_rule *rule, global const float *edges, PT_LEVEL level) {
#if BY_VALUE
    return level + (SAMPLE_IS_SIGNED ? BINS / 2 : 0);
#else
    if (SAMPLE_IS_FLOAT && rule->by_key == PT_BY_CELL)
        return pt_tone_key(level) >> 16;
    if (SAMPLE_IS_FLOAT && rule->by_key)
        return pt_tone_bin_within_cell((global const uint *)edges, level);
    float position = pt_tone_position(rule, level);
    int bin = pt_tone_guess(rule, position);
    return pt_tone_is_unsure(rule, position, bin) ? pt_tone_settle(rule, edges, level, bin) : bin;
#endif
}
