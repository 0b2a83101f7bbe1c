#include "scans/threshold/triangle.h"

#include "base/sizes.h"
#include "primitives/threshold/classes.h"

enum { MOST_GROUPS = 256 };

/* Fine bins are taken in groups, as most of them would be nearly empty. */
typedef struct grouping {
    const uint64_t *counts;
    uint32_t first, end, size;
} grouping;

static grouping group_bins(const uint64_t *counts, uint32_t bins) {
    pt_bin_class all = pt_bin_class_of(counts, 0, bins);
    uint32_t low = all.first, high = all.last;
    for (uint64_t below = counts[low]; below < all.pixels / 100;)
        below += counts[++low];
    for (uint64_t above = counts[high]; above < all.pixels / 100;)
        above += counts[--high];
    uint32_t step = bins > MOST_GROUPS && all.last >= MOST_GROUPS ? all.step : 1;
    uint64_t size = pt_round_up(pt_divide_up(high - low + 1, MOST_GROUPS), step);
    return (grouping){counts, all.first, all.last + 1, (uint32_t)size};
}

static double group_count(const grouping *groups, int64_t group) {
    uint64_t first = groups->first + (uint64_t)group * groups->size, count = 0;
    for (uint64_t bin = first; bin < pt_min(first + groups->size, groups->end); bin++)
        count += groups->counts[bin];
    return (double)count;
}

uint32_t threshold_triangle_bin(const uint64_t *counts, uint32_t bins) {
    grouping groups = group_bins(counts, bins);
    int64_t last = (groups.end - 1 - groups.first) / groups.size, peak = 0;
    double height = 0;
    for (int64_t group = 0; group <= last; group++)
        if (group_count(&groups, group) > height)
            height = group_count(&groups, peak = group);
    bool tail_is_light = peak < last - peak;
    int64_t length = tail_is_light ? last - peak : peak, chosen = 0;
    double farthest = -height * (double)length - 1;
    for (int64_t along = 0; along < length; along++) {
        int64_t group = tail_is_light ? last - along : along;
        double distance = height * (double)along - (double)length * group_count(&groups, group);
        if (distance > farthest) {
            farthest = distance;
            chosen = group;
        }
    }
    return (uint32_t)pt_min(groups.first + (uint64_t)(chosen + 1) * groups.size, groups.end) - 1;
}
