#include "gegl/plotting.h"

#include <pixtally/host.h>

/* The whole chart is traced once for each piece, so pieces are large. */
#define PIECE_PIXELS (1 << 21)

static void draw_over(float *restrict below, const uint32_t *restrict above, size_t pixels) {
    for (size_t i = 0; i < pixels; i++, below += 4) {
        static const int shifts[4] = {16, 8, 0, 24};
        float showing = (float)(255 - (above[i] >> 24));
        for (int c = 0; c < 4; c++)
            below[c] = ((float)(above[i] >> shifts[c] & 0xff) + below[c] * showing) / 255;
    }
}

static void put_piece(const pt_layer *picture, const pt_layer *target, const GeglRectangle *piece,
                      const uint32_t *ink, float *blend) {
    if (!picture) {
        gegl_buffer_set(target->buffer, piece, 0, babl_format("cairo-ARGB32"), ink,
                        GEGL_AUTO_ROWSTRIDE);
        return;
    }
    const Babl *format =
        babl_format_with_space("R'aG'aB'aA float", babl_format_get_space(target->babl));
    gegl_buffer_get(picture->buffer, piece, 1, format, blend, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    draw_over(blend, ink, (size_t)piece->width * piece->height);
    gegl_buffer_set(target->buffer, piece, 0, format, blend, GEGL_AUTO_ROWSTRIDE);
}

bool pt_layer_plot(const pt_plot *plot, const pt_layer *picture, const pt_layer *target,
                   pt_error **error) {
    const GeglRectangle *box = &target->box;
    uint32_t across = MIN(box->width, PT_PLOT_MAX_SIDE);
    uint32_t down = MIN(MIN(PIECE_PIXELS / across, PT_PLOT_MAX_SIDE), (uint32_t)box->height);
    uint32_t *ink = pt_alloc((size_t)across * down, sizeof *ink, error);
    float *blend = pt_alloc(picture ? (size_t)across * down : 1, 4 * sizeof *blend, error);
    bool drawn = ink && blend;

    pt_plot_view view = {.size = sizeof view,
                         .full_width = box->width,
                         .full_height = box->height,
                         .overlay = picture};
    for (view.top = 0; drawn && view.top < view.full_height; view.top += down) {
        for (view.left = 0; drawn && view.left < view.full_width; view.left += across) {
            view.width = MIN(across, view.full_width - view.left);
            view.height = MIN(down, view.full_height - view.top);
            drawn = pt_plot_draw(plot, &view, ink, error);
            GeglRectangle piece = {box->x + (int)view.left, box->y + (int)view.top, (int)view.width,
                                   (int)view.height};
            if (drawn)
                put_piece(picture, target, &piece, ink, blend);
        }
    }
    pt_free(ink);
    pt_free(blend);
    return drawn;
}
