#include "objects/host_rows.h"

#include <pixtally/host.h>

#include "base/sizes.h"

/* To measure, a thread also reads the rows around its own, so it needs a few to be of use. */
#define LEAST_SHARE_ROWS 8
#define LEAST_SHARE_PIXELS 32768

pt_host_rows pt_host_rows_for(pt_queue *queue, const pt_band *band) {
    if (pt_queue_failed(queue))
        return (pt_host_rows){.band = *band};
    if (!pt_queue_device(queue))
        return (pt_host_rows){*band, pt_band_row(band, band->top), band->pitch, NULL};
    size_t pitch = pt_format_row_bytes(&band->format);
    void *copy = pt_alloc(band->rows, pitch, pt_queue_error(queue));
    return (pt_host_rows){*band, copy, pitch, copy};
}

pt_host_rows pt_host_rows_read(pt_queue *queue, const pt_band *band) {
    pt_host_rows rows = pt_host_rows_for(queue, band);
    if (rows.copy && !pt_band_read(queue, band, rows.copy, rows.pitch))
        pt_host_rows_free(&rows);
    return rows;
}

void pt_host_rows_write(pt_queue *queue, pt_host_rows *rows) {
    if (rows->copy)
        pt_band_write(queue, &rows->band, rows->copy, rows->pitch);
    pt_host_rows_free(rows);
}

uint64_t pt_share_rows(const pt_context *context, uint64_t width, uint64_t rows) {
    return pt_max(pt_divide_up(rows, pt_context_threads(context)),
                  pt_max(LEAST_SHARE_ROWS, LEAST_SHARE_PIXELS / width));
}

void pt_host_rows_free(pt_host_rows *rows) {
    pt_free(rows->copy);
    rows->pixels = rows->copy = NULL;
}
