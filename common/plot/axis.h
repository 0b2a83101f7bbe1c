/* The range of an axis, and round numbers along it. */
#ifndef PT_PLOT_AXIS_H
#define PT_PLOT_AXIS_H

#include <stdbool.h>

#define PT_MAX_TICKS 16
#define PT_TICK_TEXT_SIZE 32

typedef struct pt_tick {
    double value;
    char text[PT_TICK_TEXT_SIZE];
} pt_tick;

typedef struct pt_axis {
    double low, high;
    bool fractions; /* some value is not a whole number */
    pt_tick ticks[PT_MAX_TICKS];
    int tick_count;
} pt_axis;

pt_axis pt_axis_empty(void);

/* Ignores NaN and the infinities. */
void pt_axis_include(pt_axis *axis, double value);

/* Gives the range some extent if it has none, then grows each end by that share of it. */
void pt_axis_widen(pt_axis *axis, double below, double above);

/* Places at most about `wanted` ticks. */
void pt_axis_divide(pt_axis *axis, int wanted);

/* From 0 at `low` to 1 at `high`, clamped. */
double pt_axis_position(const pt_axis *axis, double value);

#endif
