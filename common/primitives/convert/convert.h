/* Changing the sample type, by the ratio of the levels of white. */
#ifndef PT_PRIMITIVES_CONVERT_CONVERT_H
#define PT_PRIMITIVES_CONVERT_CONVERT_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

#include "shared/convert.h"

/* The rule for samples with this meaning, which may be NULL. If only `from` has alpha, it is laid
 * over white. A stated white level stays unless the type changes or `fills_type` is set. Class
 * codes keep their values. */
pt_conversion pt_conversion_make(const pt_format *to, const pt_format *from,
                                 const pt_meaning *meaning, bool fills_type);

bool pt_conversion_copies(const pt_conversion *rule);

/* Makes the no-data value, the white level and the wish to be packed those of the result. */
void pt_conversion_describe(const pt_conversion *rule, pt_meaning *meaning);

/* Whether a sample of that type can be the value, once a float has rounded it. */
bool pt_type_can_hold(pt_type type, double value);

/* The bands hold the same rows. Anything but a plain copy needs PT_CONVERT_NEEDS of a device. */
void pt_convert_by(pt_queue *queue, const pt_conversion *rule, const pt_band *to,
                   const pt_band *from);

#define PT_CONVERT_NEEDS (PT_FEATURE_FP64 | PT_FEATURE_DENORMALS)

/* The last part of pt_convert_by, for a caller that has changed samples of `to` since. */
void pt_convert_amend_band(pt_queue *queue, const pt_conversion *rule, const pt_band *to,
                           const pt_band *from);

/* Samples in host memory, as doubles. */
void pt_convert_load(pt_type type, const void *samples, size_t count, double *values);

#endif
