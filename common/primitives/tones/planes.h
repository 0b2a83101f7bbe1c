/* Moving float pixels of two to four channels into planes that lie PT_SPAN floats apart, and back.
 */
#ifndef PT_PRIMITIVES_TONES_PLANES_H
#define PT_PRIMITIVES_TONES_PLANES_H

#include <stddef.h>
#include <stdint.h>

void pt_planes_split(const float *pixels, uint32_t channels, size_t count, float *planes);
void pt_planes_merge(const float *planes, uint32_t channels, size_t count, float *pixels);

#endif
