/* Giving the pixels that count new levels, whatever decides them. Other pixels and alpha stay as
 * they are, or are converted if the output has another type. */
#ifndef PT_PRIMITIVES_REMAP_REMAP_H
#define PT_PRIMITIVES_REMAP_REMAP_H

#include "primitives/convert/convert.h"
#include "primitives/tones/tones.h"

/* What new levels are put into. */
typedef struct pt_tone_target {
    pt_conversion conversion; /* of what is left alone; its new white is the highest level */
    bool scales_colors;       /* with their luma, instead of shifting them */
    double black, bright;     /* for that, two levels of the input; integers need only the first */
} pt_tone_target;

typedef struct pt_remap {
    const pt_tones *tones;
    const pt_band *in, *mask, *out;
    pt_tone_limits limits;
    bool converts, scales_colors;
} pt_remap;

/* Where some levels come from. */
typedef struct pt_span_place {
    uint64_t x, y;
    size_t count;
    uint32_t plane;
} pt_span_place;

/* How the C back end finds new levels. */
typedef struct pt_curve {
    const void *user;
    /* For up to PT_SPAN levels. NaN keeps a level. */
    void (*map_levels)(const pt_remap *remap, const void *user, pt_span_place place,
                       const float *levels, float *results);
    /* For up to PT_PACKED_SPAN integer samples, where the type stays and each value has a bin. They
     * may be replaced in place. May be NULL. */
    void (*map_samples)(const pt_remap *remap, const void *user, pt_span_place place,
                        const void *samples, void *results);
    /* For tables that outgrow the cache: the first column after each strip that has a table of its
     * own, up to the width. Some rows of one strip are then mapped before the next. May be NULL. */
    const uint64_t *strip_ends;
} pt_curve;

/* False if there is nothing to do. The output's type may differ unless the plane is luma; it then
 * needs PT_CONVERT_NEEDS of a device. */
bool pt_remap_begin(pt_remap *remap, const pt_tones *tones, const pt_tone_target *target,
                    const pt_band *in, const pt_band *mask, const pt_band *out);

void pt_remap_on_host(const pt_remap *remap, const pt_curve *curve);

/* Turns heights above the output's lowest level into levels, in place. */
void pt_remap_levels_at(const pt_remap *remap, float *heights, size_t count);

/* A kernel of a program that includes parts/tone_output.cl. */
pt_kernel *pt_remap_kernel(const pt_remap *remap, const pt_program *program, const char *name,
                           const char *options);

#endif
