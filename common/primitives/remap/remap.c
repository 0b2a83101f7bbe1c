#include "primitives/remap/remap.h"

#include <float.h>
#include <stdio.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/remap/color_bytes.h"
#include "primitives/remap/color_floats.h"
#include "primitives/tones/bytes.h"
#include "primitives/tones/span.h"
#include "shared/tone_color.h"

typedef struct remap_job {
    const pt_remap *remap;
    const pt_curve *curve;
} remap_job;

/* The colour of floats is noise below this share of their bright levels. */
#define FLOAT_NOISE (1.0 / 512)

static pt_tone_limits limits_for(const pt_tone_target *target) {
    const pt_conversion *conversion = &target->conversion;
    pt_tone_limits limits = {
        .lowest = (float)pt_tones_lowest(conversion->to),
        .highest = (float)conversion->new_white,
        .nodata = (float)conversion->new_nodata,
        .instead = (float)conversion->instead,
        .black = (float)target->black,
        .unit = 1,
        .noise = PT_COLOR_NOISE_16,
    };
    if (conversion->from == PT_F32) {
        double width = fmax(target->bright - target->black, FLT_MIN);
        limits.unit = (float)ldexp(1, -(int)fmin(logb(width), 126));
        limits.noise = (float)(width * limits.unit * FLOAT_NOISE);
    }
    return limits;
}

static bool keeps_samples(const pt_remap *remap) {
    const pt_tones *tones = remap->tones;
    return remap->mask || tones->rule.has_nodata || tones->format.alpha ||
           tones->format.type == PT_F32;
}

bool pt_remap_begin(pt_remap *remap, const pt_tones *tones, const pt_tone_target *target,
                    const pt_band *in, const pt_band *mask, const pt_band *out) {
    if (!pt_tones_accept(tones, in, mask))
        return false;
    *remap = (pt_remap){tones,
                        in,
                        mask,
                        out,
                        limits_for(target),
                        .converts = !pt_conversion_copies(&target->conversion),
                        .scales_colors = tones->is_luma && target->scales_colors};
    if (remap->converts && keeps_samples(remap))
        pt_convert_by(tones->queue, &target->conversion, out, in);
    return !pt_queue_failed(tones->queue);
}

pt_kernel *pt_remap_kernel(const pt_remap *remap, const pt_program *program, const char *name,
                           const char *options) {
    static const char *const names[] = {
        [PT_U8] = "uchar", [PT_U16] = "ushort", [PT_I16] = "short", [PT_F32] = "float"};
    pt_type type = remap->out->format.type;
    char all[128];
    snprintf(all, sizeof all, "-DOUT=%s -DOUT_BYTES=%zu -DOUT_IS_FLOAT=%d -DSCALES_COLORS=%d %s",
             names[type], pt_type_size(type), type == PT_F32, remap->scales_colors, options);
    return pt_tones_kernel(remap->tones, program, name, remap->mask, all);
}

PT_INLINE void settle_heights_body(const pt_remap *remap, float *heights, size_t count) {
    float lowest = remap->limits.lowest, span = remap->limits.highest - lowest;
    bool is_whole = remap->out->format.type != PT_F32;
    for (size_t i = 0; i < count; i++) {
        float height = heights[i] < span ? heights[i] : span;
        heights[i] = is_whole ? (float)pt_tone_round(height) + lowest : height;
    }
}
PT_VECTORIZE(settle_heights, (const pt_remap *remap, float *heights, size_t count),
             (remap, heights, count))

void pt_remap_levels_at(const pt_remap *remap, float *heights, size_t count) {
    settle_heights(remap, heights, count);
}

// NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): the curve has filled every plane
PT_INLINE void scale_bytes(const pt_span *span, float (*restrict colors)[PT_SPAN], size_t count) {
    for (size_t i = 0; i < count; i++) {
        float red = span->samples[0][i], green = span->samples[1][i], blue = span->samples[2][i];
        float most = red > green ? red : green;
        int32_t luma = (int32_t)span->luma[i], level = (int32_t)colors[0][i];
        int32_t gain = pt_color_gain_8(luma, level, (int32_t)(most > blue ? most : blue));
        for (int c = 0; c < 3; c++)
            colors[c][i] = (float)pt_color_scale_8((int32_t)span->samples[c][i], luma, level, gain);
    }
}

/* In short loops, as one pixel's steps wait for each other and a processor looks only so far ahead.
 */
PT_INLINE void scale_deep(const pt_tone_limits *limits, const bool is_whole, const pt_span *span,
                          float (*restrict colors)[PT_SPAN], size_t count) {
    _Alignas(64) float levels[PT_SPAN], leasts[PT_SPAN], mosts[PT_SPAN], gains[PT_SPAN];
    int32_t unusual = 0;
    for (size_t i = 0; i < count; i++) {
        float red = span->samples[0][i], green = span->samples[1][i], blue = span->samples[2][i];
        float least = red < green ? red : green, most = red > green ? red : green;
        leasts[i] = least < blue ? least : blue;
        mosts[i] = most > blue ? most : blue;
        levels[i] = colors[0][i];
        unusual |= (leasts[i] == mosts[i]) | pt_tone_is_nan(levels[i]);
    }
    for (size_t i = 0; i < count; i++)
        gains[i] = pt_color_gain(limits, is_whole, span->luma[i], levels[i], leasts[i], mosts[i]);
    for (int c = 0; c < 3; c++)
        for (size_t i = 0; i < count; i++)
            colors[c][i] = pt_color_scale(limits, is_whole, span->samples[c][i], span->luma[i],
                                          levels[i], gains[i]);
    if (is_whole || !unusual)
        return;
    for (size_t i = 0; i < count; i++) {
        float gray = pt_tone_shift(span->samples[0][i], levels[i] - span->luma[i], limits->lowest,
                                   limits->highest);
        bool is_gray = pt_color_is_plain_gray(leasts[i], mosts[i]);
#pragma GCC unroll 3
        for (int c = 0; c < 3; c++) {
            float sample = span->samples[c][i], scaled = colors[c][i];
            scaled = is_gray ? gray : scaled;
            colors[c][i] = pt_tone_is_nan(levels[i]) ? sample : scaled;
        }
    }
}

PT_INLINE void avoid_nodata(const pt_tone_limits *limits, uint32_t color_count,
                            float (*restrict colors)[PT_SPAN], size_t count) {
    int32_t is_data[PT_SPAN] = {0};
    for (uint32_t c = 0; c < color_count; c++)
        for (size_t i = 0; i < count; i++)
            is_data[i] |= colors[c][i] != limits->nodata;
    for (uint32_t c = 0; c < color_count; c++)
        for (size_t i = 0; i < count; i++)
            colors[c][i] = is_data[i] ? colors[c][i] : limits->instead;
}

/* Turns the new levels in `colors` into colours, and puts those that count into `planes`. */
PT_INLINE void compose_body(const pt_remap *remap, const pt_span *span,
                            float (*restrict colors)[PT_SPAN], size_t count,
                            float (*planes)[PT_SPAN]) {
    const pt_tones *tones = remap->tones;
    const pt_tone_limits limits = remap->limits;
    uint32_t color_count = tones->format.channels - tones->format.alpha;
    if (remap->scales_colors && tones->format.type == PT_U8)
        scale_bytes(span, colors, count);
    else if (remap->scales_colors && tones->format.type == PT_F32)
        scale_deep(&limits, false, span, colors, count);
    else if (remap->scales_colors)
        scale_deep(&limits, true, span, colors, count);
    else if (tones->is_luma)
        for (size_t i = 0; i < count; i++) {
            float level = colors[0][i], change = level - span->luma[i];
            for (int c = 0; c < 3; c++) {
                float sample = span->samples[c][i];
                float moved = pt_tone_shift(sample, change, limits.lowest, limits.highest);
                colors[c][i] = pt_tone_is_nan(level) ? sample : moved;
            }
        }
    else if (tones->format.type == PT_F32)
        for (uint32_t c = 0; c < color_count; c++)
            for (size_t i = 0; i < count; i++) {
                float level = colors[c][i], sample = span->samples[c][i];
                colors[c][i] = pt_tone_is_nan(level) ? sample : level;
            }
    if (tones->rule.has_nodata)
        avoid_nodata(&limits, color_count, colors, count);
    for (uint32_t c = 0; c < color_count; c++)
        for (size_t i = 0; i < count; i++) {
            float color = colors[c][i], kept = planes[c][i];
            planes[c][i] = span->counts[i] ? color : kept;
        }
}
// NOLINTEND(clang-analyzer-core.uninitialized.Assign)
PT_VECTORIZE(compose,
             (const pt_remap *remap, const pt_span *span, float (*colors)[PT_SPAN], size_t count,
              float (*planes)[PT_SPAN]),
             (remap, span, colors, count, planes))

static void remap_unpacked(const remap_job *job, pt_span_place place, const uint8_t *in,
                           const uint8_t *mask, uint8_t *out) {
    const pt_remap *remap = job->remap;
    const pt_tones *tones = remap->tones;
    pt_span span;
    _Alignas(64) float colors[4][PT_SPAN], converted[4][PT_SPAN];
    pt_span_load(&span, tones, in, mask, place.count);
    for (place.plane = 0; place.plane < tones->rule.planes; place.plane++)
        job->curve->map_levels(remap, job->curve->user, place,
                               pt_span_levels(&span, tones, place.plane), colors[place.plane]);
    if (!keeps_samples(remap) && !tones->is_luma) {
        pt_span_pack(&remap->out->format, (float *)colors, place.count, out);
        return;
    }
    float(*planes)[PT_SPAN] = remap->converts ? converted : span.samples;
    if (remap->converts)
        pt_span_unpack(&remap->out->format, out, place.count, (float *)converted);
    compose(remap, &span, colors, place.count, planes);
    pt_span_pack(&remap->out->format, (float *)planes, place.count, out);
}

static void remap_packed(const remap_job *job, pt_span_place place, const uint8_t *in,
                         uint8_t *out) {
    const pt_tones *tones = job->remap->tones;
    const pt_curve *curve = job->curve;
    uint32_t channels = tones->format.channels;
    _Alignas(64) uint8_t planes[4][PT_PACKED_SPAN];
    if (channels == 1) {
        curve->map_samples(job->remap, curve->user, place, in, out);
    } else if (tones->is_luma) {
        pt_bytes_luma(in, channels, place.count, planes[0]);
        curve->map_samples(job->remap, curve->user, place, planes[0], planes[1]);
        (job->remap->scales_colors ? pt_bytes_scale_colors : pt_bytes_shift)(
            in, channels, planes[0], planes[1], place.count, out);
    } else {
        pt_bytes_split(in, channels, place.count, (uint8_t *)planes);
        for (; place.plane < tones->rule.planes; place.plane++)
            curve->map_samples(job->remap, curve->user, place, planes[place.plane],
                               planes[place.plane]);
        pt_bytes_merge((uint8_t *)planes, channels, place.count, out);
    }
}

static void remap_strip(const remap_job *job, size_t first, size_t end, size_t left, size_t right) {
    const pt_remap *remap = job->remap;
    const pt_format *format = &remap->in->format;
    size_t in_bytes = pt_format_pixel_bytes(format);
    size_t out_bytes = pt_format_pixel_bytes(&remap->out->format);
    bool may_pack = job->curve->map_samples && !remap->converts &&
                    (format->type == PT_U8 || format->channels == 1);
    for (uint64_t y = remap->in->top + first; y < remap->in->top + end; y++) {
        const uint8_t *in = pt_band_row(remap->in, y);
        const uint8_t *mask = remap->mask ? pt_band_row(remap->mask, y) : NULL;
        uint8_t *out = pt_band_row(remap->out, y);
        for (size_t x = left, count; x < right; x += count) {
            const uint8_t *mask_part = mask ? mask + x : NULL;
            count = pt_min(right - x, PT_PACKED_SPAN);
            if (may_pack && pt_span_is_plain(remap->tones, in + x * in_bytes, mask_part, count)) {
                if (job->curve->strip_ends && y + 1 < remap->in->top + end)
                    pt_span_prefetch(in + remap->in->pitch + x * in_bytes, count * in_bytes);
                remap_packed(job, (pt_span_place){x, y, count, 0}, in + x * in_bytes,
                             out + x * out_bytes);
                continue;
            }
            count = pt_min(count, PT_SPAN);
            if (pt_floats_scale_colors(remap, job->curve, (pt_span_place){x, y, count, 0},
                                       (const float *)(in + x * in_bytes), mask_part,
                                       (float *)(out + x * out_bytes)))
                continue;
            if (y + 1 < remap->in->top + end)
                pt_span_prefetch(in + remap->in->pitch + x * in_bytes, count * in_bytes);
            remap_unpacked(job, (pt_span_place){x, y, count, 0}, in + x * in_bytes, mask_part,
                           out + x * out_bytes);
        }
    }
}

static void remap_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const remap_job *job = user;
    const uint64_t *width = &job->remap->in->format.width;
    const uint64_t *right = job->curve->strip_ends ? job->curve->strip_ends : width;
    for (uint64_t left = 0; left < *width; left = *right++)
        remap_strip(job, first, end, left, *right);
}

static void remap_share(void *user, size_t index, unsigned worker) {
    const pt_remap *remap = ((const remap_job *)user)->remap;
    size_t rows = remap->in->rows,
           threads = pt_context_threads(pt_queue_context(remap->tones->queue));
    remap_rows(user, rows * index / threads, rows * (index + 1) / threads, worker);
}

/* RGBA floats take less time to remap than to pass between cores. An image editor reads and writes
 * a band in one share a thread, so the same shares mostly find their rows in the thread's cache. */
static bool stays_with_threads(const pt_band *in, unsigned threads) {
    uint64_t share = in->rows * pt_format_row_bytes(&in->format) / threads;
    return in->format.type == PT_F32 && in->format.channels == 4 && in->rows >= threads &&
           share >= 256 * PT_KIB && share <= PT_MIB;
}

void pt_remap_on_host(const pt_remap *remap, const pt_curve *curve) {
    pt_context *context = pt_queue_context(remap->tones->queue);
    if (stays_with_threads(remap->in, pt_context_threads(context))) {
        pt_parallel_for(context, pt_context_threads(context), remap_share,
                        &(remap_job){remap, curve});
        return;
    }
    pt_parallel_ranges(pt_queue_context(remap->tones->queue), remap->in->rows,
                       2 * pt_format_row_bytes(&remap->in->format), remap_rows,
                       &(remap_job){remap, curve});
}
