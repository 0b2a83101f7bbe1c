/* The public functions: they check their arguments, and choose a back end. */
#include <pixtally/host.h>

#include <inttypes.h>

#include "base/float_mode.h"
#include "base/sizes.h"
#include "primitives/sums/back_ends.h"
#include "runtime/queue.h"

pt_type pt_sum_type(pt_type type) {
    return pt_type_is_float(type) ? PT_F64 : pt_type_is_signed(type) ? PT_I64 : PT_U64;
}

static const pt_sums_back_end *back_end(const pt_queue *queue) {
    return pt_queue_device(queue) ? &pt_sums_on_device : &pt_sums_on_cpu;
}

static bool is_usable(pt_queue *queue, const pt_format *format) {
    return !pt_queue_failed(queue) && pt_format_check(format, pt_queue_error(queue));
}

static bool has_room(pt_queue *queue, const pt_buffer *sums, size_t offset, uint64_t count) {
    if (offset % sizeof(uint64_t))
        return pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                       "the offset of sums must be a multiple of 8, not %zu", offset);
    if (pt_plus(offset, pt_times(count, sizeof(uint64_t))) > pt_buffer_size(sums))
        return pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                       "%" PRIu64 " sums at offset %zu do not fit in a buffer of %zu bytes", count,
                       offset, pt_buffer_size(sums));
    return true;
}

typedef struct one_band {
    void (*sum)(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t first);
    const pt_band *band;
    pt_buffer *sums;
    size_t offset;
} one_band;

static void sum_band(pt_queue *queue, const void *user) {
    const one_band *job = user;
    job->sum(queue, job->band, job->sums, job->offset / sizeof(uint64_t));
}

void pt_sum_rows(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset) {
    PT_DEFAULT_FLOAT_MODE;
    if (is_usable(queue, &band->format) &&
        has_room(queue, sums, offset, band->rows * band->format.channels) && band->rows)
        pt_queue_fit_groups(queue, sum_band,
                            &(one_band){back_end(queue)->rows, band, sums, offset});
}

void pt_sum_columns(pt_queue *queue, const pt_band *band, pt_buffer *sums, size_t offset) {
    PT_DEFAULT_FLOAT_MODE;
    uint64_t count = band->format.width * band->format.channels;
    if (!is_usable(queue, &band->format) || !has_room(queue, sums, offset, count))
        return;
    if (band->rows)
        pt_queue_fit_groups(queue, sum_band,
                            &(one_band){back_end(queue)->columns, band, sums, offset});
    else
        pt_buffer_zero(queue, sums, offset, count * sizeof(uint64_t));
}

pt_column_sums *pt_column_sums_new(pt_queue *queue, const pt_format *format) {
    if (!is_usable(queue, format))
        return NULL;
    pt_column_sums *totals = pt_alloc_zeroed(1, sizeof *totals, pt_queue_error(queue));
    if (totals) {
        totals->format = *format;
        totals->samples = format->width * format->channels;
    }
    return totals;
}

void pt_column_sums_add(pt_queue *queue, pt_column_sums *totals, const pt_band *band) {
    PT_DEFAULT_FLOAT_MODE;
    if (pt_queue_failed(queue) || !band->rows)
        return;
    const pt_format *format = &totals->format;
    if (band->format.width != format->width || band->format.channels != format->channels ||
        band->format.type != format->type) {
        pt_fail(pt_queue_error(queue), PT_ERROR_ARGUMENT,
                "a band's width, channels or type differ from those of the column sums");
    } else if (pt_plus(totals->rows, band->rows) > PT_MAX_HEIGHT) {
        pt_fail(pt_queue_error(queue), PT_ERROR_LIMIT, "column sums take at most 2^32 rows");
    } else {
        back_end(queue)->add(queue, totals, band);
        totals->rows += band->rows;
    }
}

void pt_column_sums_get(pt_queue *queue, pt_column_sums *totals, pt_buffer *sums, size_t offset) {
    PT_DEFAULT_FLOAT_MODE;
    if (pt_queue_failed(queue) || !has_room(queue, sums, offset, totals->samples))
        return;
    if (totals->rows)
        back_end(queue)->get(queue, totals, sums, offset / sizeof(uint64_t));
    else
        pt_buffer_zero(queue, sums, offset, totals->samples * sizeof(uint64_t));
}

void pt_column_sums_free(pt_queue *queue, pt_column_sums **handle) {
    pt_column_sums *totals = *handle;
    if (!totals)
        return;
    pt_tallies_free(&totals->shares, totals->share_count);
    pt_buffer_free(queue, &totals->cells);
    pt_buffer_free(queue, &totals->longs);
    pt_free(totals);
    *handle = NULL;
}
