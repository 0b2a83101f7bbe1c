#include "jobs/reporter.h"

#include "base/adopt.h"

void pt_reporter_init(pt_reporter *reporter, const pt_job_observer *observer) {
    *reporter = (pt_reporter){0};
    pt_adopt(&reporter->observer, sizeof reporter->observer, observer);
    pthread_mutex_init(&reporter->lock, NULL);
}

void pt_reporter_destroy(pt_reporter *reporter) {
    pthread_mutex_destroy(&reporter->lock);
}

void pt_report(pt_reporter *reporter, pt_report_level level, const char *format, ...) {
    const pt_job_observer *observer = &reporter->observer;
    if (!observer->report || (level == PT_REPORT_DETAIL && !observer->details))
        return;
    va_list values;
    va_start(values, format);
    pt_error *message = NULL;
    pt_fail_with_list(&message, PT_OK, format, values);
    va_end(values);
    pthread_mutex_lock(&reporter->lock);
    observer->report(observer->user, level, pt_error_message(message));
    pthread_mutex_unlock(&reporter->lock);
    pt_error_free(&message);
}

void pt_report_other_files(pt_reporter *reporter, size_t count) {
    if (count)
        pt_report(reporter, PT_REPORT_NOTE, "passed over %zu %s", count,
                  count == 1 ? "file that is not an image" : "files that are not images");
}

static bool advance(pt_reporter *reporter, size_t ended, size_t skipped, double share) {
    const pt_job_observer *observer = &reporter->observer;
    pthread_mutex_lock(&reporter->lock);
    reporter->ended += ended;
    reporter->skipped += skipped;
    if (observer->progress && !reporter->cancelled &&
        !observer->progress(observer->user, (double)reporter->ended + share, reporter->skipped,
                            reporter->total))
        reporter->cancelled = true;
    pthread_mutex_unlock(&reporter->lock);
    return !reporter->cancelled;
}

void pt_progress_begin(pt_reporter *reporter, size_t total) {
    reporter->total = total;
    advance(reporter, 0, 0, 0);
}

/* Among several files, the shares of those under way would make it go back and forth. */
bool pt_progress_within(pt_reporter *reporter, double share) {
    return reporter->total == 1 ? advance(reporter, 0, 0, share) : !reporter->cancelled;
}

void pt_progress_file_ended(pt_reporter *reporter, bool skipped) {
    advance(reporter, 1, skipped, 0);
}
