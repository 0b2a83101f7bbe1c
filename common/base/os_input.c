#include "base/os_input.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/os_descriptor.h"

bool pt_os_input_open(pt_os_input *input, const char *path, pt_error **error) {
    int descriptor = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3)
                                            : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    *input = (pt_os_input){.descriptor = descriptor};
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return pt_os_fail(error, "open", errno);
    if (S_ISDIR(status.st_mode))
        return pt_os_fail(error, "open", EISDIR);
    off_t start = S_ISREG(status.st_mode) ? lseek(descriptor, 0, SEEK_CUR) : -1;
    if (start >= 0 && start < status.st_size)
        *input = (pt_os_input){descriptor, true, start, status.st_size - start, status};
    else
        pt_os_widen_pipe(descriptor);
    return true;
}

static bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

/* Another link may have been made meanwhile, so the count of links does not tell. */
static bool has_lost_its_name(int descriptor) {
    char path[32];
    g_autofree char *name = g_file_read_link(pt_os_descriptor_path(descriptor, path), NULL);
    return name && g_str_has_suffix(name, " (deleted)");
}

/* A writer can put the modification time back, but not the change time. That also moves with the
 * links and permissions, as when another file takes this one's name, which does no harm. */
static bool check_unchanged(const pt_os_input *input, pt_error **error) {
    const struct stat *then = &input->opened;
    struct stat now;
    if (fstat(input->descriptor, &now) != 0)
        return pt_os_fail(error, "read", errno);
    bool explained = now.st_nlink != then->st_nlink || now.st_mode != then->st_mode ||
                     now.st_uid != then->st_uid || now.st_gid != then->st_gid;
    return (now.st_size == then->st_size && same_time(now.st_mtim, then->st_mtim) &&
            (explained || same_time(now.st_ctim, then->st_ctim) ||
             has_lost_its_name(input->descriptor))) ||
           pt_fail(error, PT_ERROR_IO, "the file changed while it was being read");
}

bool pt_os_input_read(const pt_os_input *input, uint64_t offset, void *data, size_t bytes,
                      size_t *got, pt_error **error) {
    if (input->seekable)
        bytes = offset < input->size ? pt_min(bytes, input->size - offset) : 0;
    for (*got = 0; *got < bytes;) {
        char *to = (char *)data + *got;
        ssize_t count = input->seekable ? pread(input->descriptor, to, bytes - *got,
                                                (off_t)(input->start + offset + *got))
                                        : read(input->descriptor, to, bytes - *got);
        if (count == 0)
            break;
        if (count > 0)
            *got += (size_t)count;
        else if (!pt_os_should_retry(input->descriptor, POLLIN))
            return pt_os_fail(error, "read", errno);
    }
    return !input->seekable || check_unchanged(input, error);
}

void pt_os_input_close(pt_os_input *input) {
    if (input->descriptor >= 0)
        close(input->descriptor);
    input->descriptor = -1;
}

bool pt_os_input_size(const char *path, uint64_t *size) {
    struct stat status;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *size = (uint64_t)status.st_size;
    return true;
}

void *pt_os_view(int descriptor, uint64_t bytes) {
    void *view = mmap(NULL, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    return view == MAP_FAILED ? NULL : view; // NOLINT(performance-no-int-to-ptr): the system's own
}

void pt_os_view_trim(void *view, uint64_t bytes) {
    madvise(view, bytes, MADV_DONTNEED);
}

void pt_os_view_close(void *view, uint64_t bytes) {
    munmap(view, bytes);
}
