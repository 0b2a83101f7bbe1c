/* Keeps covered what a concealing filter has covered, while it stays unmerged on a layer in GIMP.
 *
 * Such a filter searches again after each edit of the layer, and may then miss. So the guard
 * follows the covers through the edit and blacks out those that the new search leaves open. If it
 * cannot tell where they are, nothing may be shown. GIMP exports and saves a filter by its
 * properties, so the guard's state is also a text, its record. */
#ifndef PT_GEGL_GUARD_H
#define PT_GEGL_GUARD_H

#include "gegl/render.h"

typedef struct pt_guard pt_guard;

/* The operation owns the guard, and holds one lock around all calls but pt_guard_block. */
pt_guard *pt_guard_new(GeglOperation *operation);
void pt_guard_free(pt_guard *guard);

/* Starts to watch the layer, as soon as the operation is on one. */
void pt_guard_watch(pt_guard *guard);

/* Whether there is a layer, and a selection that leaves parts of it beyond the operation's reach.
 */
bool pt_guard_is_confined(pt_guard *guard);

/* Catches up with the layer's edits, for which it may run the chain. False if it has lost track; it
 * finds it again if the edit is undone. */
bool pt_guard_update(pt_guard *guard, pt_context *context, pt_chain *chain);

/* While it has lost track, has GIMP show the operation's result beyond the selection too. */
void pt_guard_block(pt_guard *guard);

/* After an update and a run over `area`: adds the missing covers, and notes the new ones. */
void pt_guard_complete(pt_guard *guard, const pt_render *render, const GeglRectangle *area);

/* The user wants other covers. Those that an edit has put at stake stay. */
void pt_guard_settings_changed(pt_guard *guard);

/* After an update. The caller frees it. */
char *pt_guard_record(const pt_guard *guard);
void pt_guard_set_record(pt_guard *guard, const char *record);

#endif
