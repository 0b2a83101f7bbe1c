/* The shape of an image. These functions are pure, and their strings are static. */
#ifndef PIXTALLY_FORMAT_H
#define PIXTALLY_FORMAT_H

#include <pixtally/error.h>

PT_BEGIN_DECLS

/* Samples are in the host's byte order. */
typedef enum pt_type {
    PT_U8,
    PT_I8,
    PT_U16,
    PT_I16,
    PT_U32,
    PT_I32,
    PT_U64,
    PT_I64,
    PT_F32,
    PT_F64,
} pt_type;

#define PT_TYPE_COUNT 10

typedef enum pt_color {
    PT_GRAY,  /* one channel besides alpha */
    PT_RGB,   /* three */
    PT_CMYK,  /* four */
    PT_BANDS, /* any number, without a known meaning */
} pt_color;

/* Channels are interleaved. This struct never grows. */
typedef struct pt_format {
    uint64_t width;
    uint64_t height;
    uint32_t channels; /* alpha included */
    pt_type type;
    pt_color color;
    bool alpha; /* the last channel is straight alpha */
} pt_format;

#define PT_MAX_CHANNELS 65535u
#define PT_MAX_ROW_BYTES ((size_t)1 << 30)
#define PT_MAX_HEIGHT ((uint64_t)1 << 32)

/* One to four channels mean grey, grey and alpha, RGB, and RGBA; more are bands. */
PT_API pt_format pt_format_make(uint64_t width, uint64_t height, uint32_t channels, pt_type type);

/* Refuses an empty or inconsistent format, and one past the limits above. */
PT_API bool pt_format_check(const pt_format *format, pt_error **error);

PT_API bool pt_format_equal(const pt_format *a, const pt_format *b);
PT_API size_t pt_format_pixel_bytes(const pt_format *format);
PT_API size_t pt_format_row_bytes(const pt_format *format);

#define PT_CHANNEL_NAME_SIZE 16

/* Writes "gray", "red", "green", "blue" or "alpha", else "c0", "c1"..., and returns `name`. */
PT_API const char *pt_format_channel_name(const pt_format *format, uint32_t channel,
                                          char name[PT_CHANNEL_NAME_SIZE]);

PT_API size_t pt_type_size(pt_type type);
PT_API const char *pt_type_name(pt_type type); /* "u8", "i16", "f32"... */
PT_API bool pt_type_is_float(pt_type type);
PT_API bool pt_type_is_signed(pt_type type); /* floats are signed */

/* The value of white and of opaque: the largest integer, or 1 for floats. */
PT_API double pt_type_maximum(pt_type type);

PT_END_DECLS

#endif
