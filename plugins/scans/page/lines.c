/* To sum along tilted rows, each column of the thumbnail is shifted up or down and added. Shifts
 * are in quarters of a cell, with a set of sums for each quarter, so no angle is favoured by the
 * grid. An angle's score is the energy of the sums' slope, taken over about the width of a stroke.
 */
#include "scans/page/lines.h"

#include <pixtally/host.h>
#include <stdlib.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/warp/sine.h"
#include "shared/tone_color.h"

enum {
    PHASES = 4,
    DEGREE = 100, /* angles are whole hundredths */
    LEAST_REACH = 15 * DEGREE,
    MOST_ANGLES = 1024,
    FEWEST_CELLS = 16, /* of a side */
    MOST_BLOCKS = 5,   /* of text side by side; each has at least this part of the ink */
    GUTTER_PART = 200, /* of the width, at least */
};

/* A gutter, which a title may cross, has less than this share of the ink of a column of text. */
#define GUTTER_INK 0.45
/* Where a column crosses fewer strokes than about this, gaps between words line up by chance. */
#define FEWEST_STROKES 15
#define PEAK_TOP 0.85 /* as a share of the best score */

typedef struct search {
    const uint8_t *ink; /* column after column */
    size_t width, height;
    double blur;    /* how far the slope reaches, in cells */
    size_t margin;  /* of the sums, above and below the rows */
    float *scratch; /* for each thread, the sums of each phase and then their slopes */
    /* Blocks of text lie between gutters. One that begins at x moves left by `lean` each row. */
    size_t blocks;
    double gutters[MOST_BLOCKS + 1], lean;
    int first, step;
    float scores[MOST_ANGLES];
} search;

/* Ink is capped, so that a few black marks do not outweigh the writing. */
static uint8_t *columns_of_ink(const scan_page *page, pt_error **error) {
    size_t width = page->luma.width, height = page->luma.height;
    uint8_t *ink = pt_alloc(width, height, error);
    float grain = (float)page->grain, scale = (float)(UINT8_MAX / page->ink);
    const float *background = page->background.values, *luma = page->luma.values;
    for (size_t y = 0; ink && y < height; y++)
        for (size_t x = 0, i = y * width; x < width; x++, i++) {
            float level = (background[i] - grain - luma[i]) * scale;
            ink[x * height + y] = (uint8_t)pt_color_clamp(level, 0, UINT8_MAX);
        }
    return ink;
}

static double cosine_of(int angle) {
    return pt_sine_of_half_turns(angle / (180.0 * DEGREE) + 0.5);
}

static double slope_of(int angle) {
    return pt_sine_of_half_turns(angle / (180.0 * DEGREE)) / cosine_of(angle);
}

static size_t sums_length(const search *self) {
    return self->height + 2 * self->margin;
}

/* The row at which a gutter crosses a column, within the page. */
static size_t crossing(const search *self, size_t gutter, size_t x) {
    double ahead = self->gutters[gutter] - (double)x;
    return (size_t)fmin(fmax(ceil(ahead / self->lean), 0), (double)self->height);
}

PT_INLINE void sum_rows(const search *self, size_t block, double slope, float *sums) {
    for (size_t x = 0; x < self->width; x++) {
        double rise = ((double)x - (double)(self->width - 1) / 2) * slope;
        size_t shift = (size_t)(((double)self->margin - rise) * PHASES + 0.5);
        size_t one = crossing(self, block, x), other = crossing(self, block + 1, x);
        float *restrict to = sums + shift % PHASES * sums_length(self) + shift / PHASES;
        const uint8_t *restrict column = self->ink + x * self->height;
        for (size_t y = pt_min(one, other); y < pt_max(one, other); y++)
            to[y] += (float)column[y];
    }
}

/* The slopes are taken at every other quarter: whole cells would favour some angles. */
PT_INLINE double energy_of_slopes(const search *self, double reach, float *sums) {
    size_t length = sums_length(self), taps = 2 * (size_t)ceil(reach) + 1, count = length - taps;
    float *restrict slopes = sums + PHASES * length;
    double energy = 0;
    for (size_t start = 0; start < PHASES; start += 2) {
        memset(slopes, 0, count * sizeof *slopes);
        for (size_t tap = start; tap < taps * PHASES; tap++) {
            double t = ((double)(tap - start) / PHASES - ceil(reach)) / reach;
            float weight = fabs(t) < 1 ? (float)(t * (1 - t * t) * (1 - t * t)) : 0;
            const float *from = sums + tap % PHASES * length + tap / PHASES;
            for (size_t i = 0; i < count; i++)
                slopes[i] += weight * from[i];
        }
        for (size_t i = 0; i < count; i++)
            energy += (double)slopes[i] * slopes[i];
    }
    return energy;
}

PT_INLINE void score_body(const search *self, int angle, float *sums, float *result) {
    double cosine = cosine_of(angle), energy = 0;
    for (size_t block = 0; block < self->blocks; block++) {
        memset(sums, 0, PHASES * sums_length(self) * sizeof *sums);
        sum_rows(self, block, slope_of(angle), sums);
        energy += energy_of_slopes(self, self->blur / cosine, sums);
    }
    *result = (float)(energy * cosine);
}
PT_VECTORIZE(score, (const search *self, int angle, float *sums, float *result),
             (self, angle, sums, result))

static void score_task(void *user, size_t index, unsigned worker) {
    search *self = user;
    score(self, self->first + (int)index * self->step,
          self->scratch + (size_t)worker * (PHASES + 1) * sums_length(self), &self->scores[index]);
}

/* Scores `steps` angles on either side of `middle`, and returns how many steps away the best is. */
static int try_angles(pt_context *context, search *self, int middle, int step, int steps) {
    self->first = middle - step * steps;
    self->step = step;
    pt_parallel_for(context, 2 * (size_t)steps + 1, score_task, self);
    int best = steps;
    for (int i = 0; i <= 2 * steps; i++)
        best = self->scores[i] > self->scores[best] ? i : best;
    return best - steps;
}

/* The lines of two columns of text, or of two pages, seldom meet exactly. Summed together, they
 * would be sharpest at a false angle that makes them meet. */
static void find_gutters(search *self, int angle, pt_error **error) {
    self->lean = angle ? slope_of(angle) : self->lean;
    size_t reach = (size_t)(fabs(self->lean) * (double)self->height) + 1;
    size_t count = self->width + 2 * reach, total = 0;
    uint64_t *sums = pt_alloc_zeroed(count, sizeof *sums, error);
    if (!sums)
        return;
    for (size_t x = 0; x < self->width; x++)
        for (size_t y = 0; y < self->height; y++)
            sums[x + (size_t)(int64_t)((double)reach + (double)(int64_t)y * self->lean)] +=
                self->ink[x * self->height + y];
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        total += sums[i];
        squares += (double)sums[i] * (double)sums[i];
    }
    bool is_long = squares > FEWEST_STROKES * UINT8_MAX * self->blur / 2 * (double)total;
    for (size_t i = 0, gap = 0, passed = 0, before = 0; is_long && i < count; passed += sums[i++]) {
        gap = (double)sums[i] * (double)total < GUTTER_INK * squares ? gap + 1 : 0;
        if (gap > self->width / GUTTER_PART + 2 &&
            pt_min(passed - before, total - passed) * MOST_BLOCKS > total) {
            self->gutters[self->blocks++] = (double)i - (double)reach - (double)gap / 2;
            before = passed;
        }
    }
    self->gutters[self->blocks] = INFINITY;
    pt_free(sums);
}

/* Handwriting has a broad peak with several summits, so this takes the centroid of its top. */
static int refine(pt_context *context, search *self, int angle, int step) {
    int steps = DEGREE / step;
    /* Parting the blocks may have moved it. */
    if (self->blocks > 1)
        angle += 4 * step * try_angles(context, self, angle, 4 * step, steps / 4);
    int best = try_angles(context, self, angle, step, steps);
    double cut = PEAK_TOP * self->scores[steps + best];
    double weights = 0, moments = 0;
    for (int i = -steps; i <= steps; i++) {
        double weight = fmax(self->scores[steps + i] - cut, 0);
        weights += weight;
        moments += weight * i;
    }
    return weights > 0 ? angle + (int)rint(step * moments / weights) : angle;
}

static scan_lines search_angles(pt_context *context, search *self, int reach, pt_error **error) {
    /* From one step to the next, the ends of a row move by about a cell. */
    int step = (int)pt_clamp(12000 / self->width, 10, 25), steps = reach / step;
    int best = try_angles(context, self, 0, step, steps);
    double peak = self->scores[best + steps];
    double usual = pt_plane_quantile((pt_plane){2 * (size_t)steps + 1, 1, self->scores}, NULL, 0.5);
    if (abs(best) == steps || usual == 0)
        return (scan_lines){0};
    find_gutters(self, best * step, error);
    return (scan_lines){(double)refine(context, self, best * step, step / 4) / DEGREE,
                        peak / usual};
}

scan_lines scan_find_lines(pt_context *context, const scan_page *page, double reach,
                           pt_error **error) {
    size_t width = page->luma.width, height = page->luma.height;
    scan_lines lines = {0};
    if (pt_min(width, height) < FEWEST_CELLS || !(page->ink > 0))
        return lines;
    /* The median needs a wide range, whatever may be corrected. Refining goes a little further. */
    int widest = (int)fmax(reach * DEGREE, LEAST_REACH) + DEGREE, limit = widest + 3 * DEGREE;
    double blur = fmax(3, 2 * fmin(page->stroke, (double)page->radius));
    double margin = (double)width / 2 * slope_of(limit) + 2 * blur / cosine_of(limit);
    uint8_t *ink = columns_of_ink(page, error);
    search self = {ink,
                   width,
                   height,
                   blur,
                   (size_t)margin + 4,
                   .blocks = 1,
                   .gutters = {-INFINITY, INFINITY},
                   .lean = 0x1p-40};
    self.scratch = pt_alloc(sums_length(&self) * (PHASES + 1),
                            pt_context_threads(context) * sizeof(float), error);
    if (ink && self.scratch)
        lines = search_angles(context, &self, widest, error);
    pt_free(self.scratch);
    pt_free(ink);
    return lines;
}
