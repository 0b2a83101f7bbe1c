/* Points into cells. Counts commute, so they use atomics; sums take their points in order, from
 * lists that a stable sort makes. */
#include "parts/carry.cl"
#include "parts/scan.cl"
#include "parts/unrolled.cl"
#include "shared/cells.h"

/* Every work-item of the group calls it. */
GROUP_FUNCTION void tally_outside(global uint *outside, local uint *shared, bool is_outside) {
    if (get_local_id(0) == 0)
        *shared = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_outside)
        atomic_inc(shared);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0 && *shared)
        add_with_carry(outside, outside + 1, *shared);
}

#define POINTS                                                                                     \
    pt_cells cells, global const double *xs, global const double *ys, global const double *zs,     \
        ulong first, uint count, global uint *outside
#define LOCATE(i) pt_cell_locate(&cells, xs[first + i], ys[first + i], zs ? zs[first + i] : 0)

kernel void count_points(POINTS, global uint *low, global uint *high) {
    local uint shared;
    uint i = get_global_id(0), cell = i < count ? LOCATE(i) : cells.count;
    uint place = cell - cells.first;
    if (place < cells.held && high)
        add_with_carry(low + place, high + place, 1);
    else if (place < cells.held)
        atomic_inc(low + place);
    tally_outside(outside, &shared, i < count && cell == cells.count);
}

/* The sort drops pairs with this key. */
#define NO_KEY UINT_MAX

kernel void locate_points(POINTS, global uint *places) {
    local uint shared;
    uint i = get_global_id(0), cell = 0;
    if (i < count) {
        cell = LOCATE(i);
        places[i] = cell - cells.first < cells.held ? cell - cells.first : NO_KEY;
    }
    tally_outside(outside, &shared, cell == cells.count);
}

static inline void add_run(global const uint *keys, global const double *weights, uint i,
                           uint count, global double *sums) {
    uint cell = keys[i];
    double sum = sums[PT_CELL_SUM(cell)], error = sums[PT_CELL_ERROR(cell)];
    /* A long run goes in strides, whose loads overlap. */
    for (; i + 8 <= count && keys[i + 7] == cell; i += 8) {
        double stride[8];
        for (int j = 0; j < 8; j++)
            stride[j] = weights[i + j];
        for (int j = 0; j < 8; j++)
            PT_CELL_ADD(double, sum, error, stride[j]);
    }
    for (; i < count && keys[i] == cell; i++)
        PT_CELL_ADD(double, sum, error, weights[i]);
    sums[PT_CELL_SUM(cell)] = sum;
    sums[PT_CELL_ERROR(cell)] = error;
}

#define PAIRS_OF_ITEM 4

/* One work-item adds each run of equal keys. A group first lists the runs that start in its part,
 * so that none of its items is idle. */
kernel void add_runs(global const uint *restrict keys, global const double *restrict weights,
                     uint count, global double *restrict sums) {
    local uint starts[PAIRS_OF_ITEM * GROUP_SIZE], scratch[SCAN_SCRATCH];
    uint first = get_global_id(0) * PAIRS_OF_ITEM, marks = 0, runs;
    uint previous = first && first < count ? keys[first - 1] : NO_KEY;
    EACH(n, PAIRS_OF_ITEM) {
        uint key = first + n < count ? keys[first + n] : NO_KEY;
        marks |= (uint)(key != previous && key != NO_KEY) << n;
        previous = key;
    }
    uint at = group_scan32(popcount(marks), scratch, &runs);
    for (uint n = 0; n < PAIRS_OF_ITEM; n++)
        if (marks >> n & 1)
            starts[at++] = first + n;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint run = get_local_id(0); run < runs; run += GROUP_SIZE)
        add_run(keys, weights, starts[run], count, sums);
}

/* A point along one axis. Three in a row describe it; scatter/device.c knows the size. */
typedef struct spot {
    double offset;
    double share; /* makes the taps add up to 1 */
    long cell;
} spot;

static pt_cell_axis axis_of(const pt_cells *cells, int axis) {
    return axis == 0 ? cells->x : axis == 1 ? cells->y : cells->z;
}

static int along(int4 vector, int axis) {
    return axis == 0 ? vector.x : axis == 1 ? vector.y : vector.z;
}

/* Lists the tiles that each point reaches, in `slots` places, of which the spare ones get NO_KEY.
 * `tile` is a tile's size, and `tiles` their number along each axis and in all. */
kernel void list_tiles(POINTS, int4 tile, int4 tiles, uint slots, global spot *spots,
                       global uint *keys, global ulong *owners) {
    local uint shared;
    uint i = get_global_id(0), used = 0;
    bool inside = i < count && LOCATE(i) < cells.count;
    if (inside) {
        int low[3], high[3];
        for (int a = 0; a < 3; a++) {
            pt_cell_axis axis = axis_of(&cells, a);
            double position = a == 0 ? xs[first + i] : a == 1 ? ys[first + i] : 0;
            if (a == 2 && zs)
                position = zs[first + i];
            int cell = (int)pt_cell_along(axis, position);
            double offset = pt_cell_offset(axis, position, cell);
            volatile double total = 0; /* or Intel's compiler changes the sum's last bits */
            for (int distance = -axis.radius; distance <= axis.radius; distance++)
                total += pt_cell_tap(cells.falloff, offset, distance);
            spots[3 * i + a] = (spot){offset, 1 / total, cell};
            low[a] = max(cell - axis.radius, 0) / along(tile, a);
            high[a] = min(cell + axis.radius, axis.size - 1) / along(tile, a);
        }
        for (int z = low[2]; z <= high[2]; z++)
            for (int y = low[1]; y <= high[1]; y++)
                for (int x = low[0]; x <= high[0]; x++, used++) {
                    keys[i * slots + used] = (z * tiles.y + y) * tiles.x + x;
                    owners[i * slots + used] = i;
                }
    }
    for (; i < count && used < slots; used++) {
        keys[i * slots + used] = NO_KEY;
        owners[i * slots + used] = 0;
    }
    tally_outside(outside, &shared, i < count && !inside);
}

static uint first_at_least(global const uint *keys, uint count, uint key) {
    uint low = 0;
    while (low < count) {
        uint middle = (low + count) / 2;
        if (keys[middle] < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

#define SPREAD_POINTS 32
#define MAX_TILE_SIDES 33

/* One work-group a tile, one work-item a cell. The group works out the taps of a few points along
 * the tile's sides, and each cell multiplies its three. */
kernel void spread_tiles(pt_cells cells, int4 tile, int4 tiles, global const spot *spots,
                         global const double *weights, ulong first, global const uint *keys,
                         global const ulong *owners, uint count, global double *sums) {
    local double taps[SPREAD_POINTS * MAX_TILE_SIDES];
    int id = get_local_id(0), group = get_group_id(0), sides = tile.x + tile.y + tile.z;
    uint begin = first_at_least(keys, count, group), end = first_at_least(keys, count, group + 1);
    int4 corner =
        tile * (int4)(group % tiles.x, group / tiles.x % tiles.y, group / tiles.x / tiles.y, 0);
    int4 own = (int4)(id % tile.x, id / tile.x % tile.y, id / tile.x / tile.y, 0);
    int4 at = corner + own;
    uint cell = pt_cell_index(&cells, at.x, at.y, at.z) - cells.first;
    bool live = begin < end && at.x < cells.x.size && at.y < cells.y.size && at.z < cells.z.size &&
                cell < cells.held;
    double sum = live ? sums[PT_CELL_SUM(cell)] : 0, error = live ? sums[PT_CELL_ERROR(cell)] : 0;

    for (; begin < end; begin += SPREAD_POINTS) {
        int points = min(end - begin, (uint)SPREAD_POINTS);
        for (int task = id; task < points * sides; task += GROUP_SIZE) {
            int side = task % sides, a = (side >= tile.x) + (side >= tile.x + tile.y);
            int step = side - (a > 0 ? tile.x : 0) - (a > 1 ? tile.y : 0);
            ulong point = owners[begin + task / sides];
            spot place = spots[3 * point + a];
            int distance = along(corner, a) + step - (int)place.cell;
            double tap = 0;
            if ((int)abs(distance) <= axis_of(&cells, a).radius)
                tap = pt_cell_tap(cells.falloff, place.offset, distance) * place.share;
            taps[task] = a == 2 && weights ? tap * weights[first + point] : tap;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int point = 0; point < points; point++) {
            local const double *tap = taps + point * sides;
            PT_CELL_ADD(double, sum, error,
                        tap[tile.x + tile.y + own.z] * tap[tile.x + own.y] * tap[own.x]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (live) {
        sums[PT_CELL_SUM(cell)] = sum;
        sums[PT_CELL_ERROR(cell)] = error;
    }
}

kernel void read_cells(global const uint *low, global const uint *high, global const double *sums,
                       uint first, uint pitch, uint width, uint count, BAND(out)) {
    uint i = get_global_id(0), x = i % width, y = i / width, cell = first + y * pitch + x;
    if (i < count)
        ((global double *)ROW(out, y))[x] =
            sums ? pt_cell_value(sums[PT_CELL_SUM(cell)], sums[PT_CELL_ERROR(cell)])
                 : (double)upsample(high ? high[cell] : 0, low[cell]);
}
