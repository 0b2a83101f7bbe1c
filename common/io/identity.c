#include "io/identity.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

pt_identity pt_identity_of(const char *path) {
    struct stat status;
    int failed = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status);
    return failed || !S_ISREG(status.st_mode) ? (pt_identity){0}
                                              : (pt_identity){status.st_dev, status.st_ino};
}
