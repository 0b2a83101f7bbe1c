#include "scans/trim/surround.h"

#include <pixtally/host.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "scans/page/clusters.h"

enum {
    FEWEST_MARKS = 12, /* of a page; with fewer, the black may be the subject */
    STRAIGHT_PART = 4, /* the black's outer edge is straight for this part of a side */
    SOLID_PART = 4,    /* of its cells, at least, are black all over */
    EDGE_CELLS = 2,    /* that an edge may cover in part */
};

/* Flags of a cell. A patch is a long, solid group of cells that reaches the image's edge. */
enum { MARKED = 1, SOLID = 2, IN_PATCH = 4, CLEARED = 8 };

/* The cells as seen from one side: `lines` of them, each `depth` cells long. */
typedef struct view {
    uint8_t *first;
    ptrdiff_t along, inward, lines, depth;
} view;

static view view_from(trim_side side, const pt_cells *cells, uint8_t *flags) {
    ptrdiff_t across = (ptrdiff_t)cells->across, down = (ptrdiff_t)cells->down;
    const view views[TRIM_SIDES] = {
        [TRIM_LEFT] = {flags, across, 1, down, across},
        [TRIM_TOP] = {flags, 1, across, across, down},
        [TRIM_RIGHT] = {flags + across - 1, across, -1, down, across},
        [TRIM_BOTTOM] = {flags + (down - 1) * across, 1, -across, across, down},
    };
    return views[side];
}

static uint8_t *flags_at(const view *from, ptrdiff_t line, ptrdiff_t depth) {
    return from->first + line * from->along + depth * from->inward;
}

/* How deep the line's first mark lies, or -1 unless that is part of a patch. */
static ptrdiff_t patch_depth(const view *from, ptrdiff_t line) {
    for (ptrdiff_t depth = 0; depth < from->depth; depth++)
        if (*flags_at(from, line, depth) & MARKED)
            return *flags_at(from, line, depth) & IN_PATCH ? depth : -1;
    return -1;
}

/* Whether a patch has a straight edge, as the scan had, along this side. */
static bool has_straight_edge(const view *from, const ptrdiff_t *depths) {
    ptrdiff_t length = from->lines / STRAIGHT_PART;
    for (ptrdiff_t line = 0; length > 4 * (ptrdiff_t)EDGE_CELLS && line + length < from->lines;
         line++) {
        const ptrdiff_t *edge = depths + line;
        ptrdiff_t rise = edge[length] - edge[0], i = 0;
        /* A level edge with white outside it was printed, as a frame or a bar code is. */
        if (edge[0] > from->depth / STRAIGHT_PART || (edge[0] && !rise))
            continue;
        while (i <= length && edge[i] >= 0 &&
               labs((edge[i] - edge[0]) * length - rise * i) <= EDGE_CELLS * length)
            i++;
        if (i > length)
            return true;
    }
    return false;
}

/* Clears the outer edge, the solid cells behind it and their inner edge, here and in the lines to
 * either side, which may only graze the patch. */
static void clear_run(const view *from, ptrdiff_t line, ptrdiff_t depth) {
    ptrdiff_t end = depth + EDGE_CELLS;
    while (end < from->depth && *flags_at(from, line, end) & SOLID)
        end++;
    for (end += EDGE_CELLS; depth < end && depth < from->depth; depth++)
        for (ptrdiff_t near = line - (line > 0); near <= line + 1 && near < from->lines; near++)
            *flags_at(from, near, depth) |= *flags_at(from, near, depth) & IN_PATCH ? CLEARED : 0;
}

static bool clear_side(view from, pt_error **error) {
    ptrdiff_t *depths = pt_alloc((size_t)from.lines, sizeof *depths, error);
    for (ptrdiff_t line = 0; depths && line < from.lines; line++)
        depths[line] = patch_depth(&from, line);
    bool clears = depths && has_straight_edge(&from, depths);
    for (ptrdiff_t line = 0; clears && line < from.lines; line++)
        if (depths[line] >= 0)
            clear_run(&from, line, depths[line]);
    pt_free(depths);
    return clears;
}

static uint64_t longer_side(scan_box box) {
    return pt_max(box.right - box.left, box.bottom - box.top);
}

static bool is_long(const scan_clusters *cluster) {
    return longer_side(cluster->box) >= pt_min(cluster->width, cluster->height) / STRAIGHT_PART;
}

static void flag_cluster(const scan_clusters *cluster, uint8_t *flags, uint8_t flag) {
    for (size_t i = 0; i < cluster->count; i++)
        flags[cluster->cells[i]] |= flag;
}

/* White dust in the black counts as solid. Returns false if a patch has something written in it. */
static bool fill_specks(scan_clusters *gaps, uint8_t *flags, size_t dust) {
    for (size_t i = 0; i < gaps->width * gaps->height; i++)
        gaps->marked[i] = !(flags[i] & SOLID);
    gaps->next = 0;
    while (scan_clusters_next(gaps)) {
        scan_box box = gaps->box;
        bool is_inside =
            box.left && box.top && box.right < gaps->width && box.bottom < gaps->height;
        if (longer_side(box) <= dust)
            flag_cluster(gaps, flags, SOLID);
        else if (is_inside && !is_long(gaps) && flags[gaps->cells[0] - 1] & IN_PATCH)
            return false;
    }
    return true;
}

static bool is_patch(const scan_clusters *cluster, const uint8_t *flags, size_t reach) {
    scan_box box = cluster->box;
    size_t solid = 0;
    for (size_t i = 0; i < cluster->count; i++)
        solid += (flags[cluster->cells[i]] & SOLID) > 0;
    return SOLID_PART * solid > cluster->count && is_long(cluster) &&
           (pt_min(box.left, box.top) <= reach ||
            pt_min(cluster->width - box.right, cluster->height - box.bottom) <= reach);
}

/* Returns whether there are patches, and a page besides. */
static bool find_patches(scan_clusters *clusters, uint8_t *flags, size_t reach) {
    size_t count = 0, patches = 0;
    for (size_t i = 0; i < clusters->width * clusters->height; i++)
        clusters->marked[i] = flags[i] & MARKED;
    for (; scan_clusters_next(clusters); count++)
        if (is_patch(clusters, flags, reach)) {
            flag_cluster(clusters, flags, IN_PATCH);
            patches++;
        }
    return patches && count - patches >= FEWEST_MARKS;
}

bool trim_clear_surround(const pt_cells *cells, pt_cell_marks *marks, uint64_t dust,
                         pt_error **error) {
    size_t count = cells->across * cells->down, side = (size_t)1 << cells->shift;
    size_t reach = EDGE_CELLS + dust / side;
    uint8_t *flags = pt_alloc(count, 1, error);
    scan_clusters clusters;
    bool clears = false;
    if (scan_clusters_begin(&clusters, cells->across, cells->down, error) && flags) {
        for (size_t i = 0; i < count; i++)
            flags[i] = (marks[i].count > side / 4 ? MARKED : 0) |
                       (8 * (size_t)marks[i].count > 7 * side * side ? SOLID : 0);
        if (find_patches(&clusters, flags, reach) && fill_specks(&clusters, flags, reach)) {
            for (trim_side each = 0; each < TRIM_SIDES; each++)
                clears |= clear_side(view_from(each, cells, flags), error);
        }
    }
    for (size_t i = 0; clears && i < count; i++)
        if (flags[i] & CLEARED)
            marks[i] = (pt_cell_marks){0};
    scan_clusters_clear(&clusters);
    pt_free(flags);
    return clears;
}
