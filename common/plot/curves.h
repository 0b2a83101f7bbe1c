/* What a plot holds. Its text is valid UTF-8 without control characters. */
#ifndef PT_PLOT_CURVES_H
#define PT_PLOT_CURVES_H

#include <pixtally/plot.h>

/* The rows of one table. Column 0 is x, and each other column is a curve. */
typedef struct pt_series {
    char *key;   /* as given; "" for none */
    char *label; /* as shown */
    char **names;
    uint32_t columns;
    double *values; /* row by row */
    size_t rows;
} pt_series;

struct pt_plot {
    char *title;
    char *y_label;
    pt_series *series;
    size_t count;
};

#endif
