/* The core's messages, in the words of a filter's dialog. */
#ifndef PT_GEGL_WORDING_H
#define PT_GEGL_WORDING_H

#include <pixtally/descriptor.h>

/* Starts with the filter's title. The caller frees it. */
char *pt_reword(const pt_descriptor *descriptor, const char *message);

#endif
