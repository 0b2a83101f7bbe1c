/* The choices of a `depth` parameter, which is unset by default. */
#ifndef PT_PRIMITIVES_CONVERT_DEPTH_H
#define PT_PRIMITIVES_CONVERT_DEPTH_H

#include <pixtally/plugin.h>

extern const char *const pt_depth_choices[];

/* The type that the filter's `depth` asks for, or else `input`. A filter may offer "1" as a
 * fourth choice, which 8 bits hold. */
pt_type pt_depth_type(const pt_filter *filter, pt_type input);

#endif
