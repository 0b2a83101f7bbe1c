/* The GEGL module: one operation for each filter that suits a layer. */
#include "gegl/names.h"
#include "gegl/operation.h"

G_MODULE_EXPORT const GeglModuleInfo *gegl_module_query(GTypeModule *module);
G_MODULE_EXPORT gboolean gegl_module_register(GTypeModule *module);

static bool suits_layers(const pt_descriptor *descriptor) {
    return descriptor->flags & (PT_FILTER_MAKES_IMAGE | PT_FILTER_PLOTS) &&
           !(descriptor->flags & (PT_FILTER_NOT_ON_LAYERS | PT_FILTER_GENERATES | PT_FILTER_FOLDS));
}

const GeglModuleInfo *gegl_module_query(G_GNUC_UNUSED GTypeModule *module) {
    static const GeglModuleInfo info = {GEGL_MODULE_ABI_VERSION};
    return &info;
}

gboolean gegl_module_register(G_GNUC_UNUSED GTypeModule *module) {
    static gsize registered;
    if (g_once_init_enter(&registered)) {
        for (size_t i = 0; pt_descriptor_at(i); i++)
            if (suits_layers(pt_descriptor_at(i)))
                pt_operation_register(pt_descriptor_at(i));
        for (size_t i = 0; pt_plugin_problem(i); i++)
            g_log(PT_LOG_DOMAIN, G_LOG_LEVEL_MESSAGE, "%s", pt_plugin_problem(i));
        g_once_init_leave(&registered, 1);
    }
    return TRUE;
}
