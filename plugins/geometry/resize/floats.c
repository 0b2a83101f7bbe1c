/* The CPU's loops, in floats. */
#include "geometry/resize/real_loops.h"
