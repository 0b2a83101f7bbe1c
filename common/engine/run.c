/* Taking a chain through its frames. */
#include "engine/run.h"

#include "base/adopt.h"
#include "base/os.h"
#include "engine/host_mode.h"

static pt_source *last_source(pt_run_state *run) {
    return run->step_count ? &run->steps[run->step_count - 1].source : &run->feed.source;
}

static bool makes_image(const pt_run_state *run) {
    return !run->step_count ||
           pt_filter_is(run->steps[run->step_count - 1].filter, PT_FILTER_MAKES_IMAGE);
}

/* Whether steps carry state or a map from frame to frame, and so must stay on one queue. */
static bool is_one_piece(const pt_run_state *run) {
    for (size_t i = 0; i < run->step_count; i++)
        if (run->steps[i].spans || run->steps[i].joined ||
            run->steps[i].filter->descriptor->input_frame)
            return true;
    return false;
}

static void leave_queue(pt_run_state *run) {
    for (size_t i = run->step_count; i--;)
        pt_step_end(&run->steps[i]);
    pt_feed_close(&run->feed);
    pt_queue_close(&run->queue);
}

static bool plan_steps(pt_run_state *run, uint64_t frame, pt_error **error) {
    if (run->has_input && !pt_feed_open(&run->feed, is_one_piece(run) ? 0 : frame, error))
        return false;
    double work = 0;
    for (pt_step *step = run->steps; step < run->steps + run->step_count; step++) {
        pt_joined_follow(step->joined);
        pt_original_follow(step->kept_input);
        if (!pt_step_make_plan(step, error) ||
            (step->plan->joins_channels && !pt_step_join_channels(step, error)) ||
            (step->plan->reads_original && !pt_step_find_original(step, error)))
            return false;
        if (step->upstream)
            work += (double)step->plan->passes * (double)step->upstream->frames;
    }
    /* Making a document takes most of its time after the passes. */
    if (run->step_count &&
        pt_filter_is(run->steps[run->step_count - 1].filter, PT_FILTER_MAKES_DOCUMENT))
        work *= 4;
    if (frame == 0)
        run->work_total = work + (makes_image(run) || !work ? (double)last_source(run)->frames : 0);
    return true;
}

static bool take_queue(pt_run_state *run, uint64_t frame, bool on_host, pt_error **error) {
    if (!plan_steps(run, frame, error))
        return false;
    double start = pt_os_seconds();
    run->queue = on_host && !run->retries_on_device ? pt_queue_open_on(run->context, NULL, error)
                                                    : pt_run_place(run, error);
    run->timing.start_up += pt_os_seconds() - start;
    run->feed.queue = run->queue;
    return run->queue != NULL;
}

static void begin_output(pt_run_state *run, uint64_t index) {
    const pt_source *source = last_source(run);
    const pt_provenance *provenance = &source->provenance;
    pt_frame *frame = &run->frame;
    pt_error **error = &run->queue->error;
    if (*error || (run->begun && !run->begins_again))
        return;
    *frame = (pt_frame){sizeof *frame,
                        source->format,
                        .index = index,
                        .count = source->frames,
                        .shrink = 1,
                        .meaning = provenance->has_meaning ? &provenance->meaning : NULL,
                        .origin = run->has_input ? provenance->origin : 0,
                        .to_input = provenance->to_input};
    bool unchanged = true;
    for (const pt_step *step = run->steps; step < run->steps + run->step_count; step++) {
        unchanged = unchanged && step->plan->flags & PT_FRAME_UNCHANGED;
        bool folded = !step->upstream || pt_filter_is(step->filter, PT_FILTER_FOLDS);
        if (folded) /* one image of a volume's slices is no volume */
            frame->flags &= ~(uint32_t)PT_FRAME_VOLUME;
        frame->flags |= step->plan->flags | (folded ? PT_FRAME_FOLDED : 0);
        frame->shrink = pt_times(frame->shrink, step->plan->shrink);
    }
    frame->flags = unchanged ? frame->flags | PT_FRAME_UNCHANGED
                             : frame->flags & ~(uint32_t)PT_FRAME_UNCHANGED;
    run->rows_written = 0;
    double start = pt_os_seconds();
    run->begun =
        !run->output.begin ||
        pt_callback_result(run->output.begin(run->output.user, frame, error), "begin", error);
    run->timing.encode += pt_os_seconds() - start;
    if (frame->pixels && !frame->pitch)
        frame->pitch = pt_format_row_bytes(&frame->format);
}

static void attempt_frame(pt_run_state *run, uint64_t frame) {
    pt_source *source = last_source(run);
    source->open(source, frame);
    pt_run_check_requirements(run, source, frame);
    if (!run->step_count)
        source->band_rows = pt_run_band_rows(run, &source->format);
    if (makes_image(run)) {
        begin_output(run, frame);
        if (!run->queue->error)
            pt_run_drain(run, source);
    }
    pt_queue_finish(run->queue, NULL);
}

static bool end_frame(pt_run_state *run, pt_error **error) {
    double start = pt_os_seconds();
    if (run->begun && run->output.end &&
        !pt_callback_result(run->output.end(run->output.user, error), "end", error))
        return false;
    run->begun = false;
    pt_feed *feed = &run->feed;
    pt_timing timing = run->timing;
    timing.encode += pt_os_seconds() - start;
    pt_feed_close(feed);
    if (!run->observer.timing)
        return true;
    timing.frame = last_source(run)->provenance.origin;
    timing.device = run->queue->device ? run->queue->device->name : "cpu";
    timing.start_up += run->queue->build_seconds;
    timing.decode = feed->decode_seconds;
    timing.transfer += feed->transfer_seconds;
    timing.compute = run->compute_seconds;
    run->observer.timing(run->observer.user, &timing);
    run->timing = (pt_timing){.size = sizeof timing, .steps = timing.steps};
    run->queue->build_seconds = feed->decode_seconds = feed->transfer_seconds = 0;
    memset(run->compute_seconds, 0, run->step_count * sizeof *run->compute_seconds);
    return true;
}

static bool run_frames(pt_run_state *run, pt_queue **shown, pt_error **error) {
    bool on_host = false;
    for (uint64_t frame = 0; frame == 0 || frame < last_source(run)->frames;) {
        if (!run->queue && !take_queue(run, frame, on_host, error))
            return false;
        if (shown)
            *shown = run->queue;
        attempt_frame(run, frame);
        on_host = pt_run_may_fall_back(run);
        if (!on_host && run->queue->error)
            return pt_queue_finish(run->queue, error);
        if (!on_host && !end_frame(run, error))
            return false;
        frame += !on_host;
        if (on_host || !is_one_piece(run))
            leave_queue(run);
    }
    if (run->observer.progress)
        run->observer.progress(run->observer.user, 1);
    return true;
}

static bool check_ends(const pt_run_state *run, const pt_chain *chain, const pt_output *output,
                       pt_error **error) {
    const pt_input *input = &run->feed.input;
    if (run->has_input && (!input->open || !input->frames))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "this chain needs an input, with its size, `open` and at least one frame");
    if (output && chain->length &&
        !pt_filter_is(chain->filters[chain->length - 1], PT_FILTER_MAKES_IMAGE))
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s makes a table, not an image",
                       chain->filters[chain->length - 1]->descriptor->name);
    return true;
}

/* A job gives these options to its readers instead. */
static bool apply_reading_options(pt_run_state *run, const pt_chain *chain, pt_error **error) {
    if (!chain->settings || !run->has_input)
        return true;
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_READING); *option; option++) {
        const char *key = (*option)->key, *text = pt_chain_get(chain, key);
        pt_value value;
        if (!text || !pt_value_parse(*option, text, &value, NULL))
            continue;
        if ((*option)->flags & PT_PARAM_NODATA) {
            run->feed.overrides_nodata = true;
            run->feed.nodata = value;
        } else if (strcmp(key, "page") != 0) {
            return pt_fail(
                error, PT_ERROR_ARGUMENT,
                "{{%s}} is for a file; set it on the reader, or give the image a meaning", key);
        } else if (!pt_feed_choose(&run->feed, (uint64_t)value.whole, error)) {
            return false;
        }
    }
    return true;
}

static bool run_stages(pt_run_state *run, const pt_stages *stages, pt_queue **queue,
                       pt_error **error) {
    pt_source *upstream = run->has_input ? &run->feed.source : NULL;
    for (size_t i = 0; i < stages->count; i++) {
        pt_step_init(&run->steps[i], run, &stages->list[i], upstream);
        upstream = &run->steps[i].source;
    }
    run->context->runs++;
    bool done = run_frames(run, queue, error);
    leave_queue(run);
    run->context->runs--;
    for (size_t i = 0; i < stages->count; i++) {
        pt_free(run->steps[i].reported.complete);
        pt_free(run->steps[i].kept_input);
        pt_free(run->steps[i].joined);
    }
    return done;
}

bool pt_run_showing_queue(pt_context *context, const pt_chain *chain, const pt_input *input,
                          const pt_output *output, const pt_observer *observer, pt_queue **queue,
                          pt_error **error) {
    pt_run_state run = {
        .context = context,
        .has_input = !chain->length || !pt_filter_is(chain->filters[0], PT_FILTER_GENERATES),
        .begins_again = queue != NULL,
        .timing = {.size = sizeof run.timing, .steps = (uint32_t)chain->length},
    };
    pt_adopt(&run.output, sizeof run.output, output);
    pt_adopt(&run.observer, sizeof run.observer, observer);
    pt_host_mode host;
    pt_host_mode_suspend(&host, &run.observer);
    pt_feed_init(&run.feed, context, run.has_input ? input : NULL);
    run.feed.timed = run.observer.timing != NULL;
    pt_stages stages;
    if (pt_chain_expand(chain, &stages, error) && check_ends(&run, chain, output, error) &&
        apply_reading_options(&run, chain, error))
        run.steps = pt_alloc_zeroed(stages.count, sizeof *run.steps + sizeof(double), error);
    bool done = run.steps != NULL;
    if (done) {
        run.step_count = stages.count;
        run.compute_seconds = (double *)(run.steps + stages.count);
        done = run_stages(&run, &stages, queue, error);
    }
    pt_run_forget_requirements(&run);
    pt_feed_destroy(&run.feed);
    pt_free(run.steps);
    pt_stages_clear(&stages);
    pt_host_mode_resume(&host);
    return done;
}

bool pt_run(pt_context *context, const pt_chain *chain, const pt_input *input,
            const pt_output *output, const pt_observer *observer, pt_error **error) {
    return pt_run_showing_queue(context, chain, input, output, observer, NULL, error);
}
