/* A filter as a GEGL operation. */
#ifndef PT_GEGL_OPERATION_H
#define PT_GEGL_OPERATION_H

#include <gegl-plugin.h>
#include <pixtally/descriptor.h>

/* Does nothing if another copy of the module got there first. */
void pt_operation_register(const pt_descriptor *descriptor);

#endif
