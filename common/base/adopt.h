/* Structs that start with their size, from code built against any release. */
#ifndef PT_BASE_ADOPT_H
#define PT_BASE_ADOPT_H

#include <string.h>

#include "base/sizes.h"

/* Copies what both layouts have and zeroes the rest; all of it for NULL. */
static inline void pt_adopt(void *ours, size_t size, const void *theirs) {
    memset(ours, 0, size);
    if (theirs)
        memcpy(ours, theirs, pt_min(size, *(const size_t *)theirs));
    *(size_t *)ours = size;
}

/* Whether the struct that `pointer` leads to is recent enough to have this member. */
#define PT_HAS_MEMBER(pointer, member) ((pointer)->size > offsetof(__typeof__(*(pointer)), member))

#endif
