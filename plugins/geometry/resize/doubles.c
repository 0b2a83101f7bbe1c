/* The CPU's loops, in doubles. */
#define PT_WIDE 1

#include "geometry/resize/real_loops.h"
