#include "geometry/resize/resampler.h"

#include <pixtally/host.h>
#include <pixtally/store.h>

#include <inttypes.h>

#include "base/sizes.h"
#include "geometry/resize/back_ends.h"
#include "primitives/warp/mix.h"

/* Past this many taps, weights in fixed point would be too coarse. */
enum { MOST_FIXED_TAPS = 512 };

/* The most that the rows for one result may take in a band, where the image shrinks this much. */
#define MOST_REACHED_BYTES (16 * PT_MIB)
enum { STRONG_SHRINK = 8 };

/* Column sums are made for a multiple of this many rows at a time. */
enum { SUM_ROWS = 8 };
#define DEVICE_SUM_BYTES (256 * PT_MIB)
#define TOLERATED_BYTES (32 * PT_MIB)

struct pt_resampler {
    pt_queue *queue;
    pt_resizing resizing;
    pt_format sum_format, output_format;
    pt_resize_work work;
    /* If it accumulates: the output rows that are finished, and how many those are. */
    pt_store *store;
    uint64_t finished;
};

bool pt_resizing_should_accumulate(const pt_resizing *resizing, const pt_format *input) {
    uint64_t taps = pt_resize_most_taps(&resizing->down, resizing->kernel);
    return resizing->kernel != PT_RESIZE_NEAREST && resizing->down.scale >= STRONG_SHRINK &&
           (taps > MOST_FIXED_TAPS || taps * pt_format_row_bytes(input) > MOST_REACHED_BYTES);
}

static void choose_method(pt_resize_work *work, const pt_resizing *resizing) {
    pt_mixing *mixing = &work->mixing;
    /* NaN alone is no reason to weigh every sample, while the input is at hand to redo a result. */
    if (!mixing->gaps.flags && !resizing->accumulates)
        mixing->weighing = PT_MIX_PLAIN;
    bool suits_fixed_point =
        mixing->type == PT_MIX_U8 && mixing->weighing == PT_MIX_PLAIN && !resizing->accumulates &&
        pt_resize_most_taps(&resizing->across, resizing->kernel) <= MOST_FIXED_TAPS;
    work->method = resizing->kernel == PT_RESIZE_NEAREST ? PT_RESIZE_PICKS
                   : suits_fixed_point                   ? PT_RESIZE_FIXED
                                                         : PT_RESIZE_REAL;
}

static bool has_sums(const pt_resampler *self) {
    pt_resize_method method = self->work.method;
    if (self->work.strip_width)
        return false;
    return method == PT_RESIZE_REAL || (method == PT_RESIZE_FIXED && pt_queue_device(self->queue));
}

static uint64_t sum_row_bytes(const pt_resampler *self) {
    return pt_resize_sum_sets(&self->work) * pt_format_row_bytes(&self->sum_format);
}

/* The tables and the sums grow with the sides of the image, whatever the bands' height. */
static bool check_memory(const pt_resampler *self, uint64_t table_bytes) {
    uint64_t sum_bytes = has_sums(self) ? SUM_ROWS * sum_row_bytes(self) : 0;
    uint64_t bytes = pt_plus(table_bytes, sum_bytes);
    uint64_t budget = pt_context_memory(pt_queue_context(self->queue));
    return bytes <= pt_plus(budget, TOLERATED_BYTES) ||
           pt_fail(pt_queue_error(self->queue), PT_ERROR_LIMIT,
                   "sides of this length take %" PRIu64
                   "M, which is past the budget; raise {{memory}}",
                   pt_divide_up(bytes, PT_MIB));
}

static void get_taps(pt_resampler *self, pt_tap_cache *cache) {
    pt_resize_work *work = &self->work;
    const pt_resizing *resizing = &self->resizing;
    pt_tap_request across = {resizing->across, resizing->kernel, self->sum_format.type};
    pt_tap_request down = {resizing->down, resizing->kernel, self->sum_format.type};
    bool may_have_gaps = work->mixing.weighing == PT_MIX_GAPS || work->mixing.type >= PT_MIX_F32;
    size_t sets = work->method == PT_RESIZE_REAL && may_have_gaps ? PT_TAP_SETS : 1;
    if (!check_memory(self, pt_times(sets, pt_plus(pt_tap_bytes(&across), pt_tap_bytes(&down)))))
        return;
    for (size_t set = 0; set < sets; set++) {
        work->across[set] = pt_taps_get(self->queue, cache, &across);
        work->down[set] = pt_taps_get(self->queue, cache, &down);
        across.kernel = down.kernel = PT_RESIZE_AREA;
    }
}

pt_resampler *pt_resampler_new(pt_queue *queue, pt_tap_cache *cache, const pt_resizing *resizing,
                               const pt_format *input, const pt_meaning *meaning) {
    pt_resampler *self = pt_alloc(1, sizeof *self, pt_queue_error(queue));
    if (!self)
        return NULL;
    bool is_wide = pt_mix_needs_doubles(input->type);
    *self = (pt_resampler){queue, *resizing, *input, *input,
                           .work.mixing = pt_mixing_of(input, meaning, is_wide)};
    pt_resize_work *work = &self->work;
    choose_method(work, resizing);
    const pt_resize_axis *across = &resizing->across;
    uint32_t left = pt_resize_reach(across, resizing->kernel, 0).first;
    work->part = (pt_resize_part){
        .left = left - left % PT_ROW_ALIGN,
        .right = pt_tap_end(pt_resize_reach(across, resizing->kernel, across->length - 1)),
        .planes = pt_mix_planes(&work->mixing),
        .white_byte =
            work->method == PT_RESIZE_FIXED ? (uint32_t)pt_mix_real(work->mixing.highest) : 0};
    if (!resizing->accumulates)
        work->strip_width = pt_resize_strip_width(pt_queue_device(queue), work, across,
                                                  pt_resize_most_taps(across, resizing->kernel));
    self->sum_format.channels = work->part.planes;
    self->sum_format.type = work->method == PT_RESIZE_FIXED ? PT_I16 : is_wide ? PT_F64 : PT_F32;
    self->output_format.width = across->length;
    self->output_format.height = self->sum_format.height = resizing->down.length;
    get_taps(self, cache);
    if (resizing->accumulates && !pt_queue_failed(queue))
        self->store =
            pt_store_new(pt_queue_context(queue),
                         resizing->down.length * pt_format_row_bytes(&self->output_format),
                         pt_queue_error(queue));
    return self;
}

static void free_sums(pt_queue *queue, pt_band sums[PT_TAP_SETS]) {
    for (size_t set = 0; set < PT_TAP_SETS; set++) {
        pt_buffer_free(queue, &sums[set].buffer);
        sums[set].rows = 0;
    }
}

void pt_resampler_free(pt_resampler **resampler) {
    pt_resampler *self = *resampler;
    if (!self)
        return;
    free_sums(self->queue, self->work.sums);
    for (size_t set = 0; set < PT_TAP_SETS; set++) {
        pt_taps_clear(self->queue, &self->work.across[set]);
        pt_taps_clear(self->queue, &self->work.down[set]);
    }
    pt_store_free(&self->store);
    pt_free(self);
    *resampler = NULL;
}

/* Moves the work to these rows of the output. Sums that are under way for them come along. */
static void move_to(pt_resampler *self, const pt_band *input, uint64_t top, uint64_t end) {
    pt_resize_work *work = &self->work;
    work->input = input;
    work->part.input_top = input->top;
    work->part.input_end = input->top + input->rows;
    work->part.top = top;
    work->part.rows = end - top;
    for (size_t set = 0; has_sums(self) && set < pt_resize_sum_sets(work); set++) {
        pt_band old = work->sums[set];
        work->sums[set] = pt_band_new(self->queue, &self->sum_format, top, end - top);
        if (old.rows && old.top + old.rows > top) {
            pt_band from = pt_band_slice(&old, top, old.top + old.rows - top);
            pt_band to = pt_band_slice(&work->sums[set], top, from.rows);
            pt_band_copy(self->queue, &to, &from);
        }
        pt_buffer_free(self->queue, &old.buffer);
    }
}

static void pass_down(pt_queue *queue, const pt_resize_work *work) {
    if (pt_queue_failed(queue))
        return;
    if (pt_queue_device(queue))
        pt_resize_launch_down(queue, work);
    else if (work->mixing.is_wide)
        pt_resize_down_doubles(queue, work);
    else
        pt_resize_down_floats(queue, work);
}

/* `output` starts at the work's top. */
static void pass_across(pt_queue *queue, pt_resize_work work, const pt_band *output) {
    work.output = output;
    work.part.rows = output->rows;
    if (pt_queue_failed(queue))
        return;
    if (work.strip_width)
        pt_resize_launch_both(queue, &work);
    else if (pt_queue_device(queue))
        pt_resize_launch_across(queue, &work);
    else if (work.method == PT_RESIZE_PICKS)
        pt_resize_pick(queue, &work);
    else if (work.method == PT_RESIZE_FIXED)
        pt_resize_fixed(queue, &work);
    else if (work.mixing.is_wide)
        pt_resize_across_doubles(queue, &work);
    else
        pt_resize_across_floats(queue, &work);
}

/* How many rows of sums to make at a time. */
static uint64_t sum_rows(const pt_resampler *self) {
    const pt_device_info *device = pt_queue_device(self->queue);
    const pt_context *context = pt_queue_context(self->queue);
    uint64_t bytes = 4 * pt_context_band_bytes(context);
    if (device && device->is_gpu)
        bytes = pt_min(DEVICE_SUM_BYTES,
                       pt_min(device->max_buffer_bytes, pt_context_memory(context)) / 4);
    return pt_max(bytes / sum_row_bytes(self) / SUM_ROWS, 1) * SUM_ROWS;
}

void pt_resampler_make(pt_resampler *self, const pt_band *input, const pt_band *output) {
    if (!input) {
        pt_store_get_band(self->store, self->queue, output);
        return;
    }
    uint64_t end = output->top + output->rows, step = has_sums(self) ? sum_rows(self) : end;
    for (uint64_t top = output->top; top < end; top += step) {
        pt_band rows = pt_band_slice(output, top, pt_min(step, end - top));
        move_to(self, input, top, top + rows.rows);
        if (has_sums(self))
            pass_down(self->queue, &self->work);
        pass_across(self->queue, self->work, &rows);
        free_sums(self->queue, self->work.sums);
    }
}

static void add_slice(pt_resampler *self, const pt_band *input) {
    const pt_tap_table *table = self->work.down[PT_BY_KERNEL].table;
    const pt_tap_span *spans = pt_tap_spans(table);
    uint64_t input_end = input->top + input->rows, top = self->finished, begun = top;
    while (begun < table->length && spans[begun].first < input_end)
        begun++;
    if (begun == top)
        return;
    move_to(self, input, top, begun);
    pass_down(self->queue, &self->work);
    while (self->finished < begun && pt_tap_end(spans[self->finished]) <= input_end)
        self->finished++;
    if (self->finished == top)
        return;
    pt_band output = pt_band_new(self->queue, &self->output_format, top, self->finished - top);
    pass_across(self->queue, self->work, &output);
    pt_store_put_band(self->store, self->queue, &output);
    pt_buffer_free(self->queue, &output.buffer);
}

void pt_resampler_add(pt_resampler *self, const pt_band *input) {
    uint64_t end = input->top + input->rows;
    uint64_t step = (uint64_t)ceil(self->resizing.down.scale * SUM_ROWS);
    for (uint64_t top = input->top; top < end && !pt_queue_failed(self->queue); top += step) {
        pt_band slice = pt_band_slice(input, top, pt_min(step, end - top));
        add_slice(self, &slice);
    }
}
