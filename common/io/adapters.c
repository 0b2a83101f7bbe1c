#include "io/adapters.h"

#include <pixtally/store.h>

#include <string.h>

#include "base/color_transform.h"
#include "base/sizes.h"
#include "io/samples.h"

#define INK_BYTES PT_MIB
#define INK_COST 16 /* of converting a byte, against copying it */
#define SLAB_BYTES (4 * PT_MIB)

/* An image that fits in memory is held as it is stored, and turned on its way out. For the disk,
 * slabs of its rows are turned one by one. Each then lies in one piece and spans the result from
 * side to side, or if transposed from top to bottom. */
typedef struct adapter {
    pt_rows base;
    pt_context *context;
    pt_rows *inner;
    pt_format from;
    uint64_t slab_rows;
    uint8_t *slab, *turned;
    pt_store *store;
    /* For CMYK. The transform is costly, so it is not made for a page that is only described. */
    pt_bytes profile;
    double white;
    pt_color_transform inks;
    pt_turn turn;
} adapter;

static void close_adapter(pt_rows *base) {
    adapter *self = (adapter *)base;
    self->inner->close(self->inner);
    pt_store_free(&self->store);
    pt_color_transform_close(&self->inks);
    pt_bytes_clear(&self->profile);
    pt_free(self->slab);
    pt_free(self->turned);
    pt_free(self);
}

static adapter *new_adapter(pt_context *context, pt_rows *inner, const pt_format *format,
                            size_t slab_bytes, pt_error **error) {
    adapter *self = pt_alloc(1, sizeof *self, error);
    if (self)
        *self = (adapter){
            .base.close = close_adapter,
            .context = context,
            .inner = inner,
            .from = *format,
            .slab_rows = pt_clamp(slab_bytes / pt_format_row_bytes(format), 1, format->height)};
    else
        inner->close(inner);
    return self;
}

static bool read_slab(adapter *self, uint64_t top, uint64_t rows, pt_error **error) {
    size_t row_bytes = pt_format_row_bytes(&self->from);
    if (!self->slab)
        self->slab = pt_alloc(self->slab_rows, row_bytes, error);
    return self->slab && self->inner->read(self->inner, top, rows, self->slab, row_bytes, error);
}

typedef struct ink_job {
    const adapter *self;
    uint8_t *pixels;
    size_t pitch;
} ink_job;

static void convert_inks(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const ink_job *job = user;
    const adapter *self = job->self;
    for (size_t y = first; y < end; y++) {
        const uint8_t *from = self->slab + y * pt_format_row_bytes(&self->from);
        if (self->inks.handle)
            pt_color_transform_row(&self->inks, job->pixels + y * job->pitch, from);
        else
            pt_cmyk_to_rgb(job->pixels + y * job->pitch, from, &self->from, self->from.width);
    }
}

/* A profile that is damaged or not for CMYK leaves the transform closed. */
static bool open_inks(adapter *self, pt_error **error) {
    if (!self->profile.size || self->inks.handle)
        return true;
    if (!pt_profiles_load(error))
        return false;
    pt_color_transform_open(&self->inks, &self->from, &(pt_meaning){.white = self->white},
                            (pt_profile){self->profile.data, self->profile.size}, PT_RGB, PT_SRGB);
    return true;
}

static bool read_rgb(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                     pt_error **error) {
    adapter *self = (adapter *)base;
    if (!top && !open_inks(self, error))
        return false;
    for (uint64_t y = 0; y < rows; y += self->slab_rows) {
        uint64_t count = pt_min(self->slab_rows, rows - y);
        if (!read_slab(self, top + y, count, error))
            return false;
        pt_parallel_ranges(self->context, count, INK_COST * pt_format_row_bytes(&self->from),
                           convert_inks, &(ink_job){self, pixels + y * pitch, pitch});
    }
    return true;
}

pt_rows *pt_rows_as_rgb(pt_context *context, pt_rows *rows, pt_page *page, pt_error **error) {
    pt_format *format = &page->format;
    adapter *self = new_adapter(context, rows, format, INK_BYTES, error);
    if (!self)
        return NULL;
    self->base.read = read_rgb;
    self->white = page->meaning.white;
    self->profile = page->metadata.profile;
    page->metadata.profile = (pt_bytes){0};
    format->color = PT_RGB;
    format->channels--;
    return &self->base;
}

pt_turned_copy pt_turn_plan_copy(pt_turn turn, const uint8_t *stored, size_t pitch,
                                 size_t pixel_bytes, uint64_t columns, uint64_t rows,
                                 uint64_t first) {
    const uint8_t *corner = stored + (turn.reverse_columns ? (columns - 1) * pixel_bytes : 0) +
                            (turn.reverse_rows ? (rows - 1) * pitch : 0);
    ptrdiff_t next_column = (turn.reverse_columns ? -1 : 1) * (ptrdiff_t)pixel_bytes;
    ptrdiff_t next_row = (turn.reverse_rows ? -1 : 1) * (ptrdiff_t)pitch;
    ptrdiff_t down = turn.transposed ? next_column : next_row;
    return (pt_turned_copy){.from = corner + (ptrdiff_t)first * down,
                            .across = turn.transposed ? next_row : next_column,
                            .down = down,
                            .width = turn.transposed ? rows : columns,
                            .pixel_bytes = pixel_bytes};
}

/* Makes `count` lines, from `first` on, of what `rows` stored rows turn into. */
static void turn_lines(const adapter *self, const uint8_t *stored, uint64_t rows, uint64_t first,
                       uint64_t count, uint8_t *to, size_t pitch) {
    size_t size = pt_format_pixel_bytes(&self->from);
    pt_turned_copy copy = pt_turn_plan_copy(self->turn, stored, pt_format_row_bytes(&self->from),
                                            size, self->from.width, rows, first);
    copy.to = to;
    copy.to_pitch = (ptrdiff_t)pitch;
    pt_parallel_ranges(self->context, count, copy.width * size / 4, pt_copy_turned_rows, &copy);
}

/* Where a slab's rows come to lie in the result, along the side that they run across. */
static uint64_t slab_place(const adapter *self, uint64_t top, uint64_t rows) {
    return self->turn.reverse_rows ? self->from.height - top - rows : top;
}

static bool store_image(adapter *self, pt_error **error) {
    size_t row_bytes = pt_format_row_bytes(&self->from), size = pt_format_pixel_bytes(&self->from);
    self->store = pt_store_new(self->context, self->from.height * row_bytes, error);
    if (!self->store)
        return false;
    uint8_t *memory = pt_store_memory(self->store);
    if (!memory && !(self->turned = pt_alloc(self->slab_rows, row_bytes, error)))
        return false;
    for (uint64_t top = 0; top < self->from.height; top += self->slab_rows) {
        uint64_t rows = pt_min(self->slab_rows, self->from.height - top);
        if (memory ? !self->inner->read(self->inner, top, rows, memory + top * row_bytes, row_bytes,
                                        error)
                   : !read_slab(self, top, rows, error))
            return false;
        if (memory)
            continue;
        turn_lines(self, self->slab, rows, 0, self->turn.transposed ? self->from.width : rows,
                   self->turned, self->turn.transposed ? rows * size : row_bytes);
        if (!pt_store_write(self->store, slab_place(self, top, rows) * row_bytes, self->turned,
                            rows * row_bytes, error))
            return false;
    }
    return true;
}

static bool read_turned(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                        pt_error **error) {
    adapter *self = (adapter *)base;
    size_t size = pt_format_pixel_bytes(&self->from), row_bytes = size * self->from.width;
    if (!top && !store_image(self, error))
        return false;
    if (pt_store_memory(self->store)) {
        turn_lines(self, pt_store_memory(self->store), self->from.height, top, rows, pixels, pitch);
        return true;
    }
    for (uint64_t y = 0; !self->turn.transposed && y < rows; y++)
        if (!pt_store_read(self->store, (top + y) * row_bytes, pixels + y * pitch, row_bytes,
                           error))
            return false;
    for (uint64_t first = 0; self->turn.transposed && first < self->from.height;
         first += self->slab_rows) {
        uint64_t columns = pt_min(self->slab_rows, self->from.height - first);
        uint64_t left = slab_place(self, first, columns), line = columns * size;
        if (!pt_store_read(self->store, left * row_bytes + top * line, self->turned, rows * line,
                           error))
            return false;
        pt_copy_strided(pixels + left * size, (ptrdiff_t)pitch, self->turned, (ptrdiff_t)line, rows,
                        line);
    }
    return true;
}

pt_turn pt_turn_of(uint32_t orientation) {
    return (pt_turn){.transposed = orientation >= PT_TRANSPOSED,
                     .reverse_columns = strchr("2378", '0' + (int)orientation) != NULL,
                     .reverse_rows = strchr("3467", '0' + (int)orientation) != NULL};
}

pt_rows *pt_rows_upright(pt_context *context, pt_rows *rows, pt_format *format,
                         uint32_t orientation, pt_error **error) {
    adapter *self = new_adapter(context, rows, format, SLAB_BYTES, error);
    if (!self)
        return NULL;
    self->base.read = read_turned;
    self->turn = pt_turn_of(orientation);
    if (self->turn.transposed) {
        format->width = self->from.height;
        format->height = self->from.width;
    }
    if (pt_format_check(format, error))
        return &self->base;
    close_adapter(&self->base);
    return NULL;
}
