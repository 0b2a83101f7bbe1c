/* A work-item takes one run of pixels: see common/primitives/relight/relight.c. A build also
 * defines LIFTS. */
#include "parts/tone_output.cl"
#include "shared/relight.h"

static inline float field_at(const pt_relight_rule *rule, global const float *field, uint plane,
                             int x, int y) {
    uint left = min((uint)pt_field_cell(x, rule->shift), rule->columns - 1);
    uint right = min(left + 1, rule->columns - 1), row = pt_field_cell(y, rule->shift);
    global const float *above = field + (plane * rule->rows + row) * rule->columns;
    global const float *below = above + (row + 1 < rule->rows ? rule->columns : 0);
    float down = pt_field_share(rule, y);
    return pt_field_mix(pt_field_mix(above[left], below[left], down),
                        pt_field_mix(above[right], below[right], down), pt_field_share(rule, x));
}

kernel void relight(BAND(in), BAND(out), pt_tone_rule given_tones, pt_tone_limits given_limits,
                    pt_relight_rule given_rule, uint runs, uint top, uint rows,
                    global const float *field) {
    const pt_tone_rule tones = given_tones;
    const pt_tone_limits limits = given_limits;
    const pt_relight_rule rule = given_rule;
    uint y = get_global_id(0) / runs, index = get_global_id(0) - (ulong)y * runs;
    if (y >= rows)
        return;
    pixel_run run;
    load_run(&run, ROW(in, y), index);
    out_run result = base_run(&run, ROW(out, y), index, false);
    EACH(i, RUN) {
        pixel p = pixel_of(&run, i, &tones, ~0U);
        OUT_LEVEL levels[PLANES];
        bool deepens = !LIFTS && rule.mode == PT_RELIGHT_DEEPEN;
        float last =
            LIFTS || deepens ? field_at(&rule, field, PLANES, index * RUN + i, top + y) : 0;
        EACH(plane, PLANES) {
            float amount = field_at(&rule, field, plane, index * RUN + i, top + y);
            float height = LIFTS     ? pt_relight_lift(&rule, p.levels[plane], amount, last)
                           : deepens ? pt_relight_deepen(&rule, p.levels[plane], amount, last)
                                     : pt_relight_color(&rule, p.levels[plane], amount);
            levels[plane] = level_at(height, &limits);
        }
        put_pixel(&result, i, &p, levels, &tones, &limits);
    }
    store_run(ROW(out, y), index, &result);
}
