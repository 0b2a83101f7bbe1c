/* Figures that follow from what a page showed. */
#include <math.h>

#include "base/sizes.h"
#include "jobs/compare/compare.h"

void compare_finding_clear(compare_finding *finding) {
    g_free(finding->reason);
    g_clear_pointer(&finding->hunks, g_array_unref);
    g_clear_pointer(&finding->regions, g_array_unref);
    *finding = (compare_finding){0};
}

const compare_finding *compare_first_finding(const compare_entry *entry) {
    static const compare_finding none;
    return entry->findings && entry->findings->len
               ? &g_array_index(entry->findings, compare_finding, 0)
               : &none;
}

static uint64_t row_in_actual(const GArray *hunks, uint64_t y) {
    uint64_t above = 0;
    for (size_t i = 0; i < hunks->len; i++) {
        const compare_hunk *hunk = &g_array_index(hunks, compare_hunk, i);
        if (hunk->has[COMPARE_ACTUAL] && y > hunk->top)
            above += pt_min(y - hunk->top, hunk->rows);
    }
    return above;
}

compare_box compare_box_in_actual(const compare_finding *finding, compare_box box) {
    if (finding->hunks) {
        box.top = row_in_actual(finding->hunks, box.top);
        box.bottom = row_in_actual(finding->hunks, box.bottom);
    }
    return box;
}

compare_box compare_bounds_in_actual(const compare_finding *finding) {
    compare_box box = compare_box_in_actual(finding, finding->tally.bounds);
    /* Removed rows have no height there, so the row next to them stands for them. */
    if (box.right && box.top == box.bottom) {
        box.top = pt_min(box.top, finding->formats[COMPARE_ACTUAL].height - 1);
        box.bottom = box.top + 1;
    }
    return box;
}

uint64_t compare_rows_only_in(const compare_finding *finding, int side) {
    uint64_t rows = 0;
    for (size_t i = 0; finding->hunks && i < finding->hunks->len; i++) {
        const compare_hunk *hunk = &g_array_index(finding->hunks, compare_hunk, i);
        rows += hunk->has[!side] ? 0 : hunk->rows;
    }
    return rows;
}

double compare_rmse(const compare_tally *tally) {
    return tally->samples ? sqrt(tally->squares / tally->samples) : 0;
}

double compare_psnr(const compare_tally *tally) {
    return tally->relative_squares ? 10 * log10(tally->samples / tally->relative_squares)
                                   : INFINITY;
}
