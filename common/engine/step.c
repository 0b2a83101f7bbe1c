/* Taking one filter through its calls, as the next step pulls rows from it. */
#include "engine/run.h"

#include <inttypes.h>

#include "base/os.h"
#include "base/sizes.h"

static bool name_input(const pt_run_state *run, pt_error **error) {
    const pt_feed *feed = &run->feed;
    /* An input without a name may join several files, whose pages have other numbers. */
    if (feed->source.frames > 1)
        pt_error_prefix(error, "%s %" PRIu64 ": ", feed->input.name ? "page" : "frame",
                        feed->index);
    return feed->input.name && pt_error_prefix(error, "%s: ", feed->input.name);
}

/* Brackets a call into the filter, to time it and to say whose error it is. */
typedef struct call {
    pt_step *step;
    double start;
} call;

static bool call_starts(call *current, pt_step *step) {
    const pt_run_state *run = step->run;
    *current = (call){step, run->observer.timing ? pt_os_seconds() - run->queue->build_seconds : 0};
    return !run->queue->error;
}

static void call_ends(const call *current) {
    pt_step *step = current->step;
    pt_run_state *run = step->run;
    pt_queue *queue = run->queue;
    if (run->observer.timing) {
        pt_queue_finish(queue, NULL);
        run->compute_seconds[step - run->steps] +=
            pt_os_seconds() - queue->build_seconds - current->start;
    }
    if (queue->error && pt_error_status(queue->error) != PT_ERROR_CANCELLED) {
        pt_error_prefix(&queue->error, "%s: ", step->filter->descriptor->name);
        name_input(run, &queue->error);
    }
}

static void call_plain(pt_step *step, void (*function)(pt_step *step)) {
    call current;
    if (function && call_starts(&current, step)) {
        function(step);
        call_ends(&current);
    }
}

bool pt_step_make_plan(pt_step *step, pt_error **error) {
    if (step->upstream)
        step->input = step->upstream->format;
    if (!pt_filter_plan(step->filter, step->upstream ? &step->input : NULL, &step->plan, error))
        return name_input(step->run, error);
    step->source.format = step->plan.output;
    if (!step->upstream) {
        step->source.frames = step->plan.frames;
        step->spans = step->all_frames = true;
        return true;
    }
    bool makes_image = pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE);
    step->spans = pt_filter_spans(step->filter) && step->upstream->frames > 1;
    bool folds = step->spans && (pt_filter_is(step->filter, PT_FILTER_FOLDS) || !makes_image);
    step->source.frames = folds ? 1 : step->upstream->frames;
    step->all_frames =
        folds || (step > step->run->steps && step[-1].all_frames && step->upstream->frames == 1);
    return true;
}

void pt_step_end(pt_step *step) {
    if (step->state && step->filter->descriptor->end)
        step->filter->descriptor->end(step);
    pt_step_close_side_images(step);
    pt_window_close(&step->window);
    for (size_t i = 0; i < step->buffer_count; i++)
        pt_buffer_free(step->run->queue, &step->buffers[i]);
    pt_free(step->buffers);
    pt_free(step->state);
    step->buffers = step->state = NULL;
    step->buffer_count = 0;
}

static void begin(pt_step *step) {
    const pt_descriptor *descriptor = step->filter->descriptor;
    step->pass = 0;
    step->first_input = step->input;
    if (!step->run->queue->error)
        step->state = pt_alloc_zeroed(1, descriptor->state_size, pt_step_error(step));
    call_plain(step, descriptor->begin);
}

static bool reads_in_apply(const pt_step *step) {
    return pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE) && !step->plan.detached;
}

static void check_alike(pt_step *step) {
    const pt_format *first = &step->first_input, *next = &step->upstream->format;
    bool same_size = next->width == first->width && next->height == first->height;
    if (next->type == first->type && next->channels == first->channels &&
        next->color == first->color && next->alpha == first->alpha &&
        (same_size || !pt_filter_is(step->filter, PT_FILTER_FOLDS)))
        return;
    pt_fail(pt_step_error(step), PT_ERROR_DATA,
            "%s: frame %" PRIu64 " is %" PRIu64 " x %" PRIu64 " with %u channel%s of %s, unlike "
            "the first, which is %" PRIu64 " x %" PRIu64 " with %u of %s",
            step->filter->descriptor->name, step->frame, next->width, next->height, next->channels,
            next->channels == 1 ? "" : "s", pt_type_name(next->type), first->width, first->height,
            first->channels, pt_type_name(first->type));
    if (step->run->feed.input.name)
        pt_error_prefix(pt_step_error(step), "%s: ", step->run->feed.input.name);
}

/* Moves the upstream to a frame and gets ready to read it. */
static bool open_input(pt_step *step, uint64_t frame) {
    pt_queue *queue = step->run->queue;
    pt_window_close(&step->window);
    step->frame = frame;
    step->upstream->open(step->upstream, frame);
    if (!queue->error && step->state)
        check_alike(step);
    if (queue->error || !pt_step_make_plan(step, &queue->error))
        return false;
    pt_step_size_bands(step);
    bool repeats = !step->spans && step->plan.passes + reads_in_apply(step) > 1;
    pt_window_open(&step->window, queue, step->upstream, step->plan.halo > 0, repeats);
    return !queue->error;
}

static void accumulate_frame(pt_step *step) {
    const pt_descriptor *descriptor = step->filter->descriptor;
    uint64_t height = step->input.height;
    pt_band band;
    call current;
    for (uint64_t top = 0; top < height; top += band.rows) {
        if (!pt_window_rows(&step->window, top, pt_min(step->input_rows, height - top), &band))
            return;
        if (descriptor->accumulate && call_starts(&current, step)) {
            descriptor->accumulate(step, &band);
            call_ends(&current);
        }
        pt_run_advance(step->run, band.rows, height);
    }
}

static void run_passes(pt_step *step) {
    pt_queue *queue = step->run->queue;
    for (uint32_t passes = step->plan.passes; step->pass < passes && !queue->error; step->pass++) {
        if (step->upstream && !step->spans) {
            accumulate_frame(step);
            if (step->pass + 1 < passes || reads_in_apply(step))
                pt_window_rewind(&step->window);
        } else if (step->upstream) {
            for (uint64_t frame = 0; frame < step->upstream->frames; frame++) {
                if ((frame || step->pass) && !open_input(step, frame))
                    return;
                accumulate_frame(step);
            }
        }
        call_plain(step, step->filter->descriptor->finalize);
    }
}

static void finish_frame(pt_step *step) {
    bool is_last = step->frame + 1 >= step->source.frames;
    if (!step->spans || is_last)
        call_plain(step, step->filter->descriptor->finish);
    if (!step->run->queue->error)
        pt_reported_complete(&step->reported, step->frame);
}

static void open_frame(pt_source *source, uint64_t frame) {
    pt_step *step = (pt_step *)source;
    if (!step->spans)
        pt_step_end(step);
    pt_reported_restart(&step->reported);
    if (!step->state) {
        if (!step->upstream)
            pt_step_size_bands(step);
        else if (!open_input(step, step->spans ? 0 : frame))
            return;
        begin(step);
        run_passes(step);
    }
    if (step->spans && step->upstream && source->frames > 1)
        open_input(step, frame);
    step->frame = frame;
    if (!reads_in_apply(step))
        pt_window_close(&step->window);
    if (!pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE))
        finish_frame(step);
}

static void apply_band(pt_step *step, const pt_band *output) {
    const pt_plan *plan = &step->plan;
    pt_band input;
    if (!plan->detached) {
        uint64_t top = output->top * plan->shrink, end = top + output->rows * plan->shrink;
        top -= pt_min(top, plan->halo);
        end = pt_min(pt_plus(end, plan->halo), step->input.height);
        pt_window_rows(&step->window, top, end - top, &input);
    }
    call current;
    if (call_starts(&current, step)) {
        step->filter->descriptor->apply(step, plan->detached ? NULL : &input, output);
        call_ends(&current);
    }
}

static void fill(pt_source *source, const pt_band *band) {
    pt_step *step = (pt_step *)source;
    uint64_t end = band->top + band->rows;
    for (uint64_t top = band->top; top < end && pt_step_continue(step); top += source->band_rows) {
        pt_band output = pt_band_slice(band, top, pt_min(source->band_rows, end - top));
        apply_band(step, &output);
    }
    if (end == source->format.height)
        finish_frame(step);
}

void pt_step_init(pt_step *step, pt_run_state *run, const pt_filter *filter, pt_source *upstream) {
    *step = (pt_step){.source = {.open = open_frame, .fill = fill},
                      .run = run,
                      .filter = filter,
                      .upstream = upstream};
}
