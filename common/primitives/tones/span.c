#include "primitives/tones/span.h"

#include "base/simd.h"
#include "primitives/tones/planes.h"

PT_INLINE void widen_body(pt_type type, const void *restrict samples, size_t count,
                          float *restrict levels) {
    if (type == PT_U8)
        for (size_t i = 0; i < count; i++)
            levels[i] = ((const uint8_t *)samples)[i];
    else if (type == PT_U16)
        for (size_t i = 0; i < count; i++)
            levels[i] = ((const uint16_t *)samples)[i];
    else if (type == PT_I16)
        for (size_t i = 0; i < count; i++)
            levels[i] = ((const int16_t *)samples)[i];
    else
        memcpy(levels, samples, count * sizeof *levels);
}
PT_VECTORIZE(widen, (pt_type type, const void *samples, size_t count, float *levels),
             (type, samples, count, levels))

PT_INLINE void narrow_body(pt_type type, const float *restrict levels, size_t count,
                           void *restrict samples) {
    if (type == PT_U8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)samples)[i] = (uint8_t)(int32_t)levels[i];
    else if (type == PT_F32)
        memcpy(samples, levels, count * sizeof *levels);
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)samples)[i] = (uint16_t)(int32_t)levels[i];
}
PT_VECTORIZE(narrow, (pt_type type, const float *levels, size_t count, void *samples),
             (type, levels, count, samples))

void pt_span_unpack(const pt_format *format, const void *pixels, size_t count, float *planes) {
    _Alignas(64) float mixed[4 * PT_SPAN];
    if (format->channels == 1) {
        widen(format->type, pixels, count, planes);
    } else if (format->type == PT_F32) {
        pt_planes_split(pixels, format->channels, count, planes);
    } else {
        widen(format->type, pixels, count * format->channels, mixed);
        pt_planes_split(mixed, format->channels, count, planes);
    }
}

void pt_span_pack(const pt_format *format, const float *planes, size_t count, void *pixels) {
    _Alignas(64) float mixed[4 * PT_SPAN];
    if (format->channels == 1) {
        narrow(format->type, planes, count, pixels);
    } else if (format->type == PT_F32) {
        pt_planes_merge(planes, format->channels, count, pixels);
    } else {
        pt_planes_merge(planes, format->channels, count, mixed);
        narrow(format->type, mixed, count * format->channels, pixels);
    }
}

PT_INLINE void judge_body(pt_span *restrict span, const pt_tones *tones,
                          const uint8_t *restrict mask, size_t count) {
    uint32_t colors = tones->format.channels - tones->format.alpha;
    bool is_float = tones->format.type == PT_F32;
    float nodata = tones->rule.nodata;
    int32_t *counts = span->counts, start = !tones->rule.has_nodata;
    const float *red = span->samples[0], *green = span->samples[1], *blue = span->samples[2];
    for (size_t i = 0; i < count; i++)
        counts[i] = start | (red[i] != nodata);
    for (uint32_t c = 1; c < colors && !start; c++)
        for (size_t i = 0; i < count; i++)
            counts[i] |= span->samples[c][i] != nodata;
    /* A NaN shows in the luma. */
    for (uint32_t c = 0; c < colors && is_float && !tones->is_luma; c++)
        for (size_t i = 0; i < count; i++)
            counts[i] &= !pt_tone_is_nan(span->samples[c][i]);
    if (tones->format.alpha)
        for (size_t i = 0; i < count; i++)
            counts[i] &= span->samples[colors][i] != 0;
    if (mask)
        for (size_t i = 0; i < count; i++)
            counts[i] &= mask[i] != 0;
    if (tones->is_luma && is_float)
        for (size_t i = 0; i < count; i++) {
            span->luma[i] = pt_luma_float(red[i], green[i], blue[i]);
            counts[i] &= pt_tone_is_finite(span->luma[i]);
        }
    else if (tones->is_luma)
        for (size_t i = 0; i < count; i++)
            span->luma[i] = (float)pt_luma((int32_t)red[i], (int32_t)green[i], (int32_t)blue[i]);
}
PT_VECTORIZE(judge, (pt_span * span, const pt_tones *tones, const uint8_t *mask, size_t count),
             (span, tones, mask, count))

void pt_span_load(pt_span *span, const pt_tones *tones, const void *pixels, const uint8_t *mask,
                  size_t count) {
    pt_span_unpack(&tones->format, pixels, count, (float *)span->samples);
    judge(span, tones, mask, count);
}

PT_INLINE void find_bins_body(const pt_tones *tones, const float *restrict levels, size_t count,
                              int32_t *restrict bins) {
    const pt_tone_rule rule = tones->rule;
    if (rule.by_value) {
        for (size_t i = 0; i < count; i++)
            bins[i] = (int32_t)levels[i] - rule.lowest;
        return;
    }
    if (rule.by_key == PT_BY_CELL) {
        for (size_t i = 0; i < count; i++)
            bins[i] = (int32_t)(pt_tone_key(levels[i]) >> 16);
        return;
    }
    if (rule.by_key) {
        const uint32_t *starts = pt_buffer_host(tones->edges);
        for (size_t i = 0; i < count; i++)
            bins[i] = pt_tone_bin_within_cell(starts, levels[i]);
        return;
    }
    uint8_t unsure[PT_SPAN + 64];
    for (size_t i = 0; i < count; i++) {
        float position = pt_tone_position(&rule, levels[i]);
        bins[i] = pt_tone_guess(&rule, position);
        unsure[i] = pt_tone_is_unsure(&rule, position, bins[i]);
    }
    const float *edges = pt_buffer_host(tones->edges);
    memset(unsure + count, 0, 64);
    for (size_t first = 0; edges && first < count; first += 64) {
        /* Bit k of byte j stands for level 8 k + j. */
        uint64_t flags = 0, eight;
        for (size_t k = 0; k < 8; k++) {
            memcpy(&eight, unsure + first + 8 * k, 8);
            flags |= eight << k;
        }
        for (; flags; flags &= flags - 1) {
            size_t bit = (size_t)__builtin_ctzll(flags), i = first + bit % 8 * 8 + bit / 8;
            bins[i] = pt_tone_settle(&rule, edges, levels[i], bins[i]);
        }
    }
}
PT_VECTORIZE(find_bins, (const pt_tones *tones, const float *levels, size_t count, int32_t *bins),
             (tones, levels, count, bins))

void pt_span_bins(const pt_tones *tones, const float *levels, size_t count, int32_t *bins) {
    find_bins(tones, levels, count, bins);
}

PT_INLINE void find_transparent_body(const uint8_t *pixels, uint32_t channels, size_t count,
                                     bool *found) {
    uint8_t least = UINT8_MAX;
    if (channels == 2)
        for (size_t i = 0; i < count; i++)
            least = pixels[2 * i + 1] < least ? pixels[2 * i + 1] : least;
    else
        for (size_t i = 0; i < count; i++)
            least = pixels[4 * i + 3] < least ? pixels[4 * i + 3] : least;
    *found = least == 0;
}
PT_VECTORIZE(find_transparent,
             (const uint8_t *pixels, uint32_t channels, size_t count, bool *found),
             (pixels, channels, count, found))

bool pt_span_is_plain(const pt_tones *tones, const void *pixels, const uint8_t *mask,
                      size_t count) {
    const pt_format *format = &tones->format;
    if (!tones->rule.by_value || tones->rule.has_nodata || (mask && memchr(mask, 0, count)))
        return false;
    if (!format->alpha)
        return format->type == PT_U8 || !tones->is_luma;
    bool transparent = true;
    if (format->type == PT_U8 && format->channels != 3)
        find_transparent(pixels, format->channels, count, &transparent);
    return !transparent;
}
