#include "cascade/trained/contrast.h"

#include <pixtally/descriptor.h>
#include <pixtally/host.h>

#include "base/sizes.h"
#include "cascade/trained/device.h"
#include "primitives/threshold/classes.h"

/* One pixel in this many, at either end of the histogram, may be an outlier. */
#define PIXELS_AN_OUTLIER 500
/* In noises: classes this far apart are not the two halves of the background. */
#define CLEAR_CONTRAST 4

/* Whether each channel is first copied out as floats. */
static bool copies_channels(const trained_fit *fit) {
    bool reads_bands = false;
    for (uint32_t i = 0; i < fit->model->source_count; i++)
        reads_bands |= fit->sources[i].channel < TRAINED_LUMA;
    return reads_bands || !(PT_TYPES_COMMON & PT_TYPE_BIT(fit->format.type)) ||
           (fit->format.color != PT_GRAY && fit->format.color != PT_RGB);
}

static pt_format counted_format(const trained_fit *fit) {
    return copies_channels(fit) ? pt_format_make(fit->format.width, fit->format.height, 1, PT_F32)
                                : fit->format;
}

uint32_t trained_contrast_passes(const trained_fit *fit) {
    pt_format format = counted_format(fit);
    return pt_threshold_passes(&format);
}

void trained_contrast_open(trained_contrast *contrast, pt_queue *queue, const trained_fit *fit,
                           const pt_meaning *meaning) {
    *contrast = (trained_contrast){.queue = queue, .fit = fit};
    pt_format format = counted_format(fit);
    for (uint32_t i = 0; i < fit->model->source_count; i++)
        if (trained_has_histogram(fit->sources[i].channel))
            contrast->thresholds[i] =
                pt_threshold_new(queue, &format, copies_channels(fit) ? NULL : meaning);
}

typedef struct copy_job {
    const trained_fit *fit;
    uint32_t channel;
    const pt_band *from, *to;
} copy_job;

static void copy_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const copy_job *job = user;
    for (uint64_t y = job->from->top + first; y < job->from->top + end; y++)
        trained_read_amounts(job->fit->input, job->channel, pt_band_row(job->from, y),
                             job->fit->format.width, pt_band_row(job->to, y));
}

static void add_copy(const trained_contrast *contrast, uint32_t source, const pt_band *band) {
    pt_queue *queue = contrast->queue;
    pt_format format = counted_format(contrast->fit);
    pt_band copy = pt_band_new(queue, &format, band->top, band->rows);
    copy_job job = {contrast->fit, contrast->fit->sources[source].channel, band, &copy};
    if (pt_queue_device(queue))
        trained_device_amounts(queue, contrast->fit, job.channel, band, &copy);
    else if (!pt_queue_failed(queue))
        pt_parallel_ranges(pt_queue_context(queue), band->rows,
                           pt_format_row_bytes(&band->format) + copy.pitch, copy_rows, &job);
    pt_threshold_add(contrast->thresholds[source], &copy, NULL);
    pt_buffer_free(queue, &copy.buffer);
}

void trained_contrast_add(trained_contrast *contrast, const pt_band *band) {
    for (uint32_t i = 0; i < TRAINED_MAX_CHANNELS; i++)
        if (contrast->thresholds[i] && copies_channels(contrast->fit))
            add_copy(contrast, i, band);
        else if (contrast->thresholds[i])
            pt_threshold_add(contrast->thresholds[i], band, NULL);
}

/* A few hot pixels or a speck of bright dust would be Otsu's light class, and leave the objects in
 * the dark one. So if the image has two classes without its outliers too, those are taken. */
static void leave_out_outliers(const pt_threshold *threshold, trained_classes *classes) {
    const pt_luma_classes *found = pt_threshold_classes(threshold);
    uint64_t few = found->pixels / PIXELS_AN_OUTLIER;
    uint32_t first = 0, end = found->bins;
    for (uint64_t below = 0; (below += found->counts[first]) <= few;)
        first++;
    for (uint64_t above = 0; (above += found->counts[end - 1]) <= few;)
        end--;
    pt_bin_class all = pt_bin_class_of(found->counts, first, end);
    if (all.levels < 2)
        return;
    uint32_t cut = pt_otsu_bin(found->counts, &all);
    pt_bin_class dark = pt_bin_class_of(found->counts, first, cut + 1);
    pt_bin_class light = pt_bin_class_of(found->counts, cut + 1, end);
    double lowest = pt_threshold_bin_top(threshold, first);
    double width = (pt_threshold_bin_top(threshold, end - 1) - lowest) / (end - 1 - first);
    double within = (dark.variance * (double)dark.pixels + light.variance * (double)light.pixels) /
                    (double)all.pixels;
    /* Outliers swell the noise between neighbours, but not the spread within the classes. */
    double noise = fmin(classes->noise, sqrt(within) * width);
    if ((light.mean - dark.mean) * width < CLEAR_CONTRAST * fmax(noise, all.step * width))
        return;
    *classes = (trained_classes){lowest + (dark.mean - first) * width,
                                 lowest + (light.mean - first) * width, noise,
                                 (double)light.pixels / (double)all.pixels, true};
}

bool trained_contrast_end_pass(trained_contrast *contrast) {
    bool is_done = true;
    for (uint32_t i = 0; i < TRAINED_MAX_CHANNELS; i++) {
        pt_threshold *threshold = contrast->thresholds[i];
        if (!threshold)
            continue;
        if (!pt_threshold_end_pass(threshold)) {
            is_done = false;
            continue;
        }
        const pt_luma_classes *found = pt_threshold_classes(threshold);
        contrast->classes[i] = (trained_classes){
            found->dark_mean, found->light_mean, found->noise,
            (double)found->light_pixels / (double)pt_max(found->pixels, 1), found->has_objects};
        if (found->pixels && found->counts)
            leave_out_outliers(threshold, &contrast->classes[i]);
        pt_threshold_free(&contrast->thresholds[i]);
    }
    return is_done && !pt_queue_failed(contrast->queue);
}

void trained_contrast_close(trained_contrast *contrast) {
    for (uint32_t i = 0; i < TRAINED_MAX_CHANNELS; i++)
        pt_threshold_free(&contrast->thresholds[i]);
}
