/* Labelling a mask that lies whole on an OpenCL device. The rules of queue.h apply. */
#ifndef PT_PLUGINS_OBJECTS_DEVICE_H
#define PT_PLUGINS_OBJECTS_DEVICE_H

#include "objects/regions/bits.h"
#include "objects/regions/options.h"

/* As in kernels/label.cl. */
typedef struct pt_device_labels {
    pt_queue *queue;
    uint32_t width, words, word_count;
    pt_buffer *bits, *through, *labels;
} pt_device_labels;

/* Whether there is room for any mask of this shape. */
bool pt_device_labels_fit(pt_queue *queue, const pt_bits *shape);

/* Stores a band's bits, in the layout of pt_bits, from row `first_row` of `bits` on. */
void pt_device_pack(pt_queue *queue, const pt_pixel_rule *rule, const pt_band *band,
                    pt_buffer *bits, uint64_t first_row);

/* Its bits are yet to be packed. */
pt_device_labels pt_device_labels_make(pt_queue *queue, const pt_bits *shape);

/* It cannot split. */
void pt_device_labels_find(pt_device_labels *labels, const pt_label_options *options);
void pt_device_labels_paint(const pt_device_labels *labels, const pt_band *band);
void pt_device_labels_free(pt_device_labels *labels);

#endif
