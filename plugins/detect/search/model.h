/* A Haar or LBP cascade, as its file describes it. */
#ifndef PT_DETECT_MODEL_H
#define PT_DETECT_MODEL_H

#include <pixtally/error.h>

/* Up to here a window's sum of squares fits 32 bits. */
#define PT_MAX_WINDOW 256
#define PT_MAX_TREE_NODES 255

typedef struct pt_weighted_rect {
    int32_t x, y, width, height;
    float weight;
} pt_weighted_rect;

/* For LBP, the one rectangle is the top-left cell of nine. */
typedef struct pt_model_feature {
    pt_weighted_rect rects[3];
    uint8_t rect_count;
    bool tilted;
} pt_model_feature;

enum { PT_LEFT, PT_RIGHT };

typedef struct pt_model_node {
    pt_model_feature feature;
    float threshold;    /* Haar */
    uint32_t subset[8]; /* LBP: the codes that go left */
    uint8_t child[2];   /* counted from the tree's root, and after this node; 0 for a leaf */
    float leaf[2];      /* 0 where there is a child */
} pt_model_node;

typedef struct pt_model_tree {
    uint32_t first_node, node_count;
} pt_model_tree;

typedef struct pt_model_stage {
    uint32_t first_tree, tree_count;
    float threshold; /* already lowered by 1e-5 */
} pt_model_stage;

typedef struct pt_model {
    uint32_t width, height;
    bool lbp;
    bool tilted; /* some feature is */
    uint32_t stage_count, tree_count, node_count;
    pt_model_stage *stages;
    pt_model_tree *trees;
    pt_model_node *nodes;
} pt_model;

/* Reads either of OpenCV's XML layouts. Messages start with the line. The caller frees the model,
 * even after a failure. */
bool pt_model_parse(pt_model *model, const char *bytes, size_t size, pt_error **error);
void pt_model_free(pt_model *model);

#endif
