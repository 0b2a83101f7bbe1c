#include "objects/measure/measurer.h"

#include <inttypes.h>

#include "base/sizes.h"

void pt_measurer_open(pt_measurer *measurer, pt_step *step, const char *image) {
    const pt_format *labels = pt_step_input(step);
    const pt_format *format = image ? pt_step_image_format(step, image) : NULL;
    *measurer = (pt_measurer){.step = step, .image = image};
    if (format && (format->width != labels->width || format->height != labels->height))
        pt_fail(pt_step_error(step), PT_ERROR_ARGUMENT,
                "the image is %" PRIu64 " x %" PRIu64 ", but the labels are %" PRIu64 " x %" PRIu64
                ": they must be the same size",
                format->width, format->height, labels->width, labels->height);
    if (format)
        measurer->rule = pt_moment_rule_of(format, pt_step_image_meaning(step, image));
    measurer->records.words = PT_SHAPE_FIELDS + measurer->rule.channels * measurer->rule.words;
    size_t count = pt_context_threads(pt_queue_context(pt_step_queue(step)));
    measurer->shares = pt_alloc(count, sizeof *measurer->shares, pt_step_error(step));
    for (; measurer->shares && measurer->share_count < count; measurer->share_count++)
        measurer->shares[measurer->share_count] =
            (pt_share){.records.words = measurer->records.words};
}

void pt_measurer_merge(pt_measurer *measurer, uint64_t key, const uint64_t *record) {
    uint32_t number = pt_records_find(&measurer->records, key, pt_step_error(measurer->step));
    if (!number)
        return;
    uint64_t *total = pt_record_at(&measurer->records, number - 1);
    for (size_t i = 0; i < PT_SHAPE_FIELDS; i++)
        total[i] = i < PT_FIRST_EXTREME ? total[i] + record[i] : pt_max(total[i], record[i]);
    for (uint32_t c = 0; c < measurer->rule.channels; c++)
        pt_moments_merge(&measurer->rule, pt_measurer_moments(measurer, total, c),
                         pt_measurer_moments(measurer, record, c));
}

static void copy_shared_rows(pt_queue *queue, const pt_band *to, const pt_band *from) {
    uint64_t top = pt_max(to->top, from->top), end = from->top + from->rows;
    if (top >= end)
        return;
    pt_band target = pt_band_slice(to, top, end - top);
    pt_band source = pt_band_slice(from, top, end - top);
    pt_band_copy(queue, &target, &source);
}

static void keep_last_rows(pt_measurer *measurer, const pt_band *keys) {
    pt_queue *queue = pt_step_queue(measurer->step);
    uint64_t end = keys->top + keys->rows, rows = pt_min(end, (uint64_t)2 * PT_OUTLINE_REACH);
    pt_band kept = pt_band_new(queue, &keys->format, end - rows, rows);
    copy_shared_rows(queue, &kept, &measurer->kept);
    copy_shared_rows(queue, &kept, keys);
    pt_buffer_free(queue, &measurer->kept.buffer);
    measurer->kept = kept;
}

void pt_measurer_add(pt_measurer *measurer, const pt_band *keys) {
    pt_queue *queue = pt_step_queue(measurer->step);
    uint64_t end = keys->top + keys->rows;
    bool is_last = end == keys->format.height;
    end -= is_last ? 0 : pt_min(end, PT_OUTLINE_REACH);
    /* Bands were sized for the labels, and an image's pixels may be far larger. */
    uint64_t pixel_bytes = (uint64_t)measurer->rule.channels * measurer->rule.pixels.sample_bytes;
    uint64_t most = (keys->rows + PT_OUTLINE_REACH) * 8 / pt_max(pixel_bytes, 8) + 1;
    while (measurer->next_row < end && !pt_queue_failed(queue)) {
        pt_band image;
        pt_measurer_rows rows = {keys, measurer->image ? &image : NULL, measurer->next_row,
                                 pt_min(most, end - measurer->next_row)};
        if (measurer->image &&
            !pt_step_image_rows(measurer->step, measurer->image, rows.top, rows.rows, &image))
            return;
        if (!pt_queue_device(queue) || !pt_measurer_on_device(measurer, &rows))
            pt_measurer_on_host(measurer, &rows);
        measurer->next_row += rows.rows;
    }
    if (!is_last)
        keep_last_rows(measurer, keys);
}

void pt_measurer_close(pt_measurer *measurer) {
    for (size_t i = 0; i < measurer->share_count; i++)
        pt_records_free(&measurer->shares[i].records);
    pt_free(measurer->shares);
    pt_records_free(&measurer->records);
    if (measurer->kept.buffer)
        pt_buffer_free(pt_step_queue(measurer->step), &measurer->kept.buffer);
    *measurer = (pt_measurer){0};
}
