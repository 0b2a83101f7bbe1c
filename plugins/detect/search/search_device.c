/* The search on a device. Layers are packed into an atlas and searched together; a pyramid that is
 * too large for one atlas is cut into batches. */
#include <pixtally/compact.h>
#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/sizes.h"
#include "detect/search/integral32.h"
#include "detect/search/pyramid.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_detect;

enum {
    MAX_TILE_ROWS = 32,           /* no more than the smallest work-group */
    FIXED_LOCAL_BYTES = 3 * 1024, /* the kernel's own arrays */
    /* A piece needs a row above it and a column to its left, whatever they hold. */
    MARGIN_TOP = 1,
    MARGIN_LEFT = 4,
    MAX_PIECES = 256,
    FIRST_READ = 1022, /* boxes that come back with their count */
};

static size_t local_bytes(const pt_detector *detector, uint32_t rows) {
    const pt_model *model = &detector->model;
    size_t table = (size_t)detector->device.layouts[1].pitch * (2 * (rows - 1) + model->height + 1);
    size_t each_window = sizeof(uint16_t) + (model->lbp ? 0 : sizeof(float));
    return table * sizeof(uint32_t) + each_window * rows * PT_TILE_COLUMNS;
}

static uint32_t rows_within(const pt_detector *detector, uint64_t budget, uint32_t rows) {
    while (rows && local_bytes(detector, rows) + FIXED_LOCAL_BYTES > budget)
        rows--;
    return rows;
}

/* Tall tiles overlap less, but small ones let more groups run at once. 0 if not one row fits. */
static uint32_t tile_rows(const pt_device_info *device, const pt_detector *detector) {
    uint64_t most = pt_min(device->local_bytes, 48 * PT_KIB);
    return (uint32_t)pt_max(rows_within(detector, pt_min(most, 32 * PT_KIB), MAX_TILE_ROWS),
                            rows_within(detector, most, MAX_TILE_ROWS / 2));
}

bool pt_device_can_search(const pt_device_info *device, const pt_detector *detector) {
    return detector->device.usable && tile_rows(device, detector) &&
           (!detector->device.needs_denormals || device->features & PT_FEATURE_DENORMALS);
}

typedef struct shelf {
    uint32_t top, height, used;
} shelf;

typedef struct batch {
    pt_window_tiling tiling;
    uint32_t width, height; /* of the atlas */
    uint32_t tiles, blocks, taps;
    uint32_t shelf_count;
    shelf shelves[MAX_PIECES];
    pt_piece pieces[MAX_PIECES];
} batch;

static uint32_t tiles_across(const pt_piece *piece) {
    return (uint32_t)pt_divide_up(piece->columns, PT_TILE_COLUMNS);
}

/* Puts a layer's rows from `first_row` on into the first gap, or as many as fit on a new shelf.
 * Returns how many it took; an empty batch always takes some. */
static uint32_t add_piece(batch *work, const pt_pyramid *pyramid, uint32_t layer_index,
                          uint32_t first_row, uint64_t most_pixels) {
    const pt_layer *layer = &pyramid->layers[layer_index];
    const pt_window_tiling *tiling = &work->tiling;
    pt_piece piece = {.first_tile = work->tiles,
                      .first_block = work->blocks,
                      .width = pt_layer_span(layer, layer->columns, tiling->width),
                      .step = layer->step,
                      .columns = layer->columns,
                      .rows = layer->rows - first_row,
                      .layer = layer_index,
                      .first_row = first_row};
    piece.height = pt_layer_span(layer, piece.rows, tiling->height);
    uint32_t padded = (uint32_t)pt_round_up(piece.width, 4);
    if (!tiling->piece_count)
        work->width = (uint32_t)pt_round_up(MARGIN_LEFT + layer->width, 32);

    shelf *place = work->shelves, *end = place + work->shelf_count;
    while (place < end && (piece.height > place->height || place->used + padded > work->width))
        place++;
    if (place == end) {
        uint64_t most_rows = most_pixels / work->width, needed = work->height + tiling->height;
        uint64_t room = most_rows < needed ? 0 : (most_rows - needed) / layer->step + 1;
        if (room < piece.rows) {
            room = pt_max(room / tiling->rows, !tiling->piece_count) * tiling->rows;
            piece.rows = (uint32_t)pt_min(room, piece.rows);
            if (!piece.rows)
                return 0;
            piece.height = pt_layer_span(layer, piece.rows, tiling->height);
        }
        *place = (shelf){work->height, piece.height, MARGIN_LEFT};
        work->shelf_count++;
        work->height += piece.height;
    }
    piece.left = place->used;
    piece.top = place->top;
    place->used += padded;
    work->tiles += tiles_across(&piece) * (uint32_t)pt_divide_up(piece.rows, tiling->rows);
    work->blocks += (uint32_t)(pt_divide_up(piece.width, PT_BLOCK_COLUMNS) *
                               pt_divide_up(piece.height, PT_BLOCK_ROWS));
    work->taps += piece.width + piece.height;
    work->pieces[work->tiling.piece_count++] = piece;
    return piece.rows;
}

/* The pieces and then their taps, in one buffer. */
static pt_buffer *upload_plan(pt_queue *queue, const pt_pyramid *pyramid, batch *work) {
    size_t piece_bytes = work->tiling.piece_count * sizeof(pt_piece);
    uint32_t used = (uint32_t)(piece_bytes / sizeof(uint32_t));
    uint32_t *words = pt_alloc(used + work->taps, sizeof *words, pt_queue_error(queue));
    if (!words)
        return NULL;
    for (pt_piece *piece = work->pieces; piece < work->pieces + work->tiling.piece_count; piece++) {
        const pt_layer *layer = &pyramid->layers[piece->layer];
        piece->x_taps = used;
        piece->y_taps = used + piece->width;
        used += piece->width + piece->height;
        pt_layer_taps(pyramid->width, layer->width, 0, piece->width, words + piece->x_taps);
        pt_layer_taps(pyramid->height, layer->height, piece->first_row * layer->step, piece->height,
                      words + piece->y_taps);
    }
    memcpy(words, work->pieces, piece_bytes);
    pt_buffer *plan = pt_buffer_from(queue, words, used * sizeof *words);
    pt_free(words);
    return plan;
}

static void add_boxes(pt_queue *queue, const pt_pyramid *pyramid, const batch *work,
                      const uint32_t *indices, size_t count, pt_boxes *found) {
    const pt_piece *piece = work->pieces, *last = piece + work->tiling.piece_count - 1;
    for (size_t i = 0; i < count && !pt_queue_failed(queue); i++) {
        uint32_t word = indices[i] / PT_TILE_COLUMNS, tile = word / work->tiling.rows;
        while (piece < last && piece[1].first_tile <= tile)
            piece++;
        tile -= piece->first_tile;
        uint32_t column =
            tile % tiles_across(piece) * PT_TILE_COLUMNS + indices[i] % PT_TILE_COLUMNS;
        uint32_t row = tile / tiles_across(piece) * work->tiling.rows + word % work->tiling.rows;
        pt_box box = pt_layer_box(&pyramid->layers[piece->layer], &pyramid->detector->model, column,
                                  piece->first_row + row);
        pt_boxes_append(found, &box, 1, pt_queue_error(queue));
    }
}

/* One read usually brings the count and every window. If there are more, go again with room. */
static void collect(pt_queue *queue, const pt_pyramid *pyramid, const batch *work,
                    const pt_buffer *accepted, pt_boxes *found) {
    uint64_t windows = (uint64_t)work->tiles * work->tiling.rows * PT_TILE_COLUMNS;
    for (uint64_t room = 0, count = FIRST_READ; count > room;) {
        room = count;
        size_t bytes = sizeof count + room * sizeof(uint32_t);
        uint32_t *words = pt_alloc(bytes, 1, pt_queue_error(queue));
        pt_buffer *list = pt_buffer_new(queue, bytes);
        pt_compact_indices(queue, (pt_array){list, sizeof count, PT_U32},
                           (pt_selection){accepted, 0, PT_SELECT_BITS}, (pt_count){.most = windows},
                           (pt_array){list, 0, PT_U64});
        if (words && pt_buffer_read(queue, list, 0, words, bytes)) {
            memcpy(&count, words, sizeof count);
            if (count <= room)
                add_boxes(queue, pyramid, work, words + 2, count, found);
        }
        pt_buffer_free(queue, &list);
        pt_free(words);
    }
}

static pt_kernel *kernel_named(pt_queue *queue, const pt_model *model, const char *name) {
    return pt_kernel_get(queue, &pt_program_detect, name, NULL, "-DLBP=%d", model->lbp);
}

static void run_batch(pt_queue *queue, const pt_pyramid *pyramid, batch *work, const pt_band *luma,
                      const pt_buffer *nodes, pt_boxes *found) {
    const pt_model *model = &pyramid->detector->model;
    size_t group = pt_queue_device(queue)->group_size;
    pt_format format = pt_format_make(work->width, work->height, 1, PT_U8);
    /* The gaps between pieces stay as they are: they cancel in every rectangle's sum. */
    pt_band atlas = pt_band_new(queue, &format, 0, format.height);
    pt_buffer *plan = upload_plan(queue, pyramid, work);
    PT_LAUNCH(queue, kernel_named(queue, model, "detect_resize"),
              ((pt_grid){{work->blocks}, {group}}), PT_BAND(&atlas), PT_BAND(luma), PT_BUFFER(plan),
              PT_VALUE(uint32_t, work->tiling.piece_count));

    format.type = PT_U32;
    pt_band sums = pt_band_new(queue, &format, 0, format.height);
    pt_band squares = model->lbp ? (pt_band){0} : pt_band_new(queue, &format, 0, format.height);
    pt_integral32(queue, &sums, model->lbp ? NULL : &squares, &atlas);
    work->tiling.atlas_pitch = (uint32_t)(sums.pitch / sizeof(uint32_t));

    uint32_t words = work->tiles * work->tiling.rows;
    pt_buffer *accepted = pt_buffer_new(queue, words * sizeof(uint32_t));
    pt_buffer *rejected = pt_buffer_new(queue, words * sizeof(uint32_t));
    PT_LAUNCH(queue, kernel_named(queue, model, "detect_search"),
              ((pt_grid){{work->tiles}, {group}}), PT_BUFFER(accepted), PT_BUFFER(rejected),
              PT_BUFFER(sums.buffer), PT_BUFFER(squares.buffer), PT_BUFFER(plan), PT_BUFFER(nodes),
              PT_STRUCT(&work->tiling),
              PT_LOCAL(local_bytes(pyramid->detector, work->tiling.rows)));
    PT_LAUNCH(queue, kernel_named(queue, model, "detect_skip"), pt_grid_for(queue, words),
              PT_BUFFER(accepted), PT_BUFFER(rejected), PT_BUFFER(plan), PT_STRUCT(&work->tiling),
              PT_VALUE(uint32_t, words));
    collect(queue, pyramid, work, accepted, found);

    pt_buffer *used[] = {atlas.buffer, plan, sums.buffer, squares.buffer, accepted, rejected};
    for (size_t i = 0; i < PT_COUNT(used); i++)
        pt_buffer_free(queue, &used[i]);
}

/* Bounds both the memory, about 10 bytes a pixel, and the time of a launch. */
static uint64_t batch_pixels(const pt_device_info *device, const pt_context *context) {
    uint64_t by_memory = pt_min(device->max_buffer_bytes / 8, device->global_bytes / 64);
    by_memory = pt_min(by_memory, pt_context_memory(context) / 32);
    return pt_min(by_memory, pt_clamp(device->compute_units * PT_MIB / 2, 4 * PT_MIB, 64 * PT_MIB));
}

void pt_search_device(pt_queue *queue, const pt_pyramid *pyramid, const pt_band *luma,
                      pt_boxes *found) {
    const pt_device_info *device = pt_queue_device(queue);
    const pt_detector *detector = pyramid->detector;
    const pt_model *model = &detector->model;
    const pt_window_tiling tiling = {
        .width = model->width,
        .height = model->height,
        .rows = tile_rows(device, detector),
        .pitch = {detector->device.layouts[0].pitch, detector->device.layouts[1].pitch},
        .stage_count = model->stage_count,
        .node_count = model->node_count,
        .has_trees = model->node_count > model->tree_count,
        .has_tilted = model->tilted,
        .flat_from = pt_model_flat_from(model, pyramid->search->flat_deviation)};
    uint64_t most_pixels = pyramid->search->batch_pixels
                               ? pyramid->search->batch_pixels
                               : batch_pixels(device, pt_queue_context(queue));
    const pt_buffer *nodes = pt_buffer_constant(queue, detector->digest.words[0],
                                                detector->device.data, detector->device.bytes);

    uint32_t layer = 0, row = 0;
    while (layer < pyramid->layer_count && pt_search_goes_on(queue, pyramid->search)) {
        batch work = {.tiling = tiling, .height = MARGIN_TOP};
        do {
            row += add_piece(&work, pyramid, layer, row, most_pixels);
            if (row < pyramid->layers[layer].rows)
                break;
            row = 0;
        } while (++layer < pyramid->layer_count && work.tiling.piece_count < MAX_PIECES);
        run_batch(queue, pyramid, &work, luma, nodes, found);
    }
}
