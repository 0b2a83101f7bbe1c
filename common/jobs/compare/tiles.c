#include "jobs/compare/tiles.h"

#include "base/sizes.h"

static size_t tiles_across(const compare_tiling *tiling) {
    return pt_divide_up(tiling->bands->format.width, PT_TILE_CORE);
}

size_t compare_tile_count(const compare_tiling *tiling) {
    return tiles_across(tiling) * pt_divide_up(tiling->end - tiling->first, PT_TILE_CORE);
}

compare_box compare_tile_core(const compare_tiling *tiling, size_t index) {
    uint64_t left = index % tiles_across(tiling) * PT_TILE_CORE;
    uint64_t top = tiling->first + index / tiles_across(tiling) * PT_TILE_CORE;
    return (compare_box){left, top, pt_min(left + PT_TILE_CORE, tiling->bands->format.width),
                         pt_min(top + PT_TILE_CORE, tiling->end)};
}

bool compare_tile_has(const compare_tiling *tiling, compare_box core, compare_mark mark) {
    for (uint64_t y = core.top; y < core.bottom; y++)
        if (compare_find_mark(compare_band_marks(tiling->bands, y), core.left, core.right, mark) <
            core.right)
            return true;
    return false;
}

/* Grey or RGB, with alpha if `channels` is even. Returns the least alpha. */
PT_INLINE uint8_t split_channels(const uint8_t *restrict pixels, uint32_t channels, size_t count,
                                 uint8_t backdrop, uint8_t *restrict planes) {
    uint8_t least = 255;
    for (size_t x = 0; x < count; x++) {
        const uint8_t *pixel = pixels + x * channels;
        uint8_t alpha = channels % 2 ? 255 : pixel[channels - 1];
        least = pt_darker(least, alpha);
        for (size_t c = 0; c < 3; c++) {
            uint8_t value = pixel[channels < 3 ? 0 : c];
            planes[c * PT_TILE_PIXELS + x] =
                channels % 2 ? value
                             : (uint16_t)(value * alpha + backdrop * (255 - alpha) + 127) / 255;
        }
    }
    return least;
}

PT_INLINE uint8_t load_span(const compare_shading *shading, const uint8_t *pixels, size_t count,
                            uint8_t backdrop, uint8_t *planes) {
    uint8_t rgba[4 * PT_TILE_SIDE];
    uint32_t channels = shading->is_plain ? shading->format.channels : 4;
    if (!shading->is_plain) {
        compare_shade(shading, pixels, count, rgba);
        pixels = rgba;
    }
    return channels == 1   ? split_channels(pixels, 1, count, backdrop, planes)
           : channels == 2 ? split_channels(pixels, 2, count, backdrop, planes)
           : channels == 3 ? split_channels(pixels, 3, count, backdrop, planes)
                           : split_channels(pixels, 4, count, backdrop, planes);
}

PT_INLINE void load_side_body(const compare_tiling *tiling, compare_box core, int side,
                              uint8_t backdrop, uint8_t *planes, uint8_t *least_alpha) {
    const pt_format *format = &tiling->bands->format;
    uint64_t left = core.left ? core.left - PT_TILE_HALO : 0;
    size_t before = core.left ? 0 : PT_TILE_HALO,
           count = pt_min(PT_TILE_SIDE - before, format->width - left);
    size_t offset = left * pt_format_pixel_bytes(format);
    uint64_t last_row = pt_min(core.bottom + PT_TILE_HALO, format->height) - 1;
    for (size_t i = 0; i < PT_TILE_SIDE; i++) {
        uint64_t y = pt_min(pt_max(core.top + i, PT_TILE_HALO) - PT_TILE_HALO, last_row);
        uint8_t *row = planes + i * PT_TILE_SIDE;
        *least_alpha =
            pt_darker(*least_alpha,
                      load_span(tiling->shading, compare_band_row(tiling->bands, side, y) + offset,
                                count, backdrop, row + before));
        for (size_t c = 0; count < PT_TILE_SIDE && c < 3; c++, row += PT_TILE_PIXELS) {
            memset(row, row[before], before);
            memset(row + before + count, row[before + count - 1], PT_TILE_SIDE - before - count);
        }
    }
}
PT_VECTORIZE(load_side,
             (const compare_tiling *tiling, compare_box core, int side, uint8_t backdrop,
              uint8_t *planes, uint8_t *least_alpha),
             (tiling, core, side, backdrop, planes, least_alpha))

bool compare_tile_load(const compare_tiling *tiling, compare_box core, uint8_t backdrop,
                       pt_tile_pair *pair) {
    uint8_t least_alpha = 255;
    for (int side = 0; side < COMPARE_SIDES; side++)
        load_side(tiling, core, side, backdrop, (uint8_t *)pair->rgb[side], &least_alpha);
    return least_alpha < 255;
}
