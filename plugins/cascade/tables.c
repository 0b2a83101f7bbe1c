#include "cascade/tables.h"

#include <pixtally/compact.h>

#include "base/sizes.h"
#include "primitives/compact/lanes.h"

/* Points handed over at a time, and pixels that a device lists at a time. */
#define PART 16384
#define LISTED_PIXELS (16 * PT_MIB)

typedef struct point_part {
    uint64_t x[PART], y[PART];
    uint32_t places[PART];
    size_t count;
} point_part;

static void hand_over(pt_step *step, point_part *part) {
    pt_column columns[] = {{"x", PT_U64, part->x, sizeof *part->x},
                           {"y", PT_U64, part->y, sizeof *part->y}};
    pt_step_table(step, "points", columns, PT_COUNT(columns), part->count);
    part->count = 0;
}

static void add_point(pt_step *step, point_part *part, uint64_t x, uint64_t y) {
    if (part->count == PART)
        hand_over(step, part);
    part->x[part->count] = x;
    part->y[part->count++] = y;
}

static void list_on_cpu(pt_step *step, point_part *part, const pt_band *mask) {
    uint32_t words[PART / 32];
    for (uint64_t y = mask->top; y < mask->top + mask->rows; y++)
        for (uint64_t x = 0; x < mask->format.width; x += PART) {
            size_t columns = pt_min(PART, mask->format.width - x);
            pt_pack_flags(words, (const uint8_t *)pt_band_row(mask, y) + x, columns);
            size_t found = pt_keep_places(part->places, PART, x, sizeof(uint32_t), words, columns);
            for (size_t i = 0; i < found; i++)
                add_point(step, part, part->places[i], y);
        }
}

/* The padding of the rows is listed too, whatever it holds, and dropped here. */
static void list_on_device(pt_step *step, point_part *part, const pt_band *mask) {
    pt_queue *queue = pt_step_queue(step);
    uint64_t bytes = (mask->rows - 1) * mask->pitch + mask->format.width;
    pt_buffer *list = pt_buffer_new(queue, pt_min(bytes, LISTED_PIXELS) * sizeof(uint32_t));
    pt_buffer *total = pt_buffer_new(queue, sizeof(uint64_t));
    for (uint64_t start = 0; start < bytes; start += LISTED_PIXELS) {
        pt_compact_indices(queue, (pt_array){list, 0, PT_U32},
                           (pt_selection){mask->buffer, mask->offset + start, PT_SELECT_FLAGS},
                           (pt_count){.most = pt_min(bytes - start, LISTED_PIXELS)},
                           (pt_array){total, 0, PT_U64});
        uint64_t found = 0;
        if (!pt_buffer_read(queue, total, 0, &found, sizeof found))
            break;
        for (uint64_t first = 0; first < found; first += PART) {
            size_t count = pt_min(PART, found - first);
            if (!pt_buffer_read(queue, list, first * sizeof(uint32_t), part->places,
                                count * sizeof(uint32_t)))
                break;
            for (size_t i = 0; i < count; i++) {
                uint64_t place = start + part->places[i], x = place % mask->pitch;
                if (x < mask->format.width)
                    add_point(step, part, x, mask->top + place / mask->pitch);
            }
        }
    }
    pt_buffer_free(queue, &total);
    pt_buffer_free(queue, &list);
}

void cascade_report_points(pt_step *step, const pt_band *mask) {
    point_part *part = pt_alloc(1, sizeof *part, pt_step_error(step));
    if (!part)
        return;
    part->count = 0;
    if (pt_queue_device(pt_step_queue(step)))
        list_on_device(step, part, mask);
    else
        list_on_cpu(step, part, mask);
    hand_over(step, part);
    pt_free(part);
}

void cascade_report_stats(pt_step *step, const uint64_t *survivors, uint32_t stages) {
    uint64_t *numbers = pt_alloc(stages, sizeof *numbers, pt_step_error(step));
    if (!numbers)
        return;
    for (uint32_t stage = 0; stage < stages; stage++)
        numbers[stage] = stage + 1;
    pt_column columns[] = {{"stage", PT_U64, numbers, sizeof *numbers},
                           {"survivors", PT_U64, survivors, sizeof *survivors}};
    pt_step_table(step, "stats", columns, PT_COUNT(columns), stages);
    pt_free(numbers);
}

void cascade_report_count(pt_step *step, uint64_t count) {
    pt_step_table(step, "count", &(pt_column){"count", PT_U64, &count, sizeof count}, 1, 1);
}
