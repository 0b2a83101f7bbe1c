/* What a chart is drawn on. Units are a page's points, with y down; colours are 0xAARRGGBB. */
#ifndef PT_PLOT_CANVAS_H
#define PT_PLOT_CANVAS_H

#include <pixtally/plot.h>

/* The size of a plot in a file. */
#define PT_PAGE_WIDTH 800
#define PT_PAGE_HEIGHT 450

typedef enum pt_anchor { PT_ANCHOR_START, PT_ANCHOR_MIDDLE, PT_ANCHOR_END } pt_anchor;

typedef struct pt_label {
    const char *text;
    double x, y; /* on the baseline */
    double size;
    uint32_t color;
    pt_anchor anchor;
    bool upward;
} pt_label;

typedef struct pt_canvas pt_canvas;
struct pt_canvas {
    double width, height;
    double pixel; /* the finest detail worth drawing */
    void (*clear)(pt_canvas *canvas, uint32_t color);
    /* Extends the path, or starts another piece of it. */
    void (*point)(pt_canvas *canvas, double x, double y, bool joined);
    /* Draws the path with round ends, and empties it. */
    void (*stroke)(pt_canvas *canvas, uint32_t color, double width);
    /* Paints what the path encloses, and empties it. */
    void (*fill)(pt_canvas *canvas, uint32_t color);
    void (*label)(pt_canvas *canvas, const pt_label *label);
};

void pt_chart_draw(const pt_plot *plot, pt_canvas *canvas, bool overlay);

/* A file in the making. Its first error sticks. */
typedef struct pt_plot_file {
    char *data;
    size_t size;
    pt_error *error;
} pt_plot_file;

void pt_plot_file_append(pt_plot_file *file, const void *data, size_t size);

void pt_plot_png(const pt_plot *plot, pt_plot_file *file);
void pt_plot_svg(const pt_plot *plot, pt_plot_file *file);

#endif
