/* Decodes some rows of strips or tiles at a time into a window, from which bands are served. */
#include <pixtally/store.h>

#include <stdatomic.h>
#include <string.h>

#include "io/samples.h"
#include "io/tasks.h"
#include "io/tiff/page.h"

#define MAX_BLOCK_BYTES PT_GIB
#define LANE_BYTES (128 * PT_KIB) /* less is not worth another handle */

/* What one thread decodes with. */
typedef struct lane {
    pt_tiff_handle handle;
    TIFFRGBAImage colors;
    bool has_colors;
    uint8_t *block, *row, *scratch, *sum_scratch;
} lane;

struct pt_tiff_blocks {
    const pt_tiff_page *tiff;
    lane *lanes;
    size_t lane_count;
    pt_store *window;
    uint64_t window_rows, top, end; /* the window holds rows `top` to `end` */
    atomic_size_t claimed;
};

typedef struct block {
    uint64_t index; /* in the first plane */
    uint64_t left, top, width, rows;
} block;

static size_t plane_bytes(const pt_tiff_page *tiff) {
    return pt_times(tiff->block_row_bytes, tiff->block_height);
}

uint64_t pt_tiff_block_bytes(const pt_tiff_page *tiff) {
    return tiff->library_rgb ? pt_times(4 * (uint64_t)tiff->block_width, tiff->block_height)
                             : pt_times(plane_bytes(tiff), tiff->planes);
}

pt_tiff_blocks *pt_tiff_blocks_new(const pt_tiff_page *tiff, pt_error **error) {
    pt_context *context = tiff->contents->context;
    uint64_t bytes = pt_tiff_block_bytes(tiff), row_bytes = pt_format_row_bytes(&tiff->format);
    if (bytes > MAX_BLOCK_BYTES) {
        pt_fail(error, PT_ERROR_LIMIT, "a strip or tile is past the limit of 1 GiB");
        return NULL;
    }
    uint64_t worthwhile = pt_min(row_bytes * tiff->format.height / LANE_BYTES,
                                 pt_context_memory(context) / 16 / bytes);
    /* The old JPEG codec can only go from front to back. */
    size_t lanes = tiff->compression == COMPRESSION_OJPEG
                       ? 1
                       : pt_clamp(worthwhile, 1, pt_context_threads(context));
    uint64_t down = pt_max(pt_context_band_bytes(context) / (row_bytes * tiff->block_height), 1);
    down = pt_round_up(down, pt_divide_up(lanes, tiff->blocks_across));
    pt_tiff_blocks *blocks = pt_alloc_zeroed(1, sizeof *blocks, error);
    if (!blocks)
        return NULL;
    blocks->tiff = tiff;
    blocks->window_rows = pt_min(down * tiff->block_height, tiff->format.height);
    blocks->lanes = pt_alloc_zeroed(lanes, sizeof(lane), error);
    if (blocks->lanes) {
        blocks->lane_count = lanes;
        blocks->window = pt_store_new(context, blocks->window_rows * row_bytes, error);
    }
    if (!blocks->window)
        pt_tiff_blocks_free(&blocks);
    return blocks;
}

void pt_tiff_blocks_free(pt_tiff_blocks **handle) {
    pt_tiff_blocks *blocks = *handle;
    if (!blocks)
        return;
    for (lane *own = blocks->lanes; own && own < blocks->lanes + blocks->lane_count; own++) {
        if (own->has_colors)
            TIFFRGBAImageEnd(&own->colors);
        pt_tiff_close(&own->handle);
        pt_free(own->block);
        pt_free(own->row);
        pt_free(own->scratch);
        pt_free(own->sum_scratch);
    }
    pt_store_free(&blocks->window);
    pt_free(blocks->lanes);
    pt_free(blocks);
    *handle = NULL;
}

static bool start_lane(const pt_tiff_page *tiff, lane *own, pt_error **error) {
    /* Zeroed, as some codecs succeed without filling it. */
    own->block = pt_alloc_zeroed(pt_tiff_block_bytes(tiff), 1, error);
    own->row = pt_alloc(pt_min(tiff->block_width, tiff->format.width),
                        pt_format_pixel_bytes(&tiff->format), error);
    own->scratch = pt_alloc(pt_tiff_scratch_bytes(tiff), 1, error);
    own->sum_scratch = pt_alloc(pt_tiff_sum_scratch_bytes(tiff), 1, error);
    /* libtiff 4.5 converts the colours of uncompressed tiles only in a mapped file. */
    bool mapped = tiff->library_rgb && tiff->tiled && tiff->compression == COMPRESSION_NONE;
    if (!own->block || !own->row || !own->scratch || !own->sum_scratch ||
        !pt_tiff_page_handle(tiff, &own->handle, mapped, error))
        return false;
    if (!tiff->library_rgb)
        return true;
    char cause[1024] = "";
    own->has_colors = TIFFRGBAImageBegin(&own->colors, own->handle.tiff, 1, cause);
    /* Orientation is not ours to apply here. */
    own->colors.orientation = own->colors.req_orientation = ORIENTATION_TOPLEFT;
    return own->has_colors || pt_fail(error, PT_ERROR_UNSUPPORTED, "%s", cause);
}

static uint32_t index_in_plane(const pt_tiff_page *tiff, const block *place, uint64_t plane) {
    return place->index + plane * tiff->blocks_across * tiff->blocks_down;
}

static bool decode_colors(const pt_tiff_page *tiff, lane *own, const block *place,
                          pt_error **error) {
    own->colors.row_offset = (int)place->top;
    own->colors.col_offset = (int)place->left;
    bool done = pt_tiff_result(
        &own->handle,
        TIFFRGBAImageGet(&own->colors, (uint32_t *)own->block, place->width, place->rows), error);
    /* The stored samples are not at hand to be summed. */
    for (uint64_t plane = 0; done && plane < tiff->planes; plane++)
        done = pt_tiff_check_sum(tiff, own->handle.tiff, index_in_plane(tiff, place, plane),
                                 PT_TIFF_FIRST_SUM, error);
    return done;
}

static bool decode_planes(const pt_tiff_page *tiff, lane *own, const block *place,
                          pt_error **error) {
    TIFF *library = own->handle.tiff;
    size_t rows = tiff->tiled ? tiff->block_height : place->rows;
    tmsize_t bytes = (tmsize_t)(rows * tiff->block_row_bytes);
    size_t size = pt_type_size(tiff->type);
    for (uint64_t plane = 0; plane < tiff->planes; plane++) {
        uint32_t index = index_in_plane(tiff, place, plane);
        uint8_t *to = own->block + plane * plane_bytes(tiff);
        if (tiff->sparse && !TIFFGetStrileByteCount(library, index)) {
            size_t shown = place->rows * tiff->block_row_bytes;
            memset(to, 0, shown);
            if (tiff->bits == 8 * size)
                pt_copy_strided(to, (ptrdiff_t)size, tiff->background, 0, shown / size, size);
            continue;
        }
        tmsize_t got = tiff->tiled ? TIFFReadEncodedTile(library, index, to, bytes)
                                   : TIFFReadEncodedStrip(library, index, to, bytes);
        if (!pt_tiff_result(&own->handle, got == bytes, error))
            return false;
        uint32_t sum = pt_tiff_sum_rows(tiff, PT_TIFF_FIRST_SUM, to, rows, own->sum_scratch);
        if (!pt_tiff_check_sum(tiff, library, index, sum, error))
            return false;
    }
    return true;
}

static void make_row(const pt_tiff_page *tiff, lane *own, const block *place, uint64_t y,
                     uint8_t *to) {
    if (tiff->library_rgb)
        for (size_t x = 0; x < place->width; x++)
            pt_put(to + 3 * x, 3, false, ((uint32_t *)own->block)[y * place->width + x]);
    else
        pt_tiff_convert(tiff, to, own->block + y * tiff->block_row_bytes, plane_bytes(tiff),
                        place->width, own->scratch);
}

static bool decode_block(pt_tiff_blocks *blocks, lane *own, uint64_t index, pt_error **error) {
    const pt_tiff_page *tiff = blocks->tiff;
    block place = {.index = index,
                   .left = index % tiff->blocks_across * tiff->block_width,
                   .top = index / tiff->blocks_across * tiff->block_height};
    place.width = pt_min(tiff->block_width, tiff->format.width - place.left);
    place.rows = pt_min(tiff->block_height, tiff->format.height - place.top);
    if ((!own->block && !start_lane(tiff, own, error)) ||
        !(tiff->library_rgb ? decode_colors(tiff, own, &place, error)
                            : decode_planes(tiff, own, &place, error)))
        return false;
    size_t size = pt_format_pixel_bytes(&tiff->format);
    uint8_t *memory = pt_store_memory(blocks->window);
    for (uint64_t y = 0; y < place.rows; y++) {
        uint64_t at = ((place.top + y - blocks->top) * tiff->format.width + place.left) * size;
        make_row(tiff, own, &place, y, memory ? memory + at : own->row);
        if (!memory && !pt_store_write(blocks->window, at, own->row, place.width * size, error))
            return false;
    }
    return true;
}

static bool run_lane(void *user, size_t lane_index, unsigned worker, pt_error **error) {
    (void)worker;
    pt_tiff_blocks *blocks = user;
    const pt_tiff_page *tiff = blocks->tiff;
    uint64_t end = pt_divide_up(blocks->end, tiff->block_height) * tiff->blocks_across;
    for (uint64_t index; (index = blocks->claimed++) < end;)
        if (!decode_block(blocks, &blocks->lanes[lane_index], index, error))
            return false;
    return true;
}

static bool advance_window(pt_tiff_blocks *blocks, pt_error **error) {
    const pt_tiff_page *tiff = blocks->tiff;
    pt_infile_trim_view(tiff->contents->source);
    blocks->top = blocks->end;
    blocks->end = pt_min(blocks->top + blocks->window_rows, tiff->format.height);
    blocks->claimed = blocks->top / tiff->block_height * tiff->blocks_across;
    return pt_run_tasks(tiff->contents->context, blocks->lane_count, run_lane, blocks, error);
}

bool pt_tiff_blocks_read(pt_tiff_blocks *blocks, uint64_t top, uint64_t rows, uint8_t *pixels,
                         size_t pitch, pt_error **error) {
    size_t row_bytes = pt_format_row_bytes(&blocks->tiff->format);
    for (uint64_t y = top; y < top + rows; y++, pixels += pitch)
        if ((y == blocks->end && !advance_window(blocks, error)) ||
            !pt_store_read(blocks->window, (y - blocks->top) * row_bytes, pixels, row_bytes, error))
            return false;
    return true;
}
