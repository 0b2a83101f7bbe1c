/* The pixel cascade on a whole slice's planes: see plugins/cascade/rounds.c and hybrid.c. */
#define PLANE_SPACE global
#include "parts/cascade_planes.cl"
#include "parts/cascade_stages.cl"

kernel void cascade_planes(cascade_slice slice, BAND(input), global SAMPLE4 *restrict planes,
                           uint rows_each) {
    uint four = get_global_id(0), fours = cascade_pitch(slice) / 4;
    uint first = get_global_id(1) * rows_each;
    uint end = four < fours ? min(first + rows_each, slice.rows + 2 * slice.above) : 0;
    for (uint row = first; row < end; row++)
        for (uint plane = 0; plane < slice.planes; plane++)
            planes[(row * slice.planes + plane) * fours + four] =
                plane_samples(input, input_offset, input_pitch, slice, 4 * four - slice.left,
                              row - slice.above, plane);
}

/* The first round. With `flags` more rounds follow, so the mask is only cleared. */
GROUP_FUNCTION void run_all_pixels(cascade_slice slice, global const cascade_program *program,
                                   global uint *totals, local uint *tally, BAND(mask), BAND(input),
                                   global const SAMPLE *planes, global uchar *flags, uint rows_each,
                                   const uint lanes) {
    stage_table table = open_table(program, tally);
    uint x = get_group_id(0) * lanes * CASCADE_LANE_STEP + get_local_id(0);
    uint inside = lanes == 1 ? x < slice.width : lanes_inside(slice, x);
    uint rows = rows_each * get_local_size(1), top = get_group_id(1) * rows;
    uint end = program->round_ends[0];
    for (uint y = top + get_local_id(1); y < min(top + rows, slice.rows); y += get_local_size(1)) {
        uint alive = present_lanes(input, input_offset, input_pitch, slice, x, y, inside);
        alive = run_stages(table, planes + cascade_place(slice, x, y), lanes, alive, 0, end);
        for (uint lane = 0; lane < lanes; lane++) {
            uint column = x + lane * CASCADE_LANE_STEP;
            if (flags)
                flags[y * slice.columns + column] = alive >> lane & 1;
            if (inside >> lane & 1)
                ROW(mask, y)[column] = !flags && (alive >> lane & 1) ? 255 : 0;
        }
    }
    close_table(table, totals);
}

kernel void cascade_direct(CASCADE_PARAMETERS, BAND(input), global const SAMPLE *restrict planes,
                           global uchar *unused, uint rows_each) {
    run_all_pixels(slice, program, totals, tally, mask, mask_offset, mask_pitch, input,
                   input_offset, input_pitch, planes, 0, rows_each, 1);
}

kernel void cascade_first(CASCADE_PARAMETERS, BAND(input), global const SAMPLE *restrict planes,
                          global uchar *flags, uint rows_each) {
    run_all_pixels(slice, program, totals, tally, mask, mask_offset, mask_pitch, input,
                   input_offset, input_pitch, planes, flags, rows_each, CASCADE_LANES);
}

kernel void cascade_listed(CASCADE_PARAMETERS, global const SAMPLE *restrict planes,
                           global const uint *restrict list, global const ulong *counts,
                           global uchar *flags, uint round) {
    stage_table table = open_table(program, tally);
    uint first = program->round_ends[round - 1], end = program->round_ends[round];
    uint count = (uint)counts[round];
    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {
        uint entry = list[i];
        uint alive = run_stages(table, planes + listed_place(slice, entry), 1, 1, first, end);
        if (end < table.stage_count)
            flags[i] = alive;
        else if (alive)
            LISTED_MASK(entry) = 255;
    }
    close_table(table, totals);
}

/* Fills whole runs, repeating the last survivor. */
kernel void cascade_gather(cascade_slice slice, global const SAMPLE *restrict planes,
                           global const uint *list, uint first, uint count,
                           global const int *restrict offsets, uint distinct, uint run,
                           global uint *restrict samples) {
    for (uint i = get_global_id(0); i < (count + run - 1) / run * run; i += get_global_size(0)) {
        global const SAMPLE *pixel = planes + listed_place(slice, list[first + min(i, count - 1)]);
        global uint *to = samples + i / run * run * distinct + i % run;
        for (uint tap = 0; tap < distinct; tap++) {
            SAMPLE sample = pixel[offsets[tap]];
            to[tap * run] = SAMPLE_IS_FLOAT ? as_uint((float)sample) : (uint)(int)sample;
        }
    }
}

kernel void cascade_mark(cascade_slice slice, global const uint *list, uint count,
                         global const uchar *verdicts, BAND(mask)) {
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        if (verdicts[i])
            LISTED_MASK(list[i]) = 255;
}
