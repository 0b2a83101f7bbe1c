/* Plots as pixels, through cairo. Linking it would slow every start, so it is opened on demand. */
#include "base/library.h"
#include "plot/canvas.h"

#include <cairo.h>
#include <glib.h>
#include <math.h>

#include "base/float_mode.h"
#include "base/os.h"
#include "base/sizes.h"

#define PNG_SCALE 1.5

/* For cairo's libraries, fonts and paths. Some of them crash when an allocation fails. */
#define CAIRO_ADDRESSES (64 * PT_MIB)

/* Below this many points each way, the margins would leave no room for the curves. */
#define LEAST_WIDTH 560.0
#define LEAST_HEIGHT 360.0

/* clang-format off */
#define CAIRO_FUNCTIONS(X)                                                                         \
    X(create) X(destroy) X(status) X(status_to_string) X(save) X(restore) X(translate) X(scale)    \
    X(rotate) X(set_source_rgba) X(set_operator) X(paint) X(move_to) X(line_to)        \
    X(stroke) X(set_line_width) X(set_line_cap) X(set_line_join) X(select_font_face)               \
    X(set_font_size) X(text_extents) X(text_path) X(fill) X(image_surface_create)                  \
    X(image_surface_create_for_data) X(surface_write_to_png_stream) X(surface_destroy)
/* clang-format on */

#define DECLARE(name) __typeof__(cairo_##name) *(name);
#define LOOK_UP(name) {"cairo_" #name, &cairo.name},

static struct { CAIRO_FUNCTIONS(DECLARE) } cairo;

static pt_library library = {.title = "cairo (libcairo2)",
                             .soname = "libcairo.so.2",
                             .symbols = (const pt_symbol[]){CAIRO_FUNCTIONS(LOOK_UP){0}}};

static bool need_cairo(pt_error **error) {
    if (!pt_os_has_room(CAIRO_ADDRESSES))
        return pt_fail(error, PT_ERROR_MEMORY,
                       "out of memory: drawing a plot needs %zu MiB, which this process's limit "
                       "does not leave; raise it, or write .svg or .csv",
                       CAIRO_ADDRESSES / PT_MIB);
    return pt_library_load(&library, "drawing a plot, other than as SVG,", error);
}

typedef struct raster {
    pt_canvas canvas;
    cairo_t *pen;
} raster;

static cairo_t *pen_in(pt_canvas *canvas, uint32_t color) {
    cairo_t *pen = ((raster *)canvas)->pen;
    cairo.set_source_rgba(pen, (color >> 16 & 0xff) / 255.0, (color >> 8 & 0xff) / 255.0,
                          (color & 0xff) / 255.0, (color >> 24) / 255.0);
    return pen;
}

static void raster_clear(pt_canvas *canvas, uint32_t color) {
    cairo_t *pen = pen_in(canvas, color);
    cairo.set_operator(pen, CAIRO_OPERATOR_SOURCE);
    cairo.paint(pen);
    cairo.set_operator(pen, CAIRO_OPERATOR_OVER);
}

static void raster_point(pt_canvas *canvas, double x, double y, bool joined) {
    (joined ? cairo.line_to : cairo.move_to)(((raster *)canvas)->pen, x, y);
}

static void raster_stroke(pt_canvas *canvas, uint32_t color, double width) {
    cairo_t *pen = pen_in(canvas, color);
    cairo.set_line_width(pen, width);
    cairo.stroke(pen);
}

static void raster_fill(pt_canvas *canvas, uint32_t color) {
    cairo.fill(pen_in(canvas, color));
}

/* Filled as outlines, so that the desktop's subpixel settings leave no colour fringes. */
static void raster_label(pt_canvas *canvas, const pt_label *label) {
    cairo_t *pen = pen_in(canvas, label->color);
    cairo_text_extents_t extents;
    cairo.save(pen);
    cairo.translate(pen, label->x, label->y);
    if (label->upward)
        cairo.rotate(pen, -G_PI / 2);
    cairo.set_font_size(pen, label->size);
    cairo.text_extents(pen, label->text, &extents);
    cairo.move_to(pen, -extents.x_advance * label->anchor / 2, 0);
    cairo.text_path(pen, label->text);
    cairo.fill(pen);
    cairo.restore(pen);
}

static bool check(cairo_status_t status, pt_error **error) {
    return status == CAIRO_STATUS_SUCCESS ||
           pt_fail(error, status == CAIRO_STATUS_NO_MEMORY ? PT_ERROR_MEMORY : PT_ERROR_UNSUPPORTED,
                   "cannot draw the plot: %s", cairo.status_to_string(status));
}

static bool draw(const pt_plot *plot, cairo_surface_t *surface, const pt_plot_view *view,
                 double scale, pt_error **error) {
    raster r = {
        .canvas = {view->full_width / scale, view->full_height / scale, fmax(1 / scale, 0.5),
                   raster_clear, raster_point, raster_stroke, raster_fill, raster_label},
        .pen = cairo.create(surface),
    };
    cairo.translate(r.pen, -(double)view->left, -(double)view->top);
    cairo.scale(r.pen, scale, scale);
    cairo.set_line_cap(r.pen, CAIRO_LINE_CAP_ROUND);
    cairo.set_line_join(r.pen, CAIRO_LINE_JOIN_ROUND);
    cairo.select_font_face(r.pen, "sans-serif", CAIRO_FONT_SLANT_NORMAL, CAIRO_FONT_WEIGHT_NORMAL);
    pt_chart_draw(plot, &r.canvas, view->overlay);
    bool drawn = check(cairo.status(r.pen), error);
    cairo.destroy(r.pen);
    return drawn;
}

bool pt_plot_draw(const pt_plot *plot, const pt_plot_view *view, uint32_t *pixels,
                  pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    if (!need_cairo(error))
        return false;
    cairo_surface_t *surface = cairo.image_surface_create_for_data(
        (unsigned char *)pixels, CAIRO_FORMAT_ARGB32, (int)view->width, (int)view->height,
        (int)view->width * 4);
    double scale = fmin(view->full_width / LEAST_WIDTH, view->full_height / LEAST_HEIGHT);
    /* Much smaller letters are past what FreeType can scale. */
    bool drawn = draw(plot, surface, view, fmax(scale, 0.1), error);
    cairo.surface_destroy(surface);
    return drawn;
}

static cairo_status_t collect(void *user, const unsigned char *data, unsigned size) {
    pt_plot_file *file = user;
    pt_plot_file_append(file, data, size);
    return file->error ? CAIRO_STATUS_WRITE_ERROR : CAIRO_STATUS_SUCCESS;
}

void pt_plot_png(const pt_plot *plot, pt_plot_file *file) {
    if (!need_cairo(&file->error))
        return;
    pt_plot_view view = {.size = sizeof view,
                         .full_width = (uint32_t)(PT_PAGE_WIDTH * PNG_SCALE),
                         .full_height = (uint32_t)(PT_PAGE_HEIGHT * PNG_SCALE)};
    cairo_surface_t *surface =
        cairo.image_surface_create(CAIRO_FORMAT_RGB24, (int)view.full_width, (int)view.full_height);
    if (draw(plot, surface, &view, PNG_SCALE, &file->error))
        check(cairo.surface_write_to_png_stream(surface, collect, file), &file->error);
    cairo.surface_destroy(surface);
}
