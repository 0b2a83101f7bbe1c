#include "gegl/layer.h"

#include <pixtally/host.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* In the order in which they stand in for a depth that a filter does not take. */
static const struct {
    pt_type type;
    const char *name;
} depths[] = {
    {PT_F32, "float"}, {PT_F64, "double"}, {PT_U32, "u32"}, {PT_U16, "u16"}, {PT_U8, "u8"},
};

static const char *depth_name(pt_type type) {
    for (size_t i = 0; i < G_N_ELEMENTS(depths); i++)
        if (depths[i].type == type)
            return depths[i].name;
    return NULL;
}

static pt_type choose_type(const Babl *source, uint32_t types) {
    pt_type chosen = PT_F32;
    for (size_t i = G_N_ELEMENTS(depths); i-- > 0;) {
        if (!(types & PT_TYPE_BIT(depths[i].type)))
            continue;
        chosen = depths[i].type;
        if (babl_format_get_type(source, 0) == babl_type(depths[i].name))
            break;
    }
    return chosen;
}

const Babl *pt_babl_like(const Babl *like, const pt_format *format) {
    BablModelFlag flags = babl_get_model_flags(like);
    bool kept = flags & (BABL_MODEL_FLAG_GRAY | BABL_MODEL_FLAG_RGB);
    const char *curve = "'";
    if (kept && flags & BABL_MODEL_FLAG_LINEAR)
        curve = "";
    else if (kept && flags & BABL_MODEL_FLAG_PERCEPTUAL)
        curve = "~";
    g_autofree char *model = format->color == PT_GRAY
                                 ? g_strconcat("Y", curve, NULL)
                                 : g_strconcat("R", curve, "G", curve, "B", curve, NULL);
    g_autofree char *encoding =
        g_strconcat(model, format->alpha ? "A " : " ", depth_name(format->type), NULL);
    return babl_format_with_space(
        encoding, flags & BABL_MODEL_FLAG_CMYK ? NULL : babl_format_get_space(like));
}

pt_layer pt_layer_describe(const GeglRectangle *box, const Babl *source, uint32_t types) {
    uint32_t colors = babl_get_model_flags(source) & BABL_MODEL_FLAG_GRAY ? 1 : 3;
    bool alpha = babl_format_has_alpha(source);
    pt_format format =
        pt_format_make(box->width, box->height, colors + alpha, choose_type(source, types));
    return (pt_layer){.box = *box, .format = format, .babl = pt_babl_like(source, &format)};
}

bool pt_layer_derive(const pt_layer *like, const pt_format *format, pt_layer *layer,
                     pt_error **error) {
    if (!depth_name(format->type) || (format->color != PT_GRAY && format->color != PT_RGB))
        return pt_fail(error, PT_ERROR_UNSUPPORTED, "a layer cannot hold %u channels of %s",
                       format->channels, pt_type_name(format->type));
    if (format->width > G_MAXINT / 2 || format->height > G_MAXINT / 2)
        return pt_fail(error, PT_ERROR_LIMIT, "the picture is too large for a layer; crop it");
    GeglRectangle box = {like->box.x, like->box.y, (int)format->width, (int)format->height};
    *layer = (pt_layer){.box = box, .format = *format, .babl = pt_babl_like(like->babl, format)};
    return true;
}

void pt_layer_combine(const pt_layer *layer, GeglBuffer *other, int x, int y, pt_pixel_rule rule) {
    int colors = (int)(layer->format.channels - layer->format.alpha);
    pt_format floats = pt_format_make(1, 1, colors + 1, PT_F32);
    GeglRectangle moved = {layer->box.x + x, layer->box.y + y, layer->box.width, layer->box.height};
    GeglBufferIterator *tiles =
        gegl_buffer_iterator_new(layer->buffer, &layer->box, 0, pt_babl_like(layer->babl, &floats),
                                 GEGL_ACCESS_READWRITE, GEGL_ABYSS_NONE, 2);
    gegl_buffer_iterator_add(tiles, other, &moved, 0, babl_format("Y'A float"), GEGL_ACCESS_READ,
                             GEGL_ABYSS_NONE);
    while (gegl_buffer_iterator_next(tiles)) {
        float *pixel = tiles->items[0].data;
        const float *others = tiles->items[1].data;
        for (int i = 0; i < tiles->length; i++, pixel += colors + 1, others += 2)
            rule(pixel, colors, others);
    }
}

static GeglRectangle band_of(const pt_layer *layer, uint64_t top, uint64_t rows) {
    return (GeglRectangle){layer->box.x, layer->box.y + (int)top, layer->box.width, (int)rows};
}

static bool open_layer(void *user, G_GNUC_UNUSED uint64_t index, pt_frame *frame,
                       G_GNUC_UNUSED void **cursor, G_GNUC_UNUSED pt_error **error) {
    const pt_layer *layer = user;
    frame->format = layer->format;
    frame->flags = PT_FRAME_CHEAP | (layer->context ? PT_FRAME_PARALLEL : 0);
    frame->revision = layer->revision;
    return true;
}

static void hide_pixels(const pt_layer *layer, const GeglRectangle *band, uint8_t *pixels,
                        size_t pitch) {
    size_t sample = pt_type_size(layer->format.type), pixel = sample * layer->format.channels;
    g_autofree uint8_t *visible = g_malloc_n(band->width, band->height);
    gegl_buffer_get(layer->visible, band, 1, babl_format("Y u8"), visible, band->width,
                    GEGL_ABYSS_NONE);
    for (size_t y = 0; y < (size_t)band->height; y++)
        for (size_t x = 0; x < (size_t)band->width; x++)
            if (!visible[y * band->width + x])
                memset(pixels + y * pitch + (x + 1) * pixel - sample, 0, sample);
}

/* A band on its way out of a layer or into one. */
typedef struct transfer {
    pt_layer *layer;
    GeglRectangle band;
    uint8_t *pixels;
    size_t pitch;
    void (*move)(const struct transfer *part);
    size_t parts;
} transfer;

static void move_part(void *user, size_t index, G_GNUC_UNUSED unsigned worker) {
    transfer part = *(const transfer *)user;
    size_t first = part.band.height * index / part.parts;
    part.band.y += (int)first;
    part.band.height = (int)(part.band.height * (index + 1) / part.parts - first);
    part.pixels += first * part.pitch;
    part.move(&part);
}

/* One part a thread, which then mostly filters the rows that are in its own cache. */
static void move_band(transfer whole) {
    pt_context *context = whole.layer->context;
    whole.parts = context ? MIN(pt_context_threads(context), (size_t)whole.band.height) : 1;
    if (whole.parts > 1)
        pt_parallel_for(context, whole.parts, move_part, &whole);
    else
        whole.move(&whole);
}

/* The hash is a sum over the rows, so that their order plays no part. */
static void read_part(const transfer *part) {
    pt_layer *layer = part->layer;
    gegl_buffer_get(layer->buffer, &part->band, 1, layer->babl, part->pixels, (int)part->pitch,
                    GEGL_ABYSS_NONE);
    if (layer->visible)
        hide_pixels(layer, &part->band, part->pixels, part->pitch);
    for (int y = 0; layer->hash && y < part->band.height; y++)
        *layer->hash +=
            XXH3_64bits_withSeed(part->pixels + y * part->pitch,
                                 pt_format_row_bytes(&layer->format), (uint64_t)part->band.y + y);
}

static bool read_rows(void *cursor, uint64_t top, uint64_t rows, void *pixels, size_t pitch,
                      G_GNUC_UNUSED pt_error **error) {
    pt_layer *layer = cursor;
    if (layer->hash && top == 0)
        *layer->hash = 0;
    move_band((transfer){layer, band_of(layer, top, rows), pixels, pitch, .move = read_part});
    return true;
}

static void write_part(const transfer *part) {
    gegl_buffer_set(part->layer->buffer, &part->band, 0, part->layer->babl, part->pixels,
                    (int)part->pitch);
}

static bool begin_layer(void *user, pt_frame *frame, pt_error **error) {
    pt_layer_sink *sink = user;
    if (!pt_layer_derive(&sink->area, &frame->format, &sink->result, error))
        return false;
    sink->result.buffer = sink->area.buffer;
    sink->result.context = sink->area.context;
    frame->flags |= sink->area.context ? PT_FRAME_PARALLEL : 0;
    GeglRectangle *box = &sink->result.box;
    box->x -= MAX(box->width - sink->area.box.width, 0) / 2;
    box->y -= MAX(box->height - sink->area.box.height, 0) / 2;
    return true;
}

static bool write_rows(void *user, uint64_t top, uint64_t rows, const void *pixels, size_t pitch,
                       G_GNUC_UNUSED pt_error **error) {
    pt_layer_sink *sink = user;
    GeglRectangle band = band_of(&sink->result, top, rows), kept;
    if (!gegl_rectangle_intersect(&kept, &band, &sink->area.box))
        return true;
    size_t skipped = (size_t)(kept.y - band.y) * pitch +
                     (size_t)(kept.x - band.x) * pt_format_pixel_bytes(&sink->result.format);
    move_band(
        (transfer){&sink->result, kept, (uint8_t *)pixels + skipped, pitch, .move = write_part});
    return true;
}

pt_input pt_layer_input(pt_layer *layer) {
    return (pt_input){.size = sizeof(pt_input),
                      .user = layer,
                      .frames = 1,
                      .open = open_layer,
                      .read = read_rows};
}

pt_output pt_layer_output(pt_layer_sink *sink) {
    return (pt_output){
        .size = sizeof(pt_output), .user = sink, .begin = begin_layer, .write = write_rows};
}
