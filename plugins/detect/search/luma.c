#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "detect/search/detect.h"
#include "primitives/tones/bytes.h"
#include "primitives/white/presence.h"
#include "shared/luma8.h"

extern const pt_program pt_program_detect_luma;

enum { CHUNK = 1024, MAX_CHANNELS = 4 };

typedef struct luma_job {
    const pt_band *luma, *input;
    float scale;
    pt_presence presence;
} luma_job;

PT_INLINE void narrow(uint8_t *restrict bytes, const void *restrict samples, size_t count,
                      pt_type type, float scale) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)pt_scaled_byte(pt_sample_load_float(samples, type, i), scale);
}

PT_INLINE void convert_chunk_body(uint8_t *luma, const void *pixels, size_t count,
                                  const luma_job *job, uint8_t *scratch) {
    const pt_format *format = &job->input->format;
    size_t channels = format->channels;
    const uint8_t *bytes = scratch;
    if (format->type == PT_U16)
        narrow(scratch, pixels, count * channels, PT_U16, job->scale);
    else if (format->type == PT_I16)
        narrow(scratch, pixels, count * channels, PT_I16, job->scale);
    else if (format->type == PT_F32)
        narrow(scratch, pixels, count * channels, PT_F32, job->scale);
    else if (job->scale != 1)
        narrow(scratch, pixels, count * channels, PT_U8, job->scale);
    else
        bytes = pixels;
    if (channels == 1)
        memcpy(luma, bytes, count);
    else if (format->color != PT_RGB)
        for (size_t x = 0; x < count; x++)
            luma[x] = bytes[x * channels];
    else
        pt_bytes_luma(bytes, format->channels, count, luma);
    if (!pt_presence_matters(job->presence))
        return;
    pt_presence_flags(scratch, pixels, count, format, job->presence);
    for (size_t x = 0; x < count; x++)
        luma[x] &= (uint8_t)-scratch[x];
}

PT_VECTORIZE(convert_chunk,
             (uint8_t * luma, const void *pixels, size_t count, const luma_job *job,
              uint8_t *scratch),
             (luma, pixels, count, job, scratch))

static void convert_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const luma_job *job = user;
    const pt_format *format = &job->input->format;
    uint8_t scratch[CHUNK * MAX_CHANNELS] = {0};
    size_t pixel_bytes = pt_format_pixel_bytes(format);
    for (uint64_t y = job->input->top + first; y < job->input->top + end; y++) {
        uint8_t *luma = pt_band_row(job->luma, y);
        const uint8_t *pixels = pt_band_row(job->input, y);
        for (size_t x = 0; x < format->width; x += CHUNK)
            convert_chunk(luma + x, pixels + x * pixel_bytes, pt_min(CHUNK, format->width - x), job,
                          scratch);
    }
}

void pt_detect_luma(pt_queue *queue, const pt_band *luma, const pt_band *input, double white,
                    pt_presence presence) {
    if (pt_queue_failed(queue))
        return;
    float scale = (float)(UINT8_MAX / white);
    const pt_format *format = &input->format;
    const pt_device_info *device = pt_queue_device(queue);
    if (!device) {
        pt_parallel_ranges(pt_queue_context(queue), input->rows, pt_format_row_bytes(format),
                           convert_rows, &(luma_job){luma, input, scale, presence});
        return;
    }
    pt_band rows = pt_band_slice(luma, input->top, input->rows);
    if (pt_format_pixel_bytes(format) == 1 && scale == 1 && !pt_presence_matters(presence)) {
        pt_band_copy(queue, &rows, input);
        return;
    }
    pt_grid grid = {
        {pt_divide_up(format->width, 4 * device->group_size), pt_min(input->rows, 4096)},
        {device->group_size, 1}};
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_detect_luma, "detect_luma", format, NULL),
              grid, PT_BAND(&rows), PT_BAND(input), PT_VALUE(uint32_t, format->width),
              PT_VALUE(uint32_t, input->rows), PT_VALUE(float, scale), PT_STRUCT(&presence));
}
