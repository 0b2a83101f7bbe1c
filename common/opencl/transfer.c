/* Moving data between the host and buffers. Pageable memory passes through pinned stages, so that
 * the threads copying one piece overlap with the device fetching another. Those copies bypass the
 * cache, from which a device fetches slowly. */
#include "opencl/queue.h"

#include "base/copy.h"
#include "base/sizes.h"
#include "opencl/pinned.h"

/* A flat range is cut into rows of this length. */
#define FLAT_ROW (64 * PT_KIB)

typedef struct region {
    const pt_buffer *buffer;
    size_t offset, pitch;
    char *host;
    size_t host_pitch, row_bytes, rows;
} region;

static void copy_rows(pt_context *context, pt_row_copy copy, size_t rows) {
    pt_parallel_ranges(context, rows, copy.row_bytes, pt_copy_row_range, &copy);
}

void pt_copy_rows(pt_context *context, void *to, size_t to_pitch, const void *from,
                  size_t from_pitch, size_t row_bytes, size_t rows) {
    bool past_cache = row_bytes * rows >= PT_UNCACHED_BYTES;
    copy_rows(context, (pt_row_copy){to, to_pitch, from, from_pitch, row_bytes, past_cache}, rows);
}

static size_t span(const region *area) {
    return (area->rows - 1) * area->pitch + area->row_bytes;
}

static region piece_of(const region *area, size_t index, size_t rows) {
    region piece = *area;
    piece.offset += index * rows * area->pitch;
    piece.host += index * rows * area->host_pitch;
    piece.rows = pt_min(rows, area->rows - index * rows);
    return piece;
}

/* Whether one flat transfer can stand for the rows. Coming down, the gaps between the host's rows
 * are not ours to write. OpenCL's rectangle transfers are avoided: Rusticl's lose data. */
static bool is_flat(const region *area, bool upload) {
    return area->rows == 1 ||
           (area->pitch == area->host_pitch && (upload || area->pitch == area->row_bytes));
}

static void move_directly(pt_queue *queue, const region *area, bool upload) {
    size_t rows = is_flat(area, upload) ? area->rows : 1;
    for (size_t i = 0; i < area->rows / rows && !queue->error; i++) {
        region piece = piece_of(area, i, rows);
        cl_mem cl = piece.buffer->cl;
        cl_int code = upload ? pt_cl.EnqueueWriteBuffer(queue->cl, cl, CL_TRUE, piece.offset,
                                                        span(&piece), piece.host, 0, NULL, NULL)
                             : pt_cl.EnqueueReadBuffer(queue->cl, cl, CL_TRUE, piece.offset,
                                                       span(&piece), piece.host, 0, NULL, NULL);
        pt_queue_check(queue, code, upload ? "take data" : "return data");
    }
}

static bool wait_for_stage(pt_queue *queue, pt_stage *stage) {
    if (stage->busy) {
        pt_queue_check(queue, pt_cl.WaitForEvents(1, &stage->busy), "finish a transfer");
        pt_cl.ReleaseEvent(stage->busy);
        stage->busy = NULL;
    }
    return !queue->error;
}

static bool claim_stage(pt_queue *queue, pt_stage *stage, size_t bytes) {
    if (wait_for_stage(queue, stage) && stage->capacity < bytes) {
        pt_pinned_free(queue->device, stage->memory);
        stage->memory = pt_pinned_alloc(queue->device, bytes, &queue->error);
        stage->capacity = stage->memory ? bytes : 0;
    }
    return !queue->error;
}

void pt_queue_drop_stages(pt_queue *queue) {
    for (size_t i = 0; i < PT_STAGES; i++) {
        wait_for_stage(queue, &queue->stages[i]);
        pt_pinned_free(queue->device, queue->stages[i].memory);
    }
}

static void upload_staged(pt_queue *queue, const region *area, size_t rows) {
    for (size_t i = 0; i < pt_divide_up(area->rows, rows); i++) {
        region piece = piece_of(area, i, rows);
        pt_stage *stage = &queue->stages[queue->next_stage++ % PT_STAGES];
        if (!claim_stage(queue, stage, span(&piece)))
            return;
        copy_rows(queue->context,
                  (pt_row_copy){stage->memory, piece.pitch, piece.host, piece.host_pitch,
                                piece.row_bytes, true},
                  piece.rows);
        cl_int code = pt_cl.EnqueueWriteBuffer(queue->cl, piece.buffer->cl, CL_FALSE, piece.offset,
                                               span(&piece), stage->memory, 0, NULL, &stage->busy);
        pt_queue_check(queue, code, "take data");
        pt_cl.Flush(queue->cl);
    }
}

static void download_staged(pt_queue *queue, const region *area, size_t rows) {
    size_t pieces = pt_divide_up(area->rows, rows), asked = 0;
    for (size_t i = 0; i < pieces; i++) {
        for (; asked < pt_min(pieces, i + PT_STAGES); asked++) {
            region piece = piece_of(area, asked, rows);
            pt_stage *stage = &queue->stages[(queue->next_stage + asked) % PT_STAGES];
            if (!claim_stage(queue, stage, span(&piece)))
                return;
            cl_int code =
                pt_cl.EnqueueReadBuffer(queue->cl, piece.buffer->cl, CL_FALSE, piece.offset,
                                        span(&piece), stage->memory, 0, NULL, &stage->busy);
            pt_queue_check(queue, code, "return data");
        }
        region piece = piece_of(area, i, rows);
        pt_stage *stage = &queue->stages[(queue->next_stage + i) % PT_STAGES];
        pt_cl.Flush(queue->cl);
        if (!wait_for_stage(queue, stage))
            return;
        copy_rows(queue->context,
                  (pt_row_copy){piece.host, piece.host_pitch, stage->memory, piece.pitch,
                                piece.row_bytes, true},
                  piece.rows);
    }
}

static void move(pt_queue *queue, const region *area, bool upload) {
    if (!area->rows || !area->row_bytes ||
        !pt_buffer_holds(queue, area->buffer, area->offset, span(area)))
        return;
    if (!queue->device) {
        char *inside = (char *)area->buffer->host + area->offset;
        pt_copy_rows(queue->context, upload ? inside : area->host,
                     upload ? area->pitch : area->host_pitch, upload ? area->host : inside,
                     upload ? area->host_pitch : area->pitch, area->row_bytes, area->rows);
        return;
    }
    /* Enough pieces to overlap, each worth sharing among the threads. */
    size_t piece_bytes = pt_max(span(area) / PT_STAGES, 2 * PT_MIB);
    size_t rows =
        pt_clamp(pt_context_band_bytes(queue->context), FLAT_ROW, piece_bytes) / area->pitch;
    if (!rows || (is_flat(area, upload) && pt_pinned_contains(queue->device, area->host)))
        move_directly(queue, area, upload);
    else if (upload)
        upload_staged(queue, area, rows);
    else
        download_staged(queue, area, rows);
}

static void move_flat(pt_queue *queue, const pt_buffer *buffer, size_t offset, char *host,
                      size_t bytes, bool upload) {
    size_t rest = bytes % FLAT_ROW, body = bytes - rest;
    if (!bytes)
        return;
    move(queue, &(region){buffer, offset, FLAT_ROW, host, FLAT_ROW, FLAT_ROW, body / FLAT_ROW},
         upload);
    move(queue, &(region){buffer, offset + body, rest, host + body, rest, rest, 1}, upload);
}

static void move_band(pt_queue *queue, const pt_band *band, char *host, size_t pitch, bool upload) {
    size_t row_bytes = pt_format_row_bytes(&band->format);
    move(queue,
         &(region){band->buffer, band->offset, band->pitch, host, pitch ? pitch : row_bytes,
                   row_bytes, band->rows},
         upload);
}

void pt_buffer_write(pt_queue *queue, pt_buffer *buffer, size_t offset, const void *data,
                     size_t bytes) {
    move_flat(queue, buffer, offset, (char *)data, bytes, true);
}

bool pt_buffer_read(pt_queue *queue, const pt_buffer *buffer, size_t offset, void *data,
                    size_t bytes) {
    move_flat(queue, buffer, offset, data, bytes, false);
    return !queue->error;
}

void pt_band_write(pt_queue *queue, const pt_band *band, const void *pixels, size_t pitch) {
    move_band(queue, band, (char *)pixels, pitch, true);
}

bool pt_band_read(pt_queue *queue, const pt_band *band, void *pixels, size_t pitch) {
    move_band(queue, band, pixels, pitch, false);
    return !queue->error;
}
