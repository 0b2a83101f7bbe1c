/* Turning samples as files store them into samples as filters take them. */
#ifndef PT_IO_SAMPLES_H
#define PT_IO_SAMPLES_H

#include <pixtally/format.h>

/* The narrowest integer type with at least these bits. */
pt_type pt_integer_type(unsigned bits, bool is_signed);

/* Copies `count` items of `size` bytes that lie `from_step` apart to places `to_step` apart. */
void pt_copy_strided(uint8_t *to, ptrdiff_t to_step, const uint8_t *from, ptrdiff_t from_step,
                     size_t count, size_t size);

/* Packed floats of 16 or 24 bits, in the host's byte order, become f32. Works in place. */
void pt_widen_floats(void *to, const void *from, size_t count, unsigned bits);

/* Packed integers, highest bit first, become `size` bytes each with their values unchanged. Whole
 * bytes are in the host's order. Reads up to 8 bytes past the end. */
void pt_unpack_bits(void *to, size_t size, const uint8_t *from, size_t count, unsigned bits);

/* The reverse, for the lowest 1, 2 or 4 bits of bytes. Spare bits are 0. Works in place. */
void pt_pack_bits(uint8_t *to, const uint8_t *from, size_t count, unsigned bits);

/* Adds to each unpacked sample the one `step` before it, modulo 2^bits. */
void pt_sum_differences(void *samples, size_t size, size_t count, size_t step, unsigned bits);

/* Scales unpacked samples of `bits` to the whole range of their type. */
void pt_scale_bits(void *samples, pt_type type, size_t count, unsigned bits);

/* Gives unpacked signed samples of `bits` their values in `size` bytes. */
void pt_extend_signs(void *samples, size_t size, size_t count, unsigned bits);

/* Takes one channel of `count` integer pixels from one white level to another. */
void pt_rescale_channel(void *pixels, const pt_format *format, size_t count, uint32_t channel,
                        uint64_t from, uint64_t to);

/* The largest value of an integer type that has only these bits. */
uint64_t pt_largest_value(pt_type type, unsigned bits);

void pt_set_opaque(void *sample, pt_type type);

/* Sets a bit for each pixel whose last channel is above 0, the first pixel in the highest bit. */
void pt_alpha_to_bits(uint8_t *to, const void *pixels, const pt_format *format, size_t count);

/* These change `count` pixels in place. `bits` are those of an unsigned sample that are in use. */
void pt_move_channel(void *pixels, const pt_format *format, size_t count, uint32_t from,
                     uint32_t to);
void pt_invert_first_channel(void *pixels, const pt_format *format, size_t count, unsigned bits);
void pt_unpremultiply(void *pixels, const pt_format *format, size_t count);

/* `format` is the CMYK side. No profile is applied. */
void pt_cmyk_to_rgb(void *to, const void *from, const pt_format *format, size_t count);

#endif
