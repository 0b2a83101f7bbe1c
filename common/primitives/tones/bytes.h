/* Vector loops over packed 8-bit pixels. None touches memory past `count` pixels. */
#ifndef PT_PRIMITIVES_TONES_BYTES_H
#define PT_PRIMITIVES_TONES_BYTES_H

#include <stddef.h>
#include <stdint.h>

/* For three or four channels. */
void pt_bytes_luma(const uint8_t *pixels, uint32_t channels, size_t count, uint8_t *luma);

/* Adds the change in luma to R, G and B, and copies any alpha. */
void pt_bytes_shift(const uint8_t *pixels, uint32_t channels, const uint8_t *luma,
                    const uint8_t *new_luma, size_t count, uint8_t *out);

/* `out` may be `levels`. */
void pt_bytes_map(const uint8_t table[256], const uint8_t *levels, size_t count, uint8_t *out);

/* For two to four channels; the planes lie PT_PACKED_SPAN bytes apart. */
void pt_bytes_split(const uint8_t *pixels, uint32_t channels, size_t count, uint8_t *planes);
void pt_bytes_merge(const uint8_t *planes, uint32_t channels, size_t count, uint8_t *pixels);

#endif
