#include "objects/measure/keys.h"

#include "base/simd.h"
#include "objects/host_rows.h"
#include "objects/pixel_rule.h"
#include "shared/any_sample.h"

typedef struct reading {
    const pt_format *format;
    pt_pixel_rule rule;
    pt_records *labels;
    pt_error **error;
} reading;

static uint32_t key_at(const reading *job, const void *row, size_t x) {
    const pt_format *format = job->format;
    if (!pt_pixel_is_set(&job->rule, row, x) || *job->error)
        return 0;
    size_t at = x * format->channels;
    uint64_t label = pt_sample_bits(row, at, job->rule.sample_bytes);
    for (uint32_t c = 1; c < format->channels - format->alpha; c++)
        if (pt_sample_bits(row, at + c, job->rule.sample_bytes) != label)
            return pt_fail(job->error, PT_ERROR_DATA,
                           "it takes labels or a mask, and this image has colours; put threshold "
                           "or label before it");
    double value = pt_sample_load(row, format->type, at);
    if (value < 0)
        return 0;
    if (pt_type_is_float(format->type)) {
        if (value != floor(value) || value >= 0x1p64)
            return pt_fail(job->error, PT_ERROR_DATA,
                           "labels are whole numbers, and this image has %g; put threshold "
                           "before it",
                           value);
        label = (uint64_t)value;
    }
    return pt_records_find(job->labels, label, job->error);
}

/* Most pixels are like the one before. */
PT_INLINE void read_pixels(const reading *job, const uint8_t *row, size_t bytes, uint32_t *keys) {
    uint32_t key = keys[0] = key_at(job, row, 0);
    for (size_t x = 1, width = job->format->width; x < width; x++) {
        if (memcmp(row + x * bytes, row + (x - 1) * bytes, bytes) != 0)
            key = key_at(job, row, x);
        keys[x] = key;
    }
}

static void read_row(const reading *job, const uint8_t *row, uint32_t *keys) {
    size_t bytes = pt_format_pixel_bytes(job->format);
    if (bytes == 1)
        read_pixels(job, row, 1, keys);
    else if (bytes == 2)
        read_pixels(job, row, 2, keys);
    else if (bytes == 4)
        read_pixels(job, row, 4, keys);
    else
        read_pixels(job, row, bytes, keys);
}

pt_band pt_keys_of_band(pt_step *step, pt_records *labels, const pt_band *band) {
    pt_queue *queue = pt_step_queue(step);
    pt_format format = pt_format_make(band->format.width, band->format.height, 1, PT_U32);
    pt_band keys = pt_band_new(queue, &format, band->top, band->rows);
    reading job = {&band->format,
                   pt_pixel_rule_of(&band->format, pt_step_plan(step)->input_meaning), labels,
                   pt_step_error(step)};
    pt_host_rows in = pt_host_rows_read(queue, band), out = pt_host_rows_for(queue, &keys);
    for (uint64_t y = band->top; y < band->top + band->rows && !*job.error; y++)
        read_row(&job, pt_host_row(&in, y), pt_host_row(&out, y));
    pt_host_rows_write(queue, &out);
    pt_host_rows_free(&in);
    return keys;
}
