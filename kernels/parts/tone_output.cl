/* Writing pixels whose levels have changed. A build also defines the output's sample type: OUT,
 * OUT_BYTES and OUT_IS_FLOAT. Luma needs it to be the input's. SCALES_COLORS chooses between
 * scaling R, G and B with the luma, and adding its change to them. */

#include "parts/tone_pixels.cl"
#include "shared/tone_color.h"

#if OUT_IS_FLOAT
#define OUT_LEVEL float
#else
#define OUT_LEVEL int
#endif

/* Whether any sample can come from `base` instead of from a new level. */
#define KEEPS_SAMPLES (SELECTS || HAS_ALPHA || SAMPLE_IS_FLOAT)
#define CHANGES_SIZE (OUT_BYTES != SAMPLE_BYTES)
#define OUT_WORDS (RUN * OUT_BYTES / 4 * CHANNELS)

typedef struct out_run {
    uint words[OUT_WORDS];
} out_run;

/* What the run's pixels come out as if they are left alone: the input, or where the type changes,
 * what the output holds already. */
static inline out_run base_run(const pixel_run *input, global const uchar *out_row, uint index,
                               bool converts) {
    out_run run;
    EACH(k, OUT_WORDS) {
        if (!KEEPS_SAMPLES)
            run.words[k] = 0;
        else if (CHANGES_SIZE || converts)
            run.words[k] = ((global const uint *)out_row)[index * OUT_WORDS + k];
        else
            run.words[k] = input->words[k % (4 * CHANNELS)];
    }
    return run;
}

static inline void put_sample(out_run *run, uint at, OUT_LEVEL value, bool changes) {
    uint byte = at * OUT_BYTES, shift = byte % 4 * 8, word = run->words[byte / 4];
#if OUT_IS_FLOAT
    uint changed = as_uint(value);
#else
    uint ones = (1U << 8 * OUT_BYTES) - 1;
    uint changed = (word & ~(ones << shift)) | (value & ones) << shift;
#endif
    run->words[byte / 4] = changes ? changed : word;
}

#if IS_LUMA
/* Sample `c` of a pixel whose luma becomes `level`. The compiler shares the gain among the three.
 */
static inline OUT_LEVEL follow_luma(const pixel *p, uint c, OUT_LEVEL level,
                                    const pt_tone_limits *limits) {
    PT_LEVEL luma = p->levels[0], red = p->samples[0], green = p->samples[1], blue = p->samples[2];
    PT_LEVEL shifted = pt_tone_shift(p->samples[c], level - luma, limits->lowest, limits->highest);
#if !SCALES_COLORS
    return shifted;
#elif SAMPLE_BYTES == 1
    int gain = pt_color_gain_8(luma, level, max(max(red, green), blue));
    return pt_color_scale_8(p->samples[c], luma, level, gain);
#else
    float least = min(min(red, green), blue), most = max(max(red, green), blue);
    float gain = pt_color_gain(limits, !SAMPLE_IS_FLOAT, luma, level, least, most);
    float scaled = pt_color_scale(limits, !SAMPLE_IS_FLOAT, p->samples[c], luma, level, gain);
    return SAMPLE_IS_FLOAT && pt_color_is_plain_gray(least, most) ? shifted : (OUT_LEVEL)scaled;
#endif
}
#endif

/* A new level that is NaN keeps the old one. */
static inline void put_pixel(out_run *run, uint i, const pixel *p, const OUT_LEVEL levels[PLANES],
                             const pt_tone_rule *rule, const pt_tone_limits *limits) {
    OUT_LEVEL colors[COLORS];
    bool is_nodata = SELECTS && rule->has_nodata;
    EACH(c, COLORS) {
        OUT_LEVEL level = levels[c % PLANES];
#if IS_LUMA
        colors[c] = follow_luma(p, c, level, limits);
#else
        colors[c] = level;
#endif
#if OUT_IS_FLOAT
        colors[c] = pt_tone_is_nan(level) ? p->samples[c] : colors[c];
#endif
        is_nodata &= colors[c] == (OUT_LEVEL)limits->nodata;
    }
    EACH(c, COLORS) {
        put_sample(run, i * CHANNELS + c, is_nodata ? (OUT_LEVEL)limits->instead : colors[c],
                   p->counts);
    }
}

static inline void store_run(global uchar *row, uint index, const out_run *run) {
    global uint *words = (global uint *)row + index * OUT_WORDS;
    const uint *w = run->words;
#if OUT_WORDS % 4 == 0
    EACH(k, OUT_WORDS / 4) {
        ((global uint4 *)words)[k] = (uint4)(w[4 * k], w[4 * k + 1], w[4 * k + 2], w[4 * k + 3]);
    }
#else
    EACH(k, OUT_WORDS) {
        words[k] = w[k];
    }
#endif
}

/* The output level that lies `height` above the lowest. */
static inline OUT_LEVEL level_at(float height, const pt_tone_limits *limits) {
    height = min(height, limits->highest - limits->lowest);
#if OUT_IS_FLOAT
    return height;
#else
    return pt_tone_round(height) + (OUT_BYTES == 1 ? 0 : (int)limits->lowest);
#endif
}
