#include "redact/recall.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/sizes.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool remembers;
static pt_digest last_key;
static pt_boxes last_boxes;
static atomic_uint_least64_t searches;

static pt_digest digest_rows(pt_digest key, const uint8_t *rows, size_t pitch,
                             const pt_band *band) {
    for (uint64_t y = 0; y < band->rows; y++)
        key = pt_digest_of(key, rows + y * pitch, band->format.width);
    return key;
}

static pt_digest find_key(pt_step *step, const pt_band *luma) {
    pt_queue *queue = pt_step_queue(step);
    const pt_detector *detector = pt_filter_prepared(pt_step_filter(step));
    pt_search search = pt_finder_search(pt_step_filter(step));
    const double settings[] = {search.scale_factor, search.min_neighbors, search.min_size[0],
                               search.min_size[1],  search.max_size[0],   search.max_size[1]};
    pt_digest key = pt_digest_of(detector->digest, settings, sizeof settings);
    if (!pt_queue_device(queue))
        return digest_rows(key, pt_band_row(luma, 0), luma->pitch, luma);

    uint64_t rows = pt_clamp(8 * PT_MIB / luma->pitch, 1, luma->rows);
    uint8_t *pixels = pt_alloc(rows, luma->pitch, pt_step_error(step));
    for (uint64_t top = 0; pixels && top < luma->rows; top += rows) {
        pt_band part = pt_band_slice(luma, top, pt_min(rows, luma->rows - top));
        if (pt_band_read(queue, &part, pixels, luma->pitch))
            key = digest_rows(key, pixels, luma->pitch, &part);
    }
    pt_free(pixels);
    return key;
}

pt_boxes pt_recall_or_search(pt_step *step, const pt_band *luma) {
    pt_boxes boxes = {0};
    pt_error **error = pt_step_error(step);
    pt_digest key = find_key(step, luma);
    if (*error)
        return boxes;
    pthread_mutex_lock(&lock);
    bool known = remembers && pt_digest_equal(key, last_key);
    if (known)
        pt_boxes_append(&boxes, last_boxes.at, last_boxes.count, error);
    pthread_mutex_unlock(&lock);
    if (known) {
        pt_context_log(pt_queue_context(pt_step_queue(step)), PT_LOG_DETAIL,
                       "redact: same picture and search as before, so the same boxes");
        return boxes;
    }

    searches++;
    boxes = pt_finder_run(step, luma);
    if (*error)
        return boxes;
    pthread_mutex_lock(&lock);
    pt_boxes_free(&last_boxes);
    remembers = pt_boxes_append(&last_boxes, boxes.at, boxes.count, error);
    last_key = key;
    pthread_mutex_unlock(&lock);
    return boxes;
}

uint64_t pt_recall_searches(void) {
    return searches;
}
