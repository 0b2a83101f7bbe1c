/* What `threshold` computes for each pixel. A level is a luma in 16 bits, in the low half of a word
 * whose high half is 1. The word of a missing pixel is 0, so words also read as grey with alpha. */
#ifndef PT_SHARED_THRESHOLD_H
#define PT_SHARED_THRESHOLD_H

#include "shared/tones.h"

#define PT_LEVEL_PRESENT 0x10000U

/* From luma to levels. */
typedef struct pt_level_scale {
    float origin, scale;
} pt_level_scale;

PT_SHARED uint32_t pt_level_word(pt_level_scale rule, float luma, bool is_present) {
    float level = luma * rule.scale - rule.origin * rule.scale;
    level = level > 0 ? level : 0;
    uint32_t word = (uint32_t)pt_tone_round(level < 65535 ? level : 65535) | PT_LEVEL_PRESENT;
    return is_present ? word : 0;
}

PT_SHARED uint8_t pt_object_mark(bool is_present, bool is_light, bool marks_dark) {
    return (is_present & (is_light != marks_dark)) ? 255 : 0;
}

/* Exact totals over a window of up to 1023 x 1023 levels. Each is a difference of running totals,
 * which may wrap. The count lies above the sum in one word. */
#define PT_WINDOW_COUNT_SHIFT 40

PT_SHARED uint64_t pt_window_term(uint32_t word) {
    return (uint64_t)(word >> 16) << PT_WINDOW_COUNT_SHIFT | (word & 0xffff);
}

PT_SHARED uint64_t pt_window_square(uint32_t word) {
    uint32_t square = (word & 0xffff) * (word & 0xffff);
    return square;
}

PT_SHARED uint64_t pt_window_sum(uint64_t terms) {
    return terms & (((uint64_t)1 << PT_WINDOW_COUNT_SHIFT) - 1);
}

/* Windows see the image's reflection past its edges. */
PT_SHARED uint64_t pt_window_place(int64_t at, uint64_t size) {
    /* Oclgrind lacks the absolute value that plain negation would be compiled to. */
    uint64_t sign = (uint64_t)at >> 63;
    return pt_tile_reflect(((uint64_t)at ^ (0 - sign)) + sign, size);
}

/* The word of the window's mean, with halves rounded up. */
PT_SHARED uint32_t pt_window_mean(uint32_t word, uint64_t terms) {
    uint64_t count = terms >> PT_WINDOW_COUNT_SHIFT, sum = pt_window_sum(terms) + count / 2;
    if (!word)
        return 0;
    return (sum >> 32 ? (uint32_t)(sum / count) : (uint32_t)sum / (uint32_t)count) |
           PT_LEVEL_PRESENT;
}

typedef struct pt_sauvola {
    float k, k_over_r;
    uint32_t marks_dark;
} pt_sauvola;

/* Compares the level with mean * (1 + k * (deviation / R - 1)). Both sides are multiplied by the
 * count and squared, which leaves no division or root. The totals are first taken about the level
 * itself, in integers, so that floats lose nothing to cancellation. */
PT_SHARED uint8_t pt_sauvola_mark(pt_sauvola rule, uint32_t word, uint64_t terms,
                                  uint64_t squares) {
    int64_t level = word & 0xffff, count = (int64_t)(terms >> PT_WINDOW_COUNT_SHIFT);
    int64_t sum = (int64_t)pt_window_sum(terms), offsets = sum - count * level;
    float spread = (float)count * (float)((int64_t)squares - level * (sum + offsets)) -
                   (float)offsets * (float)offsets;
    float left = (rule.k * (float)sum - (float)offsets) * (float)count * 0x1p-10F;
    float factor = rule.k_over_r * (float)sum * 0x1p-10F;
    bool is_light = left * (left < 0 ? -left : left) >
                    factor * (factor < 0 ? -factor : factor) * (spread > 0 ? spread : 0);
    return pt_object_mark(word != 0, is_light, rule.marks_dark);
}

#endif
