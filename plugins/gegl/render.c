#include "gegl/render.h"

#include "gegl/plotting.h"

#define MASK_FORMAT babl_format("Y u8")

static const pt_descriptor *descriptor_of(const pt_render *render) {
    return pt_filter_descriptor(pt_chain_filter(render->chain, 0));
}

static bool plots(const pt_descriptor *descriptor) {
    return !(descriptor->flags & PT_FILTER_MAKES_IMAGE);
}

/* A mask has no alpha of its own, and would show what was erased. */
static bool borrows_alpha(const pt_descriptor *descriptor, const pt_format *input) {
    return input->alpha && descriptor->flags & PT_FILTER_MAKES_CLASSES;
}

bool pt_render_plan(const pt_descriptor *descriptor, const pt_layer *input, const pt_format *result,
                    pt_layer *output, pt_error **error) {
    pt_format format = plots(descriptor) ? input->format : *result;
    format.width = MIN(format.width, input->format.width);
    format.height = MIN(format.height, input->format.height);
    if (borrows_alpha(descriptor, &input->format))
        format = pt_format_make(format.width, format.height, format.channels + !format.alpha,
                                input->format.type);
    return pt_layer_derive(input, &format, output, error);
}

/* Rules for pt_layer_combine. */

static void copy_alpha(float *pixel, int alpha, const float other[2]) {
    pixel[alpha] = other[1];
}

static void keep_erased(float *pixel, int alpha, const float other[2]) {
    if (other[1] == 0)
        pixel[alpha] = 0;
}

static void clear_if_erased(float *pixel, G_GNUC_UNUSED int alpha, const float other[2]) {
    if (other[1] == 0)
        pixel[0] = 0;
}

static void blacken_if_painted(float *pixel, int alpha, const float other[2]) {
    if (other[1] > 0)
        memset(pixel, 0, alpha * sizeof *pixel);
}

static void blacken_if_light(float *pixel, int alpha, const float other[2]) {
    if (other[0] > 0)
        memset(pixel, 0, alpha * sizeof *pixel);
}

static void blacken(float *pixel, int alpha, G_GNUC_UNUSED const float other[2]) {
    memset(pixel, 0, alpha * sizeof *pixel);
}

void pt_render_blacken(const pt_layer *layer) {
    g_autoptr(GeglBuffer) nothing = gegl_buffer_new(&layer->box, MASK_FORMAT);
    pt_layer_combine(layer, nothing, 0, 0, blacken);
}

GeglBuffer *pt_render_blackout(GeglBuffer *input, const GeglRectangle *box) {
    pt_layer black = pt_layer_describe(box, babl_format("YA float"), PT_TYPES_ALL);
    black.buffer = gegl_buffer_new(box, black.babl);
    pt_layer_combine(&black, input, 0, 0, copy_alpha);
    return black.buffer;
}

/* The part of `box` that holds all that is selected. */
static GeglRectangle selected_bounds(GeglBuffer *mask, const GeglRectangle *box) {
    GeglRectangle bounds = {0};
    GeglBufferIterator *tiles =
        gegl_buffer_iterator_new(mask, box, 0, MASK_FORMAT, GEGL_ACCESS_READ, GEGL_ABYSS_NONE, 1);
    while (gegl_buffer_iterator_next(tiles)) {
        const GeglRectangle *tile = &tiles->items[0].roi;
        const uint8_t *row = tiles->items[0].data;
        for (int y = 0; y < tile->height; y++, row += tile->width) {
            int left = 0, right = tile->width;
            while (left < right && !row[left])
                left++;
            while (left < right && !row[right - 1])
                right--;
            GeglRectangle span = {tile->x + left, tile->y + y, right - left, 1};
            if (left < right)
                gegl_rectangle_bounding_box(&bounds, &bounds, &span);
        }
    }
    return bounds;
}

/* The pixels that count, in a new buffer; without one if all do. GIMP crops the input to the
 * selection only for some filters, and not after it has reopened a file. So the box is found here.
 */
static pt_layer make_mask(const pt_render *render) {
    const pt_gimp_target *target = &render->target;
    GeglRectangle box = render->input.box;
    bool drops_alpha = plots(descriptor_of(render)) && render->input.format.alpha;
    GeglBuffer *buffer =
        target->selection || drops_alpha ? gegl_buffer_new(&box, MASK_FORMAT) : NULL;
    if (target->selection) {
        GeglRectangle in_image = {box.x + target->selection_x, box.y + target->selection_y,
                                  box.width, box.height};
        gegl_buffer_copy(target->selection, &in_image, GEGL_ABYSS_NONE, buffer, &box);
        box = selected_bounds(buffer, &box);
    } else if (buffer) {
        gegl_buffer_set_color_from_pixel(buffer, &box, &(uint8_t){UINT8_MAX}, MASK_FORMAT);
    }
    pt_layer mask = pt_layer_describe(&box, MASK_FORMAT, PT_TYPES_ALL);
    mask.buffer = buffer;
    if (drops_alpha)
        pt_layer_combine(&mask, render->input.buffer, 0, 0, clear_if_erased);
    return mask;
}

/* A parameter that the dialog leaves out, as the selection takes its place. */
static const char *mask_key(const pt_descriptor *descriptor) {
    uint32_t flags = PT_PARAM_OVERLAYS | PT_PARAM_NOT_ON_LAYERS;
    for (const pt_param *const *param = descriptor->params; *param; param++)
        if ((*param)->type == PT_PARAM_IMAGE && ((*param)->flags & flags) == flags)
            return (*param)->key;
    return NULL;
}

/* What the filter reads. A plot is of the colours alone, as alpha would decide its axes. */
static bool make_input(const pt_render *render, const pt_layer *mask, pt_layer *input,
                       pt_error **error) {
    const pt_descriptor *descriptor = descriptor_of(render);
    const pt_format *whole = &render->input.format;
    bool hides_unselected = mask->buffer && descriptor->flags & PT_FILTER_ADAPTS;
    bool alpha = hides_unselected || (whole->alpha && !(plots(descriptor) && mask_key(descriptor)));
    pt_format format = pt_format_make(mask->box.width, mask->box.height,
                                      whole->channels - whole->alpha + alpha, whole->type);
    if (!pt_layer_derive(&render->input, &format, input, error))
        return false;
    input->box = mask->box;
    input->buffer = render->input.buffer;
    input->visible = hides_unselected ? mask->buffer : NULL;
    return true;
}

typedef struct watcher {
    const pt_render *render;
    pt_plot *plot;
} watcher;

static bool take_table(void *user, const pt_table *table, pt_error **error) {
    const watcher *watch = user;
    return !watch->plot || g_strcmp0(table->name, descriptor_of(watch->render)->table) != 0 ||
           pt_plot_add(watch->plot, NULL, table, error);
}

static void take_note(void *user, G_GNUC_UNUSED uint64_t frame, const char *message) {
    const watcher *watch = user;
    g_ptr_array_add(watch->render->notes, g_strdup(message));
}

static bool run_filter(const pt_render *render, pt_layer *from, pt_layer *to, pt_error **error) {
    const pt_descriptor *descriptor = descriptor_of(render);
    watcher watch = {.render = render};
    pt_observer observer = {
        .size = sizeof observer, .user = &watch, .table = take_table, .note = take_note};
    pt_input input = pt_layer_input(from);
    if (!plots(descriptor)) {
        pt_layer_sink sink = {.area = *to};
        pt_output output = pt_layer_output(&sink);
        return pt_run(render->context, render->chain, &input, &output, &observer, error);
    }
    watch.plot = pt_plot_new(descriptor->title, descriptor->table, error);
    bool done = watch.plot &&
                pt_run(render->context, render->chain, &input, NULL, &observer, error) &&
                pt_layer_plot(watch.plot, render->overlay ? from : NULL, to, error);
    pt_plot_free(&watch.plot);
    return done;
}

/* GEGL does not report every change of a buffer, and none of GIMP's selection. So a run goes ahead
 * on what the filter remembers, hashes the pixels as it reads them, and is repeated if they are
 * new.
 */
static bool run_remembering(const pt_render *render, pt_layer *from, pt_layer *mask, pt_layer *to,
                            pt_error **error) {
    pt_history before = *render->history, now = {.revision = before.revision};
    *render->history = (pt_history){0};
    if (!now.revision)
        now.revision = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    from->revision = now.revision;
    _Atomic uint64_t hashes[2] = {0};
    from->hash = &hashes[0];
    mask->hash = &hashes[1];
    from->context = to->context = render->context;
    bool done = run_filter(render, from, to, error);
    from->hash = mask->hash = NULL;
    now.hashes[0] = hashes[0];
    now.hashes[1] = hashes[1];
    if (done && (!before.revision || memcmp(&before, &now, sizeof now) == 0))
        *render->history = now;
    return done;
}

static bool run_on_pixels(const pt_render *render, pt_layer *from, pt_layer *mask, pt_layer *to,
                          pt_error **error) {
    if (!(descriptor_of(render)->flags & PT_FILTER_REMEMBERS))
        return run_filter(render, from, to, error);
    do {
        g_ptr_array_set_size(render->notes, 0);
        if (!run_remembering(render, from, mask, to, error))
            return false;
    } while (!render->history->revision);
    return true;
}

static void finish_output(const pt_render *render, const pt_layer *output) {
    const pt_descriptor *descriptor = descriptor_of(render);
    if (borrows_alpha(descriptor, &render->input.format))
        pt_layer_combine(output, render->input.buffer, 0, 0, copy_alpha);
    if (descriptor->flags & PT_FILTER_CONCEALS && render->input.format.alpha)
        pt_layer_combine(output, render->input.buffer, 0, 0, keep_erased);
    if (render->marks) {
        bool has_alpha = babl_format_has_alpha(gegl_buffer_get_format(render->marks));
        pt_layer_combine(output, render->marks, render->target.layer_x, render->target.layer_y,
                         has_alpha ? blacken_if_painted : blacken_if_light);
    }
}

bool pt_render_run(const pt_render *render, GeglRectangle *area, pt_error **error) {
    pt_layer mask = make_mask(render);
    *area = mask.box;
    g_autoptr(GeglBuffer) mask_buffer = mask.buffer;
    /* Where nothing is selected, GIMP does not use the result. */
    if (gegl_rectangle_is_empty(&mask.box))
        return true;

    pt_filter *filter = pt_chain_filter(render->chain, 0);
    const char *key = mask_buffer ? mask_key(descriptor_of(render)) : NULL;
    pt_input mask_input = pt_layer_input(&mask);
    pt_layer input, output = render->output;
    output.box = mask.box;
    bool done = make_input(render, &mask, &input, error) &&
                (!key || pt_filter_set_input(filter, key, &mask_input, error)) &&
                run_on_pixels(render, &input, &mask, &output, error);
    if (key)
        pt_filter_set_input(filter, key, NULL, NULL);
    if (done)
        finish_output(render, &output);
    return done;
}
