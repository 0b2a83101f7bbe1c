/* Preloaded, this ends the process with STOP_SIGNAL at the STOP_AT-th of the moments just before
 * and just after it gives a file a name. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int setting(const char *name) {
    const char *text = getenv(name);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static void pass_moment(void) {
    static atomic_int moments;
    if (++moments == setting("STOP_AT"))
        kill(getpid(), setting("STOP_SIGNAL"));
}

#define AROUND(name, ...)                                                                          \
    __typeof__(name) *real = dlsym(RTLD_NEXT, #name);                                              \
    pass_moment();                                                                                 \
    int result = real(__VA_ARGS__);                                                                \
    if (result == 0)                                                                               \
        pass_moment();                                                                             \
    return result

int rename(const char *from, const char *to) {
    AROUND(rename, from, to);
}

int renameat(int from_folder, const char *from, int to_folder, const char *to) {
    AROUND(renameat, from_folder, from, to_folder, to);
}

int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags) {
    AROUND(linkat, from_folder, from, to_folder, to, flags);
}
