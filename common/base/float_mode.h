/* The floating-point mode. A host program may round in another direction or flush denormals to
 * zero, and a new thread inherits that from its creator. */
#ifndef PT_BASE_FLOAT_MODE_H
#define PT_BASE_FLOAT_MODE_H

#include <fenv.h>

/* Rounds to nearest, keeps denormals and traps nothing, on this thread. */
static inline void pt_float_mode_reset(void) {
    fesetmode(FE_DFL_MODE);
}

/* The same, and returns the mode that was in force. */
static inline femode_t pt_float_mode_enter(void) {
    femode_t before;
    fegetmode(&before);
    pt_float_mode_reset();
    return before;
}

static inline void pt_float_mode_leave(const femode_t *before) {
    fesetmode(before);
}

/* Holds the default mode from here to the end of the block. */
#define PT_DEFAULT_FLOAT_MODE                                                                      \
    __attribute__((cleanup(pt_float_mode_leave), unused)) const femode_t callers_float_mode =      \
        pt_float_mode_enter()

#endif
