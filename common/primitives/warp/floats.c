/* The CPU's loops, in floats. */
#include "primitives/warp/blend_loops.h"
#include "primitives/warp/mix_loops.h"
