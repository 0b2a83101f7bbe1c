/* A source whose frames have the channels of its upstream's stack as their bands. */
#ifndef PT_ENGINE_JOINED_H
#define PT_ENGINE_JOINED_H

#include "engine/original.h"

typedef struct pt_joined {
    pt_source source;
    pt_original planes; /* keeps the channels of the current frame */
} pt_joined;

/* Puts one before a step whose plan asks for it, and plans that step again. */
bool pt_step_join_channels(pt_step *step, pt_error **error);

/* These two accept NULL. The first takes on the upstream's format, to plan with it. */
void pt_joined_follow(pt_joined *joined);
void pt_joined_close(pt_joined *joined);

/* The upstream's frame that has the first channel of this one. */
uint64_t pt_joined_first_page(const pt_joined *joined, uint64_t frame);

#endif
