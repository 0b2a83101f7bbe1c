#include "engine/joined.h"

#include "base/meaning.h"
#include "base/sizes.h"
#include "engine/run.h"

/* Every frame of an input has the same axes, so the upstream always has this one. */
static uint32_t channel_axis(const pt_meaning *meaning) {
    return (uint32_t)pt_meaning_find_axis(meaning, 'C');
}

static void describe(pt_joined *self, const pt_source *channel) {
    pt_source *source = &self->source;
    pt_meaning *meaning = &source->provenance.meaning;
    source->provenance = channel->provenance;
    uint64_t channels = pt_meaning_channel_pages(meaning);
    source->frames = channel->frames / channels;
    source->format = channel->format;
    source->format.channels =
        (uint32_t)pt_min(pt_times(channels, channel->format.channels), UINT32_MAX);
    source->format.color = PT_BANDS;
    source->format.alpha = false;
    pt_meaning_remove_axis(meaning, channel_axis(meaning));
}

void pt_joined_follow(pt_joined *self) {
    if (self)
        describe(self, self->planes.upstream);
}

void pt_joined_close(pt_joined *self) {
    if (self)
        pt_original_close(&self->planes);
}

uint64_t pt_joined_first_page(const pt_joined *self, uint64_t frame) {
    const pt_meaning *meaning = &self->planes.upstream->provenance.meaning;
    uint64_t stride = pt_axis_stride(meaning->axes, meaning->axis_count, channel_axis(meaning));
    return frame / stride * stride * pt_meaning_channel_pages(meaning) + frame % stride;
}

static void open_frame(pt_source *source, uint64_t frame) {
    pt_joined *self = (pt_joined *)source;
    pt_source *planes = &self->planes.source;
    pt_original_follow(&self->planes);
    planes->open(planes, pt_joined_first_page(self, frame));
    if (self->planes.run->queue->error)
        return;
    describe(self, planes);
    source->band_rows = pt_run_band_rows(self->planes.run, &source->format);
}

static void fill(pt_source *source, const pt_band *band) {
    pt_original_interleave(&((pt_joined *)source)->planes, band);
}

bool pt_step_join_channels(pt_step *step, pt_error **error) {
    if (step->joined || pt_meaning_channel_pages(step->plan->input_meaning) == 1)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s asks for channels that are not there",
                       step->filter->descriptor->name);
    step->joined = pt_alloc(1, sizeof(pt_joined), error);
    if (!step->joined)
        return false;
    *step->joined = (pt_joined){{.skips_rows = true, .align = 1, .open = open_frame, .fill = fill},
                                pt_original_of(step->upstream, step->run)};
    step->joined->planes.joins_channels = true;
    step->upstream = &step->joined->source;
    pt_joined_follow(step->joined);
    return pt_format_check(&step->upstream->format, error) && pt_step_make_plan(step, error);
}
