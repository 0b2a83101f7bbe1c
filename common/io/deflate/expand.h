/* The second half of inflating: from literals and matches to bytes. */
#ifndef PT_IO_DEFLATE_EXPAND_H
#define PT_IO_DEFLATE_EXPAND_H

#include "io/deflate/tokens.h"

typedef struct pt_expansion {
    uint8_t *start, *next, *end; /* of the output */
    size_t remembered;           /* the bytes before `start` that end `window` */
    uint8_t *window;             /* of PT_MAX_DISTANCE bytes */
} pt_expansion;

/* Uses up tokens until the output is full. Unless the window is full, they must have no matches. */
void pt_expand(pt_expansion *self, pt_tokens *tokens);

/* Moves the window past the output so far, so that the next can lie elsewhere. */
void pt_expansion_remember(pt_expansion *self);

#endif
