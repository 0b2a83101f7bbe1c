#include "detect/search/boxes.h"

#include <math.h>
#include <pixtally/host.h>
#include <stdlib.h>
#include <string.h>

bool pt_boxes_append(pt_boxes *boxes, const pt_box *more, size_t count, pt_error **error) {
    if (!count)
        return true;
    pt_box *grown = pt_resize(boxes->at, boxes->count + count, sizeof *grown, error);
    if (!grown)
        return false;
    memcpy(grown + boxes->count, more, count * sizeof *more);
    *boxes = (pt_boxes){grown, boxes->count + count};
    return true;
}

void pt_boxes_free(pt_boxes *boxes) {
    pt_free(boxes->at);
    *boxes = (pt_boxes){0};
}

static int order(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int order_places(const pt_box *a, const pt_box *b) {
    return a->y != b->y ? order(a->y, b->y) : order(a->x, b->x);
}

static int order_sizes(const pt_box *a, const pt_box *b) {
    return a->width != b->width ? order(a->width, b->width) : order(a->height, b->height);
}

static int by_place(const void *first, const void *second) {
    const pt_box *a = first, *b = second;
    return 4 * order_places(a, b) + 2 * order_sizes(a, b) + order(a->neighbors, b->neighbors);
}

static int by_size(const void *a, const void *b) {
    return 2 * order_sizes(a, b) + order_places(a, b);
}

static void sort(pt_boxes *boxes, int (*compare)(const void *, const void *)) {
    if (boxes->count > 1)
        qsort(boxes->at, boxes->count, sizeof *boxes->at, compare);
}

/* The first box from `from` on that is not before `key`. It is usually near, so strides double. */
static size_t seek(const pt_boxes *boxes, size_t from, const pt_box *key,
                   int (*compare)(const void *, const void *)) {
    size_t stride = 1;
    while (stride <= boxes->count - from && compare(&boxes->at[from + stride - 1], key) < 0) {
        from += stride;
        stride *= 2;
    }
    while (stride /= 2)
        if (stride <= boxes->count - from && compare(&boxes->at[from + stride - 1], key) < 0)
            from += stride;
    return from;
}

static size_t find_leader(size_t *leaders, size_t box) {
    while (leaders[box] != box)
        box = leaders[box] = leaders[leaders[box]];
    return box;
}

static int64_t slack_of(const pt_box *box) {
    return (box->width + box->height) / 10;
}

/* A run is boxes of one size in one row, each similar to the next. It starts as a group, so that
 * even a picture full of windows costs little more than sorting them. */
static void find_runs(const pt_boxes *boxes, size_t *leaders, size_t *run_ends) {
    for (size_t first = 0, end = 1; first < boxes->count; end++) {
        const pt_box *last = &boxes->at[end - 1], *next = last + 1;
        if (end < boxes->count && order_sizes(last, next) == 0 && next->y == last->y &&
            next->x - last->x <= slack_of(last))
            continue;
        for (size_t i = first; i < end; i++) {
            leaders[i] = first;
            run_ends[i] = end;
        }
        first = end;
    }
}

static bool run_has_x(const pt_boxes *run, int64_t low, int64_t high) {
    pt_box key = {.x = low, .y = run->at->y, .width = run->at->width, .height = run->at->height};
    size_t at = seek(run, 0, &key, by_size);
    return at < run->count && run->at[at].x <= high;
}

/* Joins a run with the similar boxes after it. Those are no smaller, so its own size sets the
 * tolerance, and in each size they lie in a rectangle of places. */
static void link_run(const pt_boxes *boxes, size_t *leaders, const size_t *run_ends, size_t first) {
    const pt_boxes run = {boxes->at + first, run_ends[first] - first};
    const pt_box *box = run.at;
    int64_t slack = slack_of(box), left = box->x - slack, right = box[run.count - 1].x + slack;
    size_t leader = find_leader(leaders, first);
    for (size_t at = run_ends[first]; at < boxes->count;) {
        pt_box other = boxes->at[at];
        int64_t wider = other.width - box->width, taller = other.height - box->height;
        if (wider > 2 * slack || taller > 2 * slack)
            break;
        if (other.y > box->y + slack - taller) {
            other.y = INT64_MAX;
        } else if (other.y < box->y - slack) {
            other.y = box->y - slack;
        } else if (other.x > right - wider) {
            other.y++;
        } else if (other.x >= left && run_has_x(&run, other.x - slack + wider, other.x + slack)) {
            size_t theirs = find_leader(leaders, at), earlier = theirs < leader ? theirs : leader;
            leaders[theirs] = leaders[leader] = earlier;
            leader = earlier;
            at = run_ends[at];
            continue;
        }
        other.x = left;
        at = seek(boxes, at + 1, &other, by_size);
    }
}

/* A leader is the first of its group, and gathers the sums. */
static void average_groups(pt_boxes *boxes, size_t *leaders, uint32_t min_neighbors) {
    for (size_t i = 0; i < boxes->count; i++) {
        pt_box *box = &boxes->at[i], *sum = &boxes->at[find_leader(leaders, i)];
        if (sum == box)
            continue;
        *sum = (pt_box){sum->x + box->x, sum->y + box->y, sum->width + box->width,
                        sum->height + box->height, sum->neighbors + 1};
        box->neighbors = 0;
    }
    size_t kept = 0;
    for (size_t i = 0; i < boxes->count; i++) {
        pt_box sum = boxes->at[i];
        if (sum.neighbors <= min_neighbors)
            continue;
        float share = 1.0F / (float)sum.neighbors;
        boxes->at[kept++] = (pt_box){llrintf((float)sum.x * share), llrintf((float)sum.y * share),
                                     llrintf((float)sum.width * share),
                                     llrintf((float)sum.height * share), sum.neighbors};
    }
    boxes->count = kept;
}

/* Marks the weaker groups that lie inside this one. */
static void swallow(const pt_boxes *boxes, const pt_box *outer, size_t *swallowed) {
    int64_t dx = llrint((double)outer->width * 0.2), dy = llrint((double)outer->height * 0.2);
    int64_t left = outer->x - dx, right = outer->x + outer->width + dx;
    int64_t bottom = outer->y + outer->height + dy;
    pt_box key = {.x = left, .y = outer->y - dy};
    size_t at = seek(boxes, 0, &key, by_place);
    while (at < boxes->count && boxes->at[at].y < bottom) {
        const pt_box *inner = &boxes->at[at];
        if (inner->x < left || inner->x >= right) {
            key.y = inner->y + (inner->x >= right);
            at = seek(boxes, at + 1, &key, by_place);
            continue;
        }
        bool weaker = inner->neighbors < 3 || outer->neighbors > inner->neighbors;
        swallowed[at++] |= inner != outer && weaker && inner->x + inner->width <= right &&
                           inner->y + inner->height <= bottom;
    }
}

bool pt_boxes_group(pt_boxes *boxes, uint32_t min_neighbors, pt_error **error) {
    size_t *marks = pt_alloc(boxes->count, 2 * sizeof *marks, error);
    if (!marks)
        return false;
    sort(boxes, by_size);
    size_t *run_ends = marks + boxes->count;
    find_runs(boxes, marks, run_ends);
    for (size_t first = 0; first < boxes->count; first = run_ends[first])
        link_run(boxes, marks, run_ends, first);
    average_groups(boxes, marks, min_neighbors);

    sort(boxes, by_place);
    memset(marks, 0, boxes->count * sizeof *marks);
    for (size_t i = 0; i < boxes->count; i++)
        swallow(boxes, &boxes->at[i], marks);
    size_t kept = 0;
    for (size_t i = 0; i < boxes->count; i++)
        if (!marks[i])
            boxes->at[kept++] = boxes->at[i];
    boxes->count = kept;
    pt_free(marks);
    return true;
}

void pt_boxes_finish(pt_boxes *boxes, int64_t width, int64_t height) {
    for (size_t i = 0; i < boxes->count; i++) {
        pt_box *box = &boxes->at[i];
        box->width = box->x + box->width > width ? width - box->x : box->width;
        box->height = box->y + box->height > height ? height - box->y : box->height;
    }
    sort(boxes, by_place);
}
