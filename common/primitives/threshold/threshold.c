#include "primitives/threshold/threshold.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/histogram/histogram.h"
#include "primitives/threshold/classes.h"
#include "primitives/threshold/neighbours.h"

/* About as many pixels, in evenly spread rows, are enough to tell the noise. */
#define NOISE_PIXELS ((uint64_t)1 << 19)
/* Noise this many deviations out comes in lone pixels, and not in streaks. */
#define STREAK_DEVIATIONS 4
#define SMOOTH_STREAK_DEVIATIONS 6 /* where neighbours share their noise */
#define LEAST_STREAKS 3
#define PIXELS_A_CHANCE_STREAK 10000000
/* As shares of white. */
#define PAPER_DARKEST 0.55
#define PAPER_LIGHTEST 1.05
#define GRAIN_CONTRAST 0.05
#define ROUNDING_CONTRAST 0.012 /* three levels of 8 bits, which make no smooth hump */
/* The share of the variance between the classes: 0.64 for a bell, and 0.75 for a slope. */
#define ONE_HUMP 0.8

typedef enum stage { FINDS_RANGE, COUNTS_LEVELS, SEEKS_STREAKS, IS_DONE } stage;

struct pt_threshold {
    pt_queue *queue;
    stage stage;
    pt_histogram_options options;
    pt_tones tones;
    pt_buffer *range;
    pt_histogram *histogram;
    pt_neighbours neighbours;
    uint64_t *counts;
    pt_bin_class all;
    pt_luma_classes classes;
    uint32_t mean_side;
    double paper_white;
};

uint32_t pt_threshold_passes(const pt_format *format) {
    return format->type == PT_F32 ? 3 : 2;
}

static void start_counting(pt_threshold *self) {
    const pt_format *format = &self->tones.format;
    self->stage = COUNTS_LEVELS;
    self->histogram = pt_histogram_new(self->queue, format, &self->options);
    if (!self->histogram)
        return;
    self->tones = self->histogram->tones;
    /* An odd stride meets both rows of a sensor's mosaic. */
    self->neighbours = (pt_neighbours){.tones = &self->tones,
                                       .stride = format->width * format->height / NOISE_PIXELS | 1};
}

pt_threshold *pt_threshold_new(pt_queue *queue, const pt_format *format,
                               const pt_meaning *meaning) {
    pt_threshold *self =
        pt_queue_failed(queue) ? NULL : pt_alloc_zeroed(1, sizeof *self, pt_queue_error(queue));
    if (!self)
        return NULL;
    self->queue = queue;
    self->mean_side = 1;
    self->options = (pt_histogram_options){
        .size = sizeof self->options,
        .planes = PT_PLANES_LUMA,
        .bins = format->type == PT_F32 ? PT_MAX_BINS : 0,
        .high = 1,
        .clamp = true,
        .has_nodata = meaning && meaning->flags & PT_MEANING_NODATA,
        .nodata = meaning ? meaning->nodata : 0,
    };
    self->tones = pt_tones_make(queue, format, &self->options);
    if (format->type == PT_F32) {
        self->range = pt_buffer_new(queue, PT_RANGE_BYTES);
        pt_buffer_zero(queue, self->range, 0, PT_RANGE_BYTES);
    } else {
        start_counting(self);
    }
    if (pt_queue_failed(queue))
        pt_threshold_free(&self);
    return self;
}

void pt_threshold_free(pt_threshold **threshold) {
    pt_threshold *self = *threshold;
    if (!self)
        return;
    pt_buffer_free(self->queue, &self->range);
    pt_buffer_free(self->queue, &self->neighbours.totals);
    pt_histogram_free(&self->histogram);
    pt_free(self->counts);
    pt_free(self);
    *threshold = NULL;
}

void pt_threshold_expect_means(pt_threshold *self, uint32_t side) {
    if (self)
        self->mean_side = side;
}

void pt_threshold_expect_paper(pt_threshold *self, double white) {
    if (self)
        self->paper_white = white;
}

void pt_threshold_add(pt_threshold *self, const pt_band *band, const pt_band *mask) {
    if (!self || self->stage == IS_DONE || pt_queue_failed(self->queue))
        return;
    if (self->stage == FINDS_RANGE) {
        pt_range_add(&self->tones, band, mask, self->range);
        return;
    }
    if (self->stage == COUNTS_LEVELS)
        pt_histogram_add(self->histogram, band, mask);
    pt_neighbours_add(&self->neighbours, band, mask);
}

static double bin_width(const pt_threshold *self) {
    const pt_histogram_options *options = &self->options;
    return options->bins ? (options->high - options->low) / options->bins : 1;
}

/* The level in the middle of a bin, which need not be a whole one. */
static double level_at(const pt_threshold *self, double bin) {
    if (!self->options.bins)
        return bin + self->tones.rule.lowest;
    return fmin(self->options.low + (bin + 0.5) * bin_width(self), self->classes.greatest);
}

double pt_threshold_bin_top(const pt_threshold *self, uint32_t bin) {
    if (!self->options.bins)
        return level_at(self, bin);
    if (bin + 1 >= self->options.bins)
        return self->classes.greatest;
    double edge = pt_tones_edge(&self->options, bin + 1);
    return (float)edge < edge ? (float)edge : nextafterf((float)edge, -INFINITY);
}

static void cut_after(pt_threshold *self, uint32_t bin) {
    pt_luma_classes *classes = &self->classes;
    pt_bin_class light = pt_bin_class_of(self->counts, bin + 1, classes->bins);
    classes->threshold = pt_threshold_bin_top(self, bin);
    classes->dark_mean = level_at(self, pt_bin_class_of(self->counts, 0, bin + 1).mean);
    classes->light_mean = level_at(self, light.mean);
    classes->light_pixels = light.pixels;
}

static void end_range(pt_threshold *self) {
    pt_luma_classes *classes = &self->classes;
    pt_range_read(self->queue, self->range, &classes->least, &classes->greatest);
    self->options.low = classes->least;
    self->options.high = classes->greatest > classes->least
                             ? classes->greatest
                             : classes->least + fmax(1, fabs(classes->least) * 0x1p-10);
    start_counting(self);
}

/* Whether the classes are two halves of one narrow hump near white. */
static bool cuts_paper(const pt_threshold *self) {
    const pt_luma_classes *classes = &self->classes;
    double white = self->paper_white, contrast = classes->light_mean - classes->dark_mean;
    if (classes->dark_mean < PAPER_DARKEST * white || classes->light_mean > PAPER_LIGHTEST * white)
        return false;
    double light = (double)classes->light_pixels / (double)classes->pixels;
    double in_bins = contrast / bin_width(self);
    bool is_one_hump = light * (1 - light) * in_bins * in_bins < ONE_HUMP * self->all.variance;
    /* Writing is the smaller class by far, but so is grain that white has clipped. */
    bool is_balanced = fmin(light, 1 - light) > 0.2;
    double grain = is_balanced ? GRAIN_CONTRAST : GRAIN_CONTRAST / 2;
    return contrast < white * (is_one_hump ? grain : ROUNDING_CONTRAST);
}

static void end_counting(pt_threshold *self) {
    pt_luma_classes *classes = &self->classes;
    uint64_t totals[PT_NEIGHBOUR_TOTALS];
    pt_neighbours_take(&self->neighbours, totals);
    classes->counts = self->counts = pt_histogram_read(self->histogram);
    classes->bins = pt_histogram_bins(self->histogram);
    pt_histogram_shrink(self->histogram);
    self->stage = IS_DONE;
    if (!self->counts)
        return;
    const pt_bin_class all = self->all = pt_bin_class_of(self->counts, 0, classes->bins);
    classes->pixels = all.pixels;
    if (all.pixels && !self->options.bins) {
        classes->least = level_at(self, all.first);
        classes->greatest = level_at(self, all.last);
    }
    if (all.levels < 2) {
        classes->otsu = classes->threshold = classes->greatest;
        classes->dark_mean = classes->light_mean = classes->greatest;
        return;
    }
    double noise = sqrt((double)totals[PT_SQUARED_STEPS] * self->mean_side / 2 /
                        (double)pt_max(totals[PT_PAIRS], 1));
    uint32_t cut = pt_otsu_bin(self->counts, &all);
    cut_after(self, cut);
    classes->otsu = classes->threshold;
    classes->noise = noise * bin_width(self);
    bool cuts_noise = pt_cuts_noise(self->counts, &all, cut, noise, classes->least == 0);
    bool is_paper = cuts_paper(self);
    classes->has_objects = !cuts_noise && !is_paper;
    if (classes->has_objects)
        return;
    bool is_smooth = self->mean_side > 1 || is_paper;
    double reach =
        (is_smooth ? SMOOTH_STREAK_DEVIATIONS : STREAK_DEVIATIONS) * sqrt(all.variance) + all.step;
    reach = is_paper ? fmax(reach, GRAIN_CONTRAST * self->paper_white / bin_width(self)) : reach;
    self->neighbours.stride = 1;
    self->neighbours.dark_below = (int32_t)ceil(all.mean - reach);
    self->neighbours.light_above = (int32_t)(all.mean + reach);
    if (all.first < all.mean - reach || all.last > all.mean + reach)
        self->stage = SEEKS_STREAKS;
}

static void end_streaks(pt_threshold *self) {
    uint64_t totals[PT_NEIGHBOUR_TOTALS];
    pt_neighbours_take(&self->neighbours, totals);
    self->stage = IS_DONE;
    bool are_light = totals[PT_LIGHT_STREAKS] >= totals[PT_DARK_STREAKS];
    uint64_t streaks = totals[are_light ? PT_LIGHT_STREAKS : PT_DARK_STREAKS];
    if (streaks < LEAST_STREAKS + self->all.pixels / PIXELS_A_CHANCE_STREAK)
        return;
    double level = (double)totals[are_light ? PT_LIGHT_LEVELS : PT_DARK_LEVELS] / (double)streaks;
    double halfway = (self->all.mean + level) / 2;
    cut_after(self, (uint32_t)(are_light ? fmax(halfway, self->neighbours.light_above)
                                         : fmin(halfway, self->neighbours.dark_below - 1)));
    self->classes.has_objects = true;
}

bool pt_threshold_end_pass(pt_threshold *self) {
    if (!self || pt_queue_failed(self->queue))
        return false;
    if (self->stage == FINDS_RANGE)
        end_range(self);
    else if (self->stage == COUNTS_LEVELS)
        end_counting(self);
    else if (self->stage == SEEKS_STREAKS)
        end_streaks(self);
    return self->stage == IS_DONE && !pt_queue_failed(self->queue);
}

const pt_luma_classes *pt_threshold_classes(const pt_threshold *self) {
    return &self->classes;
}

const pt_tones *pt_threshold_tones(const pt_threshold *self) {
    return &self->tones;
}
