/* All that the module knows of GIMP's internals, as they are in 2.10.34 and 3.0.4. GEGL tells an
 * operation nothing about the layer or the selection, so they are found in the graph around it. In
 * any other program, and if a later GIMP builds another graph, nothing is found. */
#ifndef PT_GEGL_GIMP_GRAPH_H
#define PT_GEGL_GIMP_GRAPH_H

#include <gegl-plugin.h>
#include <stdbool.h>

/* GIMP cannot keep an operation that has this pad as a non-destructive filter, and merges it. */
#define PT_GIMP_MERGING_PAD "aux"

/* The format of the layer below all filters, if `operation` is one of them; otherwise NULL. */
const Babl *pt_gimp_layer_format(GeglOperation *operation);

/* Where an operation's result goes. The offsets are added to the operation's coordinates. */
typedef struct pt_gimp_target {
    int layer_x, layer_y;
    GeglBuffer *selection; /* the caller drops the reference; NULL if there is none */
    int selection_x, selection_y;
} pt_gimp_target;

pt_gimp_target pt_gimp_find_target(GeglOperation *operation);

/* Shows a message in GIMP, soon. False in any other program. */
bool pt_gimp_tell(const void *sender, const char *message);

/* Drops the sender's message if it has not been shown yet, and then returns true. */
bool pt_gimp_retract(const void *sender);

#endif
