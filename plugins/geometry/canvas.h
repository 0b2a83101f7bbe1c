#ifndef PT_GEOMETRY_CANVAS_H
#define PT_GEOMETRY_CANVAS_H

#include <pixtally/queue.h>

/* Fills a band of the canvas with the rows of `picture` that fall into it, whose own first pixel
 * lies at `left`, `top`, and with the pixel `fill` elsewhere. Grey becomes RGB, and alpha is added,
 * if the canvas has them. `picture` may have no rows. The rules of queue.h apply. */
void pt_lay_on_canvas(pt_queue *queue, const pt_band *picture, uint64_t left, uint64_t top,
                      const pt_buffer *fill, const pt_band *canvas);

#endif
