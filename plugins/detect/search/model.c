#include "detect/search/model.h"

#include <float.h>
#include <glib.h>
#include <math.h>
#include <pixtally/host.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "detect/search/xml.h"

enum { HAAR_NODE_NUMBERS = 4, LBP_NODE_NUMBERS = 11 };

/* The first error sticks, and functions take NULL for an element that was missing. */
typedef struct reader {
    const char *bytes;
    pt_model *model;
    pt_error *error;
    pt_model_feature *features;
    uint32_t feature_count;
    pt_model_node tree[PT_MAX_TREE_NODES]; /* in the file's order */
    double numbers[PT_MAX_TREE_NODES * LBP_NODE_NUMBERS];
} reader;

PT_PRINTF(3, 4) static void refuse(reader *in, const pt_element *place, const char *format, ...) {
    if (in->error)
        return;
    char cause[256];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    pt_fail(&in->error, PT_ERROR_DATA, "line %u: %s", place ? pt_element_line(place, in->bytes) : 0,
            cause);
}

static const pt_element *require(reader *in, const pt_element *parent, const char *name) {
    const pt_element *child = parent ? pt_element_find(parent, name) : NULL;
    if (parent && !child)
        refuse(in, parent, "<%.40s> has no <%s>", parent->name, name);
    return child;
}

/* The first item of a list that must have some. */
static const pt_element *require_items(reader *in, const pt_element *list) {
    if (list && !list->children)
        refuse(in, list, "<%.40s> is empty", list->name);
    return in->error || !list ? NULL : pt_element_first(list);
}

static const pt_element *next_item(const reader *in, const pt_element *item) {
    return in->error ? NULL : pt_element_next(item);
}

static char *skip_space(char *text) {
    while (g_ascii_isspace(*text))
        text++;
    return text;
}

/* Most numbers in a model are short and whole, and strtod is slow. */
static bool parse_number(const char *word, double *value) {
    const char *digits = word + (*word == '-'), *end = digits;
    int64_t whole = 0;
    while (g_ascii_isdigit(*end) && end - digits < 15)
        whole = whole * 10 + (*end++ - '0');
    if (end == digits || end[*end == '.'])
        return pt_parse_real(word, value) && fabs(*value) <= FLT_MAX;
    *value = (double)(*word == '-' ? -whole : whole);
    return true;
}

/* Fills `numbers` from the element's text, and returns how many there are. */
static size_t read_numbers(reader *in, const pt_element *element) {
    size_t count = 0;
    if (!element)
        return 0;
    for (char *word = skip_space(element->text); *word && !in->error; count++) {
        char *end = word;
        while (*end && !g_ascii_isspace(*end))
            end++;
        char behind = *end;
        *end = '\0';
        if (count == PT_COUNT(in->numbers))
            refuse(in, element, "<%.40s> holds too many numbers", element->name);
        else if (!parse_number(word, &in->numbers[count]))
            refuse(in, element, "'%.40s' is not a finite 32-bit number", word);
        *end = behind;
        word = skip_space(end);
    }
    return in->error ? 0 : count;
}

static bool read_exactly(reader *in, const pt_element *element, size_t count) {
    size_t found = read_numbers(in, element);
    if (element && found != count)
        refuse(in, element, "<%.40s> holds %zu numbers instead of %zu", element->name, found,
               count);
    return element && !in->error;
}

static int64_t whole(reader *in, const pt_element *place, const char *what, double value,
                     int64_t low, int64_t high) {
    if (value >= (double)low && value <= (double)high && value == floor(value))
        return (int64_t)value;
    char text[PT_REAL_TEXT_SIZE];
    refuse(in, place, "%s is %s, but must be a whole number from %lld to %lld", what,
           pt_real_text(value, text), (long long)low, (long long)high);
    return low;
}

static float read_float(reader *in, const pt_element *parent, const char *name) {
    return read_exactly(in, require(in, parent, name), 1) ? (float)in->numbers[0] : 0;
}

static int64_t read_whole(reader *in, const pt_element *element, const char *what, int64_t low,
                          int64_t high) {
    return read_exactly(in, element, 1) ? whole(in, element, what, in->numbers[0], low, high) : low;
}

static bool text_is(const pt_element *element, const char *word) {
    char *text = skip_space(element->text);
    return strncmp(text, word, strlen(word)) == 0 && !*skip_space(text + strlen(word));
}

static void read_rect(reader *in, const pt_element *element, pt_model_feature *feature) {
    const pt_model *model = in->model;
    if (!read_exactly(in, element, model->lbp ? 4 : 5))
        return;
    int32_t n[4];
    for (int i = 0; i < 4; i++)
        n[i] = (int32_t)whole(in, element, "a rectangle's place or size", in->numbers[i], -65535,
                              65535);
    pt_weighted_rect rect = {n[0], n[1], n[2], n[3], model->lbp ? 1 : (float)in->numbers[4]};
    int32_t cells = model->lbp ? 3 : 1;
    int32_t left = feature->tilted ? rect.x - rect.height : rect.x;
    int32_t right = rect.x + cells * rect.width;
    int32_t bottom = rect.y + cells * rect.height + (feature->tilted ? rect.width : 0);
    if (rect.width < 0 || rect.height < 0 || left < 0 || rect.y < 0 ||
        right > (int32_t)model->width || bottom > (int32_t)model->height)
        refuse(in, element, "the %sfeature %d %d %d %d lies outside the %u x %u window",
               feature->tilted ? "tilted " : "", n[0], n[1], n[2], n[3], model->width,
               model->height);
    feature->rects[feature->rect_count++] = rect;
}

static pt_model_feature read_feature(reader *in, const pt_element *element) {
    pt_model_feature feature = {0};
    if (!element)
        return feature;
    if (in->model->lbp) {
        read_rect(in, require(in, element, "rect"), &feature);
        return feature;
    }
    feature.tilted = read_whole(in, pt_element_find(element, "tilted"), "<tilted>", 0, 1);
    const pt_element *rects = require(in, element, "rects");
    if (rects && rects->children > PT_COUNT(feature.rects))
        refuse(in, rects, "a feature has at most 3 rectangles, not %u", rects->children);
    for (const pt_element *rect = require_items(in, rects); rect; rect = next_item(in, rect))
        read_rect(in, rect, &feature);
    return feature;
}

/* Appends `tree` to the model breadth first, which puts children after their parents. */
static void add_tree(reader *in, const pt_element *place, uint32_t count) {
    pt_model *model = in->model;
    if (in->error)
        return;
    pt_model_node *nodes =
        pt_resize(model->nodes, model->node_count + count, sizeof *nodes, &in->error);
    model->nodes = nodes ? nodes : model->nodes;
    pt_model_tree *trees =
        pt_resize(model->trees, model->tree_count + 1, sizeof *trees, &in->error);
    model->trees = trees ? trees : model->trees;
    if (!nodes || !trees)
        return;
    nodes += model->node_count;
    trees[model->tree_count++] = (pt_model_tree){model->node_count, count};
    model->node_count += count;

    bool reached[PT_MAX_TREE_NODES] = {true};
    uint32_t placed = 1;
    nodes[0] = in->tree[0];
    for (uint32_t i = 0; i < placed; i++) {
        model->tilted |= nodes[i].feature.tilted;
        for (int side = PT_LEFT; side <= PT_RIGHT; side++) {
            uint8_t child = nodes[i].child[side];
            if (!child)
                continue;
            if (reached[child]) {
                refuse(in, place, "the tree has a cycle: node %u is reached twice", child);
                return;
            }
            reached[child] = true;
            nodes[i].child[side] = (uint8_t)placed;
            nodes[placed++] = in->tree[child];
        }
    }
    if (placed < count)
        refuse(in, place, "the tree has a cycle or a loose part: its root leads to %u of %u nodes",
               placed, count);
}

static bool tree_fits(reader *in, const pt_element *place, size_t nodes) {
    if (nodes > PT_MAX_TREE_NODES)
        refuse(in, place, "a tree has at most %d nodes, not %zu", PT_MAX_TREE_NODES, nodes);
    return !in->error;
}

static void read_tree(reader *in, const pt_element *element) {
    const pt_element *list = require(in, element, "internalNodes");
    size_t each = in->model->lbp ? LBP_NODE_NUMBERS : HAAR_NODE_NUMBERS;
    size_t numbers = read_numbers(in, list), count = numbers / each;
    if (!count || numbers % each)
        refuse(in, list, "<internalNodes> holds %zu numbers, but a node has %zu", numbers, each);
    if (!tree_fits(in, list, count))
        return;

    int64_t links[PT_MAX_TREE_NODES][2];
    for (size_t i = 0; i < count; i++) {
        const double *n = in->numbers + i * each;
        for (int side = PT_LEFT; side <= PT_RIGHT; side++)
            links[i][side] =
                whole(in, list, "a node's child", n[side], -(int64_t)count, (int64_t)count - 1);
        int64_t feature = whole(in, list, "a node's feature", n[2], 0, in->feature_count - 1);
        in->tree[i] = (pt_model_node){.feature = in->features[feature], .threshold = (float)n[3]};
        for (size_t word = 0; in->model->lbp && word < 8; word++)
            in->tree[i].subset[word] =
                (uint32_t)whole(in, list, "a word of codes", n[3 + word], INT32_MIN, UINT32_MAX);
    }
    if (!read_exactly(in, require(in, element, "leafValues"), count + 1))
        return;
    for (size_t i = 0; i < count; i++) {
        for (int side = PT_LEFT; side <= PT_RIGHT; side++) {
            if (links[i][side] > 0)
                in->tree[i].child[side] = (uint8_t)links[i][side];
            else
                in->tree[i].leaf[side] = (float)in->numbers[-links[i][side]];
        }
    }
    add_tree(in, list, (uint32_t)count);
}

static void read_old_tree(reader *in, const pt_element *element) {
    static const char *const children[] = {"left_node", "right_node"};
    static const char *const leaves[] = {"left_val", "right_val"};
    if (!tree_fits(in, element, element->children))
        return;
    pt_model_node *node = in->tree;
    for (const pt_element *at = require_items(in, element); at; at = next_item(in, at), node++) {
        *node = (pt_model_node){.feature = read_feature(in, require(in, at, "feature"))};
        node->threshold = read_float(in, at, "threshold");
        for (int side = PT_LEFT; side <= PT_RIGHT; side++) {
            const pt_element *child = pt_element_find(at, children[side]);
            if (!child) {
                node->leaf[side] = read_float(in, at, leaves[side]);
                continue;
            }
            node->child[side] =
                (uint8_t)read_whole(in, child, "a node's child", 0, element->children - 1);
            if (!node->child[side])
                refuse(in, child, "the tree has a cycle: a node leads back to the root");
        }
    }
    add_tree(in, element, element->children);
}

static void read_stages(reader *in, const pt_element *cascade, const char *threshold,
                        const char *trees, void (*read_one)(reader *, const pt_element *)) {
    pt_model *model = in->model;
    const pt_element *list = require(in, cascade, "stages"), *at = require_items(in, list);
    if (!at)
        return;
    model->stages = pt_alloc(list->children, sizeof *model->stages, &in->error);
    for (; at && model->stages; at = next_item(in, at)) {
        pt_model_stage stage = {.first_tree = model->tree_count};
        stage.threshold = read_float(in, at, threshold) - 1e-5F;
        for (const pt_element *tree = require_items(in, require(in, at, trees)); tree;
             tree = next_item(in, tree))
            read_one(in, tree);
        stage.tree_count = model->tree_count - stage.first_tree;
        model->stages[model->stage_count++] = stage;
    }
}

/* The variance is taken inside a border of one pixel. */
enum { MIN_WINDOW = 3 };

static void read_old_layout(reader *in, const pt_element *cascade, const pt_element *size) {
    if (!read_exactly(in, size, 2))
        return;
    in->model->width =
        (uint32_t)whole(in, size, "the window's width", in->numbers[0], MIN_WINDOW, PT_MAX_WINDOW);
    in->model->height =
        (uint32_t)whole(in, size, "the window's height", in->numbers[1], MIN_WINDOW, PT_MAX_WINDOW);
    read_stages(in, cascade, "stage_threshold", "trees", read_old_tree);
}

static void read_new_layout(reader *in, const pt_element *cascade) {
    pt_model *model = in->model;
    const pt_element *boost = require(in, cascade, "stageType");
    const pt_element *kind = require(in, cascade, "featureType");
    if (!boost || !kind)
        return;
    if (!text_is(boost, "BOOST"))
        refuse(in, boost, "<stageType> must be BOOST");
    model->lbp = text_is(kind, "LBP");
    if (!model->lbp && !text_is(kind, "HAAR"))
        refuse(in, kind, "<featureType> must be HAAR or LBP");
    model->width = (uint32_t)read_whole(in, require(in, cascade, "width"), "the window's width",
                                        MIN_WINDOW, PT_MAX_WINDOW);
    model->height = (uint32_t)read_whole(in, require(in, cascade, "height"), "the window's height",
                                         MIN_WINDOW, PT_MAX_WINDOW);

    const pt_element *list = require(in, cascade, "features"), *at = require_items(in, list);
    if (!at)
        return;
    in->features = pt_alloc(list->children, sizeof *in->features, &in->error);
    for (; at && in->features; at = next_item(in, at))
        in->features[in->feature_count++] = read_feature(in, at);
    read_stages(in, cascade, "stageThreshold", "weakClassifiers", read_tree);
}

static void read_document(reader *in, const pt_element *root) {
    if (strcmp(root->name, "opencv_storage") != 0)
        refuse(in, root, "not an OpenCV cascade: it starts with <%.40s>, not <opencv_storage>",
               root->name);
    const pt_element *cascade = require_items(in, root);
    if (!cascade)
        return;
    const pt_element *size = pt_element_find(cascade, "size");
    if (size)
        read_old_layout(in, cascade, size);
    else
        read_new_layout(in, cascade);
}

bool pt_model_parse(pt_model *model, const char *bytes, size_t size, pt_error **error) {
    *model = (pt_model){0};
    reader *in = pt_alloc_zeroed(1, sizeof *in, error);
    if (!in)
        return false;
    in->bytes = bytes;
    in->model = model;
    pt_xml document;
    if (pt_cascade_xml_parse(&document, bytes, size, &in->error))
        read_document(in, document.root);
    pt_xml_free(&document);
    bool done = pt_error_move(error, &in->error);
    pt_free(in->features);
    pt_free(in);
    return done;
}

void pt_model_free(pt_model *model) {
    pt_free(model->stages);
    pt_free(model->trees);
    pt_free(model->nodes);
    *model = (pt_model){0};
}
