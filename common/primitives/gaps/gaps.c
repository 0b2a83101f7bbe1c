/* From a format and its meaning to the bits that mark missing samples. */
#include "primitives/gaps/gaps.h"

#include "shared/doubles.h"

/* GDAL takes floats within about 2^-21 of the no-data value for no-data, so a result moves by this
 * many binary places less than its size. */
#define FLOAT_STEP_PLACES 19

/* A float alpha past this is taken as opaque, so that weighted sums stay finite. */
#define HEAVIEST_FLOAT 0x1p64

const pt_param pt_gaps_nodata_param = {
    .size = sizeof(pt_param),
    .key = "nodata",
    .title = "No-data value",
    .help = "The value that marks missing data, in place of the file's own; none ignores that.",
    .placeholder = "VALUE",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_NODATA | PT_PARAM_NOT_ON_LAYERS,
};

static uint64_t float_bits(pt_type type, double value) {
    return type == PT_F32 ? pt_float_bits((float)value) : pt_double_bits(value);
}

static bool match_float(pt_gaps *gaps, pt_type type, double value) {
    uint64_t infinity = float_bits(type, INFINITY), least_normal = infinity & -infinity;
    if (isnan(value)) {
        gaps->nodata = gaps->below = gaps->above = type == PT_F32 ? PT_NAN_BITS : PT_NAN64_BITS;
        gaps->compared = gaps->magnitude;
        gaps->first = infinity + 1;
        gaps->count = gaps->magnitude - infinity;
        return true;
    }
    uint64_t bits = float_bits(type, value), size = bits & gaps->magnitude;
    if (size == infinity && isfinite(value))
        return false;
    gaps->nodata = bits;
    gaps->below = gaps->above =
        size < least_normal ? least_normal : bits - (least_normal >> FLOAT_STEP_PLACES);
    gaps->compared = size ? UINT64_MAX : gaps->magnitude;
    gaps->first = size ? bits : 0;
    gaps->count = 1;
    return true;
}

static bool match_integer(pt_gaps *gaps, pt_type type, double value) {
    double highest = pt_type_maximum(type), lowest = pt_type_is_signed(type) ? -highest - 1 : 0;
    if (!(value >= lowest && value <= highest) || value != floor(value))
        return false;
    /* The largest 64-bit values round up to a double that they cannot hold. */
    uint64_t bits = value == highest ? gaps->opaque
                    : value < 0      ? (uint64_t)(int64_t)value
                                     : (uint64_t)value;
    gaps->nodata = gaps->first = bits & gaps->magnitude;
    gaps->below = (value == lowest ? bits + 1 : bits - 1) & gaps->magnitude;
    gaps->above = (value == highest ? bits - 1 : bits + 1) & gaps->magnitude;
    gaps->compared = UINT64_MAX;
    gaps->count = 1;
    return true;
}

pt_gaps pt_gaps_of(const pt_format *format, const pt_meaning *meaning) {
    pt_type type = format->type;
    bool is_float = pt_type_is_float(type);
    uint64_t ones = UINT64_MAX >> (64 - 8 * pt_type_size(type));
    uint32_t stated = meaning ? meaning->flags : 0;
    pt_gaps gaps = {
        .magnitude = ones >> is_float,
        .opaque = is_float ? float_bits(type, 1) : ones >> pt_type_is_signed(type),
        .full = is_float ? float_bits(type, 1) : 1,
        .channels = format->channels,
    };
    if (format->alpha)
        gaps.flags |= PT_GAPS_ALPHA | (stated & PT_MEANING_MASK ? PT_GAPS_MASK : 0);
    gaps.zero_alpha_weight = gaps.flags & PT_GAPS_MASK ? 0 : gaps.full;
    if (stated & PT_MEANING_NODATA &&
        (is_float ? match_float : match_integer)(&gaps, type, meaning->nodata)) {
        bool is_color = format->color == PT_RGB || format->color == PT_CMYK;
        gaps.flags |= PT_GAPS_NODATA | (is_color ? PT_GAPS_WHOLE_PIXEL : 0);
    }
    return gaps;
}

void pt_gaps_weigh_by_alpha(pt_gaps *gaps, pt_type type) {
    gaps->heaviest = pt_type_is_float(type) ? float_bits(type, HEAVIEST_FLOAT) : gaps->opaque;
    gaps->full = gaps->opaque;
    if (gaps->zero_alpha_weight)
        gaps->zero_alpha_weight = gaps->full;
}
