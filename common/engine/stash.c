#include "engine/stash.h"

#include "base/os.h"
#include "base/sizes.h"
#include "opencl/queue.h"

struct pt_stash {
    pt_queue *queue;
    size_t row_bytes;
    uint64_t reserved;
    char *pixels; /* the frame, or with a spill file the rows passing to or from a device */
    pt_spill *spill;
};

pt_stash *pt_stash_new(pt_queue *queue, const pt_format *format) {
    pt_stash *stash = pt_alloc_zeroed(1, sizeof *stash, &queue->error);
    if (!stash)
        return NULL;
    stash->queue = queue;
    stash->row_bytes = pt_format_row_bytes(format);
    uint64_t bytes = pt_times(stash->row_bytes, format->height);
    if (pt_context_reserve(queue->context, bytes)) {
        stash->reserved = bytes;
        stash->pixels = pt_alloc(bytes, 1, NULL);
    }
    if (!stash->pixels)
        stash->spill = pt_spill_new(&queue->error);
    return stash;
}

void pt_stash_free(pt_stash **handle) {
    pt_stash *stash = *handle;
    if (!stash)
        return;
    pt_context_release(stash->queue->context, stash->reserved);
    pt_spill_free(&stash->spill);
    pt_free(stash->pixels);
    pt_free(stash);
    *handle = NULL;
}

/* Where the band's rows are on the host; NULL if the queue has failed. */
static char *host_rows(pt_stash *stash, const pt_band *band) {
    pt_queue *queue = stash->queue;
    if (queue->error)
        return NULL;
    if (!stash->spill)
        return stash->pixels + band->top * stash->row_bytes;
    if (!queue->device)
        return pt_band_row(band, band->top);
    char *rows = pt_resize(stash->pixels, band->rows, stash->row_bytes, &queue->error);
    if (rows)
        stash->pixels = rows;
    return rows;
}

void pt_stash_put(pt_stash *stash, const pt_band *band) {
    char *rows = host_rows(stash, band);
    if (!rows ||
        (rows != pt_band_row(band, band->top) && !pt_band_read(stash->queue, band, rows, 0)))
        return;
    if (stash->spill)
        pt_spill_write(stash->spill, band->top * stash->row_bytes, rows,
                       band->rows * stash->row_bytes, &stash->queue->error);
}

void pt_stash_get(pt_stash *stash, const pt_band *band) {
    char *rows = host_rows(stash, band);
    if (rows && stash->spill)
        pt_spill_read(stash->spill, band->top * stash->row_bytes, rows,
                      band->rows * stash->row_bytes, &stash->queue->error);
    if (rows && rows != pt_band_row(band, band->top))
        pt_band_write(stash->queue, band, rows, 0);
}
