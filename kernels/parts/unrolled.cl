/* A loop that is unrolled whole, so that the arrays it indexes stay in registers. */
#define EACH(index, count) _Pragma("unroll") for (uint index = 0; index < (count); index++)
