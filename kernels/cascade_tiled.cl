/* The pixel cascade in one launch. Each work-group keeps the planes of a tile in local memory, and
 * compacts that tile's survivors there between rounds. */
#define PLANE_SPACE local
#include "parts/cascade_planes.cl"
#include "parts/cascade_stages.cl"

#define WARPS (GROUP_SIZE / CASCADE_LANE_STEP)
#define LIST_SIZE (CASCADE_LISTED_PER_ITEM * GROUP_SIZE)
#define LANE_BITS ((1U << CASCADE_LANES) - 1)

static inline void load_tile(BAND(input), cascade_slice slice, uint left, uint top, uint rows,
                             local SAMPLE4 *tile) {
    uint fours = cascade_pitch(slice) / 4, item = get_local_id(0);
    for (uint plane = 0; plane < slice.planes; plane++) {
        uint four = item % fours;
        for (uint row = item / fours; row < rows + 2 * slice.above;) {
            tile[(row * slice.planes + plane) * fours + four] =
                plane_samples(input, input_offset, input_pitch, slice, left + 4 * four - slice.left,
                              top + row - slice.above, plane);
            four += GROUP_SIZE % fours;
            row += GROUP_SIZE / fours + (four >= fours);
            four -= four >= fours ? fours : 0;
        }
    }
}

static inline void clear_mask(BAND(mask), cascade_slice slice, uint left, uint top, uint rows) {
    const uint vectors = CASCADE_TILE_WIDTH / 16;
    uint x = left + get_local_id(0) % vectors * 16;
    for (uint row = get_local_id(0) / vectors; row < rows && x < slice.width;
         row += GROUP_SIZE / vectors)
        *(global uint4 *)(ROW(mask, top + row) + x) = 0;
}

/* An item has CASCADE_LANES pixels in every WARPS-th row. Gives y * CASCADE_TILE_WIDTH + x of the
 * one that the lowest of the bits stands for. */
static inline uint own_entry(uint bits) {
    uint bit = 31 - clz(bits & -bits), item = get_local_id(0);
    return (bit / CASCADE_LANES * WARPS + item / CASCADE_LANE_STEP) * CASCADE_TILE_WIDTH +
           bit % CASCADE_LANES * CASCADE_LANE_STEP + item % CASCADE_LANE_STEP;
}

kernel void cascade_tiled(CASCADE_PARAMETERS, BAND(input), local SAMPLE4 *tile, uint tile_rows) {
    local ushort lists[2][LIST_SIZE];
    local uint listed[CASCADE_MAX_ROUNDS];
    local uint scratch[SCAN_SCRATCH];
    slice.columns = CASCADE_TILE_WIDTH; /* as it was, but now the compiler knows */
    uint item = get_local_id(0), left = get_group_id(0) * CASCADE_TILE_WIDTH;
    uint top = get_group_id(1) * tile_rows, rows = min(tile_rows, slice.rows - top);
    load_tile(input, input_offset, input_pitch, slice, left, top, rows, tile);
    clear_mask(mask, mask_offset, mask_pitch, slice, left, top, rows);
    mask_offset += top * mask_pitch + left;
    if (item < CASCADE_MAX_ROUNDS)
        listed[item] = 0;
    stage_table table = open_table(program, tally);
    local const SAMPLE *planes = (local const SAMPLE *)tile;

    uint x = item % CASCADE_LANE_STEP, y = item / CASCADE_LANE_STEP;
    uint depth = (rows + WARPS - 1 - y) / WARPS, alive = 0;
    for (uint i = 0; i < depth; i++)
        alive |= present_lanes(input, input_offset, input_pitch, slice, left + x,
                               top + y + i * WARPS, lanes_inside(slice, left + x))
                 << i * CASCADE_LANES;

    /* While many survive, items stay with their own pixels, which share the reading of taps. */
    uint round = 0, stage = 0, rank, count;
    do {
        uint end = program->round_ends[round++], kept = 0;
        for (uint i = 0; i < depth; i++)
            kept |= run_stages(table, planes + cascade_place(slice, x, y + i * WARPS),
                               CASCADE_LANES, alive >> i * CASCADE_LANES & LANE_BITS, stage, end)
                    << i * CASCADE_LANES;
        alive = kept;
        stage = end;
        rank = group_scan32(popcount(alive), scratch, &count);
    } while (stage < table.stage_count && count > LIST_SIZE);

    barrier(CLK_GLOBAL_MEM_FENCE);
    for (; alive; alive &= alive - 1) {
        uint entry = own_entry(alive);
        if (stage < table.stage_count)
            lists[round % 2][rank++] = entry;
        else
            LISTED_MASK(entry) = 255;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (; stage < table.stage_count && count > 0; round++) {
        uint end = program->round_ends[round];
        for (uint i = item; i < count; i += GROUP_SIZE) {
            uint entry = lists[round % 2][i];
            if (!run_stages(table, planes + listed_place(slice, entry), 1, 1, stage, end))
                continue;
            if (end < table.stage_count)
                lists[(round + 1) % 2][atomic_inc(&listed[round])] = entry;
            else
                LISTED_MASK(entry) = 255;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        count = listed[round];
        stage = end;
    }
    close_table(table, totals);
}
