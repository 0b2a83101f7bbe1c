#include "io/tiff/tiles.h"

#include <string.h>

#include "io/samples.h"

typedef struct level {
    uint64_t width, height, across;
    uint64_t top, filled; /* of the row of tiles that is being gathered */
    pt_store *row;        /* its tiles, one after the other */
} level;

struct pt_tiff_tiles {
    const pt_tiff_plan *plan;
    pt_tiff_container *container;
    pt_tiff_images *images;
    pt_halver *halver;
    pt_format tile;
    size_t pixel_bytes, pitch, tile_bytes;
    level levels[1 + PT_MAX_LEVELS];
    /* To these, all tiles of all levels are one tall image. */
    pt_pieces *pieces;
    uint64_t tiles_done; /* before the row that is being coded */
    uint32_t current;    /* its level */
    uint8_t *unpacked;   /* one row of the page */
    uint8_t *loaded;     /* tiles from a row that is on disk */
    uint64_t loaded_count;
};

/* JPEG would show an edge to the padding, and a sparse file must find a tile's padding empty. */
static void pad_tile(const pt_tiff_tiles *self, uint8_t *pixels, const pt_format *shown) {
    bool repeats = self->plan->parts->compression == COMPRESSION_JPEG || self->plan->is_sparse;
    size_t size = self->pixel_bytes, used = shown->width * size, pitch = self->pitch;
    for (uint64_t y = 0; used < pitch && y < shown->height; y++) {
        uint8_t *rest = pixels + y * pitch + used;
        if (repeats)
            pt_copy_strided(rest, (ptrdiff_t)size, rest - size, 0, (pitch - used) / size, size);
        else
            memset(rest, 0, pitch - used);
    }
    uint8_t *below = pixels + shown->height * pitch;
    uint64_t rows = self->tile.height - shown->height;
    if (repeats)
        pt_copy_strided(below, (ptrdiff_t)pitch, below - pitch, 0, rows, pitch);
    else
        memset(below, 0, rows * pitch);
}

static bool pool_tile(const pt_tiff_tiles *self, uint64_t column, uint8_t *pixels,
                      const pt_format *shown, pt_bytes *scratch, pt_error **error) {
    const level *next = &self->levels[self->current + 1];
    size_t bytes = pt_divide_up(shown->width, 2) * self->pixel_bytes;
    uint64_t rows = pt_divide_up(shown->height, 2);
    uint64_t at =
        column / 2 * self->tile_bytes + next->filled * self->pitch + column % 2 * self->pitch / 2;
    scratch->size = 0;
    bool done = pt_bytes_extend(scratch, rows * bytes, error) &&
                pt_halve(self->halver, shown, pixels, self->pitch, scratch->data, error);
    for (uint64_t y = 0; done && y < rows; y++)
        done = pt_store_write(next->row, at + y * self->pitch, scratch->data + y * bytes, bytes,
                              error);
    return done;
}

static bool is_coded(const pt_tiff_tiles *self) {
    return self->current >= self->plan->copied;
}

static bool encode_tile(void *user, pt_piece *piece, pt_bytes *scratch, pt_error **error) {
    const pt_tiff_tiles *self = user;
    const level *own = &self->levels[self->current];
    uint64_t column = piece->top / self->tile.height - self->tiles_done;
    /* Whole pieces are handed over in place, and these lie in our own memory. */
    uint8_t *pixels = (uint8_t *)piece->pixels;
    pt_format shown = self->tile;
    shown.width = pt_min(shown.width, own->width - column * shown.width);
    shown.height = own->filled;
    pad_tile(self, pixels, &shown);
    return (!is_coded(self) || pt_tiff_encode_piece(self->plan, piece, scratch, error)) &&
           (self->current == self->plan->levels ||
            pool_tile(self, column, pixels, &shown, scratch, error));
}

static bool emit_tile(void *user, pt_piece *piece, pt_error **error) {
    const pt_tiff_tiles *self = user;
    return !is_coded(self) || pt_tiff_emit_piece(self->plan, piece, self->container,
                                                 self->images->at[self->current], error);
}

static bool code_row(pt_tiff_tiles *self, const level *own, pt_error **error) {
    const uint8_t *memory = pt_store_memory(own->row);
    if (memory)
        return pt_pieces_write(self->pieces, memory, self->pitch, own->across * self->tile.height,
                               error);
    if (!self->loaded) {
        self->loaded_count = pt_clamp(
            pt_context_band_bytes(self->container->context) / self->tile_bytes, 1, own->across);
        self->loaded = pt_alloc(self->loaded_count, self->tile_bytes, error);
    }
    bool done = self->loaded != NULL;
    for (uint64_t first = 0; done && first < own->across; first += self->loaded_count) {
        uint64_t count = pt_min(self->loaded_count, own->across - first);
        done = pt_store_read(own->row, first * self->tile_bytes, self->loaded,
                             count * self->tile_bytes, error) &&
               pt_pieces_write(self->pieces, self->loaded, self->pitch, count * self->tile.height,
                               error);
    }
    return done;
}

/* Codes each row of tiles that is complete, which may complete one of the next level. */
static bool flush_rows(pt_tiff_tiles *self, pt_error **error) {
    for (self->current = 0; self->current <= self->plan->levels; self->current++) {
        level *own = &self->levels[self->current];
        if (own->filled < pt_min(self->tile.height, own->height - own->top))
            break;
        if (!code_row(self, own, error))
            return false;
        self->tiles_done += own->across;
        if (self->current < self->plan->levels)
            own[1].filled += pt_divide_up(own->filled, 2);
        own->top += own->filled;
        own->filled = 0;
    }
    return true;
}

static bool gather_row(pt_tiff_tiles *self, const uint8_t *row, pt_error **error) {
    level *page = self->levels;
    size_t row_bytes = page->width * self->pixel_bytes;
    if (self->unpacked) {
        pt_unpack_bits(self->unpacked, 1, row, page->width, self->plan->parts->bits);
        row = self->unpacked;
    }
    for (uint64_t column = 0; column < page->across; column++)
        if (!pt_store_write(page->row, column * self->tile_bytes + page->filled * self->pitch,
                            row + column * self->pitch,
                            pt_min(self->pitch, row_bytes - column * self->pitch), error))
            return false;
    page->filled++;
    return true;
}

bool pt_tiff_tiles_write(pt_tiff_tiles *self, const uint8_t *pixels, size_t pitch, uint64_t rows,
                         pt_error **error) {
    for (uint64_t y = 0; y < rows; y++)
        if (!gather_row(self, pixels + y * pitch, error) || !flush_rows(self, error))
            return false;
    return true;
}

static bool start_levels(pt_tiff_tiles *self, pt_error **error) {
    pt_context *context = self->container->context;
    uint64_t width = self->plan->format.width, height = self->plan->format.height, count = 0;
    for (uint32_t i = 0; i <= self->plan->levels; i++) {
        uint64_t across = pt_divide_up(width, self->tile.width), bytes = across * self->tile_bytes;
        self->levels[i] =
            (level){width, height, across, .row = pt_store_new(context, bytes, error)};
        /* A tile is read whole, with padding that nothing has filled. */
        if (!self->levels[i].row || !pt_store_write(self->levels[i].row, bytes - 1, "", 1, error))
            return false;
        count += across * pt_divide_up(height, self->tile.height);
        width = pt_divide_up(width, 2);
        height = pt_divide_up(height, 2);
    }
    pt_format all = self->tile;
    all.height *= count;
    self->pieces = pt_pieces_new(context, &all, self->tile.height,
                                 (pt_piece_coder){self, encode_tile, emit_tile}, error);
    return self->pieces != NULL;
}

pt_tiff_tiles *pt_tiff_tiles_new(const pt_tiff_plan *plan, const pt_meaning *meaning,
                                 pt_tiff_container *container, pt_tiff_images *images,
                                 pt_error **error) {
    pt_tiff_tiles *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (pt_tiff_tiles){plan, container, images, .tile = plan->format};
    self->tile.width = plan->parts->format.width;
    self->tile.height = plan->parts->format.height;
    self->pixel_bytes = pt_format_pixel_bytes(&self->tile);
    self->pitch = pt_format_row_bytes(&self->tile);
    self->tile_bytes = self->pitch * self->tile.height;
    bool is_packed = plan->parts->bits < 8;
    self->unpacked = is_packed ? pt_alloc(plan->format.width, 1, error) : NULL;
    self->halver = plan->levels ? pt_halver_new(plan->pyramid, meaning, error) : NULL;
    if ((is_packed && !self->unpacked) || (plan->levels && !self->halver) ||
        !start_levels(self, error))
        pt_tiff_tiles_free(&self);
    return self;
}

void pt_tiff_tiles_free(pt_tiff_tiles **tiles) {
    pt_tiff_tiles *self = *tiles;
    if (!self)
        return;
    for (size_t i = 0; i < PT_COUNT(self->levels); i++)
        pt_store_free(&self->levels[i].row);
    pt_pieces_free(&self->pieces);
    pt_halver_free(&self->halver);
    pt_free(self->unpacked);
    pt_free(self->loaded);
    pt_free(self);
    *tiles = NULL;
}
