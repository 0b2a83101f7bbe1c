/* What a filter may ask of its step. */
#include "engine/run.h"

const pt_filter *pt_step_filter(const pt_step *step) {
    return step->filter;
}

pt_queue *pt_step_queue(const pt_step *step) {
    return step->run->queue;
}

pt_error **pt_step_error(const pt_step *step) {
    return &step->run->queue->error;
}

void *pt_step_state(const pt_step *step) {
    return step->state;
}

const pt_format *pt_step_input(const pt_step *step) {
    return step->upstream ? &step->input : NULL;
}

const pt_plan *pt_step_plan(const pt_step *step) {
    return step->plan;
}

uint32_t pt_step_pass(const pt_step *step) {
    return step->pass;
}

void pt_step_end_passes(pt_step *step) {
    step->passes = step->is_beginning ? 0 : step->pass + 1;
}

uint64_t pt_step_frame(const pt_step *step) {
    return step->frame;
}

uint64_t pt_step_frames(const pt_step *step) {
    if (!step->spans)
        return step->plan->fold;
    return step->upstream ? step->upstream->frames : step->source.frames;
}

const char *pt_step_input_name(const pt_step *step, uint64_t *page) {
    *page = step->source.provenance.page;
    return step->source.provenance.file;
}

uint64_t pt_step_input_revision(const pt_step *step) {
    const pt_feed *feed = &step->run->feed;
    return step->upstream == &feed->source ? feed->frame.revision : 0;
}

pt_buffer *pt_step_buffer(pt_step *step, size_t bytes) {
    pt_queue *queue = step->run->queue;
    pt_buffer **buffers =
        pt_resize(step->buffers, step->buffer_count + 1, sizeof(void *), &queue->error);
    if (!buffers)
        return NULL;
    step->buffers = buffers;
    pt_buffer *buffer = buffers[step->buffer_count++] = pt_buffer_new(queue, bytes);
    pt_buffer_zero(queue, buffer, 0, bytes);
    return buffer;
}
