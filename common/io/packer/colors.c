#include "io/packer/colors.h"

#include <string.h>

#include "base/simd.h"

PT_INLINE uint32_t as_number(const uint8_t color[4]) {
    uint32_t number;
    memcpy(&number, color, sizeof number);
    return number;
}

/* The colour's slot, or else the empty one where it belongs. */
PT_INLINE size_t find_slot(const pt_color_table *table, uint32_t color) {
    size_t slot = (color * 0x9e3779b1u >> 20) % PT_COLOR_SLOTS;
    while (table->slots[slot] && as_number(table->palette.colors[table->slots[slot] - 1]) != color)
        slot = (slot + 1) % PT_COLOR_SLOTS;
    return slot;
}

int pt_color_table_find(const pt_color_table *table, const uint8_t color[4]) {
    return table->slots[find_slot(table, as_number(color))] - 1;
}

void pt_color_table_append(pt_color_table *table, const uint8_t color[4]) {
    uint16_t *slot = &table->slots[find_slot(table, as_number(color))];
    memcpy(table->palette.colors[table->palette.count++], color, 4);
    *slot = *slot ? *slot : table->palette.count;
}

/* Both bytes of a narrow 16-bit sample are the same, so either will do. */
PT_INLINE uint32_t color_at(const uint8_t *pixel, size_t channels, size_t size) {
    size_t step = channels < 3 ? 0 : size;
    return as_number((uint8_t[]){pixel[0], pixel[step], pixel[2 * step],
                                 channels % 2 ? UINT8_MAX : pixel[(channels - 1) * size]});
}

#define FOR_LAYOUT(format, function, ...)                                                          \
    ((format)->type == PT_U16  ? function(__VA_ARGS__, (format)->channels, 2)                      \
     : (format)->channels == 3 ? function(__VA_ARGS__, 3, 1)                                       \
     : (format)->channels == 4 ? function(__VA_ARGS__, 4, 1)                                       \
                               : function(__VA_ARGS__, (format)->channels, 1))

PT_INLINE bool add_colors(pt_color_table *table, const uint8_t *row, size_t width, size_t channels,
                          size_t size) {
    uint32_t last = ~color_at(row, channels, size);
    for (size_t x = 0; x < width; x++, row += channels * size) {
        uint32_t color = color_at(row, channels, size);
        if (color != last && !table->slots[find_slot(table, color)]) {
            if (table->palette.count == PT_PALETTE_ENTRIES)
                return false;
            pt_color_table_append(table, (const uint8_t *)&(uint32_t){color});
        }
        last = color;
    }
    return true;
}

/* Whether, in each of `count` items that lie `step` apart, two runs of bytes are the same. */
static bool all_repeat(const uint8_t *from, size_t count, size_t step, size_t bytes,
                       size_t distance) {
    unsigned difference = 0;
    for (size_t i = 0; i < bytes; i++)
        for (size_t at = i; at < count * step; at += step)
            difference |= from[at] ^ from[at + distance];
    return !difference;
}

void pt_color_census_add(pt_color_census *census, const uint8_t *row) {
    const pt_format *format = &census->format;
    size_t size = pt_type_size(format->type), step = size * format->channels, width = format->width;
    if (census->is_narrow && size > 1)
        census->is_narrow = all_repeat(row, width * format->channels, size, 1, 1);
    if (census->is_gray && format->channels >= 3)
        census->is_gray = all_repeat(row, width, step, 2 * size, size);
    for (size_t at = step - size; format->alpha && census->is_opaque && at < width * step;
         at += step)
        census->is_opaque = (row[at] & row[at + size - 1]) == UINT8_MAX;
    census->has_few = census->has_few && census->is_narrow &&
                      FOR_LAYOUT(format, add_colors, &census->table, row, width);
}

PT_INLINE void encode_colors(const pt_color_table *table, const uint8_t *codes, uint8_t *to,
                             const uint8_t *row, size_t width, size_t channels, size_t size) {
    uint32_t last = ~color_at(row, channels, size);
    uint8_t code = 0;
    for (size_t x = 0; x < width; x++, row += channels * size) {
        uint32_t color = color_at(row, channels, size);
        if (color != last)
            code = codes[table->slots[find_slot(table, color)] - 1];
        last = color;
        to[x] = code;
    }
}

void pt_color_census_encode(const pt_color_census *census, const uint8_t *codes, uint8_t *to,
                            const uint8_t *row) {
    const pt_format *format = &census->format;
    FOR_LAYOUT(format, encode_colors, &census->table, codes, to, row, format->width);
}

PT_INLINE void find_shades_body(const uint8_t *row, size_t bytes, uint8_t *shades) {
    uint8_t found = 0;
    for (size_t i = 0; i < bytes; i++)
        found |= (uint8_t)(row[i] + 1) & 0xfe;
    *shades = found;
}
PT_VECTORIZE(find_shades, (const uint8_t *row, size_t bytes, uint8_t *shades), (row, bytes, shades))

bool pt_row_is_bilevel(const uint8_t *row, size_t bytes) {
    uint8_t shades;
    find_shades(row, bytes, &shades);
    return !shades;
}
