/* The level of white, for filters that compare an image with a model of 8-bit pictures. It takes
 * the common types with up to four channels. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_WHITE_WHITE_H
#define PT_PRIMITIVES_WHITE_WHITE_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

/* The stated level, or 255 for 8 bits. 0 if it has to be found from the pixels. Pure. */
double pt_white_known(const pt_format *format, const pt_meaning *meaning);

/* Adds the samples that make a band's luma to `totals`, a zeroed buffer of PT_WHITE_BYTES. No-data
 * and fully transparent pixels are left out. */
#define PT_WHITE_BYTES 24
void pt_white_add(pt_queue *queue, pt_buffer *totals, const pt_band *band,
                  const pt_meaning *meaning);

/* The least 2^n - 1 that covers the data. For integers it is at least 4095, so that noise stays
 * dark, and for floats it is 1 unless over 1% of the samples exceed that. Waits for the queue. */
double pt_white_found(pt_queue *queue, const pt_buffer *totals, pt_type type);

#endif
