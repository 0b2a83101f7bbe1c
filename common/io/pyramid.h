/* Making a pyramid's next level from one part of a level, by the pooling filters themselves. */
#ifndef PT_IO_PYRAMID_H
#define PT_IO_PYRAMID_H

#include <pixtally/meaning.h>

typedef enum pt_pyramid {
    PT_PYRAMID_UNSET,
    PT_PYRAMID_NONE,
    PT_PYRAMID_MEAN,
    PT_PYRAMID_MAX,
    PT_PYRAMID_MIN,
    PT_PYRAMID_NEAREST,
} pt_pyramid;

/* PT_PYRAMID_UNSET for an unknown name. */
pt_pyramid pt_pyramid_by_name(const char *name);
const char *pt_pyramid_name(pt_pyramid pyramid);

typedef struct pt_halver pt_halver;

pt_halver *pt_halver_new(pt_pyramid pyramid, const pt_meaning *meaning, pt_error **error);
void pt_halver_free(pt_halver **halver);

/* Writes packed rows, of half the size rounded up. It may change `pixels`, whose alpha stands where
 * the meaning says that it does in a file. Works on the calling thread. Thread-safe. */
bool pt_halve(const pt_halver *halver, const pt_format *format, uint8_t *pixels, size_t pitch,
              uint8_t *to, pt_error **error);

#endif
