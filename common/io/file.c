#include "io/file.h"

#include <pixtally/host.h>
#include <pixtally/store.h>

#include <string.h>

#include "base/error.h"
#include "base/os_output.h"
#include "base/sizes.h"

#define BUFFER_BYTES (64 * PT_KIB)

struct pt_file {
    char *name;
    pt_os_output *output;
    pt_store *held; /* what a pipe will get on commit */
    uint64_t flushed;
    size_t buffered;
    bool failed, committed;
    uint8_t *buffer;
};

const char *pt_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard output" : path;
}

pt_file *pt_file_create(const char *path, pt_error **error) {
    pt_file *file = pt_alloc_zeroed(1, sizeof *file, error);
    if (file) {
        file->name = pt_print(error, "%s", pt_file_name(path));
        file->buffer = pt_alloc(BUFFER_BYTES, 1, error);
        if (file->name && file->buffer)
            file->output = pt_os_output_create(path, error);
        if (file->output)
            return file;
    }
    pt_error_name_file(error, pt_file_name(path));
    pt_file_close(&file);
    return NULL;
}

static bool check_usable(const pt_file *file, pt_error **error) {
    if (file->failed)
        return pt_fail(error, PT_ERROR_IO, "an earlier write failed");
    return !file->committed || pt_fail(error, PT_ERROR_ARGUMENT, "the file is already complete");
}

static bool put(pt_file *file, uint64_t offset, const void *data, size_t bytes, pt_error **error) {
    if (!(file->held ? pt_store_write(file->held, offset, data, bytes, error)
                     : pt_os_output_write(file->output, offset, data, bytes, error)))
        file->failed = true;
    file->flushed = pt_max(file->flushed, offset + bytes);
    return !file->failed;
}

static bool flush(pt_file *file, pt_error **error) {
    size_t bytes = file->buffered;
    file->buffered = 0;
    return put(file, file->flushed, file->buffer, bytes, error);
}

bool pt_file_append(pt_file *file, const void *data, size_t bytes, pt_error **error) {
    if (!check_usable(file, error))
        return false;
    if (bytes > BUFFER_BYTES - file->buffered && !flush(file, error))
        return false;
    if (bytes >= BUFFER_BYTES)
        return flush(file, error) && put(file, file->flushed, data, bytes, error);
    if (bytes)
        memcpy(file->buffer + file->buffered, data, bytes);
    file->buffered += bytes;
    return true;
}

bool pt_file_append_rows(pt_file *file, const uint8_t *pixels, size_t pitch, size_t row_bytes,
                         uint64_t rows, pt_error **error) {
    if (pitch == row_bytes)
        return pt_file_append(file, pixels, rows * row_bytes, error);
    for (uint64_t y = 0; y < rows; y++)
        if (!pt_file_append(file, pixels + y * pitch, row_bytes, error))
            return false;
    return true;
}

uint64_t pt_file_size(const pt_file *file) {
    return file->flushed + file->buffered;
}

bool pt_file_take_time(pt_file *file, const char *path, pt_error **error) {
    return pt_os_output_take_time(file->output, path, error);
}

bool pt_file_allow_patches(pt_file *file, pt_context *context, pt_error **error) {
    if (pt_os_output_seekable(file->output))
        return true;
    file->held = pt_store_new(context, 0, error);
    return file->held != NULL;
}

bool pt_file_patch(pt_file *file, uint64_t offset, const void *data, size_t bytes,
                   pt_error **error) {
    return flush(file, error) && put(file, offset, data, bytes, error);
}

bool pt_file_write(pt_file *file, const void *data, size_t bytes, pt_error **error) {
    return pt_file_append(file, data, bytes, error) || pt_error_name_file(error, file->name);
}

static bool send_held(pt_file *file, pt_error **error) {
    for (uint64_t at = 0; file->held && at < file->flushed; at += BUFFER_BYTES) {
        size_t bytes = pt_min(BUFFER_BYTES, file->flushed - at);
        if (!pt_store_read(file->held, at, file->buffer, bytes, error) ||
            !pt_os_output_write(file->output, at, file->buffer, bytes, error))
            return false;
    }
    return true;
}

bool pt_file_commit(pt_file *file, pt_error **error) {
    bool done = check_usable(file, error) && flush(file, error) && send_held(file, error) &&
                pt_os_output_commit(file->output, error);
    file->committed = true;
    return done || pt_error_name_file(error, file->name);
}

void pt_file_close(pt_file **handle) {
    pt_file *file = *handle;
    if (!file)
        return;
    pt_os_output_close(&file->output);
    pt_store_free(&file->held);
    pt_free(file->buffer);
    pt_free(file->name);
    pt_free(file);
    *handle = NULL;
}

void pt_files_abandon(void) {
    pt_os_outputs_abandon();
}
