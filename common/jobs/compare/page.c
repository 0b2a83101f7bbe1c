#include "jobs/compare/page.h"

#include <string.h>

#include "base/sizes.h"

typedef struct side {
    uint8_t *held; /* rows in the common form */
    uint8_t *raw;  /* rows as decoded, where that form differs */
    pt_error *error;
} side;

typedef struct job {
    const compare_scan *scan;
    side sides[COMPARE_SIDES];
    size_t side_count;
    compare_bands bands;
    uint64_t read_top, read_end; /* the rows being decoded */
    uint64_t first;              /* of the rows being compared */
    uint8_t *marks;
    compare_tally *row_tallies;
} job;

bool compare_page_open(compare_page *page, pt_reader *reader, uint64_t index, pt_error **error) {
    const pt_input *input = pt_reader_input(reader);
    *page = (compare_page){.frame.size = sizeof(pt_frame), .cursor = input->user};
    if (input->open(input->user, index, &page->frame, &page->cursor, error))
        page->input = input;
    return page->input != NULL;
}

void compare_page_close(compare_page *page) {
    if (page->input && page->input->close)
        page->input->close(page->cursor);
    page->input = NULL;
}

static void decode_side(void *user, size_t index, unsigned worker) {
    (void)worker;
    job *work = user;
    side *own = &work->sides[index];
    const compare_page *page = work->scan->pages[index];
    const pt_frame *frame = &page->frame;
    uint64_t top = work->read_top, rows = work->read_end - top;
    uint8_t *held = own->held + (top - work->bands.top) * work->bands.pitch;
    uint8_t *raw = own->raw ? own->raw : held;
    size_t row_bytes = pt_format_row_bytes(&frame->format);
    if (!frame->pixels && !page->input->read(page->cursor, top, rows, raw, row_bytes, &own->error))
        return;
    for (uint64_t y = 0; y < rows; y++) {
        if (frame->pixels)
            memcpy(raw + y * row_bytes,
                   (uint8_t *)frame->pixels + (top + y) * (frame->pitch ? frame->pitch : row_bytes),
                   row_bytes);
        if (own->raw)
            compare_widen(&frame->format, raw + y * row_bytes, &work->scan->form,
                          held + y * work->bands.pitch);
    }
}

static void compare_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    job *work = user;
    for (size_t i = first; i < end; i++)
        work->row_tallies[i] = compare_row(work->scan->rules, &work->bands, work->first + i,
                                           work->marks + i * work->bands.format.width);
}

static bool allocate(job *work, uint64_t rows, pt_error **error) {
    const pt_format *common = &work->bands.format;
    for (size_t i = 0; i < work->side_count; i++) {
        const pt_format *format = &work->scan->pages[i]->frame.format;
        side *own = &work->sides[i];
        if (!(own->held = pt_alloc(rows, work->bands.pitch, error)))
            return false;
        if ((format->type != common->type || format->channels != common->channels) &&
            !(own->raw = pt_alloc(rows, pt_format_row_bytes(format), error)))
            return false;
    }
    for (size_t i = 0; i < COMPARE_SIDES; i++)
        work->bands.pixels[i] = work->sides[i % work->side_count].held;
    work->marks = pt_alloc(rows, common->width, error);
    work->row_tallies = pt_alloc(rows, sizeof *work->row_tallies, error);
    return work->marks && work->row_tallies;
}

static bool scan_bands(job *work, uint64_t band_rows, uint64_t halo, compare_tally *tally,
                       pt_error **error) {
    const compare_scan *scan = work->scan;
    compare_bands *bands = &work->bands;
    uint64_t height = bands->format.height;
    while (work->first < height) {
        work->read_top = work->read_end;
        work->read_end = pt_min(work->read_top + band_rows, height);
        pt_parallel_for(scan->context, work->side_count, decode_side, work);
        bool decoded = true;
        for (size_t i = 0; i < work->side_count; i++)
            decoded &= pt_error_move(error, &work->sides[i].error);
        if (!decoded)
            return false;

        uint64_t end = work->read_end == height ? height : work->read_end - halo;
        pt_parallel_ranges(scan->context, end - work->first, work->side_count * bands->pitch,
                           compare_rows, work);
        /* In row order, so that the sums do not depend on bands or threads. */
        for (uint64_t i = 0; i < end - work->first; i++)
            compare_tally_add(tally, &work->row_tallies[i]);
        if (scan->visit && !scan->visit(scan->user, bands, work->first, end, work->marks, error))
            return false;

        work->first = end;
        for (size_t i = 0; end < height && i < work->side_count; i++)
            memmove(work->sides[i].held, compare_band_row(bands, (int)i, end - halo),
                    2 * halo * bands->pitch);
        bands->top = end - halo;
    }
    return true;
}

bool compare_scan_run(const compare_scan *scan, compare_tally *tally, pt_error **error) {
    const pt_format *format = &scan->form.format;
    job work = {
        .scan = scan,
        .side_count = scan->pages[0] == scan->pages[1] ? 1 : COMPARE_SIDES,
        .bands = {.format = *format, .pitch = pt_format_row_bytes(format)},
    };
    uint64_t halo = scan->rules->ignore_antialiasing ? COMPARE_HALO : 0;
    uint64_t band_rows =
        pt_context_band_bytes(scan->context) / (work.bands.pitch + sizeof(compare_tally));
    band_rows = pt_max(band_rows, 2 * halo + 1);

    *tally = (compare_tally){0};
    bool ok = allocate(&work, pt_min(band_rows + 2 * halo, format->height), error) &&
              scan_bands(&work, band_rows, halo, tally, error);
    double white = pt_type_maximum(scan->form.units);
    tally->relative_squares = tally->squares / (white * white);
    for (size_t i = 0; i < COMPARE_SIDES; i++) {
        pt_free(work.sides[i].held);
        pt_free(work.sides[i].raw);
    }
    pt_free(work.marks);
    pt_free(work.row_tallies);
    return ok;
}

bool compare_scan_alone(const pt_comparison *run, compare_page *page, compare_visitor visit,
                        void *user, pt_error **error) {
    compare_form form = {page->frame.format, page->frame.format.type};
    compare_scan scan = {run->context, &run->rules, {page, page}, form, visit, user};
    compare_tally tally;
    return compare_scan_run(&scan, &tally, error);
}
