#include "engine/host_mode.h"

#include "base/float_mode.h"

void pt_host_mode_resume(const pt_host_mode *host) {
    pt_float_mode_leave(&host->mode);
}

static bool pass_progress(void *user, double done) {
    pt_host_mode *host = user;
    pt_host_mode_resume(host);
    bool goes_on = host->observer.progress(host->observer.user, done);
    host->mode = pt_float_mode_enter();
    return goes_on;
}

static bool pass_table(void *user, const pt_table *table, pt_error **error) {
    pt_host_mode *host = user;
    pt_host_mode_resume(host);
    bool taken = host->observer.table(host->observer.user, table, error);
    host->mode = pt_float_mode_enter();
    return taken;
}

static void pass_note(void *user, uint64_t frame, const char *message) {
    pt_host_mode *host = user;
    pt_host_mode_resume(host);
    host->observer.note(host->observer.user, frame, message);
    host->mode = pt_float_mode_enter();
}

static void pass_timing(void *user, const pt_timing *timing) {
    pt_host_mode *host = user;
    pt_host_mode_resume(host);
    host->observer.timing(host->observer.user, timing);
    host->mode = pt_float_mode_enter();
}

static bool pass_document(void *user, const void *bytes, size_t size, pt_error **error) {
    pt_host_mode *host = user;
    pt_host_mode_resume(host);
    bool taken = host->observer.document(host->observer.user, bytes, size, error);
    host->mode = pt_float_mode_enter();
    return taken;
}

void pt_host_mode_suspend(pt_host_mode *host, pt_observer *observer) {
    *host = (pt_host_mode){pt_float_mode_enter(), *observer};
    *observer = (pt_observer){
        .size = sizeof *observer,
        .user = host,
        .progress = host->observer.progress ? pass_progress : NULL,
        .table = host->observer.table ? pass_table : NULL,
        .note = host->observer.note ? pass_note : NULL,
        .timing = host->observer.timing ? pass_timing : NULL,
        .document = host->observer.document ? pass_document : NULL,
    };
}
