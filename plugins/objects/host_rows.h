/* A band's rows in host memory, for work that only the host does. The rules of queue.h apply. */
#ifndef PT_PLUGINS_OBJECTS_HOST_ROWS_H
#define PT_PLUGINS_OBJECTS_HOST_ROWS_H

#include <pixtally/queue.h>

typedef struct pt_host_rows {
    pt_band band;
    uint8_t *pixels; /* NULL if the queue has failed */
    size_t pitch;
    void *copy; /* of a device's band */
} pt_host_rows;

/* The first has the band's content, and the second has none yet. */
pt_host_rows pt_host_rows_read(pt_queue *queue, const pt_band *band);
pt_host_rows pt_host_rows_for(pt_queue *queue, const pt_band *band);

/* Both free the rows. The first makes them the band's content. */
void pt_host_rows_write(pt_queue *queue, pt_host_rows *rows);
void pt_host_rows_free(pt_host_rows *rows);

/* How many of a band's rows each thread takes. Painting labels and measuring them share rows out
 * alike, so that a core mostly reads what is in its own cache. */
uint64_t pt_share_rows(const pt_context *context, uint64_t width, uint64_t rows);

static inline void *pt_host_row(const pt_host_rows *rows, uint64_t y) {
    return rows->pixels + (y - rows->band.top) * rows->pitch;
}

#endif
