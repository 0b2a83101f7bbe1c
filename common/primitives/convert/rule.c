/* From formats and a meaning to the rule of a conversion. */
#include <float.h>

#include "primitives/convert/convert.h"

static double lowest_of(pt_type type) {
    return pt_type_is_signed(type) ? -pt_type_maximum(type) - 1 : 0;
}

bool pt_type_can_hold(pt_type type, double value) {
    if (pt_type_is_float(type))
        return type == PT_F64 || !isfinite(value) || fabs(value) < 0x1.ffffffp127;
    return value == floor(value) && value >= lowest_of(type) && value <= pt_type_maximum(type);
}

/* What the rule makes of one valid sample, no-data aside. */
static double apply(const pt_conversion *rule, double sample) {
    return rule->to == PT_F64   ? sample * rule->ratio
           : rule->to == PT_F32 ? pt_convert_to_float(rule, sample)
                                : pt_convert_to_whole(rule, sample);
}

/* The neighbouring level towards the middle. Beside 0 it is not a denormal, which many readers
 * would take for 0. */
static double level_inward(const pt_conversion *rule) {
    double level = rule->new_nodata;
    bool is_float = pt_type_is_float(rule->to);
    double middle = !is_float && pt_type_is_signed(rule->to) ? -0.5 : rule->new_white / 2;
    float way = level <= middle ? 1 : -1;
    if (is_float && level == 0)
        return FLT_MIN;
    if (rule->to == PT_F32)
        return nextafterf((float)level, way * INFINITY);
    return is_float || fabs(level) >= 0x1p53 ? nextafter(level, way * INFINITY) : level + way;
}

static void add_nodata(pt_conversion *rule, const pt_meaning *meaning) {
    if (!(meaning->flags & PT_MEANING_NODATA) || !pt_type_can_hold(rule->from, meaning->nodata))
        return;
    rule->has_nodata = rule->keeps_nodata = true;
    rule->mask_is_lost = meaning->flags & PT_MEANING_MASK && rule->has_alpha && !rule->keeps_alpha;
    rule->nodata = rule->from == PT_F32 ? (float)meaning->nodata : meaning->nodata;
    bool stays = rule->to == rule->from && rule->ratio == 1;
    rule->new_nodata = stays ? rule->nodata : apply(rule, rule->nodata);
    if (isinf(rule->new_nodata) && isfinite(rule->nodata))
        rule->new_nodata = copysign(FLT_MAX, rule->nodata);
    rule->instead = level_inward(rule);
}

pt_conversion pt_conversion_make(const pt_format *to, const pt_format *from,
                                 const pt_meaning *meaning, bool fills_type) {
    static const pt_meaning none = {.size = sizeof none};
    meaning = meaning ? meaning : &none;
    double maximum = pt_type_maximum(from->type), new_maximum = pt_type_maximum(to->type);
    double white = meaning->white > 0 ? meaning->white : maximum;
    bool keeps_values =
        meaning->flags & PT_MEANING_CLASSES || (to->type == from->type && !fills_type);
    uint32_t colors = from->channels - from->alpha;
    pt_conversion rule = {
        .white = white,
        .new_white = keeps_values ? white : new_maximum,
        .ratio = keeps_values ? 1 : new_maximum / white,
        .lowest = lowest_of(to->type),
        /* A 64-bit maximum rounds up as a double. */
        .highest = pt_type_size(to->type) == 8 ? nextafter(new_maximum, 0) : new_maximum,
        .opaque = maximum,
        .new_opaque = new_maximum,
        .from = from->type,
        .to = to->type,
        .colors = colors,
        .has_alpha = from->alpha,
        .keeps_alpha = to->alpha,
        .group = from->color == PT_RGB || from->color == PT_CMYK ? colors : 1,
        .fills_type = fills_type,
        .has_codes = (meaning->flags & PT_MEANING_CLASSES) != 0,
    };
    rule.rescales_alpha = to->alpha && new_maximum / maximum != rule.ratio;
    add_nodata(&rule, meaning);
    return rule;
}

bool pt_conversion_copies(const pt_conversion *rule) {
    return rule->to == rule->from && rule->ratio == 1 && rule->has_alpha == rule->keeps_alpha;
}

void pt_conversion_describe(const pt_conversion *rule, pt_meaning *meaning) {
    if (rule->to != rule->from || rule->ratio != 1)
        meaning->white = 0;
    if (rule->fills_type)
        meaning->flags &= ~(uint32_t)PT_MEANING_PACKED;
    if (rule->keeps_nodata)
        meaning->nodata = rule->new_nodata;
    else
        meaning->flags &= ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN);
}
