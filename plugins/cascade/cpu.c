#include "cascade/cpu.h"

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/compact/lanes.h"
#include "shared/luma.h"

/* A tile's planes should stay in the second-level cache. */
#define TILE_COLUMNS 1024
#define TILE_SAMPLES 49152

void cascade_cpu_open(cascade_cpu *cpu, pt_queue *queue, const cascade_fit *fit, bool compacts) {
    cpu->context = pt_queue_context(queue);
    cpu->fit = fit;
    uint64_t across = pt_divide_up(fit->format.width, TILE_COLUMNS);
    cpu->columns = pt_round_up(pt_divide_up(fit->format.width, across), CASCADE_BLOCK);
    cpu->left = pt_round_up(fit->reach_x, CASCADE_BLOCK / 2);
    cpu->pitch = cpu->columns + 2 * cpu->left;
    cpu->rows = pt_clamp(TILE_SAMPLES / (cpu->pitch * fit->planes), pt_max(fit->reach_y, 1), 1024);
    cpu->rows = pt_min(cpu->rows, fit->format.height);
    cpu->plane_step = (cpu->rows + 2 * fit->reach_y) * cpu->pitch;
    pt_error **error = pt_queue_error(queue);
    cpu->program = cascade_program_new(fit, cpu->pitch, cpu->plane_step, true, error);
    if (!cpu->program)
        return;
    cascade_sieve like = {
        .program = cpu->program, .float_samples = fit->format.type == PT_F32, .compacts = compacts};
    cpu->sieves = cascade_sieves_new(like, pt_context_threads(cpu->context), cpu->rows * cpu->pitch,
                                     fit->planes * cpu->plane_step, error);
}

void cascade_cpu_tally(const cascade_cpu *cpu, uint64_t *survivors) {
    cascade_sieves_tally(cpu->sieves, pt_context_threads(cpu->context), survivors);
}

void cascade_cpu_close(cascade_cpu *cpu) {
    pt_free(cpu->sieves);
    pt_free(cpu->program);
}

PT_INLINE int32_t widened(const void *samples, pt_type type, size_t at) {
    return type == PT_U8    ? ((const uint8_t *)samples)[at]
           : type == PT_U16 ? ((const uint16_t *)samples)[at]
           : type == PT_I16 ? ((const int16_t *)samples)[at]
                            : (int32_t)pt_float_bits(((const float *)samples)[at]);
}

PT_INLINE void extract_as(uint32_t *restrict to, const void *restrict pixels, size_t count,
                          uint32_t source, pt_type type, size_t channels) {
    const float *floats = pixels;
    if (channels < 3 || source != CASCADE_SOURCE_LUMA)
        for (size_t x = 0; x < count; x++)
            to[x] = (uint32_t)widened(pixels, type, x * channels + source);
    else if (type == PT_F32)
        for (size_t x = 0; x < count; x++)
            to[x] = pt_float_bits(pt_luma_float(floats[x * channels], floats[x * channels + 1],
                                                floats[x * channels + 2]));
    else
        for (size_t x = 0; x < count; x++)
            to[x] = (uint32_t)pt_luma(widened(pixels, type, x * channels),
                                      widened(pixels, type, x * channels + 1),
                                      widened(pixels, type, x * channels + 2));
}

PT_INLINE void extract_type(uint32_t *to, const void *pixels, size_t count, uint32_t source,
                            pt_type type, size_t channels) {
    if (channels == 1)
        extract_as(to, pixels, count, 0, type, 1);
    else if (channels == 3)
        extract_as(to, pixels, count, source, type, 3);
    else if (channels == 4)
        extract_as(to, pixels, count, source, type, 4);
    else
        extract_as(to, pixels, count, source, type, 2);
}

PT_INLINE void extract_body(uint32_t *to, const void *pixels, size_t count, uint32_t source,
                            const pt_format *format) {
    if (format->type == PT_U8)
        extract_type(to, pixels, count, source, PT_U8, format->channels);
    else if (format->type == PT_U16)
        extract_type(to, pixels, count, source, PT_U16, format->channels);
    else if (format->type == PT_I16)
        extract_type(to, pixels, count, source, PT_I16, format->channels);
    else
        extract_type(to, pixels, count, source, PT_F32, format->channels);
}
PT_VECTORIZE(extract,
             (uint32_t * to, const void *pixels, size_t count, uint32_t source,
              const pt_format *format),
             (to, pixels, count, source, format))

typedef struct band_job {
    const cascade_cpu *cpu;
    const pt_band *input, *mask;
    size_t across;
} band_job;

static void lay_out_planes(const band_job *job, uint32_t *samples, uint64_t x, uint64_t top,
                           size_t rows) {
    const cascade_cpu *cpu = job->cpu;
    const cascade_fit *fit = cpu->fit;
    size_t before = cpu->left - pt_min(x, cpu->left), first = x + before - cpu->left;
    size_t count = pt_min(cpu->pitch - before, fit->format.width - first);
    size_t skipped = first * pt_format_pixel_bytes(&fit->format);
    for (size_t row = 0; row < rows + 2 * fit->reach_y; row++) {
        uint64_t y = pt_min(pt_max(top + row, fit->reach_y) - fit->reach_y, fit->format.height - 1);
        const char *pixels = (const char *)pt_band_row(job->input, y) + skipped;
        for (uint32_t plane = 0; plane < fit->planes; plane++) {
            uint32_t *to = samples + plane * cpu->plane_step + row * cpu->pitch;
            extract(to + before, pixels, count, fit->sources[plane], &fit->format);
            for (size_t i = 0; i < before; i++)
                to[i] = to[before];
            for (size_t i = before + count; i < cpu->pitch; i++)
                to[i] = to[before + count - 1];
        }
    }
}

static void sieve_tile(void *user, size_t index, unsigned worker) {
    const band_job *job = user;
    const cascade_cpu *cpu = job->cpu;
    const cascade_sieve *sieve = &cpu->sieves[worker];
    uint64_t x = index % job->across * cpu->columns, down = index / job->across * cpu->rows;
    size_t columns = pt_min(cpu->columns, cpu->fit->format.width - x);
    size_t rows = pt_min(cpu->rows, job->mask->rows - down);
    uint64_t top = job->mask->top + down;
    lay_out_planes(job, sieve->samples, x, top, rows);

    /* The tile is one run, in which the margins between its rows are out from the start. */
    for (size_t row = 0; row < rows; row++)
        cascade_sieve_enter(sieve, row * cpu->pitch, columns, cpu->pitch);
    cascade_sieve_run(sieve, sieve->samples + cpu->fit->reach_y * cpu->pitch + cpu->left,
                      rows * cpu->pitch, 0);
    for (size_t row = 0; row < rows; row++)
        pt_unpack_flags((uint8_t *)pt_band_row(job->mask, top + row) + x,
                        sieve->words + row * cpu->pitch / CASCADE_BLOCK, columns);
}

void cascade_cpu_apply(const cascade_cpu *cpu, const pt_band *input, const pt_band *mask) {
    band_job job = {cpu, input, mask, pt_divide_up(mask->format.width, cpu->columns)};
    pt_parallel_for(cpu->context, job.across * pt_divide_up(mask->rows, cpu->rows), sieve_tile,
                    &job);
}
