#include "primitives/convert/convert.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_convert;

enum { CHUNK = 1024, FOURS_PER_ITEM = 2 };

typedef struct convert_job {
    const pt_band *to, *from;
    pt_conversion rule;
    uint32_t colors; /* to flatten, or 0 */
} convert_job;

#define LOAD(tag, type)                                                                            \
    case tag:                                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            values[i] = (double)((const type *)samples)[i];                                        \
        break

/* Only the usual types are worth compiling for each vector unit. */
static void load_rare(pt_type type, const void *samples, size_t count, double *restrict values) {
    switch (type) {
        LOAD(PT_I8, int8_t);
        LOAD(PT_U32, uint32_t);
        LOAD(PT_I32, int32_t);
        LOAD(PT_U64, uint64_t);
        LOAD(PT_I64, int64_t);
    default:
        memcpy(values, samples, count * sizeof *values);
    }
}

PT_INLINE void load_body(pt_type type, const void *samples, size_t count, double *restrict values) {
    switch (type) {
        LOAD(PT_U8, uint8_t);
        LOAD(PT_U16, uint16_t);
        LOAD(PT_I16, int16_t);
        LOAD(PT_F32, float);
    default:
        load_rare(type, samples, count, values);
    }
}
PT_VECTORIZE(load, (pt_type type, const void *samples, size_t count, double *values),
             (type, samples, count, values))

#define STORE(tag, type, result)                                                                   \
    case tag:                                                                                      \
        for (size_t i = 0; i < count; i++)                                                         \
            ((type *)samples)[i] = (type)(result);                                                 \
        break
#define STORE_WHOLE(tag, type) STORE(tag, type, pt_convert_to_whole(&rule, values[i]))

static void store_rare(pt_type type, pt_conversion rule, const double *values, size_t count,
                       void *restrict samples) {
    switch (type) {
        STORE_WHOLE(PT_I8, int8_t);
        STORE_WHOLE(PT_I16, int16_t);
        STORE_WHOLE(PT_U32, uint32_t);
        STORE_WHOLE(PT_I32, int32_t);
        STORE_WHOLE(PT_U64, uint64_t);
        STORE_WHOLE(PT_I64, int64_t);
        STORE(PT_F64, double, pt_convert_to_double(values[i]));
    default:
        break;
    }
}

PT_INLINE void store_body(pt_type type, pt_conversion rule, const double *values, size_t count,
                          void *restrict samples) {
    switch (type) {
        STORE_WHOLE(PT_U8, uint8_t);
        STORE_WHOLE(PT_U16, uint16_t);
        STORE(PT_F32, float, pt_convert_to_float(&rule, values[i]));
    default:
        store_rare(type, rule, values, count, samples);
    }
}
PT_VECTORIZE(store,
             (pt_type type, pt_conversion rule, const double *values, size_t count, void *samples),
             (type, rule, values, count, samples))

void pt_convert_load(pt_type type, const void *samples, size_t count, double *values) {
    load(type, samples, count, values);
}

static void flatten_row(const convert_job *job, const uint8_t *in, uint8_t *out) {
    pt_type from = job->from->format.type, to = job->to->format.type;
    size_t colors = job->colors, in_size = pt_type_size(from), out_size = pt_type_size(to);
    /* Whole pixels at a time, or pieces of one with very many channels. */
    size_t batch = pt_max(CHUNK / (colors + 1), 1), piece = pt_min(colors, CHUNK);
    double values[CHUNK + 1];
    for (size_t x = 0, width = job->from->format.width; x < width; x += batch)
        for (size_t c = 0; c < colors; c += piece) {
            size_t pixels = pt_min(width - x, batch), count = pt_min(colors - c, piece);
            const uint8_t *first = in + x * (colors + 1) * in_size;
            load(from, first + c * in_size, pixels * (count + 1), values);
            if (c + count < colors)
                load(from, first + colors * in_size, 1, values + count);
            for (size_t i = 0; i < pixels; i++) {
                const double *pixel = values + i * (count + 1), alpha = pixel[count];
                for (size_t k = 0; k < count; k++)
                    values[i * count + k] = pt_convert_over_white(&job->rule, pixel[k], alpha);
            }
            store(to, job->rule, values, pixels * count, out + (x * colors + c) * out_size);
        }
}

static void convert_row(const convert_job *job, const uint8_t *in, uint8_t *out) {
    pt_type from = job->from->format.type, to = job->to->format.type;
    size_t samples = job->from->format.width * job->from->format.channels;
    _Alignas(64) double values[CHUNK];
    for (size_t at = 0; at < samples; at += CHUNK) {
        size_t count = pt_min(samples - at, CHUNK);
        load(from, in + at * pt_type_size(from), count, values);
        store(to, job->rule, values, count, out + at * pt_type_size(to));
    }
}

static void convert_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const convert_job *job = user;
    for (uint64_t y = job->to->top + first; y < job->to->top + end; y++)
        (job->colors ? flatten_row : convert_row)(job, pt_band_row(job->from, y),
                                                  pt_band_row(job->to, y));
}

static void launch(pt_queue *queue, const convert_job *job) {
    const pt_device_info *device = pt_queue_device(queue);
    const pt_band *to = job->to;
    const pt_format *format = &to->format;
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_convert, "convert_samples", NULL, NULL);
    uint64_t across = pt_divide_up(format->width * format->channels, 4);
    for (uint64_t top = to->top; top < to->top + to->rows;) {
        pt_band out = pt_launch_rows(to, top), in = pt_band_slice(job->from, top, out.rows);
        size_t groups =
            pt_divide_up(across * out.rows, (uint64_t)device->group_size * FOURS_PER_ITEM);
        PT_LAUNCH(queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&in),
                  PT_BAND(&out), PT_VALUE(uint32_t, in.format.type),
                  PT_VALUE(uint32_t, format->type), PT_VALUE(uint32_t, job->colors),
                  PT_STRUCT(&job->rule), PT_VALUE(uint32_t, across), PT_VALUE(uint32_t, out.rows));
        top += out.rows;
    }
}

static void amend_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const convert_job *job = user;
    const pt_conversion rule = job->rule;
    for (uint64_t y = job->to->top + first; y < job->to->top + end; y++) {
        const void *in = pt_band_row(job->from, y);
        void *out = pt_band_row(job->to, y);
        for (size_t x = 0, width = job->to->format.width; x < width; x++)
            pt_convert_amend(&rule, in, out, x);
    }
}

void pt_convert_amend_band(pt_queue *queue, const pt_conversion *rule, const pt_band *to,
                           const pt_band *from) {
    const pt_device_info *device = pt_queue_device(queue);
    if (pt_queue_failed(queue) || !(rule->keeps_nodata || rule->rescales_alpha))
        return;
    if (!device) {
        pt_parallel_ranges(pt_queue_context(queue), to->rows,
                           16 * to->format.width * to->format.channels, amend_rows,
                           &(convert_job){to, from, *rule, 0});
        return;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_convert, "amend_pixels", NULL, NULL);
    for (uint64_t top = to->top; top < to->top + to->rows;) {
        pt_band out = pt_launch_rows(to, top), in = pt_band_slice(from, top, out.rows);
        size_t groups = pt_divide_up(out.format.width * out.rows, device->group_size);
        PT_LAUNCH(queue, kernel, ((pt_grid){{groups}, {device->group_size}}), PT_BAND(&in),
                  PT_BAND(&out), PT_STRUCT(rule), PT_VALUE(uint32_t, out.format.width),
                  PT_VALUE(uint32_t, out.rows));
        top += out.rows;
    }
}

void pt_convert_by(pt_queue *queue, const pt_conversion *rule, const pt_band *to,
                   const pt_band *from) {
    convert_job job = {to, from, *rule, rule->has_alpha != rule->keeps_alpha ? rule->colors : 0};
    if (pt_queue_failed(queue))
        return;
    if (pt_conversion_copies(rule)) {
        pt_band_copy(queue, to, from);
        return;
    }
    if (pt_queue_device(queue))
        launch(queue, &job);
    else
        pt_parallel_ranges(pt_queue_context(queue), to->rows,
                           4 * to->format.width * to->format.channels, convert_rows, &job);
    pt_convert_amend_band(queue, rule, to, from);
}
