#include "scans/threshold/pixels.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"
#include "primitives/tones/span.h"

extern const pt_program pt_program_threshold;

typedef struct pixels_job {
    const pt_tones *tones;
    const pt_band *in, *out;
    const pt_level_scale *scale; /* NULL to mark */
    float threshold;
    bool marks_dark;
} pixels_job;

PT_INLINE void mark_bytes_body(const uint8_t *restrict levels, uint8_t *restrict marks,
                               size_t count, uint8_t threshold, bool marks_dark) {
    for (size_t i = 0; i < count; i++)
        marks[i] = pt_object_mark(true, levels[i] > threshold, marks_dark);
}
PT_VECTORIZE(mark_bytes,
             (const uint8_t *levels, uint8_t *marks, size_t count, uint8_t threshold,
              bool marks_dark),
             (levels, marks, count, threshold, marks_dark))

PT_INLINE void do_span_body(const pixels_job *job, const pt_span *span, size_t count,
                            void *restrict out) {
    const float *luma = pt_span_levels(span, job->tones, 0);
    if (job->scale) {
        pt_level_scale scale = *job->scale;
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)out)[i] = pt_level_word(scale, luma[i], span->counts[i]);
        return;
    }
    float threshold = job->threshold;
    bool marks_dark = job->marks_dark;
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)out)[i] = pt_object_mark(span->counts[i], luma[i] > threshold, marks_dark);
}
PT_VECTORIZE(do_span, (const pixels_job *job, const pt_span *span, size_t count, void *out),
             (job, span, count, out))

static void do_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const pixels_job *job = user;
    const pt_format *format = &job->in->format;
    size_t in_bytes = pt_format_pixel_bytes(format);
    size_t out_bytes = pt_format_pixel_bytes(&job->out->format);
    bool is_plain = in_bytes == 1 && !job->scale && !job->tones->rule.has_nodata &&
                    job->threshold >= 0 && job->threshold <= UINT8_MAX;
    pt_span span;
    for (uint64_t y = job->out->top + first; y < job->out->top + end; y++) {
        const uint8_t *in = pt_band_row(job->in, y);
        uint8_t *out = pt_band_row(job->out, y);
        if (is_plain)
            mark_bytes(in, out, format->width, (uint8_t)job->threshold, job->marks_dark);
        for (size_t x = 0; !is_plain && x < format->width; x += PT_SPAN) {
            size_t count = pt_min(PT_SPAN, format->width - x);
            pt_span_load(&span, job->tones, in + x * in_bytes, NULL, count);
            do_span(job, &span, count, out + x * out_bytes);
        }
    }
}

static void run(pixels_job *job) {
    pt_queue *queue = job->tones->queue;
    const pt_band *out = job->out;
    if (pt_queue_failed(queue))
        return;
    if (!pt_queue_device(queue)) {
        pt_parallel_ranges(pt_queue_context(queue), out->rows,
                           pt_format_row_bytes(&job->in->format), do_rows, job);
        return;
    }
    pt_band in = pt_band_slice(job->in, out->top, out->rows);
    uint32_t runs = pt_tones_runs(&in.format, in.format.width);
    pt_grid grid = pt_grid_for(queue, runs * out->rows);
    const pt_argument arguments[] = {
        PT_BAND(&in),
        PT_BAND(out),
        PT_STRUCT(&job->tones->rule),
        PT_VALUE(uint32_t, runs),
        PT_VALUE(uint64_t, out->rows),
        job->scale ? PT_STRUCT(job->scale) : PT_STRUCT(&job->threshold),
        PT_VALUE(uint32_t, job->marks_dark),
    };
    const char *name = job->scale ? "threshold_levels" : "threshold_mark";
    pt_launch(queue, pt_tones_kernel(job->tones, &pt_program_threshold, name, false, ""), grid,
              arguments, PT_COUNT(arguments) - (job->scale != NULL));
}

void threshold_mark(const pt_tones *tones, const pt_band *in, const pt_band *out, float threshold,
                    bool marks_dark) {
    run(&(pixels_job){tones, in, out, NULL, threshold, marks_dark});
}

pt_format threshold_levels_format(const pt_format *image) {
    return pt_format_make(image->width, image->height, 2, PT_U16);
}

void threshold_levels(const pt_tones *tones, const pt_band *in, const pt_band *out,
                      pt_level_scale scale) {
    run(&(pixels_job){tones, in, out, .scale = &scale});
}
