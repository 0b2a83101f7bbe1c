#include "detect/search/pyramid.h"

#include "base/simd.h"
#include "base/sizes.h"

typedef struct scale_walk {
    const pt_model *model;
    const pt_search *search;
    uint64_t width, height;
    void (*visit)(void *user, float scale);
    void *user;
} scale_walk;

static void walk_scales(const scale_walk *walk) {
    const pt_search *search = walk->search;
    double width = walk->model->width, height = walk->model->height;
    double widest = search->max_size[0] ? search->max_size[0] : (double)walk->width;
    double tallest = search->max_size[1] ? search->max_size[1] : (double)walk->height;
    double least_distance = INFINITY, factor = 1;
    float nearest = 0;
    bool any = false;
    while (rint(width * factor) <= (double)walk->width &&
           rint(height * factor) <= (double)walk->height) {
        float scale = (float)factor;
        double across = rintf((float)width * scale), down = rintf((float)height * scale);
        double dx = across - search->min_size[0], dy = down - search->min_size[1];
        if (dx >= 0 && dy >= 0 && across <= widest && down <= tallest) {
            walk->visit(walk->user, scale);
            any = true;
        }
        if (dx * dx + dy * dy < least_distance) {
            least_distance = dx * dx + dy * dy;
            nearest = scale;
        }
        factor *= search->scale_factor;
    }
    if (!any && nearest)
        walk->visit(walk->user, nearest);
}

static uint32_t step_at(float scale) {
    return scale < 2 ? 2 : 1;
}

static void add_density(void *user, float scale) {
    double spacing = (double)scale * step_at(scale);
    *(double *)user += 1 / (spacing * spacing);
}

double pt_detect_windows(const pt_model *model, const pt_search *search, uint64_t width,
                         uint64_t height) {
    double density = 0;
    walk_scales(&(scale_walk){model, search, width, height, add_density, &density});
    return density * (double)width * (double)height;
}

static void count_scale(void *user, float scale) {
    (void)scale;
    ++*(size_t *)user;
}

static void add_layer(void *user, float scale) {
    pt_pyramid *pyramid = user;
    const pt_model *model = &pyramid->detector->model;
    pt_layer layer = {.scale = scale, .step = step_at(scale)};
    layer.width = (uint32_t)rintf((float)pyramid->width / scale);
    layer.height = (uint32_t)rintf((float)pyramid->height / scale);
    if (layer.width < model->width || layer.height < model->height)
        return;
    layer.columns = (layer.width - model->width) / layer.step + 1;

    /* OpenCV cuts every layer into as many stripes, and their rounding can lose the last row. */
    uint32_t first_width = pyramid->layer_count ? pyramid->layers[0].width : layer.width;
    uint64_t stripes = pt_divide_up(first_width - model->width + 1, 32);
    uint32_t places = layer.height - model->height + 1;
    uint64_t stripe_rows = pt_max(1, pt_divide_up(places / layer.step, stripes));
    layer.rows = (uint32_t)pt_min(pt_divide_up(places, layer.step), stripes * stripe_rows);
    pyramid->layers[pyramid->layer_count++] = layer;
}

bool pt_pyramid_plan(pt_pyramid *pyramid, pt_error **error) {
    size_t scales = 0;
    scale_walk walk = {&pyramid->detector->model, pyramid->search, pyramid->width,
                       pyramid->height,           count_scale,     &scales};
    walk_scales(&walk);
    pyramid->layer_count = 0;
    pyramid->layers = pt_alloc(scales, sizeof *pyramid->layers, error);
    if (!pyramid->layers)
        return false;
    walk.visit = add_layer;
    walk.user = pyramid;
    walk_scales(&walk);
    return true;
}

PT_INLINE void fill_taps_body(double ratio, int32_t last, int32_t first, int32_t count,
                              uint32_t *taps) {
    for (int32_t i = 0; i < count; i++) {
        double position = (first + i + 0.5) * ratio - 0.5;
        position = position < 0 ? 0 : position > last ? last : position;
        taps[i] = (uint32_t)(int32_t)rint(position * PT_TAP_ONE);
    }
}

PT_VECTORIZE(fill_taps, (double ratio, int32_t last, int32_t first, int32_t count, uint32_t *taps),
             (ratio, last, first, count, taps))

void pt_layer_taps(uint32_t from, uint32_t to, uint32_t first, uint32_t count, uint32_t *taps) {
    fill_taps(1 / ((double)to / from), (int32_t)from - 1, (int32_t)first, (int32_t)count, taps);
}

pt_box pt_layer_box(const pt_layer *layer, const pt_model *model, uint32_t column, uint32_t row) {
    float scale = layer->scale;
    return (pt_box){llrintf((float)(column * layer->step) * scale),
                    llrintf((float)(row * layer->step) * scale),
                    llrintf((float)model->width * scale), llrintf((float)model->height * scale), 1};
}
