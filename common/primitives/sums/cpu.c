/* Shares sums out among threads. */
#include <pixtally/host.h>

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "primitives/sums/back_ends.h"
#include "primitives/sums/overflow.h"
#include "primitives/sums/room.h"

#define TILE 8192                   /* columns that one task takes */
#define TASK_BYTES (256 * PT_KIB)   /* the least that is worth a thread */
#define LONG_ROW_BYTES (4 * PT_MIB) /* one that threads share */
#define SHORT_ROW_SAMPLES 48
#define TURNED_SAMPLES 2048
#define VECTOR_BYTES 64
#define MOST_PIXELS_IN_PIECE 512

typedef struct job {
    const pt_band *band;
    size_t sample_bytes, samples; /* in a row */
    size_t tiles;
    pt_tally *tallies;
    size_t tally_count;
    uint64_t *sums;
    const uint8_t *row;
} job;

static job job_for(const pt_band *band, pt_buffer *sums, size_t offset) {
    size_t samples = band->format.width * band->format.channels;
    return (job){.band = band,
                 .sample_bytes = pt_type_size(band->format.type),
                 .samples = samples,
                 .tiles = pt_divide_up(samples, TILE),
                 .sums = sums ? (uint64_t *)pt_buffer_host(sums) + offset : NULL};
}

static bool give_each_worker_a_tally(pt_queue *queue, job *work, size_t lanes) {
    work->tally_count = pt_context_threads(pt_queue_context(queue));
    work->tallies =
        pt_tallies_new(work->tally_count, work->band->format.type, lanes, pt_queue_error(queue));
    return work->tallies;
}

static void report(pt_queue *queue, const pt_tally *tallies, size_t count) {
    for (size_t i = 0; tallies && i < count; i++) {
        if (tallies[i].out_of_memory)
            pt_fail(pt_queue_error(queue), PT_ERROR_MEMORY, "out of memory for exact sums");
        if (tallies[i].overflowed)
            pt_fail_overflow(queue);
    }
}

static void finish(pt_queue *queue, job *work) {
    report(queue, work->tallies, work->tally_count);
    pt_tallies_free(&work->tallies, work->tally_count);
}

/* Longer pieces make longer loops, but leave more lanes to join. */
static size_t piece_samples(size_t channels, size_t sample_bytes, uint64_t pixels) {
    size_t piece = 1;
    while (piece * channels < MOST_PIXELS_IN_PIECE &&
           (piece * channels * sample_bytes < VECTOR_BYTES ? piece * 8 <= pixels
                                                           : piece * piece * 4 <= pixels))
        piece *= 2;
    return piece * channels;
}

static void sum_whole_rows(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    pt_tally *tally = &work->tallies[worker];
    size_t channels = work->band->format.channels;
    for (size_t y = first; y < end; y++) {
        pt_tally_add_pixels(tally, pt_band_row(work->band, work->band->top + y), work->samples,
                            channels);
        pt_tally_get(tally, work->sums + y * channels, channels);
        pt_tally_clear(tally, channels);
    }
}

PT_INLINE void transpose(uint8_t *to, const uint8_t *from, size_t pitch, size_t rows, size_t width,
                         size_t channels, size_t bytes) {
    for (size_t x = 0; x < width; x++, to += rows * channels * bytes)
        for (size_t c = 0; c < channels; c++, from += bytes)
            for (size_t y = 0; y < rows; y++)
                memcpy(to + (y * channels + c) * bytes, from + y * pitch, bytes);
}

/* Rows too short to pay for their own loop are turned into columns, many at a time. */
static void sum_short_rows(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    const pt_band *band = work->band;
    pt_tally *tally = &work->tallies[worker];
    size_t width = band->format.width, channels = band->format.channels, bytes = work->sample_bytes;
    _Alignas(VECTOR_BYTES) uint8_t turned[TURNED_SAMPLES * sizeof(uint64_t)];
    for (size_t y = first, rows; y < end; y += rows) {
        rows = pt_min(TURNED_SAMPLES / work->samples, end - y);
        const uint8_t *from = pt_band_row(band, band->top + y);
        if (bytes == 1)
            transpose(turned, from, band->pitch, rows, width, channels, 1);
        else if (bytes == 2)
            transpose(turned, from, band->pitch, rows, width, channels, 2);
        else if (bytes == 4)
            transpose(turned, from, band->pitch, rows, width, channels, 4);
        else
            transpose(turned, from, band->pitch, rows, width, channels, 8);
        pt_tally_add(tally, 0, turned, rows * channels * bytes, width, rows * channels);
        pt_tally_get(tally, work->sums + y * channels, rows * channels);
        pt_tally_clear(tally, rows * channels);
    }
}

static void add_part_of_row(void *user, size_t first, size_t end, unsigned worker) {
    const job *work = user;
    size_t channels = work->band->format.channels;
    pt_tally_add_pixels(&work->tallies[worker], work->row + first * channels * work->sample_bytes,
                        (end - first) * channels, channels);
}

static void share_each_row(pt_context *context, job *work) {
    const pt_band *band = work->band;
    size_t channels = band->format.channels;
    for (uint64_t y = 0; y < band->rows; y++) {
        work->row = pt_band_row(band, band->top + y);
        pt_parallel_ranges(context, band->format.width, channels * work->sample_bytes,
                           add_part_of_row, work);
        for (size_t i = 1; i < work->tally_count; i++)
            pt_tally_move(work->tallies, channels, &work->tallies[i], 0, channels);
        pt_tally_get(work->tallies, work->sums + y * channels, channels);
        pt_tally_clear(work->tallies, channels);
    }
}

static void sum_rows(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset) {
    job work = job_for(band, sums, offset);
    size_t row_bytes = work.samples * work.sample_bytes;
    bool is_short = work.samples <= SHORT_ROW_SAMPLES;
    size_t piece = piece_samples(band->format.channels, work.sample_bytes, band->format.width);
    if (!give_each_worker_a_tally(queue, &work, is_short ? TURNED_SAMPLES : piece))
        return;
    if (row_bytes >= LONG_ROW_BYTES)
        share_each_row(pt_queue_context(queue), &work);
    else
        pt_parallel_ranges(pt_queue_context(queue), band->rows, row_bytes + 64,
                           is_short ? sum_short_rows : sum_whole_rows, &work);
    finish(queue, &work);
}

/* Rows too narrow for whole vectors are added like the pixels of one long row, where they lie so.
 */
static size_t lanes_for_columns(const pt_column_sums *totals) {
    return piece_samples(totals->samples, pt_type_size(totals->format.type), 1 << 20);
}

static void add_share(void *user, size_t index, unsigned worker) {
    (void)worker;
    const job *work = user;
    const pt_band *band = work->band;
    size_t share = index / work->tiles, x = index % work->tiles * TILE;
    uint64_t top = band->rows * share / work->tally_count;
    uint64_t rows = band->rows * (share + 1) / work->tally_count - top;
    const uint8_t *corner = (uint8_t *)pt_band_row(band, band->top + top) + x * work->sample_bytes;
    pt_tally *tally = &work->tallies[share];
    if (tally->lanes > work->samples && band->pitch == work->samples * work->sample_bytes)
        pt_tally_add_pixels(tally, corner, rows * work->samples, work->samples);
    else
        pt_tally_add(tally, x, corner, band->pitch, rows, pt_min(TILE, work->samples - x));
}

static void add(pt_queue *queue, pt_column_sums *totals, const pt_band *band) {
    pt_context *context = pt_queue_context(queue);
    job work = job_for(band, NULL, 0);
    if (!totals->shares) {
        size_t threads = pt_context_threads(context);
        size_t wanted = work.tiles >= 4 * threads ? 1 : pt_min(threads, 4 * threads / work.tiles);
        size_t share_bytes = lanes_for_columns(totals) * pt_running_sum_bytes(band->format.type);
        totals->share_count = pt_clamp(pt_context_memory(context) / 2 / share_bytes, 1, wanted);
        totals->shares = pt_tallies_new(totals->share_count, band->format.type,
                                        lanes_for_columns(totals), pt_queue_error(queue));
        if (!totals->shares)
            return;
    }
    uint64_t worthwhile = band->rows * work.samples * work.sample_bytes / work.tiles / TASK_BYTES;
    work.tallies = totals->shares;
    work.tally_count = pt_clamp(worthwhile, 1, totals->share_count);
    pt_parallel_for(context, work.tally_count * work.tiles, add_share, &work);
    report(queue, totals->shares, totals->share_count);
}

static void get(pt_queue *queue, pt_column_sums *totals, pt_buffer *sums, size_t offset) {
    for (size_t i = 1; i < totals->share_count; i++)
        pt_tally_move(totals->shares, totals->samples, &totals->shares[i], 0, totals->samples);
    pt_tally_get(totals->shares, (uint64_t *)pt_buffer_host(sums) + offset, totals->samples);
    report(queue, totals->shares, totals->share_count);
}

static void sum_whole_tiles(void *user, size_t index, unsigned worker) {
    const job *work = user;
    const pt_band *band = work->band;
    pt_tally *tally = &work->tallies[worker];
    size_t x = index * TILE, count = pt_min(TILE, work->samples - x);
    pt_tally_add(tally, 0, (uint8_t *)pt_band_row(band, band->top) + x * work->sample_bytes,
                 band->pitch, band->rows, count);
    pt_tally_get(tally, work->sums + x, count);
    pt_tally_clear(tally, count);
}

static void sum_columns(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset) {
    pt_context *context = pt_queue_context(queue);
    job work = job_for(band, sums, offset);
    if (work.tiles < 4 * (size_t)pt_context_threads(context)) {
        pt_column_sums *totals = pt_column_sums_new(queue, &band->format);
        pt_column_sums_add(queue, totals, band);
        pt_column_sums_get(queue, totals, sums, offset * sizeof(uint64_t));
        pt_column_sums_free(queue, &totals);
    } else if (give_each_worker_a_tally(queue, &work, TILE)) {
        pt_parallel_for(context, work.tiles, sum_whole_tiles, &work);
        finish(queue, &work);
    }
}

const pt_sums_back_end pt_sums_on_cpu = {sum_rows, sum_columns, add, get};
