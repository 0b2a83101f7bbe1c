/* Measuring on an OpenCL device, into a record for each key between the least and the greatest that
 * the rows hold. */
#include "base/sizes.h"
#include "objects/measure/measurer.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_measure;

enum { GROUPS_PER_UNIT = 8, SHORT_MOMENT_WORDS = 6 };

/* Records may take as much room as the keys, or this much. */
#define SMALL_RECORDS_BYTES (4 * PT_MIB)

static void extend_range(pt_queue *queue, const pt_band *keys, pt_buffer *range) {
    const pt_device_info *device = pt_queue_device(queue);
    size_t groups = pt_min(pt_divide_up(keys->format.width * keys->rows, device->group_size),
                           (uint64_t)device->compute_units * GROUPS_PER_UNIT);
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_measure, "find_label_range", NULL, NULL),
              ((pt_grid){{groups}, {device->group_size}}), PT_BAND(keys),
              PT_VALUE(uint32_t, keys->format.width), PT_VALUE(uint32_t, keys->rows),
              PT_BUFFER(range));
}

/* Returns how many keys lie from the first to the last. */
static size_t find_range(const pt_measurer *measurer, const pt_band *keys, uint32_t *first) {
    pt_queue *queue = pt_step_queue(measurer->step);
    uint32_t ends[2] = {0};
    pt_buffer *range = pt_buffer_new(queue, sizeof ends);
    pt_buffer_zero(queue, range, 0, sizeof ends);
    extend_range(queue, keys, range);
    if (measurer->kept.buffer)
        extend_range(queue, &measurer->kept, range);
    bool has_any = pt_buffer_read(queue, range, 0, ends, sizeof ends) && ends[1];
    pt_buffer_free(queue, &range);
    *first = ~ends[0];
    return has_any ? (size_t)ends[1] - *first + 1 : 0;
}

static void launch(const pt_measurer *measurer, const pt_measurer_rows *rows, uint32_t first_key,
                   pt_buffer *records) {
    pt_queue *queue = pt_step_queue(measurer->step);
    const pt_band *keys = rows->keys;
    uint64_t tiles =
        pt_divide_up(keys->format.width, PT_TILE_WIDTH) * pt_divide_up(rows->rows, PT_TILE_HEIGHT);
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_measure, "measure_objects", NULL, NULL),
              pt_grid_for(queue, tiles), PT_BAND(measurer->kept.buffer ? &measurer->kept : NULL),
              PT_BAND(keys), PT_VALUE(uint32_t, keys->format.width),
              PT_VALUE(uint32_t, measurer->kept.rows), PT_VALUE(uint32_t, keys->rows),
              PT_VALUE(uint32_t, keys->top),
              PT_VALUE(int32_t, (int32_t)((int64_t)rows->top - (int64_t)keys->top)),
              PT_VALUE(uint32_t, rows->rows), PT_BAND(rows->image),
              PT_STRUCT(&measurer->rule.pixels), PT_VALUE(uint32_t, measurer->rule.channels),
              PT_VALUE(uint32_t, measurer->rule.sign_bit), PT_VALUE(uint32_t, first_key),
              PT_BUFFER(records));
}

static void merge_fields(pt_measurer *measurer, uint64_t key, const uint64_t *fields) {
    uint64_t record[PT_SHAPE_FIELDS + PT_DEVICE_CHANNELS * SHORT_MOMENT_WORDS];
    memcpy(record, fields, PT_SHAPE_FIELDS * sizeof *record);
    fields += PT_SHAPE_FIELDS;
    for (uint32_t c = 0; c < measurer->rule.channels; c++, fields += PT_CHANNEL_FIELDS) {
        pt_moments *moments = pt_measurer_moments(measurer, record, c);
        moments->count = fields[PT_COUNTED];
        moments->least = fields[PT_COUNTED] ? fields[PT_LEAST] | UINT64_MAX << 32 : 0;
        moments->greatest = fields[PT_GREATEST];
        moments->limbs[0] = fields[PT_SUM];
        moments->limbs[1] = fields[PT_SQUARES];
        moments->limbs[2] = 0;
    }
    pt_measurer_merge(measurer, key, record);
}

bool pt_measurer_on_device(pt_measurer *measurer, const pt_measurer_rows *rows) {
    pt_queue *queue = pt_step_queue(measurer->step);
    if (measurer->rule.channels > PT_DEVICE_CHANNELS || measurer->rule.pixels.sample_bytes > 2)
        return false;
    uint32_t first;
    size_t count = find_range(measurer, rows->keys, &first);
    size_t words = PT_SHAPE_FIELDS + (size_t)measurer->rule.channels * PT_CHANNEL_FIELDS;
    size_t bytes = count * words * sizeof(uint64_t);
    if (bytes > pt_max(rows->keys->rows * rows->keys->pitch, SMALL_RECORDS_BYTES))
        return false;
    if (!count)
        return true;
    pt_buffer *records = pt_buffer_new(queue, bytes);
    pt_buffer_zero(queue, records, 0, bytes);
    launch(measurer, rows, first, records);
    uint64_t *fields = pt_alloc(bytes, 1, pt_queue_error(queue));
    if (pt_buffer_read(queue, records, 0, fields, bytes))
        for (size_t i = 0; i < count; i++)
            if (fields[i * words + PT_AREA])
                merge_fields(measurer, first + i, fields + i * words);
    pt_free(fields);
    pt_buffer_free(queue, &records);
    return true;
}
