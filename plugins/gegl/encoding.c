#include "gegl/encoding.h"

#include "gegl/gimp_graph.h"
#include "gegl/layer.h"
#include "gegl/names.h"

const Babl *pt_encoding_at(GeglOperation *operation, const char *pad) {
    const Babl *format = gegl_operation_get_source_format(operation, pad);
    return format ? format : babl_format("RGBA float");
}

/* Whether the node's output format is meant, and not just what it computes in. */
static bool chooses_format(GeglNode *node) {
    static const char *const prefixes[] = {PT_OPERATION_PREFIX, "gegl:convert-", "gegl:cast-"};
    const char *name = gegl_node_get_operation(node);
    for (size_t i = 0; name && i < G_N_ELEMENTS(prefixes); i++)
        if (g_str_has_prefix(name, prefixes[i]))
            return true;
    return false;
}

static const Babl *format_at_origin(GeglOperation *operation) {
    const Babl *format = NULL;
    GeglNode *node;
    while ((node = gegl_operation_get_source_node(operation, "input")) &&
           (operation = gegl_node_get_gegl_operation(node))) {
        format = gegl_operation_get_format(operation, "output");
        if (chooses_format(node))
            break;
    }
    return format;
}

static bool is_gray(const Babl *format) {
    return babl_get_model_flags(format) & BABL_MODEL_FLAG_GRAY;
}

const Babl *pt_encoding_stored(GeglOperation *operation) {
    const Babl *arriving = pt_encoding_at(operation, "input");
    const Babl *layer = pt_gimp_layer_format(operation);
    const Babl *stored = layer ? layer : format_at_origin(operation);
    if (!stored || stored == arriving)
        return arriving;
    /* The operations between may have added transparency, or outside GIMP colour. */
    pt_format format = pt_layer_describe(&(GeglRectangle){0, 0, 1, 1}, stored, PT_TYPES_ALL).format;
    uint32_t colors = is_gray(stored) && (layer || is_gray(arriving)) ? 1 : 3;
    format = pt_format_make(1, 1, colors + !!babl_format_has_alpha(arriving), format.type);
    return pt_babl_like(stored, &format);
}
