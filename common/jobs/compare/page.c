#include "jobs/compare/page.h"

#include <pixtally/host.h>

#include "base/sizes.h"

bool compare_page_open(compare_page *page, const pt_input *input, uint64_t index,
                       pt_error **error) {
    *page = (compare_page){.index = index, .frame.size = sizeof(pt_frame), .cursor = input->user};
    if (input->open(input->user, index, &page->frame, &page->cursor, error))
        page->input = input;
    return page->input != NULL;
}

void compare_page_close(compare_page *page) {
    if (page->input && page->input->close)
        page->input->close(page->cursor);
    pt_store_free(&page->held);
    page->input = NULL;
}

static bool reopen(compare_page *page, pt_error **error) {
    compare_page before = *page;
    compare_page_close(page);
    return compare_page_open(page, before.input, before.index, error) &&
           (pt_format_equal(&page->frame.format, &before.frame.format) ||
            pt_fail(error, PT_ERROR_IO, "%s: it changed while being read", before.input->name));
}

bool compare_page_read(compare_page *page, uint64_t top, uint64_t rows, uint8_t *pixels,
                       pt_error **error) {
    size_t row_bytes = pt_format_row_bytes(&page->frame.format);
    if (page->held)
        return pt_store_read(page->held, top * row_bytes, pixels, rows * row_bytes, error);
    if (top < page->next_row && !reopen(page, error))
        return false;
    page->next_row = top + rows;
    return page->input->read(page->cursor, top, rows, pixels, row_bytes, error);
}

static bool spill(compare_page *page, pt_context *context, pt_store *store, pt_error **error) {
    uint64_t height = page->frame.format.height;
    size_t row_bytes = pt_format_row_bytes(&page->frame.format);
    uint64_t band_rows = pt_clamp(pt_context_band_bytes(context) / row_bytes, 1, height);
    uint8_t *band = pt_alloc(band_rows, row_bytes, error);
    bool ok = band != NULL;
    for (uint64_t top = 0, rows; ok && top < height; top += rows) {
        rows = pt_min(band_rows, height - top);
        ok = compare_page_read(page, top, rows, band, error) &&
             pt_store_write(store, top * row_bytes, band, rows * row_bytes, error);
    }
    pt_free(band);
    return ok;
}

bool compare_page_hold(compare_page *page, pt_context *context, pt_error **error) {
    const pt_format *format = &page->frame.format;
    pt_store *store =
        pt_store_new(context, pt_times(pt_format_row_bytes(format), format->height), error);
    uint8_t *memory = store ? pt_store_memory(store) : NULL;
    bool ok = memory ? compare_page_read(page, 0, format->height, memory, error)
                     : store && spill(page, context, store, error);
    page->held = store;
    return ok;
}
