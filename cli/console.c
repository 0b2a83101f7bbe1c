#include "console.h"

#include <glib.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/os.h"
#include "signals.h"

#define REDRAW_SECONDS 0.1
#define LONG_FILE_SECONDS 0.5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static cli_level shown = CLI_NOTE;
static struct {
    double start, due;
    int width; /* of the line on the screen */
} meter;

void cli_console_show(cli_level most) {
    shown = most;
}

static void erase_meter(void) {
    if (meter.width)
        fprintf(stderr, "\r%*s\r", meter.width, "");
    meter.width = 0;
}

void cli_say(cli_level level, const char *format, ...) {
    if (level > shown)
        return;
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autoptr(GString) line = g_string_new("pixtally: ");
    pt_append_printable(line, message);
    g_string_append_c(line, '\n');
    pthread_mutex_lock(&lock);
    erase_meter();
    fputs(line->str, stderr);
    pthread_mutex_unlock(&lock);
}

static void draw_meter(double done, size_t skipped, size_t files, double seconds) {
    double rate = (done - (double)skipped) / seconds;
    unsigned left = (unsigned)MIN(((double)files - done) / rate + 0.5, UINT32_MAX);
    g_autoptr(GString) line = g_string_new(NULL);
    if (files > 1)
        g_string_printf(line, "%.0f/%zu files, %.1f files/s, ", done, files, rate);
    else
        g_string_printf(line, "%.0f%%, ", 100 * done);
    if (left >= 3600)
        g_string_append_printf(line, "%u:%02u:%02u left", left / 3600, left / 60 % 60, left % 60);
    else
        g_string_append_printf(line, "%u:%02u left", left / 60, left % 60);
    meter.width = MAX(meter.width, (int)line->len);
    fprintf(stderr, "\r%-*s", meter.width, line->str);
}

static bool show_progress(void *user, double done, size_t skipped, size_t files) {
    (void)user;
    pthread_mutex_lock(&lock);
    double now = pt_os_seconds();
    if (meter.start == 0) {
        meter.start = now;
        meter.due = now + (files == 1 ? LONG_FILE_SECONDS : 0);
    }
    if (done >= (double)files) {
        erase_meter();
    } else if (now > meter.due && done > (double)skipped) {
        draw_meter(done, skipped, files, now - meter.start);
        meter.due = now + REDRAW_SECONDS;
    }
    pthread_mutex_unlock(&lock);
    return true;
}

static void show_report(void *user, pt_report_level level, const char *message) {
    (void)user;
    cli_say(level == PT_REPORT_FAILURE ? CLI_ERROR
            : level == PT_REPORT_NOTE  ? CLI_NOTE
                                       : CLI_DETAIL,
            "%s", message);
}

static void finish(void *user) {
    (void)user;
    cli_stop_heeding_signals();
}

pt_job_observer cli_job_observer(void) {
    return (pt_job_observer){
        .size = sizeof(pt_job_observer),
        .progress = shown >= CLI_NOTE && isatty(STDERR_FILENO) ? show_progress : NULL,
        .report = show_report,
        .details = shown >= CLI_DETAIL,
        .finishing = finish,
    };
}
