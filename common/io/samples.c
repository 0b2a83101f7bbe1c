#include "io/samples.h"

#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "io/bytes.h"
#include "shared/any_sample.h"

pt_type pt_integer_type(unsigned bits, bool is_signed) {
    static const pt_type types[][2] = {
        {PT_U8, PT_I8}, {PT_U16, PT_I16}, {PT_U32, PT_I32}, {PT_U64, PT_I64}};
    return types[(bits > 8) + (bits > 16) + (bits > 32)][is_signed];
}

PT_INLINE void copy_items(uint8_t *to, ptrdiff_t to_step, const uint8_t *from, ptrdiff_t from_step,
                          ptrdiff_t count, size_t size) {
    for (ptrdiff_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, size);
}

void pt_copy_strided(uint8_t *to, ptrdiff_t to_step, const uint8_t *from, ptrdiff_t from_step,
                     size_t count, size_t size) {
#define COPY_CASE(constant)                                                                        \
    case constant:                                                                                 \
        copy_items(to, to_step, from, from_step, (ptrdiff_t)count, constant);                      \
        break;
    switch (size) {
        COPY_CASE(1)
        COPY_CASE(2)
        COPY_CASE(3)
        COPY_CASE(4)
        COPY_CASE(6)
        COPY_CASE(8)
    default:
        copy_items(to, to_step, from, from_step, (ptrdiff_t)count, size);
    }
}

PT_INLINE float small_float(uint32_t value, int exponent_bits, int fraction_bits) {
    uint32_t top = (1u << exponent_bits) - 1, exponent = value >> fraction_bits & top;
    uint32_t fraction = value & ((1u << fraction_bits) - 1), bias = top / 2;
    uint32_t bits = (exponent == top ? 255 : exponent + 127 - bias) << 23;
    bits |= fraction << (23 - fraction_bits);
    float result;
    memcpy(&result, &bits, sizeof result);
    if (!exponent)
        result = (float)fraction * ldexpf(1, 1 - (int)bias - fraction_bits);
    return value >> (exponent_bits + fraction_bits) ? -result : result;
}

void pt_widen_floats(void *to, const void *from, size_t count, unsigned bits) {
    const uint8_t *bytes = from;
    float *floats = to;
    for (size_t i = count; i--;)
        floats[i] = bits == 16 ? small_float(pt_load(bytes + 2 * i, 2, PT_HOST_IS_BIG), 5, 10)
                               : small_float(pt_load(bytes + 3 * i, 3, PT_HOST_IS_BIG), 7, 16);
}

PT_INLINE uint64_t get(const void *samples, size_t size, size_t i) {
    return size == 1   ? ((const uint8_t *)samples)[i]
           : size == 2 ? ((const uint16_t *)samples)[i]
           : size == 4 ? ((const uint32_t *)samples)[i]
                       : ((const uint64_t *)samples)[i];
}

PT_INLINE void set(void *samples, size_t size, size_t i, uint64_t value) {
    if (size == 1)
        ((uint8_t *)samples)[i] = value;
    else if (size == 2)
        ((uint16_t *)samples)[i] = value;
    else if (size == 4)
        ((uint32_t *)samples)[i] = value;
    else
        ((uint64_t *)samples)[i] = value;
}

static uint64_t all_ones(size_t bits) {
    return bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
}

/* Each bit of a byte as a byte of its own. */
static uint64_t spread_bits(uint8_t byte) {
    uint64_t order = PT_HOST_IS_BIG ? 0x8040201008040201u : 0x0102040810204080u;
    return (((byte * 0x0101010101010101u & order) + 0x7f7f7f7f7f7f7f7fu) >> 7) &
           0x0101010101010101u;
}

void pt_unpack_bits(void *to, size_t size, const uint8_t *from, size_t count, unsigned bits) {
    size_t i = 0;
    for (; bits == 1 && i + 8 <= count; i += 8) {
        uint64_t eight = spread_bits(from[i / 8]);
        memcpy((uint8_t *)to + i, &eight, sizeof eight);
    }
    for (; bits == 24 && i < count; i++)
        set(to, size, i, pt_load(from + 3 * i, 3, PT_HOST_IS_BIG));
    for (; i < count; i++) {
        const uint8_t *at = from + i * bits / 8;
        unsigned skip = i * bits % 8;
        uint64_t window;
        memcpy(&window, at, sizeof window);
        window = (PT_HOST_IS_BIG ? window : __builtin_bswap64(window)) << skip;
        set(to, size, i, (window | at[8] >> (8 - skip)) >> (64 - bits));
    }
}

void pt_pack_bits(uint8_t *to, const uint8_t *from, size_t count, unsigned bits) {
    size_t i = 0;
    for (; bits == 1 && i + 8 <= count; i += 8) {
        uint64_t eight, gather = PT_HOST_IS_BIG ? 0x0102040810204080u : 0x8040201008040201u;
        memcpy(&eight, from + i, sizeof eight);
        *to++ = (eight & 0x0101010101010101u) * gather >> 56;
    }
    for (unsigned ones = all_ones(bits); i < count;) {
        unsigned byte = 0;
        for (unsigned filled = 0; filled < 8; filled += bits, i++)
            byte = byte << bits | (i < count ? from[i] & ones : 0);
        *to++ = byte;
    }
}

void pt_sum_differences(void *samples, size_t size, size_t count, size_t step, unsigned bits) {
    for (size_t i = step; i < count; i++)
        set(samples, size, i,
            (get(samples, size, i) + get(samples, size, i - step)) & all_ones(bits));
}

/* value * numerator / denominator, rounded to nearest. */
PT_INLINE uint64_t rescale(uint64_t value, uint64_t numerator, uint64_t denominator, size_t size) {
    if (size <= 2)
        return ((uint32_t)(value * numerator) + (uint32_t)denominator / 2) / (uint32_t)denominator;
    return (uint64_t)(((unsigned __int128)value * numerator + denominator / 2) / denominator);
}

void pt_scale_bits(void *samples, pt_type type, size_t count, unsigned bits) {
    size_t size = pt_type_size(type);
    uint64_t from = all_ones(bits), to = all_ones(8 * size);
    if (type == PT_U8 && to % from == 0) {
        uint8_t *bytes = samples, factor = to / from;
        for (size_t i = 0; i < count; i++)
            bytes[i] *= factor;
    } else if (pt_type_is_signed(type)) {
        /* Shifting keeps zero at zero, and the sign bit in its place. */
        for (size_t i = 0; i < count; i++)
            set(samples, size, i, get(samples, size, i) << (8 * size - bits));
    } else {
        for (size_t i = 0; i < count; i++)
            set(samples, size, i, rescale(get(samples, size, i), to, from, size));
    }
}

static int64_t with_sign(uint64_t value, size_t bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static void set_real(void *samples, pt_type type, size_t i, double value) {
    if (type == PT_F32) {
        ((float *)samples)[i] = (float)value;
    } else if (type == PT_F64) {
        ((double *)samples)[i] = value;
    } else {
        double top = fmin(pt_type_maximum(type), nextafter(0x1p63, 0));
        set(samples, pt_type_size(type), i, (int64_t)rint(fmax(fmin(value, top), -top - 1)));
    }
}

void pt_extend_signs(void *samples, size_t size, size_t count, unsigned bits) {
    for (size_t i = 0; i < count; i++)
        set(samples, size, i, (uint64_t)with_sign(get(samples, size, i), bits));
}

uint64_t pt_largest_value(pt_type type, unsigned bits) {
    return all_ones(bits - pt_type_is_signed(type));
}

void pt_rescale_channel(void *pixels, const pt_format *format, size_t count, uint32_t channel,
                        uint64_t from, uint64_t to) {
    size_t size = pt_type_size(format->type);
    bool is_signed = pt_type_is_signed(format->type);
    for (size_t i = channel; i < count * format->channels; i += format->channels) {
        uint64_t value = get(pixels, size, i);
        if (is_signed && with_sign(value, 8 * size) < 0)
            value = 0;
        set(pixels, size, i, value < from ? rescale(value, to, from, size) : to);
    }
}

void pt_set_opaque(void *sample, pt_type type) {
    if (pt_type_is_float(type))
        set_real(sample, type, 0, 1);
    else
        set(sample, pt_type_size(type), 0, pt_largest_value(type, 8 * pt_type_size(type)));
}

void pt_alpha_to_bits(uint8_t *to, const void *pixels, const pt_format *format, size_t count) {
    size_t size = pt_type_size(format->type);
    bool is_signed = pt_type_is_signed(format->type);
    memset(to, 0, (count + 7) / 8);
    for (size_t x = 0, i = format->channels - 1; x < count; x++, i += format->channels)
        if (is_signed ? pt_sample_load(pixels, format->type, i) > 0 : get(pixels, size, i) > 0)
            to[x / 8] |= 0x80 >> x % 8;
}

void pt_move_channel(void *pixels, const pt_format *format, size_t count, uint32_t from,
                     uint32_t to) {
    size_t size = pt_type_size(format->type), step = from < to ? 1 : SIZE_MAX;
    for (size_t first = 0; from != to && first < count * format->channels;
         first += format->channels) {
        uint64_t moved = get(pixels, size, first + from);
        for (size_t i = first + from; i != first + to; i += step)
            set(pixels, size, i, get(pixels, size, i + step));
        set(pixels, size, first + to, moved);
    }
}

void pt_invert_first_channel(void *pixels, const pt_format *format, size_t count, unsigned bits) {
    size_t size = pt_type_size(format->type), step = format->channels;
    uint64_t ones = all_ones(pt_type_is_signed(format->type) ? 8 * size : bits);
    if (pt_type_is_float(format->type)) {
        for (size_t i = 0; i < count * step; i += step)
            set_real(pixels, format->type, i, 1 - pt_sample_load(pixels, format->type, i));
    } else if (step == 1 && ones == all_ones(8 * size)) {
        for (size_t i = 0; i < count * size; i++)
            ((uint8_t *)pixels)[i] ^= 0xff;
    } else {
        for (size_t i = 0; i < count * step; i += step)
            set(pixels, size, i, get(pixels, size, i) ^ ones);
    }
}

void pt_unpremultiply(void *pixels, const pt_format *format, size_t count) {
    pt_type type = format->type;
    size_t size = pt_type_size(type), last = format->channels - 1;
    uint64_t white = all_ones(8 * size);
    bool exact = !pt_type_is_signed(type);
    for (size_t first = 0; first < count * format->channels; first += format->channels) {
        if (exact) {
            uint64_t alpha = get(pixels, size, first + last);
            for (size_t i = first; alpha && alpha != white && i < first + last; i++) {
                uint64_t value = get(pixels, size, i);
                set(pixels, size, i, value < alpha ? rescale(value, white, alpha, size) : white);
            }
        } else {
            double alpha = pt_sample_load(pixels, type, first + last) / pt_type_maximum(type);
            for (size_t i = first; alpha > 0 && i < first + last; i++)
                set_real(pixels, type, i, pt_sample_load(pixels, type, i) / alpha);
        }
    }
}

void pt_cmyk_to_rgb(void *to, const void *from, const pt_format *format, size_t count) {
    pt_type type = format->type;
    size_t size = pt_type_size(type);
    uint64_t white = UINT64_MAX >> (64 - 8 * size);
    double top = pt_type_maximum(type);
    bool exact = !pt_type_is_signed(type);
    for (size_t x = 0; x < count; x++) {
        size_t in = x * format->channels, out = in - x;
        for (size_t c = 0; c < 3; c++) {
            if (exact)
                set(to, size, out + c,
                    rescale(white - get(from, size, in + c), white - get(from, size, in + 3), white,
                            size));
            else
                set_real(to, type, out + c,
                         (top - pt_sample_load(from, type, in + c)) *
                             (top - pt_sample_load(from, type, in + 3)) / top);
        }
        if (format->alpha)
            memcpy((uint8_t *)to + (out + 3) * size, (const uint8_t *)from + (in + 4) * size, size);
    }
}
