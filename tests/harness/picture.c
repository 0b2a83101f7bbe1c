/* Test images: making and comparing them. */
#include "internal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"

picture picture_new(check *t, pt_format format) {
    return (picture){format, check_alloc(t, format.height, pt_format_row_bytes(&format))};
}

static size_t index_of(const picture *image, uint64_t x, uint64_t y, uint32_t channel) {
    return (y * image->format.width + x) * image->format.channels + channel;
}

// clang-format off
#define EACH_TYPE(X) \
    X(PT_U8, uint8_t) X(PT_I8, int8_t) X(PT_U16, uint16_t) X(PT_I16, int16_t) X(PT_U32, uint32_t) \
    X(PT_I32, int32_t) X(PT_U64, uint64_t) X(PT_I64, int64_t) X(PT_F32, float) X(PT_F64, double)
// clang-format on

double picture_get(const picture *image, uint64_t x, uint64_t y, uint32_t channel) {
    size_t i = index_of(image, x, y, channel);
    switch (image->format.type) {
#define GET(name, type)                                                                            \
    case name:                                                                                     \
        return (double)((const type *)image->pixels)[i];
        EACH_TYPE(GET)
    }
    return 0;
}

void picture_set(const picture *image, uint64_t x, uint64_t y, uint32_t channel, double value) {
    size_t i = index_of(image, x, y, channel);
    switch (image->format.type) {
#define SET(name, type)                                                                            \
    case name:                                                                                     \
        ((type *)image->pixels)[i] = (type)value;                                                  \
        break;
        EACH_TYPE(SET)
    }
}

/* The bits of the value that lies `level` (0 up to 1) of the way through the type's range. */
static uint64_t bits_at(pt_type type, double level, uint64_t grain) {
    unsigned width = 8 * (unsigned)pt_type_size(type);
    uint64_t bits = 0;
    if (type == PT_F32) {
        float single = (float)level;
        memcpy(&bits, &single, sizeof single);
    } else if (type == PT_F64) {
        memcpy(&bits, &level, sizeof level);
    } else {
        bits = ((uint64_t)(level * 0x1p64) | (grain & 0x7ff)) >> (64 - width);
        bits ^= (uint64_t)pt_type_is_signed(type) << (width - 1);
    }
    return bits;
}

static uint64_t extreme_bits(check *t, pt_type type) {
    const double doubles[] = {0,         -0.0,    1,        -1,           NAN,     INFINITY,
                              -INFINITY, DBL_MAX, -DBL_MAX, DBL_TRUE_MIN, -1e-310, 0.5};
    const float floats[] = {0,         -0.0F,   1,        -1,           NAN,     INFINITY,
                            -INFINITY, FLT_MAX, -FLT_MAX, FLT_TRUE_MIN, -1e-40F, 0.5F};
    uint64_t half = (uint64_t)1 << (8 * pt_type_size(type) - 1), bits = 0;
    const uint64_t integers[] = {0, 1, UINT64_MAX, UINT64_MAX - 1, half, half - 1};
    size_t pick = random_between(t, 0, PT_COUNT(doubles) - 1);
    if (type == PT_F32)
        memcpy(&bits, &floats[pick], sizeof(float));
    else if (type == PT_F64)
        memcpy(&bits, &doubles[pick], sizeof(double));
    else
        bits = integers[pick % PT_COUNT(integers)];
    return bits;
}

static double slope(uint64_t x, uint64_t y, uint32_t channel, uint64_t phase) {
    uint64_t across = (x + 37 * channel + phase) % 512, down = (3 * y + phase) % 700;
    return 0.1 + 0.4 * fabs((double)across - 256) / 256 + 0.35 * fabs((double)down - 350) / 350;
}

picture picture_random(check *t, pt_format format, texture look) {
    picture image = picture_new(t, format);
    size_t size = pt_type_size(format.type);
    uint64_t few[5], phase = random_between(t, 0, 9999);
    for (size_t i = 0; i < PT_COUNT(few); i++)
        few[i] = bits_at(format.type, random_unit(t), random_bits(t));
    char *sample = image.pixels;
    for (uint64_t y = 0; y < format.height; y++) {
        for (uint64_t x = 0; x < format.width; x++) {
            for (uint32_t c = 0; c < format.channels; c++, sample += size) {
                uint64_t grain = random_bits(t), bits;
                double unit = (double)(grain >> 11) * 0x1p-53;
                if (format.alpha && c + 1 == format.channels && grain % 4 == 0)
                    bits = 0;
                else if (look == TEXTURE_FLAT || look == TEXTURE_FEW)
                    bits = few[(look == TEXTURE_FLAT ? c : grain >> 8) % PT_COUNT(few)];
                else if (look == TEXTURE_SMOOTH)
                    bits = bits_at(format.type, slope(x, y, c, phase) + 0.03 * unit, grain);
                else if (look == TEXTURE_NOISE)
                    bits = bits_at(format.type, unit, grain);
                else
                    bits = extreme_bits(t, format.type);
                memcpy(sample, &bits, size);
            }
        }
    }
    return image;
}

pt_format random_format(check *t, unsigned round, uint32_t channels, pt_type type) {
    static const uint32_t usual[][2] = {{1, 1}, {257, 1}, {1, 263}, {131, 97}, {65539, 2}};
    static const uint32_t small[][2] = {{1, 1}, {67, 1}, {1, 37}, {37, 13}, {263, 2}};
    const uint32_t *size = t->small ? small[round % 5] : usual[round % 5];
    if (round < PT_COUNT(usual))
        return pt_format_make(size[0], size[1], channels, type);
    uint64_t width = random_between(t, 2, t->small ? 48 : 600);
    return pt_format_make(width, random_between(t, 2, t->small ? 24 : 200), channels, type);
}

void check_same(check *t, const picture *actual, const picture *expected) {
    const pt_format *format = &expected->format, *other = &actual->format;
    if (!pt_format_equal(other, format))
        check_fail(t,
                   "the format is %" PRIu64 " x %" PRIu64 " x %u %s, not %" PRIu64 " x %" PRIu64
                   " x %u %s, or the colour model differs",
                   other->width, other->height, other->channels, pt_type_name(other->type),
                   format->width, format->height, format->channels, pt_type_name(format->type));
    size_t size = pt_type_size(format->type), i = 0;
    const char *ours = actual->pixels, *theirs = expected->pixels;
    if (memcmp(ours, theirs, pt_format_row_bytes(format) * format->height) == 0)
        return;
    while (memcmp(ours + i * size, theirs + i * size, size) == 0)
        i++;
    uint32_t channel = i % format->channels;
    uint64_t x = i / format->channels % format->width, y = i / format->channels / format->width;
    check_fail(t,
               "(%" PRIu64 ", %" PRIu64 ") channel %u of %" PRIu64 " x %" PRIu64
               " x %u %s is %.17g, not %.17g",
               x, y, channel, format->width, format->height, format->channels,
               pt_type_name(format->type), picture_get(actual, x, y, channel),
               picture_get(expected, x, y, channel));
}
