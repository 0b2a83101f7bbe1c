/* Histograms of images on a queue. The rules of queue.h apply: a histogram belongs to its queue's
 * thread, and failures go to the queue's error. */
#ifndef PIXTALLY_HISTOGRAM_H
#define PIXTALLY_HISTOGRAM_H

#include <pixtally/queue.h>

PT_BEGIN_DECLS

/* What is counted. Each plane has its own row of bins. */
typedef enum pt_planes {
    PT_PLANES_ALL,   /* every channel */
    PT_PLANES_COLOR, /* every channel but alpha */
    PT_PLANES_LUMA,  /* one plane for RGB; otherwise like PT_PLANES_COLOR */
} pt_planes;

#define PT_MAX_BINS 65536

/* `size` is the struct's sizeof. Grows at the end. */
typedef struct pt_histogram_options {
    size_t size;
    pt_planes planes;
    /* 0 gives each value of an integer type a bin, from the lowest on. Otherwise bin i starts at
     * `low + i * ((high - low) / bins)`, in double, and the last one includes `high`. */
    uint32_t bins;
    double low, high;
    bool clamp; /* values outside go to the first or last bin, instead of none */
    bool has_nodata;
    double nodata; /* pixels with this value in every colour channel are left out */
} pt_histogram_options;

typedef struct pt_histogram pt_histogram;

/* An empty histogram for u8, u16, i16 or f32 pixels of up to four channels; the format's width and
 * height do not matter. Null `options` are all zero. Floats need a device that keeps denormals. The
 * caller frees the result before the queue; it is NULL if the queue has failed. */
PT_API pt_histogram *pt_histogram_new(pt_queue *queue, const pt_format *format,
                                      const pt_histogram_options *options);

/* Nulls the handle. Work already queued is not harmed. */
PT_API void pt_histogram_free(pt_histogram **histogram);

/* Counts the band's pixels, except those that are fully transparent, nodata, NaN in a colour
 * channel, or 0 in `mask`. That is NULL, or the same rows of a u8 image of one channel. The caller
 * keeps both bands. */
PT_API void pt_histogram_add(pt_histogram *histogram, const pt_band *band, const pt_band *mask);

/* Both are 0 for NULL. */
PT_API uint32_t pt_histogram_planes(const pt_histogram *histogram);
PT_API uint32_t pt_histogram_bins(const pt_histogram *histogram);

/* The counts so far as uint64_t, plane after plane, for pt_buffer_read or further work on the
 * queue. Borrowed; call this again after adding more. */
PT_API pt_buffer *pt_histogram_counts(pt_histogram *histogram);

PT_END_DECLS

#endif
