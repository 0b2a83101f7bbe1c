#include "primitives/warp/mix.h"

#include <pixtally/host.h>

#include "primitives/gaps/gaps.h"
#include "shared/any_sample.h"

_Static_assert((int)PT_MIX_U32 == PT_U32 && (int)PT_MIX_F64 == PT_F64, "types are numbered alike");

bool pt_mix_needs_doubles(pt_type type) {
    return pt_type_size(type) > 2 && type != PT_F32;
}

uint32_t pt_mix_needs(pt_type type, bool is_wide) {
    return (is_wide ? PT_FEATURE_FP64 : 0) | (type == PT_F32 ? PT_FEATURE_DENORMALS : 0);
}

static double lowest_integer(pt_type type) {
    return pt_type_is_signed(type) ? -pt_type_maximum(type) - 1 : 0;
}

static uint64_t real_bits(double value, bool is_wide) {
    return is_wide ? pt_double_bits(value) : pt_float_bits((float)value);
}

pt_mixing pt_mixing_of(const pt_format *format, const pt_meaning *meaning, bool is_wide) {
    pt_type type = format->type;
    double top = pt_type_maximum(type), white = meaning->white > 0 ? meaning->white : top;
    pt_mixing mixing = {
        .gaps = pt_gaps_of(format, meaning),
        .lowest = real_bits(lowest_integer(type), is_wide),
        .highest = real_bits(fmin(ceil(white), top), is_wide),
        .white = real_bits(pt_type_is_float(type) ? white : fmin(white, top), is_wide),
        .opaque = real_bits(top, is_wide),
        .per_opaque = real_bits(1 / top, is_wide),
        .type = type,
        .is_wide = is_wide,
    };
    uint32_t flags = mixing.gaps.flags;
    if (flags & (PT_GAPS_NODATA | PT_GAPS_MASK) || (pt_type_is_float(type) && !format->alpha))
        mixing.weighing = PT_MIX_GAPS;
    else if (format->alpha)
        mixing.weighing = PT_MIX_ALPHA;
    if (pt_type_is_float(type) && !(flags & PT_GAPS_NODATA) && !format->alpha)
        mixing.gaps.nodata = type == PT_F32 ? PT_NAN_BITS : PT_NAN64_BITS;
    return mixing;
}

static void make_pixel(void *pixel, const pt_format *format, const pt_gaps *gaps,
                       const double *samples) {
    pt_type type = format->type;
    for (uint32_t channel = 0; channel < format->channels; channel++) {
        double value = samples ? samples[channel] : 0;
        if (!pt_type_is_float(type))
            value = fmin(fmax(rint(value), lowest_integer(type)), pt_type_maximum(type));
        pt_sample_store(pixel, type, channel, value);
        if (samples || !(gaps->flags & PT_GAPS_NODATA) || channel == pt_gaps_colors(gaps))
            continue;
        if (pt_type_size(type) == sizeof(uint64_t))
            ((uint64_t *)pixel)[channel] = gaps->nodata;
        else
            pt_mix_store(pixel, type, channel, (uint32_t)gaps->nodata);
    }
}

pt_buffer *pt_mix_new_pixel(pt_queue *queue, const pt_format *format, const pt_gaps *gaps,
                            const double *samples) {
    size_t bytes = pt_format_pixel_bytes(format);
    void *pixel = pt_alloc(1, bytes, pt_queue_error(queue));
    if (pixel)
        make_pixel(pixel, format, gaps, samples);
    pt_buffer *buffer = pt_buffer_new(queue, bytes);
    pt_buffer_write(queue, buffer, 0, pixel, bytes);
    pt_free(pixel);
    return buffer;
}
