#include "base/meaning.h"

#include <pixtally/stream.h>

#include <math.h>

#include "base/sizes.h"

bool pt_transform_is_known(pt_transform transform) {
    return transform.xx != 0 || transform.xy != 0;
}

bool pt_transform_is_identity(pt_transform t) {
    return t.xx == 1 && t.xy == 0 && t.x0 == 0 && t.yx == 0 && t.yy == 1 && t.y0 == 0;
}

pt_transform pt_transform_after(pt_transform outer, pt_transform inner) {
    if (!pt_transform_is_known(outer) || !pt_transform_is_known(inner))
        return (pt_transform){0};
    return (pt_transform){
        .xx = outer.xx * inner.xx + outer.xy * inner.yx,
        .xy = outer.xx * inner.xy + outer.xy * inner.yy,
        .x0 = outer.xx * inner.x0 + outer.xy * inner.y0 + outer.x0,
        .yx = outer.yx * inner.xx + outer.yy * inner.yx,
        .yy = outer.yx * inner.xy + outer.yy * inner.yy,
        .y0 = outer.yx * inner.x0 + outer.yy * inner.y0 + outer.y0,
    };
}

pt_transform pt_transform_invert(pt_transform t) {
    double area = t.xx * t.yy - t.xy * t.yx;
    if (area == 0)
        return (pt_transform){0};
    pt_transform inverse = {
        .xx = t.yy / area, .xy = -t.xy / area, .yx = -t.yx / area, .yy = t.xx / area};
    inverse.x0 = -(inverse.xx * t.x0 + inverse.xy * t.y0);
    inverse.y0 = -(inverse.yx * t.x0 + inverse.yy * t.y0);
    return inverse;
}

bool pt_transform_is_upright(pt_transform t) {
    return t.xx > 0 && t.yy > 0 && t.xy == 0 && t.yx == 0;
}

static bool is_near(double a, double b, double scale) {
    return fabs(a - b) <= 1e-12 * (fabs(a) + scale);
}

bool pt_transform_is_near(pt_transform a, pt_transform b) {
    double scale = pt_transform_x_scale(a) + pt_transform_y_scale(a);
    return is_near(a.xx, b.xx, scale) && is_near(a.xy, b.xy, scale) && is_near(a.x0, b.x0, scale) &&
           is_near(a.yx, b.yx, scale) && is_near(a.yy, b.yy, scale) && is_near(a.y0, b.y0, scale);
}

double pt_transform_x_scale(pt_transform transform) {
    return hypot(transform.xx, transform.yx);
}

double pt_transform_y_scale(pt_transform transform) {
    return hypot(transform.xy, transform.yy);
}

pt_transform pt_transform_of_shrink(const pt_format *input, const pt_format *output,
                                    uint64_t shrink) {
    bool explains = output->width == pt_divide_up(input->width, shrink) &&
                    output->height == pt_divide_up(input->height, shrink);
    return explains ? (pt_transform){.xx = (double)shrink, .yy = (double)shrink}
                    : (pt_transform){0};
}

static void follow_levels(pt_meaning *meaning, const pt_alteration *change) {
    bool new_scale =
        change->output->type != change->input->type || change->flags & PT_FRAME_NEW_COLOR;
    if (new_scale)
        meaning->flags &= ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN);
    if (change->flags & PT_FRAME_NEW_COLOR)
        meaning->picked_count = 0;
    if (change->output->color != change->input->color)
        meaning->flags &= ~(uint32_t)PT_MEANING_PACKED;
    if (new_scale || change->flags & PT_FRAME_NEW_VALUES) {
        meaning->flags &= ~(uint32_t)PT_MEANING_CLASSES;
        meaning->white = 0;
    }
}

void pt_meaning_follow(pt_meaning *meaning, const pt_alteration *change) {
    const pt_format *input = change->input, *output = change->output;
    if (!change->keeps_levels)
        follow_levels(meaning, change);
    if (!change->keeps_profile &&
        (change->flags & PT_FRAME_NEW_COLOR || output->color != input->color)) {
        meaning->profile = NULL;
        meaning->profile_bytes = 0;
    }
    if (!output->alpha)
        meaning->flags &= ~(uint32_t)PT_MEANING_MASK;
    if (!output->alpha || output->channels != input->channels)
        meaning->channels_after_alpha = 0;
    meaning->to_world = pt_transform_after(meaning->to_world, change->to_input);
    if (!pt_transform_is_known(meaning->to_world))
        meaning->flags &= ~(uint32_t)PT_MEANING_PLACED;
}

bool pt_meaning_is_empty(const pt_meaning *meaning) {
    return !meaning->flags && meaning->white == 0 && !meaning->channels_after_alpha &&
           !meaning->picked_count && !meaning->profile && !meaning->axis_count &&
           !pt_transform_is_known(meaning->to_world);
}

int pt_meaning_find_axis(const pt_meaning *meaning, char letter) {
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++)
        if (meaning->axes[axis].letter == letter)
            return (int)axis;
    return -1;
}

uint64_t pt_axis_stride(const pt_stack_axis *axes, uint32_t count, uint32_t axis) {
    uint64_t stride = 1;
    for (uint32_t faster = axis + 1; faster < count; faster++)
        stride *= axes[faster].length;
    return stride;
}

uint64_t pt_meaning_channel_pages(const pt_meaning *meaning) {
    int axis = pt_meaning_find_axis(meaning, 'C');
    return axis < 0 ? 1 : meaning->axes[axis].length;
}

void pt_meaning_remove_axis(pt_meaning *meaning, uint32_t axis) {
    if (meaning->axes[axis].letter == 'C' && meaning->axes[axis].length == 1)
        meaning->flags |= PT_MEANING_ONE_CHANNEL;
    for (meaning->axis_count--; axis < meaning->axis_count; axis++)
        meaning->axes[axis] = meaning->axes[axis + 1];
}

void pt_meaning_pick_band(pt_meaning *meaning, uint32_t position, const pt_meaning *input,
                          const pt_format *format, uint32_t band) {
    uint32_t last = format->channels - 1, alpha = last - input->channels_after_alpha;
    if (input->picked_count)
        band = band < pt_min(input->picked_count, PT_MAX_PICKED_BANDS) ? input->picked_bands[band]
                                                                       : UINT16_MAX;
    else if (format->alpha)
        band = band == last ? alpha : band + (band >= alpha);
    meaning->picked_count = position + 1;
    if (position < PT_MAX_PICKED_BANDS)
        meaning->picked_bands[position] = (uint16_t)band;
}

bool pt_meaning_has_frames(const pt_meaning *meaning, uint64_t frames) {
    if (meaning->axis_count > PT_MAX_AXES)
        return false;
    uint64_t product = 1;
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++)
        product = pt_times(product, meaning->axes[axis].length);
    return !meaning->axis_count || product == frames;
}
