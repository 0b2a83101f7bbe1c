#include "cascade/train/samples.h"

#include "base/sizes.h"
#include "cascade/trained/tile.h"

#include <stdatomic.h>
#include <stdlib.h>

#define UNLABELLED_PIXELS 16384
/* The most by which contrast and brightness are varied, as shares of the contrast. */
#define CONTRAST_VARIATION 0.3F
#define BRIGHTNESS_VARIATION 0.08F
/* One value in this many of each label, at either end, need not fit into a feature's byte. */
#define VALUES_AN_OUTLIER 100
/* For finding those ends, values are counted in bins of 2^this. */
#define BIN_SHIFT 4

static int compare_pixels(const void *first, const void *second) {
    const train_pixel *a = first, *b = second;
    const uint32_t keys[][2] = {{a->frame, b->frame},
                                {a->y / TILE_ROWS, b->y / TILE_ROWS},
                                {a->x / TILE_COLUMNS, b->x / TILE_COLUMNS},
                                {a->y, b->y},
                                {a->x, b->x},
                                {a->label, b->label}};
    for (size_t i = 0; i < PT_COUNT(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static void add_unlabelled(train_samples *samples, const train_frame *frames, uint32_t count) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += frames[i].width * frames[i].height;
    uint64_t apart = pt_divide_up(total, UNLABELLED_PIXELS);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < frames[i].width * frames[i].height / apart; k++) {
            uint64_t at = k * apart + train_hash(i, k, UINT32_MAX) % apart;
            samples->pixels[samples->count++] =
                (train_pixel){i, (uint32_t)(at % frames[i].width), (uint32_t)(at / frames[i].width),
                              TRAIN_UNLABELLED};
        }
}

bool train_samples_open(train_samples *samples, const train_draw draws[2],
                        const train_frame *frames, uint32_t frame_count, uint32_t feature_count,
                        pt_error **error) {
    samples->pixels =
        pt_alloc(draws[0].count + draws[1].count + UNLABELLED_PIXELS, sizeof(train_pixel), error);
    if (!samples->pixels)
        return false;
    for (size_t label = 0; label < 2; label++) {
        memcpy(samples->pixels + samples->count, draws[label].pixels,
               draws[label].count * sizeof(train_pixel));
        samples->count += draws[label].count;
        samples->drawn[label] = (double)draws[label].count / (double)draws[label].offered;
    }
    add_unlabelled(samples, frames, frame_count);
    qsort(samples->pixels, samples->count, sizeof(train_pixel), compare_pixels);
    samples->stride = pt_round_up(samples->count, CELL_PIXELS);
    return (samples->present = pt_alloc_zeroed(samples->count, 1, error)) &&
           (samples->measured =
                pt_alloc_zeroed(feature_count * samples->stride, sizeof(int16_t), error));
}

/* The first sample that is not before the tile which starts at this pixel. */
static size_t find_tile(const train_samples *samples, uint32_t frame, uint64_t x, uint64_t y) {
    train_pixel corner = {frame, (uint32_t)x, (uint32_t)y, TRAIN_DARK};
    size_t first = 0, end = samples->count;
    while (first < end) {
        size_t middle = first + (end - first) / 2;
        if (compare_pixels(&samples->pixels[middle], &corner) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Some rows of tiles, which workers take in turn. */
typedef struct strip {
    train_samples *samples;
    const trained_fit *fit;
    uint32_t frame;
    trained_rows input;
    uint64_t top;
    size_t tile_count;
    atomic_size_t next_tile;
    trained_tile *tiles; /* one for each worker */
} strip;

static void measure_tile(const strip *job, trained_tile *tile, uint64_t x, uint64_t top) {
    train_samples *samples = job->samples;
    const trained_fit *fit = job->fit;
    size_t first = find_tile(samples, job->frame, x, top);
    size_t end = find_tile(samples, job->frame, x + TILE_COLUMNS, top);
    if (first == end)
        return;
    /* The planes are made only around the samples. */
    uint64_t left = UINT64_MAX, right = 0;
    for (size_t i = first; i < end; i++) {
        left = pt_min(left, samples->pixels[i].x);
        right = pt_max(right, samples->pixels[i].x + 1);
    }
    top = samples->pixels[first].y;
    trained_tile_load(
        tile, fit, &job->input,
        (trained_area){left, top, right - left, samples->pixels[end - 1].y + 1 - top});
    trained_tile_derive(tile, 0);
    for (size_t i = first; i < end; i++)
        samples->present[i] =
            !fit->has_gaps ||
            tile->present[samples->pixels[i].y - top][samples->pixels[i].x - left];
    for (uint32_t feature = 0; feature < fit->model->feature_count; feature++) {
        trained_probe probe =
            trained_probe_of(&fit->model->features[feature], tile->pitch, tile->plane_step);
        int16_t *measured = samples->measured + feature * samples->stride;
        for (size_t i = first; i < end; i++)
            measured[i] =
                trained_measure(probe.kind, &probe,
                                tile->origin + (samples->pixels[i].y - top) * tile->pitch +
                                    (samples->pixels[i].x - left));
    }
}

static void take_tiles(void *user, size_t index, unsigned thread) {
    (void)thread;
    strip *job = user;
    size_t across = pt_divide_up(job->fit->format.width, TILE_COLUMNS);
    for (size_t tile; (tile = job->next_tile++) < job->tile_count;)
        measure_tile(job, &job->tiles[index], tile % across * TILE_COLUMNS,
                     job->top + tile / across * TILE_ROWS);
}

static void measure_strips(strip *job, pt_step *step, pt_store *image, unsigned workers) {
    pt_context *context = pt_queue_context(pt_step_queue(step));
    const pt_format *format = &job->fit->format;
    size_t pitch = pt_format_row_bytes(format), reach = job->fit->model->reach;
    uint64_t rows = pt_round_up(pt_divide_up(pt_context_band_bytes(context), pitch), TILE_ROWS);
    char *pixels = pt_alloc(pt_min(rows + 2 * reach, format->height), pitch, pt_step_error(step));
    for (job->top = 0; job->top < format->height && pt_step_continue(step); job->top += rows) {
        uint64_t first = job->top - pt_min(job->top, reach);
        uint64_t end = pt_min(job->top + rows + reach, format->height);
        if (!pt_store_read(image, first * pitch, pixels, (end - first) * pitch,
                           pt_step_error(step)))
            break;
        job->input = (trained_rows){pixels, pitch, first, end - first};
        job->tile_count =
            trained_tile_count(format->width, pt_min(rows, format->height - job->top));
        job->next_tile = 0;
        pt_parallel_for(context, workers, take_tiles, job);
    }
    pt_free(pixels);
}

void train_samples_measure(train_samples *samples, pt_step *step, const trained_fit *fit,
                           pt_store *image) {
    pt_error **error = pt_step_error(step);
    unsigned workers =
        (unsigned)pt_min(trained_tile_workers(pt_queue_context(pt_step_queue(step)), fit->model, 0),
                         trained_tile_count(fit->format.width, fit->format.height));
    strip job = {.samples = samples,
                 .fit = fit,
                 .frame = (uint32_t)pt_step_frame(step),
                 .tiles = pt_alloc_zeroed(workers, sizeof(trained_tile), error)};
    for (unsigned i = 0; i < workers && !*error; i++)
        trained_tile_open(&job.tiles[i], fit->model, fit->format.height, error);
    if (!*error)
        measure_strips(&job, step, image, workers);
    for (unsigned i = 0; job.tiles && i < workers; i++)
        pt_free(job.tiles[i].memory);
    pt_free(job.tiles);
}

static void choose_scale(const train_samples *samples, const int16_t *measured,
                         trained_feature *feature) {
    enum { BINS = 1 << (16 - BIN_SHIFT) };
    uint32_t counts[2][BINS] = {0}, totals[2] = {0};
    for (size_t i = 0; i < samples->count; i++) {
        train_label label = samples->pixels[i].label;
        if (label != TRAIN_UNLABELLED && samples->present[i]) {
            counts[label][(measured[i] - INT16_MIN) >> BIN_SHIFT]++;
            totals[label]++;
        }
    }
    int32_t low = INT16_MAX, high = INT16_MIN;
    for (size_t label = 0; label < 2; label++) {
        int32_t first = 0, last = BINS - 1;
        uint32_t few = totals[label] / VALUES_AN_OUTLIER;
        for (uint32_t below = 0; (below += counts[label][first]) <= few && first < last;)
            first++;
        for (uint32_t above = 0; (above += counts[label][last]) <= few && first < last;)
            last--;
        low = (int32_t)fmin(low, (first << BIN_SHIFT) + INT16_MIN);
        high = (int32_t)fmax(high, ((last + 1) << BIN_SHIFT) + INT16_MIN);
    }
    feature->offset =
        (int32_t)fmin(fmax((low + high) >> 1, -TRAINED_MAX_OFFSET), TRAINED_MAX_OFFSET);
    feature->shift = 0;
    while (high - low > 256 << feature->shift && feature->shift < TRAINED_MAX_SHIFT)
        feature->shift++;
}

/* What a feature measures on a flat background, or 0 if brightness does not change it. */
static float background_of(const trained_model *model, const trained_feature *feature) {
    const trained_plane *plane = &model->planes[feature->from[0]];
    while (plane->kind != TRAINED_CHANNEL && plane->kind != TRAINED_DISTANCE)
        plane = &model->planes[plane->from[0]];
    return feature->kind == TRAINED_LEVEL && plane->kind == TRAINED_CHANNEL
               ? trained_background_level(plane)
               : 0;
}

/* `chances` has two numbers for each sample. */
static void vary(int16_t *restrict measured, const int8_t *restrict chances, size_t count,
                 float background) {
    float gain = CONTRAST_VARIATION / 128;
    float lift = background > 0
                     ? BRIGHTNESS_VARIATION / 128 * (TRAINED_LIGHT_LEVEL - TRAINED_DARK_LEVEL)
                     : 0;
    for (size_t i = 0; i < count; i++) {
        float change = ((float)measured[i] - background) * gain * (float)chances[i] +
                       lift * (float)chances[count + i];
        measured[i] = (int16_t)(measured[i] + (int32_t)change);
    }
}

static void make_bytes(int8_t *restrict bytes, const int16_t *restrict measured, size_t count,
                       trained_feature feature) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = trained_byte(measured[i], (int16_t)feature.offset, (uint8_t)feature.shift);
}

typedef struct scaling {
    const train_samples *samples;
    trained_model *model;
    int8_t *chances;
} scaling;

static void scale_feature(void *user, size_t index, unsigned thread) {
    (void)thread;
    const scaling *job = user;
    const train_samples *samples = job->samples;
    trained_feature *feature = &job->model->features[index];
    size_t count = samples->stride, first = index * count;
    int16_t *measured = samples->measured + first;
    choose_scale(samples, measured, feature);
    make_bytes(samples->bytes + first, measured, count, *feature);
    if (feature->kind != TRAINED_BETWEEN)
        vary(measured, job->chances, count, background_of(job->model, feature));
    make_bytes(samples->varied + first, measured, count, *feature);
}

bool train_samples_scale(train_samples *samples, pt_context *context, trained_model *model,
                         pt_error **error) {
    scaling job = {samples, model, NULL};
    if (!(samples->bytes = pt_alloc(model->feature_count, samples->stride, error)) ||
        !(samples->varied = pt_alloc(model->feature_count, samples->stride, error)) ||
        !(job.chances = pt_alloc(2, samples->stride, error)))
        return false;
    for (uint32_t i = 0; i < 2 * samples->stride; i++)
        job.chances[i] = (int8_t)(i % 2 ? train_hash(i, UINT32_MAX, 0) : 0);
    pt_parallel_for(context, model->feature_count, scale_feature, &job);
    pt_free(job.chances);
    return true;
}

void train_samples_close(train_samples *samples) {
    pt_free(samples->pixels);
    pt_free(samples->present);
    pt_free(samples->measured);
    pt_free(samples->bytes);
    pt_free(samples->varied);
}
