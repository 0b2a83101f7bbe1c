/* Copying some channels of a band. The rules of queue.h apply. */
#ifndef PT_GEOMETRY_PICK_CHANNELS_H
#define PT_GEOMETRY_PICK_CHANNELS_H

#include <pixtally/meaning.h>
#include <pixtally/queue.h>

/* `picks` holds a uint32_t for each channel of the output: the input's channel that it copies.
 * shared/select.h says what becomes of no-data. */
void pt_pick_channels(pt_queue *queue, const pt_buffer *picks, const pt_band *input,
                      const pt_meaning *input_meaning, const pt_band *output,
                      const pt_meaning *output_meaning);

#endif
