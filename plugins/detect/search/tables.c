#include "detect/search/tables.h"

#include <limits.h>
#include <pixtally/host.h>

#include "base/sizes.h"

enum { HOST_TILE_PIXELS = 384, LINE_WORDS = 16 };

static pt_table_layout make_layout(const pt_model *model, uint32_t step, uint32_t windows) {
    uint32_t columns = (windows - 1) * step + model->width + 1;
    return (pt_table_layout){step, windows, columns, columns * (model->tilted ? 2 : 1)};
}

/* Everything but the gain. */
static pt_host_node place_node(const pt_model *model, const pt_model_node *node,
                               const pt_table_layout *layout) {
    pt_host_node placed = {.child = {node->child[PT_LEFT], node->child[PT_RIGHT]}};
    const pt_model_feature *feature = &node->feature;
    if (model->lbp) {
        const pt_weighted_rect *cell = feature->rects;
        for (int i = 0; i < 4; i++) {
            placed.columns[i] = pt_table_offset(layout, cell->x + i * cell->width, 0);
            placed.rows[i] = pt_table_offset(layout, 0, cell->y + i * cell->height);
        }
        memcpy(placed.subset, node->subset, sizeof placed.subset);
        return placed;
    }
    for (int i = 0; i < feature->rect_count; i++) {
        int32_t x = feature->rects[i].x, y = feature->rects[i].y;
        int32_t a = feature->rects[i].width, b = feature->rects[i].height;
        const int32_t upright[4][2] = {{x, y}, {x + a, y}, {x, y + b}, {x + a, y + b}};
        const int32_t tilted[4][2] = {
            {x, y}, {x - b, y + b}, {x + a, y + a}, {x + a - b, y + a + b}};
        for (int corner = 0; corner < 4; corner++) {
            const int32_t *at = feature->tilted ? tilted[corner] : upright[corner];
            placed.corners[4 * i + corner] =
                pt_table_offset(layout, at[0], at[1]) + (feature->tilted ? layout->columns : 0);
        }
        placed.weights[i] = feature->rects[i].weight;
    }
    placed.threshold = node->threshold;
    placed.has_third = placed.weights[2] != 0;
    return placed;
}

/* No sum of the stage's leaves is larger than `reach`, and all are multiples of 2^`unit`. */
typedef struct leaf_range {
    double reach;
    int unit;
} leaf_range;

static leaf_range measure_leaves(const pt_model *model, const pt_model_stage *stage) {
    leaf_range range = {.unit = 128};
    for (uint32_t t = 0; t < stage->tree_count; t++) {
        const pt_model_tree *tree = &model->trees[stage->first_tree + t];
        float largest = 0;
        for (uint32_t i = 0; i < 2 * tree->node_count; i++) {
            float leaf = fabsf(model->nodes[tree->first_node + i / 2].leaf[i % 2]);
            if (leaf == 0)
                continue;
            int exponent;
            unsigned mantissa = (unsigned)(frexpf(leaf, &exponent) * 0x1p24F);
            int unit = exponent - 24 + __builtin_ctz(mantissa);
            range.unit = unit < range.unit ? unit : range.unit;
            largest = fmaxf(largest, leaf);
        }
        range.reach += largest;
    }
    return range;
}

/* Stores each node's gain, in units of 1 / `scale`, and returns the leaf on the far right. */
static int64_t find_gains(const pt_model *model, const pt_model_tree *tree, double scale,
                          int64_t gains[PT_MAX_TREE_NODES]) {
    int64_t rightmost[PT_MAX_TREE_NODES], value[2] = {0};
    for (uint32_t i = tree->node_count; i-- > 0;) {
        const pt_model_node *node = &model->nodes[tree->first_node + i];
        for (int side = PT_LEFT; side <= PT_RIGHT; side++) {
            uint32_t child = node->child[side];
            value[side] = child > i && child < tree->node_count ? rightmost[child]
                                                                : llrint(node->leaf[side] * scale);
        }
        gains[i] = value[PT_LEFT] - value[PT_RIGHT];
        rightmost[i] = value[PT_RIGHT];
    }
    return value[PT_RIGHT];
}

static void make_host_stage(pt_host_tables *tables, const pt_model *model, uint32_t index) {
    const pt_model_stage *stage = &model->stages[index];
    pt_host_stage *made = &tables->stages[index];
    *made = (pt_host_stage){.first_node = model->trees[stage->first_tree].first_node};
    int exponent;
    frexp(fmax(measure_leaves(model, stage).reach, fabsf(stage->threshold)), &exponent);
    double scale = ldexp(1, 29 - exponent);
    int64_t threshold = llrint(stage->threshold * scale), gains[PT_MAX_TREE_NODES];
    for (uint32_t t = 0; t < stage->tree_count; t++) {
        const pt_model_tree *tree = &model->trees[stage->first_tree + t];
        threshold -= find_gains(model, tree, scale, gains);
        made->node_count += tree->node_count;
        for (uint32_t i = 0; i < tree->node_count; i++) {
            for (int step = 0; step < 2; step++) {
                pt_host_node *node = &tables->nodes[step][tree->first_node + i];
                *node =
                    place_node(model, &model->nodes[tree->first_node + i], &tables->layouts[step]);
                node->gain = (int32_t)gains[i];
                node->tree_nodes = (uint8_t)tree->node_count;
            }
        }
    }
    /* Half a unit for each leaf and for the threshold; the doubles' own error is far smaller. */
    int64_t slack = stage->tree_count / 2 + 4;
    made->fails_below = (int32_t)(threshold - slack);
    made->passes_from = (int32_t)(threshold + slack);
}

bool pt_host_tables_make(pt_host_tables *tables, const pt_model *model, pt_error **error) {
    *tables = (pt_host_tables){0};
    for (uint32_t step = 1; step <= 2; step++) {
        pt_table_layout layout = make_layout(model, step, HOST_TILE_PIXELS / step);
        /* An odd number of cache lines spreads the rows over all sets. */
        layout.pitch = (uint32_t)(pt_divide_up(layout.pitch, LINE_WORDS) | 1) * LINE_WORDS;
        tables->layouts[step - 1] = layout;
        tables->nodes[step - 1] = pt_alloc(model->node_count, sizeof(pt_host_node), error);
    }
    tables->stages = pt_alloc(model->stage_count, sizeof *tables->stages, error);
    if (!tables->nodes[0] || !tables->nodes[1] || !tables->stages)
        return false;
    for (uint32_t i = 0; i < model->stage_count; i++)
        make_host_stage(tables, model, i);
    return true;
}

void pt_host_tables_free(pt_host_tables *tables) {
    pt_free(tables->nodes[0]);
    pt_free(tables->nodes[1]);
    pt_free(tables->stages);
    *tables = (pt_host_tables){0};
}

typedef union device_node {
    pt_haar_node haar;
    pt_lbp_node lbp;
} device_node;

_Static_assert(sizeof(pt_haar_node) == sizeof(pt_lbp_node), "kernels step through either kind");

static device_node narrow_node(const pt_model *model, const pt_host_node *wide, int64_t gain,
                               const uint32_t next[2]) {
    if (model->lbp) {
        pt_lbp_node node = {.gain = gain, .next = {next[PT_LEFT], next[PT_RIGHT]}};
        for (int i = 0; i < 4; i++) {
            node.columns[i] = (uint16_t)(wide->columns[i] * sizeof(uint32_t));
            node.rows[i] = (uint16_t)(wide->rows[i] * sizeof(uint32_t));
        }
        memcpy(node.subset, wide->subset, sizeof node.subset);
        return (device_node){.lbp = node};
    }
    pt_haar_node node = {
        .threshold = wide->threshold, .gain = gain, .next = {next[PT_LEFT], next[PT_RIGHT]}};
    for (int i = 0; i < 12; i++)
        node.corners[i] = (uint16_t)(wide->corners[i] * sizeof(uint32_t));
    memcpy(node.weights, wide->weights, sizeof node.weights);
    return (device_node){.haar = node};
}

/* Sums of products of larger numbers stay normal, even after cancelling and times the factor. */
static bool may_underflow(const pt_host_node *node) {
    bool tiny = node->threshold != 0 && fabsf(node->threshold) < 0x1p-60F;
    for (int i = 0; i < 3; i++)
        tiny |= node->weights[i] != 0 && fabsf(node->weights[i]) < 0x1p-60F;
    return tiny;
}

/* All roots come first, and then the other nodes in the model's order. */
static void add_device_tree(pt_device_tables *tables, const pt_model *model, uint32_t index,
                            const int64_t *gains) {
    const pt_model_tree *tree = &model->trees[index];
    uint32_t before_inner = model->tree_count + tree->first_node - index - 1;
    for (uint32_t i = 0; i < tree->node_count; i++) {
        const pt_model_node *node = &model->nodes[tree->first_node + i];
        uint32_t next[2];
        for (int side = PT_LEFT; side <= PT_RIGHT; side++)
            next[side] = node->child[side] ? before_inner + node->child[side] : 0;
        for (uint32_t step = 0; step < 2; step++) {
            pt_host_node wide = place_node(model, node, &tables->layouts[step]);
            device_node *nodes = (device_node *)tables->data + step * model->node_count;
            nodes[i ? before_inner + i : index] = narrow_node(model, &wide, gains[i], next);
            tables->needs_denormals |= !model->lbp && may_underflow(&wide);
        }
    }
}

bool pt_device_tables_make(pt_device_tables *tables, const pt_model *model, pt_error **error) {
    *tables = (pt_device_tables){0};
    for (uint32_t step = 1; step <= 2; step++) {
        tables->layouts[step - 1] = make_layout(model, step, PT_TILE_COLUMNS);
        tables->layouts[step - 1].pitch |= 1; /* windows above each other use different banks */
    }
    if ((model->height + 1) * tables->layouts[1].pitch * sizeof(uint32_t) > UINT16_MAX)
        return true;
    size_t node_bytes = 2 * sizeof(device_node) * model->node_count;
    tables->bytes = node_bytes + sizeof(pt_device_stage) * model->stage_count;
    tables->data = pt_alloc(tables->bytes, 1, error);
    if (!tables->data)
        return false;

    pt_device_stage *stages = (pt_device_stage *)((char *)tables->data + node_bytes);
    for (uint32_t i = 0; i < model->stage_count; i++) {
        const pt_model_stage *stage = &model->stages[i];
        leaf_range range = measure_leaves(model, stage);
        double scale = ldexp(1, -range.unit);
        if (range.reach * scale >= 0x1p53)
            return true;
        double threshold = fmax(-0x1p54, fmin(0x1p54, ceil(stage->threshold * scale)));
        stages[i] = (pt_device_stage){stage->first_tree, stage->tree_count, (int64_t)threshold};
        for (uint32_t t = stage->first_tree; t < stage->first_tree + stage->tree_count; t++) {
            int64_t gains[PT_MAX_TREE_NODES];
            stages[i].threshold -= find_gains(model, &model->trees[t], scale, gains);
            add_device_tree(tables, model, t, gains);
        }
    }
    tables->usable = true;
    return true;
}

float pt_model_flat_from(const pt_model *model, uint32_t deviation) {
    double limit = deviation ? 1.0 / deviation : 0.1;
    double area = (model->width - 2.0) * (model->height - 2.0);
    float factor = (float)(limit / area);
    return area * factor < limit ? nextafterf(factor, 1) : factor;
}
