/* What a plot holds, which is a few megabytes whatever it was given. Its text is valid UTF-8
 * without control characters. */
#ifndef PT_PLOT_CURVES_H
#define PT_PLOT_CURVES_H

#include <pixtally/plot.h>

#include "plot/axis.h"
#include "plot/bins.h"

/* More could not be told apart, so they are drawn as their range and mean. */
#define PT_MAX_CURVES 64

/* The rows of one table. Column 0 is x, and each other column is a curve. */
typedef struct pt_series {
    char *key;   /* as given; "" for none */
    char *label; /* as shown */
    char **names;
    uint32_t columns; /* that are kept */
    uint32_t given_columns;
    size_t rows;
    double *values; /* row by row; NULL once they are too many, and `bins` has them */
    pt_bins bins;
} pt_series;

struct pt_plot {
    char *title;
    char *y_label;
    pt_series *series; /* those with the first PT_MAX_CURVES curves */
    size_t count;
    size_t values;     /* that the series hold */
    size_t curves;     /* kept or not */
    char *dropped_key; /* of the last series that was not kept */
    pt_bins all;       /* x, and the values of every curve but alpha */
    pt_axis x, y;      /* the ranges of those */
};

#endif
