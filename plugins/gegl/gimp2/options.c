#include "gegl/gimp2/options.h"

#include <math.h>
#include <string.h>

static gboolean parse_value(GParamSpec *spec, const char *text, GValue *value) {
    char *end;
    double number = g_ascii_strtod(text, &end);
    gboolean numeric = end != text && !*end && isfinite(number);
    if (G_IS_PARAM_SPEC_BOOLEAN(spec)) {
        g_value_set_boolean(value, strcmp(text, "true") == 0);
        return g_value_get_boolean(value) || strcmp(text, "false") == 0;
    }
    if (G_IS_PARAM_SPEC_ENUM(spec)) {
        const GEnumValue *choice =
            g_enum_get_value_by_nick(G_PARAM_SPEC_ENUM(spec)->enum_class, text);
        if (choice)
            g_value_set_enum(value, choice->value);
        return choice != NULL;
    }
    if (G_IS_PARAM_SPEC_INT(spec)) {
        numeric = numeric && number == floor(number) && fabs(number) <= G_MAXINT;
        g_value_set_int(value, numeric ? (int)number : 0);
        return numeric;
    }
    if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
        g_value_set_double(value, number);
        return numeric;
    }
    g_value_set_string(value, text);
    return TRUE;
}

static char *apply_word(GObject *settings, const char *word) {
    g_auto(GStrv) parts = g_strsplit(word, "=", 2);
    GParamSpec *spec = parts[0] && parts[1]
                           ? g_object_class_find_property(G_OBJECT_GET_CLASS(settings), parts[0])
                           : NULL;
    if (!spec) {
        g_autofree char *known = pt_options_save(settings);
        return g_strdup_printf("'%s' is not one of this filter's options: %s", word, known);
    }
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, spec->value_type);
    if (!parse_value(spec, parts[1], &value) || g_param_value_validate(spec, &value))
        return g_strdup_printf("%s cannot be '%s'. %s", parts[0], parts[1],
                               g_param_spec_get_blurb(spec));
    g_object_set_property(settings, spec->name, &value);
    return NULL;
}

char *pt_options_apply(GObject *settings, const char *options) {
    g_auto(GStrv) words = NULL;
    g_autoptr(GError) error = NULL;
    if (!g_shell_parse_argv(options, NULL, &words, &error))
        return error->code == G_SHELL_ERROR_EMPTY_STRING ? NULL : g_strdup(error->message);
    char *problem = NULL;
    for (char **word = words; *word && !problem; word++)
        problem = apply_word(settings, *word);
    return problem;
}

static char *value_text(GParamSpec *spec, const GValue *value) {
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (G_IS_PARAM_SPEC_BOOLEAN(spec))
        return g_strdup(g_value_get_boolean(value) ? "true" : "false");
    if (G_IS_PARAM_SPEC_ENUM(spec))
        return g_strdup(
            g_enum_get_value(G_PARAM_SPEC_ENUM(spec)->enum_class, g_value_get_enum(value))
                ->value_nick);
    if (G_IS_PARAM_SPEC_INT(spec))
        return g_strdup_printf("%d", g_value_get_int(value));
    if (G_IS_PARAM_SPEC_DOUBLE(spec))
        return g_strdup(g_ascii_formatd(number, sizeof number, "%.15g", g_value_get_double(value)));
    return g_shell_quote(g_value_get_string(value) ? g_value_get_string(value) : "");
}

char *pt_options_save(GObject *settings) {
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(settings), &count);
    GString *options = g_string_new("");
    for (guint i = 0; i < count; i++) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_value_init(&value, specs[i]->value_type);
        g_object_get_property(settings, specs[i]->name, &value);
        g_autofree char *text = value_text(specs[i], &value);
        g_string_append_printf(options, "%s%s=%s", i ? " " : "", specs[i]->name, text);
    }
    return g_string_free(options, FALSE);
}
