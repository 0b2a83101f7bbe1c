/* Lays sums out over a device; shared/sums_layout.h has the terms. */
#include <pixtally/kernel.h>

#include "base/sizes.h"
#include "primitives/sums/back_ends.h"
#include "primitives/sums/overflow.h"
#include "shared/exact_sum.h"
#include "shared/sums_layout.h"

extern const pt_program pt_program_sums;

#define LOCAL_BYTES 31000
#define CACHE_LINE 128
#define ROUNDS_UNSLICED 8 /* a second launch costs about as much as this many rounds of loads */
#define BYTES_IN_FLIGHT 64
#define ADJACENT_TEAMS 32 /* so that a group reads whole cache lines of each row */
#define ADJACENT_RANKS 8
#define STEPS_OF_ITEM 64        /* enough to outweigh joining the ranks */
#define MOST_STEPS_OF_ITEM 2048 /* 16 samples each, of 16 bits, fit in an int */

/* What a build of sums.cl loads at each step. */
typedef struct shape {
    pt_type type;
    unsigned unit, cells;
} shape;

typedef struct destination {
    uint32_t action;
    pt_buffer *buffer, *longs, *overflow;
    size_t first;
} destination;

static size_t cell_bytes(pt_type type) {
    return pt_type_is_float(type) || pt_type_size(type) == 8 ? 16 : 8;
}

static size_t long_bytes(pt_type type) {
    return pt_type_is_float(type) ? PT_LONG_WORDS(type == PT_F32) * sizeof(uint32_t) : 0;
}

static shape column_shape(pt_type type) {
    unsigned samples = pt_min(16 / pt_type_size(type), 8);
    return (shape){type, samples, samples};
}

/* Each batch of floats ends with a costly addition for each cell, so those are longer. */
static unsigned batch_of(shape form) {
    size_t bytes = form.unit * pt_type_size(form.type), each = form.unit / form.cells;
    if (form.type == PT_F32)
        return pt_min(PT_RUN_LENGTH / each, 2 * BYTES_IN_FLIGHT / bytes);
    return pt_clamp(BYTES_IN_FLIGHT / bytes / (each > 8 ? 2 : 1), 1, 16);
}

static pt_kernel *kernel_for(pt_queue *queue, shape form, const char *name) {
    size_t bytes = form.unit * pt_type_size(form.type);
    /* Floats are read as bits, as a device may have no type for them. */
    return pt_kernel_get(queue, &pt_program_sums, name, NULL,
                         "-DBITS=%sint%zu_t -DBITS_BYTES=%zu -DIS_FLOAT=%d -DIS_SIGNED=%d "
                         "-DUNIT=%u -DCELLS=%u -DBATCH=%u -DPIECE=%s",
                         pt_sum_type(form.type) == PT_I64 ? "" : "u", 8 * pt_type_size(form.type),
                         pt_type_size(form.type), pt_type_is_float(form.type),
                         pt_type_is_signed(form.type), form.unit, form.cells, batch_of(form),
                         form.unit == 1 ? "BITS"
                         : bytes == 8   ? "uint2"
                                        : "uint4");
}

/* How many groups a device runs at once. The long batches of floats take many registers. */
static uint64_t groups_at_once(const pt_device_info *device, shape form) {
    return (uint64_t)device->compute_units * (form.type == PT_F32 ? 2 : 4);
}

/* Whether a group does better with half the teams, and so twice the ranks. */
static bool wants_more_ranks(const pt_device_info *device, const pt_sums_layout *layout,
                             uint64_t groups, shape form) {
    uint64_t ranks = device->group_size / layout->teams, steps = layout->steps;
    uint64_t batch = batch_of(form);
    bool idle = groups < groups_at_once(device, form) && steps > ranks * batch;
    if (layout->ranks_are_adjacent)
        return idle || ranks < pt_min(ADJACENT_RANKS, steps) || steps >= 2 * ranks * STEPS_OF_ITEM;
    if (layout->teams > ADJACENT_TEAMS)
        return idle || steps > ranks * STEPS_OF_ITEM;
    /* A small matrix is better read in narrow strips than in two launches. */
    return groups * layout->teams < 2 * (uint64_t)device->compute_units && idle &&
           steps <= device->group_size * batch * ROUNDS_UNSLICED;
}

/* Narrower strips save the launch that joins slices, if they just fill the device. */
static uint32_t teams_for_one_launch(const pt_device_info *device, shape form, uint64_t all_teams,
                                     uint32_t teams) {
    uint64_t room = groups_at_once(device, form);
    for (size_t fewer = teams; fewer * form.unit * pt_type_size(form.type) >= CACHE_LINE;
         fewer /= 2) {
        uint64_t groups = pt_divide_up(all_teams, fewer);
        if (groups <= room && groups >= room - room / 8)
            return (uint32_t)fewer;
    }
    return teams;
}

static pt_sums_layout lay_out(const pt_device_info *device, shape form, uint64_t sums,
                              uint64_t steps, bool ranks_are_adjacent) {
    pt_sums_layout layout = {.sums = sums,
                             .steps = steps,
                             .slice_steps = pt_max(steps, 1),
                             .teams = device->group_size,
                             .ranks_are_adjacent = ranks_are_adjacent};
    uint64_t all_teams = pt_divide_up(sums, form.cells), batch = batch_of(form);
    size_t room = LOCAL_BYTES - form.cells * device->group_size * cell_bytes(form.type);
    while (layout.teams > 1 &&
           (layout.teams * form.cells * long_bytes(form.type) > room ||
            layout.teams / 2 >= all_teams ||
            wants_more_ranks(device, &layout, pt_divide_up(all_teams, layout.teams), form)))
        layout.teams /= 2;
    if (!ranks_are_adjacent)
        layout.teams = teams_for_one_launch(device, form, all_teams, layout.teams);
    layout.slice_groups = pt_divide_up(all_teams, layout.teams);

    uint64_t ranks = device->group_size / layout.teams, round = ranks * batch;
    uint64_t slices = pt_max(groups_at_once(device, form) / layout.slice_groups, 1);
    if (steps > round * ROUNDS_UNSLICED)
        layout.slice_steps =
            pt_min(pt_round_up(pt_divide_up(steps, slices), round), ranks * MOST_STEPS_OF_ITEM);
    return layout;
}

static uint64_t slices_of(const pt_sums_layout *layout) {
    return pt_max(pt_divide_up(layout->steps, layout->slice_steps), 1);
}

static pt_grid aim(const pt_queue *queue, pt_sums_layout *layout, const destination *to) {
    layout->action = to->action;
    layout->first = to->first;
    return (pt_grid){{layout->slice_groups * slices_of(layout)},
                     {pt_queue_device(queue)->group_size}};
}

#define COMMON_ARGUMENTS(layout, to, spill_bytes)                                                  \
    PT_STRUCT(layout), PT_BUFFER((to)->buffer), PT_BUFFER((to)->longs), PT_BUFFER((to)->overflow), \
        PT_LOCAL(pt_max(spill_bytes, sizeof(uint32_t)))

static void join_slices(pt_queue *queue, shape form, const destination *from, uint64_t slices,
                        uint64_t sums, const destination *to) {
    const pt_device_info *device = pt_queue_device(queue);
    uint64_t teams = device->group_size;
    while (teams > 1 &&
           (teams * long_bytes(form.type) > LOCAL_BYTES / 2 ||
            (device->group_size / teams < slices && sums < teams * device->compute_units * 2)))
        teams /= 2;
    pt_sums_layout layout = {.sums = sums,
                             .steps = slices,
                             .slice_steps = slices,
                             .slice_groups = pt_divide_up(sums, teams),
                             .teams = teams};
    pt_grid grid = aim(queue, &layout, to);
    PT_LAUNCH(queue, kernel_for(queue, form, "sum_slices"), grid,
              COMMON_ARGUMENTS(&layout, to, teams * long_bytes(form.type)), PT_BUFFER(from->buffer),
              PT_BUFFER(from->longs));
}

static destination new_cells(pt_queue *queue, pt_type type, uint64_t count) {
    destination cells = {.action = PT_SUMS_STORE};
    cells.buffer = pt_buffer_new(queue, count * cell_bytes(type));
    if (long_bytes(type))
        cells.longs = pt_buffer_new(queue, count * long_bytes(type));
    return cells;
}

/* The last three are as in sum_samples. */
static void sum_band(pt_queue *queue, const pt_band *band, shape form, pt_sums_layout layout,
                     const destination *to, uint32_t across, uint64_t step, uint32_t tail) {
    uint64_t slices = slices_of(&layout);
    destination first = slices > 1 ? new_cells(queue, form.type, slices * layout.sums) : *to;
    pt_grid grid = aim(queue, &layout, &first);
    PT_LAUNCH(queue, kernel_for(queue, form, "sum_samples"), grid,
              COMMON_ARGUMENTS(&layout, &first, layout.teams * form.cells * long_bytes(form.type)),
              PT_BAND(band), PT_VALUE(uint32_t, across), PT_VALUE(uint64_t, step),
              PT_VALUE(uint32_t, tail));
    if (slices > 1) {
        join_slices(queue, form, &first, slices, layout.sums, to);
        pt_buffer_free(queue, &first.buffer);
        pt_buffer_free(queue, &first.longs);
    }
}

static void sum_down(pt_queue *queue, const pt_band *band, const destination *to) {
    shape form = column_shape(band->format.type);
    uint64_t samples = band->format.width * band->format.channels;
    sum_band(queue, band, form, lay_out(pt_queue_device(queue), form, samples, band->rows, false),
             to, pt_divide_up(samples, form.unit), band->pitch, 0);
}

static destination results(pt_queue *queue, pt_type type, uint64_t terms, pt_buffer *sums,
                           size_t offset) {
    return (destination){PT_SUMS_FINISH, sums, NULL, pt_overflow_flag(queue, type, terms), offset};
}

static void sum_rows(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset) {
    const pt_format *format = &band->format;
    const pt_device_info *device = pt_queue_device(queue);
    size_t pixel_bytes = pt_format_pixel_bytes(format);
    uint64_t count = band->rows * format->channels;
    destination to = results(queue, format->type, format->width, sums, offset);
    if (format->channels > 4) {
        shape form = {format->type, 1, 1};
        sum_band(queue, band, form, lay_out(device, form, count, format->width, false), &to,
                 format->channels, pixel_bytes, 0);
    } else {
        unsigned pixels = 1;
        while (pixels * pixel_bytes % 16)
            pixels *= 2;
        shape form = {format->type, pixels * format->channels, format->channels};
        sum_band(queue, band, form, lay_out(device, form, count, format->width / pixels, true), &to,
                 1, pixels * pixel_bytes, format->width % pixels * format->channels);
    }
    pt_overflow_check(queue, &to.overflow);
}

static void sum_columns(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset) {
    destination to = results(queue, band->format.type, band->rows, sums, offset);
    sum_down(queue, band, &to);
    pt_overflow_check(queue, &to.overflow);
}

static void add(pt_queue *queue, pt_column_sums *totals, const pt_band *band) {
    destination to = {PT_SUMS_ADD, totals->cells, totals->longs, NULL, 0};
    if (!totals->cells) {
        to = new_cells(queue, totals->format.type, totals->samples);
        totals->cells = to.buffer;
        totals->longs = to.longs;
    }
    sum_down(queue, band, &to);
}

static void get(pt_queue *queue, pt_column_sums *totals, pt_buffer *sums, size_t offset) {
    pt_type type = totals->format.type;
    destination from = {.buffer = totals->cells, .longs = totals->longs};
    destination to = results(queue, type, totals->rows, sums, offset);
    join_slices(queue, column_shape(type), &from, 1, totals->samples, &to);
    pt_overflow_check(queue, &to.overflow);
}

const pt_sums_back_end pt_sums_on_device = {sum_rows, sum_columns, add, get};
