#ifndef PT_GEOMETRY_CODES_H
#define PT_GEOMETRY_CODES_H

#include <pixtally/meaning.h>

/* Whether a mean of samples would be some other class or object. Few files can say that they hold
 * labels, but one channel of u32 is what `label` writes, and is seldom anything else. */
static inline bool pt_holds_codes(const pt_format *format, const pt_meaning *meaning) {
    return meaning->flags & PT_MEANING_CLASSES || (format->type == PT_U32 && format->channels == 1);
}

#endif
