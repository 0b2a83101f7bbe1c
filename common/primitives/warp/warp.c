#include "primitives/warp/warp.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/warp/block.h"
#include "primitives/warp/held_image.h"
#include "primitives/warp/mix.h"
#include "primitives/warp/sine.h"

/* From a store, the output is made in square blocks of about this size. A thin band would read far
 * more than it uses, so a row of blocks is made ahead, as tall as the budget allows. */
#define BLOCK_BYTES (512 * PT_KIB)

struct pt_warp {
    pt_queue *queue;
    pt_held_image input;
    pt_mixing mixing;
    pt_warp_block map; /* of the whole images */
    bool copies;
    pt_buffer *fill;
    pt_band ahead; /* output that was made early */
    uint64_t ahead_capacity, reserved;
};

typedef struct turn {
    double sine, cosine;
} turn;

static turn turn_of(double degrees) {
    double half_turns = fmod(degrees, 360) / 180;
    return (turn){pt_sine_of_half_turns(half_turns), pt_sine_of_half_turns(half_turns + 0.5)};
}

pt_transform pt_warp_rotation(double degrees, const pt_format *input, const pt_format *output) {
    turn by = turn_of(degrees);
    double x = (double)output->width / 2, y = (double)output->height / 2;
    return (pt_transform){
        .xx = by.cosine,
        .xy = by.sine,
        .x0 = (double)input->width / 2 - (by.cosine * x + by.sine * y),
        .yx = 0 - by.sine,
        .yy = by.cosine,
        .y0 = (double)input->height / 2 - (by.cosine * y - by.sine * x),
    };
}

pt_format pt_warp_rotated_format(double degrees, const pt_format *input) {
    const double negligible = 1e-6;
    turn by = turn_of(degrees);
    double width = (double)input->width, height = (double)input->height;
    pt_format output = *input;
    output.width = (uint64_t)ceil(width * fabs(by.cosine) + height * fabs(by.sine) - negligible);
    output.height = (uint64_t)ceil(width * fabs(by.sine) + height * fabs(by.cosine) - negligible);
    return output;
}

uint32_t pt_warp_needs(pt_type type) {
    return pt_mix_needs(type, pt_mix_needs_doubles(type));
}

double pt_warp_cpu_seconds(const pt_format *output, pt_warp_sampling sampling) {
    double pixels = (double)output->width * (double)output->height;
    double bytes = (double)pt_format_pixel_bytes(output);
    return pixels * (sampling == PT_WARP_NEAREST ? 1e-9 + 0.4e-9 * bytes : 3e-9 + 3e-9 * bytes);
}

double pt_warp_gpu_seconds(const pt_format *output, pt_warp_sampling sampling) {
    double samples = (double)output->width * (double)output->height * output->channels;
    return 20e-6 + samples / (sampling == PT_WARP_NEAREST ? 200e9 : 20e9);
}

pt_warp *pt_warp_new(pt_queue *queue, const pt_format *input, const pt_meaning *meaning) {
    pt_warp *warp =
        pt_queue_failed(queue) ? NULL : pt_alloc(1, sizeof *warp, pt_queue_error(queue));
    if (warp)
        *warp =
            (pt_warp){queue, pt_held_image_new(queue, input),
                      .mixing = pt_mixing_of(input, meaning, pt_mix_needs_doubles(input->type))};
    return warp;
}

void pt_warp_free(pt_warp **handle) {
    pt_warp *warp = *handle;
    if (!warp)
        return;
    pt_held_image_clear(warp->queue, &warp->input);
    pt_buffer_free(warp->queue, &warp->fill);
    pt_buffer_free(warp->queue, &warp->ahead.buffer);
    pt_context_release(pt_queue_context(warp->queue), warp->reserved);
    pt_free(warp);
    *handle = NULL;
}

void pt_warp_put(pt_warp *warp, const pt_band *input) {
    if (warp)
        pt_held_image_put(warp->queue, &warp->input, input);
}

static int64_t fixed_point(double value) {
    return llrint(value * (double)(2 * PT_WARP_HALF));
}

static pt_warp_axis axis_of(double per_column, double per_row, double offset) {
    return (pt_warp_axis){fixed_point(offset + (per_column + per_row - 1) / 2),
                          fixed_point(per_column), fixed_point(per_row)};
}

static pt_warp_block block_of(pt_transform to_input, const pt_format *input) {
    return (pt_warp_block){axis_of(to_input.xx, to_input.xy, to_input.x0),
                           axis_of(to_input.yx, to_input.yy, to_input.y0), input->width,
                           input->height, .pixel_bytes = pt_format_pixel_bytes(input)};
}

static bool meets_centres(pt_warp_axis axis) {
    return !((axis.origin | axis.per_column | axis.per_row) & (2 * PT_WARP_HALF - 1));
}

void pt_warp_set_map(pt_warp *warp, const pt_warp_map *map) {
    if (!warp || pt_queue_failed(warp->queue))
        return;
    const pt_format *format = &warp->input.whole.format;
    warp->map = block_of(map->to_input, format);
    warp->map.is_cubic = map->sampling == PT_WARP_CUBIC;
    warp->mixing.is_bilevel = map->sampling == PT_WARP_BILEVEL;
    warp->copies = map->sampling == PT_WARP_NEAREST ||
                   (meets_centres(warp->map.x) && meets_centres(warp->map.y));
    warp->fill = pt_mix_new_pixel(warp->queue, format, &warp->mixing.gaps, map->fill);
}

/* Narrows a map to `width` columns of a band. */
static pt_warp_block part_of(pt_warp_block map, const pt_band *output, uint64_t left,
                             uint64_t width) {
    map.x.origin = pt_warp_place(map.x, (int64_t)left, (int64_t)output->top);
    map.y.origin = pt_warp_place(map.y, (int64_t)left, (int64_t)output->top);
    map.left = left;
    map.width = width;
    map.height = output->rows;
    return map;
}

/* Narrows an axis to the pixels that a block needs, of which it keeps at least one. Returns the
 * first. */
static uint64_t narrow_input(pt_warp_axis *axis, uint64_t *length, const pt_warp_block *block) {
    pt_warp_span span = pt_warp_reach(*axis, block->width, block->height);
    uint64_t first = pt_min(span.first > 0 ? span.first : 0, *length - 1);
    *length = pt_clamp(span.end > 0 ? span.end : 0, first + 1, *length) - first;
    axis->origin -= (int64_t)first << PT_WARP_BITS;
    return first;
}

static void make_columns(pt_warp *warp, const pt_band *output, uint64_t left, uint64_t width) {
    pt_band input = warp->input.whole;
    pt_warp_work work = {part_of(warp->map, output, left, width),
                         warp->copies ? NULL : &warp->mixing, &input, output, warp->fill};
    if (warp->input.store) {
        pt_warp_block *block = &work.block;
        uint64_t first = narrow_input(&block->x, &block->input_width, block);
        uint64_t top = narrow_input(&block->y, &block->input_height, block);
        input.format.width = block->input_width;
        input = pt_band_new(warp->queue, &input.format, top, block->input_height);
        pt_held_image_get(warp->queue, &warp->input, first, &input);
    }
    pt_warp_make_block(warp->queue, &work);
    if (warp->input.store)
        pt_buffer_free(warp->queue, &input.buffer);
}

static uint64_t block_side(const pt_warp *warp) {
    return pt_max((uint64_t)sqrt((double)BLOCK_BYTES / warp->map.pixel_bytes), 1);
}

static void reserve_ahead(pt_warp *warp, const pt_format *format) {
    pt_context *context = pt_queue_context(warp->queue);
    size_t row_bytes = pt_format_row_bytes(format);
    uint64_t rows = pt_min(pt_min(block_side(warp), format->height),
                           pt_context_memory(context) / 4 / row_bytes);
    while (rows > 1 && !pt_context_reserve(context, rows * row_bytes))
        rows /= 2;
    warp->reserved = rows > 1 ? rows * row_bytes : 0;
    warp->ahead_capacity = pt_max(rows, 1);
    warp->ahead = pt_band_new(warp->queue, format, 0, warp->ahead_capacity);
    warp->ahead.rows = 0;
}

static void make_ahead(pt_warp *warp, uint64_t top) {
    pt_band *ahead = &warp->ahead;
    uint64_t width = ahead->format.width, side = block_side(warp);
    ahead->top = top;
    ahead->rows = pt_min(warp->ahead_capacity, ahead->format.height - top);
    for (uint64_t left = 0; left < width && !pt_queue_failed(warp->queue); left += side)
        make_columns(warp, ahead, left, pt_min(side, width - left));
}

void pt_warp_get(pt_warp *warp, const pt_band *output) {
    if (!warp || pt_queue_failed(warp->queue))
        return;
    if (!warp->input.store) {
        make_columns(warp, output, 0, output->format.width);
        return;
    }
    const pt_band *ahead = &warp->ahead;
    if (!ahead->buffer)
        reserve_ahead(warp, &output->format);
    uint64_t top = output->top, end = top + output->rows;
    while (top < end && !pt_queue_failed(warp->queue)) {
        if (top < ahead->top || top >= ahead->top + ahead->rows)
            make_ahead(warp, top);
        uint64_t rows = pt_min(end, ahead->top + ahead->rows) - top;
        pt_band from = pt_band_slice(ahead, top, rows), to = pt_band_slice(output, top, rows);
        pt_band_copy(warp->queue, &to, &from);
        top += rows;
    }
}

void pt_warp_within_rows(pt_queue *queue, pt_transform to_input, const pt_band *input,
                         const pt_band *output) {
    pt_warp_block map = block_of(to_input, &input->format);
    map.input_height = input->rows;
    map.y.origin -= (int64_t)input->top << PT_WARP_BITS;
    pt_warp_make_block(queue, &(pt_warp_work){part_of(map, output, 0, output->format.width),
                                              .input = input, .output = output});
}
