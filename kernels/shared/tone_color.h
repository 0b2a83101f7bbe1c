/* Giving an RGB pixel a new luma while it keeps its hue and saturation.
 *
 * Each sample becomes `level + gain * (sample - luma)`. A gain of `level / luma` scales the three
 * together. It is lowered as far as it takes for no sample to clip, and for a luma that lies in the
 * noise just above black. */
#ifndef PT_SHARED_TONE_COLOR_H
#define PT_SHARED_TONE_COLOR_H

#include "shared/tones.h"

/* Colour is taken for noise below these levels of 8-bit and of 16-bit samples. */
#define PT_COLOR_NOISE_8 4
#define PT_COLOR_NOISE_16 16

/* In 256ths, to nearest. No quotient comes within 2^-17 of a tie, relatively, so a device's inexact
 * division rounds the same way. */
PT_SHARED int32_t pt_color_gain_8(int32_t luma, int32_t level, int32_t most) {
    int32_t height = luma | level ? level : 1; /* black that stays black has a gain of 1 */
    int32_t noise = height < PT_COLOR_NOISE_8 ? height : PT_COLOR_NOISE_8;
    int32_t below = luma > noise ? luma : noise, above = most - luma, room = 255 - level;
    bool clips = height * above > room * below;
    return pt_tone_round((float)(clips ? room : height) / (float)(clips ? above : below) * 256);
}

/* The gain keeps the result within 0 to 255. */
PT_SHARED int32_t pt_color_scale_8(int32_t sample, int32_t luma, int32_t level, int32_t gain) {
    return (sample * gain + (level * 256 + 128 - luma * gain)) >> 8;
}

PT_SHARED float pt_color_clamp(float value, float low, float high) {
    value = value > low ? value : low;
    return value < high ? value : high;
}

/* By Newton's method, as division does not give the same bits on every device. */
PT_SHARED float pt_color_reciprocal(float value) {
    float estimate = pt_bits_float(0x7ef311c7U - pt_float_bits(value));
    estimate *= 2 - value * estimate;
    estimate *= 2 - value * estimate;
    return estimate * (2 - value * estimate);
}

/* Differences are held to this, so that no product overflows. */
#define PT_COLOR_FAR 0x1p60F

/* For deeper samples, whose least and most are given. The gain is for differences in `unit`s. */
PT_SHARED float pt_color_gain(const pt_tone_limits *limits, bool is_whole, float luma, float level,
                              float least, float most) {
    float height = level - limits->lowest, room = limits->highest - level, noise = limits->noise;
    float below = (luma - (least < limits->black ? least : limits->black)) * limits->unit;
    if (is_whole) {
        height = height + below > 0 ? height : 1;
        noise = height < noise ? height : noise;
    }
    float above = pt_color_clamp((most - luma) * limits->unit, 0x1p-60F, PT_COLOR_FAR);
    below = pt_color_clamp(below, noise, PT_COLOR_FAR);
    bool clips = height * above > room * below;
    return (clips ? room : height) * pt_color_reciprocal(clips ? above : below);
}

PT_SHARED float pt_color_scale(const pt_tone_limits *limits, bool is_whole, float sample,
                               float luma, float level, float gain) {
    float difference = pt_color_clamp((sample - luma) * limits->unit, -PT_COLOR_FAR, PT_COLOR_FAR);
    float height = pt_color_clamp((level - limits->lowest) + gain * difference, 0,
                                  limits->highest - limits->lowest);
    return is_whole ? ((height + 0x1p23F) - 0x1p23F) + limits->lowest : height;
}

/* A grey float is shifted instead, so that it has the same bits whichever rule is chosen. */
PT_SHARED bool pt_color_is_plain_gray(float least, float most) {
    return (least == most) & (least >= -1) & (most <= 1);
}

#endif
