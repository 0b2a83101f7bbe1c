#include "gegl/gimp2/job.h"

#include "gegl/names.h"

#include <gegl-plugin.h>
#include <libgimp/gimp.h>

static void keep_failure(G_GNUC_UNUSED const char *domain, G_GNUC_UNUSED GLogLevelFlags level,
                         const char *message, gpointer user) {
    pt_job *job = user;
    g_free(job->failure);
    job->failure = g_strdup(message);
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

gboolean pt_job_begin(pt_job *job, const char *operation, gint32 drawable) {
    *job = (pt_job){.drawable = drawable, .aux = -1};
    GeglRectangle *bounds = &job->bounds;
    if (!gimp_drawable_mask_intersect(drawable, &bounds->x, &bounds->y, &bounds->width,
                                      &bounds->height))
        return FALSE;
    job->log_handler = g_log_set_handler(PT_LOG_DOMAIN, G_LOG_LEVEL_WARNING, keep_failure, job);
    job->graph = gegl_node_new();
    job->filter = gegl_node_new_child(job->graph, "operation", operation, NULL);
    job->settings = G_OBJECT(gegl_node_get_gegl_operation(job->filter));
    gegl_node_link(add_source(job, drawable, bounds), job->filter);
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
}
