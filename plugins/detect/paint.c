#include "detect/paint.h"

#include <float.h>
#include <math.h>
#include <pixtally/host.h>
#include <string.h>

#include "base/sizes.h"
#include "primitives/white/presence.h"

enum { CELLS_A_SIDE = 8, CELLS_A_BOX = CELLS_A_SIDE * CELLS_A_SIDE, MAX_CHANNELS = 4 };

/* Added in reading order, so bands and devices cannot show. */
typedef struct pt_cell_sums {
    double sums[MAX_CHANNELS];
    double weights[MAX_CHANNELS];
} pt_cell_sums;

/* Rows of the image in host memory. */
typedef struct rows {
    const pt_covers *covers;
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
                     double margin, const pt_format *format, const pt_meaning *meaning) {
    *covers =
        (pt_covers){.style = style,
                    .boxes = boxes,
                    .white = meaning->white > 0 ? meaning->white : pt_type_maximum(format->type),
                    .nodata = pt_presence_of(format, meaning, UINT32_MAX),
                    .has_mask = format->alpha && meaning->flags & PT_MEANING_MASK};
    covers->nodata.has_alpha = false;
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

/* A bit for each channel of the pixel that holds no-data. */
static uint32_t nodata_channels(const rows *part, const void *pixel) {
    pt_presence rule = part->covers->nodata;
    uint32_t matches = 0;
    for (uint32_t channel = 0; rule.compared >> channel; channel++)
        matches |= pt_matches_nodata(rule, pt_sample_load_float(pixel, part->format->type, channel))
                   << channel;
    return rule.needs_all && matches != rule.compared ? 0 : matches;
}

/* Colours are weighted by alpha. NaN and no-data do not count. */
static void measure_pixel(const rows *part, const void *pixel, pt_cell_sums *totals) {
    const pt_format *format = part->format;
    uint32_t last = format->channels - 1, missing = nodata_channels(part, pixel);
    if (missing && missing == part->covers->nodata.compared)
        return;
    double alpha = format->alpha ? pt_sample_load_float(pixel, format->type, last) : 1;
    for (uint32_t channel = 0; channel <= last; channel++) {
        double sample = pt_sample_load_float(pixel, format->type, channel);
        double weight = channel == last && format->alpha ? 1 : alpha;
        if (isnan(sample) || !(weight > 0) || missing >> channel & 1)
            continue;
        totals->sums[channel] += sample * weight;
        totals->weights[channel] += weight;
    }
}

static void measure_cell(const rows *part, pt_box cell, pt_cell_sums *totals) {
    size_t pixel_bytes = pt_format_pixel_bytes(part->format);
    int64_t bottom = within(cell.y + cell.height, part->top, part->bottom);
    for (int64_t y = within(cell.y, part->top, part->bottom); y < bottom; y++) {
        const uint8_t *pixel = pixel_at(part, cell.x, y);
        for (int64_t x = 0; x < cell.width; x++, pixel += pixel_bytes)
            measure_pixel(part, pixel, totals);
    }
}

static void store_sample(void *pixel, uint32_t channel, pt_type type, double value) {
    if (type == PT_F32)
        ((float *)pixel)[channel] = isnan(value) ? pt_bits_float(PT_NAN_BITS) : (float)value;
    else if (type == PT_U8)
        ((uint8_t *)pixel)[channel] = (uint8_t)lrint(value);
    else
        ((uint16_t *)pixel)[channel] = (uint16_t)lrint(value);
}

/* A colour that would read as no-data moves to the nearest value that does not. */
static void make_pixel(const rows *part, const double values[MAX_CHANNELS], void *pixel) {
    pt_type type = part->format->type;
    for (uint32_t channel = 0; channel < part->format->channels; channel++)
        store_sample(pixel, channel, type, values[channel]);
    float nodata = part->covers->nodata.nodata, way = nodata > 0 ? -1 : 1;
    /* The step from 0 is to a normal number, which no reader flushes to zero. */
    float nearest = type != PT_F32  ? nodata + way
                    : isnan(nodata) ? 0
                    : nodata == 0   ? FLT_MIN
                                    : nextafterf(nodata, 0);
    uint32_t missing = nodata_channels(part, pixel);
    for (uint32_t channel = 0; missing >> channel; channel++)
        if (missing >> channel & 1)
            store_sample(pixel, channel, type, nearest);
}

/* Colours under a mask are covered too, as a reader may ignore the mask. */
static void fill_around_gaps(const rows *part, uint8_t *pixel, int64_t count,
                             const uint8_t *color) {
    size_t size = pt_type_size(part->format->type), channels = part->format->channels;
    size_t painted = channels - part->covers->has_mask;
    for (int64_t x = 0; x < count; x++, pixel += channels * size) {
        uint32_t kept = nodata_channels(part, pixel);
        for (size_t channel = 0; channel < painted; channel++)
            if (!(kept >> channel & 1))
                memcpy(pixel + channel * size, color + channel * size, size);
    }
}

static void fill(const rows *part, pt_box area, const double values[MAX_CHANNELS]) {
    int64_t top = within(area.y, part->top, part->bottom);
    int64_t bottom = within(area.y + area.height, part->top, part->bottom);
    if (top == bottom || !area.width)
        return;
    union {
        uint8_t bytes[MAX_CHANNELS * sizeof(float)];
        uint16_t words[MAX_CHANNELS];
        float floats[MAX_CHANNELS];
    } color = {0};
    make_pixel(part, values, &color);
    if (part->covers->nodata.compared || part->covers->has_mask) {
        for (int64_t y = top; y < bottom; y++)
            fill_around_gaps(part, pixel_at(part, area.x, y), area.width, color.bytes);
        return;
    }
    uint8_t *first = pixel_at(part, area.x, top);
    size_t done = pt_format_pixel_bytes(part->format), bytes = done * (size_t)area.width;
    memcpy(first, color.bytes, done);
    for (; done < bytes; done *= 2)
        memcpy(first + done, first, pt_min(done, bytes - done));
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
            means[channel] =
                cells[i].weights[channel] ? cells[i].sums[channel] / cells[i].weights[channel] : 0;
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
        color[0] = part->format->type == PT_F32 ? covers->white
                                                : fmin(covers->white, full); /* red, or white */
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
    rows part = {.covers = covers,
                 .format = &band->format,
                 .pitch = band->pitch,
                 .top = bottom,
                 .bottom = top};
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
