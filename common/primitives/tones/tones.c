#include "primitives/tones/tones.h"

#include <float.h>
#include <pixtally/descriptor.h>
#include <pixtally/host.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/convert/convert.h"

/* A little past float, so that a range of one value can be widened anywhere. */
#define MAX_EDGE 1e39

double pt_tones_lowest(pt_type type) {
    return type == PT_I16 ? INT16_MIN : 0;
}

static inline float float_at_least(double value) {
    float nearest = (float)value;
    uint32_t next = pt_float_key(pt_float_bits(nearest)) + (nearest < value);
    return pt_bits_float(pt_key_bits(next));
}

static bool check(const pt_format *format, const pt_histogram_options *options, pt_error **error) {
    if ((unsigned)format->type >= PT_TYPE_COUNT || !(PT_TYPES_COMMON & PT_TYPE_BIT(format->type)) ||
        format->channels > 4)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "a histogram takes up to 4 channels of u8, u16, i16 or f32, not %u of %s",
                       format->channels, pt_type_name(format->type));
    pt_format pixel = *format;
    pixel.width = pixel.height = 1;
    if (!pt_format_check(&pixel, error))
        return false;
    if (options->size < sizeof *options || (unsigned)options->planes > PT_PLANES_LUMA)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a histogram's options have a bad size or planes");
    if (options->bins > PT_MAX_BINS || (!options->bins && format->type == PT_F32))
        return pt_fail(error, PT_ERROR_ARGUMENT, "a histogram needs from 1 to %d bins, not %u",
                       PT_MAX_BINS, options->bins);
    if (options->bins &&
        !(-MAX_EDGE < options->low && options->low < options->high && options->high < MAX_EDGE))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the range %g:%g must rise, and lie within that of a 32-bit float",
                       options->low, options->high);
    return true;
}

static void spread_bins(pt_tone_rule *rule, const pt_histogram_options *options) {
    double width = options->high - options->low;
    double unit = ldexp(1, -(int)fmin(fmax(logb(width), -126), 126));
    rule->bins = options->bins;
    rule->first = options->clamp ? -INFINITY : float_at_least(options->low);
    rule->last = options->clamp ? INFINITY : -float_at_least(-options->high);
    rule->unit = (float)unit;
    rule->low = (float)(options->low * unit);
    rule->low_rest = (float)(options->low * unit - rule->low);
    rule->scale = (float)fmin(options->bins / (width * unit), FLT_MAX / 2);
    /* The top of the range must reach the top of the output, despite rounding. */
    float top = float_at_least(options->high);
    for (int tries = 0; tries < 4 && pt_tone_position(rule, top) < (float)rule->bins; tries++)
        rule->scale = nextafterf(rule->scale, INFINITY);
}

void pt_tones_set_nodata(pt_tones *tones, bool has_nodata, double nodata) {
    tones->rule.has_nodata = has_nodata && pt_type_can_hold(tones->format.type, nodata);
    tones->rule.nodata = tones->rule.has_nodata ? (float)nodata : 0;
}

pt_tones pt_tones_make(pt_queue *queue, const pt_format *format,
                       const pt_histogram_options *options) {
    pt_tones tones = {.queue = queue, .format = *format};
    if (pt_queue_failed(queue) || !check(format, options, pt_queue_error(queue)))
        return tones;
    pt_tone_rule *rule = &tones.rule;
    tones.is_luma = options->planes == PT_PLANES_LUMA && format->color == PT_RGB;
    rule->planes = tones.is_luma                      ? 1
                   : options->planes == PT_PLANES_ALL ? format->channels
                                                      : format->channels - format->alpha;
    pt_tones_set_nodata(&tones, options->has_nodata, options->nodata);
    rule->lowest = (int32_t)pt_tones_lowest(format->type);
    rule->by_value = !options->bins;
    if (rule->by_value)
        rule->bins = format->type == PT_U8 ? 256 : 65536;
    else
        spread_bins(rule, options);
    return tones;
}

PT_INLINE double lower_edge(const pt_histogram_options *options, int32_t bin) {
    return options->low + bin * ((options->high - options->low) / options->bins);
}

double pt_tones_edge(const pt_histogram_options *options, uint32_t bin) {
    return bin < options->bins ? lower_edge(options, (int32_t)bin) : options->high;
}

PT_INLINE void list_edges_body(pt_histogram_options options, float *edges) {
    for (int32_t bin = 0; bin < (int32_t)options.bins; bin++)
        edges[bin] = float_at_least(lower_edge(&options, bin));
}
PT_VECTORIZE(list_edges, (pt_histogram_options options, float *edges), (options, edges))

void pt_tones_sharpen(pt_tones *tones, const pt_histogram_options *options) {
    pt_tone_rule *rule = &tones->rule;
    if (!rule->planes || rule->by_value)
        return;
    /* Three roundings in a position, the scale's own error, and that of the edges in double. */
    double width = options->high - options->low;
    double scale_error = fabs(rule->scale * (width * rule->unit) / rule->bins - 1);
    double edge_error = 0x1p-46 * fmax(fabs(options->low), fabs(options->high)) / width;
    rule->margin = (float)fmin(rule->bins * (0x1.ap-23 + scale_error + edge_error) + 0x1p-23, 2);

    float *edges = pt_alloc(rule->bins, sizeof *edges, pt_queue_error(tones->queue));
    if (!edges)
        return;
    list_edges(*options, edges);
    tones->edges = pt_buffer_new(tones->queue, rule->bins * sizeof *edges);
    pt_buffer_write(tones->queue, tones->edges, 0, edges, rule->bins * sizeof *edges);
    pt_free(edges);
}

void pt_tones_use_cells(pt_tones *tones, const uint32_t *starts) {
    tones->rule.by_key = starts ? PT_WITHIN_CELLS : PT_BY_CELL;
    if (!starts)
        return;
    tones->edges = pt_buffer_new(tones->queue, (PT_CELLS + 1) * sizeof *starts);
    pt_buffer_write(tones->queue, tones->edges, 0, starts, (PT_CELLS + 1) * sizeof *starts);
}

bool pt_tones_accept(const pt_tones *tones, const pt_band *band, const pt_band *mask) {
    pt_error **error = pt_queue_error(tones->queue);
    const pt_format *own = &tones->format, *given = &band->format;
    if (pt_queue_failed(tones->queue))
        return false;
    if (given->type != own->type || given->channels != own->channels ||
        given->alpha != own->alpha || given->color != own->color)
        return pt_fail(
            error, PT_ERROR_ARGUMENT,
            "a histogram made for %u-channel %s cannot take %u-channel %s, or other colours",
            own->channels, pt_type_name(own->type), given->channels, pt_type_name(given->type));
    if (mask &&
        (mask->format.type != PT_U8 || mask->format.channels != 1 ||
         mask->format.width != given->width || mask->top != band->top || mask->rows != band->rows))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "a mask must have the band's width and rows, and one channel of u8");
    return band->rows > 0;
}

pt_kernel *pt_tones_kernel(const pt_tones *tones, const pt_program *program, const char *name,
                           bool has_mask, const char *options) {
    const pt_tone_rule *rule = &tones->rule;
    return pt_kernel_get(tones->queue, program, name, &tones->format,
                         "-DPLANES=%u -DBY_VALUE=%u -DSELECTS=%d %s", rule->planes, rule->by_value,
                         has_mask || rule->has_nodata, options);
}

uint32_t pt_tones_runs(const pt_format *format, uint64_t pixels) {
    return (uint32_t)pt_divide_up(pixels, 16 / pt_type_size(format->type));
}
