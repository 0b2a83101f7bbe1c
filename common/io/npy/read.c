#include <pixtally/files.h>
#include <string.h>

#include "base/sizes.h"
#include "io/npy/npy.h"
#include "io/samples.h"

#define GATHER_BYTES PT_MIB

typedef struct npy_rows {
    pt_rows base;
    const pt_contents *contents;
    pt_npy_header header; /* in Fortran order, of the transposed image */
    uint64_t page;
    uint8_t *gathered;
} npy_rows;

static bool recognize(const uint8_t magic[PT_MAGIC_BYTES]) {
    return memcmp(magic, PT_NPY_MAGIC, PT_NPY_MAGIC_BYTES) == 0;
}

static uint64_t stored_row_bytes(const pt_npy_header *header) {
    return header->format.width * header->format.channels * header->item_bytes;
}

static uint64_t end_of_data(const pt_npy_header *header) {
    uint64_t bytes = header->item_bytes;
    for (size_t i = 0; i < header->dimensions; i++)
        bytes = pt_times(bytes, header->shape[i]);
    return pt_plus(header->data, bytes);
}

static void set_format(pt_npy_header *header, bool has_channels) {
    const uint64_t *shape = header->shape;
    size_t left = header->dimensions;
    uint64_t channels = has_channels ? shape[--left] : 1;
    uint64_t width = left ? shape[--left] : 1, height = left ? shape[--left] : 1;
    header->format = pt_format_make(width, height, pt_min(channels, UINT32_MAX), header->type);
    header->page_dimensions = left;
    for (header->pages = 1; left--;)
        header->pages = pt_times(header->pages, shape[left]);
}

/* Letters with lengths may also divide up one dimension of pages. */
static bool name_axes(pt_npy_header *header, pt_axes axes, pt_stack *stack, pt_error **error) {
    size_t within = 2 + (axes.channels != 0);
    bool has_each = header->dimensions == axes.count + within;
    if (!has_each && !(header->dimensions == 1 + within && axes.count > 1))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{input-axes}} names %zu axes, and the array has %zu", axes.count + within,
                       header->dimensions);
    set_format(header, axes.channels);
    for (uint32_t i = 0; has_each && i < axes.count; i++)
        if (!axes.list[i].length)
            axes.list[i].length = header->shape[i];
    if (axes.channels == 'C' && header->format.channels > 1) {
        header->format.color = PT_BANDS;
        header->format.alpha = false;
    }
    return pt_axes_apply(&axes, header->pages, stack, error);
}

/* `axes` is NULL where only the shape is known. */
static bool read_shape(pt_npy_header *header, const pt_axes *axes, pt_stack *stack,
                       pt_error **error) {
    const pt_format *format = &header->format;
    if (!axes)
        set_format(header, header->dimensions > 2);
    else if (!name_axes(header, *axes, stack, error))
        return false;
    header->is_ambiguous =
        !axes && (header->dimensions > 4 || pt_npy_is_ambiguous(format->height, format->channels));
    return true;
}

static bool arrange(pt_contents *contents, const pt_axes *given, pt_error **error) {
    pt_npy_header header;
    memcpy(&header, contents->places.data, sizeof header);
    pt_format *format = &header.format;
    pt_stack stack = {0};
    if (!read_shape(&header, given || !header.has_axes ? given : &header.axes, &stack, error))
        return false;
    header.channels_after_alpha = 0;
    if (!given && format->color == PT_BANDS && header.alpha_channel &&
        header.alpha_channel < format->channels) {
        format->alpha = true;
        header.channels_after_alpha = format->channels - 1 - (uint32_t)header.alpha_channel;
    }
    if (!header.pages)
        return pt_fail(error, PT_ERROR_DATA, "the array is empty");
    if (!pt_pages_check(header.pages, error))
        return false;
    memcpy(contents->places.data, &header, sizeof header);
    contents->stack = stack;
    contents->pages = header.pages;
    contents->in_order = !header.fortran && header.pages == 1;
    return true;
}

/* Calling numpy.save again on an open file appends an array. */
static bool find_second_array(pt_infile *source, uint64_t end, pt_error **found, pt_error **error) {
    uint8_t magic[PT_MAGIC_BYTES] = {0};
    size_t got;
    if (!pt_infile_read_some(source, end, magic, sizeof magic, &got, error))
        return false;
    if (recognize(magic))
        pt_fail(found, PT_ERROR_UNSUPPORTED,
                "the file holds more than one array; save each to a file of its own");
    return true;
}

static bool scan(pt_contents *contents, pt_error **error) {
    pt_npy_header header;
    uint64_t size = UINT64_MAX;
    bool is_pipe = pt_infile_is_pipe(contents->source);
    if (!pt_npy_read_header(contents->source, &header, error) ||
        !pt_bytes_append(&contents->places, &header, sizeof header, error) ||
        !arrange(contents, NULL, error) ||
        (!is_pipe && !pt_infile_size(contents->source, &size, error)))
        return false;
    memcpy(&header, contents->places.data, sizeof header);
    /* Other axes may yet bring a whole array within the limits. */
    if (end_of_data(&header) > pt_min(size, INT64_MAX))
        return pt_page_check(contents->context, &header.format, error) && pt_fail_truncated(error);
    return is_pipe ||
           find_second_array(contents->source, end_of_data(&header), &contents->partial, error);
}

/* In Fortran order each channel is a plane, in which the pages are interleaved. */
static bool gather_rows(npy_rows *self, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                        pt_error **error) {
    const pt_npy_header *header = &self->header;
    const pt_format *format = &header->format;
    size_t size = header->item_bytes, step = size * header->pages, pixel = size * format->channels;
    size_t capacity = pt_divide_up(GATHER_BYTES, step), total = rows * format->width;
    if (!self->gathered)
        self->gathered = pt_alloc(capacity, step, error);
    if (!self->gathered)
        return false;
    for (uint64_t channel = 0; channel < format->channels; channel++) {
        uint64_t start = header->data + (channel * format->height + top) * format->width * step;
        for (size_t done = 0, count; done < total; done += count) {
            size_t held = done % capacity, x = done % format->width;
            if (!held &&
                !pt_infile_read(self->contents->source, start + done * step, self->gathered,
                                pt_min(capacity, total - done) * step, error))
                return false;
            count = pt_min(capacity - held, format->width - x);
            pt_copy_strided(pixels + done / format->width * pitch + x * pixel + channel * size,
                            (ptrdiff_t)pixel, self->gathered + held * step + self->page * size,
                            (ptrdiff_t)step, count, size);
        }
    }
    return true;
}

static void convert_row(const pt_npy_header *header, uint8_t *row) {
    size_t count = header->format.width * header->format.channels;
    if (header->swapped)
        pt_swap_bytes(row, count, header->item_bytes);
    if (header->kind == 'f' && header->item_bytes == 2)
        pt_widen_floats(row, row, count, 16);
    for (size_t i = 0; header->kind == 'b' && i < count; i++)
        row[i] = row[i] ? UINT8_MAX : 0;
    uint32_t last = header->format.channels - 1;
    pt_move_channel(row, &header->format, header->format.width, last - header->channels_after_alpha,
                    last);
}

static bool read_rows(pt_rows *base, uint64_t top, uint64_t rows, uint8_t *pixels, size_t pitch,
                      pt_error **error) {
    npy_rows *self = (npy_rows *)base;
    const pt_npy_header *header = &self->header;
    size_t row_bytes = stored_row_bytes(header);
    uint64_t offset = header->data + (self->page * header->format.height + top) * row_bytes;
    if (!(header->fortran ? gather_rows(self, top, rows, pixels, pitch, error)
                          : pt_infile_read_rows(self->contents->source, self->contents->context,
                                                offset, row_bytes, rows, pixels, pitch, error)))
        return false;
    for (uint64_t y = 0; y < rows; y++)
        convert_row(header, pixels + y * pitch);
    pt_infile *source = self->contents->source;
    pt_error *second = NULL;
    bool is_last = top + rows == header->format.height && self->page + 1 == header->pages;
    return !is_last || !pt_infile_is_pipe(source) ||
           (find_second_array(source, end_of_data(header), &second, error) &&
            pt_error_move(error, &second));
}

static void close_rows(pt_rows *base) {
    pt_free(((npy_rows *)base)->gathered);
    pt_free(base);
}

/* In Fortran order the first axis is the fastest. */
static uint64_t fortran_page(const pt_npy_header *header, uint64_t index) {
    uint64_t stored = 0;
    for (size_t i = header->page_dimensions; i--; index /= header->shape[i])
        stored = stored * header->shape[i] + index % header->shape[i];
    return stored;
}

static bool refuse_shape(const pt_npy_header *header, pt_error **error) {
    if (header->dimensions > 4)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "the array has %zu dimensions; name them, as in {{input-axes=TZCYX}}",
                       header->dimensions);
    bool is_flat = header->dimensions == 3;
    return pt_fail(
        error, PT_ERROR_UNSUPPORTED,
        "the array's shape is ambiguous: its last side of %u may be channels or columns; "
        "give {{input-axes}} as %s for a stack, or as %s for bands",
        header->format.channels, is_flat ? "ZYX" : "ZCYX", is_flat ? "YXC" : "ZYXC");
}

bool pt_shape_describe(const uint64_t *shape, size_t dimensions, const char *axes,
                       pt_format *format, pt_meaning *meaning, pt_error **error) {
    pt_npy_header header = {.dimensions = dimensions, .type = format->type};
    pt_axes named;
    pt_stack stack = {0};
    if (dimensions > PT_NPY_MAX_DIMENSIONS)
        return pt_fail(error, PT_ERROR_LIMIT, "an array may have up to %d dimensions",
                       PT_NPY_MAX_DIMENSIONS);
    for (size_t i = 0; i < dimensions; i++) {
        if (!shape[i])
            return pt_fail(error, PT_ERROR_ARGUMENT, "the array is empty");
        header.shape[i] = shape[i];
    }
    if ((axes && !pt_axes_parse(axes, &named, error)) ||
        !read_shape(&header, axes ? &named : NULL, &stack, error))
        return false;
    if (header.is_ambiguous)
        return refuse_shape(&header, error);
    *format = header.format;
    meaning->axis_count = stack.axis_count;
    memcpy(meaning->axes, stack.axes, sizeof meaning->axes);
    return pt_format_check(format, error);
}

static pt_rows *open_page(const pt_contents *contents, uint64_t index, pt_page *page,
                          pt_error **error) {
    pt_npy_header header;
    memcpy(&header, contents->places.data, sizeof header);
    if (header.is_ambiguous ? !refuse_shape(&header, error)
                            : !pt_page_check(contents->context, &header.format, error))
        return NULL;
    if (header.fortran) {
        uint64_t height = header.format.height;
        header.format.height = header.format.width;
        header.format.width = height;
        index = fortran_page(&header, index);
    }
    page->meaning.channels_after_alpha = header.channels_after_alpha;
    page->metadata.axes_are_dimensions =
        header.page_dimensions > 1 || (header.page_dimensions && header.dimensions == 3);
    page->format = header.format;
    page->compression = "none";
    page->stored_bits = header.kind == 'b' ? 1 : 8 * header.item_bytes;
    page->cheap = true;
    page->transposed = header.fortran;
    npy_rows *self =
        pt_format_check(&page->format, error) ? pt_alloc(1, sizeof *self, error) : NULL;
    if (!self)
        return NULL;
    *self = (npy_rows){{read_rows, close_rows}, contents, header, index, NULL};
    return &self->base;
}

const pt_codec pt_npy_codec = {
    .name = "npy",
    .title = "NPY",
    .extensions = {"npy"},
    .recognize = recognize,
    .scan = scan,
    .arrange = arrange,
    .open = open_page,
    .compressions = (const pt_compression[]){{"none", 0}, {0}},
    .types = PT_ALL_TYPES,
    .max_side = UINT64_MAX,
    .has_pages = true,
    .has_alpha = true,
    .has_bands = true,
    .create = pt_npy_create,
};
