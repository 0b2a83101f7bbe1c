#include "gegl/guard.h"

#include "gegl/registration.h"

/* A script may edit many times before anything is drawn. More steps are taken as one. */
#define MOST_VERSIONS 8

/* Any other record is a list of rectangles: the layer, placed under its selection, and the boxes.
 */
#define LOST_RECORD "lost"

struct pt_guard {
    GeglOperation *operation;
    GeglOperation *source; /* of the layer's pixels */
    GeglNode *group;       /* draws them, if the layer is a group */
    gulong watch;
    GeglBuffer *known;    /* a copy of the layer as it was when the boxes were last right */
    GeglBuffer *filtered; /* that with the filters below, if any, until it has been searched */
    GPtrArray *versions; /* the buffers that the layer has had since, ending with its present one */
    GArray *boxes;       /* from the layer's corner */
    bool has_searched;   /* they include all that the filter finds in `known` */
    bool is_needed;      /* a search alone may no longer give them */
    bool has_followed;   /* an edit, itself; any record is then older */
    bool is_lost;
    bool is_reading; /* GIMP may call back while a group is drawn */
    char *record;    /* yet to be read */
    bool record_is_lost;
    bool has_selection;
    int place[2]; /* of the layer under that */
    pt_gimp_bypass bypass;
};

pt_guard *pt_guard_new(GeglOperation *operation) {
    pt_guard *guard = g_new0(pt_guard, 1);
    guard->operation = operation;
    guard->versions = g_ptr_array_new_with_free_func(g_object_unref);
    guard->boxes = pt_boxes_new();
    return guard;
}

void pt_guard_free(pt_guard *guard) {
    if (!guard)
        return;
    g_clear_signal_handler(&guard->watch, guard->source);
    g_clear_object(&guard->source);
    g_clear_object(&guard->group);
    g_clear_object(&guard->known);
    g_clear_object(&guard->filtered);
    pt_gimp_bypass_clear(&guard->bypass);
    g_ptr_array_unref(guard->versions);
    g_array_unref(guard->boxes);
    g_free(guard->record);
    g_free(guard);
}

/* GIMP gives a layer a new buffer for each crop, rotation or scaling, and paints in place. */
static void notice_buffer(pt_guard *guard) {
    GeglBuffer *buffer = pt_gimp_layer_buffer(guard->source);
    if (!buffer)
        return;
    if (guard->versions->len == MOST_VERSIONS)
        g_ptr_array_remove_index(guard->versions, MOST_VERSIONS - 1);
    g_ptr_array_add(guard->versions, buffer);
    if (!pt_guard_is_confined(guard))
        pt_gimp_fit_filter(guard->operation, gegl_buffer_get_extent(buffer));
}

static GeglBuffer *draw(GeglNode *node, GeglBuffer *like) {
    GeglBuffer *drawn = gegl_buffer_new(gegl_buffer_get_extent(like), gegl_buffer_get_format(like));
    gegl_node_blit_buffer(node, drawn, gegl_buffer_get_extent(drawn), 0, GEGL_ABYSS_NONE);
    return drawn;
}

/* Of the layer as it is now. */
static GeglBuffer *take_snapshot(const pt_guard *guard) {
    g_autoptr(GeglBuffer) buffer = pt_gimp_layer_buffer(guard->source);
    return guard->group ? draw(guard->group, buffer) : gegl_buffer_dup(buffer);
}

void pt_guard_watch(pt_guard *guard) {
    GeglOperation *source = guard->source ? NULL : pt_gimp_layer_source(guard->operation);
    g_autoptr(GeglBuffer) buffer = source ? pt_gimp_layer_buffer(source) : NULL;
    if (!buffer)
        return;
    guard->source = g_object_ref(source);
    g_set_object(&guard->group, pt_gimp_group_graph(guard->operation, source));
    guard->is_reading = true;
    guard->known = take_snapshot(guard);
    GeglNode *below = guard->group ? NULL : pt_gimp_filter_below(guard->operation);
    guard->filtered = below ? draw(below, guard->known) : NULL;
    guard->is_reading = false;
    g_ptr_array_add(guard->versions, g_steal_pointer(&buffer));
    guard->watch =
        g_signal_connect_swapped(source, "notify::buffer", G_CALLBACK(notice_buffer), guard);
}

bool pt_guard_is_confined(pt_guard *guard) {
    if (!guard->source || guard->bypass.blender)
        return guard->bypass.blender;
    pt_gimp_target target = pt_gimp_find_target(guard->operation);
    guard->has_selection = target.selection;
    guard->place[0] = target.selection ? target.selection_x - target.layer_x : 0;
    guard->place[1] = target.selection ? target.selection_y - target.layer_y : 0;
    g_clear_object(&target.selection);
    return guard->has_selection;
}

static void keep_boxes(pt_guard *guard, const GArray *found) {
    for (guint i = 0; i < found->len; i++)
        if (!pt_boxes_hold(guard->boxes, PT_BOX(found, i)))
            g_array_append_vals(guard->boxes, PT_BOX(found, i), 1);
}

/* False if it is of another layer, or of this one in another place. */
static bool read_record(pt_guard *guard, const char *record) {
    g_auto(GStrv) words = g_strsplit(record, " ", -1);
    g_autoptr(GArray) boxes = pt_boxes_new();
    guint count = g_strv_length(words);
    if (count % 4)
        return false;
    for (guint i = 0; i < count; i += 4) {
        gint64 n[4];
        for (guint k = 0; k < 4; k++)
            if (!g_ascii_string_to_signed(words[i + k], 10, -G_MAXINT / 4, G_MAXINT / 4, &n[k],
                                          NULL))
                return false;
        GeglRectangle box = {(int)n[0], (int)n[1], (int)n[2], (int)n[3]};
        if (i > 0)
            g_array_append_val(boxes, box);
        else if (!gegl_rectangle_equal(&box,
                                       &(GeglRectangle){guard->place[0], guard->place[1],
                                                        gegl_buffer_get_width(guard->known),
                                                        gegl_buffer_get_height(guard->known)}))
            return false;
    }
    keep_boxes(guard, boxes);
    guard->is_needed |= boxes->len > 0;
    return true;
}

char *pt_guard_record(const pt_guard *guard) {
    if (!guard->known)
        return g_strdup(guard->record ? guard->record : "");
    if (guard->is_lost)
        return g_strdup(LOST_RECORD);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d %d %d %d", guard->place[0], guard->place[1],
                    gegl_buffer_get_width(guard->known), gegl_buffer_get_height(guard->known));
    for (guint i = 0; guard->is_needed && i < guard->boxes->len; i++) {
        const GeglRectangle *box = PT_BOX(guard->boxes, i);
        g_string_append_printf(text, " %d %d %d %d", box->x, box->y, box->width, box->height);
    }
    return g_string_free(text, FALSE);
}

void pt_guard_set_record(pt_guard *guard, const char *record) {
    if (guard->has_followed)
        return;
    g_free(guard->record);
    guard->record = g_strdup(record ? record : "");
}

void pt_guard_settings_changed(pt_guard *guard) {
    if (guard->is_needed)
        return;
    g_array_set_size(guard->boxes, 0);
    guard->has_searched = false;
}

/* For a layer that was edited before it was drawn. */
static bool search_known(pt_guard *guard, pt_context *context, pt_chain *chain) {
    const pt_descriptor *descriptor = pt_filter_descriptor(pt_chain_filter(chain, 0));
    const GeglRectangle *box = gegl_buffer_get_extent(guard->known);
    pt_layer layer =
        pt_layer_describe(box, gegl_buffer_get_format(guard->known), descriptor->types);
    g_autoptr(GeglBuffer) result = gegl_buffer_new(box, layer.babl);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    pt_render render = {context, chain, layer, layer, .notes = notes, .history = &(pt_history){0}};
    render.input.buffer = guard->filtered ? guard->filtered : guard->known;
    render.output.buffer = result;
    if (!pt_render_run(&render, &(GeglRectangle){0}, NULL))
        return false;
    g_autoptr(GArray) found = pt_boxes_changed(&render.input, result);
    keep_boxes(guard, found);
    g_clear_object(&guard->filtered);
    return true;
}

/* GIMP leaves a filter's selection where it was, so the covers cannot move out of it. */
static bool follow_edit(pt_guard *guard, const pt_gray_image *before, const pt_gray_image *after,
                        pt_context *context, pt_chain *chain) {
    if (!guard->has_searched && !(context && chain && search_known(guard, context, chain)))
        return false;
    guard->has_searched = true;
    return !guard->boxes->len || pt_boxes_stayed(guard->boxes, before, after) ||
           (!guard->has_selection && pt_boxes_follow(guard->boxes, before, after));
}

/* A version that cannot be followed is passed over, as the next may undo it. */
static bool follow_versions(pt_guard *guard, pt_context *context, pt_chain *chain) {
    if (guard->group) {
        g_ptr_array_set_size(guard->versions, 0);
        g_ptr_array_add(guard->versions, take_snapshot(guard));
    }
    pt_gray_image before = pt_gray_image_read(guard->known);
    bool is_known = false;
    for (guint i = 0; i < guard->versions->len; i++) {
        g_autoptr(GeglBuffer) version = g_object_ref(guard->versions->pdata[i]);
        pt_gray_image after = pt_gray_image_read(version);
        bool is_same = pt_gray_images_equal(&before, &after);
        is_known = is_same || follow_edit(guard, &before, &after, context, chain);
        guard->has_followed |= !is_same;
        guard->is_needed |= !is_same && guard->boxes->len;
        g_free(is_known ? before.levels : after.levels);
        if (!is_known)
            continue;
        before = after;
        g_autoptr(GeglBuffer) copy = gegl_buffer_dup(version);
        g_set_object(&guard->known, copy);
    }
    g_free(before.levels);
    g_ptr_array_remove_range(guard->versions, 0, guard->versions->len - 1);
    return is_known;
}

bool pt_guard_update(pt_guard *guard, pt_context *context, pt_chain *chain) {
    if (!guard->source || guard->is_reading)
        return !guard->is_lost;
    pt_guard_is_confined(guard);
    if (guard->record)
        guard->record_is_lost = !read_record(guard, guard->record);
    g_clear_pointer(&guard->record, g_free);
    guard->is_reading = true;
    guard->is_lost = guard->record_is_lost || !follow_versions(guard, context, chain);
    guard->is_reading = false;
    return !guard->is_lost;
}

void pt_guard_block(pt_guard *guard) {
    pt_gimp_bypass_selection(guard->operation, guard->is_lost, &guard->bypass);
}

void pt_guard_complete(pt_guard *guard, const pt_render *render, const GeglRectangle *area) {
    if (!guard->known)
        return;
    GeglRectangle corner = *gegl_buffer_get_extent(guard->known);
    int x = render->target.layer_x - corner.x, y = render->target.layer_y - corner.y;
    pt_layer input = render->input;
    input.box = *area;
    g_autoptr(GArray) found = pt_boxes_changed(&input, render->output.buffer);
    for (guint i = 0; i < found->len; i++) {
        PT_BOX(found, i)->x += x;
        PT_BOX(found, i)->y += y;
    }
    GeglRectangle reach = {input.box.x + x, input.box.y + y, input.box.width, input.box.height};
    for (guint i = 0; i < guard->boxes->len; i++) {
        pt_layer open = render->output;
        if (!gegl_rectangle_intersect(&open.box, PT_BOX(guard->boxes, i), &reach) ||
            pt_boxes_hold(found, &open.box))
            continue;
        open.box.x -= x;
        open.box.y -= y;
        pt_render_blacken(&open);
        guard->is_needed = true;
        /* A note that nothing is hidden would no longer be true. */
        g_ptr_array_set_size(render->notes, 0);
    }
    keep_boxes(guard, found);
    guard->has_searched = true;
    g_clear_object(&guard->filtered);
}
