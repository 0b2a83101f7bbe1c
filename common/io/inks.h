/* CMYK to sRGB by an ICC profile, with the perceptual intent. */
#ifndef PT_IO_INKS_H
#define PT_IO_INKS_H

#include <pixtally/format.h>

#include "io/bytes.h"

typedef struct pt_inks pt_inks;

/* `format` is the CMYK side, and `white` its level of full ink, or 0 for the type's own. Succeeds
 * with `*inks` NULL if the profile is absent, damaged or not for CMYK. */
bool pt_inks_open(pt_inks **inks, const pt_bytes *profile, const pt_format *format, double white,
                  pt_error **error);

/* The samples keep their type, and alpha its value. Thread-safe. */
void pt_inks_to_rgb(const pt_inks *inks, uint8_t *to, const uint8_t *from, size_t count);

void pt_inks_close(pt_inks **inks);

#endif
