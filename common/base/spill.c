#include <pixtally/host.h>

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os.h"

struct pt_spill {
    int descriptor;
};

static bool fail(pt_error **error, const char *action, int cause) {
    return pt_fail(error, PT_ERROR_IO,
                   "cannot %s a temporary file in %s: %s; set TMPDIR to a folder with room, or "
                   "raise {{memory}}",
                   action, g_get_tmp_dir(), g_strerror(cause));
}

static int open_nameless(pt_error **error) {
    int nameless = open(g_get_tmp_dir(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (nameless >= 0)
        return nameless;
    char *path = pt_print(error, "%s/pixtally-XXXXXX", g_get_tmp_dir());
    int descriptor = path ? mkostemp(path, O_CLOEXEC) : -1;
    if (descriptor >= 0)
        unlink(path);
    else
        fail(error, "create", errno);
    pt_free(path);
    return descriptor;
}

pt_spill *pt_spill_new(pt_error **error) {
    pt_spill *spill = pt_alloc(1, sizeof *spill, error);
    if (!spill)
        return NULL;
    spill->descriptor = open_nameless(error);
    if (spill->descriptor >= 0)
        return spill;
    pt_free(spill);
    return NULL;
}

bool pt_spill_write(pt_spill *spill, uint64_t offset, const void *data, size_t bytes,
                    pt_error **error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pwrite(spill->descriptor, (const char *)data + done, bytes - done,
                               (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return fail(error, "write", errno);
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

bool pt_spill_read(pt_spill *spill, uint64_t offset, void *data, size_t bytes, pt_error **error) {
    for (size_t done = 0; done < bytes;) {
        ssize_t count =
            pread(spill->descriptor, (char *)data + done, bytes - done, (off_t)(offset + done));
        if (count == 0 || (count < 0 && errno != EINTR))
            return fail(error, "read", count ? errno : EIO);
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

int pt_spill_descriptor(const pt_spill *spill) {
    return spill->descriptor;
}

void pt_spill_free(pt_spill **spill) {
    if (*spill)
        close((*spill)->descriptor);
    pt_free(*spill);
    *spill = NULL;
}
