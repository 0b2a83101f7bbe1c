/* The alignment of least cost, by Gotoh's dynamic programming within a band of offsets.
 *
 * Equal rows pair for nothing. Others cost more the less they look alike, so rows also find their
 * partners under noise. Pairing any two rows is cheaper
 * than removing one and inserting the other, so a changed line of text stays a change. */
#include "jobs/compare/align.h"

#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/sizes.h"
#include "shared/luma.h"

enum {
    BINS = 64,
    MOST_SIDEBAR_BINS = BINS / 3,
    UNLIKE_COST = 24,
    MOST_COST = 127,
    GAP_ROW_COST = 64,
    GAP_COST = 256,

    SLACK = 512, /* rows may lie so much further apart than the two heights call for */
    /* Past either limit, rows are paired from the top. */
    MOST_ROWS = 1 << 18,
    MOST_CELLS = 1 << 29,
};

#define UNREACHED (UINT32_MAX / 2)

typedef struct row_summary {
    uint8_t lumas[BINS]; /* the mean of each part of the row */
    uint32_t checksum;
    uint32_t gap_cost; /* of a gap that starts with this row */
} row_summary;

typedef struct summarizer {
    compare_shading shading;
    row_summary *rows;
} summarizer;

static uint8_t mean_luma(const compare_shading *shading, const uint8_t *row, size_t x, size_t end) {
    enum { SPAN = 256 };
    uint8_t rgba[4 * SPAN];
    size_t bytes = pt_format_pixel_bytes(&shading->format), step = shading->is_plain ? bytes : 4;
    uint64_t sum = 0, total = end - x;
    for (size_t count; x < end; x += count) {
        count = pt_min(end - x, SPAN);
        const uint8_t *pixel = shading->is_plain ? row + x * bytes : rgba;
        if (!shading->is_plain)
            compare_shade(shading, row + x * bytes, count, rgba);
        for (size_t i = 0; i < count; i++, pixel += step) {
            int luma = step < 3 ? pixel[0] : pt_luma(pixel[0], pixel[1], pixel[2]);
            sum += step % 2 ? luma : 128 + (luma - 128) * pixel[step - 1] / 255;
        }
    }
    return total ? (uint8_t)((sum + total / 2) / total) : 0;
}

static bool summarize_rows(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                           pt_error **error) {
    (void)error;
    const summarizer *work = user;
    size_t width = bands->format.width;
    for (uint64_t y = first; y < end; y++) {
        const uint8_t *row = compare_band_row(bands, COMPARE_EXPECTED, y);
        if (y > first && memcmp(row, row - bands->pitch, bands->pitch) == 0) {
            work->rows[y] = work->rows[y - 1];
            continue;
        }
        work->rows[y].checksum = (uint32_t)crc32_z(0, row, bands->pitch);
        for (size_t bin = 0; bin < BINS; bin++)
            work->rows[y].lumas[bin] =
                mean_luma(&work->shading, row, width * bin / BINS, width * (bin + 1) / BINS);
    }
    return true;
}

/* In the pair's common form, so that equal rows have equal bytes. */
static row_summary *summarize(const compare_scan *pair, int side, pt_error **error) {
    summarizer work = {pair->sight.shading, NULL};
    compare_scan scan = compare_scan_alone(pair->context, pair->pages[side], summarize_rows, &work);
    scan.form = pair->form;
    scan.form.format.height = pair->pages[side]->frame.format.height;
    work.rows = pt_alloc(scan.form.format.height, sizeof *work.rows, error);
    if (work.rows && !compare_scan_run(&scan, NULL, NULL, error))
        g_clear_pointer(&work.rows, pt_free);
    return work.rows;
}

static bool bin_stays(const row_summary *a, const row_summary *b, uint64_t rows, int bin) {
    for (uint64_t y = 0; y < rows; y++)
        if (abs(a[y].lumas[bin] - b[y].lumas[bin]) > 1)
            return false;
    return true;
}

/* A sidebar that stays in place would speak against every move, so it gets no say. */
static void blank_sidebars(row_summary *a, uint64_t n, row_summary *b, uint64_t m) {
    for (int from_right = 0; from_right < 2; from_right++) {
        int bins = 0;
        while (bins <= MOST_SIDEBAR_BINS &&
               bin_stays(a, b, pt_min(n, m), from_right ? BINS - 1 - bins : bins))
            bins++;
        for (uint64_t y = 0; bins <= MOST_SIDEBAR_BINS && y < n + m; y++)
            memset((y < n ? &a[y] : &b[y - n])->lumas + (from_right ? BINS - bins : 0), 0, bins);
    }
}

static bool are_equal(const row_summary *a, const row_summary *b) {
    return a->checksum == b->checksum && memcmp(a->lumas, b->lumas, BINS) == 0;
}

/* One level is left out of each bin, as the dither of a gradient stays put when its rows move. */
static uint32_t pairing_cost(const row_summary *a, const row_summary *b) {
    uint16_t apart = 0;
    for (int bin = 0; bin < BINS; bin++)
        apart += pt_excess(
            pt_excess(a->lumas[bin], b->lumas[bin]) | pt_excess(b->lumas[bin], a->lumas[bin]), 1);
    if (!apart)
        return a->checksum != b->checksum;
    return (uint32_t)pt_min(UNLIKE_COST + (uint32_t)sqrtf(25.0F * (float)apart), MOST_COST);
}

/* A gap should start between two lines of text, and not within one. */
static void price_gaps(row_summary *rows, int64_t count) {
    for (int64_t y = 0; y < count; y++)
        rows[y].gap_cost = GAP_COST + (y ? 2 * pairing_cost(&rows[y - 1], &rows[y]) : 0);
}

/* A path's last step: a row of one side alone, numbered like the sides, or of both. */
enum { PAIRED = COMPARE_SIDES, STEPS };

/* Cell (i, k) is where i expected rows and i + k - `below` actual ones have been used. */
typedef struct table {
    const row_summary *rows[COMPARE_SIDES];
    int64_t counts[COMPARE_SIDES];
    int64_t below, width;
    pt_store *origins; /* for each cell and last step, in two bits, the step before it */
} table;

typedef struct cell {
    uint32_t costs[STEPS];
} cell;

/* The cheapest way to follow a path that ends at `from` with this step. */
PT_INLINE uint32_t extend(const cell *from, int step, uint32_t gap_cost, uint8_t *origins) {
    uint32_t best = UNREACHED;
    int origin = PAIRED;
    for (int last = STEPS; last--;) {
        uint32_t cost = from->costs[last] + (step == last ? 0 : gap_cost);
        origin = cost < best ? last : origin;
        best = cost < best ? cost : best;
    }
    *origins |= origin << 2 * step;
    return best;
}

/* `above` and `row` have an unreached cell before their first and after their last. */
static void fill_row(const table *work, int64_t i, const cell *above, cell *row, uint8_t *origins) {
    for (int64_t k = 0; k < work->width; k++) {
        int64_t j = i + k - work->below;
        cell made = {{UNREACHED, UNREACHED, i || j ? UNREACHED : 0}};
        uint8_t from = 0;
        bool is_inside = j >= 0 && j <= work->counts[COMPARE_ACTUAL];
        const row_summary *a = is_inside && i ? &work->rows[COMPARE_EXPECTED][i - 1] : NULL;
        const row_summary *b = is_inside && j ? &work->rows[COMPARE_ACTUAL][j - 1] : NULL;
        if (a)
            made.costs[COMPARE_EXPECTED] =
                extend(&above[k + 1], COMPARE_EXPECTED, a->gap_cost, &from) + GAP_ROW_COST;
        if (b)
            made.costs[COMPARE_ACTUAL] =
                extend(&row[k - 1], COMPARE_ACTUAL, b->gap_cost, &from) + GAP_ROW_COST;
        if (a && b)
            made.costs[PAIRED] = extend(&above[k], PAIRED, 0, &from) + pairing_cost(a, b);
        row[k] = made;
        origins[k] = from;
    }
}

/* Hunks are made from the bottom up, and get their places afterwards. */
static void add_rows(GArray *hunks, int step, uint64_t rows) {
    compare_hunk hunk = {.rows = rows, .has = {step != COMPARE_ACTUAL, step != COMPARE_EXPECTED}};
    compare_hunk *last = hunks->len ? &g_array_index(hunks, compare_hunk, hunks->len - 1) : NULL;
    if (last && last->has[0] == hunk.has[0] && last->has[1] == hunk.has[1])
        last->rows += rows;
    else if (rows)
        g_array_append_val(hunks, hunk);
}

static bool trace_back(const table *work, const cell *last_row, GArray *hunks, pt_error **error) {
    int64_t i = work->counts[COMPARE_EXPECTED], j = work->counts[COMPARE_ACTUAL];
    uint8_t origins = 0;
    extend(&last_row[j - i + work->below], PAIRED, 0, &origins);
    for (int step = origins >> 2 * PAIRED; i || j; step = origins >> 2 * step & 3) {
        if (!pt_store_read(work->origins, i * work->width + j - i + work->below, &origins, 1,
                           error))
            return false;
        add_rows(hunks, step, 1);
        i -= step != COMPARE_ACTUAL;
        j -= step != COMPARE_EXPECTED;
    }
    return true;
}

static bool find_path(pt_context *context, table *work, GArray *hunks, pt_error **error) {
    size_t stride = work->width + 2;
    cell *cells = pt_alloc(2 * stride, sizeof *cells, error), *row = NULL;
    uint8_t *origins = pt_alloc(work->width, 1, error);
    work->origins =
        pt_store_new(context, (work->counts[COMPARE_EXPECTED] + 1) * work->width, error);
    bool ok = cells && origins && work->origins;
    for (size_t k = 0; ok && k < 2 * stride; k++)
        cells[k] = (cell){{UNREACHED, UNREACHED, UNREACHED}};
    for (int64_t i = 0; ok && i <= work->counts[COMPARE_EXPECTED]; i++) {
        row = cells + i % 2 * stride + 1;
        fill_row(work, i, cells + (i + 1) % 2 * stride + 1, row, origins);
        ok = pt_store_write(work->origins, i * work->width, origins, work->width, error);
    }
    ok = ok && row && trace_back(work, row, hunks, error);
    pt_store_free(&work->origins);
    pt_free(origins);
    pt_free(cells);
    return ok;
}

static void pair_from_top(GArray *hunks, uint64_t expected, uint64_t actual) {
    uint64_t shared = pt_min(expected, actual);
    add_rows(hunks, COMPARE_EXPECTED, expected - shared);
    add_rows(hunks, COMPARE_ACTUAL, actual - shared);
    add_rows(hunks, PAIRED, shared);
}

/* The equal rows at the top and at the bottom need no table. */
static bool align_summaries(pt_context *context, row_summary *a, int64_t n, row_summary *b,
                            int64_t m, GArray *hunks, pt_error **error) {
    int64_t head = 0, tail = 0;
    for (; n && m && are_equal(&a[head], &b[head]); n--, m--)
        head++;
    for (; n && m && are_equal(&a[head + n - 1], &b[head + m - 1]); n--, m--)
        tail++;
    price_gaps(a + head, n);
    price_gaps(b + head, m);
    int64_t slack = MIN(SLACK, MIN(n, m));
    table work = {
        {a + head, b + head}, {n, m}, MAX(n - m, 0) + slack, llabs(n - m) + 2 * slack + 1, NULL};
    add_rows(hunks, PAIRED, tail);
    if (!n || !m || n * work.width > MOST_CELLS)
        pair_from_top(hunks, n, m);
    else if (!find_path(context, &work, hunks, error))
        return false;
    add_rows(hunks, PAIRED, head);
    return true;
}

static void place_hunks(GArray *hunks) {
    compare_hunk *list = &g_array_index(hunks, compare_hunk, 0), next = {0};
    for (size_t i = 0, k = hunks->len - 1; i < k; i++, k--) {
        compare_hunk swapped = list[i];
        list[i] = list[k];
        list[k] = swapped;
    }
    for (size_t i = 0; i < hunks->len; i++) {
        list[i].top = next.top;
        next.top += list[i].rows;
        for (int side = 0; side < COMPARE_SIDES; side++) {
            list[i].tops[side] = next.tops[side];
            next.tops[side] += list[i].has[side] ? list[i].rows : 0;
        }
    }
}

bool compare_align(const compare_scan *pair, GArray *hunks, pt_error **error) {
    uint64_t n = pair->pages[COMPARE_EXPECTED]->frame.format.height,
             m = pair->pages[COMPARE_ACTUAL]->frame.format.height;
    bool ok = true;
    if (pt_max(n, m) > MOST_ROWS) {
        pair_from_top(hunks, n, m);
    } else {
        row_summary *a = summarize(pair, COMPARE_EXPECTED, error);
        row_summary *b = a ? summarize(pair, COMPARE_ACTUAL, error) : NULL;
        if (b)
            blank_sidebars(a, n, b, m);
        ok = b && align_summaries(pair->context, a, (int64_t)n, b, (int64_t)m, hunks, error);
        pt_free(a);
        pt_free(b);
    }
    if (ok)
        place_hunks(hunks);
    return ok;
}
