/* The histogram primitive's inside, and what only the built-in filters use of it. */
#ifndef PT_PRIMITIVES_HISTOGRAM_HISTOGRAM_H
#define PT_PRIMITIVES_HISTOGRAM_HISTOGRAM_H

#include "primitives/tones/tones.h"

/* Equal tiles that cover an image, and the reflection of it past the right and bottom edges. */
typedef struct pt_tiling {
    uint32_t columns, rows;
    uint64_t tile_width, tile_height;
} pt_tiling;

typedef struct pt_counters pt_counters;

struct pt_histogram {
    pt_tones tones;
    pt_tiling tiling;      /* sides of 0 for one tile of any size */
    pt_buffer *counts;     /* tile after tile, row by row */
    pt_counters *counters; /* on the C back end, from the first band on */
    bool has_launched;
};

/* One histogram a tile. */
pt_histogram *pt_histogram_new_tiled(pt_queue *queue, const pt_format *format,
                                     const pt_histogram_options *options, pt_tiling tiling);

/* For floats, with the bins of pt_tones_use_cells. */
pt_histogram *pt_histogram_new_by_key(pt_queue *queue, const pt_format *format,
                                      const pt_histogram_options *options, const uint32_t *starts);

/* Frees the threads' own counters until the next band. */
void pt_histogram_shrink(pt_histogram *histogram);

/* The counts in host memory, which the caller frees with pt_free; NULL if the queue has failed. */
uint64_t *pt_histogram_read(pt_histogram *histogram);

/* The finite levels that count and are in a bin, gathered in a zeroed buffer of PT_RANGE_BYTES. */
#define PT_RANGE_BYTES 8
void pt_range_add(const pt_tones *tones, const pt_band *band, const pt_band *mask,
                  pt_buffer *range);

/* Waits for the queue. False if there was no such level. */
bool pt_range_read(pt_queue *queue, const pt_buffer *range, double *low, double *high);

/* For this folder: */
pt_tile_layout pt_histogram_layout(const pt_histogram *histogram, const pt_band *band);
pt_kernel *pt_histogram_kernel(const pt_tones *tones, const char *name, bool has_mask);
void pt_histogram_add_on_device(pt_histogram *histogram, const pt_band *band, const pt_band *mask);

/* Each thread counts in counters of its own, which reach `counts` only when flushed. */
pt_counters *pt_counters_new(pt_histogram *histogram);
void pt_counters_add(pt_counters *counters, const pt_band *band, const pt_band *mask);
void pt_counters_flush(pt_counters *counters);
void pt_counters_free(pt_counters **counters);

#endif
