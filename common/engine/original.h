/* A source that keeps its upstream's frame, so that a later step can read it again as PT_ORIGINAL.
 */
#ifndef PT_ENGINE_ORIGINAL_H
#define PT_ENGINE_ORIGINAL_H

#include <pixtally/plugin.h>

#include "engine/source.h"
#include "runtime/queue.h"

typedef struct pt_original {
    pt_source source;
    pt_source *upstream;
    struct pt_run_state *run;
    bool joins_channels; /* the frames along a stack's C axis become the channels of one image */
    pt_format format;    /* as the later step sees it */
    /* Those frames one after the other; NULL if the run's input lies in memory anyway. */
    pt_store *store;
    uint64_t planes, own_plane;
    pt_buffer view; /* of the store's memory */
    pt_band given;  /* the later step's rows, where they had to be copied */
} pt_original;

pt_original pt_original_of(pt_source *upstream, struct pt_run_state *run);

/* Has the right step's input kept for this one, which has been planned. */
bool pt_step_find_original(pt_step *step, pt_error **error);

/* These two accept NULL. The first takes on the upstream's format, to plan with it. */
void pt_original_follow(pt_original *original);
void pt_original_close(pt_original *original);

/* As pt_step_image_rows, in any order. */
bool pt_original_rows(pt_original *original, uint64_t top, uint64_t rows, pt_band *band);

/* Writes any rows of a frame that has several planes. */
void pt_original_interleave(pt_original *original, const pt_band *band);

#endif
