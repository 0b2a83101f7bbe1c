/* The rule of shared/tone_color.h for packed 8-bit pixels of three or four channels. */
#ifndef PT_PRIMITIVES_REMAP_COLOR_BYTES_H
#define PT_PRIMITIVES_REMAP_COLOR_BYTES_H

#include <stddef.h>
#include <stdint.h>

/* For up to PT_PACKED_SPAN pixels. Any alpha is copied. */
void pt_bytes_scale_colors(const uint8_t *pixels, uint32_t channels, const uint8_t *luma,
                           const uint8_t *new_luma, size_t count, uint8_t *out);

#endif
