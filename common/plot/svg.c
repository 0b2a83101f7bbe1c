/* Plots as SVG. cairo's own SVG turns letters into outlines, which cannot be searched or edited. */
#include "plot/canvas.h"

#include <glib.h>
#include <string.h>

typedef struct svg {
    pt_canvas canvas;
    pt_plot_file *file;
    bool in_path;
} svg;

static void put(const svg *s, const char *text) {
    pt_plot_file_append(s->file, text, strlen(text));
}

static void put_number(const svg *s, const char *before, double value, const char *after) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    put(s, before);
    put(s, g_ascii_formatd(text, sizeof text, "%.5g", value));
    put(s, after);
}

static void put_paint(const svg *s, const char *attribute, uint32_t color) {
    char text[32];
    g_snprintf(text, sizeof text, " %s=\"#%06x\"", attribute, color & 0xffffff);
    put(s, text);
    if (color >> 24 != 0xff)
        put_number(s, " opacity=\"", (color >> 24) / 255.0, "\"");
}

static void put_escaped(const svg *s, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&", *text))
            put(s, *text == '<' ? "&lt;" : *text == '>' ? "&gt;" : "&amp;");
        else
            pt_plot_file_append(s->file, text, 1);
    }
}

static void svg_clear(pt_canvas *canvas, uint32_t color) {
    const svg *s = (svg *)canvas;
    put(s, "<rect width=\"100%\" height=\"100%\"");
    put_paint(s, "fill", color);
    put(s, "/>\n");
}

static void svg_point(pt_canvas *canvas, double x, double y, bool joined) {
    svg *s = (svg *)canvas;
    if (!s->in_path)
        put(s, "<path d=\"");
    s->in_path = true;
    put_number(s, joined ? "L" : "M", x, " ");
    put_number(s, "", y, "");
}

static void svg_stroke(pt_canvas *canvas, uint32_t color, double width) {
    svg *s = (svg *)canvas;
    if (!s->in_path)
        return;
    s->in_path = false;
    put_number(s, "\" fill=\"none\" stroke-width=\"", width, "\"");
    put_paint(s, "stroke", color);
    put(s, "/>\n");
}

static void svg_fill(pt_canvas *canvas, uint32_t color) {
    svg *s = (svg *)canvas;
    if (!s->in_path)
        return;
    s->in_path = false;
    put(s, "\"");
    put_paint(s, "fill", color);
    put(s, "/>\n");
}

static void svg_label(pt_canvas *canvas, const pt_label *label) {
    static const char *const anchors[] = {"start", "middle", "end"};
    const svg *s = (svg *)canvas;
    put_number(s, "<text transform=\"translate(", label->x, " ");
    put_number(s, "", label->y, label->upward ? ") rotate(-90)\"" : ")\"");
    put_number(s, " font-size=\"", label->size, "\" text-anchor=\"");
    put(s, anchors[label->anchor]);
    put(s, "\"");
    put_paint(s, "fill", label->color);
    put(s, ">");
    put_escaped(s, label->text);
    put(s, "</text>\n");
}

void pt_plot_svg(const pt_plot *plot, pt_plot_file *file) {
    svg s = {
        .canvas = {PT_PAGE_WIDTH, PT_PAGE_HEIGHT, 0.5, svg_clear, svg_point, svg_stroke, svg_fill,
                   svg_label},
        .file = file,
    };
    put(&s, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" font-family=\"DejaVu Sans, sans-serif\""
            " stroke-linecap=\"round\" stroke-linejoin=\"round\"");
    put_number(&s, " width=\"", PT_PAGE_WIDTH, "\"");
    put_number(&s, " height=\"", PT_PAGE_HEIGHT, "\"");
    put_number(&s, " viewBox=\"0 0 ", PT_PAGE_WIDTH, " ");
    put_number(&s, "", PT_PAGE_HEIGHT, "\">\n");
    pt_chart_draw(plot, &s.canvas, false);
    put(&s, "</svg>\n");
}
