#include "jobs/compare/regions.h"

#include "base/sizes.h"

enum {
    GAP = 12, /* so many equal pixels do not part a cluster: the words of a line stay together */
    MOST_REGIONS = 1000, /* the last one grows to take in all further ones */
};

compare_clusters compare_clusters_begin(GArray *regions) {
    if (!regions)
        return (compare_clusters){0};
    return (compare_clusters){regions, g_array_new(false, false, sizeof(compare_box)),
                              g_array_new(false, false, sizeof(compare_box))};
}

static compare_box *last_of(GArray *boxes) {
    return boxes->len ? &g_array_index(boxes, compare_box, boxes->len - 1) : NULL;
}

static void close_box(GArray *regions, compare_box box) {
    if (regions->len < MOST_REGIONS)
        g_array_append_val(regions, box);
    else
        *last_of(regions) = compare_box_around(*last_of(regions), box);
}

/* Boxes come in the order of their left sides. */
static void join(GArray *boxes, compare_box box) {
    compare_box *last = last_of(boxes);
    if (last && box.left <= last->right + GAP)
        *last = compare_box_around(*last, box);
    else
        g_array_append_val(boxes, box);
}

/* The first stretch of differing pixels from `x` on; empty if there is none. */
static compare_box next_stretch(const uint8_t *marks, size_t x, compare_box row) {
    x = compare_find_mark(marks, x, row.right, COMPARE_MARK_DIFFERENT);
    if (x == row.right)
        return (compare_box){0};
    size_t end = x + 1;
    for (size_t probe = pt_min(end + GAP + 1, row.right); probe > end;) {
        if (marks[probe - 1] == COMPARE_MARK_DIFFERENT) {
            end = probe;
            probe = pt_min(end + GAP + 1, row.right);
        } else {
            probe--;
        }
    }
    return (compare_box){x, row.top, end, row.bottom};
}

void compare_clusters_add(compare_clusters *clusters, const uint8_t *marks, compare_box bounds) {
    GArray *open = clusters->open, *next = g_array_set_size(clusters->next, 0);
    compare_box stretch = next_stretch(marks, bounds.left, bounds);
    for (size_t i = 0; i < open->len || stretch.right;) {
        const compare_box *box = i < open->len ? &g_array_index(open, compare_box, i) : NULL;
        if (!box || (stretch.right && stretch.left < box->left)) {
            join(next, stretch);
            stretch = next_stretch(marks, stretch.right, bounds);
            continue;
        }
        if (bounds.top > box->bottom + GAP)
            close_box(clusters->regions, *box);
        else
            join(next, *box);
        i++;
    }
    clusters->open = next;
    clusters->next = open;
}

static int in_reading_order(const void *a, const void *b) {
    const compare_box *one = a, *other = b;
    if (one->top != other->top)
        return one->top < other->top ? -1 : 1;
    return (one->left > other->left) - (one->left < other->left);
}

void compare_clusters_end(compare_clusters *clusters) {
    if (!clusters->regions)
        return;
    for (size_t i = 0; i < clusters->open->len; i++)
        close_box(clusters->regions, g_array_index(clusters->open, compare_box, i));
    g_array_sort(clusters->regions, in_reading_order);
    g_array_unref(clusters->open);
    g_array_unref(clusters->next);
}
