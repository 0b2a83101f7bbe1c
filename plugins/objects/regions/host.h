/* Labelling a mask of any size on the host. Only a table of pieces must stay in memory: strips that
 * the budget has no room for are worked out again when their rows are needed. */
#ifndef PT_PLUGINS_OBJECTS_HOST_H
#define PT_PLUGINS_OBJECTS_HOST_H

#include <pixtally/plugin.h>

#include "objects/regions/bits.h"
#include "objects/regions/options.h"

typedef struct pt_host_labels pt_host_labels;

/* Holes are filled in `bits`, which must outlive the result. NULL if the step has failed. */
pt_host_labels *pt_host_labels_new(pt_step *step, const pt_bits *bits,
                                   const pt_label_options *options);
void pt_host_labels_free(pt_host_labels **labels);

uint32_t pt_host_labels_count(const pt_host_labels *labels);

/* The label of run i is `labels[pieces[i]]`, which is 0 if its object was dropped. */
typedef struct pt_labelled_row {
    uint64_t y;
    size_t count;
    const pt_row_run *runs;
    const uint32_t *pieces, *labels;
} pt_labelled_row;

typedef void (*pt_row_visitor)(void *user, const pt_labelled_row *row);

/* Visits each of these rows once, on several threads. Going from top to bottom is fastest. */
void pt_host_labels_visit(pt_host_labels *labels, uint64_t top, uint64_t rows, pt_row_visitor visit,
                          void *user);

#endif
