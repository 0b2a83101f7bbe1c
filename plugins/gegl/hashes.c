/* The MD5 of each built-in operation's default result, as R'G'B'A u8, on pictures in testimages/.
 * A plot depends on the fonts at hand, and GEGL's word for that is "unstable". */
#include "gegl/operation.h"

static const struct {
    const char *filter;
    const char *hash;
} references[] = {
    {"histogram", "unstable"},
    {"sums", "unstable"},
};

void pt_operation_set_reference(GeglOperationClass *class, const char *filter, bool has_aux) {
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        if (strcmp(references[i].filter, filter) != 0)
            continue;
        g_autofree char *composition = g_strdup_printf(
            "<gegl><node operation='%s'>%s</node>"
            "<node operation='gegl:load' path='astronaut.png'/></gegl>",
            class->name, has_aux ? "<node operation='gegl:load' path='coffee.png'/>" : "");
        gegl_operation_class_set_keys(class, "reference-hash", references[i].hash,
                                      "reference-composition", composition, NULL);
    }
}
