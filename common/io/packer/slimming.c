#include "io/packer/slimming.h"

#include <stdlib.h>
#include <string.h>

#include "io/samples.h"
#include "shared/luma.h"

enum { MOST_PACKED_GRAYS = 16, PIXELS_PER_ENTRY = 8 };

void pt_slimming_start(pt_slimming *slimming, const pt_format *format, unsigned ways) {
    bool is_rgb = format->color == PT_RGB;
    bool fits = (is_rgb || format->color == PT_GRAY) && format->channels <= 4 &&
                (format->type == PT_U8 || format->type == PT_U16);
    slimming->ways = fits ? ways : 0;
    slimming->census =
        (pt_color_census){.format = *format,
                          .is_gray = !is_rgb || ways & PT_PACK_OTHER_COLOR,
                          .is_opaque = !format->alpha || ways & PT_PACK_FEWER_BYTES,
                          .is_narrow = format->type == PT_U8 || ways & PT_PACK_FEWER_BYTES,
                          .has_few = slimming->ways};
}

/* Without the channels and bytes that say nothing. */
static pt_format plain_format(const pt_slimming *slimming) {
    const pt_color_census *census = &slimming->census;
    const pt_format *from = &census->format;
    return slimming->ways ? pt_format_make(from->width, from->height,
                                           (census->is_gray ? 1 : 3) + !census->is_opaque,
                                           census->is_narrow ? PT_U8 : PT_U16)
                          : *from;
}

static bool may_have_palette(const pt_slimming *slimming) {
    const pt_color_census *census = &slimming->census;
    unsigned ways = slimming->ways;
    return ways & PT_PACK_PALETTE && (census->is_opaque || ways & PT_PACK_TRANSPARENCY) &&
           (census->format.color == PT_RGB || ways & PT_PACK_OTHER_COLOR);
}

bool pt_slimming_is_open(const pt_slimming *slimming) {
    const pt_color_census *census = &slimming->census;
    pt_format plain = plain_format(slimming);
    bool has_few_grays = census->is_gray && census->table.palette.count <= MOST_PACKED_GRAYS;
    return !pt_format_equal(&plain, &census->format) ||
           (census->has_few && census->is_narrow && (has_few_grays || may_have_palette(slimming)));
}

/* A colour's code is its grey over `step`. One grey may be transparent, if it is so everywhere. */
static bool try_grays(pt_slimming *slimming, unsigned bits, unsigned step) {
    const pt_color_table *table = &slimming->census.table;
    pt_packing packing = {.bits = bits};
    for (size_t i = 0; i < table->palette.count; i++) {
        const uint8_t *color = table->palette.colors[i];
        if (color[0] % step || color[0] / step >> bits)
            return false;
        slimming->codes[i] = color[0] / step;
        if (color[3] == UINT8_MAX)
            continue;
        if (color[3] || packing.has_clear_code || !(slimming->ways & PT_PACK_TRANSPARENCY) ||
            pt_color_table_find(table, (uint8_t[]){color[0], color[0], color[0], UINT8_MAX}) >= 0)
            return false;
        packing.has_clear_code = true;
        packing.clear_code = slimming->codes[i];
    }
    if (packing.has_clear_code == slimming->census.is_opaque)
        return false;
    slimming->packing = packing;
    return true;
}

static void choose_grays(pt_slimming *slimming) {
    unsigned ways = slimming->ways;
    if (ways & PT_PACK_VALUES && try_grays(slimming, 1, 1))
        return;
    for (unsigned bits = 1; bits < 8; bits *= 2)
        if (ways & (bits == 1 ? PT_PACK_BILEVEL : PT_PACK_GRAYS) &&
            try_grays(slimming, bits, UINT8_MAX / ((1u << bits) - 1)))
            return;
}

static unsigned bits_for(size_t colors) {
    return colors > 16 ? 8 : colors > 4 ? 4 : colors > 2 ? 2 : 1;
}

/* False unless the palette has every colour. */
static bool try_palette(pt_slimming *slimming, const pt_palette *palette, unsigned bits) {
    const pt_color_census *census = &slimming->census;
    pt_color_table table = {0};
    bool is_opaque = true;
    for (size_t i = 0; i < palette->count; i++) {
        pt_color_table_append(&table, palette->colors[i]);
        is_opaque &= palette->colors[i][3] == UINT8_MAX;
    }
    if (census->is_opaque && !is_opaque)
        return false;
    for (size_t i = 0; i < census->table.palette.count; i++) {
        int code = pt_color_table_find(&table, census->table.palette.colors[i]);
        if (code < 0)
            return false;
        slimming->codes[i] = code;
    }
    slimming->packing =
        (pt_packing){.bits = bits, .palette = table.palette, .has_alpha = !census->is_opaque};
    return true;
}

static int64_t rank_of(const uint8_t *color) {
    return (int64_t)color[3] << 32 | (int64_t)pt_luma(color[0], color[1], color[2]) << 24 |
           (int64_t)pt_load(color, 3, true);
}

/* Translucent colours come first, which keeps the list of alphas short, and like ones together. */
static int compare_colors(const void *a, const void *b) {
    return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

static void choose_palette(pt_slimming *slimming, const pt_page *source, bool smallest) {
    const pt_color_census *census = &slimming->census;
    pt_palette own = census->table.palette;
    unsigned bits = bits_for(own.count);
    /* Programs read a mask's indices as its classes, so they must not move. */
    if (!smallest && source && source->expanded.count &&
        try_palette(slimming, &source->expanded,
                    pt_max(bits_for(source->expanded.count), bits_for(1u << source->stored_bits))))
        return;
    bool gains_nothing = slimming->packing.bits
                             ? bits >= slimming->packing.bits
                             : bits == 8 && pt_format_pixel_bytes(&slimming->format) == 1;
    uint64_t pixels = census->format.width * census->format.height;
    if (gains_nothing || (smallest && pixels < (uint64_t)own.count * PIXELS_PER_ENTRY))
        return;
    qsort(own.colors, own.count, sizeof *own.colors, compare_colors);
    try_palette(slimming, &own, bits);
}

void pt_slimming_choose(pt_slimming *slimming, const pt_page *source, bool smallest) {
    const pt_color_census *census = &slimming->census;
    slimming->format = plain_format(slimming);
    slimming->packing = (pt_packing){0};
    if (!census->has_few || !census->is_narrow)
        return;
    if (census->is_gray)
        choose_grays(slimming);
    if (may_have_palette(slimming))
        choose_palette(slimming, source, smallest);
    if (slimming->packing.bits)
        slimming->format = pt_format_make(census->format.width, census->format.height, 1, PT_U8);
}

void pt_slimming_apply(const pt_slimming *slimming, uint8_t *to, const uint8_t *row) {
    const pt_format *from = &slimming->census.format, *format = &slimming->format;
    if (slimming->packing.bits) {
        pt_color_census_encode(&slimming->census, slimming->codes, to, row);
        if (slimming->packing.bits < 8)
            pt_pack_bits(to, to, from->width, slimming->packing.bits);
        return;
    }
    size_t size = pt_type_size(format->type), from_size = pt_type_size(from->type);
    for (size_t c = 0; c < format->channels; c++) {
        size_t channel = format->alpha && c + 1 == format->channels ? from->channels - 1 : c;
        pt_copy_strided(to + c * size, (ptrdiff_t)(size * format->channels),
                        row + channel * from_size, (ptrdiff_t)(from_size * from->channels),
                        from->width, size);
    }
}
