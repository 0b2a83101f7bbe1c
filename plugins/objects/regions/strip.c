#include "objects/regions/strip.h"

#include "base/simd.h"
#include "objects/regions/forest.h"

bool pt_strip_find_runs(pt_strip *strip, const pt_bits *bits, bool inverts) {
    uint64_t *words = pt_bits_read(bits, strip->top, strip->rows, &strip->error);
    strip->row_runs = pt_alloc_zeroed(strip->rows + 1, sizeof *strip->row_runs, &strip->error);
    for (uint32_t row = 0; row < strip->rows && !strip->error; row++) {
        if (inverts)
            pt_bits_invert(words + row * bits->words, bits->width);
        strip->row_runs[row + 1] =
            strip->row_runs[row] +
            (uint32_t)pt_bits_count_runs(words + row * bits->words, bits->width);
    }
    if (!strip->error) {
        strip->runs =
            pt_alloc(strip->row_runs[strip->rows] + 2, sizeof *strip->runs, &strip->error);
        strip->pieces = pt_alloc(strip->row_runs[strip->rows], sizeof(uint32_t), &strip->error);
    }
    for (uint32_t row = 0; row < strip->rows && !strip->error; row++)
        pt_bits_find_runs(words + row * bits->words, bits->width,
                          strip->runs + strip->row_runs[row]);
    pt_free(words);
    return !strip->error;
}

/* The members of the forest are runs within a strip, and pieces across a seam. */
PT_INLINE void join_rows(const pt_strip *upper, uint32_t upper_row, const pt_strip *lower,
                         uint32_t lower_row, uint32_t reach, bool is_seam, uint32_t *parents) {
    const pt_row_run *above = upper->runs, *below = lower->runs;
    uint32_t first = upper->row_runs[upper_row], above_end = upper->row_runs[upper_row + 1];
    uint32_t below_end = lower->row_runs[lower_row + 1];
    for (uint32_t run = lower->row_runs[lower_row]; run < below_end; run++) {
        const pt_row_run own = below[run];
        while (first < above_end && above[first].end + reach <= own.start)
            first++;
        if (!is_seam)
            parents[run] = run;
        for (uint32_t at = first; at < above_end && above[at].start < own.end + reach; at++)
            if (is_seam)
                pt_forest_unite(parents, upper->first_piece + upper->pieces[at],
                                lower->first_piece + lower->pieces[run]);
            else if (at == first)
                parents[run] = parents[at];
            else
                pt_forest_unite(parents, at, run);
    }
}

void pt_strip_find_pieces(pt_strip *strip, bool joins_corners) {
    uint32_t *pieces = strip->pieces, count = 0;
    for (uint32_t run = 0; run < strip->row_runs[1]; run++)
        pieces[run] = run;
    for (uint32_t row = 1; row < strip->rows; row++)
        join_rows(strip, row - 1, strip, row, joins_corners, false, pieces);
    for (uint32_t run = 0, end = strip->row_runs[strip->rows]; run < end; run++)
        pieces[run] = pieces[run] == run ? count++ : pieces[pieces[run]];
    strip->piece_count = count;
}

void pt_strip_join(const pt_strip *upper, const pt_strip *lower, bool joins_corners,
                   uint32_t *parents) {
    join_rows(upper, upper->rows - 1, lower, 0, joins_corners, true, parents);
}

void pt_strip_free_runs(pt_strip *strip) {
    pt_free(strip->row_runs);
    pt_free(strip->runs);
    pt_free(strip->pieces);
    strip->row_runs = strip->pieces = NULL;
    strip->runs = NULL;
}
