#include "objects/regions/device.h"

#include <pixtally/kernel.h>
#include <pixtally/scan.h>

#include "base/sizes.h"
#include "primitives/launch_rows.h"

extern const pt_program pt_program_label;

/* An area must leave one bit of 32 free. */
#define MOST_PIXELS ((uint64_t)INT32_MAX)

/* Launches one item for each of `count` things. */
#define LAUNCH(queue, name, count, ...)                                                            \
    PT_LAUNCH(queue, pt_kernel_get(queue, &pt_program_label, name, NULL, NULL),                    \
              pt_grid_for(queue, count), __VA_ARGS__)

#define NUMBER(value) PT_VALUE(uint32_t, value)

static pt_buffer *new_numbers(pt_queue *queue, size_t count) {
    return pt_buffer_new(queue, pt_max(count, 1) * sizeof(uint32_t));
}

static void sum_up(pt_queue *queue, pt_buffer *numbers, uint32_t count) {
    pt_array array = {numbers, 0, PT_U32};
    pt_scan(queue, array, array, (pt_count){.most = count}, PT_SCAN_INCLUSIVE);
}

bool pt_device_labels_fit(pt_queue *queue, const pt_bits *shape) {
    const pt_device_info *device = pt_queue_device(queue);
    uint64_t pixels = shape->words * 64 * shape->height;
    /* At worst every other pixel starts a run, which has a number in each of three arrays. */
    uint64_t array_bytes = pixels / 2 * sizeof(uint32_t);
    uint64_t room = device->is_gpu ? device->global_bytes : pt_context_memory(shape->context);
    return pixels <= MOST_PIXELS && array_bytes + PT_KIB <= device->max_buffer_bytes &&
           3 * array_bytes + pixels / 2 <= room / 2;
}

void pt_device_pack(pt_queue *queue, const pt_pixel_rule *rule, const pt_band *band,
                    pt_buffer *bits, uint64_t first_row) {
    uint64_t words = 2 * pt_divide_up(band->format.width, 64);
    LAUNCH(queue, "pack_bits", words * band->rows, PT_BAND(band), PT_STRUCT(rule),
           NUMBER(band->format.width), NUMBER(words), NUMBER(band->rows), PT_BUFFER(bits),
           NUMBER(first_row));
}

pt_device_labels pt_device_labels_make(pt_queue *queue, const pt_bits *shape) {
    uint32_t words = 2 * (uint32_t)shape->words, count = words * (uint32_t)shape->height;
    return (pt_device_labels){queue, shape->width, words, count, .bits = new_numbers(queue, count)};
}

static void label_runs(pt_device_labels *self, const pt_label_options *options) {
    pt_queue *queue = self->queue;
    const pt_keep_rule *keep = &options->keep;
    uint32_t words = self->words, count = self->word_count, runs;
    self->through = new_numbers(queue, count);
    LAUNCH(queue, "count_runs", count, PT_BUFFER(self->bits), NUMBER(words), NUMBER(count),
           PT_BUFFER(self->through));
    sum_up(queue, self->through, count);
    if (!pt_buffer_read(queue, self->through, (count - 1) * sizeof runs, &runs, sizeof runs))
        return;
    self->labels = new_numbers(queue, runs);
    if (!runs)
        return;

    pt_buffer *parents = new_numbers(queue, runs), *sizes = NULL;
    LAUNCH(queue, "plant_runs", runs, PT_BUFFER(parents), NUMBER(runs));
    LAUNCH(queue, "join_runs", count - words, PT_BUFFER(self->bits), PT_BUFFER(self->through),
           NUMBER(words), NUMBER(count), NUMBER(options->joins_corners), PT_BUFFER(parents));
    LAUNCH(queue, "find_roots", runs, PT_BUFFER(parents), NUMBER(runs), PT_BUFFER(self->labels));
    if (keep->drops_border || pt_keep_needs_area(keep)) {
        sizes = new_numbers(queue, runs);
        pt_buffer_zero(queue, sizes, 0, runs * sizeof(uint32_t));
        LAUNCH(queue, "size_objects", count, PT_BUFFER(self->bits), PT_BUFFER(self->through),
               NUMBER(self->width), NUMBER(words), NUMBER(count), PT_STRUCT(keep),
               PT_BUFFER(self->labels), PT_BUFFER(sizes));
    }
    pt_buffer *numbers = parents;
    LAUNCH(queue, "mark_objects", runs, PT_BUFFER(self->labels), NUMBER(runs), PT_STRUCT(keep),
           PT_BUFFER(sizes), PT_BUFFER(numbers));
    sum_up(queue, numbers, runs);
    LAUNCH(queue, "label_runs", runs, PT_BUFFER(self->labels), NUMBER(runs), PT_STRUCT(keep),
           PT_BUFFER(sizes), PT_BUFFER(numbers));
    pt_buffer_free(queue, &numbers);
    pt_buffer_free(queue, &sizes);
}

static void fill_holes(const pt_device_labels *self) {
    pt_queue *queue = self->queue;
    uint32_t words = self->words, count = self->word_count;
    pt_device_labels holes = {queue, self->width, words, count, .bits = new_numbers(queue, count)};
    LAUNCH(queue, "invert_bits", count, PT_BUFFER(self->bits), NUMBER(self->width), NUMBER(words),
           NUMBER(count), PT_BUFFER(holes.bits));
    label_runs(&holes, &PT_HOLE_OPTIONS);
    LAUNCH(queue, "fill_runs", count, PT_BUFFER(holes.bits), PT_BUFFER(holes.through),
           NUMBER(words), NUMBER(count), PT_BUFFER(holes.labels), PT_BUFFER(self->bits));
    pt_device_labels_free(&holes);
}

void pt_device_labels_find(pt_device_labels *labels, const pt_label_options *options) {
    if (options->fills_holes)
        fill_holes(labels);
    label_runs(labels, options);
}

void pt_device_labels_paint(const pt_device_labels *self, const pt_band *band) {
    uint64_t quads = pt_divide_up(self->width, 4);
    LAUNCH(self->queue, "paint_labels", quads * band->rows, PT_BUFFER(self->bits),
           PT_BUFFER(self->through), NUMBER(self->words), PT_BUFFER(self->labels),
           NUMBER(band->top), NUMBER(quads), NUMBER(band->rows), PT_BAND(band));
}

void pt_device_labels_free(pt_device_labels *labels) {
    pt_buffer_free(labels->queue, &labels->bits);
    pt_buffer_free(labels->queue, &labels->through);
    pt_buffer_free(labels->queue, &labels->labels);
}
