/* A naive account of the tone filters, in doubles, that shares no code with them. */
#ifndef PT_TESTS_PARITY_TONE_ORACLE_H
#define PT_TESTS_PARITY_TONE_ORACLE_H

#include "harness/harness.h"

/* One or two frames, and the options that say which of their pixels count. */
typedef struct scene {
    picture frames[2];
    size_t frame_count;
    picture mask; /* without pixels for none */
    bool has_nodata;
    double nodata;
    bool by_luma;
    bool scales_colors; /* with the luma, for unsigned samples */
    uint32_t planes;
} scene;

/* The kernels that a device builds differ by these. */
typedef struct variant {
    pt_type type;
    uint32_t channels;
    bool each, selects;
} variant;

/* Calls `round` for several scenes of each variant. The C back end, and a device with more effort,
 * take them all; a device takes the `sample`, and a simulator its first `simulated`. */
void for_each_scene(check *t, const variant *sample, size_t count, size_t simulated,
                    void (*round)(check *t, scene *s));

/* Adds a second frame of the same kind, at random. */
void scene_maybe_span(check *t, scene *s);

/* `command` with the scene's mask, nodata and --across. */
pt_chain *scene_chain(check *t, const scene *s, const char *command);
outcome scene_run(check *t, const scene *s, const pt_chain *chain);

bool scene_counts(const scene *s, const picture *image, uint64_t x, uint64_t y);
double scene_level(const scene *s, const picture *image, uint64_t x, uint64_t y, uint32_t plane);

double lowest_level(pt_type type);
double converted_sample(double sample, pt_type from, pt_type to);

typedef struct binning {
    uint32_t bins;
    double low, high;
    bool clamps;
    double least, greatest; /* of the finite levels */
    const double *levels;   /* if each level that occurs has a bin of its own */
} binning;

/* Over the scene's finite levels. */
binning binning_over(const scene *s, uint32_t bins);

/* One bin an integer, or 65536 for floats. */
binning binning_fine(const scene *s);

/* One bin for each level that occurs, but the least denormal shares that of 0. */
binning binning_exact(check *t, const scene *s);

/* Over the levels between the outliers. */
binning binning_of_inliers(check *t, const scene *s, uint32_t bins);

double binning_edge(const binning *b, uint32_t bin);

/* -1 for none. */
int64_t binning_find(const binning *b, double level);

/* Plane after plane. */
uint64_t *scene_histogram(check *t, const scene *s, const binning *b);

/* Returns NaN to keep the level. */
typedef double (*tone_curve)(const void *user, uint32_t plane, uint64_t x, uint64_t y,
                             double level);

picture scene_remap(check *t, const scene *s, const picture *image, pt_type type, tone_curve curve,
                    const void *user);

/* Checks each frame of `result` against a table of levels, plane after plane. */
void scene_expect_table(check *t, const scene *s, const outcome *result, const binning *b,
                        const double *table, double tolerance);

/* Whether the frames have those very levels. */
bool scene_has_table(check *t, const scene *s, const outcome *result, const binning *b,
                     const double *table);

/* For results that the oracle rounds differently. */
void check_near(check *t, const picture *actual, const picture *expected, double tolerance);

/* Under OpenCL, runs the chain on the C back end too, and wants the same bits. */
void check_same_as_host(check *t, const pt_chain *chain, const picture *input,
                        const picture *actual);

#endif
