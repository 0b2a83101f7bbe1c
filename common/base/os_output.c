#include "base/os_output.h"

#include <pixtally/host.h>

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/os_descriptor.h"

enum { MAX_LINKS = 40, NAME_ATTEMPTS = 100 };

struct pt_os_output {
    pt_os_output *next; /* among the named ones */
    int descriptor;
    bool direct, named, dated;
    struct timespec modified; /* if dated */
    char path[PATH_MAX], temporary[PATH_MAX];
};

/* Temporary names come and go only behind a gate, with signals blocked. A handler closes the gate
 * and waits for other threads to leave, after which the list holds still. */
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;
static pt_os_output *named_outputs;
static atomic_uint inside_gate;
static atomic_bool gate_closed;

static bool behind_gate(bool (*action)(pt_os_output *), pt_os_output *output) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    inside_gate++;
    errno = ECANCELED;
    bool done = !gate_closed && action(output);
    int cause = errno;
    inside_gate--;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return done;
}

static void set_named(pt_os_output *output, bool named) {
    pthread_mutex_lock(&names_lock);
    pt_os_output **link = &named_outputs;
    while (*link && *link != output)
        link = &(*link)->next;
    *link = named ? output : output->next;
    output->named = named;
    pthread_mutex_unlock(&names_lock);
}

void pt_os_outputs_abandon(void) {
    gate_closed = true;
    while (inside_gate)
        poll(NULL, 0, 1);
    for (const pt_os_output *output = named_outputs; output; output = output->next)
        unlink(output->temporary);
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path + 1) : 0;
}

static bool join_path(char to[PATH_MAX], const char *sibling, const char *name) {
    errno = ENAMETOOLONG;
    return snprintf(to, PATH_MAX, "%.*s%s", folder_length(sibling), sibling, name) < PATH_MAX;
}

static bool link_nameless(const pt_os_output *output, const char *name) {
    char path[32];
    return linkat(AT_FDCWD, pt_os_descriptor_path(output->descriptor, path), AT_FDCWD, name,
                  AT_SYMLINK_FOLLOW) == 0;
}

static bool bears_name(int descriptor, const char *name) {
    struct stat own, named;
    return fstat(descriptor, &own) == 0 && lstat(name, &named) == 0 && own.st_dev == named.st_dev &&
           own.st_ino == named.st_ino;
}

/* A writer locks its temporary file, so one without a lock is what a killed run has left. */
static void remove_if_abandoned(const char *name) {
    int descriptor = open(name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return;
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 && bears_name(descriptor, name))
        unlink(name);
    close(descriptor);
}

/* Links the nameless file if there is one, and otherwise creates a file. */
static bool claim_temporary(pt_os_output *output) {
    if (output->descriptor >= 0) {
        flock(output->descriptor, LOCK_EX | LOCK_NB);
        return link_nameless(output, output->temporary);
    }
    int created = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (created < 0)
        return false;
    /* Until it is locked, another writer may take it for abandoned. */
    if ((flock(created, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
        !bears_name(created, output->temporary)) {
        close(created);
        errno = EEXIST;
        return false;
    }
    output->descriptor = created;
    return true;
}

/* The name follows from the output's, so that repeating a killed run clears up after it. */
static bool take_name(pt_os_output *output) {
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".pixtally-%08x-%d.tmp",
                 g_str_hash(output->path + folder_length(output->path)), attempt);
        if (!join_path(output->temporary, output->path, name))
            return false;
        remove_if_abandoned(output->temporary);
        bool taken = claim_temporary(output);
        if (taken)
            set_named(output, true);
        if (taken || errno != EEXIST)
            return taken;
    }
    return false;
}

static bool remove_name(pt_os_output *output) {
    unlink(output->temporary);
    set_named(output, false);
    return true;
}

static bool put_in_place(pt_os_output *output) {
    if (!output->named && link_nameless(output, output->path))
        return true;
    if (!output->named && !take_name(output))
        return false;
    /* A network file system may report a full disk only on closing. The lock must outlast that. */
    int copy = fcntl(output->descriptor, F_DUPFD_CLOEXEC, 3);
    if ((copy >= 0 ? close(copy) : fsync(output->descriptor)) != 0 ||
        rename(output->temporary, output->path) != 0)
        return false;
    set_named(output, false);
    return true;
}

/* A file without a name leaves no litter even if the process is killed outright. */
static bool create_nameless(pt_os_output *output) {
    char path[PATH_MAX];
    if (join_path(path, output->path, "."))
        output->descriptor = open(path, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    if (output->descriptor >= 0 &&
        access(pt_os_descriptor_path(output->descriptor, path), F_OK) != 0) {
        close(output->descriptor);
        output->descriptor = -1;
    }
    return output->descriptor >= 0;
}

/* The number in a path such as /dev/fd/1 or /proc/1234/fd/1, which stands for an open file, or -1.
 */
static int descriptor_number(const char *path) {
    char folder[PATH_MAX], real[PATH_MAX];
    guint64 number;
    if (!g_ascii_string_to_unsigned(path + folder_length(path), 10, 0, INT_MAX, &number, NULL) ||
        !join_path(folder, path, "."))
        return -1;
    const char *place = realpath(folder, real) ? real : folder;
    bool in_proc = g_str_has_prefix(place, "/proc/") &&
                   (g_str_has_suffix(place, "/fd") || g_str_has_suffix(place, "/fd/."));
    return in_proc || g_str_has_prefix(path, "/dev/fd/") ? (int)number : -1;
}

/* Our own descriptor is shared, so that its position moves on. Another process's is appended to. */
static int open_descriptor(const char *path, int number) {
    struct stat named, own;
    bool foreign =
        stat(path, &named) == 0 &&
        (fstat(number, &own) != 0 || own.st_dev != named.st_dev || own.st_ino != named.st_ino);
    return foreign ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)
                   : fcntl(number, F_DUPFD_CLOEXEC, 3);
}

/* Unlike realpath, this also follows a link whose target does not exist yet. */
static bool follow_links(char resolved[PATH_MAX], const char *path) {
    if (!join_path(resolved, "", path))
        return false;
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX], joined[PATH_MAX];
        ssize_t length = readlink(resolved, target, sizeof target - 1);
        if (length < 0 || descriptor_number(resolved) >= 0)
            return true;
        target[length] = '\0';
        if (!join_path(joined, target[0] == '/' ? "" : resolved, target))
            return false;
        memcpy(resolved, joined, PATH_MAX);
    }
    errno = ELOOP;
    return false;
}

#define ACCESS_LIST "system.posix_acl_access"

/* Only those that a user has set must succeed: the system may reserve the others for itself. */
static bool copy_attribute(int descriptor, const char *path, const char *name, char *value) {
    /* These vouch for the old content. */
    if (strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
        strcmp(name, "security.evm") == 0)
        return true;
    ssize_t bytes = getxattr(path, name, value, XATTR_SIZE_MAX);
    return bytes < 0 || fsetxattr(descriptor, name, value, (size_t)bytes, 0) == 0 ||
           !g_str_has_prefix(name, "user.");
}

static bool copy_attributes(int descriptor, const char *path) {
    /* The folder may have handed down an access list that the old file does not have. */
    fremovexattr(descriptor, ACCESS_LIST);
    if (listxattr(path, NULL, 0) <= 0)
        return true;
    char *names = pt_alloc(XATTR_LIST_MAX + XATTR_SIZE_MAX, 1, NULL);
    if (!names) {
        errno = ENOMEM;
        return false;
    }
    bool done = true;
    ssize_t bytes = listxattr(path, names, XATTR_LIST_MAX);
    for (ssize_t at = 0; done && at < bytes; at += (ssize_t)strlen(names + at) + 1)
        done = copy_attribute(descriptor, path, names + at, names + XATTR_LIST_MAX);
    int cause = errno;
    pt_free(names);
    errno = cause;
    return done;
}

static void copy_permissions(int descriptor, const struct stat *old) {
    /* Only root may give a file away, but a member may set its group. */
    bool same_owner = fchown(descriptor, old->st_uid, old->st_gid) == 0;
    bool same_group = same_owner || fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    fchmod(descriptor, old->st_mode & (same_owner && same_group ? 07777 : 0777));
}

static bool open_output(pt_os_output *output, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    if (!standard && !follow_links(output->path, path))
        return false;
    int inherited = standard ? STDOUT_FILENO : descriptor_number(output->path);
    struct stat old;
    bool exists = inherited < 0 && stat(path, &old) == 0;
    if (inherited >= 0 || (exists && !S_ISREG(old.st_mode))) {
        output->direct = true;
        output->descriptor = standard         ? fcntl(inherited, F_DUPFD_CLOEXEC, 3)
                             : inherited >= 0 ? open_descriptor(output->path, inherited)
                                              : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        if (output->descriptor >= 0)
            pt_os_widen_pipe(output->descriptor);
        return output->descriptor >= 0;
    }
    /* Renaming would get around a write-protected file. */
    if (exists ? faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0 : errno != ENOENT)
        return false;
    if (!create_nameless(output) && !behind_gate(take_name, output))
        return false;
    if (!exists)
        return true;
    if (!copy_attributes(output->descriptor, path))
        return false;
    copy_permissions(output->descriptor, &old);
    return true;
}

pt_os_output *pt_os_output_create(const char *path, pt_error **error) {
    pt_os_output *output = pt_alloc_zeroed(1, sizeof *output, error);
    if (!output)
        return NULL;
    output->descriptor = -1;
    if (!open_output(output, path)) {
        if (errno == ENOENT)
            pt_fail(error, PT_ERROR_IO, "cannot create: its folder does not exist");
        else
            pt_os_fail(error, "create", errno);
        pt_os_output_close(&output);
    }
    return output;
}

bool pt_os_output_seekable(const pt_os_output *output) {
    return !output->direct;
}

bool pt_os_output_write(pt_os_output *output, uint64_t offset, const void *data, size_t bytes,
                        pt_error **error) {
    for (size_t done = 0; done < bytes;) {
        const char *from = (const char *)data + done;
        ssize_t count =
            output->direct ? write(output->descriptor, from, bytes - done)
                           : pwrite(output->descriptor, from, bytes - done, (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || !pt_os_should_retry(output->descriptor, POLLOUT))
            return pt_os_fail(error, "write", count ? errno : ENOSPC);
    }
    return true;
}

bool pt_os_output_take_time(pt_os_output *output, const char *path, pt_error **error) {
    struct stat model;
    if (stat(path, &model) != 0)
        return pt_os_fail(error, "read the input's time", errno);
    output->dated = true;
    output->modified = model.st_mtim;
    return true;
}

/* Whichever way this ends, a crash leaves one of the two files whole. */
static void flush_folder(const pt_os_output *output) {
    char path[PATH_MAX];
    int folder = join_path(path, output->path, ".") ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

bool pt_os_output_commit(pt_os_output *output, pt_error **error) {
    if (output->direct)
        return true;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, output->modified};
    if (output->dated && futimens(output->descriptor, times) != 0)
        return pt_os_fail(error, "set its time", errno);
    /* A crash could otherwise keep the renaming but not the data. A new file has nothing to lose.
     */
    bool replaces = access(output->path, F_OK) == 0;
    if ((replaces && fsync(output->descriptor) != 0 && errno != EINVAL) ||
        !behind_gate(put_in_place, output))
        return pt_os_fail(error, "write", errno);
    if (replaces)
        flush_folder(output);
    return true;
}

void pt_os_output_close(pt_os_output **handle) {
    pt_os_output *output = *handle;
    *handle = NULL;
    if (!output)
        return;
    /* Behind a closed gate it stays on the list, which a handler may be reading. */
    bool unlisted = !output->named || behind_gate(remove_name, output);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (unlisted)
        pt_free(output);
}
