#include "scans/page/page.h"

#include <pixtally/host.h>

#include "base/sizes.h"

enum {
    FEW_PIXELS = 250000, /* a smaller image is its own thumbnail */
    /* Each radius is at least so many pixels, and at least this part of the page's mean side. */
    TRIAL_PIXELS = 20,
    TRIAL_PART = 40,
    LEAST_PIXELS = 8,
    LEAST_PART = 150,
    LONGEST_RUN = 255,
    LINES_APART = 3, /* in which runs are measured */
};

#define STROKES_A_RADIUS 1.5
/* Blank paper has no marks deeper than this share of its level. */
#define BLANK_INK 0.08
/* As a share of the ink's depth, the rim of a stain, a picture or a border. */
#define LEAST_STEP 0.1

uint32_t scan_page_shift(const pt_format *format) {
    bool is_small = format->width * format->height < FEW_PIXELS;
    return is_small ? 0 : (uint32_t)pt_max(pt_cells_shift(format, SCAN_MOST_CELLS), 1);
}

/* Weighting each depth by its square lets a few marks outweigh the paper's grain. */
double scan_usual_depth(pt_plane depths) {
    double squares = 0, cubes = 0;
    for (size_t i = 0, size = pt_plane_size(depths); i < size; i++) {
        double depth = depths.values[i];
        squares += depth * depth;
        cubes += depth * depth * depth;
    }
    return squares > 0 ? cubes / squares : 0;
}

/* The median length of the runs above a threshold, on which a few large stains have no effect. */
static double median_run(pt_plane depths, double threshold, bool runs_down) {
    size_t lines = runs_down ? depths.width : depths.height, stride = runs_down ? depths.width : 1;
    size_t cells = runs_down ? depths.height : depths.width;
    uint32_t counts[LONGEST_RUN + 1] = {0}, runs = 0, length = 0;
    for (size_t line = 0; depths.values && line < lines; line += LINES_APART) {
        const float *depth = depths.values + line * (runs_down ? 1 : depths.width);
        for (size_t i = 0; i <= cells; i++)
            if (i < cells && depth[i * stride] > threshold) {
                length++;
            } else if (length) {
                counts[pt_min(length, LONGEST_RUN)]++;
                runs++;
                length = 0;
            }
    }
    double wanted = runs / 2.0;
    for (; counts[length] < wanted; length++)
        wanted -= counts[length];
    return runs ? length - 0.5 + wanted / counts[length] : 0;
}

static double usual_width(pt_plane depths, double threshold) {
    return fmin(median_run(depths, threshold, false), median_run(depths, threshold, true));
}

static double least_radius(pt_plane plane, uint32_t shift, double pixels, double part) {
    return fmax(pixels / (1 << shift), sqrt((double)pt_plane_size(plane)) / part);
}

bool scan_page_measure(scan_page *page, pt_plane luma, uint32_t shift, size_t radius,
                       pt_error **error) {
    double trial = ceil(least_radius(luma, shift, TRIAL_PIXELS, TRIAL_PART));
    pt_plane depths = pt_plane_filtered(luma, PT_PLANE_CLOSING, (size_t)trial, error);
    for (size_t i = 0, size = pt_plane_size(depths); i < size; i++)
        depths.values[i] -= luma.values[i];
    *page = (scan_page){luma, .ink = scan_usual_depth(depths)};
    /* The closing rides on the peaks of the grain, whose troughs are over twice as deep as that. */
    double grain = fmin(2.5 * pt_plane_quantile(depths, NULL, 0.1), 2 * page->ink);
    page->grain = fmax(grain, 0.2 * page->ink);
    /* If the deepest marks are stains, the writing shows only among the faint ones. */
    page->stroke = fmin(usual_width(depths, 0.6 * page->ink), 2 * usual_width(depths, page->grain));
    pt_free(depths.values);
    double suited = fmax(least_radius(luma, shift, LEAST_PIXELS, LEAST_PART),
                         STROKES_A_RADIUS * fmin(page->stroke, trial));
    page->radius = radius ? radius : (size_t)pt_max((uint64_t)rint(suited), 1);
    page->background = pt_plane_filtered(luma, PT_PLANE_CLOSING, page->radius, error);
    page->paper = pt_plane_quantile(page->background, NULL, 0.75);
    return !*error;
}

static size_t blur_radius(const scan_page *page) {
    return 2 * page->radius;
}

/* Positive away from the edges of anything wider than a mark. */
static pt_plane find_even_ground(const scan_page *page, pt_error **error) {
    pt_plane wide = pt_plane_filtered(page->background, PT_PLANE_OPENING, page->radius, error);
    pt_plane even = pt_plane_filtered(wide, PT_PLANE_BLUR, blur_radius(page), error);
    float step = (float)(LEAST_STEP * page->ink);
    for (size_t i = 0, size = pt_plane_size(even); i < size; i++)
        even.values[i] = step - fabsf(even.values[i] - wide.values[i]);
    pt_free(wide.values);
    pt_plane_apply(&even, PT_PLANE_LEAST, 1, error);
    return even;
}

bool scan_page_is_blank(const scan_page *page) {
    return page->ink < BLANK_INK * page->paper;
}

double scan_page_skewness(const scan_page *page, pt_error **error) {
    pt_plane even = find_even_ground(page, error);
    pt_plane around = pt_plane_filtered(page->luma, PT_PLANE_BLUR, blur_radius(page), error);
    double count = 0, squares = 0, cubes = 0;
    for (size_t i = 0, size = pt_plane_size(even); around.values && i < size; i++) {
        double detail = even.values[i] > 0 ? (double)page->luma.values[i] - around.values[i] : 0;
        count += even.values[i] > 0;
        squares += detail * detail;
        cubes += detail * detail * detail;
    }
    pt_free(even.values);
    pt_free(around.values);
    return squares > 0 ? cubes / squares * sqrt(count / squares) : 0;
}

void scan_page_clear(scan_page *page) {
    pt_free(page->luma.values);
    pt_free(page->background.values);
    *page = (scan_page){0};
}
