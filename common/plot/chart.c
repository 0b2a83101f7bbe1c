/* Lays a plot out and draws it. Text is measured by its length, so that every canvas agrees. */
#include "plot/axis.h"
#include "plot/canvas.h"
#include "plot/curves.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define TEXT_SIZE 12.0
#define LETTER_WIDTH (0.64 * TEXT_SIZE)
#define LINE_HEIGHT 18.0
#define GAP 8.0
#define SWATCH 18.0
#define LEGEND_ROWS 12
#define CROWDED_CURVES 3
#define LEGEND_LETTERS 28
#define TEXT_BYTES 512

typedef struct theme {
    uint32_t paper, ink, grid, range;
    uint32_t red, green, blue, alpha;
    uint32_t others[LEGEND_ROWS];
} theme;

static const theme on_paper = {
    0xffffffff,
    0xff222222,
    0xffe4e4e4,
    0xffc3c9d2,
    0xffd62f2f,
    0xff1e9440,
    0xff2563d9,
    0xffaaaaaa,
    {0xff0072b2, 0xffe08a00, 0xff009e73, 0xffd0342c, 0xff8e5bbf, 0xff8a5a3c, 0xffdd70b5, 0xff666666,
     0xffa3a814, 0xff2fb7d6, 0xff1b2a6b, 0xff7a1038},
};

static const theme on_picture = {
    0x80000000,
    0xffffffff,
    0x38ffffff,
    0x60ffffff,
    0xffff6b61,
    0xff5fe87d,
    0xff6bb1ff,
    0xffaaaaaa,
    {0xff6bc5ff, 0xffffb83d, 0xff4fe3b5, 0xffff7a70, 0xffc9a0ff, 0xffd9a989, 0xffffa3dc, 0xffcccccc,
     0xffe3e85a, 0xff86efff, 0xff9aa8ff, 0xffff8fb1},
};

typedef struct chart {
    const pt_plot *plot;
    pt_canvas *canvas;
    const theme *theme;
    pt_axis x, y;
    bool downward; /* x runs from top to bottom, as an image's rows do */
    double left, top, right, bottom;
    char legend[LEGEND_ROWS + 1][TEXT_BYTES];
    uint32_t legend_colors[LEGEND_ROWS + 1];
    size_t legend_rows;
    double legend_width;
} chart;

static double text_width(const char *text) {
    double letters = 0;
    for (; *text; text = g_utf8_next_char(text))
        letters += g_unichar_iswide(g_utf8_get_char(text)) ? 1.7 : 1;
    return letters * LETTER_WIDTH;
}

/* Keeps the end, which is where file names differ. */
static void shorten(const char *text, glong letters, char shown[TEXT_BYTES]) {
    glong excess = g_utf8_strlen(text, -1) - letters;
    g_snprintf(shown, TEXT_BYTES, "%s%s", excess > 0 ? "…" : "",
               excess > 0 ? g_utf8_offset_to_pointer(text, excess + 1) : text);
}

/* Too many curves are drawn as their range and mean, under the first few. */
static bool is_crowded(const chart *c) {
    return c->plot->curves > PT_MAX_CURVES;
}

static size_t named_curves(const chart *c) {
    return is_crowded(c) ? CROWDED_CURVES : LEGEND_ROWS;
}

/* Tells the same channel of several series apart: as it is, lighter, darker, and so on. */
static uint32_t shade(uint32_t color, size_t series) {
    static const double amounts[] = {0, 0.55, -0.55, 0.28, -0.28};
    double amount = amounts[series % G_N_ELEMENTS(amounts)];
    uint32_t shaded = color & 0xff000000;
    for (int shift = 0; shift < 24; shift += 8) {
        double level = color >> shift & 0xff;
        shaded |= (uint32_t)(level + amount * (amount > 0 ? 255 - level : level)) << shift;
    }
    return shaded;
}

static uint32_t curve_color(const chart *c, size_t index, uint32_t column, size_t curve) {
    const char *const names[] = {"gray", "red", "green", "blue", "alpha"};
    const theme *t = c->theme;
    const uint32_t colors[] = {t->ink, t->red, t->green, t->blue, t->alpha};
    const pt_series *series = &c->plot->series[index];
    bool by_channel = c->plot->count == 1 || series->columns > 3;
    for (size_t i = 0; by_channel && i < G_N_ELEMENTS(names); i++)
        if (strcmp(series->names[column], names[i]) == 0)
            return shade(colors[i], index);
    return t->others[curve % LEGEND_ROWS];
}

static const char *x_name(const pt_plot *plot) {
    return plot->count ? plot->series[0].names[0] : "";
}

static void fit_axes(chart *c, bool overlay) {
    c->x = c->plot->x;
    c->y = c->plot->y;
    size_t rows = 1;
    for (size_t s = 0; s < c->plot->count; s++)
        rows = MAX(rows, c->plot->series[s].rows);
    /* Over a picture, each point lies at the centre of its column of pixels. */
    double half_step = rows > 1 ? 0.5 / (double)(rows - 1) : 0;
    double margin = overlay ? half_step : 0.01;
    pt_axis_widen(&c->x, margin, margin);
    if (c->y.low > 0 && c->y.low < c->y.high / 3)
        c->y.low = 0;
    pt_axis_widen(&c->y, overlay ? 0.09 : 0.02, overlay ? 0.12 : 0.04);
}

static void name_curve(const chart *c, const pt_series *series, uint32_t column, char *text) {
    char label[TEXT_BYTES];
    char name[TEXT_BYTES];
    bool by_label = c->plot->count > 1 && *series->label;
    bool by_name = !by_label || series->columns > 2;
    shorten(by_name ? series->names[column] : "", LEGEND_LETTERS / 2, name);
    shorten(by_label ? series->label : "", LEGEND_LETTERS - g_utf8_strlen(name, -1), label);
    g_snprintf(text, TEXT_BYTES, "%s%s%s", label, by_label && by_name ? ": " : "", name);
}

static char *add_legend_row(chart *c, uint32_t color) {
    c->legend_colors[c->legend_rows] = color;
    return c->legend[c->legend_rows++];
}

static void compose_legend(chart *c) {
    size_t curves = c->plot->curves, named = 0;
    for (size_t s = 0; s < c->plot->count; s++) {
        const pt_series *series = &c->plot->series[s];
        for (uint32_t column = 1; column < series->columns && named < named_curves(c); column++)
            name_curve(c, series, column, add_legend_row(c, curve_color(c, s, column, named++)));
    }
    if (is_crowded(c)) {
        g_snprintf(add_legend_row(c, c->theme->ink), TEXT_BYTES, "mean of all %zu", curves);
        g_snprintf(add_legend_row(c, c->theme->range), TEXT_BYTES, "range of all %zu", curves);
    } else if (curves > named) {
        g_snprintf(add_legend_row(c, 0), TEXT_BYTES, "and %zu more", curves - named);
    }
    for (size_t i = 0; i < c->legend_rows; i++)
        c->legend_width = fmax(c->legend_width, SWATCH + GAP + text_width(c->legend[i]));
}

static void write_text(const chart *c, const char *text, double x, double y, pt_anchor anchor) {
    c->canvas->label(c->canvas, &(pt_label){text, x, y, TEXT_SIZE, c->theme->ink, anchor, false});
}

static void add_line(const chart *c, double x0, double y0, double x1, double y1) {
    c->canvas->point(c->canvas, x0, y0, false);
    c->canvas->point(c->canvas, x1, y1, true);
}

static double page_x(const chart *c, double position) {
    return c->left + position * (c->right - c->left);
}

static double page_y(const chart *c, double position) {
    return c->top + (c->downward ? position : 1 - position) * (c->bottom - c->top);
}

static void draw_legend(const chart *c, double x, double y) {
    for (size_t i = 0; i < c->legend_rows; i++) {
        double middle = y + (double)i * LINE_HEIGHT;
        if (c->legend_colors[i]) {
            add_line(c, x, middle, x + SWATCH, middle);
            c->canvas->stroke(c->canvas, c->legend_colors[i], 3);
        }
        write_text(c, c->legend[i], x + SWATCH + GAP, middle + TEXT_SIZE / 3, PT_ANCHOR_START);
    }
}

/* The points of a curve that fall within one pixel along x. Four of them draw the same as all. */
typedef struct cluster {
    double x, first, low, high, last;
    size_t points;
    bool joined; /* to the one before */
} cluster;

static void add_point(const chart *c, double x, double y, bool joined) {
    c->canvas->point(c->canvas, page_x(c, c->downward ? y : x), page_y(c, c->downward ? x : y),
                     joined);
}

static void add_cluster(const chart *c, const cluster *run) {
    if (run->points == 0)
        return;
    add_point(c, run->x, run->first, run->joined);
    if (run->low < run->high) {
        add_point(c, run->x, run->low, true);
        add_point(c, run->x, run->high, true);
        add_point(c, run->x, run->last, true);
    } else if (!run->joined) {
        /* A line of no length is a dot, so that a value between two gaps shows. */
        add_point(c, run->x, run->first, true);
    }
}

/* A value that is not finite leaves a gap. */
static void extend_curve(const chart *c, cluster *run, double x_value, double y_value) {
    if (!isfinite(x_value) || !isfinite(y_value)) {
        add_cluster(c, run);
        run->points = 0;
        return;
    }
    double pixel = c->canvas->pixel / (c->downward ? c->bottom - c->top : c->right - c->left);
    double x = pt_axis_position(&c->x, x_value), y = pt_axis_position(&c->y, y_value);
    if (run->points == 0 || x < run->x || x >= run->x + pixel) {
        add_cluster(c, run);
        *run = (cluster){x, y, y, y, y, 0, run->points > 0 && x >= run->x};
    }
    run->low = MIN(run->low, y);
    run->high = MAX(run->high, y);
    run->last = y;
    run->points++;
}

static void draw_curve(const chart *c, const pt_series *series, uint32_t column, uint32_t color) {
    cluster run = {0};
    for (size_t row = 0; series->values && row < series->rows; row++) {
        const double *values = &series->values[row * series->columns];
        extend_curve(c, &run, values[0], values[column]);
    }
    for (size_t i = 0, count = pt_bins_count(&series->bins); i < count; i++) {
        const pt_summary *x = pt_bins_at(&series->bins, i), *y = x + column;
        const double values[] = {y->first, y->low, y->high, y->last};
        for (size_t k = 0; x->count && k < G_N_ELEMENTS(values); k++)
            extend_curve(c, &run, x->low / 2 + x->high / 2, y->count ? values[k] : NAN);
    }
    add_cluster(c, &run);
    c->canvas->stroke(c->canvas, color, series->rows == 1 ? 7 : 1.3);
}

/* Along the greatest values, and back along the least. */
static void outline_range(const chart *c) {
    size_t count = pt_bins_count(&c->plot->all), points = 0;
    for (size_t i = 0; i < 2 * count; i++) {
        const pt_summary *x = pt_bins_at(&c->plot->all, i < count ? i : 2 * count - 1 - i);
        if (x[1].count)
            add_point(c, pt_axis_position(&c->x, x->mean),
                      pt_axis_position(&c->y, i < count ? x[1].high : x[1].low), points++ > 0);
    }
}

static void draw_mean(const chart *c) {
    cluster run = {0};
    for (size_t i = 0, count = pt_bins_count(&c->plot->all); i < count; i++) {
        const pt_summary *x = pt_bins_at(&c->plot->all, i);
        if (x->count)
            extend_curve(c, &run, x->low, x[1].count ? x[1].mean : NAN);
    }
    add_cluster(c, &run);
    c->canvas->stroke(c->canvas, c->theme->ink, 2);
}

static void draw_curves(const chart *c) {
    size_t curve = 0, drawn = is_crowded(c) ? CROWDED_CURVES : PT_MAX_CURVES;
    if (is_crowded(c)) {
        outline_range(c);
        c->canvas->fill(c->canvas, c->theme->range);
        /* A spike may be too thin to show when it is filled. */
        outline_range(c);
        c->canvas->stroke(c->canvas, c->theme->range, 1.3);
    }
    for (size_t s = 0; s < c->plot->count; s++) {
        const pt_series *series = &c->plot->series[s];
        for (uint32_t column = 1; column < series->columns && curve < drawn; column++) {
            uint32_t color = curve_color(c, s, column, curve++);
            /* Dense curves would hide each other. */
            if (c->plot->count > 1 || series->columns > 2)
                color = (color & 0xffffff) | 0xc8000000;
            draw_curve(c, series, column, color);
        }
    }
    if (is_crowded(c))
        draw_mean(c);
}

static double widest_tick(const pt_axis *axis) {
    double width = 0;
    for (int i = 0; i < axis->tick_count; i++)
        width = fmax(width, text_width(axis->ticks[i].text));
    return width;
}

static void divide_across(pt_axis *axis, double length) {
    pt_axis_divide(axis, (int)fmin(length / 55, PT_MAX_TICKS));
    double room = widest_tick(axis) + 2 * GAP;
    if (room * axis->tick_count > length)
        pt_axis_divide(axis, (int)(length / room));
}

static void draw_grid(const chart *c, const pt_axis *across, const pt_axis *down) {
    for (int i = 0; i < across->tick_count; i++) {
        double x = page_x(c, pt_axis_position(across, across->ticks[i].value));
        add_line(c, x, c->top, x, c->bottom);
    }
    for (int i = 0; i < down->tick_count; i++) {
        double y = page_y(c, pt_axis_position(down, down->ticks[i].value));
        add_line(c, c->left, y, c->right, y);
    }
    c->canvas->stroke(c->canvas, c->theme->grid, 1);
}

static void draw_title(const chart *c) {
    char title[TEXT_BYTES];
    char label[TEXT_BYTES];
    char both[2 * TEXT_BYTES];
    const pt_plot *plot = c->plot;
    glong letters = MIN((glong)((c->canvas->width - c->left) / (LETTER_WIDTH * 1.2)), 100);
    shorten(plot->title, letters, title);
    bool named = plot->count == 1 && !strstr(plot->title, plot->series[0].label);
    shorten(named ? plot->series[0].label : "", MAX(letters - g_utf8_strlen(title, -1) - 2, 12),
            label);
    g_snprintf(both, sizeof both, "%s%s%s", title, *title && *label ? ": " : "", label);
    c->canvas->label(c->canvas, &(pt_label){both, c->left, c->top - 14, TEXT_SIZE * 1.25,
                                            c->theme->ink, PT_ANCHOR_START, false});
}

static void draw_page(chart *c) {
    c->top = 40;
    c->bottom = c->canvas->height - 50;
    pt_axis_divide(&c->y, (int)fmin((c->bottom - c->top) / 40, PT_MAX_TICKS));
    c->left = LINE_HEIGHT + 3 * GAP + widest_tick(&c->y);
    c->right = fmax(c->canvas->width - c->legend_width - 3 * GAP, c->left + 50);
    divide_across(&c->x, c->right - c->left);

    draw_grid(c, &c->x, &c->y);
    add_line(c, c->left, c->top, c->left, c->bottom);
    add_line(c, c->left, c->bottom, c->right, c->bottom);
    c->canvas->stroke(c->canvas, c->theme->ink, 1);
    for (int i = 0; i < c->x.tick_count; i++)
        write_text(c, c->x.ticks[i].text, page_x(c, pt_axis_position(&c->x, c->x.ticks[i].value)),
                   c->bottom + LINE_HEIGHT, PT_ANCHOR_MIDDLE);
    for (int i = 0; i < c->y.tick_count; i++)
        write_text(c, c->y.ticks[i].text, c->left - GAP,
                   page_y(c, pt_axis_position(&c->y, c->y.ticks[i].value)) + TEXT_SIZE / 3,
                   PT_ANCHOR_END);
    write_text(c, x_name(c->plot), page_x(c, 0.5), c->bottom + 2.2 * LINE_HEIGHT, PT_ANCHOR_MIDDLE);
    c->canvas->label(c->canvas, &(pt_label){c->plot->y_label, LINE_HEIGHT + 4, page_y(c, 0.5),
                                            TEXT_SIZE, c->theme->ink, PT_ANCHOR_MIDDLE, true});
    draw_title(c);
    draw_curves(c);
    draw_legend(c, c->right + 2 * GAP, c->top + GAP);
}

/* The axes span the whole picture, so their labels go inside, where there is room for them. */
static void draw_overlay(chart *c) {
    c->right = c->canvas->width;
    c->bottom = c->canvas->height;
    c->downward = strcmp(x_name(c->plot), "y") == 0;
    pt_axis *across = c->downward ? &c->y : &c->x;
    pt_axis *down = c->downward ? &c->x : &c->y;
    divide_across(across, c->right);
    pt_axis_divide(down, (int)fmin(c->bottom / 45, PT_MAX_TICKS));

    draw_grid(c, across, down);
    draw_curves(c);
    for (int i = 0; i < across->tick_count; i++) {
        double x = page_x(c, pt_axis_position(across, across->ticks[i].value)) + 3;
        if (x + text_width(across->ticks[i].text) < c->right)
            write_text(c, across->ticks[i].text, x, c->bottom - 5, PT_ANCHOR_START);
    }
    for (int i = 0; i < down->tick_count; i++) {
        double y = page_y(c, pt_axis_position(down, down->ticks[i].value)) - 3;
        if (y > LINE_HEIGHT && y < c->bottom - LINE_HEIGHT)
            write_text(c, down->ticks[i].text, 4, y, PT_ANCHOR_START);
    }
    char title[TEXT_BYTES];
    shorten(c->plot->title, LEGEND_LETTERS, title);
    write_text(c, title, c->right - GAP, LINE_HEIGHT, PT_ANCHOR_END);
    draw_legend(c, c->right - c->legend_width - GAP, 1.8 * LINE_HEIGHT);
}

void pt_chart_draw(const pt_plot *plot, pt_canvas *canvas, bool overlay) {
    chart c = {.plot = plot, .canvas = canvas, .theme = overlay ? &on_picture : &on_paper};
    fit_axes(&c, overlay);
    compose_legend(&c);
    canvas->clear(canvas, c.theme->paper);
    if (overlay)
        draw_overlay(&c);
    else
        draw_page(&c);
}
