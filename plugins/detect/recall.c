#include "detect/recall.h"

#include <pthread.h>

#include "base/sizes.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool remembers;
static pt_digest last_key;
static pt_boxes last_boxes;

typedef struct digest_job {
    const uint8_t *pixels;
    size_t pitch, width;
    pt_digest *digests; /* one a row */
} digest_job;

static void digest_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const digest_job *job = user;
    for (size_t y = first; y < end; y++)
        job->digests[y] = pt_digest_of((pt_digest){0}, job->pixels + y * job->pitch, job->width);
}

static pt_digest digest_luma(pt_queue *queue, pt_digest key, const pt_band *luma) {
    bool on_device = pt_queue_device(queue);
    uint64_t rows = pt_clamp(8 * PT_MIB / luma->pitch, 1, luma->rows);
    uint8_t *copy = on_device ? pt_alloc(rows, luma->pitch, pt_queue_error(queue)) : NULL;
    pt_digest *digests = pt_alloc(rows, sizeof *digests, pt_queue_error(queue));
    for (uint64_t top = 0; top < luma->rows && !pt_queue_failed(queue); top += rows) {
        pt_band part = pt_band_slice(luma, top, pt_min(rows, luma->rows - top));
        if (on_device && !pt_band_read(queue, &part, copy, luma->pitch))
            break;
        digest_job job = {on_device ? copy : pt_band_row(luma, top), luma->pitch,
                          luma->format.width, digests};
        pt_parallel_ranges(pt_queue_context(queue), part.rows, 4 * job.width, digest_rows, &job);
        key = pt_digest_of(key, digests, part.rows * sizeof *digests);
    }
    pt_free(digests);
    pt_free(copy);
    return key;
}

static pt_digest find_key(const pt_finding *finding, pt_step *step) {
    pt_search search = pt_finder_search(pt_step_filter(step));
    const double settings[] = {search.scale_factor, search.min_neighbors, search.min_size[0],
                               search.min_size[1],  search.max_size[0],   search.max_size[1]};
    pt_digest key = pt_digest_of(pt_finder_digest(finding->finder), settings, sizeof settings);
    return digest_luma(pt_step_queue(step), key, &finding->luma);
}

pt_boxes pt_recall_or_search(const pt_finding *finding, pt_step *step) {
    pt_boxes boxes = {0};
    pt_error **error = pt_step_error(step);
    pt_digest key = find_key(finding, step);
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

    boxes = pt_finding_search(finding, step);
    if (*error)
        return boxes;
    pthread_mutex_lock(&lock);
    pt_boxes_free(&last_boxes);
    remembers = pt_boxes_append(&last_boxes, boxes.at, boxes.count, error);
    last_key = key;
    pthread_mutex_unlock(&lock);
    return boxes;
}
