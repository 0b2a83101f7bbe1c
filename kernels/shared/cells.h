/* Which cell holds a point, how a Gaussian spreads it, and how a cell sums. Needs doubles. */
#ifndef PT_SHARED_CELLS_H
#define PT_SHARED_CELLS_H

#include "shared/doubles.h"

typedef struct pt_cell_axis {
    double low, high;
    double step, scale; /* a cell's width, and its reciprocal */
    int32_t size;
    int32_t radius; /* of the Gaussian, in cells */
} pt_cell_axis;

typedef struct pt_cells {
    pt_cell_axis x, y, z; /* a flat grid has one cell along z, and every point's z is 0 */
    double falloff;       /* 1 / (2 sigma^2) */
    uint32_t pitch;       /* cells from row to row */
    uint32_t count;       /* with the rows' padding; also the index of a point outside */
    uint32_t first, held; /* the cells that are in memory: whole rows, or slices of a volume */
} pt_cells;

/* Adding it leaves the nearest integer in the low bits. */
#define PT_CELL_WHOLE 0x1.8p52

/* Sums lie in groups, each followed by its rounding errors, so that a cell is in one cache line and
 * a group is one vector. */
#define PT_CELL_GROUP 4
#define PT_CELL_SUM(cell) (2 * (uint64_t)(cell) - (cell) % PT_CELL_GROUP)
#define PT_CELL_ERROR(cell) (PT_CELL_SUM(cell) + PT_CELL_GROUP)

/* Knuth's two-sum, for scalars or vectors: `error` collects exactly what `sum` rounds away. */
#define PT_CELL_ADD(type, sum, error, value)                                                       \
    do {                                                                                           \
        type addend = (value), total = (sum) + addend, added = total - (sum);                      \
        (error) += ((sum) - (total - added)) + (addend - added);                                   \
        (sum) = total;                                                                             \
    } while (0)

PT_SHARED double pt_cell_value(double sum, double error) {
    double value = fabs(sum) < INFINITY && fabs(error) < INFINITY ? sum + error : sum;
    return pt_bits_double(pt_canonical_bits(value));
}

/* Cell i starts at i * step + low, as rounded: the edges of NumPy's histograms. The quotient is at
 * most one cell off that. All in doubles, which compilers vectorise; NaN outside the extent. */
PT_SHARED double pt_cell_along(pt_cell_axis axis, double position) {
    double last = axis.size - 1, guess = floor((position - axis.low) * axis.scale);
    double index = position >= (guess + 1) * axis.step + axis.low ? guess + 1 : guess;
    index = position < guess * axis.step + axis.low ? guess - 1 : index;
    index = index < last ? index : last;
    index = position >= axis.low ? index : NAN;
    return position <= axis.high ? index : NAN;
}

PT_SHARED uint32_t pt_cell_index(const pt_cells *cells, int32_t x, int32_t y, int32_t z) {
    return ((uint32_t)z * (uint32_t)cells->y.size + (uint32_t)y) * cells->pitch + (uint32_t)x;
}

PT_SHARED uint32_t pt_cell_locate(const pt_cells *cells, double x, double y, double z) {
    double row = pt_cell_along(cells->z, z) * cells->y.size + pt_cell_along(cells->y, y);
    double index = row * cells->pitch + pt_cell_along(cells->x, x), count = cells->count;
    return (uint32_t)pt_double_bits((index < count ? index : count) + PT_CELL_WHOLE);
}

/* From the centre of its cell to the point, in cells. */
PT_SHARED double pt_cell_offset(pt_cell_axis axis, double position, double index) {
    double offset = (position - axis.low) * axis.scale - (index + 0.5);
    return offset < -0.5 ? -0.5 : offset > 0.5 ? 0.5 : offset;
}

/* exp(-power) for a power of 0 or more, to about 1e-16, from operations that round alike anywhere.
 */
PT_SHARED double pt_cell_decay(double power) {
    double rounded = power * -0x1.71547652b82fep0 + PT_CELL_WHOLE, twos = rounded - PT_CELL_WHOLE;
    double r = (-power - twos * 0x1.62e42feep-1) - twos * 0x1.a39ef35793c76p-33;
    double r2 = r * r, r4 = r2 * r2;
    double low = (0.5 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    double high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    double series = 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
    return power < 708 ? series * pt_bits_double((pt_double_bits(rounded) + 1023) << 52) : 0;
}

/* The Gaussian `distance` cells on, relative to the point's own cell: the taps of a narrow one can
 * then never all vanish. */
PT_SHARED double pt_cell_tap(double falloff, double offset, int32_t distance) {
    return pt_cell_decay(distance * (distance - 2 * offset) * falloff);
}

#endif
