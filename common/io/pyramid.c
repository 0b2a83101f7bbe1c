#include "io/pyramid.h"

#include <pixtally/chain.h>
#include <pixtally/host.h>

#include <string.h>

#include "base/sizes.h"
#include "io/samples.h"

static const struct {
    const char *name, *filter;
} methods[] = {
    [PT_PYRAMID_NONE] = {"none", NULL},       [PT_PYRAMID_MEAN] = {"mean", "mean-pool"},
    [PT_PYRAMID_MAX] = {"max", "max-pool"},   [PT_PYRAMID_MIN] = {"min", "min-pool"},
    [PT_PYRAMID_NEAREST] = {"nearest", NULL},
};

struct pt_halver {
    pt_context *context; /* without threads or a device, which a tile is too small for */
    pt_chain *chain;     /* NULL for the nearest pixel */
    pt_meaning meaning;
    uint32_t channels_after_alpha;
};

pt_pyramid pt_pyramid_by_name(const char *name) {
    for (pt_pyramid pyramid = PT_PYRAMID_NONE; pyramid < PT_COUNT(methods); pyramid++)
        if (strcmp(name, methods[pyramid].name) == 0)
            return pyramid;
    return PT_PYRAMID_UNSET;
}

const char *pt_pyramid_name(pt_pyramid pyramid) {
    return methods[pyramid].name;
}

pt_halver *pt_halver_new(pt_pyramid pyramid, const pt_meaning *meaning, pt_error **error) {
    pt_halver *self = pt_alloc_zeroed(1, sizeof *self, error);
    if (!self || !methods[pyramid].filter)
        return self;
    self->meaning = (pt_meaning){sizeof(pt_meaning), meaning->flags, .nodata = meaning->nodata,
                                 .white = meaning->white};
    self->channels_after_alpha = meaning->channels_after_alpha;
    self->context = pt_context_new(error);
    self->chain = pt_chain_parse(methods[pyramid].filter, error);
    if (!self->context || !self->chain || !pt_context_set(self->context, "device", "cpu", error) ||
        !pt_context_set(self->context, "threads", "1", error))
        pt_halver_free(&self);
    return self;
}

void pt_halver_free(pt_halver **halver) {
    if (!*halver)
        return;
    pt_chain_free(&(*halver)->chain);
    pt_context_free(&(*halver)->context);
    pt_free(*halver);
    *halver = NULL;
}

static bool offer_input(void *user, uint64_t index, pt_frame *frame, void **cursor,
                        pt_error **error) {
    (void)index, (void)cursor, (void)error;
    *frame = *(const pt_frame *)user;
    return true;
}

static bool offer_output(void *user, pt_frame *frame, pt_error **error) {
    (void)error;
    frame->pixels = user;
    return true;
}

bool pt_halve(const pt_halver *halver, const pt_format *format, uint8_t *pixels, size_t pitch,
              uint8_t *to, pt_error **error) {
    size_t size = pt_format_pixel_bytes(format);
    uint64_t width = pt_divide_up(format->width, 2), height = pt_divide_up(format->height, 2);
    if (!halver->chain) {
        for (uint64_t y = 0; y < height; y++)
            pt_copy_strided(to + y * width * size, (ptrdiff_t)size, pixels + 2 * y * pitch,
                            (ptrdiff_t)(2 * size), width, size);
        return true;
    }
    uint32_t last = format->channels - 1, alpha = last - halver->channels_after_alpha;
    for (uint64_t y = 0; alpha != last && y < format->height; y++)
        pt_move_channel(pixels + y * pitch, format, format->width, alpha, last);
    pt_frame frame = {sizeof frame, *format, .pixels = pixels, .pitch = pitch,
                      .meaning = &halver->meaning};
    pt_input input = {sizeof input, &frame, .frames = 1, .open = offer_input};
    pt_output output = {sizeof output, to, .begin = offer_output};
    if (!pt_run(halver->context, halver->chain, &input, &output, NULL, error))
        return false;
    pt_move_channel(to, format, width * height, last, alpha);
    return true;
}
