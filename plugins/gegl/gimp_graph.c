#include "gegl/gimp_graph.h"

#include "gegl/names.h"

#include <string.h>

/* Each key that is typed into a name may fail, so a message waits for a pause. */
#define PAUSE_MS 900

static bool is(GeglNode *node, const char *operation) {
    return node && g_strcmp0(gegl_node_get_operation(node), operation) == 0;
}

/* A filter above another gets linear floats, whatever the layer holds. */
const Babl *pt_gimp_layer_format(GeglOperation *operation) {
    GeglNode *node = gegl_operation_get_source_node(operation, "input");
    while (node && !is(node, "gimp:buffer-source-validate")) {
        GeglOperation *below = gegl_node_get_gegl_operation(node);
        node = below ? gegl_operation_get_source_node(below, "input") : NULL;
    }
    if (!node)
        return NULL;
    g_autoptr(GeglBuffer) buffer = NULL;
    gegl_node_get(node, "buffer", &buffer, NULL);
    return buffer ? gegl_buffer_get_format(buffer) : NULL;
}

static GeglNode *first_consumer(GeglNode *node) {
    g_autofree GeglNode **nodes = NULL;
    return gegl_node_get_consumers(node, "output", &nodes, NULL) > 0 ? nodes[0] : NULL;
}

static void add_translation(GeglNode *node, int sign, int *x, int *y) {
    double across, down;
    gegl_node_get(node, "x", &across, "y", &down, NULL);
    *x += sign * (int)across;
    *y += sign * (int)down;
}

/* The result is cropped, moved to its place on the layer, and blended in by a layer mode, such as
 * gimp:replace. That node's `aux2` is the selection, moved from the image to the layer. */
pt_gimp_target pt_gimp_find_target(GeglOperation *operation) {
    GeglBuffer *given = g_object_get_data(G_OBJECT(operation->node), PT_SELECTION_DATA);
    if (given)
        return (pt_gimp_target){.selection = g_object_ref(given)};
    pt_gimp_target target = {0};
    GeglNode *node = first_consumer(operation->node);
    while (is(node, "gegl:nop") || is(node, "gegl:crop") || is(node, "gegl:translate")) {
        if (is(node, "gegl:translate"))
            add_translation(node, 1, &target.layer_x, &target.layer_y);
        node = first_consumer(node);
    }
    const char *mode = node ? gegl_node_get_operation(node) : NULL;
    if (!mode || !g_str_has_prefix(mode, "gimp:") || !gegl_node_has_pad(node, "aux2"))
        return (pt_gimp_target){0};

    target.selection_x = target.layer_x;
    target.selection_y = target.layer_y;
    node = gegl_node_get_producer(node, "aux2", NULL);
    for (; is(node, "gegl:translate"); node = gegl_node_get_producer(node, "input", NULL))
        add_translation(node, -1, &target.selection_x, &target.selection_y);
    if (is(node, "gegl:buffer-source"))
        gegl_node_get(node, "buffer", &target.selection, NULL);
    return target;
}

static struct {
    GMutex lock;
    const void *sender;
    char *message;
    guint timer;
} waiting;

/* GIMP shows the messages of this one foreign log domain. */
static void show(const char *message) {
    g_log("GEGL", G_LOG_LEVEL_MESSAGE, "%s", message);
}

static gboolean show_waiting(G_GNUC_UNUSED gpointer user) {
    g_mutex_lock(&waiting.lock);
    g_autofree char *message = g_steal_pointer(&waiting.message);
    waiting.timer = 0;
    g_mutex_unlock(&waiting.lock);
    if (message)
        show(message);
    return G_SOURCE_REMOVE;
}

bool pt_gimp_tell(const void *sender, const char *message) {
    if (!g_type_from_name("GimpOperationBufferSourceValidate"))
        return false;
    /* Without a window nobody types, and a script may end at once. */
    if (!g_type_from_name("GimpDisplayShell")) {
        show(message);
        return true;
    }
    g_mutex_lock(&waiting.lock);
    char *earlier = waiting.message;
    waiting.message = earlier && !strstr(earlier, message) ? g_strjoin("\n", earlier, message, NULL)
                                                           : g_strdup(earlier ? earlier : message);
    g_free(earlier);
    waiting.sender = sender;
    if (!waiting.timer)
        waiting.timer = g_timeout_add(PAUSE_MS, show_waiting, NULL);
    g_mutex_unlock(&waiting.lock);
    return true;
}

bool pt_gimp_retract(const void *sender) {
    g_mutex_lock(&waiting.lock);
    bool retracts = waiting.timer && waiting.sender == sender;
    if (retracts) {
        g_clear_handle_id(&waiting.timer, g_source_remove);
        g_clear_pointer(&waiting.message, g_free);
    }
    g_mutex_unlock(&waiting.lock);
    return retracts;
}
