/* Sines with the same bits on every processor, which the C library does not promise. */
#ifndef PT_PRIMITIVES_WARP_SINE_H
#define PT_PRIMITIVES_WARP_SINE_H

/* sin(pi x), to within a few units in the last place. It is exact where 2 x is whole. Pure. */
double pt_sine_of_half_turns(double x);

#endif
