#include "primitives/thumbnail/plane.h"

#include <pixtally/host.h>

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "shared/portable.h"

enum { QUANTILE_BINS = 4096 };

typedef enum pooling { LEAST, GREATEST, MEAN } pooling;

pt_plane pt_plane_new(size_t width, size_t height, pt_error **error) {
    return (pt_plane){width, height, pt_alloc(width * height, sizeof(float), error)};
}

static inline float lesser(float a, float b) {
    return a < b ? a : b;
}

static inline float greater(float a, float b) {
    return a > b ? a : b;
}

/* Pools each value with the one `distance` ahead, which is read before it is replaced. */
PT_INLINE void pool_pairs_body(float *values, size_t count, size_t distance, pooling kind) {
    for (size_t i = 0; i < count; i++) {
        float own = values[i], ahead = values[i + distance];
        values[i] = kind == LEAST      ? lesser(own, ahead)
                    : kind == GREATEST ? greater(own, ahead)
                                       : 0.5F * own + 0.5F * ahead;
    }
}
PT_VECTORIZE(pool_pairs, (float *values, size_t count, size_t distance, pooling kind),
             (values, count, distance, kind))

/* Pools each value with the `reach` that follow it at `stride`, by doubling the window. */
static void pool_ahead(pt_plane plane, size_t stride, size_t reach, pooling kind) {
    for (size_t covered = 0, step; covered < reach; covered += step) {
        step = pt_min(covered + 1, reach - covered);
        pool_pairs(plane.values, pt_plane_size(plane) - step * stride, step * stride, kind);
    }
}

static pt_plane padded(pt_plane plane, size_t across, size_t down, pt_error **error) {
    pt_plane result = pt_plane_new(plane.width + 2 * across, plane.height + 2 * down, error);
    for (size_t y = 0; result.values && y < result.height; y++) {
        const float *from =
            plane.values + (pt_clamp(y, down, down + plane.height - 1) - down) * plane.width;
        float *to = result.values + y * result.width;
        memcpy(to + across, from, plane.width * sizeof *to);
        for (size_t x = 0; x < across; x++) {
            to[x] = from[0];
            to[across + plane.width + x] = from[plane.width - 1];
        }
    }
    return result;
}

/* How far each round of pooling reaches along a side. */
static size_t reach_of(pt_plane_filter filter, size_t radius, size_t side) {
    radius = pt_min(radius, side - 1);
    if (filter == PT_PLANE_BLUR)
        return ((size_t)1 << (63 - __builtin_clzll(radius + 1))) - 1;
    return filter == PT_PLANE_LEAST || filter == PT_PLANE_GREATEST ? radius : 2 * radius;
}

pt_plane pt_plane_filtered(pt_plane plane, pt_plane_filter filter, size_t radius,
                           pt_error **error) {
    static const pooling rounds[][2] = {[PT_PLANE_LEAST] = {LEAST, LEAST},
                                        [PT_PLANE_GREATEST] = {GREATEST, GREATEST},
                                        [PT_PLANE_CLOSING] = {GREATEST, LEAST},
                                        [PT_PLANE_OPENING] = {LEAST, GREATEST},
                                        [PT_PLANE_BLUR] = {MEAN, MEAN}};
    if (!plane.values)
        return plane;
    size_t across = reach_of(filter, radius, plane.width);
    size_t down = reach_of(filter, radius, plane.height);
    pt_plane work = padded(plane, across, down, error);
    for (int round = 0; work.values && round < 2; round++) {
        pool_ahead(work, 1, across, rounds[filter][round]);
        pool_ahead(work, work.width, down, rounds[filter][round]);
    }
    /* Pooling ahead has moved the result to the top left. */
    for (size_t y = 1; work.values && y < plane.height; y++)
        memmove(work.values + y * plane.width, work.values + y * work.width,
                plane.width * sizeof(float));
    plane.values = work.values;
    return plane;
}

void pt_plane_apply(pt_plane *plane, pt_plane_filter filter, size_t radius, pt_error **error) {
    pt_plane result = pt_plane_filtered(*plane, filter, radius, error);
    pt_free(plane->values);
    *plane = result;
}

void pt_plane_negate(pt_plane plane) {
    for (size_t i = 0, size = pt_plane_size(plane); i < size; i++)
        plane.values[i] = -plane.values[i];
}

static void fill_line(float *values, size_t count, size_t stride) {
    for (size_t first = 0, end; first < count; first = end + 1) {
        for (end = first; end < count && isnan(values[end * stride]);)
            end++;
        if (end == first || end - first == count)
            continue;
        double before = values[(first ? first - 1 : end) * stride];
        double after = end < count ? values[end * stride] : before;
        double step = (after - before) / (double)(end - first + 1);
        for (size_t i = first; i < end; i++)
            values[i * stride] = (float)(before + step * (double)(i - first + 1));
    }
}

void pt_plane_fill_gaps(pt_plane plane) {
    bool has_empty_rows = false;
    for (size_t y = 0; plane.values && y < plane.height; y++) {
        fill_line(plane.values + y * plane.width, plane.width, 1);
        has_empty_rows |= isnan(plane.values[y * plane.width]);
    }
    for (size_t x = 0; has_empty_rows && x < plane.width; x++)
        fill_line(plane.values + x, plane.height, plane.width);
}

void pt_plane_range(pt_plane plane, float *least, float *greatest) {
    /* Unlike floats, their keys can be compared in any order, which lets the loop vectorize. */
    uint32_t low = UINT32_MAX, high = 0;
    for (size_t i = 0, size = pt_plane_size(plane); i < size; i++) {
        uint32_t key = pt_float_key(pt_float_bits(plane.values[i]));
        low = key < low ? key : low;
        high = key > high ? key : high;
    }
    *least = plane.values ? pt_bits_float(pt_key_bits(low)) : 0;
    *greatest = plane.values ? pt_bits_float(pt_key_bits(high)) : 0;
}

float pt_plane_quantile(pt_plane plane, const float *weights, double share) {
    float least, greatest;
    pt_plane_range(plane, &least, &greatest);
    double range = (double)greatest - least, scale = range > 0 ? QUANTILE_BINS / range : 0;
    uint32_t counts[QUANTILE_BINS + 1] = {0}, total = 0, bin = 0;
    for (size_t i = 0, size = pt_plane_size(plane); i < size; i++)
        if (!weights || weights[i] != 0) {
            counts[(uint32_t)(((double)plane.values[i] - least) * scale)]++;
            total++;
        }
    if (!total)
        return 0;
    for (uint32_t below = counts[0]; below < fmax(share * total, 1);)
        below += counts[++bin];
    return (float)(least + range * bin / QUANTILE_BINS);
}
