/* Plots on layers. */
#ifndef PT_GEGL_PLOTTING_H
#define PT_GEGL_PLOTTING_H

#include "gegl/layer.h"
#include <pixtally/plot.h>

/* Fills `target` with the plot: over `picture`, or alone if that is NULL. */
bool pt_layer_plot(const pt_plot *plot, const pt_layer *picture, const pt_layer *target,
                   pt_error **error);

#endif
