/* Taking one filter through its calls, as the next step pulls rows from it. */
#include "base/error.h"
#include "engine/run.h"

#include <inttypes.h>

#include "base/meaning.h"
#include "base/os.h"
#include "base/sizes.h"

static bool name_input(const pt_run_state *run, pt_error **error) {
    const pt_feed *feed = &run->feed;
    /* An input without a name may join several files, whose pages have other numbers. */
    if (feed->is_open && feed->frame.file) {
        if (feed->frame.pages > 1)
            pt_error_prefix(error, "page %" PRIu64 ": ", feed->frame.page);
        return pt_error_name_file(error, feed->frame.file);
    }
    if (feed->source.frames > 1)
        pt_error_prefix(error, "%s %" PRIu64 ": ", feed->input.name ? "page" : "frame",
                        feed->index);
    return feed->input.name && pt_error_name_file(error, feed->input.name);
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
        run->compute_seconds[step->place] +=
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

static bool maps_frames(const pt_step *step) {
    return step->upstream && step->filter->descriptor->input_frame;
}

static void count_frames(pt_step *step) {
    const pt_source *upstream = step->upstream;
    if (!upstream) {
        step->source.frames = step->plan->frames;
        step->spans = step->all_frames = true;
        return;
    }
    bool makes_image = pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE);
    step->spans = !maps_frames(step) && pt_filter_spans(step->filter) && upstream->frames > 1;
    bool folds_all =
        maps_frames(step)
            ? step->plan->frames == 1 && step->plan->fold > 1
            : step->spans && (pt_filter_is(step->filter, PT_FILTER_FOLDS) || !makes_image);
    step->source.frames = maps_frames(step) ? step->plan->frames : folds_all ? 1 : upstream->frames;
    step->all_frames =
        folds_all || (step > step->run->steps && step[-1].all_frames && upstream->frames == 1);
}

bool pt_step_make_plan(pt_step *step, pt_error **error) {
    const pt_source *upstream = step->upstream;
    pt_provenance before =
        upstream ? upstream->provenance : (pt_provenance){.meaning.size = sizeof(pt_meaning)};
    if (upstream)
        step->input = upstream->format;
    if (!pt_filter_plan(step->filter, upstream ? &step->input : NULL, &before.meaning,
                        upstream ? upstream->frames : 0, &step->planning, error))
        return name_input(step->run, error);
    const pt_meaning *meaning = step->plan->meaning;
    step->source.format = step->plan->output;
    pt_provenance *after = &step->source.provenance;
    *after = before;
    after->meaning = *meaning;
    after->has_meaning |= !pt_meaning_is_empty(meaning);
    after->to_input = pt_transform_after(before.to_input, step->plan->to_input);
    count_frames(step);
    return true;
}

void pt_step_end(pt_step *step) {
    if (step->state && step->filter->descriptor->end)
        step->filter->descriptor->end(step);
    pt_step_close_side_images(step);
    pt_window_close(&step->window);
    pt_original_close(step->kept_input);
    pt_joined_close(step->joined);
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
    step->passes = step->plan->passes;
    step->first_input = step->input;
    if (!step->run->queue->error)
        step->state = pt_alloc_zeroed(1, descriptor->state_size, pt_step_error(step));
    step->is_beginning = true;
    call_plain(step, descriptor->begin);
    step->is_beginning = false;
}

static bool reads_in_apply(const pt_step *step) {
    return pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE) && !step->plan->detached;
}

static void check_alike(pt_step *step) {
    const pt_format *first = &step->first_input, *next = &step->upstream->format;
    if (pt_filter_is(step->filter, PT_FILTER_MAKES_DOCUMENT))
        return;
    bool same_size = next->width == first->width && next->height == first->height;
    if (next->type == first->type && next->channels == first->channels &&
        next->color == first->color && next->alpha == first->alpha &&
        (same_size || !pt_filter_is(step->filter, PT_FILTER_FOLDS)))
        return;
    const pt_provenance *from = &step->upstream->provenance;
    pt_fail(pt_step_error(step), PT_ERROR_DATA,
            "%s: %s %" PRIu64 " is %" PRIu64 " x %" PRIu64 " with %u channel%s of %s, unlike "
            "the first, which is %" PRIu64 " x %" PRIu64 " with %u of %s",
            step->filter->descriptor->name, from->file ? "page" : "frame",
            from->file ? from->page : step->input_frame, next->width, next->height, next->channels,
            next->channels == 1 ? "" : "s", pt_type_name(next->type), first->width, first->height,
            first->channels, pt_type_name(first->type));
    if (step->run->feed.input.name)
        pt_error_name_file(pt_step_error(step), step->run->feed.input.name);
}

static bool take_draft(pt_step *step) {
    pt_feed *feed = &step->run->feed;
    pt_plan *plan = &step->planning.plan;
    if (plan->draft < 2 || step->upstream != &feed->source)
        return true;
    plan->full_input = step->input;
    bool done = pt_feed_draft(feed, plan->draft, &plan->to_draft, pt_step_error(step));
    step->input = feed->source.format;
    return done;
}

/* Moves the upstream to a frame and gets ready to read it. */
static bool open_input(pt_step *step, uint64_t frame) {
    pt_queue *queue = step->run->queue;
    pt_window_close(&step->window);
    if (frame >= step->upstream->frames)
        return pt_fail(&queue->error, PT_ERROR_ARGUMENT, "%s asks for a frame that is not there",
                       step->filter->descriptor->name);
    step->input_frame = frame;
    step->last_top = 0;
    if (!maps_frames(step))
        step->frame = frame;
    step->upstream->open(step->upstream, frame);
    if (!queue->error && step->state)
        check_alike(step);
    if (queue->error || !pt_step_make_plan(step, &queue->error) || !take_draft(step))
        return false;
    if (step->plan->joins_channels)
        return pt_fail(&queue->error, PT_ERROR_DATA,
                       "only some of the inputs have pages for channels");
    pt_step_size_bands(step);
    if (!pt_step_check_memory(step))
        return name_input(step->run, &queue->error);
    bool repeats = pt_step_frames(step) == 1 && step->plan->passes + reads_in_apply(step) > 1;
    bool overlaps = step->plan->halo > 0 || step->filter->descriptor->input_rows;
    pt_window_open(&step->window, queue, step->upstream, overlaps, repeats);
    return !queue->error;
}

/* Opens one of the frames that the passes for output frame `frame` read. */
static bool open_member(pt_step *step, uint64_t frame, uint64_t member) {
    if (maps_frames(step))
        return open_input(step, step->filter->descriptor->input_frame(step, frame, member));
    return open_input(step, step->spans ? member : frame);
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

static void run_passes(pt_step *step, uint64_t frame) {
    pt_queue *queue = step->run->queue;
    for (; step->pass < step->passes && !queue->error; step->pass++) {
        if (step->upstream && pt_step_frames(step) == 1) {
            accumulate_frame(step);
            if (step->pass + 1 < step->passes || reads_in_apply(step))
                pt_window_rewind(&step->window);
        } else if (step->upstream) {
            for (uint64_t member = 0, count = pt_step_frames(step); member < count; member++) {
                if ((member || step->pass) && !open_member(step, frame, member))
                    return;
                accumulate_frame(step);
            }
        }
        call_plain(step, step->filter->descriptor->finalize);
    }
}

static void plan_again(pt_step *step) {
    if (!step->plan->plans_again || !step->upstream || pt_step_frames(step) > 1 ||
        *pt_step_error(step))
        return;
    step->planning.state = step->state;
    if (pt_step_make_plan(step, pt_step_error(step)))
        pt_step_size_bands(step);
    step->planning.state = NULL;
}

static void finish_frame(pt_step *step) {
    bool is_last = step->frame + 1 >= step->source.frames;
    if (!step->spans || is_last)
        call_plain(step, step->filter->descriptor->finish);
    if (!step->run->queue->error)
        pt_step_mark_reported(step);
}

static void open_frame(pt_source *source, uint64_t frame) {
    pt_step *step = (pt_step *)source;
    if (!step->spans)
        pt_step_end(step);
    pt_reported_restart(&step->reported);
    if (!step->state) {
        step->frame = step->spans ? 0 : frame;
        if (!step->upstream)
            pt_step_size_bands(step);
        else if (!open_member(step, frame, 0))
            return;
        pt_provenance of_first = source->provenance;
        begin(step);
        run_passes(step, frame);
        source->provenance = of_first;
        plan_again(step);
    }
    if (!step->upstream)
        source->provenance.origin = frame;
    if (step->spans && step->upstream && source->frames > 1)
        open_input(step, frame);
    step->frame = frame;
    if (!reads_in_apply(step))
        pt_window_close(&step->window);
    if (!pt_filter_is(step->filter, PT_FILTER_MAKES_IMAGE))
        finish_frame(step);
}

void pt_step_input_rows(const pt_step *step, uint64_t top, uint64_t end, uint64_t *input_top,
                        uint64_t *input_end) {
    const pt_plan *plan = step->plan;
    if (step->filter->descriptor->input_rows) {
        step->filter->descriptor->input_rows(step, top, end, input_top, input_end);
        return;
    }
    *input_top = top * plan->shrink - pt_min(top * plan->shrink, plan->halo);
    *input_end = pt_min(pt_plus(end * plan->shrink, plan->halo), step->input.height);
}

static void apply_band(pt_step *step, const pt_band *output) {
    const pt_plan *plan = step->plan;
    pt_band input;
    if (!plan->detached) {
        uint64_t top, end;
        pt_step_input_rows(step, output->top, output->top + output->rows, &top, &end);
        if (top < step->last_top || top >= end || end > step->input.height)
            pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT,
                    "%s asks for rows that are gone or not there", step->filter->descriptor->name);
        else
            pt_window_rows(&step->window, top, end - top, &input);
        step->last_top = top;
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
    if (end < source->format.height)
        return;
    /* Earlier steps finish their tables, and a file shows that it is whole, only at the bottom. */
    if (!step->plan->detached && !step->plan->passes && !step->run->queue->error)
        pt_window_skip(&step->window, step->input.height);
    finish_frame(step);
}

void pt_step_init(pt_step *step, pt_run_state *run, const pt_stage *stage, pt_source *upstream) {
    *step = (pt_step){.source = {.open = open_frame, .fill = fill},
                      .run = run,
                      .filter = stage->filter,
                      .whole = stage->whole,
                      .place = stage->place,
                      .upstream = upstream,
                      .plan = &step->planning.plan};
}
