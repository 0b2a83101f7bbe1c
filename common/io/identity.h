/* Tells files apart by what they are, whatever their names. */
#ifndef PT_IO_IDENTITY_H
#define PT_IO_IDENTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Zeros stand for no file. */
typedef struct pt_identity {
    uint64_t device, inode;
} pt_identity;

/* Of the regular file that the path leads to; "-" is standard input. */
pt_identity pt_identity_of(const char *path);

static inline bool pt_identity_is_same(pt_identity a, pt_identity b) {
    return a.inode && a.inode == b.inode && a.device == b.device;
}

#endif
