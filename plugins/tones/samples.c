#include "tones/samples.h"

#include <pixtally/host.h>
#include <pthread.h>

#include "primitives/tones/tones.h"

typedef struct samples_job {
    const pt_conversion *rule;
    const pt_band *band;
    pt_rows image, mask;
    const pt_histogram_options *options;
    uint64_t *counts;
    double *ends;
    pthread_mutex_t lock; /* of the ends */
} samples_job;

pt_rows pt_rows_open(pt_queue *queue, const pt_band *band, bool reads) {
    if (!band || pt_queue_failed(queue))
        return (pt_rows){0};
    if (!pt_queue_device(queue))
        return (pt_rows){pt_band_row(band, band->top), band->pitch, false};
    size_t pitch = pt_format_row_bytes(&band->format);
    pt_rows rows = {pt_alloc(band->rows, pitch, pt_queue_error(queue)), pitch, true};
    if (reads)
        pt_band_read(queue, band, rows.pixels, pitch);
    return rows;
}

void pt_rows_store(pt_queue *queue, const pt_rows *rows, const pt_band *band) {
    if (rows->is_copy)
        pt_band_write(queue, band, rows->pixels, rows->pitch);
}

void pt_rows_close(pt_rows *rows) {
    if (rows->is_copy)
        pt_free(rows->pixels);
    *rows = (pt_rows){0};
}

/* NaN if it is not valid. Alpha is valid where any colour is. */
static inline double valid_sample(const samples_job *job, size_t x, size_t y, uint32_t channel) {
    const pt_conversion *rule = job->rule;
    const uint8_t *row = pt_rows_at(&job->image, y), *mask = pt_rows_at(&job->mask, y);
    bool is_alpha = channel == rule->colors;
    for (uint32_t c = is_alpha ? 0 : channel; c <= channel && c < rule->colors; c++)
        if (pt_sample_is_valid(rule, row, mask, x, c))
            return pt_sample_load(row, rule->from, x * job->band->format.channels + channel);
    return NAN;
}

static void for_each_channel(pt_queue *queue, samples_job *job, const pt_band *mask,
                             uint32_t channels, pt_task task) {
    job->image = pt_rows_open(queue, job->band, true);
    job->mask = pt_rows_open(queue, mask, true);
    if (!pt_queue_failed(queue))
        pt_parallel_for(pt_queue_context(queue), channels, task, job);
    pt_rows_close(&job->mask);
    pt_rows_close(&job->image);
}

static void extend_by_channel(void *user, size_t channel, unsigned worker) {
    (void)worker;
    samples_job *job = user;
    double least = INFINITY, greatest = -INFINITY;
    for (size_t y = 0; y < job->band->rows; y++)
        for (size_t x = 0; x < job->band->format.width; x++) {
            double sample = valid_sample(job, x, y, (uint32_t)channel) + 0.0;
            least = isfinite(sample) && sample < least ? sample : least;
            greatest = isfinite(sample) && sample > greatest ? sample : greatest;
        }
    pthread_mutex_lock(&job->lock);
    job->ends[0] = fmin(job->ends[0], least);
    job->ends[1] = fmax(job->ends[1], greatest);
    pthread_mutex_unlock(&job->lock);
}

void pt_samples_extend(pt_queue *queue, const pt_conversion *rule, uint32_t channels,
                       const pt_band *band, const pt_band *mask, double ends[2]) {
    samples_job job = {rule, band, .ends = ends, .lock = PTHREAD_MUTEX_INITIALIZER};
    for_each_channel(queue, &job, mask, channels, extend_by_channel);
}

static void count_channel(void *user, size_t channel, unsigned worker) {
    (void)worker;
    const samples_job *job = user;
    const pt_histogram_options *options = job->options;
    uint64_t *counts = job->counts + channel * options->bins;
    for (size_t y = 0; y < job->band->rows; y++)
        for (size_t x = 0; x < job->band->format.width; x++) {
            double sample = valid_sample(job, x, y, (uint32_t)channel);
            if (!(sample >= options->low && sample <= options->high))
                continue;
            double share = (sample - options->low) / (options->high - options->low);
            uint32_t bin = share < 1 ? (uint32_t)(share * options->bins) : options->bins - 1;
            while (bin > 0 && (bin == options->bins || sample < pt_tones_edge(options, bin)))
                bin--;
            while (bin + 1 < options->bins && sample >= pt_tones_edge(options, bin + 1))
                bin++;
            counts[bin]++;
        }
}

void pt_samples_count(pt_queue *queue, const pt_conversion *rule,
                      const pt_histogram_options *options, const pt_band *band, const pt_band *mask,
                      uint64_t *counts) {
    samples_job job = {rule, band, .options = options, .counts = counts};
    for_each_channel(queue, &job, mask, band->format.channels, count_channel);
}
