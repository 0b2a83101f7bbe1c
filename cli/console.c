#include "console.h"

#include <glib.h>
#include <pixtally/files.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os.h"
#include "escape.h"

#define REDRAW_SECONDS 0.1
#define LONG_FILE_SECONDS 0.5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cli_level shown = CLI_NOTE;
static struct {
    size_t files; /* 0 while there is nothing to draw */
    size_t skipped;
    double start, due;
    int width; /* of the line on the screen */
} meter;

void cli_console_show(cli_level most) {
    shown = most;
}

bool cli_console_shows(cli_level level) {
    return level <= shown;
}

static void erase_meter(void) {
    if (meter.width)
        fprintf(stderr, "\r%*s\r", meter.width, "");
    meter.width = 0;
}

void cli_say(cli_level level, const char *format, ...) {
    if (!cli_console_shows(level))
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GString) line = g_string_new("pixtally: ");
    cli_append_printable(line, message);
    g_string_append_c(line, '\n');
    pthread_mutex_lock(&lock);
    erase_meter();
    fputs(line->str, stderr);
    pthread_mutex_unlock(&lock);
}

bool cli_write(const char *path, const void *data, size_t bytes, pt_error **error) {
    pt_file *file = pt_file_create(path ? path : "-", error);
    bool written = file && pt_file_write(file, data, bytes, error) && pt_file_commit(file, error);
    pt_file_close(&file);
    return written;
}

void cli_progress_begin(size_t files) {
    meter.files = cli_console_shows(CLI_NOTE) && isatty(STDERR_FILENO) ? files : 0;
    meter.start = pt_os_seconds();
    meter.due = meter.start + (files == 1 ? LONG_FILE_SECONDS : 0);
}

static void draw_meter(double done, double seconds) {
    double rate = (done - (double)meter.skipped) / seconds;
    unsigned left = (unsigned)MIN(((double)meter.files - done) / rate + 0.5, UINT32_MAX);
    g_autoptr(GString) line = g_string_new(NULL);
    if (meter.files > 1)
        g_string_printf(line, "%.0f/%zu files, %.1f files/s, ", done, meter.files, rate);
    else
        g_string_printf(line, "%.0f%%, ", 100 * done);
    if (left >= 3600)
        g_string_append_printf(line, "%u:%02u:%02u left", left / 3600, left / 60 % 60, left % 60);
    else
        g_string_append_printf(line, "%u:%02u left", left / 60, left % 60);
    meter.width = MAX(meter.width, (int)line->len);
    fprintf(stderr, "\r%-*s", meter.width, line->str);
}

void cli_progress(double done) {
    if (!meter.files)
        return;
    pthread_mutex_lock(&lock);
    double now = pt_os_seconds();
    if (now > meter.due && done > (double)meter.skipped) {
        draw_meter(done, now - meter.start);
        meter.due = now + REDRAW_SECONDS;
    }
    pthread_mutex_unlock(&lock);
}

void cli_progress_skip(void) {
    pthread_mutex_lock(&lock);
    meter.skipped++;
    pthread_mutex_unlock(&lock);
}

void cli_progress_end(void) {
    erase_meter();
    meter.files = 0;
}
