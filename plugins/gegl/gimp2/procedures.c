/* GIMP 2.10 has no menu entries for foreign GEGL operations, and its scripts cannot call them. This
 * plug-in gives each of ours a procedure, plug-in-pixtally-NAME, under Filters > Pixtally. */
#include "gegl/gimp2/job.h"
#include "gegl/gimp2/options.h"
#include "gegl/names.h"

#include <gegl-plugin.h>
#include <libgimp/gimp.h>

#define PROCEDURE_PREFIX "plug-in-pixtally-"

enum { RUN_MODE, IMAGE, DRAWABLE, OPTIONS, AUX };

static const GimpParamDef arguments[] = {
    {GIMP_PDB_INT32, "run-mode", "The run mode { RUN-INTERACTIVE (0), RUN-NONINTERACTIVE (1) }"},
    {GIMP_PDB_IMAGE, "image", "The image"},
    {GIMP_PDB_DRAWABLE, "drawable", "The drawable to filter"},
    {GIMP_PDB_STRING, "options", "NAME=VALUE words; the rest keep their defaults"},
    {GIMP_PDB_DRAWABLE, "aux", "The second image that this filter reads"},
};

static void install(const char *operation) {
    GeglNode *node = gegl_node_new_child(NULL, "operation", operation, NULL);
    g_autofree char *name =
        g_strconcat(PROCEDURE_PREFIX, operation + strlen(PT_OPERATION_PREFIX), NULL);
    g_autofree char *defaults = pt_options_save(G_OBJECT(gegl_node_get_gegl_operation(node)));
    g_autofree char *help = g_strconcat("The options, with their defaults: ", defaults, NULL);
    gimp_install_procedure(
        name, gegl_operation_get_key(operation, "description"), help, "Pixtally", "Pixtally",
        PT_VERSION, gegl_operation_get_key(operation, "gimp:menu-label"), "RGB*, GRAY*",
        GIMP_PLUGIN, pt_takes_reference(node) ? AUX + 1 : AUX, 0, arguments, NULL);
    gimp_plugin_menu_register(name, gegl_operation_get_key(operation, "gimp:menu-path"));
    g_object_unref(node);
}

static void query(void) {
    gegl_init(NULL, NULL);
    guint count;
    g_autofree char **operations = gegl_list_operations(&count);
    for (guint i = 0; i < count; i++)
        if (g_str_has_prefix(operations[i], PT_OPERATION_PREFIX))
            install(operations[i]);
}

/* GIMP keeps the last values for the session: the aux drawable, a space, and the options. */
static void recall(pt_job *job, const char *procedure) {
    g_autofree char *saved = g_malloc0(gimp_get_data_size(procedure) + 1);
    if (!gimp_get_data(procedure, saved))
        return;
    char *options;
    gint32 aux = (gint32)g_ascii_strtoll(saved, &options, 10);
    if (pt_takes_reference(job->filter))
        pt_job_set_aux(job, aux);
    g_free(pt_options_apply(job->settings, options));
}

static void remember(const pt_job *job, const char *procedure) {
    g_autofree char *options = pt_options_save(job->settings);
    g_autofree char *saved = g_strdup_printf("%d %s", job->aux, options);
    gimp_set_data(procedure, saved, strlen(saved) + 1);
}

static GimpPDBStatusType work(pt_job *job, const char *procedure, int count,
                              const GimpParam *given) {
    GimpRunMode mode = given[RUN_MODE].data.d_int32;
    if (mode == GIMP_RUN_NONINTERACTIVE) {
        if (count > AUX)
            pt_job_set_aux(job, given[AUX].data.d_drawable);
        if (count > OPTIONS && given[OPTIONS].data.d_string)
            job->failure = pt_options_apply(job->settings, given[OPTIONS].data.d_string);
        if (job->failure)
            return GIMP_PDB_CALLING_ERROR;
    } else {
        recall(job, procedure);
    }
    if (mode == GIMP_RUN_INTERACTIVE) {
        if (!pt_job_ask(job))
            return GIMP_PDB_CANCEL;
        remember(job, procedure);
    }
    if (!pt_job_apply(job))
        return GIMP_PDB_EXECUTION_ERROR;
    if (job->note)
        gimp_message(job->note);
    if (mode != GIMP_RUN_NONINTERACTIVE)
        gimp_displays_flush();
    return GIMP_PDB_SUCCESS;
}

static void run(const char *procedure, int count, const GimpParam *given, int *result_count,
                GimpParam **results) {
    static GimpParam outcome[] = {{.type = GIMP_PDB_STATUS}, {.type = GIMP_PDB_STRING}};
    GimpPDBStatusType status = GIMP_PDB_SUCCESS;
    char *problem = NULL;
    gegl_init(NULL, NULL);
    g_autofree char *operation =
        g_strconcat(PT_OPERATION_PREFIX, procedure + strlen(PROCEDURE_PREFIX), NULL);
    pt_job job;
    if (!gegl_has_operation(operation)) {
        status = GIMP_PDB_EXECUTION_ERROR;
        problem = g_strdup_printf("GEGL has no %s: install Pixtally's GEGL module", operation);
    } else if (pt_job_begin(&job, operation, given[DRAWABLE].data.d_drawable)) {
        status = work(&job, procedure, count, given);
        problem = status == GIMP_PDB_CANCEL ? NULL : g_steal_pointer(&job.failure);
        pt_job_end(&job);
    }
    outcome[0].data.d_status = status;
    outcome[1].data.d_string = problem;
    *result_count = problem ? 2 : 1;
    *results = outcome;
}

const GimpPlugInInfo PLUG_IN_INFO = {.query_proc = query, .run_proc = run};

MAIN()
