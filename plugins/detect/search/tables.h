/* A model laid out for the searches of the two back ends.
 *
 * Both read a tile's integral image from a table of fixed pitch, so corners are plain offsets. A
 * table row holds the upright sums, and behind them any tilted ones. Leaves become whole numbers,
 * and each node holds only what going left gains over going right, so the trees of a stage add up
 * in any order. */
#ifndef PT_DETECT_TABLES_H
#define PT_DETECT_TABLES_H

#include "detect/search/model.h"
#include "shared/windows.h"

typedef struct pt_table_layout {
    uint32_t step;
    uint32_t windows; /* across a tile */
    uint32_t columns; /* of the integral image */
    uint32_t pitch;
} pt_table_layout;

static inline uint32_t pt_table_offset(const pt_table_layout *layout, int32_t x, int32_t y) {
    return (uint32_t)y * layout->pitch +
           pt_table_column((uint32_t)x, layout->step, layout->columns);
}

typedef struct pt_host_node {
    union {
        struct {
            uint32_t corners[12]; /* words, in the order of pt_haar_node */
            float weights[3];
            float threshold;
        };
        struct {
            uint32_t columns[4], rows[4];
            uint32_t subset[8];
        };
    };
    int32_t gain;
    uint8_t child[2];
    uint8_t tree_nodes; /* in a root */
    bool has_third;
} pt_host_node;

/* Gains of 32 bits are rounded, so a sum from `fails_below` up to `passes_from` proves nothing. */
typedef struct pt_host_stage {
    uint32_t first_node, node_count;
    int32_t fails_below, passes_from;
} pt_host_stage;

typedef struct pt_host_tables {
    pt_table_layout layouts[2]; /* for steps 1 and 2 */
    pt_host_node *nodes[2];     /* in the model's order */
    pt_host_stage *stages;
} pt_host_tables;

typedef struct pt_device_tables {
    pt_table_layout layouts[2];
    void *data; /* the nodes for step 1, those for step 2, then the stages */
    size_t bytes;
    /* Whether 64-bit sums give what doubles give, and offsets fit their 16 bits. */
    bool usable;
    bool needs_denormals;
} pt_device_tables;

/* Windows are evaluated in words of this many. */
#define PT_HOST_WORD 64

/* The caller frees the tables, even after a failure. */
bool pt_host_tables_make(pt_host_tables *tables, const pt_model *model, pt_error **error);
void pt_host_tables_free(pt_host_tables *tables);
bool pt_device_tables_make(pt_device_tables *tables, const pt_model *model, pt_error **error);

/* The least factor of a window that is rejected for its low variance. See pt_search. */
float pt_model_flat_from(const pt_model *model, uint32_t deviation);

#endif
