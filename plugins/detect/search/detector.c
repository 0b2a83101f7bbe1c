#include <pixtally/host.h>
#include <pthread.h>
#include <stdatomic.h>

#include "detect/search/detect.h"

typedef struct shared_detector {
    pt_detector detector;
    atomic_uint users;
} shared_detector;

/* An image editor builds a new chain each time that a slider moves, and `faces` has several models.
 */
enum { KEPT = 4 };
static pthread_mutex_t kept_lock = PTHREAD_MUTEX_INITIALIZER;
static shared_detector *kept[KEPT];
static unsigned oldest;

void pt_detector_release(const pt_detector *detector) {
    shared_detector *shared = (shared_detector *)detector;
    if (!shared || --shared->users)
        return;
    pt_model_free(&shared->detector.model);
    pt_host_tables_free(&shared->detector.host);
    pt_free(shared->detector.device.data);
    pt_free(shared);
}

const pt_detector *pt_detector_open(const char *bytes, size_t size, pt_error **error) {
    pt_digest digest = pt_digest_of((pt_digest){0}, bytes, size);
    pthread_mutex_lock(&kept_lock);
    shared_detector *shared = NULL;
    for (unsigned i = 0; i < KEPT; i++)
        if (kept[i] && pt_digest_equal(kept[i]->detector.digest, digest))
            shared = kept[i];
    if (shared)
        shared->users++;
    pthread_mutex_unlock(&kept_lock);
    if (shared)
        return &shared->detector;

    shared = pt_alloc_zeroed(1, sizeof *shared, error);
    if (!shared)
        return NULL;
    pt_detector *detector = &shared->detector;
    detector->digest = digest;
    shared->users = 1;
    if (!pt_model_parse(&detector->model, bytes, size, error) ||
        !pt_host_tables_make(&detector->host, &detector->model, error) ||
        !pt_device_tables_make(&detector->device, &detector->model, error)) {
        pt_detector_release(detector);
        return NULL;
    }
    shared->users++;
    pthread_mutex_lock(&kept_lock);
    shared_detector *replaced = kept[oldest];
    kept[oldest] = shared;
    oldest = (oldest + 1) % KEPT;
    pthread_mutex_unlock(&kept_lock);
    pt_detector_release((pt_detector *)replaced);
    return detector;
}
