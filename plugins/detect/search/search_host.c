/* The search on the CPU. A task takes a strip of one layer from left to right, a tile at a time, so
 * that resized pixels and their integral images never leave the cache. */
#include "base/simd.h"
#include "base/sizes.h"
#include "detect/search/integral32.h"
#include "detect/search/pyramid.h"
#include "detect/search/resize.h"
#include "detect/search/windows.h"

enum { STRIP_PIXELS = 160, STRIPS_BETWEEN_QUESTIONS = 32 };

typedef struct strip {
    const pt_layer *layer;
    uint32_t first_row, rows; /* windows */
} strip;

/* What one thread works in. */
typedef struct workshop {
    uint32_t *memory;
    uint32_t *sums, *squares; /* the tables */
    uint32_t *running[2];     /* their last rows, in the pixels' order */
    uint32_t *diagonals[2];
    uint32_t *y_taps;
    uint8_t *pixels;
    pt_resizer resizer;
    pt_boxes found;
    pt_error *error;
} workshop;

typedef struct host_search {
    const pt_pyramid *pyramid;
    const uint8_t *luma;
    size_t pitch;
    const strip *strips;
    workshop *workshops;
} host_search;

static bool open_workshop(workshop *shop, const pt_detector *detector) {
    const pt_table_layout *layouts = detector->host.layouts;
    size_t rows = STRIP_PIXELS + detector->model.height + 1;
    size_t pitch = pt_max(layouts[0].pitch, layouts[1].pitch);
    size_t table = rows * pitch + 2 * PT_HOST_WORD, line = pt_round_up(rows + pitch, 16);
    /* Lanes beyond the last window read words that no tile has written yet. */
    shop->memory = pt_alloc_zeroed(2 * table + 6 * line, sizeof(uint32_t), &shop->error);
    if (!shop->memory)
        return false;
    shop->sums = shop->memory;
    shop->squares = shop->sums + table;
    for (size_t i = 0; i < 2; i++) {
        shop->running[i] = shop->squares + table + i * line;
        shop->diagonals[i] = shop->running[i] + 2 * line;
    }
    shop->y_taps = shop->diagonals[1] + line;
    shop->pixels = (uint8_t *)(shop->y_taps + line);
    return true;
}

PT_INLINE void store_row_body(uint32_t *restrict to, const uint32_t *restrict row, size_t count,
                              const pt_table_layout *layout) {
    if (layout->step == 1) {
        memcpy(to, row, count * sizeof *row);
        return;
    }
    uint32_t *restrict odd = to + pt_table_column(1, 2, layout->columns);
    for (size_t x = 0; x < count / 2; x++) {
        to[x] = row[2 * x];
        odd[x] = row[2 * x + 1];
    }
    if (count % 2)
        to[count / 2] = row[count - 1];
}

PT_VECTORIZE(store_row,
             (uint32_t * to, const uint32_t *row, size_t count, const pt_table_layout *layout),
             (to, row, count, layout))

/* A tilted sum is the rows' prefix sums added up along one diagonal, less those along the other.
 * What lies outside the tile would add a constant to each diagonal, which cancels in a feature.
 * `row` comes as the prefix sums of the new row of pixels, and leaves as its tilted sums. */
PT_INLINE void tilt_row_body(uint32_t *restrict row, uint32_t *restrict rising,
                             uint32_t *restrict falling, size_t count) {
    for (size_t x = 1; x < count; x++)
        falling[x] += row[x - 1];
    for (size_t x = 0; x < count; x++) {
        rising[x] += row[x];
        row[x] = rising[x] - falling[x];
    }
}

PT_VECTORIZE(tilt_row, (uint32_t * row, uint32_t *rising, uint32_t *falling, size_t count),
             (row, rising, falling, count))

static void build_tables(const host_search *job, workshop *shop, const pt_table_layout *layout,
                         uint32_t width, uint32_t height) {
    const pt_model *model = &job->pyramid->detector->model;
    for (int i = 0; i < 2; i++) {
        memset(shop->running[i], 0, (width + 1) * sizeof(uint32_t));
        memset(shop->diagonals[i], 0, (width + height + 1) * sizeof(uint32_t));
    }
    memset(shop->sums, 0, layout->pitch * sizeof(uint32_t));
    for (uint32_t y = 1; y <= height; y++) {
        pt_resize_row(&shop->resizer, job->luma, job->pitch, shop->y_taps[y - 1], shop->pixels);
        uint32_t *sums = shop->running[0], *squares = shop->running[1];
        pt_integral32_row(sums + 1, sums + 1, shop->pixels, width, false);
        store_row(shop->sums + y * layout->pitch, sums, width + 1, layout);
        if (model->lbp)
            continue;
        pt_integral32_row(squares + 1, squares + 1, shop->pixels, width, true);
        store_row(shop->squares + y * layout->pitch, squares, width + 1, layout);
        if (!model->tilted)
            continue;
        uint32_t row[PT_MAX_RESIZED + 1];
        memset(row, 0, (width + 1) * sizeof *row);
        pt_integral32_row(row + 1, row + 1, shop->pixels, width, false);
        tilt_row(row, shop->diagonals[0] + y, shop->diagonals[1] + height - y, width + 1);
        store_row(shop->sums + y * layout->pitch + layout->columns, row, width + 1, layout);
    }
}

static void search_strip(void *user, size_t index, unsigned worker) {
    const host_search *job = user;
    const pt_pyramid *pyramid = job->pyramid;
    const pt_detector *detector = pyramid->detector;
    const pt_model *model = &detector->model;
    workshop *shop = &job->workshops[worker];
    if (shop->error || (!shop->memory && !open_workshop(shop, detector)))
        return;

    const strip *part = &job->strips[index];
    const pt_layer *layer = part->layer;
    const pt_table_layout *layout = &detector->host.layouts[layer->step - 1];
    uint32_t height = pt_layer_span(layer, part->rows, model->height);
    pt_layer_taps(pyramid->height, layer->height, part->first_row * layer->step, height,
                  shop->y_taps);
    pt_window_test test = pt_window_test_choose();
    pt_window_row row = {.detector = detector,
                         .layout = layout,
                         .nodes = detector->host.nodes[layer->step - 1],
                         .flat_from = pt_model_flat_from(model, pyramid->search->flat_deviation)};
    uint8_t skips[STRIP_PIXELS] = {0};
    for (uint32_t left = 0; left < layer->columns; left += layout->windows) {
        uint32_t columns = (uint32_t)pt_min(layout->windows, layer->columns - left);
        uint32_t width = pt_layer_span(layer, columns, model->width);
        pt_resizer_set(&shop->resizer, pyramid->width, layer->width, left * layer->step, width);
        build_tables(job, shop, layout, width, height);
        for (uint32_t x = 0; x < columns; x += PT_HOST_WORD) {
            row.count = (uint32_t)pt_min(PT_HOST_WORD, columns - x);
            for (uint32_t y = 0; y < part->rows; y++) {
                row.sums = shop->sums + y * layer->step * layout->pitch + x;
                row.squares = shop->squares + (row.sums - shop->sums);
                for (uint64_t hits = test(&row, &skips[y]); hits; hits &= hits - 1) {
                    uint32_t column = left + x + (uint32_t)__builtin_ctzll(hits);
                    pt_box box = pt_layer_box(layer, model, column, part->first_row + y);
                    if (!pt_boxes_append(&shop->found, &box, 1, &shop->error))
                        return;
                }
            }
        }
    }
}

/* Returns the count; `strips` may be NULL. */
static size_t cut_strips(const pt_pyramid *pyramid, strip *strips) {
    size_t count = 0;
    for (uint32_t i = 0; i < pyramid->layer_count; i++) {
        const pt_layer *layer = &pyramid->layers[i];
        uint64_t parts = pt_divide_up(layer->rows, STRIP_PIXELS / layer->step);
        for (uint64_t part = 0; strips && part < parts; part++) {
            uint32_t first = (uint32_t)(layer->rows * part / parts);
            uint32_t end = (uint32_t)(layer->rows * (part + 1) / parts);
            strips[count + part] = (strip){layer, first, end - first};
        }
        count += parts;
    }
    return count;
}

void pt_search_host(pt_queue *queue, const pt_pyramid *pyramid, const uint8_t *luma, size_t pitch,
                    pt_boxes *found) {
    pt_context *context = pt_queue_context(queue);
    pt_error **error = pt_queue_error(queue);
    unsigned threads = pt_context_threads(context);
    size_t count = cut_strips(pyramid, NULL), round = (size_t)STRIPS_BETWEEN_QUESTIONS * threads;
    strip *strips = pt_alloc(count, sizeof *strips, error);
    workshop *shops = pt_alloc_zeroed(threads, sizeof *shops, error);
    if (strips && shops) {
        cut_strips(pyramid, strips);
        for (size_t done = 0; done < count && pt_search_goes_on(queue, pyramid->search);
             done += round)
            pt_parallel_for(context, pt_min(round, count - done), search_strip,
                            &(host_search){pyramid, luma, pitch, strips + done, shops});
        for (workshop *shop = shops; shop < shops + threads; shop++) {
            pt_error_move(error, &shop->error);
            pt_boxes_append(found, shop->found.at, shop->found.count, error);
            pt_boxes_free(&shop->found);
            pt_free(shop->memory);
        }
    }
    pt_free(shops);
    pt_free(strips);
}
