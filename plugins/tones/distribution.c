#include "tones/distribution.h"

#include <pixtally/host.h>

#include "base/sizes.h"

#define TAIL_SHARE 0.01

enum {
    LONGEST_TAIL = 16,   /* times the width of the middle */
    ENOUGH_BINS = 4096,  /* for the levels that matter */
    FEW_CELLS = 16,      /* do not show how narrow the data is */
    OUTPUT_LEVELS = 256, /* equal bins may merge levels that are less than one of these apart */
};

static double level_of_key(uint32_t key, double least, double greatest) {
    uint64_t within = pt_clamp(key, pt_tone_key((float)least), pt_tone_key((float)greatest));
    return pt_bits_float(pt_key_bits((uint32_t)within));
}

static void add_cell(pt_distribution *levels, const pt_tone_rule *rule, uint32_t bin,
                     uint64_t count, double least, double greatest) {
    double value = (double)bin + rule->lowest;
    levels->cells[levels->count++] =
        (pt_cell){bin, count, rule->by_value ? value : level_of_key(bin << 16, least, greatest),
                  rule->by_value ? value : level_of_key(bin << 16 | 0xffff, least, greatest)};
}

/* Moves the counts between the two tails into one bin, as listing them would take longer than a
 * GPU takes to count them. */
static void merge_middle(uint64_t *counts, uint32_t bins, uint64_t total) {
    uint64_t tail = (uint64_t)(TAIL_SHARE * (double)total) + 2, below = 0, above = 0;
    uint32_t first = 0, end = bins;
    while (first < end && below < tail)
        below += counts[first++];
    while (end > first && above < tail)
        above += counts[--end];
    if (first == end)
        return;
    memset(counts + first, 0, (end - first) * sizeof *counts);
    counts[first] = total - below - above;
}

pt_distribution pt_distribution_read(pt_histogram *histogram, double least, double greatest) {
    pt_distribution levels = {0};
    uint64_t *counts = pt_histogram_read(histogram), total = 0;
    if (!counts)
        return levels;
    const pt_tone_rule rule = histogram->tones.rule;
    for (size_t plane = 1; plane < rule.planes; plane++)
        for (size_t bin = 0; bin < rule.bins; bin++)
            counts[bin] += counts[plane * rule.bins + bin];
    for (size_t bin = 0; bin < rule.bins; bin++)
        total += counts[bin];
    if (rule.by_value)
        merge_middle(counts, rule.bins, total);
    size_t occupied = 0;
    for (size_t bin = 0; bin < rule.bins; bin++)
        occupied += counts[bin] != 0;
    levels.cells = pt_alloc(occupied, sizeof(pt_cell), pt_queue_error(histogram->tones.queue));
    levels.total = total;
    for (uint32_t bin = 0; levels.cells && levels.count < occupied; bin++)
        if (counts[bin])
            add_cell(&levels, &rule, bin, counts[bin], least, greatest);
    pt_free(counts);
    return levels;
}

const pt_cell *pt_distribution_quantile(const pt_distribution *levels, double share) {
    const pt_cell *cell = levels->cells, *last = cell + levels->count - 1;
    for (uint64_t reached = cell->count;
         cell < last && (double)reached < share * (double)levels->total; reached += cell->count)
        cell++;
    return cell;
}

void pt_distribution_inliers(const pt_distribution *levels, double *low, double *high) {
    const pt_cell *lowest = levels->cells, *highest = lowest + levels->count - 1;
    const pt_cell *bottom = pt_distribution_quantile(levels, TAIL_SHARE), *first = bottom;
    const pt_cell *top = pt_distribution_quantile(levels, 1 - TAIL_SHARE), *last = top;
    /* Beside a flat middle, the tails are the picture. */
    if (bottom == top && (bottom->low == top->high || bottom->low == 0)) {
        first = lowest;
        last = highest;
    }
    double reach = LONGEST_TAIL * (top->high - bottom->low);
    while (last < highest && last[1].low - last->high <= last->high - bottom->low &&
           last[1].low - top->high <= reach)
        last++;
    while (first > lowest && first->low - first[-1].high <= top->high - first->low &&
           bottom->low - first[-1].high <= reach)
        first--;
    *low = first->low;
    *high = last->high;
}

/* The most levels that an equal bin holds beside those of its fullest cell. */
static uint64_t most_merged(const pt_distribution *levels, double per_level) {
    uint64_t most = 0, sum = 0, fullest = 0;
    double current = -1;
    for (const pt_cell *cell = levels->cells; cell < levels->cells + levels->count; cell++) {
        double bin = floor((cell->low - levels->cells->low) * per_level);
        bin = fmin(bin, PT_MAX_BINS - 1);
        if (bin != current)
            sum = fullest = 0;
        current = bin;
        sum += cell->count;
        fullest = pt_max(fullest, cell->count);
        most = pt_max(most, sum - fullest);
    }
    return most;
}

bool pt_distribution_stays_apart(const pt_distribution *levels, uint32_t planes) {
    double range = levels->cells[levels->count - 1].high - levels->cells->low;
    return range == 0 ||
           most_merged(levels, PT_MAX_BINS / range) <= levels->total / planes / OUTPUT_LEVELS;
}

bool pt_distribution_is_resolved(const pt_distribution *levels, double low_share,
                                 double high_share) {
    double range = levels->cells[levels->count - 1].high - levels->cells->low, covered = 0;
    const pt_cell *first = pt_distribution_quantile(levels, low_share);
    const pt_cell *last = pt_distribution_quantile(levels, high_share);
    for (const pt_cell *cell = first; cell <= last; cell++)
        covered += cell->high - cell->low;
    if (last - first < FEW_CELLS && range > 2 * covered)
        return false;
    return covered * PT_MAX_BINS >= ENOUGH_BINS * range;
}

/* Half of the bins go to the cells equally, so that each has some, and half by their counts. */
uint32_t *pt_distribution_share_bins(const pt_distribution *levels, pt_error **error) {
    uint32_t *starts = pt_alloc(PT_CELLS + 1, sizeof *starts, error);
    uint64_t passed = 0, half = PT_MAX_BINS / 2;
    for (uint32_t i = 0, index = 0; starts && i <= levels->count; i++) {
        uint64_t by_count = (uint64_t)((unsigned __int128)half * passed / levels->total);
        uint32_t start = (uint32_t)(half * i / levels->count + by_count);
        for (uint32_t last = i < levels->count ? levels->cells[i].index : PT_CELLS; index <= last;)
            starts[index++] = start;
        passed += i < levels->count ? levels->cells[i].count : 0;
    }
    return starts;
}

void pt_shared_bin_ends(const uint32_t *starts, uint32_t bin, double least, double greatest,
                        double ends[2]) {
    uint32_t cell = 0;
    for (uint32_t step = PT_CELLS / 2; step; step /= 2)
        cell += starts[cell + step] <= bin ? step : 0;
    uint64_t within = bin - starts[cell], bins = starts[cell + 1] - starts[cell];
    uint32_t first = (uint32_t)pt_divide_up(within << 16, bins);
    uint32_t last = (uint32_t)pt_divide_up((within + 1) << 16, bins) - 1;
    ends[0] = level_of_key(cell << 16 | first, least, greatest);
    ends[1] = level_of_key(cell << 16 | last, least, greatest);
}
