/* The CPU's loops, in doubles. */
#define PT_WIDE 1

#include "primitives/warp/blend_loops.h"
#include "primitives/warp/mix_loops.h"
