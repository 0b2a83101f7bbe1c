#include "primitives/warp/sine.h"

#include <math.h>

/* Taylor's series of the sine over the angle if `first` is 2, and of the cosine if it is 1. Up to
 * an eighth of a turn, the terms left out are below 2^-58. */
static inline double series(double angle, int first) {
    double sum = 1, square = angle * angle;
#pragma GCC unroll 8
    for (int n = first + 14; n > 0; n -= 2)
        sum = 1 - sum * (square * (1.0 / (n * (n + 1))));
    return sum;
}

double pt_sine_of_half_turns(double x) {
    double quarters = floor(2 * x + 0.5), angle = (x - quarters / 2) * M_PI;
    int quadrant = (int)(quarters - 4 * floor(quarters / 4));
    double size = quadrant % 2 ? series(angle, 1) : angle * series(angle, 2);
    return quadrant < 2 ? size : 0 - size;
}
