#ifndef PT_PLUGINS_OBJECTS_PIXEL_RULE_H
#define PT_PLUGINS_OBJECTS_PIXEL_RULE_H

#include "primitives/gaps/gaps.h"
#include "shared/doubles.h"
#include "shared/objects.h"

/* `meaning` may be NULL. */
static inline pt_pixel_rule pt_pixel_rule_of(const pt_format *format, const pt_meaning *meaning) {
    pt_gaps gaps = pt_gaps_of(format, meaning);
    uint64_t largest = format->type == PT_F32   ? pt_float_bits(INFINITY)
                       : format->type == PT_F64 ? PT_INFINITY64_BITS
                                                : UINT64_MAX;
    return (pt_pixel_rule){gaps, largest, (uint32_t)pt_type_size(format->type),
                           format->channels == 1 && largest == UINT64_MAX && !gaps.first};
}

#endif
