#include "detect_oracle.h"

#include <stdlib.h>

typedef struct layer {
    int width, height;
    int64_t *sums, *squares; /* with a first row and column of zeros */
    int64_t *tilted;
} layer;

static void find_tap(int place, int to, int from, int *near, int *far, int *weight) {
    double position = (place + 0.5) * (1 / ((double)to / from)) - 0.5;
    int whole = (int)floor(position);
    *weight = (int)rint(256 * (position - whole));
    *near = whole < 0 ? 0 : whole < from ? whole : from - 1;
    *far = whole + 1 < from ? whole + 1 : from - 1;
}

static int64_t corner(const layer *image, const int64_t *table, int x, int y) {
    return table[y * (image->width + 1) + x];
}

static int64_t rect_sum(const layer *image, const int64_t *table, int x, int y, int a, int b) {
    return corner(image, table, x, y) - corner(image, table, x + a, y) -
           corner(image, table, x, y + b) + corner(image, table, x + a, y + b);
}

static void fill_tilted(layer *image) {
    for (int y = 0; y <= image->height; y++) {
        for (int x = 0; x <= image->width; x++) {
            for (int row = 0; row < y; row++) {
                int left = x - 1 - (y - row - 1), end = x + (y - row - 1);
                left = left < 0 ? 0 : left;
                end = end > image->width ? image->width : end;
                image->tilted[y * (image->width + 1) + x] +=
                    rect_sum(image, image->sums, left, row, end - left, 1);
            }
        }
    }
}

static layer make_layer(check *t, const picture *luma, float scale, bool tilted) {
    int from_width = (int)luma->format.width, from_height = (int)luma->format.height;
    layer image = {.width = (int)rintf((float)from_width / scale),
                   .height = (int)rintf((float)from_height / scale)};
    int pitch = image.width + 1;
    size_t words = (size_t)pitch * (image.height + 1);
    image.sums = check_alloc(t, 3 * words, sizeof(int64_t));
    image.squares = image.sums + words;
    image.tilted = image.squares + words;
    const uint8_t *source = luma->pixels;
    for (int y = 0; y < image.height; y++) {
        int top, bottom, down, left, right, across;
        find_tap(y, image.height, from_height, &top, &bottom, &down);
        const uint8_t *upper = source + top * from_width, *lower = source + bottom * from_width;
        int64_t sum = 0, square = 0;
        for (int x = 0; x < image.width; x++) {
            find_tap(x, image.width, from_width, &left, &right, &across);
            int above = upper[left] * (256 - across) + upper[right] * across;
            int below = lower[left] * (256 - across) + lower[right] * across;
            int value = (above * (256 - down) + below * down + 32768) >> 16;
            int at = (y + 1) * pitch + x + 1;
            image.sums[at] = image.sums[at - pitch] + (sum += value);
            image.squares[at] = image.squares[at - pitch] + (square += value * value);
        }
    }
    if (tilted)
        fill_tilted(&image);
    return image;
}

static bool lbp_goes_left(const layer *image, const pt_model_node *node, int x, int y) {
    const pt_weighted_rect *part = node->feature.rects;
    static const int bits[9] = {128, 64, 32, 1, 0, 16, 2, 4, 8};
    int64_t sums[9];
    for (int i = 0; i < 9; i++)
        sums[i] = rect_sum(image, image->sums, x + part->x + i % 3 * part->width,
                           y + part->y + i / 3 * part->height, part->width, part->height);
    int code = 0;
    for (int i = 0; i < 9; i++)
        code += sums[i] >= sums[4] ? bits[i] : 0;
    return node->subset[code >> 5] & 1U << (code & 31);
}

static bool haar_goes_left(const layer *image, const pt_model_node *node, int left, int top,
                           float factor) {
    float value = 0;
    for (int i = 0; i < node->feature.rect_count; i++) {
        const pt_weighted_rect *rect = &node->feature.rects[i];
        int x = left + rect->x, y = top + rect->y, a = rect->width, b = rect->height;
        const int64_t *tilted = image->tilted;
        int64_t sum = node->feature.tilted
                          ? corner(image, tilted, x, y) - corner(image, tilted, x - b, y + b) -
                                corner(image, tilted, x + a, y + a) +
                                corner(image, tilted, x + a - b, y + a + b)
                          : rect_sum(image, image->sums, x, y, a, b);
        value += rect->weight * (float)sum;
    }
    return value * factor < node->threshold;
}

enum { TOO_FLAT = -1 };

/* How many stages the window passes. */
static int stages_passed(const layer *image, const pt_model *model, int x, int y) {
    float factor = 0;
    if (!model->lbp) {
        int a = (int)model->width - 2, b = (int)model->height - 2;
        int64_t sum = rect_sum(image, image->sums, x + 1, y + 1, a, b);
        int64_t spread = a * b * rect_sum(image, image->squares, x + 1, y + 1, a, b) - sum * sum;
        if (spread <= 0)
            return TOO_FLAT;
        factor = (float)(1 / sqrt((double)spread));
        if (!((double)a * b * factor < 0.1))
            return TOO_FLAT;
    }
    for (uint32_t index = 0; index < model->stage_count; index++) {
        const pt_model_stage *stage = &model->stages[index];
        double sum = 0;
        for (uint32_t i = stage->first_tree; i < stage->first_tree + stage->tree_count; i++) {
            const pt_model_node *root = model->nodes + model->trees[i].first_node;
            for (const pt_model_node *node = root;;) {
                int side = !(model->lbp ? lbp_goes_left(image, node, x, y)
                                        : haar_goes_left(image, node, x, y, factor));
                if (!node->child[side]) {
                    sum += node->leaf[side];
                    break;
                }
                node = root + node->child[side];
            }
        }
        if (sum < stage->threshold)
            return (int)index;
    }
    return (int)model->stage_count;
}

enum { MAX_SCALES = 1000 };

static size_t list_scales(const pt_model *model, const pt_search *search, const pt_format *format,
                          float scales[MAX_SCALES]) {
    size_t count = 0;
    float nearest = 0;
    double factor = 1, best = INFINITY;
    while (count < MAX_SCALES && rint(model->width * factor) <= (double)format->width &&
           rint(model->height * factor) <= (double)format->height) {
        float scale = (float)factor;
        double width = rintf((float)model->width * scale);
        double height = rintf((float)model->height * scale);
        double widest = search->max_size[0] ? search->max_size[0] : (double)format->width;
        double tallest = search->max_size[1] ? search->max_size[1] : (double)format->height;
        if (width >= search->min_size[0] && height >= search->min_size[1] && width <= widest &&
            height <= tallest)
            scales[count++] = scale;
        double distance =
            pow(width - search->min_size[0], 2) + pow(height - search->min_size[1], 2);
        nearest = distance < best ? scale : nearest;
        best = fmin(best, distance);
        factor *= search->scale_factor;
    }
    if (!count && nearest)
        scales[count++] = nearest;
    return count;
}

static bool similar(const pt_box *a, const pt_box *b) {
    int64_t width = a->width < b->width ? a->width : b->width;
    double slack = 0.2 * (width + (a->height < b->height ? a->height : b->height)) * 0.5;
    return llabs(a->x - b->x) <= slack && llabs(a->y - b->y) <= slack &&
           llabs(a->x + a->width - b->x - b->width) <= slack &&
           llabs(a->y + a->height - b->y - b->height) <= slack;
}

static bool is_swallowed(const pt_box *a, const pt_box *b) {
    int64_t dx = llrint(0.2 * b->width), dy = llrint(0.2 * b->height);
    return a != b && a->x >= b->x - dx && a->y >= b->y - dy &&
           a->x + a->width <= b->x + b->width + dx && a->y + a->height <= b->y + b->height + dy &&
           (b->neighbors > fmax(3, a->neighbors) || a->neighbors < 3);
}

/* Each group is gathered at the front of the boxes that remain. */
static void group(check *t, pt_boxes *boxes, int64_t min_neighbors) {
    pt_box *groups = check_alloc(t, boxes->count + 1, sizeof *groups), *all = boxes->at;
    size_t count = 0;
    for (size_t first = 0, end; first < boxes->count; first = end) {
        int64_t x = 0, y = 0, width = 0, height = 0;
        end = first + 1;
        for (size_t i = first; i < end; i++) {
            x += all[i].x, y += all[i].y, width += all[i].width, height += all[i].height;
            for (size_t j = end; j < boxes->count; j++) {
                if (similar(&all[i], &all[j])) {
                    pt_box member = all[j];
                    all[j] = all[end];
                    all[end++] = member;
                }
            }
        }
        int64_t members = (int64_t)(end - first);
        float share = 1.0F / (float)members;
        if (members > min_neighbors)
            groups[count++] = (pt_box){llrintf(x * share), llrintf(y * share),
                                       llrintf(width * share), llrintf(height * share), members};
    }
    boxes->count = 0;
    for (size_t i = 0; i < count; i++) {
        bool kept = true;
        for (size_t j = 0; j < count; j++)
            kept &= !is_swallowed(&groups[i], &groups[j]);
        if (kept)
            all[boxes->count++] = groups[i];
    }
}

static int in_reading_order(const void *first, const void *second) {
    const pt_box *a = first, *b = second;
    const int64_t differences[] = {a->y - b->y, a->x - b->x, a->width - b->width,
                                   a->height - b->height, a->neighbors - b->neighbors};
    for (int i = 0; i < 5; i++)
        if (differences[i])
            return differences[i] < 0 ? -1 : 1;
    return 0;
}

pt_boxes oracle_detect(check *t, const pt_model *model, const pt_search *search,
                       const picture *luma) {
    float scales[MAX_SCALES];
    size_t scale_count = list_scales(model, search, &luma->format, scales), room = 1;
    int width = (int)model->width, height = (int)model->height, stripes = 0;
    for (size_t i = 0; i < scale_count; i++)
        room +=
            (size_t)((double)(luma->format.width * luma->format.height) / scales[i] / scales[i]);
    pt_boxes boxes = {check_alloc(t, room, sizeof(pt_box)), 0};
    for (size_t i = 0; i < scale_count; i++) {
        float scale = scales[i];
        layer image = make_layer(t, luma, scale, model->tilted);
        if (i == 0)
            stripes = (int)ceil((image.width - width + 1) / 32.0);
        int step = scale < 2 ? 2 : 1, rows = image.height - height + 1, steps = rows / step;
        double scanned = stripes > 0 ? stripes * step * fmax(1, ceil((double)steps / stripes)) : 0;
        for (int y = 0; y < rows && y < scanned; y += step) {
            for (int x = 0; x <= image.width - width; x += step) {
                int passed = stages_passed(&image, model, x, y);
                if (passed == (int)model->stage_count)
                    boxes.at[boxes.count++] =
                        (pt_box){llrintf(x * scale), llrintf(y * scale), llrintf(width * scale),
                                 llrintf(height * scale), 1};
                x += passed == 0 ? step : 0;
            }
        }
    }
    if (search->min_neighbors)
        group(t, &boxes, search->min_neighbors);
    for (pt_box *box = boxes.at; box < boxes.at + boxes.count; box++) {
        box->width = (int64_t)fmin(box->width, (double)luma->format.width - box->x);
        box->height = (int64_t)fmin(box->height, (double)luma->format.height - box->y);
    }
    qsort(boxes.at, boxes.count, sizeof *boxes.at, in_reading_order);
    return boxes;
}
