#include "cascade/device.h"

#include <pixtally/host.h>

#include "base/sizes.h"

extern const pt_program pt_program_cascade;
extern const pt_program pt_program_cascade_tiled;

/* A slice is at most this many taps of work, so that no launch holds a display for long, and its
 * planes are indexed in 32 bits. */
#define SLICE_WORK ((uint64_t)1 << 36)
#define SLICE_SAMPLES ((uint64_t)1 << 30)

/* More would leave a GPU's core too few work-groups at a time. */
#define TILE_BYTES (20 * PT_KIB)

/* Compacting a tile costs a barrier; compacting a slice costs launches and a pass over its list. */
static const cascade_pace tile_pace = {12, 40};
static const cascade_pace slice_pace = {24, 100};

size_t cascade_tally_bytes(const cascade_device *device, size_t counter_bytes) {
    return (device->program->stage_count - device->program->counted_from) * counter_bytes;
}

pt_kernel *cascade_kernel(const cascade_device *device, const pt_program *program, const char *name,
                          const char *options) {
    pt_format plane = pt_format_make(1, 1, 1, device->fit->format.type);
    bool mixed = device->fit->mixed || !pt_queue_device(device->queue)->is_gpu;
    return pt_kernel_get(device->queue, program, name, &plane, "-DMIXED=%d %s", mixed, options);
}

pt_grid cascade_list_grid(const cascade_device *device, uint64_t count) {
    const pt_device_info *info = pt_queue_device(device->queue);
    uint64_t most = (uint64_t)info->compute_units * (info->is_gpu ? 128 : 8);
    return (pt_grid){{pt_min(pt_divide_up(count, info->group_size), most)}, {info->group_size}};
}

static uint64_t plane_samples(cascade_slice slice, uint64_t rows) {
    return (rows + 2 * slice.above) * slice.planes * cascade_pitch(slice);
}

/* The rows of the tallest tile that fits into local memory, or 0. */
static uint32_t tile_rows(const cascade_device *device, uint32_t counters) {
    const pt_device_info *info = pt_queue_device(device->queue);
    cascade_slice tile = device->slice;
    tile.columns = CASCADE_TILE_WIDTH;
    size_t lists = 2 * sizeof(uint16_t) * CASCADE_LISTED_PER_ITEM * info->group_size;
    size_t others = lists + counters * sizeof(uint32_t) + 2 * PT_KIB;
    uint32_t warps = info->group_size / CASCADE_LANE_STEP;
    for (uint32_t depth = 32 / CASCADE_LANES; depth > 0; depth--) {
        uint64_t samples = plane_samples(tile, warps * depth);
        uint64_t bytes = samples * pt_type_size(device->fit->format.type);
        if ((bytes <= TILE_BYTES || depth <= 2) && bytes + others <= info->local_bytes &&
            samples <= UINT16_MAX)
            return warps * depth;
    }
    return 0;
}

static void choose_layout(cascade_device *device, cascade_strategy strategy, bool count_all) {
    const cascade_fit *fit = device->fit;
    cascade_slice *slice = &device->slice;
    *slice = (cascade_slice){.width = (uint32_t)fit->format.width,
                             .channels = fit->format.channels,
                             .planes = fit->planes,
                             .left = (uint32_t)pt_round_up(fit->reach_x, 4),
                             .above = fit->reach_y,
                             .presence = fit->presence};
    for (uint32_t plane = 0; plane < fit->planes; plane++)
        slice->sources[plane / 4] |= (uint32_t)fit->sources[plane] << plane % 4 * 8;
    if (strategy == CASCADE_AUTO || strategy == CASCADE_TILED) {
        device->tile_rows = tile_rows(device, count_all ? fit->model->stage_count : 1);
        strategy = device->tile_rows ? CASCADE_TILED : CASCADE_RESIDENT;
    }
    device->strategy = strategy;
    slice->columns = pt_round_up(strategy == CASCADE_TILED ? 1 : slice->width, CASCADE_TILE_WIDTH);

    uint64_t rows = SLICE_SAMPLES / pt_max((uint64_t)slice->planes * cascade_pitch(*slice), 1);
    if (rows <= 2 * slice->above)
        pt_fail(pt_queue_error(device->queue), PT_ERROR_DEVICE,
                "the image is too wide for this model's reach on a device; use {{device=cpu}}");
    device->slice_rows =
        pt_clamp(SLICE_WORK / fit->work / slice->width, 1, pt_min(rows - 2 * slice->above, 65535));
}

void cascade_device_open(cascade_device *device, pt_queue *queue, const cascade_fit *fit,
                         cascade_strategy strategy, bool count_all) {
    device->queue = queue;
    device->fit = fit;
    choose_layout(device, strategy, count_all);
    size_t pitch = cascade_pitch(device->slice);
    pt_error **error = pt_queue_error(queue);
    device->program = cascade_program_new(fit, fit->planes * pitch, pitch, count_all, error);
    device->host_tally = pt_alloc_zeroed(fit->model->stage_count, sizeof(uint64_t), error);
    if (pt_queue_failed(queue))
        return;
    if (device->strategy != CASCADE_DIRECT)
        cascade_program_pace(device->program,
                             device->strategy == CASCADE_TILED ? tile_pace : slice_pace);
    device->program_buffer =
        pt_buffer_from(queue, device->program, cascade_program_bytes(device->program));
    size_t tally_bytes = cascade_tally_bytes(device, sizeof(uint64_t));
    device->tally = pt_buffer_new(queue, tally_bytes);
    pt_buffer_zero(queue, device->tally, 0, tally_bytes);
}

static void run_tiles(const cascade_device *device, const pt_band *input, const pt_band *mask) {
    cascade_slice slice = device->slice;
    pt_grid grid = {{pt_divide_up(slice.width, CASCADE_TILE_WIDTH),
                     pt_divide_up(slice.rows, device->tile_rows)},
                    {pt_queue_device(device->queue)->group_size}};
    size_t bytes = plane_samples(slice, device->tile_rows) * pt_type_size(input->format.type);
    PT_LAUNCH(device->queue, cascade_kernel(device, &pt_program_cascade_tiled, "cascade_tiled", ""),
              grid, CASCADE_ARGUMENTS(device, mask), PT_BAND(input), PT_LOCAL(bytes),
              PT_VALUE(uint32_t, device->tile_rows));
}

static void run_on_planes(const cascade_device *device, const pt_band *input, const pt_band *mask) {
    pt_queue *queue = device->queue;
    cascade_slice slice = device->slice;
    pt_buffer *planes =
        pt_buffer_new(queue, plane_samples(slice, slice.rows) * pt_type_size(input->format.type));
    size_t items = pt_queue_device(queue)->group_size, rows_each = 8;
    pt_grid grid = {{pt_divide_up(cascade_pitch(slice) / 4, items),
                     pt_divide_up(slice.rows + 2 * slice.above, rows_each)},
                    {items}};
    PT_LAUNCH(queue, cascade_kernel(device, &pt_program_cascade, "cascade_planes", ""), grid,
              PT_STRUCT(&slice), PT_BAND(input), PT_BUFFER(planes), PT_VALUE(uint32_t, rows_each));
    cascade_run_rounds(device, input, planes, mask);
    pt_buffer_free(queue, &planes);
}

void cascade_device_apply(cascade_device *device, const pt_band *input, const pt_band *mask) {
    for (uint64_t done = 0; done < mask->rows && !pt_queue_failed(device->queue);
         done += device->slice_rows) {
        pt_band part =
            pt_band_slice(mask, mask->top + done, pt_min(device->slice_rows, mask->rows - done));
        device->slice.rows = (uint32_t)part.rows;
        device->slice.input_top = (uint32_t)(part.top - input->top);
        device->slice.input_rows = (uint32_t)input->rows;
        if (device->strategy == CASCADE_TILED)
            run_tiles(device, input, &part);
        else
            run_on_planes(device, input, &part);
    }
}

void cascade_device_tally(const cascade_device *device, uint64_t *survivors) {
    uint32_t first = device->program->counted_from;
    if (pt_buffer_read(device->queue, device->tally, 0, survivors + first,
                       cascade_tally_bytes(device, sizeof(uint64_t))))
        for (uint32_t stage = first; stage < device->program->stage_count; stage++)
            survivors[stage] += device->host_tally[stage];
}

void cascade_device_close(cascade_device *device) {
    pt_buffer_free(device->queue, &device->tally);
    pt_buffer_free(device->queue, &device->program_buffer);
    pt_free(device->host_tally);
    pt_free(device->program);
}
