#include "gegl/boxes.h"

#include <string.h>

/* Some pixels of a covered patch keep their value by chance, so changes this near belong together.
 */
#define GAP 3
#define NEARLY_ALL 0.9

GArray *pt_boxes_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(GeglRectangle));
}

static void join(GArray *boxes, GeglRectangle box) {
    for (guint i = 0; i < boxes->len;) {
        GeglRectangle near = {box.x - GAP, box.y - GAP, box.width + 2 * GAP, box.height + 2 * GAP};
        if (!gegl_rectangle_intersect(NULL, &near, PT_BOX(boxes, i))) {
            i++;
            continue;
        }
        gegl_rectangle_bounding_box(&box, &box, PT_BOX(boxes, i));
        g_array_remove_index_fast(boxes, i);
        i = 0;
    }
    g_array_append_val(boxes, box);
}

static void join_changes(GArray *boxes, GeglRectangle row, const char *before, const char *after,
                         size_t bytes) {
    for (int x = 0; x < row.width; x++) {
        int first = x;
        while (x < row.width && memcmp(before + x * bytes, after + x * bytes, bytes) != 0)
            x++;
        if (x > first)
            join(boxes, (GeglRectangle){row.x + first, row.y, x - first, 1});
    }
}

GArray *pt_boxes_changed(const pt_layer *input, GeglBuffer *output) {
    GArray *boxes = pt_boxes_new();
    size_t bytes = pt_format_pixel_bytes(&input->format);
    GeglBufferIterator *tiles = gegl_buffer_iterator_new(input->buffer, &input->box, 0, input->babl,
                                                         GEGL_ACCESS_READ, GEGL_ABYSS_NONE, 2);
    gegl_buffer_iterator_add(tiles, output, &input->box, 0, input->babl, GEGL_ACCESS_READ,
                             GEGL_ABYSS_NONE);
    while (gegl_buffer_iterator_next(tiles)) {
        const GeglRectangle *tile = &tiles->items[0].roi;
        const char *before = tiles->items[0].data, *after = tiles->items[1].data;
        size_t pitch = tile->width * bytes;
        for (int y = 0; y < tile->height; y++, before += pitch, after += pitch)
            if (memcmp(before, after, pitch) != 0)
                join_changes(boxes, (GeglRectangle){tile->x, tile->y + y, tile->width, 1}, before,
                             after, bytes);
    }
    return boxes;
}

bool pt_boxes_hold(const GArray *boxes, const GeglRectangle *box) {
    GeglRectangle shared;
    for (guint i = 0; i < boxes->len; i++)
        if (gegl_rectangle_intersect(&shared, PT_BOX(boxes, i), box) &&
            (double)shared.width * shared.height >= NEARLY_ALL * box->width * box->height)
            return true;
    return false;
}
