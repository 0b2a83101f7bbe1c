/* Covering boxes of an image, band by band. The work is small, so it is done in host memory: a
 * device hands over only the rows that a box touches. The rules of queue.h apply. */
#ifndef PT_DETECT_PAINT_H
#define PT_DETECT_PAINT_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

#include "detect/search/boxes.h"
#include "shared/presence.h"

typedef enum pt_cover_style { PT_COVER_PIXELATE, PT_COVER_FILL, PT_COVER_OUTLINE } pt_cover_style;

/* Starts as zeros. */
typedef struct pt_covers {
    pt_cover_style style;
    pt_boxes boxes; /* where they overlap, the later one wins */
    double white;   /* of an outline */
    pt_presence nodata;
    bool has_mask; /* alpha only says which pixels are valid */
    struct pt_cell_sums *cells;
} pt_covers;

/* Takes over the boxes, and grows them on each side by a percentage of their size. */
void pt_covers_start(pt_queue *queue, pt_covers *covers, pt_cover_style style, pt_boxes boxes,
                     double margin, const pt_format *format, const pt_meaning *meaning);

/* Pixelating needs to see every band, from the top, before it paints. */
void pt_covers_measure(pt_queue *queue, pt_covers *covers, const pt_band *band);

/* No-data stays no-data, a mask stays as it is, and no other pixel gets the no-data value. */
void pt_covers_paint(pt_queue *queue, pt_covers *covers, const pt_band *band);
void pt_covers_free(pt_covers *covers);

#endif
