#include "io/axes.h"

#include <glib.h>
#include <inttypes.h>
#include <string.h>

static bool has_letter(const pt_axes *axes, char letter) {
    for (uint32_t i = 0; i < axes->count; i++)
        if (axes->list[i].letter == letter)
            return true;
    return false;
}

bool pt_axes_parse(const char *text, pt_axes *axes, pt_error **error) {
    *axes = (pt_axes){0};
    const char *at = text;
    while (*at && axes->count < PT_MAX_AXES) {
        char letter = g_ascii_toupper(*at), *end = (char *)at + 1;
        if (!strchr("ZTCFQ", letter) || (letter != 'Q' && has_letter(axes, letter)))
            break;
        uint64_t length = *end >= '1' && *end <= '9' ? g_ascii_strtoull(end, &end, 10) : 0;
        axes->list[axes->count++] = (pt_stack_axis){letter, length, 0};
        at = end;
    }
    if (g_ascii_strncasecmp(at, "YX", 2) == 0) {
        axes->channels = g_ascii_toupper(at[2]);
        if (!at[2] || (strchr("CS", axes->channels) && !at[3]))
            return true;
    }
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "{{input-axes}} takes any of Z, T, C and Q, then YX, then C for bands or S for "
                   "colours, as in ZYX or YXC; not '%s'",
                   text);
}

/* A spacing belongs to its axis, wherever that now stands. */
static double spacing_of(const pt_stack *stack, char letter) {
    for (uint32_t i = 0; i < stack->axis_count; i++)
        if (stack->axes[i].letter == letter)
            return stack->axes[i].spacing;
    return 0;
}

bool pt_axes_apply(const pt_axes *axes, uint64_t pages, pt_stack *stack, pt_error **error) {
    const pt_stack old = *stack;
    uint64_t given = 1, product = 1;
    uint32_t missing = 0;
    for (uint32_t i = 0; i < axes->count; i++) {
        given = pt_times(given, pt_max(axes->list[i].length, 1));
        missing += !axes->list[i].length;
    }
    if (missing > 1 && pages > given && old.axis_count != axes->count)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the file does not say how long each axis is; give lengths, as in "
                       "{{input-axes=ZC2YX}}");
    stack->axis_count = 0;
    for (uint32_t i = 0; i < axes->count; i++) {
        pt_stack_axis axis = axes->list[i];
        if (!axis.length)
            axis.length = missing > 1 && pages > given ? old.axes[i].length : pages / given;
        product = pt_times(product, axis.length);
        pt_stack_add_axis(stack, axis.letter, axis.length, spacing_of(&old, axis.letter));
    }
    if (stack->axis_count == 1 && stack->axes[0].letter == 'Q')
        stack->axis_count = 0;
    return !axes->count || product == pages ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "the lengths in {{input-axes}} do not fit the file's %" PRIu64 " pages", pages);
}
