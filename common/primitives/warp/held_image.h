/* A whole image from which any rectangle can be read. It stays on the queue's back end if there is
 * room, and otherwise goes to a store, in strips of columns. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_WARP_HELD_IMAGE_H
#define PT_PRIMITIVES_WARP_HELD_IMAGE_H

#include <pixtally/store.h>

typedef struct pt_held_image {
    pt_band whole; /* without a buffer if the image is in the store */
    pt_store *store;
    uint64_t reserved;
} pt_held_image;

pt_held_image pt_held_image_new(pt_queue *queue, const pt_format *format);

/* It takes one that is all zeros too. */
void pt_held_image_clear(pt_queue *queue, pt_held_image *image);

void pt_held_image_put(pt_queue *queue, pt_held_image *image, const pt_band *band);

/* Fills a band from the image's rows of the same numbers, starting at column `left`. Only an image
 * in a store can give less than its whole width. */
void pt_held_image_get(pt_queue *queue, const pt_held_image *image, uint64_t left,
                       const pt_band *band);

#endif
