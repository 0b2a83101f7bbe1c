/* Replacing each level with its bin's entry in a table. A build also defines RUNS, how many runs a
 * work-item takes, and HAS_TABLE; without one, the rule's single bin is spread over the output. */

#include "parts/tone_output.cl"

#define TABLE_IS_LOCAL (BY_VALUE && SAMPLE_BYTES == 1)

kernel void look_up(BAND(in), BAND(mask), BAND(out), pt_tone_rule given_rule,
                    pt_tone_limits given_limits, uint across, uint rows, uint converts,
                    global const float *edges, global const OUT *restrict given_table) {
    const pt_tone_rule own_rule = given_rule, *rule = &own_rule;
    const pt_tone_limits limits = given_limits;
    /* From the bottom up: counting has just left the last rows in the cache. */
    uint group = (uint)(get_num_groups(0) - 1 - get_group_id(0));
    uint first = group * (RUNS * GROUP_SIZE) + get_local_id(0);

    /* All loads start before any result is needed. */
    pixel_run runs[RUNS];
    EACH(k, RUNS) {
        uint at = min(first + k * GROUP_SIZE, across * rows - 1);
        load_run(&runs[k], ROW(in, at / across), at % across);
    }
#if TABLE_IS_LOCAL
    local OUT table[PLANES * BINS];
    for (uint at = get_local_id(0); at < PLANES * BINS; at += GROUP_SIZE)
        table[at] = given_table[at];
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    global const OUT *restrict table = given_table;
#endif

    EACH(k, RUNS) {
        uint at = first + k * GROUP_SIZE, x = at % across, y = at / across;
        if (y >= rows)
            break;
        uint wanted = load_mask(mask, mask_offset, mask_pitch, y, x);
        out_run result = base_run(&runs[k], ROW(out, y), x, converts);
        EACH(i, RUN) {
            pixel p = pixel_of(&runs[k], i, rule, wanted);
            OUT_LEVEL levels[PLANES];
            EACH(plane, PLANES) {
#if HAS_TABLE
                levels[plane] = table[plane * BINS + bin_of(rule, edges, p.levels[plane])];
#else
                float share = pt_tone_position(rule, p.levels[plane]);
                levels[plane] = level_at(share * (limits.highest - limits.lowest), &limits);
#endif
            }
            put_pixel(&result, i, &p, levels, rule, &limits);
        }
        store_run(ROW(out, y), x, &result);
    }
}
