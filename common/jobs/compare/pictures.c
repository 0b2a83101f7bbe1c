#include "jobs/compare/pictures.h"

#include "base/sizes.h"
#include "shared/luma.h"

/* An 8-bit image that is being written. */
typedef struct canvas {
    pt_context *context;
    pt_format format;
    pt_writer *writer;
    compare_shading shading;
    bool shows_marks;
    int side;
    compare_miniature *miniature;
    uint8_t *rows;

    const compare_bands *bands;
    uint64_t first;
} canvas;

PT_INLINE void paint_marks(const uint8_t *restrict pixels, uint32_t channels,
                           const uint8_t *restrict marks, size_t width, uint8_t *restrict rgb) {
    for (size_t x = 0; x < width; x++) {
        const uint8_t *pixel = pixels + x * channels;
        int gray = channels < 3 ? pixel[0] : pt_luma(pixel[0], pixel[1], pixel[2]);
        /* Over mid-grey, both black and white show on a transparent ground. */
        int alpha = channels % 2 ? 255 : pixel[channels - 1];
        uint8_t dim = (gray * alpha + 128 * (255 - alpha)) >> 10;
        uint8_t mark = marks[x];
        uint8_t green = mark == COMPARE_MARK_FORGIVEN ? 128 : dim;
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

static void paint_shaded(const canvas *picture, const uint8_t *row, const uint8_t *marks,
                         uint8_t *out) {
    enum { SPAN = 256 };
    uint8_t rgba[SPAN][4];
    size_t width = picture->format.width, channels = picture->format.channels;
    size_t bytes = pt_format_pixel_bytes(&picture->bands->format);
    for (size_t x = 0, count; x < width; x += count, out += count * channels) {
        count = pt_min(width - x, SPAN);
        compare_shade(&picture->shading, row + x * bytes, count, *rgba);
        if (picture->shows_marks)
            paint_plain(*rgba, 4, marks + x, count, out);
        for (size_t i = 0; !picture->shows_marks && i < count; i++)
            for (size_t c = 0; c < channels; c++)
                out[i * channels + c] = rgba[i][picture->format.alpha && c + 1 == channels ? 3 : c];
    }
}

/* Turns a dim grey row yellow if it was inserted, and magenta if it was removed. */
static void tint(uint8_t *rgb, size_t width, compare_mark mark) {
    for (size_t x = 0; x < width; x++, rgb += 3) {
        uint8_t dim = rgb[0];
        memset(rgb, dim + 24, 3);
        rgb[mark == COMPARE_MARK_INSERTED ? 2 : 1] = dim / 4;
    }
}

static void paint_stripes(const pt_format *format, uint64_t y, uint8_t *out) {
    for (size_t x = 0; x < format->width; x++, out += format->channels) {
        memset(out, (x + y) / 8 % 2 ? 136 : 152, format->channels);
        if (format->alpha)
            out[format->channels - 1] = 255;
    }
}

static void paint_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const canvas *picture = user;
    size_t width = picture->format.width, channels = picture->format.channels;
    compare_mark lacking =
        picture->side == COMPARE_EXPECTED ? COMPARE_MARK_INSERTED : COMPARE_MARK_REMOVED;
    for (size_t i = first; i < end; i++) {
        const uint8_t *row = compare_band_row(picture->bands, picture->side, picture->first + i);
        const uint8_t *marks = compare_band_marks(picture->bands, picture->first + i);
        uint8_t *out = picture->rows + i * width * channels;
        if (!picture->shows_marks && marks[0] == lacking)
            paint_stripes(&picture->format, picture->first + i, out);
        else if (!picture->shading.is_plain)
            paint_shaded(picture, row, marks, out);
        else if (picture->shows_marks)
            paint_plain(row, picture->bands->format.channels, marks, width, out);
        else
            memcpy(out, row, width * channels);
        if (picture->shows_marks && marks[0] >= COMPARE_MARK_INSERTED)
            tint(out, width, marks[0]);
    }
}

static bool write_rows(const canvas *picture, uint64_t top, uint64_t rows, const uint8_t *pixels,
                       pt_error **error) {
    const pt_output *output = pt_writer_output(picture->writer);
    return output->write(output->user, top, rows, pixels, pt_format_row_bytes(&picture->format),
                         error);
}

static bool paint_band(void *user, const compare_bands *bands, uint64_t first, uint64_t end,
                       pt_error **error) {
    canvas *picture = user;
    size_t pitch = pt_format_row_bytes(&picture->format);
    uint8_t *rows = pt_resize(picture->rows, end - first, pitch, error);
    if (!rows)
        return false;
    picture->rows = rows;
    picture->bands = bands;
    picture->first = first;
    pt_parallel_ranges(picture->context, end - first, bands->pitch + pitch, paint_rows, picture);
    for (uint64_t y = first; picture->miniature && y < end; y++)
        compare_miniature_add(picture->miniature, y, rows + (y - first) * pitch,
                              compare_band_marks(bands, y));
    return write_rows(picture, first, end - first, rows, error);
}

static bool begin_canvas(canvas *picture, const pt_meaning *meaning, const char *path,
                         pt_error **error) {
    picture->writer =
        pt_writer_open(picture->context, path, strcmp(path, "-") == 0 ? "png" : NULL, error);
    if (!picture->writer)
        return false;
    pt_frame frame = {.size = sizeof frame,
                      .format = picture->format,
                      .count = 1,
                      .shrink = 1,
                      .meaning = meaning};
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

static canvas canvas_for(compare_scan *scan, uint32_t channels, compare_range range) {
    const pt_format *format = &scan->form.format;
    scan->visit = paint_band;
    return (canvas){scan->context, pt_format_make(format->width, format->height, channels, PT_U8),
                    .shading = compare_shading_of(&scan->form, range)};
}

bool compare_write_view(compare_scan scan, int side, compare_range range, const char *path,
                        pt_error **error) {
    const pt_format *format = &scan.form.format;
    const pt_frame *frame = &scan.pages[side]->frame;
    canvas picture =
        canvas_for(&scan, (format->channels - format->alpha < 3 ? 1 : 3) + format->alpha, range);
    picture.side = side;
    scan.user = &picture;
    /* With its own profile, a view shows a difference that lies in the profiles alone. */
    pt_meaning meaning = {.size = sizeof meaning};
    if (frame->meaning && frame->format.color == picture.format.color) {
        meaning.profile = frame->meaning->profile;
        meaning.profile_bytes = frame->meaning->profile_bytes;
    }
    bool painted =
        begin_canvas(&picture, &meaning, path, error) && compare_scan_run(&scan, NULL, NULL, error);
    return end_canvas(&picture, painted, error);
}

bool compare_write_difference(compare_scan scan, compare_drawing drawing, pt_error **error) {
    canvas picture = canvas_for(&scan, 3, drawing.range);
    picture.shows_marks = true;
    picture.miniature = drawing.miniature;
    scan.user = &picture;
    bool painted = begin_canvas(&picture, NULL, drawing.path, error) &&
                   compare_scan_run(&scan, drawing.tally, drawing.regions, error);
    return end_canvas(&picture, painted, error);
}

bool compare_write_picture(pt_context *context, const pt_format *format, const uint8_t *pixels,
                           const char *path, pt_error **error) {
    canvas picture = {.context = context, .format = *format};
    bool painted = begin_canvas(&picture, NULL, path, error) &&
                   write_rows(&picture, 0, format->height, pixels, error);
    return end_canvas(&picture, painted, error);
}
