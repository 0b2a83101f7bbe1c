#include "io/isobmff/light.h"

#include "io/metadata/color.h"
#include "io/png/chunks.h"

enum { CLLI_BOX_BYTES = 4, CLLI_CHUNK_BYTES = 8, STEPS_PER_NIT = 10000 };
enum { MDCV_BYTES = 24, PRIMARY_BYTES = 4, PRIMARIES_BYTES = 3 * PRIMARY_BYTES };

/* The chunk has red, green and blue, and the box green, blue and red. The rest is the same. */
static void rotate_primaries(uint8_t *to, const uint8_t *from, size_t places) {
    for (size_t i = 0; i < MDCV_BYTES; i++)
        to[i] = from[i < PRIMARIES_BYTES ? (i + places * PRIMARY_BYTES) % PRIMARIES_BYTES : i];
}

bool pt_light_levels_take(const pt_items *items, pt_metadata *metadata, pt_error **error) {
    pt_span display = pt_items_property(items, items->primary, "mdcv", "");
    pt_span content = pt_items_property(items, items->primary, "clli", "");
    uint8_t chunk[PT_MAX_LIGHT_BYTES];
    if (display.size == MDCV_BYTES) {
        rotate_primaries(chunk, display.data, 2);
        if (!pt_chunk_append(&metadata->png_color_chunks, "mDCV", chunk, MDCV_BYTES, error))
            return false;
    }
    if (content.size != CLLI_BOX_BYTES)
        return true;
    for (size_t i = 0; i < 2; i++)
        pt_put(chunk + 4 * i, 4, true, pt_span_number(&content, 2) * STEPS_PER_NIT);
    return pt_chunk_append(&metadata->png_color_chunks, "cLLI", chunk, CLLI_CHUNK_BYTES, error);
}

/* Drafts of the standard spelled the names with a small last letter. */
static const uint8_t *find_chunk(const pt_metadata *metadata, const char *name,
                                 const char *early_name, size_t bytes) {
    const uint8_t *data = pt_color_find_chunk(metadata, name, bytes);
    return data ? data : pt_color_find_chunk(metadata, early_name, bytes);
}

size_t pt_light_levels_give(const pt_metadata *metadata, pt_light_box boxes[PT_LIGHT_BOXES]) {
    const uint8_t *display = find_chunk(metadata, "mDCV", "mDCv", MDCV_BYTES);
    const uint8_t *content = find_chunk(metadata, "cLLI", "cLLi", CLLI_CHUNK_BYTES);
    size_t count = 0;
    if (display) {
        boxes[count] = (pt_light_box){.type = "mdcv", .size = MDCV_BYTES};
        rotate_primaries(boxes[count++].body, display, 1);
    }
    if (!content)
        return count;
    boxes[count] = (pt_light_box){.type = "clli", .size = CLLI_BOX_BYTES};
    for (size_t i = 0; i < 2; i++) {
        uint64_t nits = pt_divide_up(pt_load(content + 4 * i, 4, true), STEPS_PER_NIT);
        pt_put(boxes[count].body + 2 * i, 2, true, pt_min(nits, UINT16_MAX));
    }
    return count + 1;
}
