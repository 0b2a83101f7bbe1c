#include "io/packer/packer.h"

#include <pixtally/store.h>

#include <string.h>

#include "io/packer/slimming.h"
#include "io/samples.h"

#define SAMPLE_BYTES (128 * PT_KIB) /* from each place */

enum { SAMPLE_PLACES = 8 };

/* A frame that the inner encoder has not begun yet. */
typedef struct held_frame {
    pt_encoding encoding;
    pt_frame frame;
    pt_meaning meaning;
    pt_change change;
    pt_page page; /* with the frame's metadata */
    bool smallest;
    pt_slimming slimming;
    /* The first rows are held in 1 bit for as long as they are black and white. */
    pt_store *bits, *pixels;
    uint64_t bilevel_rows, rows;
    uint8_t *from, *to; /* each has room for a band */
    uint64_t band_rows;
    size_t row_bytes;
} held_frame;

typedef struct packer {
    pt_encoder base;
    pt_encoder *inner;
    pt_packing_rule allow;
    held_frame *held;
} packer;

static void drop_held(packer *self) {
    held_frame *held = self->held;
    if (!held)
        return;
    pt_metadata_clear(&held->page.metadata);
    pt_store_free(&held->bits);
    pt_store_free(&held->pixels);
    pt_free(held->from);
    pt_free(held->to);
    pt_free(held);
    self->held = NULL;
}

static size_t bit_row_bytes(const held_frame *held) {
    return pt_divide_up(held->frame.format.width, 8);
}

static const pt_packing *packing_of(const held_frame *held) {
    return held->slimming.packing.bits ? &held->slimming.packing : NULL;
}

static size_t slim_row_bytes(const held_frame *held) {
    pt_format stored = pt_packed_format(&held->slimming.format, packing_of(held));
    return pt_format_row_bytes(&stored);
}

static bool hold(packer *self, const pt_encoding *encoding, const pt_frame *frame,
                 pt_metadata *metadata, unsigned ways, pt_error **error) {
    held_frame *held = self->held = pt_alloc_zeroed(1, sizeof *held, error);
    if (!held)
        return false;
    held->encoding = *encoding;
    held->frame = *frame;
    held->meaning = *frame->meaning;
    held->frame.meaning = &held->meaning;
    held->change = *encoding->change;
    held->encoding.change = &held->change;
    if (encoding->source_page) {
        held->page = *encoding->source_page;
        held->encoding.source_page = &held->page;
    }
    held->page.metadata = *metadata;
    *metadata = (pt_metadata){0};
    held->smallest = strcmp(encoding->compression, "small") == 0;
    pt_slimming_start(&held->slimming, &frame->format, ways);
    held->row_bytes = pt_format_row_bytes(&frame->format);
    held->band_rows = pt_clamp(pt_context_band_bytes(encoding->context) / held->row_bytes, 1,
                               frame->format.height);
    held->from = pt_alloc(held->band_rows, held->row_bytes, error);
    held->to = pt_alloc(held->band_rows, held->row_bytes, error);
    held->bits = pt_store_new(encoding->context, 0, error);
    return held->from && held->to && held->bits;
}

static bool begin(pt_encoder *base, const pt_encoding *encoding, const pt_frame *frame,
                  pt_metadata *metadata, pt_error **error) {
    packer *self = (packer *)base;
    const pt_meaning *meaning = frame->meaning;
    bool smallest = strcmp(encoding->compression, "small") == 0;
    bool is_fax = strcmp(encoding->compression, "g4") == 0;
    if (!smallest && !is_fax && !(meaning->flags & PT_MEANING_PACKED))
        return self->inner->begin(self->inner, encoding, frame, metadata, error);
    unsigned ways = self->allow(encoding, frame, metadata);
    if (!smallest && !is_fax)
        ways &= ~(unsigned)(PT_PACK_FEWER_BYTES | PT_PACK_OTHER_COLOR);
    /* Codes must read back as the same numbers. */
    if (smallest && meaning->flags & PT_MEANING_CLASSES)
        ways &= ~(unsigned)(PT_PACK_FEWER_BYTES | PT_PACK_OTHER_COLOR | PT_PACK_GRAYS);
    return hold(self, encoding, frame, metadata, ways, error);
}

static void slim_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const held_frame *held = user;
    for (size_t y = first; y < end; y++)
        pt_slimming_apply(&held->slimming, held->to + y * held->row_bytes,
                          held->from + y * held->row_bytes);
}

/* Gives up to a band of held rows as the inner encoder takes them, `row_bytes` apart. */
static const uint8_t *recall(held_frame *held, uint64_t top, uint64_t rows, pt_error **error) {
    const pt_slimming *slimming = &held->slimming;
    const pt_packing *packing = packing_of(held);
    size_t bytes = held->row_bytes, bit_bytes = bit_row_bytes(held);
    bool keeps_bits = packing && packing->bits == 1 && !packing->palette.count &&
                      held->bilevel_rows == held->rows;
    uint64_t y = 0;
    for (; y < rows && top + y < held->bilevel_rows; y++) {
        uint8_t *bits = held->to + y * bytes, *row = held->from + y * bytes;
        if (!pt_store_read(held->bits, (top + y) * bit_bytes, bits, bit_bytes, error))
            return NULL;
        if (!keeps_bits) {
            pt_unpack_bits(row, 1, bits, bytes, 1);
            pt_scale_bits(row, PT_U8, bytes, 1);
        }
    }
    if (keeps_bits)
        return held->to;
    if (y < rows && !pt_store_read(held->pixels, (top + y - held->bilevel_rows) * bytes,
                                   held->from + y * bytes, (rows - y) * bytes, error))
        return NULL;
    if (!packing && pt_format_equal(&slimming->format, &slimming->census.format))
        return held->from;
    pt_parallel_ranges(held->encoding.context, rows, 8 * bytes, slim_rows, held);
    return held->to;
}

static bool take_sample(held_frame *held, pt_bytes *sample, pt_error **error) {
    size_t bytes = slim_row_bytes(held);
    uint64_t spacing = pt_divide_up(held->rows, SAMPLE_PLACES);
    for (uint64_t y = 0; y < held->rows; y++) {
        if (y % spacing * bytes >= SAMPLE_BYTES)
            continue;
        const uint8_t *row = recall(held, y, 1, error);
        if (!row || !pt_bytes_append(sample, row, bytes, error))
            return false;
    }
    return true;
}

static bool begin_inner(packer *self, pt_error **error) {
    held_frame *held = self->held;
    pt_frame frame = held->frame;
    pt_bytes sample = {0};
    pt_slimming_choose(&held->slimming, held->encoding.source_page, held->smallest);
    frame.format = held->slimming.format;
    held->encoding.packing = packing_of(held);
    held->encoding.sample = held->smallest ? &sample : NULL;
    bool done =
        (!held->smallest || take_sample(held, &sample, error)) &&
        self->inner->begin(self->inner, &held->encoding, &frame, &held->page.metadata, error);
    held->encoding.sample = NULL;
    pt_bytes_clear(&sample);
    return done;
}

static bool release(packer *self, pt_error **error) {
    held_frame *held = self->held;
    bool done = begin_inner(self, error);
    for (uint64_t top = 0; done && top < held->rows; top += held->band_rows) {
        uint64_t rows = pt_min(held->band_rows, held->rows - top);
        const uint8_t *pixels = recall(held, top, rows, error);
        done = pixels && self->inner->write(self->inner, pixels, held->row_bytes, rows, error);
    }
    drop_held(self);
    return done;
}

static bool hold_bits(held_frame *held, const uint8_t *row, pt_error **error) {
    pt_color_census *census = &held->slimming.census;
    const pt_palette *seen = &census->table.palette;
    if (!seen->count ||
        (seen->count == 1 && memchr(row, UINT8_MAX - seen->colors[0][0], held->row_bytes)))
        pt_color_census_add(census, row);
    pt_pack_bits(held->to, row, held->row_bytes, 1);
    held->bilevel_rows = ++held->rows;
    return pt_store_write(held->bits, (held->rows - 1) * bit_row_bytes(held), held->to,
                          bit_row_bytes(held), error);
}

static bool hold_pixels(held_frame *held, const uint8_t *row, pt_error **error) {
    uint64_t room = (held->frame.format.height - held->bilevel_rows) * held->row_bytes;
    if (!held->pixels)
        held->pixels = pt_store_new(held->encoding.context, room, error);
    if (held->slimming.ways)
        pt_color_census_add(&held->slimming.census, row);
    return held->pixels &&
           pt_store_write(held->pixels, (held->rows++ - held->bilevel_rows) * held->row_bytes, row,
                          held->row_bytes, error);
}

static bool write_rows(pt_encoder *base, const uint8_t *pixels, size_t pitch, uint64_t rows,
                       pt_error **error) {
    packer *self = (packer *)base;
    for (; self->held && rows; rows--, pixels += pitch) {
        held_frame *held = self->held;
        bool is_bilevel = held->bilevel_rows == held->rows && held->slimming.ways &&
                          held->row_bytes == held->frame.format.width &&
                          pt_row_is_bilevel(pixels, held->row_bytes);
        if (!(is_bilevel ? hold_bits : hold_pixels)(held, pixels, error))
            return false;
        bool is_settled = held->rows == held->frame.format.height ||
                          (!held->smallest && !pt_slimming_is_open(&held->slimming));
        if (is_settled && !release(self, error))
            return false;
    }
    return !rows || self->inner->write(self->inner, pixels, pitch, rows, error);
}

static bool end(pt_encoder *base, pt_error **error) {
    pt_encoder *inner = ((packer *)base)->inner;
    return !inner->end || inner->end(inner, error);
}

static bool finish(pt_encoder *base, pt_error **error) {
    pt_encoder *inner = ((packer *)base)->inner;
    return !inner->finish || inner->finish(inner, error);
}

static void close_packer(pt_encoder *base) {
    packer *self = (packer *)base;
    drop_held(self);
    self->inner->close(self->inner);
    pt_free(self);
}

pt_encoder *pt_packer_new(pt_encoder *inner, pt_packing_rule allow, pt_error **error) {
    packer *self = pt_alloc(1, sizeof *self, error);
    if (!self) {
        inner->close(inner);
        return NULL;
    }
    *self = (packer){{begin, write_rows, end, finish, close_packer}, inner, allow, NULL};
    return &self->base;
}
