#include "jobs/compare/scan.h"

#include <math.h>

#include "base/sizes.h"
#include "io/tasks.h"
#include "jobs/compare/antialias.h"
#include "jobs/compare/regions.h"

typedef struct job {
    const compare_scan *scan;
    size_t side_count;
    const compare_hunk *hunk; /* the one that `read_top` lies in */
    uint64_t halo;
    compare_bands bands;
    uint8_t *raw[COMPARE_SIDES]; /* rows as decoded, where the common form differs */
    uint8_t *mask_row;
    uint64_t read_top, read_end; /* the rows being decoded, which lie in one hunk */
    uint64_t first;              /* of the rows being compared */
    compare_tally *row_tallies;
} job;

static bool decode_side(void *user, size_t side, unsigned worker, pt_error **error) {
    (void)worker;
    const job *work = user;
    compare_page *page = work->scan->pages[side];
    uint64_t rows = work->read_end - work->read_top;
    uint8_t *held = compare_band_row(&work->bands, (int)side, work->read_top),
            *raw = work->raw[side];
    if (!work->hunk->has[side])
        return true;
    if (!compare_page_read(page, work->hunk->tops[side] + work->read_top - work->hunk->top, rows,
                           raw ? raw : held, error))
        return false;
    for (uint64_t y = 0; raw && y < rows; y++)
        compare_widen(&page->frame.format, raw + y * pt_format_row_bytes(&page->frame.format),
                      &work->scan->form, held + y * work->bands.pitch);
    return true;
}

/* As everywhere, a mask selects where it has a colour that is not 0 and is not transparent. */
static void mark_masked(const pt_format *format, const uint8_t *row, uint8_t *marks) {
    uint32_t colors = format->channels - format->alpha;
    for (size_t x = 0, at = 0; x < format->width; x++, at += format->channels) {
        bool selected = false;
        for (uint32_t c = 0; c < colors; c++)
            selected |= pt_sample_load(row, format->type, at + c) != 0;
        if (selected && (!format->alpha || pt_sample_load(row, format->type, at + colors) != 0))
            marks[x] = COMPARE_MARK_IGNORED;
    }
}

static void mark_boxes(const GArray *boxes, uint64_t y, size_t width, uint8_t *marks) {
    for (size_t i = 0; boxes && i < boxes->len; i++) {
        const compare_box *box = &g_array_index(boxes, compare_box, i);
        if (y >= box->top && y < box->bottom && box->left < width)
            memset(marks + box->left, COMPARE_MARK_IGNORED, pt_min(box->right, width) - box->left);
    }
}

/* What is ignored becomes equal, so that it has no say in the tests on the pixels around it. */
static void level_ignored(const compare_bands *bands, uint64_t y) {
    size_t width = bands->format.width, bytes = pt_format_pixel_bytes(&bands->format);
    const uint8_t *marks = compare_band_marks(bands, y);
    for (size_t x, end = 0;
         (x = compare_find_mark(marks, end, width, COMPARE_MARK_IGNORED)) < width;) {
        end = compare_find_mark(marks, x, width, COMPARE_MARK_SAME);
        memcpy(compare_band_row(bands, COMPARE_ACTUAL, y) + x * bytes,
               compare_band_row(bands, COMPARE_EXPECTED, y) + x * bytes, (end - x) * bytes);
    }
}

/* Sets the marks that no comparison decides. A row that one side lacks is copied to it. */
static bool prepare_row(const job *work, uint64_t y, pt_error **error) {
    const compare_scan *scan = work->scan;
    const compare_bands *bands = &work->bands;
    const bool *has = work->hunk->has;
    uint64_t expected_y = work->hunk->tops[COMPARE_EXPECTED] + y - work->hunk->top;
    uint8_t *marks = compare_band_marks(bands, y);
    if (scan->mask && has[COMPARE_EXPECTED] &&
        !compare_page_read(scan->mask, expected_y, 1, work->mask_row, error))
        return false;
    if (has[COMPARE_EXPECTED] != has[COMPARE_ACTUAL]) {
        int owner = has[COMPARE_ACTUAL] ? COMPARE_ACTUAL : COMPARE_EXPECTED;
        memset(marks, owner == COMPARE_ACTUAL ? COMPARE_MARK_INSERTED : COMPARE_MARK_REMOVED,
               bands->format.width);
        memcpy(compare_band_row(bands, !owner, y), compare_band_row(bands, owner, y), bands->pitch);
        return true;
    }
    memset(marks, COMPARE_MARK_SAME, bands->format.width);
    mark_boxes(scan->ignored, expected_y, bands->format.width, marks);
    if (scan->mask)
        mark_masked(&scan->mask->frame.format, work->mask_row, marks);
    if (work->halo && work->side_count > 1)
        level_ignored(bands, y);
    return true;
}

static bool read_up_to(job *work, uint64_t end, pt_error **error) {
    while (work->read_end < end) {
        work->read_top = work->read_end;
        work->hunk += work->read_top == work->hunk->top + work->hunk->rows;
        work->read_end = pt_min(end, work->hunk->top + work->hunk->rows);
        if (!pt_run_tasks(work->scan->context, work->side_count, decode_side, work, error))
            return false;
        for (uint64_t y = work->read_top; y < work->read_end; y++)
            if (!prepare_row(work, y, error))
                return false;
    }
    return true;
}

static void compare_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    job *work = user;
    for (size_t i = first; i < end; i++)
        work->row_tallies[i] = compare_row(work->scan->tolerance, &work->bands, work->first + i);
}

/* Each kind of leniency first forgives by a rule of its own. Then what can be seen differs again.
 */
static bool forgive(const job *work, uint64_t end, pt_error **error) {
    const compare_scan *scan = work->scan;
    uint64_t first = work->first;
    while (first < end && !work->row_tallies[first - work->first].differing)
        first++;
    while (first < end && !work->row_tallies[end - 1 - work->first].differing)
        end--;
    if (first == end || scan->leniency == COMPARE_EXACTLY)
        return true;
    if (scan->leniency == COMPARE_PERCEPTUALLY)
        compare_forgive_shown(&scan->sight, &work->bands, first, end);
    else if (!compare_forgive_antialiasing(scan->context, &work->bands, first, end, error))
        return false;
    return compare_recall_seen(scan->context, &scan->sight, &work->bands, first, end, error);
}

static bool allocate(job *work, uint64_t rows, pt_error **error) {
    compare_bands *bands = &work->bands;
    const compare_page *mask = work->scan->mask;
    for (size_t i = 0; i < work->side_count; i++) {
        const pt_format *format = &work->scan->pages[i]->frame.format;
        if (!(bands->pixels[i] = pt_alloc(rows, bands->pitch, error)))
            return false;
        if ((format->type != bands->format.type || format->channels != bands->format.channels) &&
            !(work->raw[i] = pt_alloc(rows, pt_format_row_bytes(format), error)))
            return false;
    }
    bands->pixels[COMPARE_ACTUAL] = bands->pixels[work->side_count - 1];
    bands->marks = pt_alloc(rows, bands->format.width, error);
    work->mask_row = mask ? pt_alloc(1, pt_format_row_bytes(&mask->frame.format), error) : NULL;
    work->row_tallies = pt_alloc(rows, sizeof *work->row_tallies, error);
    return bands->marks && work->row_tallies && (!mask || work->mask_row);
}

/* Keeps the rows that the next band's halo needs, and those that were read ahead. */
static void slide(job *work) {
    compare_bands *bands = &work->bands;
    uint64_t top = work->first - work->halo, rows = work->read_end - top;
    for (size_t i = 0; i < work->side_count; i++)
        memmove(bands->pixels[i], compare_band_row(bands, (int)i, top), rows * bands->pitch);
    memmove(bands->marks, compare_band_marks(bands, top), rows * bands->format.width);
    bands->top = top;
}

static bool scan_bands(job *work, uint64_t band_rows, compare_tally *tally,
                       compare_clusters *clusters, pt_error **error) {
    const compare_scan *scan = work->scan;
    const compare_bands *bands = &work->bands;
    uint64_t height = bands->format.height;
    for (uint64_t end; work->first < height; work->first = end) {
        end = pt_min(work->first + band_rows, height);
        if (work->first)
            slide(work);
        if (!read_up_to(work, pt_min(end + work->halo, height), error))
            return false;
        pt_parallel_ranges(scan->context, end - work->first, work->side_count * bands->pitch,
                           compare_rows, work);
        if (!forgive(work, end, error))
            return false;
        /* In row order, so that the sums do not depend on bands or threads. */
        for (uint64_t y = work->first; y < end; y++) {
            compare_tally *row = &work->row_tallies[y - work->first];
            compare_finish_row(bands, y, scan->leniency != COMPARE_EXACTLY, row);
            compare_tally_add(tally, row);
            if (clusters && row->differing)
                compare_clusters_add(clusters, compare_band_marks(bands, y), row->bounds);
        }
        if (scan->visit && !scan->visit(scan->user, bands, work->first, end, error))
            return false;
    }
    return true;
}

static uint64_t choose_band_rows(const job *work) {
    uint64_t rows =
        pt_context_band_bytes(work->scan->context) / (work->bands.pitch + sizeof(compare_tally));
    return work->halo && rows >= PT_TILE_CORE ? rows - rows % PT_TILE_CORE
                                              : pt_max(rows, 2 * work->halo + 1);
}

bool compare_scan_run(const compare_scan *scan, compare_tally *tally, GArray *regions,
                      pt_error **error) {
    const pt_format *format = &scan->form.format;
    const compare_hunk whole = {.rows = format->height, .has = {true, true}};
    job work = {
        .scan = scan,
        .side_count = scan->pages[0] == scan->pages[1] ? 1 : COMPARE_SIDES,
        .hunk = scan->hunks ? &g_array_index(scan->hunks, compare_hunk, 0) : &whole,
        .halo = scan->with_halo || scan->leniency != COMPARE_EXACTLY ? PT_TILE_HALO : 0,
        .bands = {.format = *format, .pitch = pt_format_row_bytes(format)},
    };
    uint64_t band_rows = choose_band_rows(&work);
    compare_tally total = {0};
    compare_clusters clusters = compare_clusters_begin(regions);
    bool ok = allocate(&work, pt_min(band_rows + 2 * work.halo, format->height), error) &&
              scan_bands(&work, band_rows, &total, regions ? &clusters : NULL, error);
    compare_clusters_end(&clusters);
    double white = pt_type_maximum(scan->form.units);
    total.relative_squares = total.squares / (white * white);
    if (tally)
        *tally = total;
    for (size_t i = 0; i < work.side_count; i++) {
        pt_free(work.bands.pixels[i]);
        pt_free(work.raw[i]);
    }
    pt_free(work.bands.marks);
    pt_free(work.mask_row);
    pt_free(work.row_tallies);
    return ok;
}

compare_scan compare_scan_alone(pt_context *context, compare_page *page, compare_visitor visit,
                                void *user) {
    return (compare_scan){context,
                          {page, page},
                          {page->frame.format, page->frame.format.type},
                          .visit = visit,
                          .user = user};
}

static bool widen_range(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                        pt_error **error) {
    (void)error;
    compare_range *range = user;
    const pt_format *format = &bands->format;
    const uint8_t *pixels = compare_band_row(bands, COMPARE_EXPECTED, first);
    double low = INFINITY, high = -INFINITY, white = pt_type_maximum(format->type);
    for (size_t i = 0; i < (end - first) * format->width; i++) {
        for (uint32_t c = 0; c < format->channels - format->alpha; c++) {
            double value = pt_sample_load(pixels, format->type, i * format->channels + c);
            low = value < low && isfinite(value) ? value : low;
            high = value > high && isfinite(value) ? value : high;
        }
    }
    *range = (compare_range){fmin(range->low, low / white), fmax(range->high, high / white)};
    return true;
}

bool compare_measure_range(pt_context *context, compare_page *pages, compare_range *range,
                           pt_error **error) {
    *range = (compare_range){INFINITY, -INFINITY};
    for (int side = 0; side < COMPARE_SIDES; side++) {
        compare_scan scan = compare_scan_alone(context, &pages[side], widen_range, range);
        if (pages[side].input && !compare_scan_run(&scan, NULL, NULL, error))
            return false;
    }
    return true;
}
