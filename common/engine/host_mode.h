/* A run computes in the default floating-point mode, and so do its input and output, which are
 * codecs. Its observer belongs to the host, and is called in the host's own mode. */
#ifndef PT_ENGINE_HOST_MODE_H
#define PT_ENGINE_HOST_MODE_H

#include <pixtally/stream.h>

#include <fenv.h>

typedef struct pt_host_mode {
    femode_t mode;
    pt_observer observer;
} pt_host_mode;

/* Sets the default mode, and makes `observer` call through `host`, which must outlive its use. */
void pt_host_mode_suspend(pt_host_mode *host, pt_observer *observer);
void pt_host_mode_resume(const pt_host_mode *host);

#endif
