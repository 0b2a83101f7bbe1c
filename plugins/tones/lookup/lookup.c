#include "tones/lookup/lookup.h"

#include <stdio.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"
#include "primitives/remap/remap.h"
#include "primitives/tones/bytes.h"
#include "primitives/tones/span.h"

extern const pt_program pt_program_lookup;

static void look_up_samples(const pt_remap *remap, const void *table, pt_span_place place,
                            const void *samples, void *results) {
    if (remap->tones->format.type == PT_U8) {
        pt_bytes_map((const uint8_t *)table + 256 * place.plane, samples, place.count, results);
        return;
    }
    uint16_t sign = (uint16_t)remap->tones->rule.lowest;
#pragma GCC unroll 4
    for (size_t i = 0; i < place.count; i++)
        ((uint16_t *)results)[i] = ((const uint16_t *)table)[((const uint16_t *)samples)[i] ^ sign];
}

static void look_up_levels(const pt_remap *remap, const void *table, pt_span_place place,
                           const float *levels, float *results) {
    pt_format entries = pt_format_make(1, 1, 1, remap->out->format.type);
    size_t first = (size_t)place.plane * remap->tones->rule.bins;
    _Alignas(64) int32_t bins[PT_SPAN];
    _Alignas(64) uint16_t found[PT_SPAN];
    pt_span_bins(remap->tones, levels, place.count, bins);
    if (entries.type == PT_F32) {
        for (size_t i = 0; i < place.count; i++)
            results[i] = ((const float *)table + first)[bins[i]];
        return;
    }
    if (entries.type == PT_U8)
        for (size_t i = 0; i < place.count; i++)
            ((uint8_t *)found)[i] = ((const uint8_t *)table + first)[bins[i]];
    else
        for (size_t i = 0; i < place.count; i++)
            found[i] = ((const uint16_t *)table + first)[bins[i]];
    pt_span_unpack(&entries, found, place.count, results);
}

PT_INLINE void find_heights_body(const pt_remap *remap, const float *restrict levels, size_t count,
                                 float *restrict heights) {
    const pt_tone_rule rule = remap->tones->rule;
    float span = remap->limits.highest - remap->limits.lowest;
    for (size_t i = 0; i < count; i++)
        heights[i] = pt_tone_position(&rule, levels[i]) * span;
}
PT_VECTORIZE(find_heights,
             (const pt_remap *remap, const float *levels, size_t count, float *heights),
             (remap, levels, count, heights))

static void spread_levels(const pt_remap *remap, const void *user, pt_span_place place,
                          const float *levels, float *results) {
    (void)user;
    find_heights(remap, levels, place.count, results);
    pt_remap_levels_at(remap, results, place.count);
}

static void launch(const pt_remap *remap, const pt_buffer *table) {
    const pt_tones *tones = remap->tones;
    const pt_device_info *device = pt_queue_device(tones->queue);
    const pt_band *in = remap->in;
    /* Enough loads in flight to fill the memory bus. */
    uint32_t runs = device->is_gpu && in->format.channels == 1 ? 2 : 1;
    uint32_t across = pt_tones_runs(&in->format, in->format.width);
    char options[32];
    snprintf(options, sizeof options, "-DRUNS=%u -DHAS_TABLE=%d", runs, table != NULL);
    pt_kernel *kernel = pt_remap_kernel(remap, &pt_program_lookup, "look_up", options);
    for (uint64_t top = in->top; top < in->top + in->rows;) {
        pt_band rows = pt_launch_rows(in, top), mask_rows;
        pt_band out = pt_band_slice(remap->out, top, rows.rows);
        size_t groups = pt_divide_up(across * rows.rows, (uint64_t)runs * device->group_size);
        PT_LAUNCH(tones->queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&rows),
                  PT_BAND(pt_mask_slice(remap->mask, &rows, &mask_rows)), PT_BAND(&out),
                  PT_STRUCT(&tones->rule), PT_STRUCT(&remap->limits), PT_VALUE(uint32_t, across),
                  PT_VALUE(uint32_t, rows.rows), PT_VALUE(uint32_t, remap->converts),
                  PT_BUFFER(tones->edges), PT_BUFFER(table));
        top += rows.rows;
    }
}

void pt_lookup(const pt_tones *tones, const pt_tone_target *target, const pt_buffer *table,
               const pt_band *in, const pt_band *mask, const pt_band *out) {
    pt_remap remap;
    if (!pt_remap_begin(&remap, tones, target, in, mask, out))
        return;
    if (pt_queue_device(tones->queue))
        launch(&remap, table);
    else
        pt_remap_on_host(&remap,
                         &(pt_curve){pt_buffer_host(table), table ? look_up_levels : spread_levels,
                                     look_up_samples, NULL});
}
