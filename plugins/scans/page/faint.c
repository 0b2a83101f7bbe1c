/* A depth is how much darker than its paper a cell is, as a share of that paper. */
#include "scans/page/faint.h"

#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/threshold/classes.h"

enum {
    BINS = 256,
    PEAK_CELLS = 2,    /* a mark's gain reaches this far, and so does a dark mark's lack of one */
    FEWEST_CELLS = 40, /* a short word, rather than a speck */
    NOTES_PART = 3,    /* notes have less than this part of the darker writing's cells */
    PALER_PART = 10,   /* and lines in a paler ink have more than this part */
};

/* As multiples of the depth at which Otsu's method would cut the page: what is safe from the cut,
 * what it thins, and how deep the writing of a plain page usually is. */
#define SAFE 1.6
#define THINNED 1.5
#define USUAL 2.2
#define DEEPEST 0.95
/* The least depth of a page's main writing, and of a few notes beside darker writing. */
#define FAINTEST_WRITING 0.07
#define FAINTEST_NOTES 0.13
/* What shows through from the other side is less sharp than the darker writing, and like mottled
 * paper it is only about three times as deep as its ground. */
#define LEAST_SHARPNESS 0.87
#define LEAST_CONTRAST 4
/* Strokes that are sharper than this are narrower than a cell, and so deeper than they seem. */
#define WIDE_SHARPNESS 0.62
#define DARK_INK 0.75
/* As multiples of the depth of all writing. */
#define DARKER_INK 1.05
#define PALER_INK 0.65
/* As shares of the usual depth: the core of a mark, and the least that is deepened. */
#define CORE 0.75
#define LEAST_MARK 0.5

/* What the marks in one part of a page are like. */
typedef struct marks {
    double depth;     /* the usual one */
    double ground;    /* the mean depth around them */
    double sharpness; /* their usual step from cell to cell, as a share of their depth */
    double cells;     /* in their cores */
} marks;

static pt_plane find_depths(const scan_page *page, pt_plane bare, pt_error **error) {
    pt_plane depths = pt_plane_new(bare.width, bare.height, error);
    for (size_t i = 0, size = pt_plane_size(depths); i < size; i++) {
        float background = page->background.values[i];
        float paper = bare.values[i] > 0 && background > 0 ? background : (float)page->paper;
        float depth = 1 - page->luma.values[i] / paper;
        depths.values[i] = depth > 0 ? depth < 1 ? depth : 1 : 0;
    }
    return depths;
}

static double find_cut(pt_plane depths) {
    uint64_t counts[BINS] = {0};
    for (size_t i = 0, size = pt_plane_size(depths); i < size; i++)
        counts[(int)(depths.values[i] * (BINS - 1))]++;
    pt_bin_class all = pt_bin_class_of(counts, 0, BINS);
    if (all.levels < 2)
        return 0;
    /* Otsu's level lies halfway between its classes, even if no cell has a depth near there. */
    uint32_t end = pt_otsu_bin(counts, &all) + 1;
    return (pt_bin_class_of(counts, 0, end).mean + pt_bin_class_of(counts, end, BINS).mean) / 2 /
           (BINS - 1);
}

/* Of the cells near which the greatest depth lies in a range. Squares let a few marks outweigh the
 * grain. */
static marks measure_marks(pt_plane depths, pt_plane nearby, double least, double greatest) {
    double weights = 0, sum = 0, squares = 0, cubes = 0, step_squares = 0, step_cubes = 0;
    for (size_t y = 1; nearby.values && y < depths.height; y++)
        for (size_t i = y * depths.width + 1; i < (y + 1) * depths.width; i++) {
            if (nearby.values[i] < least || nearby.values[i] > greatest)
                continue;
            double depth = depths.values[i], across = fabs(depth - depths.values[i - 1]);
            double down = fabs(depth - depths.values[i - depths.width]);
            double step = across > down ? across : down;
            double weight = (double)nearby.values[i] * nearby.values[i];
            weights += weight;
            sum += weight * depth;
            squares += depth * depth;
            cubes += depth * depth * depth;
            step_squares += step * step;
            step_cubes += step * step * step;
        }
    if (!(cubes > 0 && step_cubes > 0))
        return (marks){0};
    marks found = {cubes / squares, sum / weights, step_cubes / step_squares * squares / cubes, 0};
    for (size_t i = 0, size = pt_plane_size(nearby); i < size; i++)
        found.cells += nearby.values[i] >= least && nearby.values[i] <= greatest &&
                       depths.values[i] > CORE * found.depth;
    return found;
}

/* How much deeper their pixels are than their cells. */
static double thinness(const marks *found) {
    return fmax(1, found->sharpness / WIDE_SHARPNESS);
}

static bool is_dark(const marks *found) {
    return found->depth * thinness(found) > DARK_INK;
}

static bool is_writing(const marks *faint, const marks *dark) {
    double faintest = NOTES_PART * faint->cells > dark->cells ? FAINTEST_WRITING : FAINTEST_NOTES;
    return faint->cells >= FEWEST_CELLS && faint->depth > faintest && !is_dark(faint) &&
           faint->depth > LEAST_CONTRAST * faint->ground &&
           faint->sharpness > LEAST_SHARPNESS * dark->sharpness;
}

/* The faintest writing that the cut would harm, or zeros. */
static marks find_faint_marks(const scan_page *page, pt_plane depths, pt_plane bare, double cut,
                              bool *is_distinct, pt_error **error) {
    enum { SOLID = 2 }; /* deeper than any mark */
    pt_plane nearby = pt_plane_new(depths.width, depths.height, error);
    for (size_t i = 0, size = pt_plane_size(nearby); i < size; i++)
        nearby.values[i] = bare.values[i] > 0 ? depths.values[i] : SOLID;
    pt_plane_apply(&nearby, PT_PLANE_GREATEST, 2 * page->radius, error);
    marks all = measure_marks(depths, nearby, 0, 1);
    /* Whole lines in a paler ink are sought first, and then whatever is far from a safe mark. */
    const double splits[] = {fmin(DARKER_INK * all.depth, DARK_INK), SAFE * cut};
    marks faint = {0};
    for (size_t i = 0; i < PT_COUNT(splits) && !*is_distinct; i++) {
        marks dark = measure_marks(depths, nearby, splits[i], 1);
        faint = measure_marks(depths, nearby, 0, splits[i]);
        *is_distinct =
            is_writing(&faint, &dark) &&
            (i || (PALER_PART * faint.cells > dark.cells && faint.depth < PALER_INK * all.depth));
    }
    pt_free(nearby.values);
    if (*is_distinct)
        return faint;
    /* A border or a picture may still push the cut into all the writing. */
    bool is_thinned = all.depth > FAINTEST_WRITING && all.depth < THINNED * cut && !is_dark(&all);
    return is_thinned && 2 * all.depth > LEAST_CONTRAST * all.ground ? all : (marks){0};
}

pt_plane scan_find_faint_gains(const scan_page *page, pt_plane bare, bool *is_distinct,
                               pt_error **error) {
    pt_plane gains = {0};
    *is_distinct = false;
    if (!bare.values)
        return gains;
    pt_plane depths = find_depths(page, bare, error);
    double cut = find_cut(depths);
    marks found =
        cut > 0 ? find_faint_marks(page, depths, bare, cut, is_distinct, error) : (marks){0};
    float faint = (float)found.depth;
    float wanted = (float)fmin(USUAL * cut, DEEPEST / sqrt(thinness(&found)));
    if (faint > 0 && faint < wanted)
        gains = pt_plane_filtered(depths, PT_PLANE_GREATEST, PEAK_CELLS, error);
    /* Blank paper, pictures and dark marks keep their tones. */
    for (size_t i = 0, size = pt_plane_size(gains); i < size; i++) {
        float peak = gains.values[i];
        bool grows = bare.values[i] > 0 && peak > LEAST_MARK * faint && peak < wanted;
        gains.values[i] = grows ? wanted / (peak > faint ? peak : faint) : 1;
    }
    pt_free(depths.values);
    return gains;
}
