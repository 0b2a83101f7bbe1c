#include "gegl/keys.h"

#include "gegl/names.h"

/* GIMP drops a filter from an XCF file if the major version has risen. */
#define OPERATION_VERSION "1:0"

void pt_keys_set(GeglOperationClass *class, const pt_descriptor *descriptor,
                 const pt_param *reference) {
    const char *title = descriptor->title ? descriptor->title : descriptor->name;
    g_autofree char *name = g_strconcat(PT_OPERATION_PREFIX, descriptor->name, NULL);
    g_autofree char *label = g_strconcat(title, "...", NULL);
    g_autofree char *menu = g_strjoin("/", PT_MENU_PATH, descriptor->task, NULL);
    const char *summary =
        descriptor->layer_summary ? descriptor->layer_summary : descriptor->summary;
    gegl_operation_class_set_keys(class, "name", name, "title", title, "description",
                                  summary ? summary : title, "categories", "enhance", "op-version",
                                  OPERATION_VERSION, "gimp:menu-path", menu, "gimp:menu-label",
                                  label, NULL);
    if (reference)
        gegl_operation_class_set_key(class, PT_REFERENCE_KEY, reference->title);
    if (!descriptor->reference_hash)
        return;
    g_autofree char *composition =
        g_strdup_printf("<gegl><node operation='%s'>%s</node>"
                        "<node operation='gegl:load' path='astronaut.png'/></gegl>",
                        name, reference ? "<node operation='gegl:load' path='coffee.png'/>" : "");
    gegl_operation_class_set_keys(class, "reference-hash", descriptor->reference_hash,
                                  "reference-composition", composition, NULL);
}
