/* Units of length and time, as files spell them. */
#ifndef PT_IO_UNITS_H
#define PT_IO_UNITS_H

#include <pixtally/meaning.h>

/* Stores the meaning's spelling, such as "um" for "micron". Pixels are no unit. */
void pt_unit_set(char unit[PT_UNIT_SIZE], const char *spelling);

/* 0 for a unit that is no length. */
double pt_unit_metres(const char *spelling);

/* A length in another unit; 0 if that cannot be known. */
double pt_unit_convert(double length, const char *from, const char *to);

/* NULL if OME has no such unit. */
const char *pt_unit_in_ome(const char *spelling);

/* 0 for a unit that is no time. An empty one is the second. */
double pt_unit_seconds(const char *spelling);

#endif
