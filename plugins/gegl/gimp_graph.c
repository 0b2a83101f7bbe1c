#include "gegl/gimp_graph.h"

#include "gegl/names.h"

#include <string.h>

/* Each key that is typed into a name may fail, so a message waits for a pause. */
#define PAUSE_MS 900

#define LAYER_SOURCE "gimp:buffer-source-validate"

static bool is(GeglNode *node, const char *operation) {
    return node && g_strcmp0(gegl_node_get_operation(node), operation) == 0;
}

bool pt_gimp_is_host(void) {
    return g_type_from_name("GimpOperationBufferSourceValidate");
}

/* A dialog sets every property before its node is in a graph, and a script only afterwards. */
bool pt_gimp_is_opening_dialog(GeglOperation *operation) {
    return pt_gimp_is_host() && operation->node && !gegl_node_get_parent(operation->node);
}

static GeglNode *producer_of(GeglNode *node) {
    GeglOperation *operation = gegl_node_get_gegl_operation(node);
    return operation ? gegl_operation_get_source_node(operation, "input") : NULL;
}

static GeglNode *source_within(GeglNode *graph, int depth) {
    g_autoptr(GSList) children = graph && depth ? gegl_node_get_children(graph) : NULL;
    GeglNode *found = is(graph, LAYER_SOURCE) ? graph : NULL;
    for (GSList *child = children; child && !found; child = child->next)
        found = source_within(child->data, depth - 1);
    return found;
}

/* The operation lies in its filter, which lies in a stack of them, in the layer's graph. */
static GeglNode *graph_of_layer(GeglOperation *operation) {
    GeglNode *node = operation->node;
    for (int level = 0; node && level < 3; level++)
        node = gegl_node_get_parent(node);
    return node;
}

/* A pass-through group feeds its filters from its layers, and leaves its source unconnected. */
GeglOperation *pt_gimp_layer_source(GeglOperation *operation) {
    GeglNode *node = gegl_operation_get_source_node(operation, "input");
    while (node && !is(node, LAYER_SOURCE))
        node = producer_of(node);
    node = node ? node : source_within(graph_of_layer(operation), 2);
    return node ? gegl_node_get_gegl_operation(node) : NULL;
}

GeglBuffer *pt_gimp_layer_buffer(GeglOperation *source) {
    GeglBuffer *buffer = NULL;
    g_object_get(source, "buffer", &buffer, NULL);
    return buffer;
}

/* A group's source lies one level down, beside the graph of its layers. */
GeglNode *pt_gimp_group_graph(GeglOperation *operation, GeglOperation *source) {
    GeglNode *parent = gegl_node_get_parent(source->node), *own = graph_of_layer(operation);
    if (!parent || !own || gegl_node_get_parent(parent) != own)
        return NULL;
    g_autoptr(GSList) siblings = gegl_node_get_children(parent);
    for (GSList *sibling = siblings; sibling; sibling = sibling->next) {
        g_autoptr(GSList) children = gegl_node_get_children(sibling->data);
        if (children)
            return sibling->data;
    }
    return NULL;
}

static bool only_places(GeglNode *node) {
    return is(node, "gegl:nop") || is(node, "gegl:crop") || is(node, "gegl:translate");
}

/* A layer mode, such as gimp:replace. Its `aux2` is the selection. */
static bool blends(GeglNode *node) {
    const char *name = node ? gegl_node_get_operation(node) : NULL;
    return name && g_str_has_prefix(name, "gimp:") && gegl_node_has_pad(node, "aux2");
}

GeglNode *pt_gimp_filter_below(GeglOperation *operation) {
    GeglNode *node = gegl_operation_get_source_node(operation, "input");
    while (only_places(node))
        node = producer_of(node);
    return is(node, LAYER_SOURCE) ? NULL : node;
}

/* A filter above another gets linear floats, whatever the layer holds. */
const Babl *pt_gimp_layer_format(GeglOperation *operation) {
    GeglOperation *source = pt_gimp_layer_source(operation);
    g_autoptr(GeglBuffer) buffer = source ? pt_gimp_layer_buffer(source) : NULL;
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

/* The result is cropped, moved to its place on the layer, and blended in. */
static GeglNode *find_blender(GeglOperation *operation, pt_gimp_target *target) {
    GeglNode *node = first_consumer(operation->node);
    while (only_places(node)) {
        if (is(node, "gegl:translate"))
            add_translation(node, 1, &target->layer_x, &target->layer_y);
        node = first_consumer(node);
    }
    return blends(node) ? node : NULL;
}

/* The selection is moved from the image to the layer. */
pt_gimp_target pt_gimp_find_target(GeglOperation *operation) {
    GeglBuffer *given = g_object_get_data(G_OBJECT(operation->node), PT_SELECTION_DATA);
    if (given)
        return (pt_gimp_target){.selection = g_object_ref(given)};
    pt_gimp_target target = {0};
    GeglNode *node = find_blender(operation, &target);
    if (!node)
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

void pt_gimp_fit_filter(GeglOperation *operation, const GeglRectangle *layer) {
    GeglNode *filter = gegl_node_get_parent(operation->node);
    g_autoptr(GSList) nodes = filter ? gegl_node_get_children(filter) : NULL;
    for (GSList *each = nodes; each; each = each->next) {
        if (is(each->data, "gegl:crop"))
            gegl_node_set(each->data, "x", (double)layer->x, "y", (double)layer->y, "width",
                          (double)layer->width, "height", (double)layer->height, NULL);
        else if (is(each->data, "gimp:compose-crop"))
            gegl_node_set(each->data, "x", layer->x, "y", layer->y, "width", layer->width, "height",
                          layer->height, NULL);
    }
}

void pt_gimp_bypass_clear(pt_gimp_bypass *bypass) {
    g_clear_object(&bypass->blender);
    g_clear_object(&bypass->selection);
}

/* The successor of gegl_node_connect_to is not in Debian 12's GEGL. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void connect_selection(GeglNode *selection, GeglNode *blender) {
    gegl_node_connect_to(selection, "output", blender, "aux2");
}
#pragma GCC diagnostic pop

void pt_gimp_bypass_selection(GeglOperation *operation, bool is_on, pt_gimp_bypass *bypass) {
    if (!is_on) {
        pt_gimp_bypass cut = *bypass;
        *bypass = (pt_gimp_bypass){0};
        if (cut.blender)
            connect_selection(cut.selection, cut.blender);
        pt_gimp_bypass_clear(&cut);
        return;
    }
    GeglNode *blender = find_blender(operation, &(pt_gimp_target){0});
    GeglNode *selection = blender ? gegl_node_get_producer(blender, "aux2", NULL) : NULL;
    if (!selection)
        return;
    g_set_object(&bypass->blender, blender);
    g_set_object(&bypass->selection, selection);
    gegl_node_disconnect(blender, "aux2");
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
    if (!pt_gimp_is_host())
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
