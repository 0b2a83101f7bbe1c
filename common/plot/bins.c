#include "plot/bins.h"

#include <glib.h>
#include <math.h>
#include <pixtally/host.h>

enum { BINS = 2048 };

#define LEAST_WIDTH 0x1p-1000
#define LARGEST_INDEX 0x1p52

static void merge(pt_summary *into, const pt_summary *later) {
    if (!into->count) {
        *into = *later;
    } else if (later->count) {
        into->count += later->count;
        into->last = later->last;
        into->low = MIN(into->low, later->low);
        into->high = MAX(into->high, later->high);
        /* A sum might overflow. */
        double share = later->count / into->count;
        into->mean = into->mean * (1 - share) + later->mean * share;
    }
}

void pt_summary_add(pt_summary *summary, double value) {
    if (isfinite(value))
        merge(summary, &(pt_summary){1, value, value, value, value, value});
}

static pt_summary *bin_number(const pt_bins *bins, int64_t number) {
    return bins->ring + (uint64_t)number % BINS * bins->columns;
}

static int64_t number_of(const pt_bins *bins, double x) {
    return (int64_t)floor(x / bins->width);
}

size_t pt_bins_count(const pt_bins *bins) {
    return bins->ring ? (size_t)(number_of(bins, bins->high) - number_of(bins, bins->low)) + 1 : 0;
}

const pt_summary *pt_bins_at(const pt_bins *bins, size_t index) {
    return bin_number(bins, number_of(bins, bins->low) + (int64_t)index);
}

static bool covers_range(const pt_bins *bins) {
    double first = floor(bins->low / bins->width), last = floor(bins->high / bins->width);
    return fabs(first) < LARGEST_INDEX && fabs(last) < LARGEST_INDEX && last - first < BINS;
}

static bool extend(pt_bins *bins, double x, pt_error **error) {
    pt_bins wider = bins->ring ? *bins : (pt_bins){bins->columns, NULL, LEAST_WIDTH, x, x};
    wider.low = MIN(wider.low, x);
    wider.high = MAX(wider.high, x);
    while (!covers_range(&wider))
        wider.width *= 2;
    if (wider.width != bins->width) {
        wider.ring = pt_alloc_zeroed(BINS, wider.columns * sizeof *wider.ring, error);
        if (!wider.ring)
            return false;
        for (size_t i = 0, count = pt_bins_count(bins); i < count; i++) {
            const pt_summary *old = pt_bins_at(bins, i);
            for (uint32_t column = 0; old->count && column < wider.columns; column++)
                merge(bin_number(&wider, number_of(&wider, old->low)) + column, old + column);
        }
        pt_free(bins->ring);
    }
    *bins = wider;
    return true;
}

pt_summary *pt_bins_add(pt_bins *bins, double x, pt_error **error) {
    if ((!bins->ring || x < bins->low || x > bins->high) && !extend(bins, x, error))
        return NULL;
    pt_summary *bin = bin_number(bins, number_of(bins, x));
    pt_summary_add(bin, x);
    return bin;
}

void pt_bins_clear(pt_bins *bins) {
    pt_free(bins->ring);
    *bins = (pt_bins){.columns = bins->columns};
}
