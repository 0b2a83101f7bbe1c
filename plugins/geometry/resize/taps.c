#include "geometry/resize/taps.h"

#include <pixtally/host.h>

#include <stdatomic.h>

#include "base/sizes.h"
#include "primitives/warp/sine.h"

/* With more binary places, a sum across could overflow 32 bits. */
enum { MOST_PLACES = 16 };

#define MOST_KEPT_BYTES (512 * PT_KIB)

typedef struct pt_made_taps {
    pt_tap_request request;
    pt_tap_table table;
} made_taps;

bool pt_resize_axis_copies(const pt_resize_axis *axis) {
    return axis->scale == 1 && axis->start == floor(axis->start);
}

static double widening(const pt_resize_axis *axis) {
    return axis->scale > 1 ? axis->scale : 1;
}

/* How far from a result's centre its taps may lie. */
static double support(const pt_resize_axis *axis, pt_resize_kernel kernel) {
    static const double radii[] = {3, 2, 1, 0.5};
    return pt_resize_axis_copies(axis)   ? 0.5
           : kernel == PT_RESIZE_NEAREST ? 1
                                         : radii[kernel] * widening(axis);
}

static double centre_of(const pt_resize_axis *axis, uint64_t index) {
    return axis->start + ((double)index + 0.5) * axis->scale;
}

pt_tap_span pt_resize_reach(const pt_resize_axis *axis, pt_resize_kernel kernel, uint64_t index) {
    double centre = centre_of(axis, index), radius = support(axis, kernel);
    double from = centre - radius + 0.5;
    uint64_t first = pt_min(from > 0 ? (uint64_t)from : 0, axis->input_length - 1);
    uint64_t end = pt_clamp((uint64_t)(centre + radius + 0.5), first + 1, axis->input_length);
    return (pt_tap_span){first, end - first};
}

uint64_t pt_resize_most_taps(const pt_resize_axis *axis, pt_resize_kernel kernel) {
    return pt_round_up(pt_min((uint64_t)ceil(2 * support(axis, kernel)) + 1, axis->input_length),
                       2);
}

uint64_t pt_tap_bytes(const pt_tap_request *request) {
    uint64_t weights = request->kernel == PT_RESIZE_NEAREST
                           ? 0
                           : pt_resize_most_taps(&request->axis, request->kernel);
    uint64_t each = sizeof(pt_tap_span) + weights * pt_type_size(request->weights);
    return pt_plus(sizeof(pt_tap_table), pt_times(request->axis.length, each));
}

/* The sine of the whole angle follows from that of its third. */
static double lanczos3(double x) {
    double third = pt_sine_of_half_turns(x / 3), whole = third * (3 - 4 * third * third);
    return x < 1e-9 ? 1 : 3 * whole * third / (M_PI * M_PI * x * x);
}

static double kernel_at(pt_resize_kernel kernel, double distance) {
    double x = fabs(distance);
    if (kernel == PT_RESIZE_LANCZOS3)
        return x < 3 ? lanczos3(x) : 0;
    if (kernel == PT_RESIZE_CUBIC)
        return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
    if (kernel == PT_RESIZE_LINEAR)
        return x < 1 ? 1 - x : 0;
    return distance > -0.5 && distance <= 0.5;
}

/* The weights total 1, also where the image's edge cuts the kernel off. */
static void weigh(const pt_tap_request *request, uint64_t index, pt_tap_span span,
                  double *weights) {
    const pt_resize_axis *axis = &request->axis;
    double centre = centre_of(axis, index), narrowing = 1 / widening(axis), total = 0;
    for (uint32_t k = 0; k < span.count; k++) {
        weights[k] =
            kernel_at(request->kernel, ((double)span.first + k - centre + 0.5) * narrowing);
        total += weights[k];
    }
    for (uint32_t k = 0; k < span.count; k++)
        weights[k] = total != 0 ? weights[k] / total : 1.0 / span.count;
}

/* As many as leave room in 16 bits for the largest weight. That lies at an edge, where half of the
 * kernel may be cut off, and is below 1.75 over the widening. */
static uint32_t fixed_places(const pt_resize_axis *axis) {
    double room = fmin(widening(axis), (double)axis->input_length);
    return room >= 8 ? MOST_PLACES : room >= 3 ? MOST_PLACES - 1 : MOST_PLACES - 2;
}

/* Rounding the running total keeps the sum exact, so a flat image keeps its level. */
static void store_fixed(int16_t *to, const double *weights, uint32_t count, uint32_t places) {
    double total = 0;
    int64_t before = 0;
    for (uint32_t k = 0; k < count; k++) {
        total += weights[k];
        int64_t now = llrint(total * (1 << places));
        to[k] = (int16_t)(now - before);
        before = now;
    }
}

static void fill_weights(const pt_tap_request *request, pt_tap_table *table, double *weights) {
    pt_tap_span *spans = (pt_tap_span *)pt_tap_spans(table);
    for (uint32_t index = 0; index < table->length; index++) {
        pt_tap_span span = spans[index] = pt_resize_reach(&request->axis, request->kernel, index);
        weigh(request, index, span, weights);
        if (request->weights == PT_I16)
            store_fixed((int16_t *)PT_TAP_WEIGHTS(int16_t, table, index), weights, span.count,
                        table->shift);
        else if (request->weights == PT_F64)
            memcpy((double *)PT_TAP_WEIGHTS(double, table, index), weights,
                   span.count * sizeof *weights);
        else
            for (uint32_t k = 0; k < span.count; k++)
                ((float *)PT_TAP_WEIGHTS(float, table, index))[k] = (float)weights[k];
    }
}

/* Centres are stepped to, as in Pillow, so that one on an edge takes the same pixel as there. */
static void fill_nearest(const pt_resize_axis *axis, pt_tap_span *spans) {
    double centre = centre_of(axis, 0);
    for (uint64_t index = 0; index < axis->length; index++) {
        pt_tap_span reach = pt_resize_reach(axis, PT_RESIZE_NEAREST, index);
        spans[index] =
            (pt_tap_span){pt_clamp((uint64_t)centre, reach.first, pt_tap_end(reach) - 1), 1};
        centre += axis->scale;
    }
}

static made_taps *make_taps(const pt_tap_request *request, pt_error **error) {
    uint64_t stride = pt_resize_most_taps(&request->axis, request->kernel);
    double *weights = pt_alloc(stride, sizeof *weights, error);
    made_taps *made =
        weights ? pt_alloc_zeroed(1, sizeof *made + pt_tap_bytes(request), error) : NULL;
    if (made) {
        *made =
            (made_taps){*request, {request->axis.length, stride, fixed_places(&request->axis), 0}};
        if (request->kernel == PT_RESIZE_NEAREST)
            fill_nearest(&request->axis, (pt_tap_span *)pt_tap_spans(&made->table));
        else
            fill_weights(request, &made->table, weights);
    }
    pt_free(weights);
    return made;
}

static uint64_t hash_of(const pt_tap_request *request) {
    const pt_resize_axis *axis = &request->axis;
    const uint64_t words[] = {
        axis->input_length,          axis->length,    pt_double_bits(axis->start),
        pt_double_bits(axis->scale), request->kernel, request->weights};
    uint64_t hash = 0;
    for (size_t i = 0; i < PT_COUNT(words); i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

static const made_taps *find_kept(pt_tap_cache *cache, uint64_t hash) {
    for (size_t i = 0; i < PT_KEPT_TAP_TABLES && cache->kept[i]; i++)
        if (hash_of(&cache->kept[i]->request) == hash)
            return cache->kept[i];
    return NULL;
}

static bool keep(pt_tap_cache *cache, made_taps *made) {
    for (size_t i = 0; i < PT_KEPT_TAP_TABLES; i++)
        if (atomic_compare_exchange_strong(&cache->kept[i], &(made_taps *){NULL}, made))
            return true;
    return false;
}

void pt_tap_cache_clear(pt_tap_cache *cache) {
    for (size_t i = 0; i < PT_KEPT_TAP_TABLES; i++)
        pt_free(atomic_exchange(&cache->kept[i], NULL));
}

pt_taps pt_taps_get(pt_queue *queue, pt_tap_cache *cache, const pt_tap_request *request) {
    uint64_t hash = hash_of(request), bytes = pt_tap_bytes(request);
    pt_taps taps = {0};
    const made_taps *found = find_kept(cache, hash);
    if (!found) {
        made_taps *made = pt_queue_failed(queue) ? NULL : make_taps(request, pt_queue_error(queue));
        if (!made)
            return taps;
        found = made;
        taps.own = bytes <= MOST_KEPT_BYTES && keep(cache, made) ? NULL : made;
    }
    taps.table = &found->table;
    if (pt_queue_device(queue) && taps.own)
        taps.buffer = taps.own_buffer = pt_buffer_from(queue, taps.table, bytes);
    else if (pt_queue_device(queue))
        taps.buffer = pt_buffer_constant(queue, hash, taps.table, bytes);
    return taps;
}

void pt_taps_clear(pt_queue *queue, pt_taps *taps) {
    pt_buffer_free(queue, &taps->own_buffer);
    pt_free(taps->own);
    *taps = (pt_taps){0};
}
