#include "geometry/resize/layout.h"

#include "base/sizes.h"

typedef struct size {
    uint64_t width, height;
} size;

/* `side` times `to` over `from`, to the nearest pixel. */
static uint64_t in_proportion(uint64_t side, uint64_t to, uint64_t from) {
    return pt_max((2 * side * to + from) / (2 * from), 1);
}

static uint64_t scaled(uint64_t side, double scale) {
    return pt_max((uint64_t)((double)side * scale + 0.5), 1);
}

static bool is_wider_than_box(const pt_sizing *sizing, const pt_format *input) {
    return input->width * sizing->height >= input->height * sizing->width;
}

static size picture_size(const pt_sizing *sizing, const pt_format *input) {
    pt_sizing_rule rule = sizing->rule;
    if (rule == PT_SIZING_FIT || rule == PT_SIZING_PAD) {
        if (!sizing->enlarges && input->width <= sizing->width && input->height <= sizing->height)
            return (size){input->width, input->height};
        rule = is_wider_than_box(sizing, input) ? PT_SIZING_WIDTH : PT_SIZING_HEIGHT;
    }
    if (rule == PT_SIZING_WIDTH)
        return (size){sizing->width, in_proportion(input->height, sizing->width, input->width)};
    if (rule == PT_SIZING_HEIGHT)
        return (size){in_proportion(input->width, sizing->height, input->height), sizing->height};
    if (rule == PT_SIZING_SCALE)
        return (size){scaled(input->width, sizing->scale), scaled(input->height, sizing->scale)};
    return (size){sizing->width, sizing->height};
}

static pt_resize_axis whole_axis(uint64_t input_length, uint64_t length) {
    return (pt_resize_axis){input_length, length, 0, (double)input_length / (double)length};
}

/* At the same scale, half a pixel off the centre is better than blurring every pixel. */
static void keep_middle(pt_resize_axis *axis, double scale) {
    double start = fmax((double)axis->input_length - (double)axis->length * scale, 0) / 2;
    axis->scale = scale;
    axis->start = scale == 1 ? floor(start) : start;
}

pt_layout pt_layout_of(const pt_sizing *sizing, const pt_format *input) {
    size picture = picture_size(sizing, input);
    size canvas = sizing->rule == PT_SIZING_PAD ? (size){sizing->width, sizing->height} : picture;
    pt_layout layout = {whole_axis(input->width, picture.width),
                        whole_axis(input->height, picture.height),
                        canvas.width,
                        canvas.height,
                        (canvas.width - picture.width) / 2,
                        (canvas.height - picture.height) / 2};
    if (sizing->rule == PT_SIZING_COVER && is_wider_than_box(sizing, input))
        keep_middle(&layout.across, layout.down.scale);
    else if (sizing->rule == PT_SIZING_COVER)
        keep_middle(&layout.down, layout.across.scale);
    return layout;
}
