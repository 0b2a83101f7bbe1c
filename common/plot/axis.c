#include "plot/axis.h"

#include <float.h>
#include <glib.h>
#include <math.h>

pt_axis pt_axis_empty(void) {
    return (pt_axis){.low = INFINITY, .high = -INFINITY};
}

void pt_axis_include(pt_axis *axis, double value) {
    if (!isfinite(value))
        return;
    axis->low = MIN(axis->low, value);
    axis->high = MAX(axis->high, value);
    axis->fractions = axis->fractions || value != floor(value);
}

/* The whole range might overflow. */
static double half_range(const pt_axis *axis) {
    return axis->high / 2 - axis->low / 2;
}

void pt_axis_widen(pt_axis *axis, double below, double above) {
    if (axis->low > axis->high) {
        axis->low = 0;
        axis->high = 1;
    }
    double size = fmax(fabs(axis->low), fabs(axis->high));
    if (half_range(axis) <= fmax(size * 1e-14, 1e-300)) {
        double room = size > 1e-290 ? size / 10 : 1;
        room = axis->fractions ? room : fmax(room, 1);
        axis->low = fmax(axis->low - room, -DBL_MAX);
        axis->high = fmin(axis->high + room, DBL_MAX);
    }
    double half = half_range(axis);
    axis->low = fmax(axis->low - 2 * below * half, -DBL_MAX);
    axis->high = fmin(axis->high + 2 * above * half, DBL_MAX);
}

static double round_step(double least) {
    double power = pow(10, floor(log10(least)));
    double leading = least / power;
    return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

void pt_axis_divide(pt_axis *axis, int wanted) {
    double step = round_step(half_range(axis) / CLAMP(wanted, 4, PT_MAX_TICKS - 1) * 2);
    if (!axis->fractions)
        step = fmax(step, 1);
    double size = fmax(fabs(axis->low), fabs(axis->high));
    int step_place = (int)floor(log10(step) + 1e-9);
    char format[16];
    if (size < 1e10 && step_place > -6)
        g_snprintf(format, sizeof format, "%%.%df", MAX(-step_place, 0));
    else
        g_snprintf(format, sizeof format, "%%.%dg", (int)floor(log10(size)) - step_place + 1);

    double first = ceil(axis->low / step);
    for (axis->tick_count = 0; axis->tick_count < PT_MAX_TICKS; axis->tick_count++) {
        pt_tick *tick = &axis->ticks[axis->tick_count];
        tick->value = (first + axis->tick_count) * step;
        if (!(tick->value <= axis->high))
            break;
        g_ascii_formatd(tick->text, sizeof tick->text, format, tick->value);
    }
}

double pt_axis_position(const pt_axis *axis, double value) {
    double position = (value / 2 - axis->low / 2) / half_range(axis);
    return CLAMP(position, 0, 1);
}
