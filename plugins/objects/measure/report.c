#include "objects/measure/report.h"

#include <pixtally/sums.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/meaning.h"
#include "base/sizes.h"

#define BYTES_IN_PART (512 * PT_KIB)
#define ROOT_TWO 1.4142135623730951

typedef char column_name[PT_CHANNEL_NAME_SIZE + PT_UNIT_SIZE];

typedef struct object_row {
    uint64_t label, area;
    double perimeter, x, y;
    uint64_t left, top, width, height;
    double world_area;
    pt_statistics channels[];
} object_row;

typedef struct field {
    const char *name;
    pt_type type;
    size_t offset;
} field;

#define SHAPE_FIELD(name, type)                                                                    \
    { #name, type, offsetof(object_row, name) }

static const field shape_fields[] = {
    SHAPE_FIELD(label, PT_U64), SHAPE_FIELD(area, PT_U64),  SHAPE_FIELD(perimeter, PT_F64),
    SHAPE_FIELD(x, PT_F64),     SHAPE_FIELD(y, PT_F64),     SHAPE_FIELD(left, PT_U64),
    SHAPE_FIELD(top, PT_U64),   SHAPE_FIELD(width, PT_U64), SHAPE_FIELD(height, PT_U64),
};

/* The last takes its type from the samples. */
static const field channel_fields[] = {
    {"mean", PT_F64, offsetof(pt_statistics, mean)},
    {"std", PT_F64, offsetof(pt_statistics, deviation)},
    {"min", PT_F64, offsetof(pt_statistics, least)},
    {"max", PT_F64, offsetof(pt_statistics, greatest)},
    {"sum", PT_F64, offsetof(pt_statistics, sum)},
};

static bool has_pixel_size(const pt_meaning *meaning) {
    return meaning && meaning->unit[0] && pt_transform_is_known(meaning->to_world);
}

/* The area of a pixel, or 0 if neither the image nor the labels say. The image comes first, as
 * other programs often save labels with a resolution that means nothing. */
static double find_pixel_area(pt_step *step, column_name name) {
    const pt_meaning *meaning = pt_step_image_meaning(step, "image");
    if (!has_pixel_size(meaning))
        meaning = pt_step_plan(step)->input_meaning;
    if (!has_pixel_size(meaning))
        return 0;
    snprintf(name, sizeof(column_name), "area_%s2", meaning->unit);
    pt_transform to_world = meaning->to_world;
    return fabs(to_world.xx * to_world.yy - to_world.xy * to_world.yx);
}

void pt_report_summary(const pt_measurer *measurer) {
    uint64_t count = measurer->records.count, area = 0;
    for (size_t i = 0; i < count; i++)
        area += pt_record_at(&measurer->records, i)[PT_AREA];
    column_name name;
    double pixel_area = find_pixel_area(measurer->step, name),
           world_area = pixel_area * (double)area;
    const pt_column columns[] = {
        {"count", PT_U64, &count, 0}, {"area", PT_U64, &area, 0}, {name, PT_F64, &world_area, 0}};
    pt_step_table(measurer->step, PT_OBJECTS_TABLE, columns, pixel_area > 0 ? 3 : 2, 1);
}

typedef struct entry {
    uint64_t label;
    const uint64_t *record;
} entry;

static int by_label(const void *left, const void *right) {
    const entry *one = left, *other = right;
    return (one->label > other->label) - (one->label < other->label);
}

static entry *list_objects(const pt_measurer *measurer, const pt_records *labels) {
    size_t count = measurer->records.count;
    entry *entries = pt_alloc(count, sizeof *entries, pt_step_error(measurer->step));
    bool is_sorted = true;
    for (size_t i = 0; entries && i < count; i++) {
        const uint64_t *record = pt_record_at(&measurer->records, i);
        uint64_t key = pt_record_key(record);
        entries[i] = (entry){labels ? pt_record_key(pt_record_at(labels, key - 1)) : key, record};
        is_sorted &= i == 0 || entries[i - 1].label < entries[i].label;
    }
    if (!is_sorted)
        qsort(entries, count, sizeof *entries, by_label);
    return entries;
}

/* False if a sum does not fit. */
static bool describe(const pt_measurer *measurer, entry object, double pixel_area,
                     object_row *row) {
    const uint64_t *shape = object.record;
    double area = (double)shape[PT_AREA];
    row->label = object.label;
    row->area = shape[PT_AREA];
    row->perimeter = (double)shape[PT_STRAIGHT_STEPS] +
                     (double)shape[PT_DIAGONAL_STEPS] * ROOT_TWO +
                     (double)shape[PT_BENT_STEPS] * ((1 + ROOT_TWO) / 2);
    row->x = (double)shape[PT_X_SUM] / area;
    row->y = (double)shape[PT_Y_SUM] / area;
    row->left = UINT32_MAX - shape[PT_LEFT];
    row->top = UINT32_MAX - shape[PT_TOP];
    row->width = shape[PT_RIGHT] + 1 - row->left;
    row->height = shape[PT_BOTTOM] + 1 - row->top;
    row->world_area = pixel_area * area;
    for (uint32_t c = 0; c < measurer->rule.channels; c++)
        if (!pt_moments_describe(&measurer->rule, pt_measurer_moments(measurer, shape, c),
                                 &row->channels[c]))
            return false;
    return true;
}

typedef struct table_part {
    const pt_measurer *measurer;
    double pixel_area;
    const entry *entries;
    uint8_t *rows;
    size_t stride;
    atomic_bool overflows;
} table_part;

static void describe_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    table_part *part = user;
    for (size_t i = first; i < end; i++)
        if (!describe(part->measurer, part->entries[i], part->pixel_area,
                      (object_row *)(part->rows + i * part->stride)))
            part->overflows = true;
}

static void send_rows(table_part *part, size_t count, const pt_column *columns,
                      uint32_t column_count) {
    pt_step *step = part->measurer->step;
    pt_parallel_ranges(pt_queue_context(pt_step_queue(step)), count, 8 * part->stride,
                       describe_rows, part);
    if (part->overflows)
        pt_fail(pt_step_error(step), PT_ERROR_LIMIT, "an object's sum does not fit in 64 bits");
    else
        pt_step_table(step, PT_OBJECTS_TABLE, columns, column_count, count);
}

/* `names` has room for those of the channels' columns. Returns how many columns there are. */
static uint32_t list_columns(const pt_measurer *measurer, const uint8_t *rows, size_t stride,
                             pt_column *columns, column_name *names) {
    const pt_format *format = pt_step_image_format(measurer->step, measurer->image);
    uint32_t count = 0;
    for (const field *each = shape_fields; count < PT_COUNT(shape_fields); each++)
        columns[count++] = (pt_column){each->name, each->type, rows + each->offset, stride};
    for (uint32_t c = 0; format && c < measurer->rule.channels; c++) {
        const uint8_t *values = rows + sizeof(object_row) + c * sizeof(pt_statistics);
        char channel[PT_CHANNEL_NAME_SIZE];
        pt_format_channel_name(format, c, channel);
        for (size_t i = 0; i < PT_COUNT(channel_fields); i++, names++) {
            const field *each = &channel_fields[i];
            snprintf(*names, sizeof *names, "%s_%s", channel, each->name);
            columns[count++] = (pt_column){*names, each->type, values + each->offset, stride};
        }
        columns[count - 1].type = pt_sum_type(format->type);
    }
    return count;
}

void pt_report_objects(const pt_measurer *measurer, const pt_records *labels) {
    pt_error **error = pt_step_error(measurer->step);
    size_t stride = sizeof(object_row) + measurer->rule.channels * sizeof(pt_statistics);
    size_t part = pt_divide_up(BYTES_IN_PART, stride), total = measurer->records.count, done = 0;
    size_t most = PT_COUNT(shape_fields) + measurer->rule.channels * PT_COUNT(channel_fields) + 1;
    entry *entries = list_objects(measurer, labels);
    uint8_t *rows = pt_alloc(pt_clamp(total, 1, part), stride, error);
    pt_column *columns = pt_alloc(most, sizeof *columns, error);
    column_name *names = pt_alloc(most, sizeof *names, error);
    if (entries && rows && columns && names) {
        uint32_t count = list_columns(measurer, rows, stride, columns, names + 1);
        double pixel_area = find_pixel_area(measurer->step, names[0]);
        if (pixel_area > 0)
            columns[count++] =
                (pt_column){names[0], PT_F64, rows + offsetof(object_row, world_area), stride};
        do { /* even without objects, for the header */
            size_t some = pt_min(total - done, part);
            send_rows(&(table_part){measurer, pixel_area, entries + done, rows, stride, false},
                      some, columns, count);
            done += some;
        } while (done < total && !*error);
    }
    pt_free(entries);
    pt_free(rows);
    pt_free(columns);
    pt_free(names);
}
