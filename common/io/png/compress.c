#include "io/png/compress.h"

#include <string.h>

#include "base/sizes.h"
#include "io/deflate/adler.h"
#include "io/deflate/block.h"
#include "io/deflate/drawing.h"
#include "io/deflate/libraries.h"
#include "io/packer/colors.h"
#include "io/png/filters.h"

#define SECTION_BYTES (256 * PT_KIB)
#define ROW_BY_ROW PT_PNG_FILTERS /* in place of a filter: each row gets its own */

enum { SAMPLES = 4, SAMPLE_BYTES = 768, RANKING_LEVEL = 6, SMALLEST_SECTIONS = 8 };

typedef enum compressor { PHOTOGRAPH, DRAWING, ZLIB, RANKING } compressor;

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

static pt_piece rows_of(const pt_piece *piece, uint64_t y, uint64_t count) {
    return (pt_piece){.top = piece->top + y,
                      .rows = count,
                      .pixels = piece->pixels + y * piece->pitch,
                      .pitch = piece->pitch,
                      .above = row_above(piece, y)};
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
        pt_piece row = rows_of(piece, y, 1);
        to[0] = filter == ROW_BY_ROW ? choose_filter(self, &row) : filter;
        pt_png_filter_row(to + 1, row.pixels, row.above, bytes,
                          pt_format_pixel_bytes(&self->format), to[0]);
        if (self->format.type == PT_U16 && !PT_HOST_IS_BIG)
            pt_swap_bytes(to + 1, bytes / 2, 2);
    }
}

static pt_deflate_input input_of(const pt_png_coding *coding, const pt_piece *piece,
                                 const uint8_t *filtered) {
    return (pt_deflate_input){.data = filtered,
                              .bytes = pt_png_filtered_bytes(coding, piece->rows),
                              .line_bytes = pt_png_filtered_bytes(coding, 1),
                              .first_pixel = 1,
                              .pixel_bytes = pt_format_pixel_bytes(&coding->format),
                              .last = piece->top + piece->rows == coding->format.height};
}

static size_t deflate_piece(const contest *self, pt_png_filter filter, compressor method,
                            uint8_t *to, pt_error **error) {
    const pt_png_coding *coding = self->coding;
    pt_deflate_input input = input_of(coding, self->piece, self->filtered);
    switch (method) {
    case PHOTOGRAPH:
        return pt_deflate(to, &input, self->memory);
    case DRAWING:
        return pt_deflate_drawing(to, &input, self->memory);
    case ZLIB:
        return pt_deflate_by_zlib(to, &input, coding->level == PT_PNG_STORED ? 0 : coding->level,
                                  filter != PT_PNG_NONE, error);
    default:
        return pt_deflate_by_libdeflate(to, &input, RANKING_LEVEL, error);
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
            pt_adler32(1, self->filtered, pt_png_filtered_bytes(self->coding, self->piece->rows));
    }
    return self->last_size != 0;
}

static bool try_every_filter(contest *self, pt_error **error) {
    for (pt_png_filter filter = PT_PNG_NONE; filter <= ROW_BY_ROW; filter++)
        if (!try_way(self, filter, RANKING, error) || !try_way(self, filter, PHOTOGRAPH, error))
            return false;
    return true;
}

/* No filter helps a mask, unless its rows are too long for a match to reach the one above. */
static bool is_narrow_mask(const pt_png_coding *coding, const pt_piece *piece) {
    size_t bytes = pt_format_row_bytes(&coding->format);
    bool is_mask = bytes < PT_MAX_DISTANCE;
    for (uint64_t y = 0; is_mask && y < piece->rows; y++)
        is_mask = pt_row_is_bilevel(piece->pixels + y * piece->pitch, bytes);
    return is_mask;
}

/* A drawing's glyphs repeat best without a filter, but its gradients need one. */
static bool try_likely_ways(contest *self, pt_error **error) {
    const pt_png_coding *coding = self->coding;
    const pt_piece *piece = self->piece;
    bool uses_zlib = coding->level && coding->level != PT_PNG_SMALLEST;
    compressor thorough = uses_zlib ? ZLIB : DRAWING;
    if (coding->level == PT_PNG_STORED || coding->packed || is_narrow_mask(coding, piece))
        return try_way(self, PT_PNG_NONE, thorough, error);
    pt_png_filter predictor = choose_filter(coding, piece);
    if (!try_way(self, predictor, uses_zlib ? ZLIB : PHOTOGRAPH, error))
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
    return uses_zlib || !predictor || !is_close || try_way(self, predictor, DRAWING, error);
}

/* Also stores the filter that won. */
static bool compress_section(const pt_png_coding *coding, pt_piece *piece, pt_bytes *to,
                             pt_bytes *scratch, pt_png_filter *filter, pt_error **error) {
    size_t room = pt_deflate_bound(pt_png_filtered_bytes(coding, piece->rows));
    contest self = {coding, piece, .best = pt_bytes_extend(to, room, error)};
    scratch->size = 0;
    if (!self.best || !pt_bytes_extend(scratch, pt_deflate_memory_bytes() + 2 * room, error))
        return false;
    self.memory = scratch->data;
    self.filtered = self.memory + pt_deflate_memory_bytes();
    self.rival = self.filtered + room;
    bool done = try_likely_ways(&self, error) &&
                (coding->level != PT_PNG_SMALLEST || try_every_filter(&self, error));
    to->size -= room - self.best_size;
    *filter = self.best_filter;
    return done;
}

static uint64_t section_rows(const pt_png_coding *coding) {
    return pt_max(SECTION_BYTES / pt_png_filtered_bytes(coding, 1), 1);
}

uint64_t pt_png_piece_rows(const pt_png_coding *coding) {
    return section_rows(coding) * (coding->level == PT_PNG_SMALLEST ? SMALLEST_SECTIONS : 1);
}

/* Each section finds its filter. Then all are deflated as one, which is kept if it is smaller. */
static bool compress_smallest(const pt_png_coding *coding, pt_piece *piece, pt_bytes *scratch,
                              pt_error **error) {
    size_t bytes = pt_png_filtered_bytes(coding, piece->rows), start = piece->encoded.size;
    uint8_t *filtered = pt_alloc(bytes + pt_deflate_bound(bytes), 1, error);
    bool done = filtered != NULL;
    for (uint64_t y = 0; done && y < piece->rows; y += section_rows(coding)) {
        pt_piece section = rows_of(piece, y, pt_min(section_rows(coding), piece->rows - y));
        pt_png_filter filter = PT_PNG_NONE;
        done = compress_section(coding, &section, &piece->encoded, scratch, &filter, error);
        filter_piece(coding, &section, filter, filtered + pt_png_filtered_bytes(coding, y));
    }
    pt_deflate_input input = input_of(coding, piece, filtered);
    size_t size =
        done ? pt_deflate_by_libdeflate(filtered + bytes, &input, PT_LIBDEFLATE_BEST, error) : 0;
    if (size && start + size < piece->encoded.size) {
        memcpy(piece->encoded.data + start, filtered + bytes, size);
        piece->encoded.size = start + size;
    }
    piece->checksum = size ? pt_adler32(1, filtered, bytes) : 0;
    pt_free(filtered);
    return size != 0;
}

bool pt_png_compress(const pt_png_coding *coding, pt_piece *piece, pt_bytes *scratch,
                     pt_error **error) {
    pt_png_filter filter;
    return coding->level == PT_PNG_SMALLEST
               ? compress_smallest(coding, piece, scratch, error)
               : compress_section(coding, piece, &piece->encoded, scratch, &filter, error);
}
