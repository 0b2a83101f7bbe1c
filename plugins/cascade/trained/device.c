#include "cascade/trained/device.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/sizes.h"

extern const pt_program pt_program_trained;

/* A listed pixel is its place in the slice, in 16 bits each way, and its score. */
#define ENTRY_BYTES 8
#define SLICE_SIDE 8192
/* The planes are indexed in 31 bits. */
#define SLICE_BYTES (4 * (uint64_t)PT_GIB)
/* A round measures its features afresh, so it runs this many times the trees before it. */
#define ROUND_GROWTH 3

struct trained_device {
    pt_queue *queue;
    const trained_fit *fit;
    trained_slice slice; /* the largest */
    uint32_t round_count;
    trained_round rounds[TRAINED_MAX_STAGES];
    pt_buffer *sources, *probes, *stages, *nodes;
    pt_buffer *planes, *lists[2], *lengths;
    pt_buffer *tally; /* for each stage, how many pixels it rejects and how many it accepts */
};

/* What the rounds read. A tree's node is its threshold in the low byte and its feature's place
 * above that, and the leaves follow the nodes. */
typedef struct tables {
    trained_probe probes[TRAINED_MAX_STAGES * TRAINED_MAX_FEATURES];
    uint32_t probe_count;
    int32_t nodes[TRAINED_MAX_TREES][2 * TRAINED_LEAVES];
} tables;

uint32_t trained_device_needs(const pt_format *format) {
    return (pt_type_is_float(format->type) ? PT_FEATURE_DENORMALS : 0) |
           (format->type == PT_F64 ? PT_FEATURE_FP64 : 0);
}

static pt_kernel *kernel_named(pt_queue *queue, const char *name) {
    return pt_kernel_get(queue, &pt_program_trained, name, NULL, NULL);
}

static uint32_t plane_count(const trained_fit *fit) {
    return fit->model->plane_count + fit->has_gaps;
}

/* Lays out the planes for the largest slices that fit, in a band of this many rows. */
static trained_slice largest_slice(const trained_device *device, uint64_t rows) {
    const pt_device_info *info = pt_queue_device(device->queue);
    const trained_fit *fit = device->fit;
    /* A share of a GPU's memory also keeps a small one from holding its display for long. */
    uint64_t room = info->is_gpu ? info->global_bytes / 16
                                 : pt_context_memory(pt_queue_context(device->queue)) / 4;
    uint64_t pixels = pt_min(pt_min(room, info->max_buffer_bytes), SLICE_BYTES) /
                      (plane_count(fit) * sizeof(int16_t) + 2 * ENTRY_BYTES);
    uint32_t above = fit->model->reach, left = (uint32_t)pt_round_up(above, TRAINED_BLOCK_COLUMNS);
    uint64_t columns = pt_min(fit->format.width, SLICE_SIDE);
    rows = pt_min(rows, SLICE_SIDE);
    while ((columns + 2 * left) * (rows + 2 * above) > pixels && pt_max(columns, rows) > 64)
        if (columns > 4 * rows || rows <= 64)
            columns = pt_divide_up(columns, 2);
        else
            rows = pt_divide_up(rows, 2);
    uint32_t pitch = (uint32_t)pt_round_up(columns, TRAINED_BLOCK_COLUMNS) + 2 * left;
    return (trained_slice){.width = (int64_t)fit->format.width,
                           .height = (int64_t)fit->format.height,
                           .columns = (uint32_t)columns,
                           .rows = (uint32_t)rows,
                           .left = left,
                           .above = above,
                           .pitch = pitch,
                           .plane_step = pitch * ((uint32_t)rows + 2 * above)};
}

/* Lists the features of a round's trees. In local memory four of them share a word, so that each
 * work-item keeps to one bank whichever it reads. */
static void add_round(const trained_device *device, trained_round *round, tables *made) {
    const trained_model *model = device->fit->model;
    uint32_t items = pt_queue_device(device->queue)->group_size;
    uint32_t places[TRAINED_MAX_FEATURES] = {0};
    bool is_listed[TRAINED_MAX_FEATURES] = {0};
    round->first_probe = made->probe_count;
    round->probe_count = 0;
    for (uint32_t i = model->stages[round->first_stage].first_tree;
         i < model->stages[round->end_stage - 1].end_tree; i++) {
        const trained_tree *tree = &model->trees[i];
        for (uint32_t node = 1; node < TRAINED_LEAVES; node++) {
            uint32_t feature = tree->features[node];
            if (tree->thresholds[node] == INT8_MAX || is_listed[feature])
                continue;
            is_listed[feature] = true;
            uint32_t slot = round->probe_count++;
            places[feature] = slot / 4 * 4 * items + slot % 4;
            made->probes[made->probe_count++] = trained_probe_of(
                &model->features[feature], device->slice.pitch, device->slice.plane_step);
        }
        trained_walk walk = trained_walk_of(tree, places);
        for (uint32_t node = 0; node < TRAINED_LEAVES; node++) {
            made->nodes[i][node] =
                (int32_t)(walk.places[node] << 8 | (uint8_t)walk.thresholds[node]);
            made->nodes[i][TRAINED_LEAVES + node] = (int32_t)walk.leaves[node];
        }
    }
}

static void free_slice(trained_device *device) {
    pt_buffer **buffers[] = {&device->probes, &device->nodes, &device->planes, &device->lists[0],
                             &device->lists[1]};
    for (size_t i = 0; i < PT_COUNT(buffers); i++)
        pt_buffer_free(device->queue, buffers[i]);
}

/* The probes hold distances in the planes, so they are made along with those. */
static void make_room(trained_device *device, trained_slice slice) {
    pt_queue *queue = device->queue;
    const trained_fit *fit = device->fit;
    free_slice(device);
    tables *made = pt_alloc(1, sizeof *made, pt_queue_error(queue));
    if (!made)
        return;
    device->slice = slice;
    made->probes[0] = (trained_probe){0};
    made->probe_count = 0;
    for (uint32_t i = 0; i < device->round_count; i++)
        add_round(device, &device->rounds[i], made);
    device->rounds[0].presence = fit->has_gaps ? fit->model->plane_count * slice.plane_step : 0;
    device->probes =
        pt_buffer_from(queue, made->probes, pt_max(made->probe_count, 1) * sizeof *made->probes);
    device->nodes =
        pt_buffer_from(queue, made->nodes, fit->model->tree_count * sizeof *made->nodes);
    pt_free(made);
    device->planes =
        pt_buffer_new(queue, (size_t)plane_count(fit) * slice.plane_step * sizeof(int16_t));
    for (uint32_t i = 0; i < 2 && i + 1 < device->round_count; i++)
        device->lists[i] = pt_buffer_new(queue, (size_t)slice.columns * slice.rows * ENTRY_BYTES);
}

static void plan_rounds(trained_device *device, bool direct) {
    const trained_model *model = device->fit->model;
    for (uint32_t first = 0, end; first < model->stage_count; first = end) {
        uint32_t done = model->stages[first].first_tree;
        for (end = first + 1; end < model->stage_count; end++)
            if (!direct && model->stages[end].first_tree >= done + ROUND_GROWTH * done)
                break;
        device->rounds[device->round_count] = (trained_round){.index = device->round_count,
                                                              .first_stage = first,
                                                              .end_stage = end,
                                                              .runs_every_tree = direct};
        device->round_count++;
    }
}

trained_device *trained_device_new(pt_queue *queue, const trained_fit *fit, double sensitivity,
                                   bool direct) {
    trained_device *device = pt_alloc_zeroed(1, sizeof *device, pt_queue_error(queue));
    if (!device)
        return NULL;
    device->queue = queue;
    device->fit = fit;
    plan_rounds(device, direct);
    const trained_model *model = fit->model;
    trained_stage stages[TRAINED_MAX_STAGES];
    for (uint32_t i = 0; i < model->stage_count; i++) {
        stages[i] = model->stages[i];
        stages[i].exits = trained_exits_of(model, i, sensitivity);
    }
    device->stages = pt_buffer_from(queue, stages, model->stage_count * sizeof *stages);
    device->sources =
        pt_buffer_from(queue, fit->sources, model->source_count * sizeof *fit->sources);
    device->lengths = pt_buffer_new(queue, (TRAINED_MAX_STAGES + 1) * sizeof(uint32_t));
    device->tally = pt_buffer_new(queue, sizeof(trained_tally));
    pt_buffer_zero(queue, device->tally, 0, sizeof(trained_tally));
    return device;
}

/* Work-groups of whole rows of TRAINED_BLOCK_COLUMNS items. */
static pt_grid grid_of(pt_queue *queue, uint64_t across, uint64_t down) {
    size_t rows = pt_queue_device(queue)->group_size / TRAINED_BLOCK_COLUMNS;
    return (pt_grid){{pt_divide_up(across, TRAINED_BLOCK_COLUMNS), pt_divide_up(down, rows)},
                     {TRAINED_BLOCK_COLUMNS, rows}};
}

static void make_planes(const trained_device *device, const trained_slice *slice,
                        const pt_band *input) {
    pt_queue *queue = device->queue;
    const trained_fit *fit = device->fit;
    const trained_model *model = fit->model;
    PT_LAUNCH(queue, kernel_named(queue, "trained_sources"),
              grid_of(queue, slice->pitch,
                      pt_divide_up(slice->rows + 2 * slice->above, TRAINED_RUN_ROWS)),
              PT_STRUCT(slice), PT_STRUCT(&fit->input), PT_BAND(input), PT_BUFFER(device->sources),
              PT_VALUE(uint32_t, model->source_count), PT_BUFFER(device->planes),
              PT_VALUE(uint32_t, device->rounds[0].presence));
    for (uint32_t i = model->source_count; i < model->plane_count; i++) {
        const trained_plane *plane = &model->planes[i];
        if (plane->stage == model->stage_count)
            continue;
        uint32_t rows = slice->rows + 2 * plane->margin;
        PT_LAUNCH(queue, kernel_named(queue, "trained_derive"),
                  grid_of(queue, slice->pitch / TRAINED_RUN,
                          pt_round_up(rows, TRAINED_RUN_ROWS * plane->step) / TRAINED_RUN_ROWS),
                  PT_STRUCT(slice), PT_BUFFER(device->planes), PT_VALUE(uint32_t, plane->kind),
                  PT_VALUE(uint32_t, plane->step), PT_VALUE(uint32_t, plane->margin),
                  PT_VALUE(uint32_t, plane->from[0]), PT_VALUE(uint32_t, plane->from[1]),
                  PT_VALUE(uint32_t, i));
    }
}

static void run_rounds(const trained_device *device, const trained_slice *slice,
                       const pt_band *mask) {
    pt_queue *queue = device->queue;
    const pt_device_info *info = pt_queue_device(queue);
    /* Blocks differ much in their work, so a GPU's groups take only two each. */
    uint64_t blocks = pt_divide_up((uint64_t)slice->columns * slice->rows, info->group_size);
    size_t groups =
        pt_min(blocks, pt_max(info->is_gpu ? blocks / 2 : 0, 8 * (uint64_t)info->compute_units));
    pt_buffer_zero(queue, device->lengths, 0, pt_buffer_size(device->lengths));
    for (uint32_t i = 0; i < device->round_count; i++) {
        const trained_round *round = &device->rounds[i];
        PT_LAUNCH(queue, kernel_named(queue, "trained_run_round"),
                  ((pt_grid){{groups}, {info->group_size}}), PT_STRUCT(slice), PT_STRUCT(round),
                  PT_BUFFER(device->planes), PT_BUFFER(device->probes), PT_BUFFER(device->stages),
                  PT_BUFFER(device->nodes), PT_BUFFER(i ? device->lists[~i & 1] : NULL),
                  PT_BUFFER(device->lists[i & 1]), PT_BUFFER(device->lengths),
                  PT_BUFFER(device->tally), PT_BAND(mask),
                  PT_LOCAL(pt_round_up(pt_max(round->probe_count, 1), 4) * info->group_size));
    }
}

void trained_device_apply(trained_device *device, const pt_band *input, const pt_band *mask) {
    trained_slice wanted = largest_slice(device, mask->rows);
    if (wanted.plane_step > device->slice.plane_step)
        make_room(device, wanted);
    const trained_slice *largest = &device->slice;
    trained_slice slice = *largest;
    slice.input_top = (int64_t)input->top;
    for (uint64_t done = 0; done < mask->rows && !pt_queue_failed(device->queue);
         done += largest->rows) {
        pt_band part =
            pt_band_slice(mask, mask->top + done, pt_min(largest->rows, mask->rows - done));
        slice.top = (int64_t)part.top;
        slice.rows = (uint32_t)part.rows;
        for (slice.x = 0; slice.x < slice.width; slice.x += largest->columns) {
            slice.columns = (uint32_t)pt_min(largest->columns, (uint64_t)(slice.width - slice.x));
            make_planes(device, &slice, input);
            run_rounds(device, &slice, &part);
        }
    }
}

void trained_device_tally(const trained_device *device, trained_tally *tally) {
    uint64_t decided[TRAINED_MAX_STAGES][2], later = 0;
    if (!pt_buffer_read(device->queue, device->tally, 0, decided, sizeof decided))
        return;
    for (uint32_t stage = device->fit->model->stage_count; stage-- > 0;) {
        tally->undecided[stage] = later;
        tally->accepted[stage] = decided[stage][1];
        later += decided[stage][0] + decided[stage][1];
    }
}

void trained_device_free(trained_device *device) {
    if (!device)
        return;
    free_slice(device);
    pt_buffer **buffers[] = {&device->sources, &device->stages, &device->lengths, &device->tally};
    for (size_t i = 0; i < PT_COUNT(buffers); i++)
        pt_buffer_free(device->queue, buffers[i]);
    pt_free(device);
}

void trained_device_amounts(pt_queue *queue, const trained_fit *fit, uint32_t channel,
                            const pt_band *from, const pt_band *to) {
    PT_LAUNCH(queue, kernel_named(queue, "trained_amounts"),
              grid_of(queue, from->format.width, pt_min(from->rows, SLICE_SIDE)),
              PT_STRUCT(&fit->input), PT_VALUE(uint32_t, channel), PT_BAND(from), PT_BAND(to),
              PT_VALUE(uint32_t, from->format.width), PT_VALUE(uint64_t, from->rows));
}
