/* What fills the part of a canvas that the picture does not cover. */
#ifndef PT_GEOMETRY_BACKGROUND_H
#define PT_GEOMETRY_BACKGROUND_H

#include <pixtally/plugin.h>

extern const pt_param pt_background_param;

#define PT_BACKGROUND_NUMBERS 32

typedef struct pt_background {
    enum { PT_BACKGROUND_UNSET, PT_BACKGROUND_COLOR, PT_BACKGROUND_SAMPLES } kind;
    /* Red, green, blue and alpha from 0 to 1, or `count` samples in the image's own units. */
    double numbers[PT_BACKGROUND_NUMBERS];
    uint32_t count;
} pt_background;

bool pt_background_parse(const pt_filter *filter, pt_background *background, pt_error **error);

/* Gives the plan's output alpha or colour if the background needs
 * them. */
bool pt_background_plan(const pt_background *background, pt_plan *plan, pt_error **error);

/* The samples for a planned canvas, which the caller frees with pt_free. NULL stands for what is
 * transparent or no-data. */
double *pt_background_samples(const pt_background *background, const pt_meaning *meaning,
                              const pt_format *canvas, pt_error **error);

/* The same as one pixel in a new buffer, which the caller frees. The rules of queue.h apply. */
pt_buffer *pt_background_pixel(pt_queue *queue, const pt_background *background,
                               const pt_meaning *meaning, const pt_format *canvas);

#endif
