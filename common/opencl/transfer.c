/* Moving rows between the host and a device. Pageable memory passes through pinned staging buffers,
 * so that the threads copying one piece overlap with the device fetching another. Those copies
 * bypass the cache, from which a device fetches slowly. */
#include "opencl/handles.h"
#include "opencl/pinned.h"

static size_t span(const pt_transfer *area) {
    return (area->rows - 1) * area->pitch + area->row_bytes;
}

static pt_transfer piece_of(const pt_transfer *area, size_t index, size_t rows) {
    pt_transfer piece = *area;
    piece.offset += index * rows * area->pitch;
    piece.host += index * rows * area->host_pitch;
    piece.rows = pt_min(rows, area->rows - index * rows);
    return piece;
}

/* Whether one flat transfer can stand for the rows. Coming down, the gaps between the host's rows
 * are not ours to write. OpenCL's rectangle transfers are avoided: Rusticl's lose data. */
static bool is_flat(const pt_transfer *area) {
    return area->rows == 1 ||
           (area->pitch == area->host_pitch && (area->upload || area->pitch == area->row_bytes));
}

static void move_directly(pt_commands *commands, const pt_transfer *area) {
    size_t rows = is_flat(area) ? area->rows : 1;
    for (size_t i = 0; i < area->rows / rows && !*commands->error; i++) {
        pt_transfer piece = piece_of(area, i, rows);
        cl_mem cl = (cl_mem)piece.memory;
        cl_int code = area->upload
                          ? pt_cl.EnqueueWriteBuffer(commands->cl, cl, CL_TRUE, piece.offset,
                                                     span(&piece), piece.host, 0, NULL, NULL)
                          : pt_cl.EnqueueReadBuffer(commands->cl, cl, CL_TRUE, piece.offset,
                                                    span(&piece), piece.host, 0, NULL, NULL);
        pt_commands_check(commands, code, area->upload ? "take data" : "return data");
    }
}

static bool wait_for_stage(pt_commands *commands, pt_staging_buffer *stage) {
    if (stage->busy) {
        pt_commands_check(commands, pt_cl.WaitForEvents(1, &stage->busy), "finish a transfer");
        pt_cl.ReleaseEvent(stage->busy);
        stage->busy = NULL;
    }
    return !*commands->error;
}

static bool claim_stage(pt_commands *commands, pt_staging_buffer *stage, size_t bytes) {
    if (wait_for_stage(commands, stage) && stage->capacity < bytes) {
        pt_pinned_free(commands->device, stage->memory);
        stage->memory = pt_pinned_alloc(commands->device, bytes, commands->error);
        stage->capacity = stage->memory ? bytes : 0;
    }
    return !*commands->error;
}

void pt_commands_drop_staging(pt_commands *commands) {
    for (size_t i = 0; i < PT_STAGING_BUFFERS; i++) {
        wait_for_stage(commands, &commands->staging[i]);
        pt_pinned_free(commands->device, commands->staging[i].memory);
    }
}

static void upload_staged(pt_commands *commands, const pt_transfer *area, size_t rows) {
    for (size_t i = 0; i < pt_divide_up(area->rows, rows); i++) {
        pt_transfer piece = piece_of(area, i, rows);
        pt_staging_buffer *stage =
            &commands->staging[commands->next_staging++ % PT_STAGING_BUFFERS];
        if (!claim_stage(commands, stage, span(&piece)))
            return;
        area->copy(area->user,
                   &(pt_row_copy){stage->memory, piece.pitch, piece.host, piece.host_pitch,
                                  piece.row_bytes, true},
                   piece.rows);
        cl_int code =
            pt_cl.EnqueueWriteBuffer(commands->cl, (cl_mem)piece.memory, CL_FALSE, piece.offset,
                                     span(&piece), stage->memory, 0, NULL, &stage->busy);
        pt_commands_check(commands, code, "take data");
        pt_cl.Flush(commands->cl);
    }
}

static void download_staged(pt_commands *commands, const pt_transfer *area, size_t rows) {
    size_t pieces = pt_divide_up(area->rows, rows), asked = 0;
    for (size_t i = 0; i < pieces; i++) {
        for (; asked < pt_min(pieces, i + PT_STAGING_BUFFERS); asked++) {
            pt_transfer piece = piece_of(area, asked, rows);
            pt_staging_buffer *stage =
                &commands->staging[(commands->next_staging + asked) % PT_STAGING_BUFFERS];
            if (!claim_stage(commands, stage, span(&piece)))
                return;
            cl_int code =
                pt_cl.EnqueueReadBuffer(commands->cl, (cl_mem)piece.memory, CL_FALSE, piece.offset,
                                        span(&piece), stage->memory, 0, NULL, &stage->busy);
            pt_commands_check(commands, code, "return data");
        }
        pt_transfer piece = piece_of(area, i, rows);
        pt_staging_buffer *stage =
            &commands->staging[(commands->next_staging + i) % PT_STAGING_BUFFERS];
        pt_cl.Flush(commands->cl);
        if (!wait_for_stage(commands, stage))
            return;
        area->copy(area->user,
                   &(pt_row_copy){piece.host, piece.host_pitch, stage->memory, piece.pitch,
                                  piece.row_bytes, true},
                   piece.rows);
    }
}

void pt_commands_transfer(pt_commands *commands, const pt_transfer *area) {
    /* Enough pieces to overlap, each worth sharing among the threads. */
    size_t piece_bytes = pt_max(span(area) / PT_STAGING_BUFFERS, 2 * PT_MIB);
    size_t rows = pt_min(area->staging_bytes, piece_bytes) / area->pitch;
    if (!rows || (is_flat(area) && pt_pinned_contains(commands->device, area->host)))
        move_directly(commands, area);
    else if (area->upload)
        upload_staged(commands, area, rows);
    else
        download_staged(commands, area, rows);
}
