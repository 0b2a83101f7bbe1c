/* Taking pixels through stages, and counting the survivors. The planes are in PLANE_SPACE. Unless
 * MIXED is set, every stage sums in the samples' own kind. */
#include "parts/carry.cl"
#include "parts/scan.cl"
#include "shared/cascade.h"

#define CASCADE_PARAMETERS                                                                         \
    cascade_slice slice, global const cascade_program *restrict program, global uint *totals,      \
        local uint *tally, BAND(mask)

/* What run_stages needs of a program, read once. */
typedef struct stage_table {
    global const uint4 *stages;
    global const int2 *taps;
    local uint *tally;
    uint counted_from, stage_count;
} stage_table;

/* Every item of the group calls these two, before and after its work. */
GROUP_FUNCTION stage_table open_table(global const cascade_program *program, local uint *tally) {
    stage_table table = {(global const uint4 *)cascade_stages(program),
                         (global const int2 *)cascade_taps(program), tally, program->counted_from,
                         program->stage_count};
    for (uint i = group_item(); i < table.stage_count - table.counted_from; i += GROUP_SIZE)
        tally[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    return table;
}

GROUP_FUNCTION void close_table(stage_table table, global uint *totals) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = group_item(); i < table.stage_count - table.counted_from; i += GROUP_SIZE) {
        uint count = table.tally[i];
        if (count)
            add_with_carry(&totals[2 * i], &totals[2 * i + 1], count);
    }
}

/* In one load, where the compiler would make one for each field. */
static inline cascade_stage load_stage(stage_table table, uint index) {
    uint4 words = table.stages[index];
    cascade_stage stage = {words.x, (ushort)words.y, (uchar)(words.y >> 16), words.y >> 24,
                           (long)words.w << 32 | words.z};
    return stage;
}

static inline bool passes_wide(PLANE_SPACE const SAMPLE *pixel, global const int2 *taps,
                               cascade_stage stage) {
    long sum = 0;
    for (uint i = stage.first; i < stage.first + stage.count; i++)
        sum += (long)taps[i].y * (long)pixel[taps[i].x];
    return sum > stage.threshold;
}

/* Takes `lanes` pixels, a constant number, through stages `first` to `end`. They are
 * CASCADE_LANE_STEP apart from `pixel` on. `alive` and the result have a bit for each. */
static inline __attribute__((always_inline)) uint run_stages(stage_table table,
                                                             PLANE_SPACE const SAMPLE *pixel,
                                                             const uint lanes, uint alive,
                                                             uint first, uint end) {
    uint sums[CASCADE_LANES] = {0}, next = 0;
    for (uint index = first; index < end && alive; index++) {
        cascade_stage stage = load_stage(table, index);
        uint kind = SAMPLE_IS_FLOAT ? CASCADE_FLOAT : MIXED ? stage.kind : CASCADE_NARROW;
        if (!stage.continues || index == first) {
            next = stage.first;
            for (uint lane = 0; lane < lanes; lane++)
                sums[lane] = 0;
        }
        uint stop = stage.first + stage.count;
        if (kind == CASCADE_NARROW) {
            for (; next < stop; next++) {
                int2 tap = table.taps[next];
                for (uint lane = 0; lane < lanes; lane++)
                    sums[lane] += (uint)tap.y * (uint)(pixel + tap.x)[lane * CASCADE_LANE_STEP];
            }
        } else if (kind == CASCADE_FLOAT) {
            for (; next < stop; next++) {
                int2 tap = table.taps[next];
                for (uint lane = 0; lane < lanes; lane++)
                    sums[lane] = cascade_add_float(sums[lane], tap.y,
                                                   (pixel + tap.x)[lane * CASCADE_LANE_STEP]);
            }
        }
        for (uint lane = 0; lane < lanes; lane++)
            if (kind == CASCADE_WIDE
                    ? !passes_wide(pixel + lane * CASCADE_LANE_STEP, table.taps, stage)
                    : !cascade_passes(kind, sums[lane], stage.threshold))
                alive &= ~(1U << lane);
        if (index >= table.counted_from && alive)
            atomic_add(&table.tally[index - table.counted_from], lanes == 1 ? 1 : popcount(alive));
    }
    return alive;
}

/* A bit for each of the lanes from column `x` on that is inside the image. */
static inline uint lanes_inside(cascade_slice slice, uint x) {
    uint lanes = (sub_sat(slice.width, x) + CASCADE_LANE_STEP - 1) / CASCADE_LANE_STEP;
    return (1U << min(lanes, (uint)CASCADE_LANES)) - 1;
}

/* A list of a slice's survivors holds y * columns + x. */
static inline uint listed_place(cascade_slice slice, uint entry) {
    return cascade_place(slice, entry % slice.columns, entry / slice.columns);
}

#define LISTED_MASK(entry) ROW(mask, (entry) / slice.columns)[(entry) % slice.columns]
