/* From counts to tables, scan included, in one launch and without leaving the device. */

#include "parts/scan.cl"
#include "shared/clahe.h"
#include "shared/equalize.h"

/* Loads that a work-item has under way at once. */
#define BATCH (IS_GPU ? 16 : 1)

/* One row of groups a plane. Each group sums the whole plane for itself, which costs less than a
 * launch, and then makes its own part of the table. */
kernel void equalize_table(global const ulong *restrict counts, uint bins, uint sample_bytes,
                           int lowest, uint span, global void *table) {
    local ulong scratch[SCAN_SCRATCH];
    local uint first_present;
    uint item = get_local_id(0), plane = get_group_id(1);
    uint each = (bins + get_global_size(0) - 1) / get_global_size(0);
    uint group_start = get_group_id(0) * GROUP_SIZE * each;
    uint start = group_start + item * each, end = min(start + each, bins);
    counts += plane * bins;
    if (item == 0)
        first_present = bins - 1;
    barrier(CLK_LOCAL_MEM_FENCE);

    ulong all = 0, earlier = 0, own = 0;
    uint first = bins;
    for (uint base = item; base < bins; base += BATCH * GROUP_SIZE) {
        ulong batch[BATCH];
#pragma unroll
        for (uint k = 0; k < BATCH; k++)
            batch[k] = base + k * GROUP_SIZE < bins ? counts[base + k * GROUP_SIZE] : 0;
#pragma unroll
        for (uint k = 0; k < BATCH; k++) {
            uint bin = base + k * GROUP_SIZE;
            all += batch[k];
            earlier += bin < group_start ? batch[k] : 0;
            first = min(first, batch[k] ? bin : bins);
        }
    }
    for (uint bin = start; bin < end; bin++)
        own += counts[bin];
    atomic_min(&first_present, first);
    ulong cumulative = group_scan64(own, scratch, &own);
    cumulative += group_sum64(earlier, scratch);
    all = group_sum64(all, scratch);

    ulong darkest = counts[first_present];
    for (uint bin = start; bin < end; bin++) {
        cumulative += counts[bin];
        pt_equalize_store(table, sample_bytes, lowest, span, plane * bins, bin,
                          sub_sat(cumulative, darkest), all - darkest);
    }
}

/* One group for each plane of each tile. */
kernel void clahe_table(global const ulong *restrict counts, pt_clahe_rule given_rule,
                        global void *table) {
    local ulong scratch[SCAN_SCRATCH];
    const pt_clahe_rule rule = given_rule;
    uint plane = (uint)get_group_id(0) % rule.planes, index = (uint)get_group_id(0) / rule.planes;
    uint column = index % rule.columns, row = index / rule.columns;
    uint each = (rule.bins + GROUP_SIZE - 1) / GROUP_SIZE;
    uint start = get_local_id(0) * each, end = min(start + each, rule.bins);
    counts += get_group_id(0) * rule.bins;

    ulong own = 0, all_kept;
    for (uint bin = get_local_id(0); bin < rule.bins; bin += GROUP_SIZE)
        own += counts[bin];
    ulong area = group_sum64(own, scratch), limit = pt_clahe_limit(&rule, area);
    own = 0;
    for (uint bin = start; bin < end; bin++)
        own += min(counts[bin], limit);
    ulong kept = group_scan64(own, scratch, &all_kept);

    pt_clahe_tile tile = pt_clahe_share_out(&rule, area, all_kept);
    uint edges = pt_clahe_entries(&rule) - rule.bins;
    float entry = 0;
    if (edges && start == 0)
        pt_clahe_store(&rule, table, column, row, plane, 0, &entry, 1);
    for (uint bin = start; bin < end; bin++) {
        kept += min(counts[bin], limit);
        entry = pt_clahe_entry(&rule, &tile, bin, kept);
        pt_clahe_store(&rule, table, column, row, plane, bin + edges, &entry, 1);
    }
}
