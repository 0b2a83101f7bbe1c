#include "primitives/white/white.h"

#include <pixtally/host.h>
#include <pixtally/kernel.h>
#include <stdatomic.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/launch_rows.h"
#include "primitives/white/presence.h"
#include "shared/white.h"

extern const pt_program pt_program_white;

enum { CHUNK = 1024, ROWS_EACH = 32, LEAST_DEEP_WHITE = 4095 };

typedef struct white_totals {
    _Atomic uint64_t samples, above_one;
    _Atomic uint32_t largest_bits;
} white_totals;

_Static_assert(sizeof(white_totals) == PT_WHITE_BYTES, "the kernel fills the same words");

double pt_white_known(const pt_format *format, const pt_meaning *meaning) {
    return meaning->white > 0 ? meaning->white : format->type == PT_U8 ? UINT8_MAX : 0;
}

/* Of integers only the largest matters, and that is much quicker to find. */
PT_INLINE pt_white_tally find_largest(const uint16_t *samples, const uint8_t *counted, size_t count,
                                      bool is_signed) {
    uint16_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        uint16_t sample = samples[i] & (uint16_t)-counted[i];
        sample = is_signed && sample > INT16_MAX ? 0 : sample;
        largest = sample > largest ? sample : largest;
    }
    return (pt_white_tally){.largest_bits = pt_float_bits(largest)};
}

PT_INLINE pt_white_tally count_floats(const float *samples, const uint8_t *counted, size_t count) {
    pt_white_tally tally = {0};
    for (size_t i = 0; i < count; i++)
        tally = pt_white_count(tally, samples[i], counted[i]);
    return tally;
}

PT_INLINE void count_chunk_body(const void *samples, const uint8_t *counted, size_t count,
                                pt_type type, pt_white_tally *tally) {
    *tally = type == PT_U16   ? find_largest(samples, counted, count, false)
             : type == PT_I16 ? find_largest(samples, counted, count, true)
                              : count_floats(samples, counted, count);
}

PT_VECTORIZE(count_chunk,
             (const void *samples, const uint8_t *counted, size_t count, pt_type type,
              pt_white_tally *tally),
             (samples, counted, count, type, tally))

typedef struct white_job {
    const pt_band *band;
    pt_presence rule;
    white_totals *totals;
} white_job;

/* Turns a flag for each pixel into one for each sample, set only in the channels of the luma. */
static void flag_samples(uint8_t *counted, const uint8_t *present, size_t count,
                         const pt_format *format) {
    size_t channels = format->channels, colors = format->color == PT_RGB ? 3 : 1;
    for (size_t channel = 0; channel < colors; channel++)
        for (size_t x = 0; x < count; x++)
            counted[x * channels + channel] = present[x];
}

static void add_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const white_job *job = user;
    const pt_format *format = &job->band->format;
    uint8_t present[CHUNK], counted[4 * CHUNK] = {0};
    memset(present, 1, sizeof present);
    flag_samples(counted, present, CHUNK, format);
    uint64_t samples = 0, above_one = 0;
    uint32_t largest_bits = 0;
    for (uint64_t y = job->band->top + first; y < job->band->top + end; y++) {
        const uint8_t *row = pt_band_row(job->band, y);
        for (size_t x = 0; x < format->width; x += CHUNK) {
            const uint8_t *pixels = row + x * pt_format_pixel_bytes(format);
            size_t count = pt_min(CHUNK, format->width - x);
            if (pt_presence_matters(job->rule)) {
                pt_presence_flags(present, pixels, count, format, job->rule);
                flag_samples(counted, present, count, format);
            }
            pt_white_tally tally;
            count_chunk(pixels, counted, count * format->channels, format->type, &tally);
            samples += tally.samples;
            above_one += tally.above_one;
            largest_bits = (uint32_t)pt_max(largest_bits, tally.largest_bits);
        }
    }
    job->totals->samples += samples;
    job->totals->above_one += above_one;
    uint32_t old = job->totals->largest_bits;
    while (old < largest_bits &&
           !atomic_compare_exchange_weak(&job->totals->largest_bits, &old, largest_bits))
        continue;
}

void pt_white_add(pt_queue *queue, pt_buffer *totals, const pt_band *band,
                  const pt_meaning *meaning) {
    if (pt_queue_failed(queue))
        return;
    const pt_format *format = &band->format;
    pt_presence rule = pt_presence_of(format, meaning, 1);
    const pt_device_info *device = pt_queue_device(queue);
    if (!device) {
        white_job job = {band, rule, pt_buffer_host(totals)};
        bool settled = format->type != PT_F32 &&
                       pt_bits_float(job.totals->largest_bits) > pt_type_maximum(format->type) / 2;
        if (!settled)
            pt_parallel_ranges(pt_queue_context(queue), band->rows, pt_format_row_bytes(format),
                               add_rows, &job);
        return;
    }
    pt_kernel *kernel = pt_kernel_get(queue, &pt_program_white, "white_add", format, NULL);
    for (uint64_t top = band->top; top < band->top + band->rows;) {
        pt_band rows = pt_launch_rows(band, top);
        pt_grid grid = {{pt_divide_up(format->width, device->group_size),
                         pt_min(pt_divide_up(rows.rows, ROWS_EACH), 4096)},
                        {device->group_size, 1}};
        PT_LAUNCH(queue, kernel, grid, PT_BUFFER(totals), PT_BAND(&rows), PT_STRUCT(&rule),
                  PT_VALUE(uint32_t, format->width), PT_VALUE(uint32_t, rows.rows));
        top += rows.rows;
    }
}

double pt_white_found(pt_queue *queue, const pt_buffer *totals, pt_type type) {
    white_totals found;
    if (!pt_buffer_read(queue, totals, 0, &found, sizeof found) ||
        (type == PT_F32 && found.above_one <= found.samples / 100))
        return pt_type_maximum(type);
    double white = type == PT_F32 ? 1 : LEAST_DEEP_WHITE;
    while (white < pt_bits_float(found.largest_bits))
        white = 2 * white + 1;
    return white;
}
