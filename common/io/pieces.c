#include "io/pieces.h"

#include <pthread.h>
#include <string.h>

#include "base/sizes.h"
#include "io/samples.h"
#include "io/tasks.h"

typedef struct slot {
    pt_piece piece;
    bool ready;
} slot;

struct pt_pieces {
    pt_context *context;
    pt_piece_coder coder;
    size_t row_bytes;
    uint64_t height, piece_rows;
    uint64_t top;   /* of the next piece */
    uint8_t *carry; /* the row above it, then those of its rows that have come */
    uint64_t carried;
    pt_bytes *scratch; /* for each thread */
    slot *slots;
    size_t capacity, used, emitted;
    pthread_mutex_t lock;
    bool emitting;
};

pt_pieces *pt_pieces_new(pt_context *context, const pt_format *format, uint64_t piece_rows,
                         pt_piece_coder coder, pt_error **error) {
    pt_pieces *pieces = pt_alloc(1, sizeof *pieces, error);
    if (!pieces)
        return NULL;
    size_t row_bytes = pt_format_row_bytes(format);
    uint64_t in_band = pt_context_band_bytes(context) / (row_bytes * piece_rows);
    *pieces = (pt_pieces){
        .context = context,
        .coder = coder,
        .row_bytes = row_bytes,
        .height = format->height,
        .piece_rows = piece_rows,
        .capacity = pt_min(in_band + 2, pt_divide_up(format->height, piece_rows)),
        .carry = pt_alloc(pt_min(piece_rows, format->height) + 1, row_bytes, error),
        .scratch = pt_alloc_zeroed(pt_context_threads(context), sizeof(pt_bytes), error)};
    pthread_mutex_init(&pieces->lock, NULL);
    pieces->slots = pt_alloc_zeroed(pieces->capacity, sizeof(slot), error);
    if (pieces->carry && pieces->scratch && pieces->slots)
        memset(pieces->carry, 0, row_bytes);
    else
        pt_pieces_free(&pieces);
    return pieces;
}

void pt_pieces_free(pt_pieces **handle) {
    pt_pieces *pieces = *handle;
    if (!pieces)
        return;
    for (size_t i = 0; pieces->slots && i < pieces->capacity; i++)
        pt_bytes_clear(&pieces->slots[i].piece.encoded);
    for (size_t i = 0; pieces->scratch && i < pt_context_threads(pieces->context); i++)
        pt_bytes_clear(&pieces->scratch[i]);
    pthread_mutex_destroy(&pieces->lock);
    pt_free(pieces->slots);
    pt_free(pieces->scratch);
    pt_free(pieces->carry);
    pt_free(pieces);
    *handle = NULL;
}

/* Whichever thread finds the next piece ready emits it, so that none waits for another. */
static bool encode_piece(void *user, size_t index, unsigned worker, pt_error **error) {
    pt_pieces *pieces = user;
    const pt_piece_coder *coder = &pieces->coder;
    if (!coder->encode(coder->user, &pieces->slots[index].piece, &pieces->scratch[worker], error))
        return false;
    pthread_mutex_lock(&pieces->lock);
    pieces->slots[index].ready = true;
    while (!pieces->emitting && pieces->emitted < pieces->used &&
           pieces->slots[pieces->emitted].ready) {
        pt_piece *next = &pieces->slots[pieces->emitted++].piece;
        pieces->emitting = true;
        pthread_mutex_unlock(&pieces->lock);
        if (!coder->emit(coder->user, next, error))
            return false;
        pthread_mutex_lock(&pieces->lock);
        pieces->emitting = false;
    }
    pthread_mutex_unlock(&pieces->lock);
    return true;
}

static bool run_batch(pt_pieces *pieces, pt_error **error) {
    pieces->emitted = 0;
    bool done = pt_run_tasks(pieces->context, pieces->used, encode_piece, pieces, error);
    pieces->used = 0;
    return done;
}

static uint64_t next_rows(const pt_pieces *pieces) {
    return pt_min(pieces->piece_rows, pieces->height - pieces->top);
}

static bool add_piece(pt_pieces *pieces, const uint8_t *pixels, size_t pitch, const uint8_t *above,
                      pt_error **error) {
    slot *next = &pieces->slots[pieces->used++];
    pt_bytes buffer = {next->piece.encoded.data, 0};
    *next = (slot){{pieces->top, next_rows(pieces), pixels, pitch, above, buffer, 0}, false};
    pieces->top += next->piece.rows;
    return pieces->used < pieces->capacity || run_batch(pieces, error);
}

static void carry_rows(pt_pieces *pieces, const uint8_t *pixels, size_t pitch, uint64_t rows) {
    size_t row_bytes = pieces->row_bytes;
    pt_copy_strided(pieces->carry + (1 + pieces->carried) * row_bytes, (ptrdiff_t)row_bytes, pixels,
                    (ptrdiff_t)pitch, rows, row_bytes);
    pieces->carried += rows;
}

bool pt_pieces_write(pt_pieces *pieces, const uint8_t *pixels, size_t pitch, uint64_t rows,
                     pt_error **error) {
    uint64_t y = 0;
    if (pieces->carried) {
        y = pt_min(rows, next_rows(pieces) - pieces->carried);
        carry_rows(pieces, pixels, pitch, y);
        if (pieces->carried < next_rows(pieces))
            return true;
        pieces->carried = 0;
        if (!add_piece(pieces, pieces->carry + pieces->row_bytes, pieces->row_bytes, pieces->carry,
                       error))
            return false;
    }
    for (uint64_t count; y < rows && (count = next_rows(pieces)) <= rows - y; y += count)
        if (!add_piece(pieces, pixels + y * pitch, pitch,
                       y ? pixels + (y - 1) * pitch : pieces->carry, error))
            return false;
    if (!run_batch(pieces, error))
        return false;
    if (y)
        memcpy(pieces->carry, pixels + (y - 1) * pitch, pieces->row_bytes);
    carry_rows(pieces, pixels + y * pitch, pitch, rows - y);
    return true;
}
