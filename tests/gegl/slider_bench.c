/* Times a change of CLAHE's clip limit on a 24 MP layer, beside a change to gegl:stretch-contrast.
 * Prints each operation's name and median time in ms. */
#include <gegl.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 7

static const GeglRectangle layer_box = {0, 0, 6000, 4000};

static GeglBuffer *make_layer(const char *photo, const Babl *format) {
    GeglNode *graph = gegl_node_new();
    GeglNode *load = gegl_node_new_child(graph, "operation", "gegl:load", "path", photo, NULL);
    GeglRectangle box = gegl_node_get_bounding_box(load);
    GeglBuffer *layer = NULL;
    if (!gegl_rectangle_is_empty(&box) && g_file_test(photo, G_FILE_TEST_IS_REGULAR)) {
        GeglBuffer *pattern = gegl_buffer_new(&box, format);
        gegl_node_blit_buffer(load, pattern, &box, 0, GEGL_ABYSS_NONE);
        layer = gegl_buffer_new(&layer_box, format);
        gegl_buffer_set_pattern(layer, &layer_box, pattern, 0, 0);
        g_object_unref(pattern);
    }
    g_object_unref(graph);
    return layer;
}

/* Until the whole result is at hand in the layer's format, as for a preview. */
static double render_ms(GeglNode *filter, const Babl *format, void *pixels) {
    gint64 start = g_get_monotonic_time();
    gegl_node_blit(filter, 1, &layer_box, format, pixels, GEGL_AUTO_ROWSTRIDE, GEGL_BLIT_DEFAULT);
    return (double)(g_get_monotonic_time() - start) / 1000;
}

static int by_value(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Round 0 is the warm-up. */
static double median(double times[ROUNDS + 1]) {
    qsort(times + 1, ROUNDS, sizeof *times, by_value);
    return times[1 + ROUNDS / 2];
}

int main(int count, char **words) {
    gegl_init(NULL, NULL);
    /* GIMP's cache is half the memory; with GEGL's own default this would time the swap file. */
    g_object_set(gegl_config(), "tile-cache-size", (guint64)4 << 30, NULL);
    const char *encoding = count > 2 ? words[2] : "R'G'B' u8";
    GeglBuffer *layer = count > 1 && babl_format_exists(encoding)
                            ? make_layer(words[1], babl_format(encoding))
                            : NULL;
    if (!layer || !gegl_has_operation("pixtally:clahe")) {
        fputs("Usage: slider-bench PHOTO [BABL-FORMAT], with the module in GEGL_PATH\n", stderr);
        return 2;
    }
    const Babl *format = babl_format(encoding);
    GeglNode *graph = gegl_node_new();
    GeglNode *source =
        gegl_node_new_child(graph, "operation", "gegl:buffer-source", "buffer", layer, NULL);
    GeglNode *ours = gegl_node_new_child(graph, "operation", "pixtally:clahe", NULL);
    GeglNode *peer = gegl_node_new_child(graph, "operation", "gegl:stretch-contrast", NULL);
    gegl_node_link(source, ours);
    gegl_node_link(source, peer);

    void *pixels = g_malloc_n((gsize)layer_box.width * layer_box.height,
                              babl_format_get_bytes_per_pixel(format));
    double our_times[ROUNDS + 1];
    double peer_times[ROUNDS + 1];
    for (int round = 0; round <= ROUNDS; round++) {
        gegl_node_set(ours, "clip-limit", 1.5 + round / 4.0, NULL);
        our_times[round] = render_ms(ours, format, pixels);
        gegl_node_set(peer, "keep-colors", round % 2, NULL);
        peer_times[round] = render_ms(peer, format, pixels);
    }
    printf("pixtally:clahe %.0f\ngegl:stretch-contrast %.0f\n", median(our_times),
           median(peer_times));
    g_free(pixels);
    g_object_unref(graph);
    g_object_unref(layer);
    gegl_exit();
    return 0;
}
