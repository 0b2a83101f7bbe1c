/* Any run of a source's rows, on the queue's back end, as a reader moves down the frame. */
#ifndef PT_ENGINE_WINDOW_H
#define PT_ENGINE_WINDOW_H

#include <pixtally/store.h>

#include "engine/source.h"

typedef struct pt_window {
    pt_queue *queue;
    pt_source *source;
    bool overlaps;
    pt_band held;
    uint64_t next;       /* the first row not yet pulled in this pass */
    uint64_t kept_bytes; /* not 0 if `held` is room for the whole frame */
    pt_store *store;     /* otherwise, the frame between passes */
    bool replaying;      /* from the store */
} pt_window;

/* For the source's current frame. `overlaps`: successive requests share rows. `repeats`: there will
 * be more than one pass, so the rows must be kept somewhere. */
void pt_window_open(pt_window *window, pt_queue *queue, pt_source *source, bool overlaps,
                    bool repeats);

/* Starts another pass, after one that reached the bottom. */
void pt_window_rewind(pt_window *window);

/* Passes over the rows above `top`, reading them only if the source needs that. */
void pt_window_skip(pt_window *window, uint64_t top);

/* `top` never decreases within a pass. The band lasts until the next call. */
bool pt_window_rows(pt_window *window, uint64_t top, uint64_t rows, pt_band *band);

void pt_window_close(pt_window *window);

#endif
