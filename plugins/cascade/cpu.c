#include "cascade/cpu.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/compact/lanes.h"
#include "primitives/white/presence.h"
#include "shared/luma.h"

/* A tile's planes should stay in the second-level cache. */
#define TILE_COLUMNS 1024
#define TILE_SAMPLES 49152

/* Tiles may take this much whatever the budget, and a single one four times as much. */
#define SMALL_BYTES (4 * PT_MIB)

/* Far taps make large tiles, and each worker has its own. 0 if not even one fits the budget. */
static unsigned count_workers(const cascade_cpu *cpu, pt_error **error) {
    uint64_t memory = pt_context_memory(cpu->context);
    uint64_t bytes =
        sizeof(uint32_t) * (cpu->fit->planes * cpu->plane_step + 2 * cpu->rows * cpu->pitch);
    if (bytes <= pt_max(memory, 4 * SMALL_BYTES))
        return (unsigned)pt_clamp(pt_max(memory / 4, SMALL_BYTES) / bytes, 1,
                                  pt_context_threads(cpu->context));
    pt_fail(error, PT_ERROR_LIMIT,
            "taps this far away need %" PRIu64 " MiB for a tile; raise {{memory}}",
            pt_divide_up(bytes, PT_MIB));
    return 0;
}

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
    cpu->workers = count_workers(cpu, error);
    if (!cpu->workers)
        return;
    cpu->program = cascade_program_new(fit, cpu->pitch, cpu->plane_step, true, error);
    if (!cpu->program)
        return;
    cascade_sieve like = {
        .program = cpu->program, .float_samples = fit->format.type == PT_F32, .compacts = compacts};
    cpu->sieves = cascade_sieves_new(like, cpu->workers, cpu->rows * cpu->pitch,
                                     fit->planes * cpu->plane_step, error);
}

void cascade_cpu_tally(const cascade_cpu *cpu, uint64_t *survivors) {
    cascade_sieves_tally(cpu->sieves, cpu->workers, survivors);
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
    size_t across, tiles;
    atomic_size_t next_tile;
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

/* Clears the bits of a tile row's pixels that are no-data or fully transparent. */
static void drop_missing(const band_job *job, uint32_t *words, uint64_t x, uint64_t y,
                         size_t columns) {
    const cascade_fit *fit = job->cpu->fit;
    uint8_t present[TILE_COLUMNS];
    const char *row = pt_band_row(job->input, y);
    pt_presence_flags(present, row + x * pt_format_pixel_bytes(&fit->format), columns, &fit->format,
                      fit->presence);
    pt_pack_flags(words, present, columns);
}

static void sieve_tile(const band_job *job, const cascade_sieve *sieve, size_t index) {
    const cascade_cpu *cpu = job->cpu;
    uint64_t x = index % job->across * cpu->columns, down = index / job->across * cpu->rows;
    size_t columns = pt_min(cpu->columns, cpu->fit->format.width - x);
    size_t rows = pt_min(cpu->rows, job->mask->rows - down);
    uint64_t top = job->mask->top + down;
    lay_out_planes(job, sieve->samples, x, top, rows);

    /* The tile is one run, in which the margins between its rows are out from the start. */
    for (size_t row = 0; row < rows; row++) {
        cascade_sieve_enter(sieve, row * cpu->pitch, columns, cpu->pitch);
        if (pt_presence_matters(cpu->fit->presence))
            drop_missing(job, sieve->words + row * cpu->pitch / CASCADE_BLOCK, x, top + row,
                         columns);
    }
    cascade_sieve_run(sieve, sieve->samples + cpu->fit->reach_y * cpu->pitch + cpu->left,
                      rows * cpu->pitch, 0);
    for (size_t row = 0; row < rows; row++)
        pt_unpack_flags((uint8_t *)pt_band_row(job->mask, top + row) + x,
                        sieve->words + row * cpu->pitch / CASCADE_BLOCK, columns);
}

static void take_tiles(void *user, size_t index, unsigned worker) {
    (void)worker;
    band_job *job = user;
    for (size_t tile; (tile = job->next_tile++) < job->tiles;)
        sieve_tile(job, &job->cpu->sieves[index], tile);
}

void cascade_cpu_apply(const cascade_cpu *cpu, const pt_band *input, const pt_band *mask) {
    size_t across = pt_divide_up(mask->format.width, cpu->columns);
    band_job job = {cpu, input, mask, across, across * pt_divide_up(mask->rows, cpu->rows), 0};
    pt_parallel_for(cpu->context, pt_min(cpu->workers, job.tiles), take_tiles, &job);
}
