/* The totals of shared/neighbours.h. Each group adds to totals of its own. */

#include "parts/tone_pixels.cl"
#include "shared/neighbours.h"

static inline int bin_at(global const uchar *row, global const uchar *mask_row, uint x, uint width,
                         const pt_tone_rule *rule, global const float *edges) {
    if (x >= width)
        return -1;
    pixel p;
    EACH(c, CHANNELS) {
        p.samples[c] = ((global const SAMPLE *)row)[x * CHANNELS + c];
    }
    judge(&p, rule, !mask_row || mask_row[x]);
    return p.counts ? (int)bin_of(rule, edges, p.levels[0]) : -1;
}

/* It takes `rows` rows, `stride` apart. */
kernel void add_neighbours(BAND(in), BAND(mask), pt_tone_rule given_rule, global const float *edges,
                           uint width, uint rows, uint stride, int dark_below, int light_above,
                           global ulong *group_totals) {
    local ulong shares[PT_NEIGHBOUR_TOTALS][GROUP_SIZE];
    const pt_tone_rule rule = given_rule;
    ulong totals[PT_NEIGHBOUR_TOTALS] = {0};
    uint item = get_local_id(0);
    for (uint at = get_global_id(0); at < width * rows; at += get_global_size(0)) {
        uint x = at % width, y = at / width * stride;
        global const uchar *mask_row = mask ? ROW(mask, y) : 0;
        int bins[3];
        EACH(i, 3) {
            bins[i] = bin_at(ROW(in, y), mask_row, x + i, width, &rule, edges);
        }
        pt_add_pair(totals, bins[0], bins[1]);
        pt_add_streak(totals, bins[0], bins[1], bins[2], dark_below, light_above);
    }
    EACH(k, PT_NEIGHBOUR_TOTALS) {
        shares[k][item] = totals[k];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < PT_NEIGHBOUR_TOTALS) {
        ulong total = 0;
        for (uint i = 0; i < GROUP_SIZE; i++)
            total += shares[item][i];
        group_totals[get_group_id(0) * PT_NEIGHBOUR_TOTALS + item] += total;
    }
}
