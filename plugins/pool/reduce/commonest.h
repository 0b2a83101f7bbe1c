/* Pooling class codes: each block gives the code that most of its valid samples have. */
#ifndef PT_POOL_COMMONEST_H
#define PT_POOL_COMMONEST_H

#include "pool/reduce/pool.h"

/* The work for each pixel grows with the number of codes in its block. */
#define PT_MAX_COMMONEST_SIZE 64

/* Takes the bands that pt_pool does. */
void pt_pool_commonest(pt_queue *queue, const pt_pooling *pooling, bool fill, const pt_band *input,
                       const pt_band *output);

#endif
