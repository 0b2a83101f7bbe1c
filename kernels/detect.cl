/* Haar and LBP detection. All scales lie side by side in one atlas, which has one integral image.
 * A work-group copies a tile of that into local memory and takes the tile's windows through every
 * stage, compacting the survivors after each. */
#include "parts/rank.cl"
#include "shared/windows.h"

#define DIVIDE_UP(value, unit) (((value) + (unit)-1) / (unit))

static inline global const pt_piece *find_piece(global const pt_piece *pieces, uint count,
                                                uint index, bool by_block) {
    while (count > 1) {
        uint half_count = count / 2;
        global const pt_piece *middle = pieces + half_count;
        if ((by_block ? middle->first_block : middle->first_tile) <= index)
            pieces = middle;
        count -= half_count;
    }
    return pieces;
}

/* `plan` holds the pieces, and then their taps. */
kernel void detect_resize(BAND(atlas), BAND(luma), global const uint *plan, uint piece_count) {
    uint block = (uint)get_group_id(0);
    pt_piece piece = *find_piece((global const pt_piece *)plan, piece_count, block, true);
    block -= piece.first_block;
    uint across = DIVIDE_UP(piece.width, PT_BLOCK_COLUMNS), lanes = PT_BLOCK_COLUMNS / 4;
    uint x = block % across * PT_BLOCK_COLUMNS + group_item() % lanes * 4;
    uint top = block / across * PT_BLOCK_ROWS, end = min(top + PT_BLOCK_ROWS, piece.height);
    if (x >= piece.width)
        return;
    uint taps[4];
    for (uint i = 0; i < 4; i++)
        taps[i] = plan[piece.x_taps + min(x + i, piece.width - 1)];
    for (uint y = top + group_item() / lanes; y < end; y += GROUP_SIZE / lanes) {
        uint y_tap = plan[piece.y_taps + y];
        global const uchar *above = ROW(luma, y_tap >> PT_TAP_BITS);
        global const uchar *below = ROW(luma, DIVIDE_UP(y_tap, PT_TAP_ONE));
        uchar pixels[4];
        for (uint i = 0; i < 4; i++) {
            uint near = taps[i] >> PT_TAP_BITS, far = DIVIDE_UP(taps[i], PT_TAP_ONE);
            pixels[i] =
                pt_tap_round(pt_tap_blend(pt_tap_blend(above[near], above[far], taps[i]),
                                          pt_tap_blend(below[near], below[far], taps[i]), y_tap));
        }
        *(global uchar4 *)(ROW(atlas, piece.top + y) + piece.left + x) =
            (uchar4)(pixels[0], pixels[1], pixels[2], pixels[3]);
    }
}

/* A node is four vectors, laid out as pt_haar_node or pt_lbp_node. */
#define NODE_VECTORS 4

#define WORD_AT(window, bytes) (*(local const uint *)((window) + (bytes)))

#if LBP

/* The sums between the four columns of one row of the grid. */
static inline uint4 spans_at(local const uchar *row, uint2 columns) {
    uint a = WORD_AT(row, columns.x & 0xffff), b = WORD_AT(row, columns.x >> 16);
    uint c = WORD_AT(row, columns.y & 0xffff), d = WORD_AT(row, columns.y >> 16);
    return (uint4)(b - a, c - b, d - c, 0);
}

static inline bool goes_left(global const uint4 *node, local const uchar *window, float factor) {
    uint4 grid = node[0];
    uint4 first = spans_at(window + (grid.z & 0xffff), grid.xy);
    uint4 second = spans_at(window + (grid.z >> 16), grid.xy);
    uint4 third = spans_at(window + (grid.w & 0xffff), grid.xy);
    uint4 top = second - first, middle = third - second;
    uint4 bottom = spans_at(window + (grid.w >> 16), grid.xy) - third;
    uint centre = middle.y;
    uint word = (top.x >= centre ? 4 : 0) | (top.y >= centre ? 2 : 0) | (top.z >= centre ? 1 : 0);
    uint bit = (middle.z >= centre ? 16 : 0) | (bottom.z >= centre ? 8 : 0) |
               (bottom.y >= centre ? 4 : 0) | (bottom.x >= centre ? 2 : 0) |
               (middle.x >= centre ? 1 : 0);
    return ((global const pt_lbp_node *)node)->subset[word] >> bit & 1;
}

#define GAIN_OF(node) as_long((node)[3].xy)
#define NEXT_OF(node) (node)[3].zw

#else

static inline float rect_sum(local const uchar *window, uint2 corners) {
    return (float)(int)(WORD_AT(window, corners.x & 0xffff) - WORD_AT(window, corners.x >> 16) -
                        WORD_AT(window, corners.y & 0xffff) + WORD_AT(window, corners.y >> 16));
}

static inline bool goes_left(global const uint4 *node, local const uchar *window, float factor) {
    uint4 corners = node[0], middle = node[1], rest = node[2];
    float value = rect_sum(window, corners.xy) * as_float(middle.z) +
                  rect_sum(window, corners.zw) * as_float(middle.w);
    if (as_float(rest.x) != 0)
        value += rect_sum(window, middle.xy) * as_float(rest.x);
    return value * factor < as_float(rest.y);
}

#define GAIN_OF(node) as_long((node)[2].zw)
#define NEXT_OF(node) (node)[3].xy

#endif

/* Every `stride`-th tree from `first` up to `end`. */
static inline long sum_trees(global const uint4 *nodes, uint first, uint end, uint stride,
                             local const uchar *window, float factor, bool has_trees) {
    long sum = 0;
    if (!has_trees) {
#pragma unroll 2
        for (uint tree = first; tree < end; tree += stride) {
            global const uint4 *node = nodes + tree * NODE_VECTORS;
            long gain = GAIN_OF(node);
            sum += goes_left(node, window, factor) ? gain : 0;
        }
        return sum;
    }
    for (uint tree = first; tree < end; tree += stride) {
        uint at = tree;
        do {
            global const uint4 *node = nodes + at * NODE_VECTORS;
            uint2 next = NEXT_OF(node);
            bool left = goes_left(node, window, factor);
            sum += left ? GAIN_OF(node) : 0;
            at = left ? next.x : next.y;
        } while (at);
    }
    return sum;
}

/* One work-group's windows, and the part of the integral image under them. */
typedef struct tile {
    uint step, columns, rows;  /* windows */
    uint width, height;        /* words of the table that are in use */
    uint table_columns, pitch; /* as in pt_table_layout */
    ulong origin;              /* in the atlas */
} tile;

static inline void find_tile(tile *own, global const pt_piece *pieces,
                             const pt_window_tiling *tiling) {
    uint index = (uint)get_group_id(0);
    pt_piece piece = *find_piece(pieces, tiling->piece_count, index, false);
    index -= piece.first_tile;
    uint across = DIVIDE_UP(piece.columns, PT_TILE_COLUMNS);
    uint column = index % across * PT_TILE_COLUMNS, row = index / across * tiling->rows;
    own->step = piece.step;
    own->columns = min((uint)PT_TILE_COLUMNS, piece.columns - column);
    own->rows = min(tiling->rows, piece.rows - row);
    own->width = (own->columns - 1) * own->step + tiling->width + 1;
    own->height = (own->rows - 1) * own->step + tiling->height + 1;
    own->table_columns = (PT_TILE_COLUMNS - 1) * own->step + tiling->width + 1;
    own->pitch = own->step == 1 ? tiling->pitch[0] : tiling->pitch[1];
    own->origin = (ulong)(piece.top - 1 + row * own->step) * tiling->atlas_pitch + piece.left - 1 +
                  column * own->step;
}

static inline uint word_of(const tile *own, uint x, uint y) {
    return y * own->pitch + pt_table_column(x, own->step, own->table_columns);
}

static inline local const uchar *window_at(local const uint *table, const tile *own, uint window) {
    return (local const uchar *)(table + window / PT_TILE_COLUMNS * own->step * own->pitch +
                                 window % PT_TILE_COLUMNS);
}

static inline void copy_tile(local uint *table, const tile *own, global const uint *sums,
                             uint atlas_pitch) {
    sums += own->origin;
    for (uint x = group_item() % 32; x < own->width; x += 32) {
#pragma unroll 4
        for (uint y = group_item() / 32; y < own->height; y += GROUP_SIZE / 32)
            table[word_of(own, x, y)] = sums[y * atlas_pitch + x];
    }
}

/* A tilted sum is the rows' prefix sums added up along one diagonal, less those along the other.
 * What lies outside the tile would add a constant to each diagonal, which cancels in a feature. */
static inline void add_diagonals(local uint *table, const tile *own, bool rising) {
    local uint *tilted = table + own->table_columns;
    for (uint line = group_item(); line < own->width + own->height - 1; line += GROUP_SIZE) {
        uint y = line < own->width ? 0 : line - own->width + 1, sum = 0;
        uint from_end = line - y; /* columns to the edge that this diagonal runs to */
        if (rising)
            tilted[word_of(own, from_end, y)] = 0;
        while (from_end-- > 0 && ++y < own->height) {
            uint x = rising ? from_end : own->width - 1 - from_end;
            uint prefix = word_of(own, rising ? x : x - 1, y);
            sum += table[prefix] - table[prefix - own->pitch];
            uint at = word_of(own, x, y);
            tilted[at] = rising ? sum : tilted[at] - sum;
        }
    }
}

/* One over the window's standard deviation times its area. */
static inline float find_factor(local const uchar *window, global const uint *squares,
                                const tile *own, const pt_window_tiling *tiling) {
    local const uint *sums = (local const uint *)window;
    uint right = tiling->width - 1, bottom = tiling->height - 1;
    uint sum = sums[word_of(own, 1, 1)] - sums[word_of(own, right, 1)] -
               sums[word_of(own, 1, bottom)] + sums[word_of(own, right, bottom)];
    global const uint *above = squares + tiling->atlas_pitch;
    global const uint *below = squares + bottom * tiling->atlas_pitch;
    uint square = above[1] - above[right] - below[1] + below[right];
    ulong spread = max((ulong)((right - 1) * (bottom - 1)) * square - (ulong)sum * sum, (ulong)1);
#if HAS_FP64
    return (float)(1 / sqrt((double)spread));
#else
    return pt_inverse_root_emulated(spread);
#endif
}

enum { IGNORED, REJECTED, PASSED };

/* Partial sums are added in two words, as 64-bit atomics may be missing. */
#define LOW_BITS 24

/* Writes a word for each row of each tile to both masks. Whether a row's first window that stage 0
 * does not reject is skipped depends on the tiles to the left, so detect_skip settles that.
 *
 * `memory` holds each window's factor, then the survivors, then the table. */
kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
detect_search(global uint *accepted, global uint *rejected, global const uint *sums,
              global const uint *squares, global const pt_piece *pieces, global const uint4 *nodes,
              pt_window_tiling tiling, local uint *memory) {
    local uint scratch[SCAN_SCRATCH], ballots[RANK_WORDS], partial[2][GROUP_SIZE / 2], masks[32];
    uint item = group_item(), windows = tiling.rows * PT_TILE_COLUMNS;
    local float *factors = (local float *)memory;
    local ushort *survivors = (local ushort *)(memory + (LBP ? 0 : windows));
    local uint *table = (local uint *)(survivors + windows);
    global const pt_device_stage *stages =
        (global const pt_device_stage *)(nodes + 2 * NODE_VECTORS * tiling.node_count);
    tile own;
    find_tile(&own, pieces, &tiling);
    nodes += (own.step - 1) * NODE_VECTORS * tiling.node_count;

    copy_tile(table, &own, sums, tiling.atlas_pitch);
    partial[item % 2][item / 2] = 0;
    if (item < RANK_WORDS)
        ballots[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#if !LBP
    if (tiling.has_tilted)
        add_diagonals(table, &own, true);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (tiling.has_tilted)
        add_diagonals(table, &own, false);
    barrier(CLK_LOCAL_MEM_FENCE);
#endif

    /* Stage 0 sees every window, and leaves its verdicts where the survivors will be. */
    for (uint window = item; window < windows; window += GROUP_SIZE) {
        uint x = window % PT_TILE_COLUMNS, y = window / PT_TILE_COLUMNS, verdict = IGNORED;
        local const uchar *at = window_at(table, &own, window);
        bool counts = x < own.columns && y < own.rows;
        float factor = 0;
#if !LBP
        if (counts) {
            factors[window] = factor = find_factor(
                at, squares + own.origin + (y * tiling.atlas_pitch + x) * own.step, &own, &tiling);
            counts = factor < tiling.flat_from;
        }
#endif
        if (counts) {
            long sum = sum_trees(nodes, 0, stages->tree_count, 1, at, factor, tiling.has_trees);
            verdict = sum >= stages->threshold ? PASSED : REJECTED;
        }
        survivors[window] = (ushort)verdict;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint alive = 0, count;
    if (item < tiling.rows) {
        uint failed = 0;
        for (uint i = 0; i < PT_TILE_COLUMNS; i++) {
            uint x = (i + 2 * item) % PT_TILE_COLUMNS; /* each row starts in a bank of its own */
            uint verdict = survivors[item * PT_TILE_COLUMNS + x];
            failed |= (uint)(verdict == REJECTED) << x;
            alive |= (uint)(verdict == PASSED) << x;
        }
        rejected[get_group_id(0) * tiling.rows + item] = failed;
        alive &= ~(uint)(pt_skipped_windows(failed, 0) & pt_skipped_windows(failed, 1));
        masks[item] = 0;
    }
    for (uint place = group_scan32(popcount(alive), scratch, &count); alive; alive &= alive - 1)
        survivors[place++] = (ushort)(item * PT_TILE_COLUMNS + 31 - clz(alive & -alive));
    barrier(CLK_LOCAL_MEM_FENCE);

    /* One round takes up to GROUP_SIZE survivors through a stage. When they are few, several
     * work-items share a window's trees. */
    uint stage_index = 1, done = 0, kept = 0;
    while (count && stage_index < tiling.stage_count) {
        pt_device_stage stage = stages[stage_index];
        uint taken = min(count - done, (uint)GROUP_SIZE);
        uint shares = min(GROUP_SIZE / taken, stage.tree_count);
        uint share = item / taken, place = item - share * taken;
        uint window = survivors[done + place];
        long sum = 0;
        if (share < shares)
            sum = sum_trees(nodes, stage.first_tree + share, stage.first_tree + stage.tree_count,
                            shares, window_at(table, &own, window), LBP ? 0 : factors[window],
                            tiling.has_trees);
        if (share && share < shares) {
            atomic_add(&partial[0][place], (uint)sum & ((1 << LOW_BITS) - 1));
            atomic_add(&partial[1][place], (uint)(sum >> LOW_BITS));
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (!share && shares > 1) {
            sum += partial[0][place] + (long)(int)partial[1][place] * (1 << LOW_BITS);
            partial[0][place] = partial[1][place] = 0;
        }
        uint passes = !share && sum >= stage.threshold, passed;
        uint before = group_rank(passes, ballots, &passed);
        if (passes)
            survivors[kept + before] = (ushort)window;
        barrier(CLK_LOCAL_MEM_FENCE);
        kept += passed;
        done += taken;
        bool stage_ends = done == count;
        stage_index += stage_ends;
        count = stage_ends ? kept : count;
        done = stage_ends ? 0 : done;
        kept = stage_ends ? 0 : kept;
    }

    for (uint i = item; i < count; i += GROUP_SIZE)
        atomic_or(&masks[survivors[i] / PT_TILE_COLUMNS], 1U << survivors[i] % PT_TILE_COLUMNS);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < tiling.rows)
        accepted[get_group_id(0) * tiling.rows + item] = masks[item];
}

/* Takes the skipped windows out of `accepted`. A word of 32 rejections hands on what it is given,
 * and any other word decides by itself whether the next one starts with a skip. */
kernel void detect_skip(global uint *accepted, global const uint *rejected,
                        global const pt_piece *pieces, pt_window_tiling tiling, uint words) {
    uint word = (uint)get_global_id(0);
    if (word >= words || !accepted[word])
        return;
    uint index = word / tiling.rows, before = UINT_MAX;
    pt_piece piece = *find_piece(pieces, tiling.piece_count, index, false);
    uint column = (index - piece.first_tile) % DIVIDE_UP(piece.columns, PT_TILE_COLUMNS);
    for (uint back = 1; back <= column && before == UINT_MAX; back++)
        before = rejected[word - back * tiling.rows];
    uint first_is_skipped = (uint)(pt_skipped_windows(before, 0) >> 32);
    accepted[word] &= ~(uint)pt_skipped_windows(rejected[word], first_is_skipped);
}
