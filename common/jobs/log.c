#include "jobs/log.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "jobs/paths.h"

/* The standard stream that leads to this file, or -1. */
static int stream_for(const char *path) {
    struct stat file, stream;
    if (pt_path_is_standard(path))
        return STDOUT_FILENO;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (stat(path, &file) == 0 && fstat(descriptor, &stream) == 0 &&
            file.st_dev == stream.st_dev && file.st_ino == stream.st_ino)
            return descriptor;
    return -1;
}

FILE *pt_log_open(const char *path, bool resumes, pt_error **error) {
    if (!pt_path_make_parents(path, error))
        return NULL;
    /* Opening a stream's file anew would erase what it holds, and then write over the stream's
     * output. */
    int stream = stream_for(path);
    FILE *log = stream >= 0 ? fdopen(fcntl(stream, F_DUPFD_CLOEXEC, 0), "w")
                            : fopen(path, resumes || pt_path_is_descriptor(path) ? "ae" : "we");
    if (!log)
        pt_fail(error, PT_ERROR_IO, "%s: cannot create the log: %s", path, g_strerror(errno));
    return log;
}

void pt_log_write(FILE *log, const pt_log_entry *entry) {
    json_t *notes = entry->notes->len ? json_array() : NULL;
    for (size_t i = 0; i < entry->notes->len; i++)
        json_array_append_new(notes, pt_json_text(entry->notes->pdata[i]));
    g_autoptr(GString) line = g_string_new(NULL);
    pt_append_json(line,
                   json_pack("{so so ss sf so* so*}", "file", pt_json_text(entry->file), "output",
                             pt_json_text(entry->output), "status", entry->status, "seconds",
                             round(1e6 * entry->seconds) / 1e6, "error",
                             entry->error ? pt_json_text(entry->error) : NULL, "notes", notes));
    g_string_append_c(line, '\n');
    fputs(line->str, log);
    fflush(log);
}

bool pt_log_close(FILE *log, const char *path, pt_error **error) {
    bool whole = !ferror(log);
    whole &= fclose(log) == 0;
    return whole ||
           pt_fail(error, PT_ERROR_IO, "%s: cannot write the log; is the disk full?", path);
}
