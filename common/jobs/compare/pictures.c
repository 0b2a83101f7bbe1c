#include "jobs/compare/pictures.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"
#include "shared/luma.h"

/* An 8-bit image that is being written. */
typedef struct canvas {
    pt_context *context;
    pt_writer *writer;
    pt_format format;
    double scale, shift, alpha_scale; /* from samples to 0..255 */
    uint8_t *rows;

    const compare_bands *bands;
    uint64_t first;
    const uint8_t *marks; /* NULL for a view */
} canvas;

typedef struct range_search {
    compare_range *range;
    double white;
} range_search;

static bool widen_range(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                        const uint8_t *marks, pt_error **error) {
    (void)marks;
    (void)error;
    const range_search *search = user;
    const pt_format *format = &bands->format;
    const uint8_t *pixels = compare_band_row(bands, COMPARE_EXPECTED, first);
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < (end - first) * format->width; i++) {
        for (uint32_t c = 0; c < format->channels - format->alpha; c++) {
            double value = compare_sample(format->type, pixels, i * format->channels + c);
            low = value < low && isfinite(value) ? value : low;
            high = value > high && isfinite(value) ? value : high;
        }
    }
    search->range->low = fmin(search->range->low, low / search->white);
    search->range->high = fmax(search->range->high, high / search->white);
    return true;
}

bool compare_measure_range(const pt_comparison *run, compare_page *page, compare_range *range,
                           pt_error **error) {
    range_search search = {range, pt_type_maximum(page->frame.format.type)};
    return compare_scan_alone(run, page, widen_range, &search, error);
}

static uint8_t to_byte(double value) {
    return value > 0 ? value < 255 ? (uint8_t)lrint(value) : 255 : 0;
}

/* Any pixel as RGBA. Of bands, it shows the first three. */
static void shade(const canvas *picture, const void *row, size_t x, uint8_t rgba[4]) {
    const pt_format *format = &picture->bands->format;
    uint32_t colors = format->channels - format->alpha;
    size_t at = x * format->channels;
    for (uint32_t c = 0; c < 3; c++) {
        double value = compare_sample(format->type, row, at + (colors < 3 ? 0 : c));
        rgba[c] = to_byte(value * picture->scale + picture->shift);
    }
    if (format->color == PT_CMYK) {
        int black = to_byte(compare_sample(format->type, row, at + 3) * picture->alpha_scale);
        for (int c = 0; c < 3; c++)
            rgba[c] = (255 - rgba[c]) * (255 - black) / 255;
    }
    rgba[3] = format->alpha
                  ? to_byte(compare_sample(format->type, row, at + colors) * picture->alpha_scale)
                  : 255;
}

static bool is_plain(const canvas *picture) {
    const pt_format *format = &picture->bands->format;
    return format->type == PT_U8 && (format->color == PT_GRAY || format->color == PT_RGB) &&
           picture->scale == 1 && picture->shift == 0;
}

PT_INLINE void paint_marks(const uint8_t *restrict pixels, uint32_t channels,
                           const uint8_t *restrict marks, size_t width, uint8_t *restrict rgb) {
    for (size_t x = 0; x < width; x++) {
        const uint8_t *pixel = pixels + x * channels;
        int gray = channels < 3 ? pixel[0] : pt_luma(pixel[0], pixel[1], pixel[2]);
        uint8_t dim = (channels % 2 ? gray * 255 : gray * pixel[channels - 1]) >> 10;
        uint8_t mark = marks[x];
        uint8_t green = mark == COMPARE_MARK_ANTIALIASED ? 128 : dim;
        uint8_t blue = mark == COMPARE_MARK_IGNORED ? dim + 64 : dim;
        rgb[3 * x] = mark == COMPARE_MARK_DIFFERENT ? 255 : dim;
        rgb[3 * x + 1] = mark == COMPARE_MARK_DIFFERENT ? 0 : green;
        rgb[3 * x + 2] = mark == COMPARE_MARK_DIFFERENT ? 0 : blue;
    }
}

PT_INLINE void paint_plain_body(const uint8_t *pixels, uint32_t channels, const uint8_t *marks,
                                size_t width, uint8_t *rgb) {
    if (channels == 3)
        paint_marks(pixels, 3, marks, width, rgb);
    else if (channels == 4)
        paint_marks(pixels, 4, marks, width, rgb);
    else
        paint_marks(pixels, channels, marks, width, rgb);
}
PT_VECTORIZE(paint_plain,
             (const uint8_t *pixels, uint32_t channels, const uint8_t *marks, size_t width,
              uint8_t *rgb),
             (pixels, channels, marks, width, rgb))

static void paint_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const canvas *picture = user;
    size_t width = picture->format.width, channels = picture->format.channels;
    for (size_t i = first; i < end; i++) {
        const uint8_t *row = compare_band_row(picture->bands, COMPARE_EXPECTED, picture->first + i);
        const uint8_t *marks = picture->marks ? picture->marks + i * width : NULL;
        uint8_t *out = picture->rows + i * width * channels, rgba[4];
        if (is_plain(picture) && marks) {
            paint_plain(row, picture->bands->format.channels, marks, width, out);
        } else if (is_plain(picture)) {
            memcpy(out, row, width * channels);
        } else {
            for (size_t x = 0; x < width; x++, out += channels) {
                shade(picture, row, x, rgba);
                if (marks)
                    paint_marks(rgba, 4, marks + x, 1, out);
                for (size_t c = 0; !marks && c < channels; c++)
                    out[c] = rgba[picture->format.alpha && c + 1 == channels ? 3 : c];
            }
        }
    }
}

static bool paint_difference(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                             const uint8_t *marks, pt_error **error) {
    canvas *picture = user;
    size_t pitch = pt_format_row_bytes(&picture->format);
    uint8_t *rows = pt_resize(picture->rows, end - first, pitch, error);
    if (!rows)
        return false;
    picture->rows = rows;
    picture->bands = bands;
    picture->first = first;
    picture->marks = marks;
    pt_parallel_ranges(picture->context, end - first, bands->pitch + pitch, paint_rows, picture);
    const pt_output *output = pt_writer_output(picture->writer);
    return output->write(output->user, first, end - first, rows, pitch, error);
}

static bool paint_view(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                       const uint8_t *marks, pt_error **error) {
    (void)marks;
    return paint_difference(user, bands, first, end, NULL, error);
}

static bool begin_canvas(canvas *picture, const compare_form *form, uint32_t channels,
                         compare_range range, const char *path, pt_error **error) {
    double white = pt_type_maximum(form->units), span = range.high - range.low;
    picture->scale = 255 / (span * white);
    picture->shift = -255 * range.low / span;
    picture->alpha_scale = 255 / white;
    picture->format = pt_format_make(form->format.width, form->format.height, channels, PT_U8);
    picture->writer =
        pt_writer_open(picture->context, path, strcmp(path, "-") == 0 ? "png" : NULL, error);
    if (!picture->writer)
        return false;
    pt_frame frame = {.size = sizeof frame, .format = picture->format, .count = 1, .shrink = 1};
    const pt_output *output = pt_writer_output(picture->writer);
    return output->begin(output->user, &frame, error);
}

static bool end_canvas(canvas *picture, bool painted, pt_error **error) {
    const pt_output *output = painted ? pt_writer_output(picture->writer) : NULL;
    bool ok = output && (!output->end || output->end(output->user, error)) &&
              pt_writer_commit(picture->writer, error);
    pt_writer_close(&picture->writer);
    pt_free(picture->rows);
    return ok;
}

bool compare_write_view(const pt_comparison *run, compare_page *page, compare_range range,
                        const char *path, pt_error **error) {
    const pt_format *format = &page->frame.format;
    canvas picture = {.context = run->context};
    uint32_t channels = (format->channels - format->alpha < 3 ? 1 : 3) + format->alpha;
    bool painted = begin_canvas(&picture, &(compare_form){*format, format->type}, channels, range,
                                path, error) &&
                   compare_scan_alone(run, page, paint_view, &picture, error);
    return end_canvas(&picture, painted, error);
}

bool compare_write_difference(compare_scan scan, compare_range range, const char *path,
                              compare_tally *tally, pt_error **error) {
    canvas picture = {.context = scan.context};
    scan.visit = paint_difference;
    scan.user = &picture;
    bool painted = begin_canvas(&picture, &scan.form, 3, range, path, error) &&
                   compare_scan_run(&scan, tally, error);
    return end_canvas(&picture, painted, error);
}

bool compare_write_shrunk(pt_context *context, const char *from, uint64_t shrink, const char *to,
                          pt_error **error) {
    g_autofree char *recipe = g_strdup_printf("max-pool --size %" PRIu64, shrink);
    pt_chain *chain = shrink > 1 ? pt_chain_parse(recipe, error) : pt_chain_new(error);
    bool ok = chain && pt_run_files(context, chain, from, to, NULL, error);
    pt_chain_free(&chain);
    return ok;
}
