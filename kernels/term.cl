/* Adds a term for each particle to each cell. The host appends the body of `term`. */
#include "shared/portable.h"

/* The particle's value in column n is columns[n * stride]. */
static double term(double i, double j, double k, double p, global const double *columns,
                   uint stride);

/* The rows of `grid` run through the slices, `height` to each, and start at `top`. */
kernel void add_terms(BAND(grid), uint top, uint width, uint height, ulong first_cell,
                      ulong end_cell, global const double *columns, uint stride, ulong batch_start,
                      uint first, uint end) {
    ulong cell = first_cell + get_global_id(0);
    if (cell >= end_cell)
        return;
    uint i = (uint)cell % width, row = (uint)cell / width;
    global double *place = (global double *)ROW(grid, row - top) + i;
    double sum = *place, j = row % height, k = row / height, p = batch_start + first;
    for (uint particle = first; particle < end; particle++, p++)
        sum += term(i, j, k, p, columns + particle, stride);
    *place = isnan(sum) ? as_double(PT_NAN64_BITS) : sum;
}
