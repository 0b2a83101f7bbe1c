/* Turning and mirroring a whole image, of any type and channel count, within the memory budget.
 *
 * A filter plans one pass and `detached`, and adds pt_warp_needs to the plan's `needs`. It makes a
 * warp in `begin`, puts each band into it in `accumulate`, sets its map in `finalize`, and gets
 * each band of output from it in `apply`. The rules of queue.h apply, and every call takes the NULL
 * that a failed queue gives for a warp. */
#ifndef PT_PRIMITIVES_WARP_WARP_H
#define PT_PRIMITIVES_WARP_WARP_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

/* Where pixels are mixed, colours are weighted by alpha, no-data has no weight, and integers stay
 * at or below the white level. */
typedef enum pt_warp_sampling {
    PT_WARP_CUBIC,   /* Catmull-Rom */
    PT_WARP_LINEAR,  /* softer, and never overshoots */
    PT_WARP_NEAREST, /* copies pixels, as class codes need */
    /* For a black and white page: linear, and then 0 or white, whichever is nearer. Strokes stay
     * smoother than with the nearest pixel. */
    PT_WARP_BILEVEL,
} pt_warp_sampling;

typedef struct pt_warp_map {
    /* From output to input pixel coordinates; it must not shrink the picture. If it takes pixel
     * centres to pixel centres, as a turn by 0 does, pixels are copied whatever the sampling. */
    pt_transform to_input;
    pt_warp_sampling sampling;
    /* What lies outside the input: a sample for each channel, alpha included. NULL makes it
     * transparent or no-data if the image has either, and otherwise 0. */
    const double *fill;
} pt_warp_map;

/* The `to_input` that turns the picture clockwise, and lays its centre on the centre of `output`.
 * Quarter turns are exact, and every processor gives the same bits. Pure. */
pt_transform pt_warp_rotation(double degrees, const pt_format *input, const pt_format *output);

/* The format of the smallest canvas that holds the turned picture. Pure. */
pt_format pt_warp_rotated_format(double degrees, const pt_format *input);

/* The PT_FEATURE_* that mixing samples of this type takes. Pure. */
uint32_t pt_warp_needs(pt_type type);

/* Rough seconds to make `output`, for a plan's `cpu_seconds` and `gpu_seconds`. Pure. */
double pt_warp_cpu_seconds(const pt_format *output, pt_warp_sampling sampling);
double pt_warp_gpu_seconds(const pt_format *output, pt_warp_sampling sampling);

typedef struct pt_warp pt_warp;

/* `meaning` is the input's, and is not kept. The caller frees the result before the queue. */
pt_warp *pt_warp_new(pt_queue *queue, const pt_format *input, const pt_meaning *meaning);

/* Nulls the handle. */
void pt_warp_free(pt_warp **warp);

/* Keeps a band of the input. All rows must be put before any is got. */
void pt_warp_put(pt_warp *warp, const pt_band *input);

/* Call it once, before pt_warp_get. The map and its fill are copied. */
void pt_warp_set_map(pt_warp *warp, const pt_warp_map *map);

/* Makes a band of the output, which differs from the input's format only in size. Bands are
 * fastest from top to bottom. */
void pt_warp_get(pt_warp *warp, const pt_band *output);

/* Copies pixels by a map that leads to none outside `input`, such as a mirror from left to right.
 * That needs no pt_warp and no pass. */
void pt_warp_within_rows(pt_queue *queue, pt_transform to_input, const pt_band *input,
                         const pt_band *output);

#endif
