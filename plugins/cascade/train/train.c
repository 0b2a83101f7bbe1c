/* The train filter. Its first pass reads the strokes and finds each image's contrast. Its second
 * measures the features of the pixels that were drawn, and the trees are grown from those alone. */
#include <pixtally/plugin.h>

#include "base/meaning.h"
#include "base/sizes.h"
#include "cascade/train/candidates.h"
#include "cascade/train/learn.h"
#include "cascade/trained/contrast.h"
#include "cascade/trained/device.h"

#include <inttypes.h>

/* An image's contrast is taken to be at least this share of the faintest that was trained on. It is
 * counted in noises, and noise alone has 1.6. */
#define LEAST_CONTRAST_SHARE 0.7
#define LEAST_CONTRAST_LOWEST 2.0
#define LEAST_CONTRAST_HIGHEST 6.0
/* Classes that are fewer noises apart are the two halves of one. */
#define LEAST_CLASSES 2.5

/* About a channel, over the images that have something to find. */
typedef struct channel_summary {
    double faintest; /* contrast, in noises */
    bool has_classes;
    double dark, light, light_share; /* sums; the first two are of shares of white */
} channel_summary;

typedef struct train_state {
    trained_model model;
    pt_format kind; /* of the images so far: their colour, and their channels besides alpha */
    train_frame *frames;
    train_draw draws[2];
    bool has_masks; /* strokes without transparency */
    train_samples samples;
    trained_accuracy held_out;
    pt_store *image; /* the current frame, if it has strokes */

    channel_summary channels[TRAINED_MAX_CHANNELS];
    uint32_t summed_images;
} train_state;

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    (void)filter;
    if (input->channels - input->alpha > TRAINED_MAX_CHANNELS)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "it takes up to %d channels besides alpha, not %u; pick some with select",
                       TRAINED_MAX_CHANNELS, input->channels - input->alpha);
    plan->joins_channels = pt_meaning_channel_pages(plan->input_meaning) > 1;
    if (plan->joins_channels && input->channels > 1)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "the pages of this stack's channels have several bands each; put select "
                       "or gray before train");
    plan->passes = 2;
    plan->needs = trained_device_needs(input);
    /* A device would only count the histograms. */
    plan->cpu_seconds = plan->gpu_seconds = 1e-9 * (double)input->width * (double)input->height;
    return true;
}

static void begin(pt_step *step) {
    train_state *state = pt_step_state(step);
    state->frames = pt_alloc_zeroed(pt_step_frames(step), sizeof(train_frame), pt_step_error(step));
    for (size_t i = 0; i < TRAINED_MAX_CHANNELS; i++)
        state->channels[i].faintest = INFINITY;
}

static const char *kind_name(const pt_format *kind) {
    return kind->channels == 1 ? "grey" : kind->color == PT_RGB ? "RGB" : "bands";
}

/* Grey and RGB images together give a model of luma. */
static bool join_kind(pt_step *step, train_state *state) {
    const pt_format *input = pt_step_input(step), *before = &state->kind;
    pt_format kind = {.channels = input->channels - input->alpha, .color = input->color};
    bool has_luma = kind.color == PT_RGB || kind.channels == 1;
    bool had_luma = before->color == PT_RGB || before->channels == 1;
    if (before->channels &&
        (has_luma != had_luma || (!has_luma && kind.channels != before->channels)))
        return pt_fail(pt_step_error(step), PT_ERROR_DATA,
                       "its channels (%u, %s) are unlike those of the images before it (%u, %s)",
                       kind.channels, kind_name(&kind), before->channels, kind_name(before));
    if (before->channels != 1)
        state->kind = kind;
    train_choose_sources(&state->model, state->kind.color, state->kind.channels);
    return true;
}

static void summarize(train_state *state, const train_frame *frame, double white) {
    state->summed_images++;
    for (uint32_t i = 0; i < state->model.source_count; i++) {
        const trained_classes *classes = &frame->classes[i];
        channel_summary *channel = &state->channels[i];
        double contrast = classes->light_mean - classes->dark_mean;
        channel->faintest = fmin(channel->faintest, contrast > 0 ? contrast / classes->noise : 0);
        channel->has_classes |= classes->has_objects && contrast > LEAST_CLASSES * classes->noise;
        channel->dark += classes->dark_mean / white;
        channel->light += classes->light_mean / white;
        channel->light_share += classes->light_share;
    }
}

/* Where no image has two classes, as among textures, Otsu's means follow what is in the picture and
 * not its exposure. Such a channel gets one scale for all images. */
static void settle_source(trained_plane *plane, const channel_summary *channel, uint32_t images) {
    double least = fmin(LEAST_CONTRAST_SHARE * channel->faintest, LEAST_CONTRAST_HIGHEST);
    plane->light_background = 2 * channel->light_share > images;
    if (!channel->has_classes) {
        plane->dark = channel->dark / images;
        plane->light = channel->light / images;
    } else if (least >= LEAST_CONTRAST_LOWEST) {
        plane->least_contrast = rint(least * 10) / 10;
    }
}

static void find_contrast(pt_step *step, const trained_fit *fit, pt_store *image,
                          train_frame *frame) {
    pt_queue *queue = pt_step_queue(step);
    const pt_format *format = &fit->format;
    uint64_t rows =
        pt_divide_up(pt_context_band_bytes(pt_queue_context(queue)), pt_format_row_bytes(format));
    trained_contrast contrast;
    trained_contrast_open(&contrast, queue, fit, pt_step_plan(step)->input_meaning);
    do {
        for (uint64_t top = 0; top < format->height && pt_step_continue(step); top += rows) {
            pt_band band = pt_band_new(queue, format, top, pt_min(rows, format->height - top));
            pt_store_get_band(image, queue, &band);
            trained_contrast_add(&contrast, &band);
            pt_buffer_free(queue, &band.buffer);
        }
    } while (!trained_contrast_end_pass(&contrast) && !pt_queue_failed(queue));
    memcpy(frame->classes, contrast.classes, sizeof frame->classes);
    trained_contrast_close(&contrast);
}

static void read_frame(pt_step *step, train_state *state, train_frame *frame) {
    uint64_t dark = state->draws[TRAIN_DARK].offered, light = state->draws[TRAIN_LIGHT].offered;
    bool labels_all;
    if (!train_read_strokes(step, state->draws, &labels_all))
        return;
    state->has_masks |= labels_all;
    bool has_light = state->draws[TRAIN_LIGHT].offered > light;
    if (!has_light && state->draws[TRAIN_DARK].offered == dark)
        return;
    trained_fit fit;
    if (!join_kind(step, state) ||
        !trained_fit_open(&fit, &state->model, pt_step_input(step),
                          pt_step_plan(step)->input_meaning, pt_step_error(step)))
        return;
    frame->width = fit.format.width;
    frame->height = fit.format.height;
    find_contrast(step, &fit, state->image, frame);
    if (has_light)
        summarize(state, frame, fit.white);
}

static void measure_frame(pt_step *step, train_state *state, const train_frame *frame) {
    trained_fit fit;
    if (!trained_fit_open(&fit, &state->model, pt_step_input(step),
                          pt_step_plan(step)->input_meaning, pt_step_error(step)))
        return;
    trained_fit_scale(&fit, frame->classes);
    train_samples_measure(&state->samples, step, &fit, state->image);
}

static void accumulate(pt_step *step, const pt_band *band) {
    train_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    train_frame *frame = &state->frames[pt_step_frames(step) > 1 ? pt_step_frame(step) : 0];
    if (pt_step_pass(step) && !frame->width)
        return;
    if (!band->top)
        state->image = pt_store_new(
            pt_queue_context(queue),
            pt_times(pt_format_row_bytes(&band->format), band->format.height), pt_step_error(step));
    pt_store_put_band(state->image, queue, band);
    if (band->top + band->rows < band->format.height || pt_queue_failed(queue))
        return;
    if (pt_step_pass(step))
        measure_frame(step, state, frame);
    else
        read_frame(step, state, frame);
    pt_store_free(&state->image);
}

static bool check_labels(pt_step *step, uint64_t dark, uint64_t light, const char *where) {
    if (!dark && !light)
        return pt_fail(pt_step_error(step), PT_ERROR_DATA,
                       "there are no strokes%s; paint white on what to find, and black on what to "
                       "leave",
                       where);
    return (dark && light) || pt_fail(pt_step_error(step), PT_ERROR_DATA,
                                      "the strokes%s are of one class only, all %s; paint %s too",
                                      where, dark ? "dark" : "light",
                                      dark ? "white on what to find" : "black on what to leave");
}

static void prepare_samples(pt_step *step, train_state *state) {
    if (!check_labels(step, state->draws[TRAIN_DARK].count, state->draws[TRAIN_LIGHT].count, ""))
        return;
    trained_model *model = &state->model;
    for (uint32_t i = 0; i < model->source_count; i++)
        settle_source(&model->planes[i], &state->channels[i], state->summed_images);
    train_add_candidates(model);
    train_samples_open(&state->samples, state->draws, state->frames, (uint32_t)pt_step_frames(step),
                       model->feature_count, pt_step_error(step));
}

static void finalize(pt_step *step) {
    train_state *state = pt_step_state(step);
    if (!pt_step_pass(step)) {
        prepare_samples(step, state);
        return;
    }
    train_samples *samples = &state->samples;
    uint64_t present[TRAIN_UNLABELLED + 1] = {0};
    for (size_t i = 0; i < samples->count; i++)
        present[samples->pixels[i].label] += samples->present[i];
    if (check_labels(step, present[TRAIN_DARK], present[TRAIN_LIGHT],
                     " outside no-data and transparent pixels") &&
        train_samples_scale(samples, pt_queue_context(pt_step_queue(step)), &state->model,
                            pt_step_error(step)))
        train_learn(step, samples, &state->model, &state->held_out);
}

static void finish(pt_step *step) {
    const train_state *state = pt_step_state(step);
    const trained_accuracy *held_out = &state->held_out;
    if (state->has_masks)
        pt_step_note(step, "the strokes have no transparency, so they label every pixel as a mask");
    if (held_out->pixels)
        pt_step_note(step,
                     "accuracy on held-out strokes: %.1f%% of %" PRIu64
                     " pixels (light %.1f%%, dark %.1f%%)",
                     100 * held_out->all, held_out->pixels, 100 * held_out->light,
                     100 * held_out->dark);
    else
        pt_step_note(step, "the accuracy is unknown, as there are too few strokes to hold any out");
    char *json = trained_model_write(&state->model, held_out, pt_step_error(step));
    if (json)
        pt_step_document(step, json, strlen(json));
    pt_free(json);
}

static void end(pt_step *step) {
    train_state *state = pt_step_state(step);
    pt_store_free(&state->image);
    train_samples_close(&state->samples);
    pt_free(state->draws[TRAIN_DARK].pixels);
    pt_free(state->draws[TRAIN_LIGHT].pixels);
    pt_free(state->frames);
}

static const pt_param strokes_param = {
    .size = sizeof(pt_param),
    .key = "strokes",
    .title = "Strokes",
    .help = "An image of the same size: light on what to find, dark on what to leave, and "
            "transparent elsewhere.",
    .placeholder = "FILE",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_REQUIRED | PT_PARAM_OVERLAYS,
};

const pt_descriptor pt_builtin_train = {
    .size = sizeof(pt_descriptor),
    .name = "train",
    .title = "Train a Cascade",
    .summary = "Learn a model for cascade from a few strokes",
    .help = "All inputs and their strokes give one JSON model, which is the same on every machine. "
            "A plain mask will do for strokes. It also reports its accuracy on strokes that it "
            "held out.",
    .params = (const pt_param *const[]){&strokes_param, NULL},
    .flags = PT_FILTER_FOLDS | PT_FILTER_MAKES_DOCUMENT | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(train_state),
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .finish = finish,
    .end = end,
};
