#include "engine/original.h"

#include <string.h>

#include "base/meaning.h"
#include "base/sizes.h"
#include "engine/run.h"

void pt_original_follow(pt_original *self) {
    if (!self)
        return;
    self->format = self->source.format = self->upstream->format;
    self->source.provenance = self->upstream->provenance;
    self->source.frames = self->upstream->frames;
}

void pt_original_close(pt_original *self) {
    if (!self)
        return;
    pt_store_free(&self->store);
    if (self->given.buffer)
        pt_buffer_free(self->run->queue, &self->given.buffer);
}

static uint64_t first_row_of(const pt_original *self, uint64_t plane) {
    return plane * self->source.format.height;
}

static void keep_plane(pt_original *self, uint64_t plane) {
    pt_queue *queue = self->run->queue;
    pt_source *upstream = self->upstream;
    uint64_t height = upstream->format.height;
    if (!plane)
        self->store = pt_store_new(
            queue->context,
            pt_times(pt_format_row_bytes(&upstream->format), first_row_of(self, self->planes)),
            &queue->error);
    if (upstream == &self->run->feed.source)
        upstream->band_rows = self->source.band_rows;
    pt_window window;
    pt_window_open(&window, queue, upstream, false, false);
    pt_band band;
    for (uint64_t top = 0; top < height; top += band.rows) {
        if (!pt_window_rows(&window, top, pt_min(upstream->band_rows, height - top), &band))
            break;
        band.top += first_row_of(self, plane);
        pt_store_put_band(self->store, queue, &band);
    }
    pt_window_close(&window);
}

/* Returns how many frames lie from one plane to the next. Every frame has the same axes. */
static uint64_t find_planes(pt_original *self, uint64_t frame) {
    const pt_meaning *meaning = &self->source.provenance.meaning;
    int axis = self->joins_channels ? pt_meaning_find_axis(meaning, 'C') : -1;
    uint64_t stride =
        axis < 0 ? 1 : pt_axis_stride(meaning->axes, meaning->axis_count, (uint32_t)axis);
    self->planes = axis < 0 ? 1 : meaning->axes[axis].length;
    self->own_plane = frame / stride % self->planes;
    return stride;
}

static bool lies_in_memory(const pt_original *self) {
    const pt_feed *feed = &self->run->feed;
    return self->planes == 1 && self->upstream == &feed->source &&
           pt_feed_is_on(feed, self->run->queue->device);
}

static void open_frame(pt_source *source, uint64_t frame) {
    pt_original *self = (pt_original *)source;
    pt_error **error = &self->run->queue->error;
    pt_original_close(self);
    uint64_t stride = find_planes(self, frame), first = frame - self->own_plane * stride;
    for (uint64_t plane = 0; plane < self->planes; plane++) {
        self->upstream->open(self->upstream, first + plane * stride);
        if (plane && !*error && !pt_format_equal(&self->upstream->format, &source->format))
            pt_fail(error, PT_ERROR_DATA, "the channels of the stack differ in size or type");
        if (*error)
            return;
        if (!plane || plane == self->own_plane)
            pt_original_follow(self);
        source->band_rows = pt_run_band_rows(self->run, &source->format);
        if (!lies_in_memory(self))
            keep_plane(self, plane);
    }
    if (self->planes == 1)
        return;
    self->format.channels =
        (uint32_t)pt_min(pt_times(self->planes, self->format.channels), UINT32_MAX);
    self->format.color = PT_BANDS;
    self->format.alpha = false;
    pt_format_check(&self->format, error);
}

static bool view(pt_source *source, uint64_t top, uint64_t rows, bool again, pt_band *band) {
    pt_original *self = (pt_original *)source;
    if (!self->store)
        return self->upstream->view(self->upstream, top, rows, again, band);
    uint8_t *memory = self->run->queue->device ? NULL : pt_store_memory(self->store);
    if (!memory)
        return false;
    const pt_format *format = &source->format;
    size_t pitch = pt_format_row_bytes(format);
    self->view = (pt_buffer){.host = memory + first_row_of(self, self->own_plane) * pitch,
                             .size = format->height * pitch};
    *band = pt_band_slice(&(pt_band){&self->view, 0, pitch, 0, format->height, *format}, top, rows);
    return true;
}

static void fill(pt_source *source, const pt_band *band) {
    pt_original *self = (pt_original *)source;
    if (!self->store) {
        self->upstream->fill(self->upstream, band);
        return;
    }
    pt_band stored = *band;
    stored.top += first_row_of(self, self->own_plane);
    pt_store_get_band(self->store, self->run->queue, &stored);
}

/* A GPU had better keep its own copy than be sent the rows twice. */
static bool keep(pt_source *source) {
    const pt_original *self = (pt_original *)source;
    const pt_device *device = self->run->queue->device;
    return !self->store || !device || !device->is_discrete;
}

static void rewind_frame(pt_source *source) {
    (void)source;
}

void pt_original_interleave(pt_original *self, const pt_band *band) {
    pt_queue *queue = self->run->queue;
    size_t row_bytes = pt_format_row_bytes(&self->source.format);
    size_t pixel_bytes = row_bytes / band->format.width, pixels = band->format.width * band->rows;
    uint8_t *joined = pt_alloc(self->planes + 1, pixels * pixel_bytes, &queue->error);
    if (!joined)
        return;
    uint8_t *rows = joined + self->planes * pixels * pixel_bytes;
    for (uint64_t plane = 0;
         plane < self->planes &&
         pt_store_read(self->store, (first_row_of(self, plane) + band->top) * row_bytes, rows,
                       pixels * pixel_bytes, &queue->error);
         plane++)
        for (size_t i = 0; i < pixels; i++)
            memcpy(joined + (i * self->planes + plane) * pixel_bytes, rows + i * pixel_bytes,
                   pixel_bytes);
    pt_band_write(queue, band, joined, self->planes * row_bytes);
    pt_free(joined);
}

bool pt_original_rows(pt_original *self, uint64_t top, uint64_t rows, pt_band *band) {
    pt_queue *queue = self->run->queue;
    uint64_t height = self->format.height;
    if (top >= height || rows > height - top)
        return pt_fail(&queue->error, PT_ERROR_ARGUMENT, "the original image has too few rows");
    rows = rows ? rows : pt_min(pt_run_band_rows(self->run, &self->format), height - top);
    if (self->planes == 1 && view(&self->source, top, rows, true, band))
        return true;
    pt_buffer_free(queue, &self->given.buffer);
    *band = self->given = pt_band_new(queue, &self->format, top, rows);
    if (self->planes == 1)
        fill(&self->source, band);
    else
        pt_original_interleave(self, band);
    return !queue->error;
}

pt_original pt_original_of(pt_source *upstream, struct pt_run_state *run) {
    return (pt_original){.source = {.skips_rows = true,
                                    .align = 1,
                                    .open = open_frame,
                                    .fill = fill,
                                    .view = view,
                                    .keep = keep,
                                    .rewind = rewind_frame},
                         .upstream = upstream,
                         .run = run};
}

static bool keeps_pixels_in_place(const pt_step *step) {
    const pt_plan *plan = step->plan;
    return step->upstream && !pt_filter_is(step->filter, PT_FILTER_FOLDS) && !plan->plans_again &&
           !step->filter->descriptor->input_rows && plan->output.width == step->input.width &&
           plan->output.height == step->input.height && pt_transform_is_identity(plan->to_input);
}

bool pt_step_find_original(pt_step *step, pt_error **error) {
    if (!step->upstream)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s has no input", step->filter->descriptor->name);
    pt_step *first = step;
    while (first > step->run->steps && keeps_pixels_in_place(first - 1))
        first--;
    if (!first->kept_input) {
        first->kept_input = pt_alloc(1, sizeof(pt_original), error);
        if (!first->kept_input)
            return false;
        *first->kept_input = pt_original_of(first->upstream, step->run);
        first->upstream = &first->kept_input->source;
        pt_original_follow(first->kept_input);
    }
    step->original = first->kept_input;
    step->original->joins_channels = pt_meaning_channel_pages(step->plan->input_meaning) == 1;
    return true;
}
