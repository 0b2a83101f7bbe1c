/* All that the module knows of GIMP's internals, as they are in 2.10.34 and 3.0.4. GEGL tells an
 * operation nothing about the layer or the selection, so they are found in the graph around it. In
 * any other program, and if a later GIMP builds another graph, nothing is found. */
#ifndef PT_GEGL_GIMP_GRAPH_H
#define PT_GEGL_GIMP_GRAPH_H

#include <gegl-plugin.h>
#include <stdbool.h>

/* GIMP cannot keep an operation that has this pad as a non-destructive filter, and merges it. */
#define PT_GIMP_MERGING_PAD "aux"

bool pt_gimp_is_host(void);

/* While a property is being set: whether that may be for a dialog, and is not for a script. */
bool pt_gimp_is_opening_dialog(GeglOperation *operation);

/* What feeds the layer's own pixels to its filters, if `operation` is one of them; otherwise NULL.
 */
GeglOperation *pt_gimp_layer_source(GeglOperation *operation);

/* Its property "buffer". The caller drops the reference. */
GeglBuffer *pt_gimp_layer_buffer(GeglOperation *source);

/* If the layer is a group, what draws it, as its buffer is often out of date; otherwise NULL. */
GeglNode *pt_gimp_group_graph(GeglOperation *operation, GeglOperation *source);

/* What gives the result of the filters below, in the layer's coordinates; NULL without any. */
GeglNode *pt_gimp_filter_below(GeglOperation *operation);

/* The format of the layer below all filters, if `operation` is one of them; otherwise NULL. */
const Babl *pt_gimp_layer_format(GeglOperation *operation);

/* Where an operation's result goes. The offsets are added to the operation's coordinates. */
typedef struct pt_gimp_target {
    int layer_x, layer_y;
    GeglBuffer *selection; /* the caller drops the reference; NULL if there is none */
    int selection_x, selection_y;
} pt_gimp_target;

pt_gimp_target pt_gimp_find_target(GeglOperation *operation);

/* GIMP crops a filter to its layer's size, and forgets to when an edit is undone: the rest of the
 * layer then shows unfiltered. This does it, for a filter without a selection. */
void pt_gimp_fit_filter(GeglOperation *operation, const GeglRectangle *layer);

/* The two nodes between which the selection is cut off; both NULL while it is not. */
typedef struct pt_gimp_bypass {
    GeglNode *blender, *selection;
} pt_gimp_bypass;

/* While `is_on`, the operation's result replaces the whole layer. The selection is not changed. */
void pt_gimp_bypass_selection(GeglOperation *operation, bool is_on, pt_gimp_bypass *bypass);
void pt_gimp_bypass_clear(pt_gimp_bypass *bypass);

/* Shows a message in GIMP, soon. False in any other program. */
bool pt_gimp_tell(const void *sender, const char *message);

/* Drops the sender's message if it has not been shown yet, and then returns true. */
bool pt_gimp_retract(const void *sender);

#endif
