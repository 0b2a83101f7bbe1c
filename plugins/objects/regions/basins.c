#include "objects/regions/basins.h"

#include <pixtally/host.h>
#include <stdlib.h>

#include "base/simd.h"
#include "base/sizes.h"
#include "objects/records.h"
#include "objects/regions/forest.h"

/* A neck lies this far below the lower of its two peaks: in pixels, which is more than the steps of
 * a smooth outline give, and as a share of that peak. */
#define LEAST_DIP 0.7
#define LEAST_DIP_SHARE 0.05

/* Marks a cell that holds its basin's number, and no longer the cell that it climbs to. */
#define NUMBERED 0x80000000U

enum { STAYS = 2, FEW_SADDLES = 1024 };

/* Runs are taken in blocks of this many pixels, which fill a vector. The last block may reach past
 * the run, at most into the spare bytes that end every allocation. */
enum { BLOCK = 8 };

/* A pixel of a strip's first or last row. */
typedef struct rim_pixel {
    uint32_t piece, height;
    int32_t leaves; /* the step along x with which it climbs across the seam, or STAYS */
} rim_pixel;

typedef struct pt_relief {
    uint32_t *peaks;    /* of each piece */
    pt_records saddles; /* a height for each pair of pieces that touch */
    uint32_t width;
    rim_pixel *first_row, *last_row;
} pt_relief;

/* A strip's pixels, with a margin. */
typedef struct grid {
    const pt_strip *strip;
    ptrdiff_t pitch;
    uint32_t *heights, *cells;
} grid;

static pt_saddle saddle_between(uint32_t a, uint32_t b, uint32_t height) {
    return (pt_saddle){a < b ? a : b, a < b ? b : a, height};
}

/* Two basins touch at many pixels, of which the highest counts. */
static void raise_saddle(pt_records *saddles, pt_saddle saddle, pt_error **error) {
    uint32_t number = pt_records_find(saddles, (uint64_t)saddle.a << 32 | saddle.b, error);
    if (number)
        *pt_record_at(saddles, number - 1) =
            pt_max(*pt_record_at(saddles, number - 1), saddle.height);
}

/* Unless both lie on the outline, pixels that meet at a corner also have a neighbour in common. */
static bool touch(uint32_t height, uint32_t other, bool may_touch) {
    return height && other && (may_touch || height > 1 || other > 1);
}

static ptrdiff_t cell_at(const grid *own, uint32_t row, uint32_t x) {
    return (row + 1) * own->pitch + x + 1;
}

#define EACH_RUN(strip, row, run)                                                                  \
    for (uint32_t row = 0; (row) < (strip)->rows; (row)++)                                         \
        for (const pt_row_run *(run) = (strip)->runs + (strip)->row_runs[row];                     \
             (run) < (strip)->runs + (strip)->row_runs[(row) + 1]; (run)++)

/* Makes each cell lead to its highest neighbour. A corner is no way between equals, as it may be
 * all that they share. */
PT_INLINE void climb_block(const uint32_t *restrict heights, uint32_t *restrict cells, ptrdiff_t at,
                           ptrdiff_t pitch) {
#pragma GCC unroll 1
    for (int32_t i = 0; i < BLOCK; i++) {
        uint32_t highest = 0, step = 0;
#pragma GCC unroll 9
        for (int k = 0; k < 9; k++) {
            ptrdiff_t offset = (k / 3 - 1) * pitch + k % 3 - 1;
            uint32_t height = heights[at + offset + i], is_corner = k % 2 == 0 && k != 4;
            height = height > is_corner ? height : 0;
            step = height > highest ? (uint32_t)offset : step;
            highest = height > highest ? height : highest;
        }
        cells[at + i] = (uint32_t)at + (uint32_t)i + step;
    }
}

PT_INLINE void climb_body(grid own) {
    EACH_RUN(own.strip, row, run) {
        for (uint32_t x = run->start; x < run->end; x += BLOCK)
            climb_block(own.heights, own.cells, cell_at(&own, row, x), own.pitch);
    }
}
PT_VECTORIZE(climb, (grid own), (own))

/* Notes which pixels of the first or last row climb out of the strip, `down` rows, and ends their
 * way there. */
static void cut_at_rim(const grid *own, uint32_t row, int down, rim_pixel *rim) {
    const pt_strip *strip = own->strip;
    for (uint32_t i = strip->row_runs[row]; i < strip->row_runs[row + 1]; i++)
        for (uint32_t x = strip->runs[i].start; x < strip->runs[i].end; x++) {
            ptrdiff_t at = cell_at(own, row, x), right = own->cells[at] - (at + down * own->pitch);
            bool leaves = right >= -1 && right <= 1;
            rim[x] = (rim_pixel){0, own->heights[at], leaves ? (int32_t)right : STAYS};
            own->cells[at] = leaves ? (uint32_t)at : own->cells[at];
        }
}

/* Going backwards, this shortens every way that leads forwards to one step. Returns the number of
 * cells that lead nowhere. */
static uint32_t shorten_ways(const grid *own) {
    const pt_strip *strip = own->strip;
    uint32_t *cells = own->cells, ends = 0;
    for (uint32_t row = strip->rows; row--;)
        for (uint32_t i = strip->row_runs[row + 1]; i-- > strip->row_runs[row];) {
            ptrdiff_t first = cell_at(own, row, strip->runs[i].start);
            for (ptrdiff_t at = cell_at(own, row, strip->runs[i].end); at-- > first;) {
                ends += cells[at] == at;
                cells[at] = cells[cells[at]];
            }
        }
    return ends;
}

/* Gives the cell, and those on its way, the number of their basin. */
static void follow(const grid *own, uint32_t start, uint32_t *peaks, uint32_t *count) {
    uint32_t *cells = own->cells, at = start;
    while (!(cells[at] & NUMBERED) && cells[at] != at)
        at = cells[at];
    if (cells[at] == at) {
        peaks[*count] = own->heights[at];
        cells[at] = NUMBERED | (*count)++;
    }
    for (uint32_t on = start, next; on != at; on = next) {
        next = cells[on];
        cells[on] = cells[at];
    }
}

/* Returns the number of runs, once they are cut. */
static uint32_t number_basins(const grid *own, uint32_t *peaks) {
    uint32_t *cells = own->cells, count = 0, runs = 0;
    EACH_RUN(own->strip, row, run) {
        uint32_t before = 0, end = (uint32_t)cell_at(own, row, run->end);
        for (uint32_t at = (uint32_t)cell_at(own, row, run->start); at < end; at++) {
            uint32_t next = cells[cells[at] & NUMBERED ? at : cells[at]];
            if (next & NUMBERED)
                cells[at] = next;
            else
                follow(own, at, peaks, &count);
            runs += cells[at] != before;
            before = cells[at];
        }
    }
    return runs;
}

/* False if no pixel of the block has another basin at one of these steps. */
PT_INLINE bool may_meet(const grid *own, ptrdiff_t at, const ptrdiff_t steps[4]) {
    const uint32_t *heights = own->heights + at, *cells = own->cells + at;
    uint32_t differences = 0;
#pragma GCC unroll 1
    for (ptrdiff_t i = 0; i < BLOCK; i++)
#pragma GCC unroll 4
        for (size_t side = 0; side < 4; side++)
            differences |= (cells[i] ^ cells[i + steps[side]]) &
                           -(uint32_t)((heights[i] != 0) & (heights[i + steps[side]] != 0));
    return differences;
}

PT_INLINE void find_saddles_body(const grid *own, bool joins_corners, pt_records *saddles,
                                 pt_error **error) {
    const ptrdiff_t steps[] = {-1, -own->pitch, -own->pitch - 1, -own->pitch + 1};
    EACH_RUN(own->strip, row, run) {
        ptrdiff_t end = cell_at(own, row, run->end);
        for (ptrdiff_t first = cell_at(own, row, run->start); first < end; first += BLOCK) {
            if (row && !may_meet(own, first, steps))
                continue;
            for (ptrdiff_t at = first; at < first + BLOCK && at < end; at++)
                for (size_t side = 0; side < (row ? PT_COUNT(steps) : 1); side++) {
                    ptrdiff_t other = at + steps[side];
                    if (touch(own->heights[at], own->heights[other], side < 2 || joins_corners) &&
                        own->cells[at] != own->cells[other])
                        raise_saddle(
                            saddles,
                            saddle_between(own->cells[at] ^ NUMBERED, own->cells[other] ^ NUMBERED,
                                           (uint32_t)pt_min(own->heights[at], own->heights[other])),
                            error);
                }
        }
    }
}
PT_VECTORIZE(find_saddles,
             (const grid *own, bool joins_corners, pt_records *saddles, pt_error **error),
             (own, joins_corners, saddles, error))

static void cut_runs(const grid *own, pt_strip *cut) {
    EACH_RUN(own->strip, row, run) {
        const uint32_t *cells = own->cells + cell_at(own, row, 0);
        for (uint32_t x = run->start; x < run->end && row == 0; x++)
            cut->relief->first_row[x].piece = cells[x] ^ NUMBERED;
        for (uint32_t x = run->start; x < run->end && row + 1 == cut->rows; x++)
            cut->relief->last_row[x].piece = cells[x] ^ NUMBERED;
        for (uint32_t start = run->start, end = start; start < run->end; start = end) {
            while (end < run->end && cells[end] == cells[start])
                end++;
            uint32_t index = cut->row_runs[cut->rows]++;
            cut->pieces[index] = cells[start] ^ NUMBERED;
            cut->runs[index] = (pt_row_run){start, end};
        }
        if (row + 1 < cut->rows)
            cut->row_runs[row + 1] = cut->row_runs[cut->rows];
    }
    for (uint32_t row = 1; row < cut->rows; row++)
        cut->row_runs[row] = (uint32_t)pt_max(cut->row_runs[row], cut->row_runs[row - 1]);
}

static void find_in_grid(const grid *own, pt_strip *strip, bool joins_corners) {
    pt_error **error = &strip->error;
    pt_relief *relief = strip->relief;
    climb(*own);
    cut_at_rim(own, 0, -1, relief->first_row);
    cut_at_rim(own, strip->rows - 1, 1, relief->last_row);
    strip->piece_count = shorten_ways(own);
    relief->peaks = pt_alloc(strip->piece_count, sizeof *relief->peaks, error);
    if (!relief->peaks)
        return;
    uint32_t runs = number_basins(own, relief->peaks);
    find_saddles(own, joins_corners, &relief->saddles, error);
    strip->row_runs = pt_alloc_zeroed(strip->rows + 1, sizeof *strip->row_runs, error);
    strip->runs = pt_alloc(runs, sizeof *strip->runs, error);
    strip->pieces = pt_alloc(runs, sizeof *strip->pieces, error);
    if (!*error)
        cut_runs(own, strip);
}

bool pt_basins_find(pt_strip *strip, const pt_distances *distances, bool joins_corners) {
    pt_error **error = &strip->error;
    uint32_t width = distances->bits->width;
    pt_strip uncut = *strip;
    strip->row_runs = strip->pieces = NULL;
    strip->runs = NULL;
    grid own = {&uncut, (ptrdiff_t)width + 2,
                .heights = pt_distances_of_strip(distances, strip->top, error)};
    own.cells = pt_alloc_zeroed((strip->rows + 2) * (size_t)own.pitch, sizeof *own.cells, error);
    strip->relief = pt_alloc(1, sizeof *strip->relief, error);
    if (strip->relief)
        *strip->relief = (pt_relief){.saddles.words = 1,
                                     .width = width,
                                     .first_row = pt_alloc_zeroed(width, sizeof(rim_pixel), error),
                                     .last_row = pt_alloc_zeroed(width, sizeof(rim_pixel), error)};
    if (strip->relief && !*error)
        find_in_grid(&own, strip, joins_corners);
    pt_free(own.heights);
    pt_free(own.cells);
    pt_strip_free_runs(&uncut);
    return !*error;
}

void pt_landscape_free(pt_landscape *landscape) {
    pt_free(landscape->peaks);
    pt_free(landscape->saddles);
    *landscape = (pt_landscape){0};
}

void pt_basins_free_relief(pt_strip *strip) {
    if (!strip->relief)
        return;
    pt_free(strip->relief->peaks);
    pt_records_free(&strip->relief->saddles);
    pt_free(strip->relief->first_row);
    pt_free(strip->relief->last_row);
    pt_free(strip->relief);
    strip->relief = NULL;
}

/* `whole` has room for three more saddles a column. */
static void cross_seam(pt_landscape *whole, const pt_strip *upper, const pt_strip *lower,
                       bool joins_corners, uint32_t *parents) {
    int64_t width = lower->relief->width;
    for (int64_t x = 0; x < width; x++)
        for (int dx = x ? -1 : 0; dx <= 1 && x + dx < width; dx++) {
            const rim_pixel *below = &lower->relief->first_row[x];
            const rim_pixel *above = &upper->relief->last_row[x + dx];
            if (!touch(below->height, above->height, !dx || joins_corners))
                continue;
            uint32_t a = upper->first_piece + above->piece, b = lower->first_piece + below->piece;
            if (below->leaves == dx || above->leaves == -dx)
                pt_forest_unite(parents, a, b);
            else
                whole->saddles[whole->saddle_count++] =
                    (pt_saddle){a, b, (uint32_t)pt_min(below->height, above->height)};
        }
}

static int by_pieces(const void *left, const void *right) {
    const pt_saddle *one = left, *other = right;
    if (one->a != other->a)
        return one->a < other->a ? -1 : 1;
    return (one->b > other->b) - (one->b < other->b);
}

/* Leaves one saddle between the roots of any two pieces. A seam cuts a basin into many pieces, so
 * most saddles then vanish. */
static void settle_saddles(pt_landscape *whole, uint32_t *parents) {
    pt_saddle *saddles = whole->saddles;
    size_t count = 0, kept = 0;
    for (size_t i = 0; i < whole->saddle_count; i++) {
        saddles[count] = saddle_between(pt_forest_root(parents, saddles[i].a),
                                        pt_forest_root(parents, saddles[i].b), saddles[i].height);
        count += saddles[count].a != saddles[count].b;
    }
    qsort(saddles, count, sizeof *saddles, by_pieces);
    for (size_t i = 0; i < count; i++)
        if (kept && by_pieces(&saddles[kept - 1], &saddles[i]) == 0)
            saddles[kept - 1].height =
                (uint32_t)pt_max(saddles[kept - 1].height, saddles[i].height);
        else
            saddles[kept++] = saddles[i];
    whole->saddle_count = whole->settled = kept;
}

bool pt_basins_add(pt_landscape *whole, const pt_strip *upper, const pt_strip *lower,
                   bool joins_corners, uint32_t *parents, pt_error **error) {
    const pt_relief *own = lower->relief;
    uint32_t first = lower->first_piece;
    size_t most = whole->saddle_count + own->saddles.count + 3 * (size_t)own->width;
    uint32_t *peaks = pt_resize(whole->peaks, first + lower->piece_count, sizeof *peaks, error);
    pt_saddle *saddles = pt_resize(whole->saddles, most, sizeof *saddles, error);
    whole->peaks = peaks ? peaks : whole->peaks;
    whole->saddles = saddles ? saddles : whole->saddles;
    if (!peaks || !saddles)
        return false;
    memcpy(peaks + first, own->peaks, lower->piece_count * sizeof *peaks);
    if (upper)
        cross_seam(whole, upper, lower, joins_corners, parents);
    if (whole->saddle_count > 2 * whole->settled + FEW_SADDLES)
        settle_saddles(whole, parents);
    for (size_t i = 0; i < own->saddles.count; i++) {
        const uint64_t *height = pt_record_at(&own->saddles, i);
        uint64_t pair = pt_record_key(height);
        saddles[whole->saddle_count++] =
            (pt_saddle){first + (uint32_t)(pair >> 32), first + (uint32_t)pair, (uint32_t)*height};
    }
    return true;
}

/* Ties go by the basins' first pixels, so that where the seams lie plays no part. */
static int highest_first(const void *left, const void *right) {
    const pt_saddle *one = left, *other = right;
    if (one->height != other->height)
        return one->height > other->height ? -1 : 1;
    return by_pieces(left, right);
}

static bool is_neck(uint32_t saddle, uint32_t lower_peak) {
    double radius = sqrt(lower_peak);
    return radius - sqrt(saddle) >= fmax(LEAST_DIP, LEAST_DIP_SHARE * radius);
}

void pt_basins_unite(pt_landscape *whole, uint32_t piece_count, uint32_t *parents) {
    uint32_t *peaks = whole->peaks;
    for (uint32_t piece = 0; piece < piece_count; piece++) {
        uint32_t root = pt_forest_root(parents, piece);
        peaks[root] = (uint32_t)pt_max(peaks[root], peaks[piece]);
    }
    settle_saddles(whole, parents);
    qsort(whole->saddles, whole->saddle_count, sizeof *whole->saddles, highest_first);
    for (size_t i = 0; i < whole->saddle_count; i++) {
        pt_saddle saddle = whole->saddles[i];
        uint32_t a = peaks[pt_forest_root(parents, saddle.a)];
        uint32_t b = peaks[pt_forest_root(parents, saddle.b)];
        if (!is_neck(saddle.height, (uint32_t)pt_min(a, b)))
            peaks[pt_forest_unite(parents, saddle.a, saddle.b)] = (uint32_t)pt_max(a, b);
    }
}
