#include "cascade/trained/tile.h"

#include "base/simd.h"
#include "base/sizes.h"

/* Rows are made in whole vectors of this many levels. */
#define RUN 16
#define LONGEST_ROW (TILE_COLUMNS + 2 * TRAINED_MAX_REACH + 4 * RUN)

static size_t left_margin(const trained_model *model) {
    return pt_round_up(model->reach, RUN) + RUN;
}

static size_t plane_levels(const trained_model *model, uint64_t rows) {
    return (TILE_COLUMNS + 2 * left_margin(model)) *
           (pt_round_up(pt_min(rows, TILE_ROWS), CELL_ROWS) + 2 * model->reach);
}

unsigned trained_tile_workers(pt_context *context, const trained_model *model, size_t other_bytes) {
    size_t bytes = model->plane_count * plane_levels(model, TILE_ROWS) * sizeof(int16_t);
    return (unsigned)pt_clamp(pt_context_memory(context) / 2 / (bytes + other_bytes), 1,
                              pt_context_threads(context));
}

bool trained_tile_open(trained_tile *tile, const trained_model *model, uint64_t rows,
                       pt_error **error) {
    tile->model = model;
    tile->pitch = TILE_COLUMNS + 2 * left_margin(model);
    tile->plane_step = plane_levels(model, rows);
    tile->memory = pt_alloc(model->plane_count * tile->plane_step, sizeof(int16_t), error);
    if (!tile->memory)
        return false;
    tile->origin = tile->memory + model->reach * tile->pitch + left_margin(model);
    return true;
}

size_t trained_tile_count(uint64_t width, uint64_t rows) {
    return pt_divide_up(width, TILE_COLUMNS) * pt_divide_up(rows, TILE_ROWS);
}

trained_area trained_tile_area(uint64_t width, uint64_t top, uint64_t rows, size_t index) {
    size_t across = pt_divide_up(width, TILE_COLUMNS);
    size_t height = pt_round_up(pt_divide_up(rows, pt_divide_up(rows, TILE_ROWS)), CELL_ROWS);
    uint64_t x = index % across * TILE_COLUMNS, down = index / across * height;
    return (trained_area){x, top + down, pt_min(TILE_COLUMNS, width - x),
                          pt_min(height, rows - down)};
}

/* What is made of a plane: the tile's whole cells, and its margin. Rows are rounded out to whole
 * vectors, and what that adds is never used. */
typedef struct extent {
    ptrdiff_t left, right, top, bottom;
} extent;

static extent extent_of(const trained_tile *tile, const trained_plane *plane) {
    ptrdiff_t margin = plane->margin, wide = (ptrdiff_t)pt_round_up(plane->margin, RUN / 2);
    return (extent){-wide, (ptrdiff_t)pt_round_up(tile->area.columns, CELL_COLUMNS) + wide, -margin,
                    (ptrdiff_t)pt_round_up(tile->area.rows, CELL_ROWS) + margin};
}

static int16_t *row_of(const trained_tile *tile, uint32_t plane, ptrdiff_t y) {
    return tile->origin + plane * tile->plane_step + y * (ptrdiff_t)tile->pitch;
}

PT_INLINE void scale_amounts_body(int16_t *restrict levels, const float *restrict amounts,
                                  size_t count, trained_source source) {
    for (size_t x = 0; x < count; x++)
        levels[x] = trained_level(source, amounts[x]);
}
PT_VECTORIZE(scale_amounts,
             (int16_t * levels, const float *amounts, size_t count, trained_source source),
             (levels, amounts, count, source))

PT_INLINE void strike_missing_body(uint8_t *restrict present, const float *restrict amounts,
                                   size_t count) {
    for (size_t x = 0; x < count; x++)
        present[x] &= amounts[x] == amounts[x];
}
PT_VECTORIZE(strike_missing, (uint8_t * present, const float *amounts, size_t count),
             (present, amounts, count))

static void load_source(trained_tile *tile, const trained_fit *fit, const trained_rows *input,
                        uint32_t source) {
    extent made = extent_of(tile, &fit->model->planes[source]);
    int64_t x = (int64_t)tile->area.x, width = (int64_t)fit->format.width;
    int64_t first = x + made.left < 0 ? -x : made.left;
    int64_t end = x + made.right > width ? width - x : made.right;
    size_t skipped = (size_t)(x + first) * pt_format_pixel_bytes(&fit->format);
    int64_t margin = fit->model->planes[source].margin, columns = (int64_t)tile->area.columns;
    float amounts[LONGEST_ROW];
    for (ptrdiff_t y = made.top; y < made.bottom; y++) {
        /* A row that only fills up a cell may lie past the band. */
        uint64_t row = pt_clamp(
            (uint64_t)trained_mirror((int64_t)tile->area.top + y, (int64_t)fit->format.height),
            input->top, input->top + input->count - 1);
        trained_read_amounts(fit->input, fit->sources[source].channel,
                             input->pixels + (row - input->top) * input->pitch + skipped,
                             (size_t)(end - first), amounts);
        int16_t *levels = row_of(tile, source, y);
        scale_amounts(levels + first, amounts, (size_t)(end - first), fit->sources[source]);
        for (int64_t at = made.left; at < first; at++)
            levels[at] = levels[trained_mirror(x + at, width) - x];
        for (int64_t at = end; at < made.right; at++)
            levels[at] = at < columns + margin ? levels[trained_mirror(x + at, width) - x] : 0;
        if (fit->has_gaps && y >= 0 && (size_t)y < tile->area.rows)
            strike_missing(tile->present[y], amounts - first, tile->area.columns);
    }
}

void trained_tile_load(trained_tile *tile, const trained_fit *fit, const trained_rows *input,
                       trained_area area) {
    tile->area = area;
    if (fit->has_gaps)
        memset(tile->present, 1, area.rows * TILE_COLUMNS);
    for (uint32_t source = 0; source < fit->model->source_count; source++)
        load_source(tile, fit, input, source);
}

PT_INLINE void combine_rows(int16_t *restrict to, const int16_t *restrict from, ptrdiff_t apart,
                            size_t runs, trained_plane_kind kind, bool completes) {
    for (size_t x = 0; x < runs * RUN; x++)
        to[x] = completes ? trained_complete(kind, (from - apart)[x], from[x], (from + apart)[x])
                          : trained_combine(kind, (from - apart)[x], from[x], (from + apart)[x]);
}

/* Each row is combined downwards one turn before it is combined across, as a processor stalls on a
 * load that straddles two stores still under way. */
PT_INLINE void filter_plane(const trained_tile *tile, uint32_t index, trained_plane_kind kind) {
    const trained_plane *plane = &tile->model->planes[index];
    extent made = extent_of(tile, plane);
    ptrdiff_t step = plane->step, wide = (ptrdiff_t)pt_round_up(plane->step, RUN / 2);
    size_t runs = (size_t)(made.right - made.left) / RUN;
    _Alignas(64) int16_t columns[2][LONGEST_ROW];
    for (ptrdiff_t y = made.top; y <= made.bottom; y++) {
        if (y < made.bottom)
            combine_rows(columns[y & 1], row_of(tile, plane->from[0], y) + made.left - wide,
                         step * (ptrdiff_t)tile->pitch, runs + 2 * (size_t)wide / RUN, kind, false);
        if (y > made.top)
            combine_rows(row_of(tile, index, y - 1) + made.left, columns[~y & 1] + wide, step, runs,
                         kind, true);
    }
}

PT_INLINE void find_distances(int16_t *restrict to, const int16_t *restrict a,
                              const int16_t *restrict b, size_t runs) {
    for (size_t x = 0; x < runs * RUN; x++)
        to[x] = trained_distance(a[x], b[x]);
}

PT_INLINE void derive_plane_body(const trained_tile *tile, uint32_t index) {
    const trained_plane *plane = &tile->model->planes[index];
    extent made = extent_of(tile, plane);
    if (plane->kind == TRAINED_BLUR)
        filter_plane(tile, index, TRAINED_BLUR);
    else if (plane->kind == TRAINED_MIN)
        filter_plane(tile, index, TRAINED_MIN);
    else if (plane->kind == TRAINED_MAX)
        filter_plane(tile, index, TRAINED_MAX);
    else
        for (ptrdiff_t y = made.top; y < made.bottom; y++)
            find_distances(row_of(tile, index, y) + made.left,
                           row_of(tile, plane->from[0], y) + made.left,
                           row_of(tile, plane->from[1], y) + made.left,
                           (size_t)(made.right - made.left) / RUN);
}
PT_VECTORIZE(derive_plane, (const trained_tile *tile, uint32_t index), (tile, index))

void trained_tile_derive(const trained_tile *tile, uint32_t stage) {
    for (uint32_t i = tile->model->source_count; i < tile->model->plane_count; i++)
        if (tile->model->planes[i].stage == stage)
            derive_plane(tile, i);
}

PT_INLINE void measure_run(int16_t *restrict to, const int16_t *restrict pixels,
                           const trained_probe *probe, trained_feature_kind kind) {
    if (kind == TRAINED_LEVEL) {
        memcpy(to, pixels + probe->planes[0], CELL_COLUMNS * sizeof *to);
        return;
    }
#pragma GCC unroll 1
    for (size_t x = 0; x < CELL_COLUMNS; x++)
        to[x] = trained_measure(kind, probe, pixels + x);
}

PT_INLINE void measure_runs_body(const int16_t *origin, trained_probe probe, const size_t *starts,
                                 size_t count, int16_t *restrict measured) {
#define MEASURE(kind)                                                                              \
    case kind:                                                                                     \
        for (size_t i = 0; i < count; i++)                                                         \
            measure_run(measured + i * CELL_COLUMNS, origin + starts[i], &probe, kind);            \
        break
    switch ((trained_feature_kind)probe.kind) {
        MEASURE(TRAINED_LEVEL);
        MEASURE(TRAINED_DIFFERENCE);
        MEASURE(TRAINED_BETWEEN);
        MEASURE(TRAINED_SLOPE);
        MEASURE(TRAINED_VALLEY);
        MEASURE(TRAINED_RIDGE);
        MEASURE(TRAINED_DARK_LINE);
        MEASURE(TRAINED_LIGHT_LINE);
    }
#undef MEASURE
}
PT_VECTORIZE(measure_runs,
             (const int16_t *origin, trained_probe probe, const size_t *starts, size_t count,
              int16_t *measured),
             (origin, probe, starts, count, measured))

void trained_tile_measure(const trained_tile *tile, const trained_probe *probe,
                          const size_t *starts, size_t count, int16_t *measured) {
    measure_runs(tile->origin, *probe, starts, count, measured);
}
