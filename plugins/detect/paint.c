#include "detect/paint.h"

#include <math.h>
#include <pixtally/host.h>
#include <string.h>

#include "base/sizes.h"
#include "shared/portable.h"

enum { CELLS_A_SIDE = 8, CELLS_A_BOX = CELLS_A_SIDE * CELLS_A_SIDE, MAX_CHANNELS = 4 };

/* Added in reading order, so bands and devices cannot show. */
typedef struct pt_cell_sums {
    double sums[MAX_CHANNELS];
    uint64_t counts[MAX_CHANNELS];
} pt_cell_sums;

/* Rows of the image in host memory. */
typedef struct rows {
    const pt_format *format;
    uint8_t *pixels;
    size_t pitch;
    int64_t top, bottom;
} rows;

static int64_t within(int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

static void grow(int64_t *start, int64_t *length, double margin, uint64_t limit) {
    int64_t more = llrint((double)*length * margin / 100);
    int64_t end = within(*start + *length + more, 0, (int64_t)limit);
    *start = within(*start - more, 0, end);
    *length = end - *start;
}

void pt_covers_start(pt_queue *queue, pt_covers *covers, pt_cover_style style, pt_boxes boxes,
                     double margin, const pt_format *format) {
    *covers = (pt_covers){.style = style, .boxes = boxes};
    for (size_t i = 0; i < boxes.count; i++) {
        grow(&boxes.at[i].x, &boxes.at[i].width, margin, format->width);
        grow(&boxes.at[i].y, &boxes.at[i].height, margin, format->height);
    }
    if (style == PT_COVER_PIXELATE)
        covers->cells = pt_alloc_zeroed(boxes.count, CELLS_A_BOX * sizeof *covers->cells,
                                        pt_queue_error(queue));
}

void pt_covers_free(pt_covers *covers) {
    pt_boxes_free(&covers->boxes);
    pt_free(covers->cells);
    covers->cells = NULL;
}

/* Cells are near to square, and differ by one pixel at most, so that no sliver keeps detail. */
static pt_box cell_of(const pt_box *box, int64_t index) {
    int64_t longest = box->width > box->height ? box->width : box->height;
    int64_t across = within(CELLS_A_SIDE * box->width / longest, 1, CELLS_A_SIDE);
    int64_t down = within(CELLS_A_SIDE * box->height / longest, 1, CELLS_A_SIDE);
    int64_t column = index % across, row = index / across;
    if (row >= down)
        return (pt_box){0};
    int64_t left = box->width * column / across, top = box->height * row / down;
    return (pt_box){box->x + left, box->y + top, box->width * (column + 1) / across - left,
                    box->height * (row + 1) / down - top, 0};
}

static uint8_t *pixel_at(const rows *part, int64_t x, int64_t y) {
    return part->pixels + (size_t)(y - part->top) * part->pitch +
           (size_t)x * pt_format_pixel_bytes(part->format);
}

static double sample_at(const void *samples, size_t index, pt_type type) {
    return type == PT_U8    ? ((const uint8_t *)samples)[index]
           : type == PT_U16 ? ((const uint16_t *)samples)[index]
           : type == PT_I16 ? ((const int16_t *)samples)[index]
                            : (double)((const float *)samples)[index];
}

/* NaN does not count, and neither does the colour of a fully transparent pixel. */
static void measure_cell(const rows *part, pt_box cell, pt_cell_sums *totals) {
    const pt_format *format = part->format;
    size_t channels = format->channels, count = (size_t)cell.width * channels;
    int64_t bottom = within(cell.y + cell.height, part->top, part->bottom);
    for (int64_t y = within(cell.y, part->top, part->bottom); y < bottom; y++) {
        const void *samples = pixel_at(part, cell.x, y);
        for (size_t at = 0; at < count; at += channels) {
            bool hidden = format->alpha && sample_at(samples, at + channels - 1, format->type) == 0;
            for (size_t channel = hidden ? channels - 1 : 0; channel < channels; channel++) {
                double sample = sample_at(samples, at + channel, format->type);
                totals->sums[channel] += isnan(sample) ? 0 : sample;
                totals->counts[channel] += !isnan(sample);
            }
        }
    }
}

static void fill(const rows *part, pt_box area, const double values[MAX_CHANNELS]) {
    int64_t top = within(area.y, part->top, part->bottom);
    int64_t bottom = within(area.y + area.height, part->top, part->bottom);
    if (top == bottom || !area.width)
        return;
    void *first = pixel_at(part, area.x, top);
    for (size_t channel = 0; channel < part->format->channels; channel++) {
        double value = values[channel];
        if (part->format->type == PT_F32)
            ((float *)first)[channel] = isnan(value) ? pt_bits_float(PT_NAN_BITS) : (float)value;
        else if (part->format->type == PT_U8)
            ((uint8_t *)first)[channel] = (uint8_t)lrint(value);
        else
            ((uint16_t *)first)[channel] = (uint16_t)lrint(value);
    }
    size_t done = pt_format_pixel_bytes(part->format), bytes = done * (size_t)area.width;
    for (; done < bytes; done *= 2)
        memcpy((uint8_t *)first + done, first, pt_min(done, bytes - done));
    for (int64_t y = top + 1; y < bottom; y++)
        memcpy(pixel_at(part, area.x, y), first, bytes);
}

static void measure_box(const rows *part, const pt_covers *covers, size_t index) {
    for (int i = 0; i < CELLS_A_BOX; i++)
        measure_cell(part, cell_of(&covers->boxes.at[index], i),
                     &covers->cells[index * CELLS_A_BOX + i]);
}

static void pixelate(const rows *part, const pt_box *box, const pt_cell_sums *cells) {
    for (int i = 0; i < CELLS_A_BOX; i++) {
        double means[MAX_CHANNELS];
        for (int channel = 0; channel < MAX_CHANNELS; channel++)
            means[channel] = cells[i].sums[channel] / (double)pt_max(cells[i].counts[channel], 1);
        fill(part, cell_of(box, i), means);
    }
}

static void paint_box(const rows *part, const pt_covers *covers, size_t index) {
    const pt_box *box = &covers->boxes.at[index];
    double color[MAX_CHANNELS] = {0}, full = pt_type_maximum(part->format->type);
    if (part->format->alpha)
        color[part->format->channels - 1] = full;
    if (covers->style == PT_COVER_PIXELATE) {
        pixelate(part, box, &covers->cells[index * CELLS_A_BOX]);
    } else if (covers->style == PT_COVER_FILL) {
        fill(part, *box, color);
    } else {
        color[0] = full; /* red, or white */
        int64_t shortest = box->width < box->height ? box->width : box->height;
        int64_t line = (shortest + 49) / 50;
        fill(part, (pt_box){box->x, box->y, box->width, line, 0}, color);
        fill(part, (pt_box){box->x, box->y + box->height - line, box->width, line, 0}, color);
        fill(part, (pt_box){box->x, box->y, line, box->height, 0}, color);
        fill(part, (pt_box){box->x + box->width - line, box->y, line, box->height, 0}, color);
    }
}

static bool touches(const pt_box *box, int64_t top, int64_t bottom) {
    return box->y < bottom && box->y + box->height > top;
}

static void visit_boxes(pt_queue *queue, const pt_covers *covers, const pt_band *band,
                        bool paints) {
    int64_t top = (int64_t)band->top, bottom = top + (int64_t)band->rows;
    rows part = {.format = &band->format, .pitch = band->pitch, .top = bottom, .bottom = top};
    for (size_t i = 0; i < covers->boxes.count; i++) {
        const pt_box *box = &covers->boxes.at[i];
        if (touches(box, top, bottom)) {
            part.top = within(box->y, top, part.top);
            part.bottom = within(box->y + box->height, part.bottom, bottom);
        }
    }
    if (part.top >= part.bottom || pt_queue_failed(queue))
        return;

    pt_band slice = pt_band_slice(band, (uint64_t)part.top, (uint64_t)(part.bottom - part.top));
    uint8_t *copy = NULL;
    if (pt_queue_device(queue)) {
        part.pixels = copy = pt_alloc(slice.rows, slice.pitch, pt_queue_error(queue));
        pt_band_read(queue, &slice, copy, slice.pitch);
    } else {
        part.pixels = pt_band_row(band, slice.top);
    }
    for (size_t i = 0; part.pixels && !pt_queue_failed(queue) && i < covers->boxes.count; i++)
        if (touches(&covers->boxes.at[i], top, bottom))
            (paints ? paint_box : measure_box)(&part, covers, i);
    if (copy && paints)
        pt_band_write(queue, &slice, copy, slice.pitch);
    pt_free(copy);
}

void pt_covers_measure(pt_queue *queue, pt_covers *covers, const pt_band *band) {
    visit_boxes(queue, covers, band, false);
}

void pt_covers_paint(pt_queue *queue, pt_covers *covers, const pt_band *band) {
    visit_boxes(queue, covers, band, true);
}
