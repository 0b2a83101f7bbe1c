/* A frame put aside between passes: in RAM if the budget allows, else in a spill file. */
#ifndef PT_ENGINE_STASH_H
#define PT_ENGINE_STASH_H

#include <pixtally/queue.h>

typedef struct pt_stash pt_stash;

pt_stash *pt_stash_new(pt_queue *queue, const pt_format *format);
void pt_stash_free(pt_stash **stash);

/* The bands are the engine's own, so on the host their rows are packed. */
void pt_stash_put(pt_stash *stash, const pt_band *band);
void pt_stash_get(pt_stash *stash, const pt_band *band);

#endif
