#include "jobs/compare/miniature.h"

#include "base/sizes.h"
#include "jobs/compare/pictures.h"

enum { OVERVIEW_SIDE = 512, THUMBNAIL_SIDE = 96 };

/* Starts zeroed. */
typedef struct compare_cell {
    float sums[3], pixels;
    uint8_t lightest, darkness; /* the highest red, and 255 less the lowest */
    bool differs;
} compare_cell;

bool compare_miniature_begin(compare_miniature *miniature, const pt_format *whole,
                             pt_error **error) {
    uint64_t shrink = pt_divide_up(pt_max(whole->width, whole->height), OVERVIEW_SIDE);
    *miniature = (compare_miniature){whole->width, shrink, pt_divide_up(whole->width, shrink),
                                     pt_divide_up(whole->height, shrink), NULL};
    miniature->cells =
        pt_alloc_zeroed(miniature->columns * miniature->rows, sizeof(compare_cell), error);
    return miniature->cells != NULL;
}

static void merge(compare_cell *cell, const compare_cell *part) {
    for (int c = 0; c < 3; c++)
        cell->sums[c] += part->sums[c];
    cell->pixels += part->pixels;
    cell->lightest = MAX(cell->lightest, part->lightest);
    cell->darkness = MAX(cell->darkness, part->darkness);
    cell->differs |= part->differs;
}

void compare_miniature_add(compare_miniature *miniature, uint64_t y, const uint8_t *rgb,
                           const uint8_t *marks) {
    compare_cell *cell = miniature->cells + y / miniature->shrink * miniature->columns;
    for (uint64_t x = 0; x < miniature->width; cell++) {
        compare_cell sum = *cell;
        for (uint64_t end = pt_min(x + miniature->shrink, miniature->width); x < end; x++, rgb += 3)
            merge(&sum, &(compare_cell){{rgb[0], rgb[1], rgb[2]},
                                        1,
                                        rgb[0],
                                        255 - rgb[0],
                                        marks[x] == COMPARE_MARK_DIFFERENT});
        *cell = sum;
    }
}

bool compare_write_overview(pt_context *context, const compare_miniature *miniature,
                            const char *path, pt_error **error) {
    pt_format format = pt_format_make(miniature->columns, miniature->rows, 4, PT_U8);
    uint8_t *rgba = pt_alloc_zeroed(format.width * format.height, 4, error);
    for (size_t i = 0; rgba && i < format.width * format.height; i++)
        rgba[4 * i] = rgba[4 * i + 3] = miniature->cells[i].differs ? 255 : 0;
    bool ok = rgba && compare_write_picture(context, &format, rgba, path, error);
    pt_free(rgba);
    return ok;
}

/* The mean would fade thin strokes, so it leans to whichever extreme lies further from it. */
static void paint_cell(const compare_cell *cell, uint8_t *rgb) {
    float lean =
        ((float)(cell->lightest + 255 - cell->darkness) - 2 * cell->sums[0] / cell->pixels) / 3;
    for (int c = 0; c < 3; c++)
        rgb[c] = cell->differs ? (c ? 0 : 255)
                               : (uint8_t)CLAMP(cell->sums[c] / cell->pixels + lean + 0.5F, 0, 255);
}

bool compare_write_thumbnail(pt_context *context, const compare_miniature *miniature,
                             const char *path, pt_error **error) {
    uint64_t columns = miniature->columns, rows = miniature->rows;
    uint64_t shrink = pt_divide_up(pt_max(columns, rows), THUMBNAIL_SIDE);
    pt_format format =
        pt_format_make(pt_divide_up(columns, shrink), pt_divide_up(rows, shrink), 3, PT_U8);
    uint8_t rgb[THUMBNAIL_SIDE * THUMBNAIL_SIDE][3];
    for (size_t i = 0; i < format.width * format.height; i++) {
        uint64_t left = i % format.width * shrink, top = i / format.width * shrink;
        compare_cell cell = {0};
        for (uint64_t y = top; y < pt_min(top + shrink, rows); y++)
            for (uint64_t x = left; x < pt_min(left + shrink, columns); x++)
                merge(&cell, &miniature->cells[y * columns + x]);
        paint_cell(&cell, rgb[i]);
    }
    return compare_write_picture(context, &format, *rgb, path, error);
}
