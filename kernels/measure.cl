/* Adding rows of labels, and of an image of 8 or 16 bits, to a record for each label. */

#define BITS ulong
#include "parts/carry.cl"
#include "shared/measures.h"
#include "shared/objects.h"

/* Raises `range` to the complement of the least label, and to the greatest. */
kernel void find_label_range(BAND(labels), uint width, uint rows, global uint *range) {
    local uint ends[2];
    uint least = 0, greatest = 0;
    if (get_local_id(0) == 0)
        ends[0] = ends[1] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = get_global_id(0); at < width * rows; at += get_global_size(0)) {
        uint label = ((global const uint *)ROW(labels, at / width))[at % width];
        least = max(least, label ? ~label : 0);
        greatest = max(greatest, label);
    }
    atomic_max(ends, least);
    atomic_max(ends + 1, greatest);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) < 2)
        atomic_max(range + get_local_id(0), ends[get_local_id(0)]);
}

/* Rows count from the first of `below`, and those of `above` come before it. */
typedef struct window {
    global const uchar *above, *below;
    ulong above_pitch, below_pitch;
    int width, above_rows, below_rows;
} window;

static inline uint label_at(const window *in, int x, int y) {
    if (x < 0 || x >= in->width || y < -in->above_rows || y >= in->below_rows)
        return 0;
    return ((global const uint *)(y < 0 ? in->above + (y + in->above_rows) * in->above_pitch
                                        : in->below + y * in->below_pitch))[x];
}

static inline bool is_on_outline(const window *in, int x, int y, uint label) {
    return label_at(in, x, y) == label &&
           (label_at(in, x - 1, y) != label || label_at(in, x + 1, y) != label ||
            label_at(in, x, y - 1) != label || label_at(in, x, y + 1) != label);
}

static inline void add_to_shape(ulong *shape, const window *in, int x, int y, uint top,
                                uint label) {
    uint row = top + y;
    shape[PT_AREA]++;
    shape[PT_X_SUM] += x;
    shape[PT_Y_SUM] += row;
    shape[PT_LEFT] = max((uint)shape[PT_LEFT], ~(uint)x);
    shape[PT_TOP] = max((uint)shape[PT_TOP], ~row);
    shape[PT_RIGHT] = max((uint)shape[PT_RIGHT], (uint)x);
    shape[PT_BOTTOM] = row;
    if (!is_on_outline(in, x, y, label))
        return;
    ulong sides[4], corners[4], steps[3];
    for (int i = 0; i < 4; i++) {
        int one = i & 1 ? 1 : -1, other = i & 2 ? 1 : -1;
        sides[i] = is_on_outline(in, x + (one + other) / 2, y + (one - other) / 2, label);
        corners[i] = is_on_outline(in, x + one, y + other, label);
    }
    pt_outline_steps(1, sides, corners, steps);
    for (int kind = 0; kind < 3; kind++)
        shape[kind] += steps[kind];
}

static inline void add_to_channel(ulong *channel, uint sample) {
    channel[PT_COUNTED]++;
    channel[PT_SUM] += sample;
    channel[PT_SQUARES] += sample * sample;
    channel[PT_LEAST] = max((uint)channel[PT_LEAST], ~sample);
    channel[PT_GREATEST] = max((uint)channel[PT_GREATEST], sample);
}

/* Also clears the fields. */
static inline void flush(global uint *record, ulong *fields, uint count, uint first_extreme) {
    for (uint i = 0; i < count; i++) {
        if (i >= first_extreme)
            atomic_max(record + 2 * i, (uint)fields[i]);
        else if (fields[i])
            add_with_carry(record + 2 * i, record + 2 * i + 1, (uint)fields[i]);
        if (fields[i] >> 32)
            atomic_add(record + 2 * i + 1, (uint)(fields[i] >> 32));
        fields[i] = 0;
    }
}

/* It measures `rows` rows from `first_row` on, which are those of `image`. `top` is the place of
 * `below` in the whole image. An item keeps its sums until it meets another object. */
kernel void measure_objects(BAND(above), BAND(below), uint width, uint above_rows, uint below_rows,
                            uint top, int first_row, uint rows, BAND(image),
                            pt_pixel_rule given_rule, uint channels, uint sign_bit,
                            uint first_label, global uint *records) {
    const pt_pixel_rule rule = given_rule;
    const window in = {ROW(above, 0), ROW(below, 0), above_pitch, below_pitch,
                       width,         above_rows,    below_rows};
    uint across = (width + PT_TILE_WIDTH - 1) / PT_TILE_WIDTH, tile = get_global_id(0);
    uint left = tile % across * PT_TILE_WIDTH, upper = tile / across * PT_TILE_HEIGHT, current = 0;
    ulong shape[PT_SHAPE_FIELDS] = {0}, sums[PT_DEVICE_CHANNELS][PT_CHANNEL_FIELDS] = {{0}};
    /* One round more than the tile has pixels, for the last flush. */
    for (uint at = 0; at <= PT_TILE_WIDTH * PT_TILE_HEIGHT; at++) {
        uint x = left + at % PT_TILE_WIDTH, row = upper + at / PT_TILE_WIDTH;
        bool is_past = at == PT_TILE_WIDTH * PT_TILE_HEIGHT;
        uint label = is_past || row >= rows ? 0 : label_at(&in, x, first_row + (int)row);
        if (current && label != current && (label || is_past)) {
            global uint *record = records + (size_t)(current - first_label) * 2 *
                                                (PT_SHAPE_FIELDS + channels * PT_CHANNEL_FIELDS);
            flush(record, shape, PT_SHAPE_FIELDS, PT_FIRST_EXTREME);
            for (uint c = 0; c < PT_DEVICE_CHANNELS; c++)
                if (c < channels)
                    flush(record + 2 * (PT_SHAPE_FIELDS + c * PT_CHANNEL_FIELDS), sums[c],
                          PT_CHANNEL_FIELDS, PT_LEAST);
        }
        if (!label)
            continue;
        current = label;
        add_to_shape(shape, &in, x, first_row + (int)row, top, label);
        for (uint c = 0; c < PT_DEVICE_CHANNELS; c++)
            if (c < channels && pt_sample_is_present(&rule, ROW(image, row), x, c))
                add_to_channel(sums[c],
                               (uint)pt_sample_bits(ROW(image, row), x * rule.gaps.channels + c,
                                                    rule.sample_bytes) ^
                                   sign_bit);
    }
}
