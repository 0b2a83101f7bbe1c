#include "objects/draw.h"

#include "base/sizes.h"
#include "objects/host_rows.h"
#include "shared/any_sample.h"

/* Levels more than this many deviations above the mean, such as hot pixels, all show as white. */
#define SHOWN_DEVIATIONS 6
/* A large image's range is found from about this many of its pixels. */
#define SAMPLED_PIXELS 1e6

typedef struct shown_image {
    pt_host_rows rows;
    pt_pixel_rule rule;
} shown_image;

static shown_image read_original(pt_step *step, uint64_t top, uint64_t rows) {
    pt_band band;
    if (!pt_step_image_rows(step, PT_ORIGINAL, top, rows, &band))
        return (shown_image){0};
    return (shown_image){pt_host_rows_read(pt_step_queue(step), &band),
                         pt_pixel_rule_of(&band.format, pt_step_image_meaning(step, PT_ORIGINAL))};
}

/* The first three bands are red, green and blue, and inks are shown by the light that they leave.
 * NaN if there is nothing to show. */
static double level_at(const shown_image *image, const void *row, size_t x, uint32_t color) {
    const pt_format *format = &image->rows.band.format;
    uint32_t colors = format->channels - format->alpha, channel = colors == 1 ? 0 : color;
    if (channel >= colors || !pt_sample_is_present(&image->rule, row, x, channel))
        return NAN;
    double level = pt_sample_load(row, format->type, x * format->channels + channel);
    if (format->color != PT_CMYK)
        return level;
    double full = pt_type_maximum(format->type);
    return (full - level) *
           (1 - pt_sample_load(row, format->type, x * format->channels + 3) / full);
}

typedef struct spread {
    double count, least, greatest, first, sum,
        squares; /* the sums are of the levels less `first` */
} spread;

static void add_level(spread *levels, double level) {
    if (!isfinite(level))
        return;
    if (levels->count++ == 0)
        levels->first = levels->least = levels->greatest = level;
    levels->least = level < levels->least ? level : levels->least;
    levels->greatest = level > levels->greatest ? level : levels->greatest;
    levels->sum += level - levels->first;
    levels->squares += (level - levels->first) * (level - levels->first);
}

pt_backdrop pt_backdrop_find(pt_step *step) {
    pt_backdrop backdrop = {.high = {UINT8_MAX, UINT8_MAX, UINT8_MAX}};
    const pt_format *format = pt_step_image_format(step, PT_ORIGINAL);
    if (!format || format->type == PT_U8)
        return backdrop;
    /* Colours keep their balance, while bands each fill the range. */
    bool shares_range = format->color != PT_BANDS;
    uint32_t colors = format->color == PT_GRAY ? 1 : 3;
    spread levels[3] = {0};
    size_t gap = 1 + (size_t)sqrt((double)format->width * (double)format->height / SAMPLED_PIXELS);
    for (uint64_t y = 0; y < format->height && pt_step_continue(step);) {
        shown_image image = read_original(step, y, 0);
        for (uint64_t end = y + image.rows.band.rows; image.rows.pixels && y < end; y++)
            for (size_t x = 0; y % gap == 0 && x < format->width; x += gap)
                for (uint32_t c = 0; c < colors; c++)
                    add_level(&levels[shares_range ? 0 : c],
                              level_at(&image, pt_host_row(&image.rows, y), x, c));
        pt_host_rows_free(&image.rows);
    }
    for (uint32_t c = 0; c < 3; c++) {
        const spread *own = &levels[shares_range ? 0 : c];
        double mean = own->sum / own->count;
        double deviation = sqrt(own->squares / own->count - mean * mean);
        backdrop.low[c] = own->least;
        backdrop.high[c] = fmin(own->greatest, own->first + mean + SHOWN_DEVIATIONS * deviation);
    }
    return backdrop;
}

/* Hues that go round by the golden angle, so that labels with near numbers look unlike. */
static void put_color(uint32_t label, uint8_t *pixel) {
    enum { LEAST = 55, RANGE = UINT8_MAX - LEAST };
    int hue = (int)((uint64_t)(label * 0x9e3779b9U) * 6 * RANGE >> 32);
    for (int c = 0; c < 3; c++) {
        int away = (hue + (6 - 2 * c) * RANGE) % (6 * RANGE) - 3 * RANGE;
        int level = (away < 0 ? -away : away) - RANGE;
        pixel[c] = (uint8_t)(LEAST + (level < 0 ? 0 : level > RANGE ? RANGE : level));
    }
}

typedef struct drawing {
    const pt_backdrop *backdrop;
    shown_image image;
    pt_host_rows labels, output;
} drawing;

static bool is_outline(const drawing *job, size_t x, uint64_t y) {
    const pt_format *format = &job->labels.band.format;
    const uint32_t *row = pt_host_row(&job->labels, y);
    if (x == 0 || y == 0 || x + 1 == format->width || y + 1 == format->height)
        return true;
    const uint32_t *above = pt_host_row(&job->labels, y - 1);
    const uint32_t *below = pt_host_row(&job->labels, y + 1);
    return row[x - 1] != row[x] || row[x + 1] != row[x] || above[x] != row[x] || below[x] != row[x];
}

static uint8_t shown_level(const drawing *job, const void *row, size_t x, uint32_t c) {
    const pt_backdrop *backdrop = job->backdrop;
    double share = (level_at(&job->image, row, x, c) - backdrop->low[c]) /
                   (backdrop->high[c] - backdrop->low[c]);
    return share >= 1 ? UINT8_MAX : share > 0 ? (uint8_t)(share * (UINT8_MAX + 1)) : 0;
}

static void draw_backdrop(const drawing *job, uint64_t y, uint8_t *pixels) {
    const pt_format *format = &job->image.rows.band.format;
    const uint8_t *row = pt_host_row(&job->image.rows, y);
    bool is_plain = format->type == PT_U8 && !pt_gaps_are_possible(&job->image.rule.gaps);
    if (is_plain && format->channels == 3)
        memcpy(pixels, row, 3 * format->width);
    else if (format->channels - format->alpha == 1)
        for (size_t x = 0; x < format->width; x++)
            memset(pixels + 3 * x, is_plain ? row[x] : shown_level(job, row, x, 0), 3);
    else
        for (size_t x = 0; x < format->width; x++)
            for (uint32_t c = 0; c < 3; c++)
                pixels[3 * x + c] = shown_level(job, row, x, c);
}

static void draw_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const drawing *job = user;
    size_t width = job->output.band.format.width;
    for (uint64_t y = job->output.band.top + first; y < job->output.band.top + end; y++) {
        const uint32_t *labels = pt_host_row(&job->labels, y);
        uint8_t *pixels = pt_host_row(&job->output, y);
        if (job->backdrop)
            draw_backdrop(job, y, pixels);
        else
            memset(pixels, 0, 3 * width);
        for (size_t x = 0; x < width; x++)
            if (labels[x] && (!job->backdrop || is_outline(job, x, y)))
                put_color(labels[x], pixels + 3 * x);
    }
}

void pt_draw_objects(pt_regions *regions, const pt_backdrop *backdrop, const pt_band *output) {
    pt_queue *queue = pt_step_queue(regions->step);
    pt_format format = pt_format_make(output->format.width, output->format.height, 1, PT_U32);
    uint64_t top = output->top - (output->top > 0);
    uint64_t end = pt_min(output->top + output->rows + 1, format.height);
    pt_band labels = pt_band_new(queue, &format, top, end - top);
    pt_regions_paint(regions, &labels);
    drawing job = {backdrop, .labels = pt_host_rows_read(queue, &labels),
                   .output = pt_host_rows_for(queue, output)};
    if (backdrop)
        job.image = read_original(regions->step, output->top, output->rows);
    if (!pt_queue_failed(queue))
        pt_parallel_ranges(pt_queue_context(queue), output->rows, 32 * format.width, draw_rows,
                           &job);
    pt_host_rows_write(queue, &job.output);
    pt_host_rows_free(&job.image.rows);
    pt_host_rows_free(&job.labels);
    pt_buffer_free(queue, &labels.buffer);
}
