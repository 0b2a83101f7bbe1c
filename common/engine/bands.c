/* How tall bands are. */
#include "engine/run.h"

#include <inttypes.h>
#include <math.h>

#include "base/sizes.h"

/* With no codec to overlap with, fewer and larger bands are faster; this still bounds a launch. */
#define DEVICE_RESIDENT_BYTES PT_GIB
#define DEVICE_UPLOAD_BYTES (512 * PT_MIB)
#define HOST_RESIDENT_BYTES (256 * PT_MIB)
/* How far past the budget a run may go before it is refused. */
#define TOLERATED_BYTES (32 * PT_MIB)
/* A filter that maps rows may make this many at once, one in each lane of a vector. */
#define TILE_ROWS 16

static uint64_t band_bytes(const pt_run_state *run) {
    const pt_context *context = run->context;
    const pt_device *device = run->queue->device;
    uint64_t streaming = pt_context_band_bytes(context);
    if (!run->has_input || (run->output.write && !run->begins_again))
        return streaming;
    uint64_t room = (device && device->is_discrete ? device->info.global_bytes : context->memory) /
                    (16 * pt_max(run->step_count, 1));
    uint64_t roomy = 0;
    if (device && pt_feed_is_on(&run->feed, device))
        roomy = pt_min(DEVICE_RESIDENT_BYTES, device->info.max_buffer_bytes / 2);
    else if (device && run->feed.frame.pixels)
        roomy = pt_min(DEVICE_UPLOAD_BYTES, device->info.max_buffer_bytes / 2);
    else if (run->feed.frame.pixels && run->step_count <= 1) /* a chain wants its bands cached */
        roomy = HOST_RESIDENT_BYTES;
    return pt_max(pt_min(roomy, room), streaming);
}

static uint64_t rows_for(const pt_run_state *run, uint64_t row_bytes) {
    return run->context->band_rows ? run->context->band_rows
                                   : pt_max(band_bytes(run) / pt_max(row_bytes, 1), 1);
}

uint64_t pt_run_band_rows(const pt_run_state *run, const pt_format *format) {
    return rows_for(run, pt_band_pitch(run->queue->device, format));
}

static uint64_t least_multiple(uint64_t a, uint64_t b) {
    uint64_t divisor = a;
    for (uint64_t rest = b; rest;) {
        uint64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }
    return pt_times(a / divisor, b);
}

static uint64_t whole_units(uint64_t rows, uint64_t unit) {
    return pt_max(rows / unit, 1) * unit;
}

/* The output rows that about one band of input is enough for. */
static uint64_t mapped_band_rows(const pt_step *step) {
    const pt_format *output = &step->plan->output;
    uint64_t top, end;
    pt_step_input_rows(step, 0, output->height, &top, &end);
    double rows = (double)step->input_rows * (double)output->height / (double)pt_max(end - top, 1);
    uint64_t most =
        pt_clamp((uint64_t)fmin(rows, PT_MAX_HEIGHT), 1, pt_run_band_rows(step->run, output));
    return most > TILE_ROWS && most < output->height ? most - most % TILE_ROWS : most;
}

void pt_step_size_bands(pt_step *step) {
    const pt_run_state *run = step->run;
    const pt_plan *plan = step->plan;
    const pt_device *device = run->queue->device;
    pt_source *output = &step->source;
    bool applies = pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE) && !plan->detached;
    if (step->upstream) {
        uint64_t row_bytes = pt_band_pitch(device, &step->input);
        bool maps_rows = applies && step->filter->descriptor->input_rows;
        if (applies && !maps_rows)
            row_bytes = pt_max(row_bytes, pt_band_pitch(device, &plan->output) / plan->shrink);
        /* Scratch may take the room of a few working buffers. */
        uint64_t rows = rows_for(run, pt_max(row_bytes, step->input.width * plan->scratch / 4));
        if (!run->context->band_rows)
            rows = pt_max(rows, plan->halo);
        uint64_t unit = applies ? least_multiple(plan->align, plan->shrink) : plan->align;
        step->input_rows = whole_units(rows, unit);
        output->align = unit / plan->shrink;
        output->band_rows = maps_rows ? mapped_band_rows(step) : step->input_rows / plan->shrink;
        if (step->upstream == &run->feed.source)
            step->upstream->band_rows = pt_min(step->input_rows, rows);
    }
    if (!applies) {
        output->align = 1;
        output->band_rows = pt_run_band_rows(run, &plan->output);
    }
}

/* A window holds its rows twice while it slides, and a ring a few bands of output. */
static uint64_t least_bytes(const pt_step *step) {
    const pt_plan *plan = step->plan;
    uint64_t rows =
        pt_min(pt_max(pt_max(plan->align, plan->detached ? 1 : plan->shrink), plan->halo),
               step->input.height);
    uint64_t held =
        plan->halo ? 2 * pt_min(pt_plus(rows, pt_times(2, plan->halo)), step->input.height) : rows;
    uint64_t bytes = pt_plus(pt_times(held, pt_format_row_bytes(&step->input)),
                             pt_times(rows, step->input.width * plan->scratch));
    if (!pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE))
        return bytes;
    return pt_plus(bytes, pt_times(2 * pt_divide_up(rows, pt_max(plan->shrink, 1)),
                                   pt_format_row_bytes(&plan->output)));
}

bool pt_step_check_memory(pt_step *step) {
    const pt_run_state *run = step->run;
    uint64_t bytes = 0;
    for (const pt_step *each = run->steps; each <= step; each++)
        bytes = each->upstream ? pt_plus(bytes, least_bytes(each)) : bytes;
    if (bytes <= pt_plus(run->context->memory, TOLERATED_BYTES))
        return true;
    return pt_fail(pt_step_error(step), PT_ERROR_LIMIT,
                   "%s: the rows that it needs at once take %" PRIu64
                   "M, which is past the budget; raise {{memory}}",
                   step->filter->descriptor->name, pt_divide_up(bytes, PT_MIB));
}
