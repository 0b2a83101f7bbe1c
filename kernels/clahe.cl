/* Blending the tables of the four tiles around each pixel. */

#include "parts/tone_output.cl"
#include "shared/clahe.h"

/* Whole numbers become floats without the slow conversion instruction. NVIDIA multiplies denormals
 * at full speed, so there the bits stay as they are, and the weights make up for that with powers
 * of two, which change no rounding. */
#if IS_NVIDIA && BY_VALUE
#define ACROSS_SCALE 0x1p100F
#define DOWN_SCALE 0x1p49F
#define as_levels as_float4
#else
#define ACROSS_SCALE 1
#define DOWN_SCALE 1
#define as_levels(whole) (as_float4((whole) | 0x4b000000U) - 0x1p23F)
#endif

#define SET_BYTES (4 * (BY_VALUE ? SAMPLE_BYTES : 4))
#define ROWS_PREFETCHED 3

static inline uint4 bytes_of(uint word) {
    uint second = word >> 8 & 0xff, third = word >> 16 & 0xff;
#if IS_NVIDIA
    /* Its compiler would take two instructions for each. */
    __asm__("prmt.b32 %0, %1, 0, 0x4441;" : "=r"(second) : "r"(word));
    __asm__("prmt.b32 %0, %1, 0, 0x4442;" : "=r"(third) : "r"(word));
#endif
    return (uint4)(word & 0xff, second, third, word >> 24);
}

/* `start` with its low byte, which is zero, replaced by a byte of `word`. */
static inline uint plus_byte(uint start, uint word, uint byte) {
    uint sum = start | (word >> 8 * byte & 0xff);
#if IS_NVIDIA
    __asm__("prmt.b32 %0, %1, %2, %3;" : "=r"(sum) : "r"(word), "r"(start), "r"(0x7650 + byte));
#endif
    return sum;
}

static inline void prefetch_run(global const uchar *row, uint index) {
#if IS_NVIDIA
    __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(row + index * sizeof(pixel_run)));
#endif
}

/* `level` is that of pixel `i` of the run. */
static inline float4 corners_of(global const void *table, uint start, const pt_tone_rule *rule,
                                PT_LEVEL level, const pixel_run *run, uint i) {
#if BY_VALUE && SAMPLE_BYTES == 1
    uint at = CHANNELS == 1 ? plus_byte(start, run->words[i / 4], i % 4) : start + level;
    return as_levels(bytes_of(((global const uint *)table)[at]));
#elif BY_VALUE
    uint2 four = ((global const uint2 *)table)[start + bin_of(rule, 0, level)];
    return as_levels((uint4)(four.x, four.x >> 16, four.y, four.y >> 16) & 0xffffU);
#else
    float position = pt_tone_position(rule, level);
    int bin = pt_tone_guess(rule, position);
    float4 lower = ((global const float4 *)table)[start + bin];
    float4 upper = ((global const float4 *)table)[start + bin + 1];
    float fraction = position - bin;
    return (float4)(pt_clahe_between(lower.x, upper.x, fraction),
                    pt_clahe_between(lower.y, upper.y, fraction),
                    pt_clahe_between(lower.z, upper.z, fraction),
                    pt_clahe_between(lower.w, upper.w, fraction));
#endif
}

/* A work-item takes the same run of `depth` rows, so it works out the columns' weights once. */
kernel void blend_tiles(BAND(in), BAND(mask), BAND(out), pt_tone_rule given_rule,
                        pt_tone_limits given_limits, uint across, uint rows, ulong top, uint depth,
                        pt_clahe_rule given_clahe, global const uchar *restrict table) {
    const pt_tone_rule rule = given_rule;
    const pt_tone_limits limits = given_limits;
    const pt_clahe_rule clahe = given_clahe;
    uint x = (uint)get_global_id(0) % across, y = (uint)get_global_id(0) / across * depth;
    uint end = min(y + depth, rows);
    if (y >= rows)
        return;

    pixel_run next;
    load_run(&next, ROW(in, y), x);
    float lefts[RUN], rights[RUN];
    uint starts[RUN];
    EACH(i, RUN) {
        float place = pt_clahe_place(x * RUN + i, clahe.per_width);
        int cell = pt_clahe_cell(place, clahe.columns);
        lefts[i] = (1 - pt_clahe_weight(place, cell)) * ACROSS_SCALE;
        rights[i] = pt_clahe_weight(place, cell) * ACROSS_SCALE;
        starts[i] = pt_clahe_cell_start(&clahe, cell, 0, 0);
    }
    for (; y < end; y++) {
        pixel_run run = next;
        if (y + 1 < end)
            load_run(&next, ROW(in, y + 1), x);
        prefetch_run(ROW(in, min(y + ROWS_PREFETCHED, end - 1)), x);
        float place = pt_clahe_place(top + y, clahe.per_height);
        int cell = pt_clahe_cell(place, clahe.rows);
        float up = (1 - pt_clahe_weight(place, cell)) * DOWN_SCALE;
        float down = pt_clahe_weight(place, cell) * DOWN_SCALE;
        uint wanted = load_mask(mask, mask_offset, mask_pitch, y, x);
        out_run result = base_run(&run, 0, x, false);
        EACH(i, RUN) {
            pixel p = pixel_of(&run, i, &rule, wanted);
            OUT_LEVEL levels[PLANES];
            EACH(plane, PLANES) {
                size_t row = pt_clahe_cell_start(&clahe, 0, cell, plane);
                float4 c =
                    corners_of(table + row * SET_BYTES, starts[i], &rule, p.levels[plane], &run, i);
                float blend = pt_clahe_weigh(c.x, c.y, c.z, c.w, lefts[i], rights[i], up, down);
                levels[plane] = level_at(blend, &limits);
            }
            put_pixel(&result, i, &p, levels, &rule, &limits);
        }
        store_run(ROW(out, y), x, &result);
    }
}
