/* What an operation says about itself: its name, its place in the menus, and its test picture. */
#ifndef PT_GEGL_KEYS_H
#define PT_GEGL_KEYS_H

#include <gegl-plugin.h>
#include <pixtally/descriptor.h>

/* `reference` is the parameter behind the aux pad, or NULL. */
void pt_keys_set(GeglOperationClass *class, const pt_descriptor *descriptor,
                 const pt_param *reference);

#endif
