#include "objects/host_rows.h"

#include <pixtally/host.h>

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

void pt_host_rows_free(pt_host_rows *rows) {
    pt_free(rows->copy);
    rows->pixels = rows->copy = NULL;
}
