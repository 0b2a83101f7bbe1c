#include "gegl/gimp2/job.h"

#include "gegl/names.h"

#include <gegl-plugin.h>
#include <libgimp/gimp.h>

static void keep_message(G_GNUC_UNUSED const char *domain, GLogLevelFlags level,
                         const char *message, gpointer user) {
    pt_job *job = user;
    char **kept = level & G_LOG_LEVEL_WARNING ? &job->failure : &job->note;
    g_free(*kept);
    *kept = g_strdup(message);
}

/* A copy, as a drawable's own tiles come through a pipe that belongs to the main thread. */
static GeglNode *add_source(const pt_job *job, gint32 drawable, const GeglRectangle *bounds) {
    GeglBuffer *remote = gimp_drawable_get_buffer(drawable);
    GeglBuffer *copy = gegl_buffer_new(bounds ? bounds : gegl_buffer_get_extent(remote),
                                       gegl_buffer_get_format(remote));
    gegl_buffer_copy(remote, gegl_buffer_get_extent(copy), GEGL_ABYSS_NONE, copy, NULL);
    GeglNode *source =
        gegl_node_new_child(job->graph, "operation", "gegl:buffer-source", "buffer", copy, NULL);
    /* Otherwise connecting it would leave the filter's old result in place. */
    gegl_node_get_bounding_box(source);
    g_object_unref(copy);
    g_object_unref(remote);
    return source;
}

static void pass_selection(const pt_job *job) {
    gint32 image = gimp_item_get_image(job->drawable);
    if (gimp_selection_is_empty(image))
        return;
    GeglRectangle in_image = job->bounds;
    gimp_drawable_offsets(job->drawable, &in_image.x, &in_image.y);
    in_image.x += job->bounds.x;
    in_image.y += job->bounds.y;
    g_autoptr(GeglBuffer) remote = gimp_drawable_get_buffer(gimp_image_get_selection(image));
    GeglBuffer *copy = gegl_buffer_new(&job->bounds, gegl_buffer_get_format(remote));
    gegl_buffer_copy(remote, &in_image, GEGL_ABYSS_NONE, copy, &job->bounds);
    g_object_set_data_full(G_OBJECT(job->filter), PT_SELECTION_DATA, copy, g_object_unref);
}

gboolean pt_takes_reference(GeglNode *filter) {
    return gegl_operation_get_key(gegl_node_get_operation(filter), PT_REFERENCE_KEY) != NULL;
}

gboolean pt_job_begin(pt_job *job, const char *operation, gint32 drawable) {
    *job = (pt_job){.drawable = drawable, .aux = -1};
    GeglRectangle *bounds = &job->bounds;
    if (!gimp_drawable_mask_intersect(drawable, &bounds->x, &bounds->y, &bounds->width,
                                      &bounds->height))
        return FALSE;
    job->log_handler = g_log_set_handler(PT_LOG_DOMAIN, G_LOG_LEVEL_WARNING | G_LOG_LEVEL_MESSAGE,
                                         keep_message, job);
    job->graph = gegl_node_new();
    job->filter = gegl_node_new_child(job->graph, "operation", operation, NULL);
    job->settings = G_OBJECT(gegl_node_get_gegl_operation(job->filter));
    gegl_node_link(add_source(job, drawable, bounds), job->filter);
    pass_selection(job);
    return TRUE;
}

void pt_job_set_aux(pt_job *job, gint32 aux) {
    GeglNode *old = gegl_node_get_producer(job->filter, "aux", NULL);
    if (old) {
        gegl_node_disconnect(job->filter, "aux");
        gegl_node_remove_child(job->graph, old);
    }
    job->aux = aux > 0 && gimp_item_is_valid(aux) && gimp_item_is_drawable(aux) ? aux : -1;
    if (job->aux != -1)
        gegl_node_connect_to(add_source(job, aux, NULL), "output", job->filter, "aux");
}

gboolean pt_job_apply(pt_job *job) {
    const GeglRectangle *bounds = &job->bounds;
    GeglBuffer *shadow = gimp_drawable_get_shadow_buffer(job->drawable);
    gegl_node_blit_buffer(job->filter, shadow, bounds, 0, GEGL_ABYSS_NONE);
    g_object_unref(shadow);
    if (job->failure) {
        gimp_drawable_free_shadow(job->drawable);
        return FALSE;
    }
    gimp_drawable_merge_shadow(job->drawable, TRUE);
    gimp_drawable_update(job->drawable, bounds->x, bounds->y, bounds->width, bounds->height);
    return TRUE;
}

void pt_job_end(pt_job *job) {
    g_object_unref(job->graph);
    g_log_remove_handler(PT_LOG_DOMAIN, job->log_handler);
    g_free(job->failure);
    g_free(job->note);
}
