/* While one thread unfilters some rows, another inflates as many, one step further down. With
 * threads to spare, the rows are unfiltered in strips of columns, each just behind the one to its
 * left. */
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "io/png/codec.h"
#include "io/png/filters.h"
#include "io/png/image_data.h"
#include "io/samples.h"

/* The threads meet after each step. Clearing a huge page for the result stalls one of them, so a
 * large image takes steps that each meet about one such page. Many threads need longer ones. */
#define MIN_STEP_BYTES (256 * PT_KIB)
#define MAX_STEP_BYTES (2 * PT_MIB)
#define THREAD_STEP_BYTES (512 * PT_KIB)

enum { STEPS = 32, MAX_STRIPS = 6, MIN_STRIP_BYTES = 1024 };

typedef struct strip {
    _Alignas(64) atomic_uint_least64_t end; /* of its unfiltered rows */
} strip;

typedef struct fast_rows {
    pt_rows base;
    const pt_contents *contents;
    pt_png_layout layout;
    pt_png_data *data;
    uint64_t step_rows, inflated;
    uint8_t *memory;
    uint8_t *steps[2];  /* filtered rows; step n is in steps[n % 2] */
    uint8_t *stored[2]; /* row n of a mapped image; else the last of a band is in stored[0] */
    uint8_t *indices;
    const uint8_t *above;
    /* The rows being unfiltered: */
    uint64_t top, rows;
    uint8_t *pixels;
    size_t pitch;
    pt_error *error; /* from inflating meanwhile */
    size_t strip_count;
    strip strips[MAX_STRIPS];
} fast_rows;

static size_t line_bytes(const fast_rows *self) {
    return self->layout.stored_row_bytes + 1;
}

static bool start(fast_rows *self, pt_error **error) {
    const pt_png_layout *layout = &self->layout;
    size_t threads = pt_png_spare_threads(self->contents->context);
    uint64_t wanted = pt_times(layout->format.height, line_bytes(self)) / STEPS * threads;
    wanted = pt_clamp(wanted, MIN_STEP_BYTES, pt_max(MAX_STEP_BYTES, threads * THREAD_STEP_BYTES));
    self->step_rows = pt_clamp(wanted / line_bytes(self), 1, layout->format.height);
    size_t step = self->step_rows * line_bytes(self), row = layout->stored_row_bytes;
    size_t indices = layout->bits < 8 ? layout->format.width : 0;
    self->memory = pt_alloc(2 * step + 2 * row + indices, 1, error);
    if (!self->memory)
        return false;
    for (size_t i = 0; i < 2; i++) {
        self->steps[i] = self->memory + i * step;
        self->stored[i] = self->memory + 2 * step + i * row;
    }
    self->indices = self->stored[1] + row;
    self->above = memset(self->stored[1], 0, row);
    size_t strips = pt_min(threads * 2 / 3, row / MIN_STRIP_BYTES);
    self->strip_count = layout->mapped ? 1 : pt_clamp(strips, 1, MAX_STRIPS);
    self->data = pt_png_data_open(self->contents, error);
    return self->data != NULL;
}

static uint8_t *line_at(const fast_rows *self, uint64_t y) {
    return self->steps[y / self->step_rows % 2] + y % self->step_rows * line_bytes(self);
}

/* They lie within one step. */
static bool inflate_rows(fast_rows *self, uint64_t rows, pt_error **error) {
    uint64_t height = self->layout.format.height;
    uint8_t *to = line_at(self, self->inflated);
    rows = pt_min(rows, height - self->inflated);
    self->inflated += rows;
    return pt_png_data_read(self->data, to, rows * line_bytes(self), error) &&
           (self->inflated < height || pt_png_data_finish(self->data, error));
}

static void map_row(const fast_rows *self, uint8_t *to, const uint8_t *stored) {
    const pt_png_layout *layout = &self->layout;
    size_t width = layout->format.width, channels = layout->format.channels, x = 0;
    if (layout->bits < 8) {
        pt_unpack_bits(self->indices, 1, stored, width, layout->bits);
        stored = self->indices;
    }
    /* The next pixel overwrites what is copied too many. */
    for (; x + 4 <= width; x++)
        memcpy(to + x * channels, layout->colors[stored[x]], 4);
    for (; x < width; x++)
        memcpy(to + x * channels, layout->colors[stored[x]], channels);
}

static size_t pixel_bytes(const fast_rows *self) {
    return self->layout.mapped ? 1 : pt_format_pixel_bytes(&self->layout.format);
}

static size_t strip_start(const fast_rows *self, size_t index) {
    size_t pixels = self->layout.stored_row_bytes / pixel_bytes(self);
    return pixels * index / self->strip_count * pixel_bytes(self);
}

/* Tasks begin in order, so the strip to the left is under way and the wait is short. */
static void unfilter_strip(fast_rows *self, size_t index) {
    const pt_png_layout *layout = &self->layout;
    pt_png_rows rows = {.above = self->above,
                        .to_pitch = self->pitch,
                        .from_pitch = line_bytes(self),
                        .first = strip_start(self, index),
                        .bytes = strip_start(self, index + 1),
                        .step = pixel_bytes(self)};
    for (uint64_t y = self->top, end = y + self->rows; y < end; y += rows.count) {
        uint8_t *line = line_at(self, y);
        uint8_t *pixels = self->pixels + (y - self->top) * self->pitch;
        size_t most = layout->mapped ? 1 : pt_min(PT_PNG_ROWS_AT_ONCE, end - y);
        for (rows.count = 1; rows.count < most && line[rows.count * rows.from_pitch] == line[0];)
            rows.count++;
        for (size_t i = 0; layout->bits == 16 && !PT_HOST_IS_BIG && i < rows.count; i++)
            pt_swap_bytes(line + 1 + i * rows.from_pitch + rows.first,
                          (rows.bytes - rows.first) / 2, 2);
        rows.to = layout->mapped ? self->stored[y % 2] : pixels;
        rows.from = line + 1;
        while (index && self->strips[index - 1].end < y + rows.count)
            sched_yield();
        pt_png_unfilter(&rows, line[0]);
        atomic_store_explicit(&self->strips[index].end, y + rows.count, memory_order_release);
        rows.above = rows.to + (rows.count - 1) * rows.to_pitch;
        if (layout->mapped)
            map_row(self, pixels, rows.to);
    }
}

static void run_stage(void *user, size_t stage, unsigned worker) {
    (void)worker;
    fast_rows *self = user;
    if (stage)
        unfilter_strip(self, stage - 1);
    else if (self->inflated < self->layout.format.height)
        inflate_rows(self, self->rows, &self->error);
}

static bool run_stages(fast_rows *self, pt_error **error) {
    uint64_t last = self->top + self->rows - 1;
    for (uint64_t y = self->top; y <= last; y++)
        if (*line_at(self, y) >= PT_PNG_FILTERS)
            return pt_png_data_fail(self->data, "a row has an unknown filter", error);
    if (self->inflated == self->layout.format.height && self->strip_count == 1)
        unfilter_strip(self, 0);
    else
        pt_parallel_for(self->contents->context, 1 + self->strip_count, run_stage, self);
    self->above = self->layout.mapped ? self->stored[last % 2]
                                      : self->pixels + (self->rows - 1) * self->pitch;
    return pt_error_move(error, &self->error);
}

static bool read_rows(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                      pt_error **error) {
    fast_rows *self = (fast_rows *)base;
    if (!top && !(start(self, error) && inflate_rows(self, self->step_rows, error)))
        return false;
    self->pitch = pitch;
    for (self->top = top; self->top < top + rows; self->top += self->rows) {
        uint64_t into_step = self->top % self->step_rows;
        self->rows = pt_min(self->step_rows - into_step, top + rows - self->top);
        self->pixels = pixels + (self->top - top) * pitch;
        if (!run_stages(self, error))
            return false;
    }
    if (!self->layout.mapped)
        self->above = memcpy(self->stored[0], self->above, self->layout.stored_row_bytes);
    return true;
}

static void close_rows(pt_rows *base) {
    fast_rows *self = (fast_rows *)base;
    pt_png_data_close(&self->data);
    pt_free(self->memory);
    pt_free(self);
}

pt_rows *pt_png_fast_rows(const pt_contents *contents, const pt_png_layout *layout,
                          pt_error **error) {
    fast_rows *self = pt_alloc(1, sizeof *self, error);
    if (!self)
        return NULL;
    *self = (fast_rows){.base = {read_rows, close_rows}, .contents = contents, .layout = *layout};
    return &self->base;
}
