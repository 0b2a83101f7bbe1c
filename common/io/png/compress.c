#include "io/png/compress.h"

#include <isa-l/igzip_lib.h>
#include <string.h>

#include "base/sizes.h"
#include "io/deflate/drawing.h"
#include "io/deflate/libraries.h"
#include "io/png/filters.h"

#define ROW_BY_ROW PT_PNG_FILTERS /* in place of a filter: each row gets its own */

enum { SAMPLES = 4, SAMPLE_BYTES = 768, RANKING_LEVEL = 6 };

typedef enum compressor { PHOTOGRAPH, DRAWING, ZLIB, RANKING, SMALLEST } compressor;

/* Ways to code one piece, of which the smallest so far stands at `best`. */
typedef struct contest {
    const pt_png_coding *coding;
    pt_piece *piece;
    uint8_t *memory, *filtered, *best, *rival;
    size_t best_size, last_size;
    pt_png_filter best_filter;
} contest;

static const uint8_t *row_above(const pt_piece *piece, uint64_t y) {
    return y ? piece->pixels + (y - 1) * piece->pitch : piece->above;
}

/* Grows as a histogram's entropy falls. Integers keep the choice alike on every machine. */
static uint64_t concentration(const uint32_t counts[256]) {
    uint64_t sum = 0;
    for (size_t i = 0; i < 256; i++) {
        /* The bits of a float are close to its logarithm. */
        float count = (float)counts[i];
        uint32_t logarithm;
        memcpy(&logarithm, &count, sizeof logarithm);
        sum += (uint64_t)counts[i] * logarithm;
    }
    return sum;
}

/* One filter serves a whole piece, since its rows share Huffman codes. */
static pt_png_filter choose_filter(const pt_png_coding *self, const pt_piece *piece) {
    size_t step = pt_format_pixel_bytes(&self->format), width = self->format.width;
    size_t length = pt_min(SAMPLE_BYTES / step, width), bytes = length * step;
    pt_png_filter best = PT_PNG_NONE;
    uint64_t best_score = 0;
    for (pt_png_filter filter = PT_PNG_NONE; filter < PT_PNG_FILTERS; filter++) {
        uint32_t counts[256] = {0};
        for (size_t sample = 0; sample < SAMPLES; sample++) {
            uint8_t residuals[SAMPLE_BYTES];
            uint64_t y = piece->rows * (2 * sample + 1) / SAMPLES / 2;
            size_t at = (width - length) * (2 * sample + 1) / SAMPLES / 2 * step;
            pt_png_filter_row(residuals, piece->pixels + y * piece->pitch + at,
                              row_above(piece, y) + at, bytes, step, filter);
            for (size_t i = length > 1 ? step : 0; i < bytes; i++)
                counts[residuals[i]]++;
        }
        uint64_t score = concentration(counts);
        /* A tie means flat samples, where a predictor does no harm and may help elsewhere. */
        if (score >= best_score) {
            best = filter;
            best_score = score;
        }
    }
    return best;
}

static void filter_piece(const pt_png_coding *self, const pt_piece *piece, pt_png_filter filter,
                         uint8_t *to) {
    size_t bytes = pt_format_row_bytes(&self->format);
    for (uint64_t y = 0; y < piece->rows; y++, to += bytes + 1) {
        pt_piece row = {
            .rows = 1, .pixels = piece->pixels + y * piece->pitch, .above = row_above(piece, y)};
        to[0] = filter == ROW_BY_ROW ? choose_filter(self, &row) : filter;
        pt_png_filter_row(to + 1, row.pixels, row.above, bytes,
                          pt_format_pixel_bytes(&self->format), to[0]);
        if (self->format.type == PT_U16 && !PT_HOST_IS_BIG)
            pt_swap_bytes(to + 1, bytes / 2, 2);
    }
}

static size_t deflate_piece(const contest *self, pt_png_filter filter, compressor method,
                            uint8_t *to, pt_error **error) {
    const pt_png_coding *coding = self->coding;
    pt_deflate_input input = {self->filtered,
                              pt_png_filtered_bytes(coding, self->piece->rows),
                              pt_png_filtered_bytes(coding, 1),
                              1,
                              pt_format_pixel_bytes(&coding->format),
                              self->piece->top + self->piece->rows == coding->format.height};
    switch (method) {
    case PHOTOGRAPH:
        return pt_deflate(to, &input, self->memory);
    case DRAWING:
        return pt_deflate_drawing(to, &input, self->memory);
    case ZLIB:
        return pt_deflate_by_zlib(to, &input, coding->level == PT_PNG_STORED ? 0 : coding->level,
                                  filter != PT_PNG_NONE, error);
    default:
        return pt_deflate_by_libdeflate(
            to, &input, method == RANKING ? RANKING_LEVEL : PT_LIBDEFLATE_BEST, error);
    }
}

static bool try_way(contest *self, pt_png_filter filter, compressor method, pt_error **error) {
    bool is_first = !self->best_size;
    filter_piece(self->coding, self->piece, filter, self->filtered);
    self->last_size =
        deflate_piece(self, filter, method, is_first ? self->best : self->rival, error);
    if (is_first || self->last_size < self->best_size) {
        if (!is_first)
            memcpy(self->best, self->rival, self->last_size);
        self->best_size = self->last_size;
        self->best_filter = filter;
        self->piece->checksum =
            isal_adler32(1, self->filtered, pt_png_filtered_bytes(self->coding, self->piece->rows));
    }
    return self->last_size != 0;
}

static bool try_every_filter(contest *self, pt_error **error) {
    for (pt_png_filter filter = PT_PNG_NONE; filter <= ROW_BY_ROW; filter++)
        if (!try_way(self, filter, RANKING, error) || !try_way(self, filter, PHOTOGRAPH, error))
            return false;
    return try_way(self, self->best_filter, SMALLEST, error);
}

/* A drawing's glyphs repeat best without a filter, but its gradients need one. */
static bool try_likely_ways(contest *self, pt_error **error) {
    const pt_png_coding *coding = self->coding;
    const pt_piece *piece = self->piece;
    compressor thorough = coding->level ? ZLIB : DRAWING;
    if (coding->level == PT_PNG_STORED || coding->packed)
        return try_way(self, PT_PNG_NONE, thorough, error);
    pt_png_filter predictor = choose_filter(coding, piece);
    if (!try_way(self, predictor, coding->level ? ZLIB : PHOTOGRAPH, error))
        return false;
    size_t predicted_size = self->last_size;
    pt_deflate_rows rows = {piece->pixels, piece->pitch, piece->rows,
                            pt_format_row_bytes(&coding->format),
                            pt_format_pixel_bytes(&coding->format)};
    if (!pt_looks_drawn(&rows))
        return true;
    if (!try_way(self, PT_PNG_NONE, thorough, error))
        return false;
    bool is_close = predicted_size < self->last_size + self->last_size / 3;
    return coding->level || !predictor || !is_close || try_way(self, predictor, DRAWING, error);
}

bool pt_png_compress(const pt_png_coding *coding, pt_piece *piece, pt_bytes *scratch,
                     pt_error **error) {
    size_t bytes = pt_png_filtered_bytes(coding, piece->rows), room = pt_deflate_bound(bytes);
    contest self = {coding, piece, .best = pt_bytes_extend(&piece->encoded, room, error)};
    scratch->size = 0;
    if (!self.best || !pt_bytes_extend(scratch, pt_deflate_memory_bytes() + 2 * room, error))
        return false;
    self.memory = scratch->data;
    self.filtered = self.memory + pt_deflate_memory_bytes();
    self.rival = self.filtered + room;
    bool done =
        (coding->level == PT_PNG_SMALLEST ? try_every_filter : try_likely_ways)(&self, error);
    piece->encoded.size -= room - self.best_size;
    return done;
}
