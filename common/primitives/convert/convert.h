/* Changing the sample type, by the ratio of the types' maxima. */
#ifndef PT_PRIMITIVES_CONVERT_CONVERT_H
#define PT_PRIMITIVES_CONVERT_CONVERT_H

#include <pixtally/queue.h>

/* The bands hold the same rows. If only `from` has alpha, it is laid over white. Anything but a
 * plain copy needs PT_CONVERT_NEEDS of a device. */
void pt_convert(pt_queue *queue, const pt_band *to, const pt_band *from);

#define PT_CONVERT_NEEDS (PT_FEATURE_FP64 | PT_FEATURE_DENORMALS)

/* What pt_convert makes of one sample. */
double pt_convert_value(pt_type to, pt_type from, double sample);

#endif
