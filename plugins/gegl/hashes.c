/* The MD5 of each built-in operation's default result, as R'G'B'A u8, on pictures in testimages/.
 * A plot depends on the fonts at hand, and GEGL's word for that is "unstable". */
#include "gegl/operation.h"

static const struct {
    const char *filter;
    const char *hash;
} references[] = {
    {"cascade", "0b7f8aa2fcce23f350d656fd344fc74d"},
    {"clahe", "02376597f818fc0fd0ae7aa3f5f1c534"},
    {"equalize", "cd3251f2c395ac1cdf5b2335d93ada09"},
    {"histogram", "unstable"},
    {"match-histogram", "e29d2cb96ecace4c3ab61585bad37542"},
    {"max-pool", "e6c2c9940afca164f704c432af7c8c4e"},
    {"mean-pool", "bd6fce776aef6c51f2f1e0f2af621b7f"},
    {"min-pool", "a5557b73c7edbe24ea1b962f15aa4bc7"},
    {"redact", "1882cfcd51ed9f93790e9db652e58410"},
    {"stretch", "c47057455b1570dcde9b293c5809e730"},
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
