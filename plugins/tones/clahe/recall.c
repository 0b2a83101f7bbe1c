#include "tones/clahe/recall.h"

#include <pthread.h>

#include "base/sizes.h"

#define MOST_KEPT_BYTES (16 * PT_MIB)

/* All that a result depends on. Its members have one size, so it has no padding. */
typedef struct key {
    uint64_t revision, width, height, type, channels, planes, has_nodata, nodata, white;
    uint64_t columns, rows, bins, low, high; /* for counts */
} key;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
    key key;
    double origin, least, greatest, low, high, black, bright;
} levels;

static struct {
    key key;
    void *bytes;
} counts;

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static key key_of_levels(const pt_step *step, const pt_survey *survey) {
    const pt_format *input = pt_step_input(step);
    const pt_conversion *conversion = &survey->parts.conversion;
    return (key){
        .revision = pt_step_input_revision(step),
        .width = input->width,
        .height = input->height,
        .type = input->type,
        .channels = input->channels,
        .planes = survey->options.planes,
        .has_nodata = conversion->has_nodata,
        .nodata = bits_of(conversion->nodata),
        .white = bits_of(conversion->white),
    };
}

static key key_of_counts(const pt_step *step, const pt_survey *survey) {
    const pt_tiling *tiling = &survey->curves->histogram->tiling;
    key made = key_of_levels(step, survey);
    made.columns = tiling->columns;
    made.rows = tiling->rows;
    made.bins = survey->options.bins;
    made.low = bits_of(survey->options.low);
    made.high = bits_of(survey->options.high);
    return made;
}

static bool matches(key wanted, const key *kept) {
    return wanted.revision && memcmp(&wanted, kept, sizeof wanted) == 0;
}

void pt_clahe_keep_levels(const pt_step *step, const pt_survey *survey) {
    if (!pt_step_input_revision(step) || pt_queue_failed(survey->queue))
        return;
    pthread_mutex_lock(&lock);
    levels.key = key_of_levels(step, survey);
    levels.origin = survey->parts.origin;
    levels.least = survey->least;
    levels.greatest = survey->greatest;
    levels.low = survey->options.low;
    levels.high = survey->options.high;
    levels.black = survey->target.black;
    levels.bright = survey->target.bright;
    pthread_mutex_unlock(&lock);
}

bool pt_clahe_recall_levels(const pt_step *step, pt_survey *survey) {
    pthread_mutex_lock(&lock);
    bool known = matches(key_of_levels(step, survey), &levels.key);
    if (known) {
        survey->seeks_origin = false;
        survey->parts.origin = levels.origin;
        survey->least = levels.least;
        survey->greatest = levels.greatest;
        survey->options.low = levels.low;
        survey->options.high = levels.high;
        survey->target.black = levels.black;
        survey->target.bright = levels.bright;
    }
    pthread_mutex_unlock(&lock);
    return known;
}

static size_t bytes_of(const pt_histogram *tiles) {
    return sizeof(uint64_t) * tiles->tiling.columns * tiles->tiling.rows *
           pt_histogram_planes(tiles) * pt_histogram_bins(tiles);
}

/* NULL if they are not to be kept. */
static pt_buffer *counts_of(const pt_step *step, const pt_survey *survey) {
    if (!pt_step_input_revision(step) || survey->parts.count > 1 || pt_queue_failed(survey->queue))
        return NULL;
    pt_histogram *tiles = survey->curves->histogram;
    return tiles && bytes_of(tiles) <= MOST_KEPT_BYTES ? pt_histogram_counts(tiles) : NULL;
}

void pt_clahe_keep_counts(const pt_step *step, const pt_survey *survey) {
    pt_buffer *buffer = counts_of(step, survey);
    if (!buffer)
        return;
    size_t size = bytes_of(survey->curves->histogram);
    void *bytes = pt_alloc(size, 1, pt_step_error(step));
    if (!pt_buffer_read(survey->queue, buffer, 0, bytes, size)) {
        pt_free(bytes);
        return;
    }
    pthread_mutex_lock(&lock);
    pt_free(counts.bytes);
    counts.key = key_of_counts(step, survey);
    counts.bytes = bytes;
    pthread_mutex_unlock(&lock);
}

bool pt_clahe_recall_counts(const pt_step *step, pt_survey *survey) {
    pt_buffer *buffer = counts_of(step, survey);
    if (!buffer)
        return false;
    pthread_mutex_lock(&lock);
    bool known = matches(key_of_counts(step, survey), &counts.key);
    if (known)
        pt_buffer_write(survey->queue, buffer, 0, counts.bytes,
                        bytes_of(survey->curves->histogram));
    pthread_mutex_unlock(&lock);
    if (known)
        pt_context_log(pt_queue_context(survey->queue), PT_LOG_DETAIL,
                       "clahe: same picture and tiles as before, so the same counts");
    return known;
}
