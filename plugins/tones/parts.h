/* The histogram and lookup primitives take up to four channels of u8, u16, i16 or f32, which are
 * valid or not as whole pixels. Any other image reaches them in parts, cut on the host: each is one
 * channel, or the three of RGB, with a mask of its valid samples. A usual image is its own part. */
#ifndef PT_PLUGINS_TONES_PARTS_H
#define PT_PLUGINS_TONES_PARTS_H

#include <pixtally/plugin.h>

#include "primitives/convert/convert.h"

typedef struct pt_parts {
    pt_conversion conversion; /* from the image to the filter's output */
    pt_format format;         /* of a part, whatever its size */
    pt_type result_type;      /* of a part after the filter */
    uint32_t count;
    bool are_cut;
    /* Then a part's floats are `(sample - origin) * unit`, and the output's samples are
     * `result * scale + offset`. */
    bool are_scaled;
    double origin, unit, scale, offset;
} pt_parts;

/* `meaning` and `fills_type` are as for pt_conversion_make. */
pt_parts pt_parts_make(const pt_format *output, const pt_format *input, const pt_meaning *meaning,
                       bool fills_type, bool by_luma);

/* From a part to its result. */
pt_conversion pt_parts_conversion(const pt_parts *parts);

/* `mask` may be NULL, here and below. */
typedef void (*pt_part_reader)(void *user, uint32_t part, const pt_band *in, const pt_band *mask);
void pt_parts_read(const pt_parts *parts, pt_queue *queue, const pt_band *in, const pt_band *mask,
                   pt_part_reader reader, void *user);

/* Returns false to leave the part as it is. */
typedef bool (*pt_part_mapper)(void *user, uint32_t part, const pt_band *in, const pt_band *mask,
                               const pt_band *out);
void pt_parts_map(const pt_parts *parts, pt_queue *queue, const pt_band *in, const pt_band *mask,
                  const pt_band *out, pt_part_mapper mapper, void *user);

#endif
