/* Counting on the C back end.
 *
 * An increment waits for the one before it in the same place, so neighbouring samples go to
 * different banks of counters. Bank b counts lane b % lanes: a channel, or luma. */
#include <pthread.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "base/workers.h"
#include "primitives/histogram/histogram.h"
#include "primitives/tones/bytes.h"
#include "primitives/tones/span.h"

enum {
    BANKS = 12,         /* a multiple of any number of lanes */
    MOST_BANKED = 1024, /* with more bins, one bank a lane is all that the cache holds */
    BANK_PADDING = 16,  /* staggers the banks, and takes the levels that do not count */
    BYTE_BANK = 256 + BANK_PADDING,
    LOCKS = 64, /* so that threads seldom wait for each other's tiles */
};

typedef struct worker_state {
    _Alignas(64) uint64_t pending; /* pixels since the last flush */
    uint32_t tile;
    uint32_t *banks; /* NULL until it first counts */
} worker_state;

struct pt_counters {
    const pt_histogram *histogram;
    uint32_t lanes, banks, bank_size;
    unsigned threads;
    uint32_t *memory;
    struct {
        _Alignas(64) pthread_mutex_t mutex;
    } locks[LOCKS]; /* of the histogram's counts, by tile */
    worker_state workers[];
};

typedef struct band_job {
    pt_counters *counters;
    const pt_band *band, *mask;
    pt_tile_layout layout;
    uint64_t rows; /* the band's, then those of the padding below the image */
} band_job;

pt_counters *pt_counters_new(pt_histogram *histogram) {
    const pt_tones *tones = &histogram->tones;
    pt_error **error = pt_queue_error(tones->queue);
    unsigned threads = pt_context_threads(pt_queue_context(tones->queue));
    pt_counters *counters =
        pt_alloc_zeroed(1, sizeof *counters + threads * sizeof(worker_state), error);
    if (!counters)
        return NULL;
    counters->histogram = histogram;
    counters->threads = threads;
    counters->lanes = tones->is_luma ? 1 : tones->format.channels;
    counters->banks = tones->rule.bins <= MOST_BANKED ? BANKS : counters->lanes;
    counters->bank_size = (uint32_t)pt_round_up(tones->rule.bins, 16) + BANK_PADDING;
    size_t each = (size_t)counters->banks * counters->bank_size;
    counters->memory = pt_alloc(threads * each, sizeof(uint32_t), error);
    for (size_t i = 0; i < LOCKS; i++)
        pthread_mutex_init(&counters->locks[i].mutex, NULL);
    return counters;
}

void pt_counters_free(pt_counters **handle) {
    pt_counters *counters = *handle;
    if (!counters)
        return;
    for (size_t i = 0; i < LOCKS; i++)
        pthread_mutex_destroy(&counters->locks[i].mutex);
    pt_free(counters->memory);
    pt_free(counters);
    *handle = NULL;
}

/* A worker flushes before its counts can pass 32 bits, even in sum. */
PT_INLINE void merge_body(uint32_t *restrict bank, size_t bins, uint32_t *restrict sums) {
    for (size_t bin = 0; bin < bins; bin++) {
        sums[bin] += bank[bin];
        bank[bin] = 0;
    }
}
PT_VECTORIZE(merge, (uint32_t * bank, size_t bins, uint32_t *sums), (bank, bins, sums))

PT_INLINE void drain_body(uint32_t *restrict bank, size_t bins, uint64_t *restrict counts) {
    for (size_t bin = 0; bin < bins; bin++) {
        counts[bin] += bank[bin];
        bank[bin] = 0;
    }
}
PT_VECTORIZE(drain, (uint32_t * bank, size_t bins, uint64_t *counts), (bank, bins, counts))

static void flush(pt_counters *counters, worker_state *worker) {
    if (!worker->pending)
        return;
    const pt_tone_rule *rule = &counters->histogram->tones.rule;
    uint64_t *counts = pt_buffer_host(counters->histogram->counts);
    counts += (size_t)worker->tile * rule->planes * rule->bins;
    size_t size = counters->bank_size;
    for (uint32_t plane = 0; plane < rule->planes; plane++)
        for (uint32_t bank = plane + counters->lanes; bank < counters->banks;
             bank += counters->lanes)
            merge(worker->banks + bank * size, rule->bins, worker->banks + plane * size);
    pthread_mutex_t *lock = &counters->locks[worker->tile % LOCKS].mutex;
    pt_lock_briefly(lock);
    for (size_t plane = 0; plane < rule->planes; plane++)
        drain(worker->banks + plane * size, rule->bins, counts + plane * rule->bins);
    pthread_mutex_unlock(lock);
    worker->pending = 0;
}

void pt_counters_flush(pt_counters *counters) {
    for (unsigned i = 0; i < counters->threads; i++)
        flush(counters, &counters->workers[i]);
}

/* Counting leaves the memory bus idle, so it fetches the pixels that come `next`, `pace` bytes for
 * each sample. */
static void count_bytes(uint32_t *restrict banks, const uint8_t *restrict samples, size_t count,
                        const uint8_t *next, size_t pace) {
    size_t i = 0;
    for (; i + BANKS <= count; i += BANKS) {
        __builtin_prefetch(next + i * pace);
        for (size_t bank = 0; bank < BANKS; bank++)
            banks[bank * BYTE_BANK + samples[i + bank]]++;
    }
    for (size_t bank = 0; i < count; i++, bank++)
        banks[bank * BYTE_BANK + samples[i]]++;
}

static void count_words(const pt_counters *counters, uint32_t *banks, const uint16_t *samples,
                        size_t count) {
    size_t lanes = counters->lanes;
    uint16_t sign = (uint16_t)counters->histogram->tones.rule.lowest;
    bool is_flat = memcmp(samples, samples + lanes, (count - 1) * lanes * sizeof *samples) == 0;
    for (size_t lane = 0; lane < lanes; lane++, banks += counters->bank_size) {
        if (is_flat) {
            banks[samples[lane] ^ sign] += (uint32_t)count;
            continue;
        }
#pragma GCC unroll 4
        for (size_t i = lane; i < count * lanes; i += lanes)
            banks[samples[i] ^ sign]++;
    }
}

PT_INLINE void set_aside_body(const pt_tone_rule *given, const float *restrict levels,
                              const int32_t *restrict counts, size_t count,
                              int32_t *restrict bins) {
    const pt_tone_rule rule = *given;
    for (size_t i = 0; i < count; i++) {
        int32_t inside = (int32_t)rule.by_value | pt_tone_is_inside(&rule, levels[i]);
        int32_t nowhere = (int32_t)(rule.bins + i % BANK_PADDING), bin = bins[i];
        bins[i] = counts[i] & inside ? bin : nowhere;
    }
}
PT_VECTORIZE(set_aside,
             (const pt_tone_rule *rule, const float *levels, const int32_t *counts, size_t count,
              int32_t *bins),
             (rule, levels, counts, count, bins))

static void count_span(const pt_counters *counters, uint32_t *banks, const void *pixels,
                       const uint8_t *mask, size_t count) {
    const pt_tones *tones = &counters->histogram->tones;
    size_t apart = counters->banks == BANKS ? (size_t)counters->lanes * counters->bank_size : 0;
    pt_span span;
    _Alignas(64) int32_t bins[PT_SPAN];
    pt_span_load(&span, tones, pixels, mask, count);
    for (uint32_t plane = 0; plane < tones->rule.planes; plane++, banks += counters->bank_size) {
        const float *levels = pt_span_levels(&span, tones, plane);
        pt_span_bins(tones, levels, count, bins);
        set_aside(&tones->rule, levels, span.counts, count, bins);
        if (count && memcmp(bins, bins + 1, (count - 1) * sizeof *bins) == 0) {
            banks[bins[0]] += (uint32_t)count;
            continue;
        }
        size_t i = 0;
        for (; i + 3 <= count; i += 3)
            for (size_t k = 0; k < 3; k++)
                banks[k * apart + (size_t)bins[i + k]]++;
        for (; i < count; i++)
            banks[bins[i]]++;
    }
}

static void count_pixels(const pt_counters *counters, uint32_t *banks, const uint8_t *pixels,
                         const uint8_t *mask, size_t count, const uint8_t *next) {
    const pt_tones *tones = &counters->histogram->tones;
    size_t pixel_bytes = pt_format_pixel_bytes(&tones->format);
    if (!pt_span_is_plain(tones, pixels, mask, count)) {
        for (size_t x = 0; x < count; x += PT_SPAN) {
            size_t part = pt_min(count - x, PT_SPAN);
            pt_span_prefetch(next + x * pixel_bytes, part * pixel_bytes);
            count_span(counters, banks, pixels + x * pixel_bytes, mask ? mask + x : NULL, part);
        }
    } else if (tones->format.type != PT_U8) {
        count_words(counters, banks, (const uint16_t *)pixels, count);
    } else if (tones->is_luma) {
        _Alignas(64) uint8_t luma[PT_PACKED_SPAN];
        pt_bytes_luma(pixels, tones->format.channels, count, luma);
        count_bytes(banks, luma, count, next, pixel_bytes);
    } else {
        count_bytes(banks, pixels, count * pixel_bytes, next, 1);
    }
}

/* Columns `left` up to `right` of a row, which go on in reflection past its end. */
static void count_row(const band_job *job, uint32_t *banks, uint64_t y, size_t left, size_t right) {
    const uint8_t *row = pt_band_row(job->band, y);
    const uint8_t *mask = job->mask ? pt_band_row(job->mask, y) : NULL;
    size_t pixel_bytes = pt_format_pixel_bytes(&job->band->format), width = job->layout.width;
    const uint8_t *below = y + 1 < job->layout.bottom ? row + job->band->pitch : row;
    for (size_t x = left, end = pt_min(right, width); x < end; x += PT_PACKED_SPAN)
        count_pixels(job->counters, banks, row + x * pixel_bytes, mask ? mask + x : NULL,
                     pt_min(end - x, PT_PACKED_SPAN), below + x * pixel_bytes);
    for (size_t x = pt_max(left, width); x < right; x++) {
        size_t source = pt_tile_reflect(x, width);
        count_pixels(job->counters, banks, row + source * pixel_bytes, mask ? mask + source : NULL,
                     1, row);
    }
}

/* A worker clears its own banks, which leaves them in its cache. */
static worker_state *open_worker(pt_counters *counters, unsigned index) {
    worker_state *worker = &counters->workers[index];
    size_t each = (size_t)counters->banks * counters->bank_size;
    if (!worker->banks)
        worker->banks = memset(counters->memory + index * each, 0, each * sizeof(uint32_t));
    return worker;
}

/* The items are the rows of the first column of tiles, then those of the second, and so on. */
static void count_items(void *user, size_t first, size_t end, unsigned index) {
    const band_job *job = user;
    const pt_tile_layout *layout = &job->layout;
    worker_state *worker = open_worker(job->counters, index);
    for (size_t item = first; item < end; item++) {
        uint64_t column = item / job->rows, y = layout->top + item % job->rows;
        if (y >= layout->bottom)
            y += layout->height - layout->bottom;
        uint64_t source = pt_tile_reflect(y, layout->height);
        if (source < layout->top || source >= layout->bottom)
            continue;
        uint32_t tile = (uint32_t)(y / layout->tile_height * layout->columns + column);
        if (tile != worker->tile || worker->pending + layout->tile_width > UINT32_MAX)
            flush(job->counters, worker);
        worker->tile = tile;
        worker->pending += layout->tile_width;
        count_row(job, worker->banks, source, column * layout->tile_width,
                  (column + 1) * layout->tile_width);
    }
    /* Few bins are flushed faster here than from another core's cache at the end. */
    if (job->counters->banks == BANKS)
        flush(job->counters, worker);
}

void pt_counters_add(pt_counters *counters, const pt_band *band, const pt_band *mask) {
    const pt_histogram *histogram = counters->histogram;
    band_job job = {counters, band, mask, pt_histogram_layout(histogram, band), band->rows};
    job.rows += histogram->tiling.rows * job.layout.tile_height - job.layout.height;
    pt_parallel_ranges(pt_queue_context(histogram->tones.queue), job.rows * job.layout.columns,
                       4 * (size_t)job.layout.tile_width * band->format.channels, count_items,
                       &job);
}
