/* Axes as a user or an NPY header names them, such as "ZYX" or "ZC2YXS". */
#ifndef PT_IO_AXES_H
#define PT_IO_AXES_H

#include "io/metadata/stack.h"

typedef struct pt_axes {
    uint32_t count;
    pt_stack_axis list[PT_MAX_AXES]; /* those before Y and X; a length of 0 was not given */
    char channels; /* after X: 'C' for plain bands, 'S' for colour and alpha, or 0 */
} pt_axes;

bool pt_axes_parse(const char *text, pt_axes *axes, pt_error **error);

/* Gives the stack these axes. Missing lengths follow from the number of pages, or else from the
 * axes that it has. */
bool pt_axes_apply(const pt_axes *axes, uint64_t pages, pt_stack *stack, pt_error **error);

#endif
