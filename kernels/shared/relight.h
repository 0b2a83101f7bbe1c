/* Changing levels by amounts that vary smoothly over the image. A field holds an amount for each
 * square cell, and is interpolated between the cells' centres: down first, and then across. */
#ifndef PT_SHARED_RELIGHT_H
#define PT_SHARED_RELIGHT_H

#include "shared/tone_color.h"

#define PT_RELIGHT_MULTIPLY 0 /* each colour by its own plane of the field */
#define PT_RELIGHT_SUBTRACT 1 /* likewise */
#define PT_RELIGHT_LIFT 2     /* the shadows of the luma; see pt_relight_lift */
#define PT_RELIGHT_DEEPEN 3   /* multiplies, and then the last plane scales the distance to white */

typedef struct pt_relight_rule {
    uint32_t mode;
    uint32_t shift, columns, rows; /* of the field */
    float per_half_pixel;          /* in cells */
    float lowest, per_span;        /* of the levels */
    float lift;
    float white;
} pt_relight_rule;

/* How far a pixel's centre lies past the first cell's, in half pixels. */
PT_SHARED int32_t pt_field_offset(int32_t at, uint32_t shift) {
    int32_t offset = 2 * at + 1 - (1 << shift);
    return offset > 0 ? offset : 0;
}

/* The cell at or before a pixel, and the share of the next. */
PT_SHARED int32_t pt_field_cell(int32_t at, uint32_t shift) {
    return pt_field_offset(at, shift) >> (shift + 1);
}

PT_SHARED float pt_field_share(const pt_relight_rule *rule, int32_t at) {
    return (float)(pt_field_offset(at, rule->shift) & ((2 << rule->shift) - 1)) *
           rule->per_half_pixel;
}

PT_SHARED float pt_field_mix(float first, float next, float share) {
    return first + (next - first) * share;
}

/* The gain for a brightness from 0 to 1. It falls from 1 + lift at black to 1 at white, where the
 * tone curve that it makes has a slope of 1 again. */
PT_SHARED float pt_lift_gain(float brightness, float lift) {
    float room = 1 - brightness;
    return 1 + lift * room * room * pt_color_reciprocal(1 + lift * brightness);
}

/* These three return a height above the lowest level. */

PT_SHARED float pt_relight_color(const pt_relight_rule *rule, float level, float amount) {
    float result = rule->mode == PT_RELIGHT_SUBTRACT ? level - amount : level * amount;
    return (result > 0 ? result : 0) - rule->lowest;
}

PT_SHARED float pt_relight_deepen(const pt_relight_rule *rule, float level, float amount,
                                  float gain) {
    float result = rule->white - gain * (rule->white - level * amount);
    return (result > 0 ? result : 0) - rule->lowest;
}

/* The gain goes by the brightness of the pixel's surroundings, so that detail keeps its contrast.
 * That is a linear function of the pixel's own, as in a guided filter, so edges get no halo. */
PT_SHARED float pt_relight_lift(const pt_relight_rule *rule, float level, float slope,
                                float intercept) {
    float height = level - rule->lowest;
    height = height > 0 ? height : 0;
    float around = pt_color_clamp(slope * (height * rule->per_span) + intercept, 0, 1);
    return height * pt_lift_gain(around, rule->lift);
}

#endif
