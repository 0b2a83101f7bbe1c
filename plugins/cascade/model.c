#include "cascade/model.h"

#include <pixtally/host.h>

#include <math.h>
#include <stdlib.h>

const char *const cascade_channel_names[] = {"luma", "red", "green", "blue", "alpha", NULL};

cascade_model *cascade_model_new(const char *name, uint32_t stages, pt_error **error) {
    cascade_model *model = pt_alloc_zeroed(1, sizeof *model, error);
    if (!model)
        return NULL;
    model->name = pt_print(error, "%s", name);
    model->stages = pt_alloc_zeroed(stages, sizeof *model->stages, error);
    model->stage_count = stages;
    if (model->name && model->stages)
        return model;
    cascade_model_free(model);
    return NULL;
}

void cascade_model_free(cascade_model *model) {
    if (!model)
        return;
    pt_free(model->name);
    pt_free(model->stages);
    pt_free(model->taps);
    pt_free(model->trained);
    pt_free(model);
}

static int nearest_first(const void *left, const void *right) {
    const model_tap *a = left, *b = right;
    int farther = a->dx * a->dx + a->dy * a->dy - b->dx * b->dx - b->dy * b->dy;
    return farther ? farther : a->dy != b->dy ? a->dy - b->dy : a->dx - b->dx;
}

cascade_model *cascade_model_grow(uint32_t stages, double threshold, pt_error **error) {
    cascade_model *model = cascade_model_new("the growing cascade", stages, error);
    if (!model)
        return NULL;
    /* The disc of this radius holds more than `stages` pixels. */
    int radius = (int)sqrt(stages / M_PI) + 2;
    size_t side = 2 * (size_t)radius + 1, count = 0;
    model->taps = pt_alloc(side * side, sizeof *model->taps, error);
    if (!model->taps) {
        cascade_model_free(model);
        return NULL;
    }
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            model->taps[count++] = (model_tap){dx, dy, CASCADE_LUMA, 1};
    qsort(model->taps, count, sizeof *model->taps, nearest_first);
    model->tap_count = stages;
    for (uint32_t taps = 1; taps <= stages; taps++)
        model->stages[taps - 1] = (model_stage){0, taps, taps * threshold};
    return model;
}
