/* Values to and from text, alike in every locale. The parsers take the whole string or nothing. */
#ifndef PT_BASE_TEXT_H
#define PT_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool pt_parse_bool(const char *text, bool *value);
bool pt_parse_int(const char *text, int64_t *value);
bool pt_parse_real(const char *text, double *value);    /* finite */
bool pt_parse_bytes(const char *text, uint64_t *value); /* "128M", "1.5GiB" */

/* "X,Y,WIDTH,HEIGHT", where the last two are above 0. */
bool pt_parse_region(const char *text, uint64_t region[4]);

#define PT_REAL_TEXT_SIZE 32

/* Short text that reads back as the same double, or "nan", "inf" or "-inf". Returns `text`. */
const char *pt_real_text(double value, char text[PT_REAL_TEXT_SIZE]);

/* Whether `typed` is a likely slip for `name`. */
bool pt_text_is_near(const char *typed, const char *name);

#endif
