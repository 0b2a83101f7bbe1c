#include <pixtally/kernel.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "detect/search/detect.h"
#include "primitives/tones/bytes.h"
#include "shared/luma8.h"

extern const pt_program pt_program_detect_luma;

PT_INLINE int32_t byte_at(const void *row, size_t index, pt_type type) {
    switch (type) {
    case PT_U8:
        return pt_byte_of_u8(((const uint8_t *)row)[index]);
    case PT_U16:
        return pt_byte_of_u16(((const uint16_t *)row)[index]);
    case PT_I16:
        return pt_byte_of_i16(((const int16_t *)row)[index]);
    default:
        return pt_byte_of_f32(((const float *)row)[index]);
    }
}

PT_INLINE void narrow(uint8_t *restrict bytes, const void *restrict samples, size_t count,
                      pt_type type) {
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)byte_at(samples, i, type);
}

enum { CHUNK = 1024, MAX_CHANNELS = 4 };

PT_INLINE void convert_chunk_body(uint8_t *luma, const void *pixels, size_t count,
                                  const pt_format *format, uint8_t *narrowed) {
    size_t channels = format->channels;
    if (format->type == PT_U16)
        narrow(narrowed, pixels, count * channels, PT_U16);
    else if (format->type == PT_I16)
        narrow(narrowed, pixels, count * channels, PT_I16);
    else if (format->type == PT_F32)
        narrow(narrowed, pixels, count * channels, PT_F32);
    const uint8_t *bytes = format->type == PT_U8 ? pixels : narrowed;
    if (channels == 1)
        memcpy(luma, bytes, count);
    else if (format->color != PT_RGB)
        for (size_t x = 0; x < count; x++)
            luma[x] = bytes[x * channels];
    else
        pt_bytes_luma(bytes, format->channels, count, luma);
}

PT_VECTORIZE(convert_chunk,
             (uint8_t * luma, const void *pixels, size_t count, const pt_format *format,
              uint8_t *narrowed),
             (luma, pixels, count, format, narrowed))

typedef struct luma_job {
    const pt_band *luma, *input;
} luma_job;

static void convert_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const luma_job *job = user;
    const pt_format *format = &job->input->format;
    uint8_t narrowed[CHUNK * MAX_CHANNELS] = {0};
    size_t pixel_bytes = pt_format_pixel_bytes(format);
    for (uint64_t y = job->input->top + first; y < job->input->top + end; y++) {
        uint8_t *luma = pt_band_row(job->luma, y);
        const uint8_t *pixels = pt_band_row(job->input, y);
        for (size_t x = 0; x < format->width; x += CHUNK)
            convert_chunk(luma + x, pixels + x * pixel_bytes, pt_min(CHUNK, format->width - x),
                          format, narrowed);
    }
}

void pt_detect_luma(pt_queue *queue, const pt_band *luma, const pt_band *input) {
    if (pt_queue_failed(queue))
        return;
    const pt_format *format = &input->format;
    const pt_device_info *device = pt_queue_device(queue);
    if (!device) {
        pt_parallel_ranges(pt_queue_context(queue), input->rows, pt_format_row_bytes(format),
                           convert_rows, &(luma_job){luma, input});
        return;
    }
    pt_band rows = pt_band_slice(luma, input->top, input->rows);
    if (pt_format_pixel_bytes(format) == 1) {
        pt_band_copy(queue, &rows, input);
        return;
    }
    pt_grid grid = {
        {pt_divide_up(format->width, 4 * device->group_size), pt_min(input->rows, 4096)},
        {device->group_size, 1}};
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_detect_luma, "detect_luma", format, NULL),
              grid, PT_BAND(&rows), PT_BAND(input), PT_VALUE(uint32_t, format->width),
              PT_VALUE(uint32_t, input->rows));
}
