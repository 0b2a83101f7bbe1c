#include "scans/trim/surround.h"

#include <pixtally/host.h>
#include <stdlib.h>

#include "base/sizes.h"

enum {
    FEWEST_MARKS =
        12, /* of a page; with fewer, only a sheet's edges show that black is no subject */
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

/* Where the solid cells end that lie behind a patch's outer edge. */
static ptrdiff_t run_end(const view *from, ptrdiff_t line, ptrdiff_t depth) {
    ptrdiff_t end = depth + EDGE_CELLS;
    while (end < from->depth && *flags_at(from, line, end) & SOLID)
        end++;
    return end;
}

/* Clears the outer edge, the solid cells behind it and their inner edge, here and in the lines to
 * either side, which may only graze the patch. */
static void clear_run(const view *from, ptrdiff_t line, ptrdiff_t depth) {
    for (ptrdiff_t end = run_end(from, line, depth) + EDGE_CELLS;
         depth < end && depth < from->depth; depth++)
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

typedef enum edge_kind { NO_EDGE, LEVEL_EDGE, TILTED_EDGE, RAGGED_EDGE } edge_kind;

/* Where the paper starts behind the black of this side, or 0 if there is no such black. */
static ptrdiff_t paper_depth(const view *from, ptrdiff_t line) {
    ptrdiff_t depth = patch_depth(from, line);
    return depth < 0 || depth > from->depth / STRAIGHT_PART ? 0 : run_end(from, line, depth);
}

/* Of the paper along the middle half of a side, which is clear of a tilted sheet's corners. */
static edge_kind find_paper_edge(view from) {
    ptrdiff_t first = from.lines / 4, last = from.lines - 1 - first;
    while (first < last && paper_depth(&from, first) <= EDGE_CELLS)
        first++;
    while (first < last && paper_depth(&from, last) <= EDGE_CELLS)
        last--;
    ptrdiff_t length = last - first, start = paper_depth(&from, first);
    ptrdiff_t rise = paper_depth(&from, last) - start;
    if (length <= 4 * (ptrdiff_t)EDGE_CELLS)
        return NO_EDGE;
    for (ptrdiff_t i = 0; i <= length; i++)
        if (labs((paper_depth(&from, first + i) - start) * length - rise * i) > EDGE_CELLS * length)
            return RAGGED_EDGE;
    return 3 * labs(rise) > length ? RAGGED_EDGE : rise ? TILTED_EDGE : LEVEL_EDGE;
}

/* A sheet fills most of the image, and has straight edges. One level edge may be a printed bar's.
 */
static bool find_sheet(const pt_cells *cells, uint8_t *flags, bool *is_tilted) {
    size_t count = cells->across * cells->down, black = 0, edges[RAGGED_EDGE + 1] = {0};
    for (size_t i = 0; i < count; i++)
        black += (flags[i] & IN_PATCH) > 0;
    for (trim_side each = 0; each < TRIM_SIDES; each++)
        edges[find_paper_edge(view_from(each, cells, flags))]++;
    bool is_sheet =
        2 * black < count && !edges[RAGGED_EDGE] && (edges[TILTED_EDGE] || edges[LEVEL_EDGE] > 1);
    *is_tilted = is_sheet && edges[TILTED_EDGE];
    return is_sheet;
}

/* The share of one side of a box of cells that lies in a patch. */
static double share_in_patch(const pt_cells *cells, const uint8_t *flags, scan_box box,
                             trim_side side) {
    bool is_row = side == TRIM_TOP || side == TRIM_BOTTOM;
    size_t x = side == TRIM_RIGHT ? box.right - 1 : box.left, found = 0;
    size_t y = side == TRIM_BOTTOM ? box.bottom - 1 : box.top;
    size_t length = is_row ? box.right - box.left : box.bottom - box.top;
    for (size_t i = 0; i < length; i++)
        found += (flags[y * cells->across + x + i * (is_row ? 1 : cells->across)] & IN_PATCH) > 0;
    return (double)found / (double)length;
}

/* Moves in the blackest side until none is black, and then each by a cell that it may graze. */
static scan_box find_blank_box(const pt_cells *cells, const uint8_t *flags, size_t reach) {
    size_t inset = pt_min(reach, pt_min(cells->across, cells->down));
    scan_box box = {inset, inset, cells->across - inset, cells->down - inset};
    while (box.left + 2 < box.right && box.top + 2 < box.bottom) {
        trim_side blackest = TRIM_SIDES;
        double most = 0;
        for (trim_side each = 0; each < TRIM_SIDES; each++) {
            double share = share_in_patch(cells, flags, box, each);
            blackest = share > most ? each : blackest;
            most = fmax(most, share);
        }
        if (blackest == TRIM_SIDES)
            return (scan_box){(box.left + 1) << cells->shift, (box.top + 1) << cells->shift,
                              (box.right - 1) << cells->shift, (box.bottom - 1) << cells->shift};
        box.left += blackest == TRIM_LEFT;
        box.top += blackest == TRIM_TOP;
        box.right -= blackest == TRIM_RIGHT;
        box.bottom -= blackest == TRIM_BOTTOM;
    }
    return SCAN_NO_BOX;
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

/* Returns whether there are any, and counts the other marks. */
static bool find_patches(scan_clusters *clusters, uint8_t *flags, size_t reach, size_t *others) {
    bool has_patches = false;
    for (size_t i = 0; i < clusters->width * clusters->height; i++)
        clusters->marked[i] = flags[i] & MARKED;
    while (scan_clusters_next(clusters))
        if (is_patch(clusters, flags, reach)) {
            flag_cluster(clusters, flags, IN_PATCH);
            has_patches = true;
        } else {
            ++*others;
        }
    return has_patches;
}

static trim_surround clear_patches(const pt_cells *cells, uint8_t *flags, size_t reach,
                                   size_t other_marks, pt_error **error) {
    trim_surround surround = {.blank = SCAN_NO_BOX};
    bool is_sheet = find_sheet(cells, flags, &surround.is_tilted);
    for (trim_side each = 0; each < TRIM_SIDES && (is_sheet || other_marks >= FEWEST_MARKS); each++)
        surround.is_found |= clear_side(view_from(each, cells, flags), error);
    if (is_sheet && surround.is_found)
        surround.blank = find_blank_box(cells, flags, reach);
    return surround;
}

trim_surround trim_clear_surround(const pt_cells *cells, pt_cell_marks *marks, uint64_t dust,
                                  pt_error **error) {
    size_t count = cells->across * cells->down, side = (size_t)1 << cells->shift;
    size_t reach = EDGE_CELLS + dust / side, other_marks = 0;
    uint8_t *flags = pt_alloc(count, 1, error);
    scan_clusters clusters;
    trim_surround surround = {.blank = SCAN_NO_BOX};
    if (scan_clusters_begin(&clusters, cells->across, cells->down, error) && flags) {
        for (size_t i = 0; i < count; i++)
            flags[i] = (marks[i].count > side / 4 ? MARKED : 0) |
                       (8 * (size_t)marks[i].count > 7 * side * side ? SOLID : 0);
        if (find_patches(&clusters, flags, reach, &other_marks) &&
            fill_specks(&clusters, flags, reach))
            surround = clear_patches(cells, flags, reach, other_marks, error);
    }
    for (size_t i = 0; surround.is_found && i < count; i++)
        if (flags[i] & CLEARED)
            marks[i] = (pt_cell_marks){0};
    scan_clusters_clear(&clusters);
    pt_free(flags);
    return surround;
}
