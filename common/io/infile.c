#include "io/infile.h"

#include <pixtally/host.h>
#include <pixtally/store.h>

#include <pthread.h>
#include <string.h>

#include "base/os_input.h"
#include "base/sizes.h"
#include "io/tasks.h"

#define PIPE_STEP (64 * PT_KIB)
#define CACHE_BYTES (2 * PT_KIB)
#define TASK_BYTES (256 * PT_KIB)

struct pt_infile {
    pt_os_input input;
    const uint8_t *memory;
    uint64_t size; /* of a pipe: what has been kept */
    pthread_mutex_t lock;
    void *view;
    pt_context *context;
    pt_store *copy; /* of a file, for its view */
    /* For a file, as headers are read a few bytes at a time: */
    uint64_t cache_offset;
    size_t cached;
    uint8_t cache[CACHE_BYTES];
    /* For a pipe: */
    pt_store *kept;
    uint64_t position;
    bool keep, ended;
};

bool pt_fail_truncated(pt_error **error) {
    return pt_fail(error, PT_ERROR_DATA, "the file is truncated");
}

pt_infile *pt_infile_wrap(const void *data, size_t bytes, pt_error **error) {
    pt_infile *source = pt_alloc(1, sizeof *source, error);
    if (source) {
        *source = (pt_infile){.input.descriptor = -1, .memory = data, .size = bytes, .keep = true};
        pthread_mutex_init(&source->lock, NULL);
    }
    return source;
}

pt_infile *pt_infile_open(pt_context *context, const char *path, pt_error **error) {
    pt_infile *source = pt_infile_wrap(NULL, 0, error);
    if (source && pt_os_input_open(&source->input, path, error)) {
        source->context = context;
        source->size = source->input.size;
        if (!source->input.seekable)
            source->kept = pt_store_new(context, 0, error);
        if (source->input.seekable || source->kept)
            return source;
    }
    pt_infile_close(&source);
    return NULL;
}

void pt_infile_close(pt_infile **handle) {
    pt_infile *source = *handle;
    if (!source)
        return;
    if (source->view)
        pt_os_view_close(source->view, source->size);
    pt_os_input_close(&source->input);
    pt_store_free(&source->kept);
    pt_store_free(&source->copy);
    pthread_mutex_destroy(&source->lock);
    pt_free(source);
    *handle = NULL;
}

bool pt_infile_is_pipe(const pt_infile *source) {
    return source->kept != NULL;
}

void pt_infile_keep(pt_infile *source, bool keep) {
    source->keep = keep;
}

static bool take_from_pipe(pt_infile *source, void *data, size_t bytes, size_t *got,
                           pt_error **error) {
    *got = 0;
    bool done = source->ended || pt_os_input_read(&source->input, 0, data, bytes, got, error);
    source->position += *got;
    source->ended = *got < bytes;
    return done;
}

static bool advance_pipe(pt_infile *source, uint64_t end, pt_error **error) {
    uint8_t step[PIPE_STEP];
    while (source->position < end && !source->ended) {
        bool keep = source->keep && source->position == source->size;
        size_t got;
        if (!take_from_pipe(source, step, pt_min(sizeof step, end - source->position), &got,
                            error) ||
            (keep && !pt_store_write(source->kept, source->size, step, got, error)))
            return false;
        source->size += keep ? got : 0;
    }
    return true;
}

static size_t bytes_at_hand(const pt_infile *source, uint64_t offset, size_t bytes) {
    return offset < source->size ? pt_min(bytes, source->size - offset) : 0;
}

static bool read_pipe(pt_infile *source, uint64_t offset, uint8_t *data, size_t bytes, size_t *got,
                      pt_error **error) {
    if (!advance_pipe(source, source->keep ? pt_plus(offset, bytes) : offset, error))
        return false;
    size_t kept = *got = bytes_at_hand(source, offset, bytes);
    if (!pt_store_read(source->kept, offset, data, kept, error))
        return false;
    if (kept == bytes)
        return true;
    if (offset + kept < source->position)
        return pt_fail(error, PT_ERROR_ARGUMENT, "a pipe cannot be read twice");
    bool done = take_from_pipe(source, data + kept, bytes - kept, got, error);
    *got += kept;
    return done;
}

static bool read_cached(pt_infile *source, uint64_t offset, uint8_t *data, size_t bytes,
                        size_t *got, pt_error **error) {
    if (offset < source->cache_offset ||
        pt_plus(offset, bytes) > source->cache_offset + source->cached) {
        source->cache_offset = offset;
        if (!pt_os_input_read(&source->input, offset, source->cache, CACHE_BYTES, &source->cached,
                              error))
            return false;
    }
    size_t skip = offset - source->cache_offset;
    *got = pt_min(bytes, source->cached - skip);
    if (*got)
        memcpy(data, source->cache + skip, *got);
    return true;
}

bool pt_infile_size(pt_infile *source, uint64_t *size, pt_error **error) {
    pthread_mutex_lock(&source->lock);
    bool done = !source->kept || advance_pipe(source, UINT64_MAX, error);
    *size = source->size;
    pthread_mutex_unlock(&source->lock);
    return done;
}

bool pt_infile_read_some(pt_infile *source, uint64_t offset, void *data, size_t bytes, size_t *got,
                         pt_error **error) {
    if (source->input.seekable && bytes > CACHE_BYTES / 4)
        return pt_os_input_read(&source->input, offset, data, bytes, got, error);
    if (source->input.seekable || source->kept) {
        pthread_mutex_lock(&source->lock);
        bool done =
            (source->kept ? read_pipe : read_cached)(source, offset, data, bytes, got, error);
        pthread_mutex_unlock(&source->lock);
        return done;
    }
    *got = bytes_at_hand(source, offset, bytes);
    if (*got)
        memcpy(data, source->memory + offset, *got);
    return true;
}

bool pt_infile_read(pt_infile *source, uint64_t offset, void *data, size_t bytes,
                    pt_error **error) {
    size_t got = 0;
    return pt_infile_read_some(source, offset, data, bytes, &got, error) &&
           (got == bytes || pt_fail_truncated(error));
}

typedef struct row_job {
    pt_infile *source;
    uint64_t offset, rows, task_rows;
    size_t row_bytes, pitch;
    uint8_t *pixels;
} row_job;

static bool read_some_rows(void *user, size_t index, unsigned worker, pt_error **error) {
    (void)worker;
    const row_job *job = user;
    uint64_t top = index * job->task_rows, rows = pt_min(job->task_rows, job->rows - top);
    uint8_t *pixels = job->pixels + top * job->pitch;
    uint64_t offset = job->offset + top * job->row_bytes;
    if (job->pitch == job->row_bytes)
        return pt_infile_read(job->source, offset, pixels, rows * job->row_bytes, error);
    for (uint64_t y = 0; y < rows; y++)
        if (!pt_infile_read(job->source, offset + y * job->row_bytes, pixels + y * job->pitch,
                            job->row_bytes, error))
            return false;
    return true;
}

bool pt_infile_read_rows(pt_infile *source, pt_context *context, uint64_t offset, size_t row_bytes,
                         uint64_t rows, uint8_t *pixels, size_t pitch, pt_error **error) {
    uint64_t task_rows = source->kept ? pt_max(rows, 1) : pt_divide_up(TASK_BYTES, row_bytes);
    row_job job = {source, offset, rows, task_rows, row_bytes, pitch, pixels};
    return pt_run_tasks(context, pt_divide_up(rows, task_rows), read_some_rows, &job, error);
}

static pt_store *copy_file(const pt_infile *source) {
    uint8_t step[PIPE_STEP];
    pt_store *copy = pt_store_new(source->context, source->size, NULL);
    for (uint64_t at = 0; copy && at < source->size; at += sizeof step) {
        size_t bytes = bytes_at_hand(source, at, sizeof step), got;
        if (!pt_os_input_read(&source->input, at, step, bytes, &got, NULL) || got < bytes ||
            !pt_store_write(copy, at, step, bytes, NULL))
            pt_store_free(&copy);
    }
    return copy;
}

/* A view of the file itself would show another program's changes, and raise a signal if that
 * truncated it. */
const uint8_t *pt_infile_view(pt_infile *source) {
    if (source->memory)
        return source->memory;
    pthread_mutex_lock(&source->lock);
    if (source->input.seekable && !source->copy)
        source->copy = copy_file(source);
    const pt_store *store = source->kept ? source->kept : source->copy;
    const uint8_t *memory = store ? pt_store_memory(store) : NULL;
    if (store && !memory && !source->view)
        source->view = pt_os_view(pt_store_descriptor(store), source->size);
    const uint8_t *view = memory ? memory : source->view;
    pthread_mutex_unlock(&source->lock);
    return view;
}

void pt_infile_trim_view(pt_infile *source) {
    pthread_mutex_lock(&source->lock);
    if (source->view)
        pt_os_view_trim(source->view, source->size);
    pthread_mutex_unlock(&source->lock);
}
