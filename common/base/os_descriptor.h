/* What reading and writing through file descriptors have in common. */
#ifndef PT_BASE_OS_DESCRIPTOR_H
#define PT_BASE_OS_DESCRIPTOR_H

#include <pixtally/error.h>

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <poll.h>
#include <stdio.h>

#include "base/sizes.h"

/* `cause` is an errno. Always returns false. */
static inline bool pt_os_fail(pt_error **error, const char *action, int cause) {
    return pt_fail(error, PT_ERROR_IO, "cannot %s: %s", action, g_strerror(cause));
}

/* After a failed read or write. An inherited descriptor may be non-blocking, so this waits for it.
 */
static inline bool pt_os_should_retry(int descriptor, short events) {
    if (errno != EAGAIN)
        return errno == EINTR;
    poll(&(struct pollfd){.fd = descriptor, .events = events}, 1, -1);
    return true;
}

/* Does nothing to a descriptor that is no pipe. */
static inline void pt_os_widen_pipe(int descriptor) {
    fcntl(descriptor, F_SETPIPE_SZ, (int)PT_MIB);
}

/* Returns `path`. */
static inline const char *pt_os_descriptor_path(int descriptor, char path[32]) {
    snprintf(path, 32, "/proc/self/fd/%d", descriptor);
    return path;
}

#endif
