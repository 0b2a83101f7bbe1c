#include "gegl/properties.h"

#include "base/text.h"
#include "gegl/names.h"

#define FLAGS (G_PARAM_READWRITE | G_PARAM_CONSTRUCT | GEGL_PARAM_PAD_INPUT)

#define TYPED "typed"

static const char *initial_text(const pt_param *param) {
    return param->layer_default ? param->layer_default : param->default_value;
}

static const char *title_of(const pt_param *param) {
    return param->title ? param->title : param->key;
}

static const char *help_of(const pt_param *param) {
    return param->layer_help ? param->layer_help : param->help;
}

/* A tooltip that was written for the dialog needs no more. */
static char *describe(const pt_param *param, const char *more) {
    if (param->layer_help)
        return g_strdup(param->layer_help);
    return g_strstrip(g_strjoin(" ", param->help ? param->help : "", more, NULL));
}

typedef struct slider {
    double minimum, maximum, low, high;
} slider;

static slider slider_of(const pt_param *param, double limit, double initial) {
    slider s = {.minimum = fmin(fmax(param->minimum, -limit), initial),
                .maximum = fmax(fmin(param->maximum, limit), initial)};
    bool narrowed = param->slider_minimum < param->slider_maximum;
    s.low = narrowed ? CLAMP(param->slider_minimum, s.minimum, initial) : s.minimum;
    s.high = narrowed ? CLAMP(param->slider_maximum, initial, s.maximum) : s.maximum;
    return s;
}

static GParamSpec *int_property(const pt_param *param, const char *name, const char *title,
                                const char *help, double initial) {
    initial = CLAMP(initial, G_MININT, G_MAXINT);
    slider s = slider_of(param, G_MAXINT, initial);
    double span = s.high - s.low;
    GParamSpec *spec =
        gegl_param_spec_int(name, title, help, (int)s.minimum, (int)s.maximum, (int)initial,
                            (int)s.low, (int)s.high, span > 1000 ? 2 : 1, FLAGS);
    gegl_param_spec_int_set_steps(GEGL_PARAM_SPEC_INT(spec), 1, span > 50 ? 10 : 2);
    return spec;
}

static GParamSpec *real_property(const pt_param *param, double initial) {
    slider s = slider_of(param, G_MAXDOUBLE, initial);
    GParamSpec *spec =
        gegl_param_spec_double(param->key, title_of(param), help_of(param), s.minimum, s.maximum,
                               initial, s.low, s.high, 1, FLAGS);
    double span = s.high - s.low;
    double step = span <= 2 ? 0.01 : span <= 100 ? 0.1 : 1;
    gegl_param_spec_double_set_steps(GEGL_PARAM_SPEC_DOUBLE(spec), step, 10 * step);
    gegl_param_spec_double_set_digits(GEGL_PARAM_SPEC_DOUBLE(spec), span <= 2 ? 3 : 2);
    return spec;
}

static GParamSpec *string_property(const pt_param *param, const char *title) {
    const char *initial = initial_text(param);
    g_autofree char *syntax =
        g_strdup_printf("Written as %s%s.", param->placeholder ? param->placeholder : "text",
                        initial ? "" : ", or left empty");
    g_autofree char *help = describe(param, syntax);
    return g_param_spec_string(param->key, title, help, initial ? initial : "", FLAGS);
}

static const char *choice_label(const pt_param *param, guint index) {
    if (param->choice_titles)
        return param->choice_titles[index];
    char *label = g_strdelimit(g_strdup(param->choices[index]), "_-", ' ');
    label[0] = g_ascii_toupper(label[0]);
    return label;
}

static void leave_to_experts(GParamSpec *spec) {
    gegl_param_spec_set_property_key(spec, "visible", PT_EXPERT_SWITCH);
}

/* The choices are numbered in order, after `extra` if there is one. */
static GParamSpec *enum_property(const char *type_name, const pt_param *param, const char *name,
                                 const GEnumValue *extra) {
    guint count = g_strv_length((char **)param->choices);
    GArray *values = g_array_new(TRUE, FALSE, sizeof(GEnumValue));
    int initial = 0;
    if (extra)
        g_array_append_vals(values, extra, 1);
    for (guint i = 0; i < count; i++) {
        const char *choice = param->choices[i];
        GEnumValue value = {(int)values->len, choice_label(param, i), choice};
        g_array_append_val(values, value);
        if (!extra && strcmp(choice, initial_text(param)) == 0)
            initial = (int)i;
    }
    g_autofree char *enum_name = g_strconcat(type_name, "+", name, NULL);
    GType type = g_enum_register_static(enum_name, (void *)g_array_free(values, FALSE));
    return gegl_param_spec_enum(name, title_of(param), help_of(param), type, initial, FLAGS);
}

/* The list starts at the entry that stands for the text, which only an expert changes. */
static void add_suggestions(const char *type_name, const pt_param *param, GPtrArray *specs) {
    g_autofree char *name = g_strconcat(param->key, PT_CHOICE_SUFFIX, NULL);
    g_autofree char *condition = g_strdup_printf(PT_EXPERT_SWITCH " & %s {" TYPED "}", name);
    g_autofree char *title = g_strdup_printf("Default %s, or your file", param->key);
    GParamSpec *text = string_property(param, title);
    gegl_param_spec_set_property_key(text, "visible", condition);
    const char *label = "Default";
    for (guint i = 0; param->choices[i]; i++)
        if (g_strcmp0(param->choices[i], initial_text(param)) == 0)
            label = g_strconcat("Default: ", choice_label(param, i), NULL);
    g_ptr_array_add(specs, enum_property(type_name, param, name, &(GEnumValue){0, label, TYPED}));
    g_ptr_array_add(specs, text);
}

static void add_sides(const pt_param *param, GPtrArray *specs) {
    static const char *const axes[] = {"x", "y"};
    static const char *const directions[] = {"across", "down"};
    const char *initial = initial_text(param);
    const char *cross = strpbrk(initial, "xX");
    for (int i = 0; i < 2; i++) {
        g_autofree char *name = g_strjoin("-", param->key, axes[i], NULL);
        g_autofree char *title = g_strjoin(" ", title_of(param), directions[i], NULL);
        double side = (double)g_ascii_strtoll(i && cross ? cross + 1 : initial, NULL, 10);
        GParamSpec *spec = int_property(param, name, title, help_of(param), side);
        /* GIMP links such a pair with a chain button. */
        gegl_param_spec_set_property_key(spec, "axis", axes[i]);
        g_ptr_array_add(specs, spec);
    }
}

/* A parameter that may be unset needs a value that says so: 0, "none" or an empty string. */
static GParamSpec *optional_property(const char *type_name, const pt_param *param) {
    if (param->type == PT_PARAM_CHOICE)
        return enum_property(type_name, param, param->key, &(GEnumValue){0, "None", "none"});
    if (param->type == PT_PARAM_INT && param->minimum > 0) {
        g_autofree char *help = describe(param, "0 leaves it to the filter.");
        return int_property(param, param->key, title_of(param), help, 0);
    }
    return string_property(param, title_of(param));
}

static GParamSpec *single_property(const char *type_name, const pt_param *param) {
    const char *initial = initial_text(param);
    if (param->type == PT_PARAM_BOOL) {
        bool on = false;
        return g_param_spec_boolean(param->key, title_of(param), help_of(param),
                                    initial && pt_parse_bool(initial, &on) && on, FLAGS);
    }
    if (!initial)
        return optional_property(type_name, param);
    switch (param->type) {
    case PT_PARAM_INT:
        return int_property(param, param->key, title_of(param), help_of(param),
                            g_ascii_strtod(initial, NULL));
    case PT_PARAM_REAL:
        return real_property(param, g_ascii_strtod(initial, NULL));
    case PT_PARAM_CHOICE:
        return enum_property(type_name, param, param->key, NULL);
    default:
        return string_property(param, title_of(param));
    }
}

pt_binding pt_binding_make(const char *type_name, const pt_param *param, GPtrArray *specs) {
    guint first = specs->len;
    if (param->type == PT_PARAM_TEXT && param->choices)
        add_suggestions(type_name, param, specs);
    else if (param->type == PT_PARAM_SIZE && initial_text(param) && !(param->flags & PT_PARAM_3D))
        add_sides(param, specs);
    else if (param->type != PT_PARAM_IMAGE && param->type != PT_PARAM_POINTS &&
             param->type != PT_PARAM_TABLE)
        g_ptr_array_add(specs, single_property(type_name, param));
    for (guint i = first; param->flags & PT_PARAM_EXPERT && i < specs->len; i++)
        leave_to_experts(specs->pdata[i]);
    return (pt_binding){param, first, specs->len - first};
}

static char *single_text(const pt_param *param, const GValue *value) {
    bool optional = !initial_text(param);
    char number[PT_REAL_TEXT_SIZE];
    switch (G_TYPE_FUNDAMENTAL(G_VALUE_TYPE(value))) {
    case G_TYPE_BOOLEAN:
        return g_strdup(g_value_get_boolean(value) ? "true" : "false");
    case G_TYPE_INT:
        if (optional && g_value_get_int(value) == 0)
            return NULL;
        return g_strdup_printf("%d", g_value_get_int(value));
    case G_TYPE_DOUBLE:
        return g_strdup(pt_real_text(g_value_get_double(value), number));
    case G_TYPE_ENUM: {
        int index = g_value_get_enum(value) - optional;
        return index < 0 ? NULL : g_strdup(param->choices[index]);
    }
    default: {
        const char *text = g_value_get_string(value);
        return text && *text ? g_strdup(text) : NULL;
    }
    }
}

char *pt_binding_text(const pt_binding *binding, const GValue *values) {
    const pt_param *param = binding->param;
    const GValue *own = &values[binding->first];
    if (binding->count == 1)
        return single_text(param, own);
    if (param->type == PT_PARAM_SIZE)
        return g_strdup_printf("%dx%d", g_value_get_int(&own[0]), g_value_get_int(&own[1]));
    int choice = g_value_get_enum(&own[0]);
    return choice > 0 ? g_strdup(param->choices[choice - 1]) : single_text(param, &own[1]);
}

GParamSpec *pt_overlay_property(void) {
    return g_param_spec_boolean("overlay", "Draw over the picture",
                                "Draws the plot over the picture, and not in its place.", TRUE,
                                FLAGS);
}

GParamSpec *pt_record_property(void) {
    GParamSpec *spec = g_param_spec_string(
        PT_RECORD_PROPERTY, "Covered so far",
        "Where the filter has covered something on its layer. It keeps this up to date itself.", "",
        FLAGS);
    gegl_param_spec_set_property_key(spec, "visible", "0");
    return spec;
}

GParamSpec *pt_expert_property(void) {
    return g_param_spec_boolean(PT_EXPERT_SWITCH, "Show expert settings",
                                "Shows more settings, and does not change the result.", FALSE,
                                FLAGS);
}

bool pt_properties_have_expert(const GPtrArray *specs) {
    for (guint i = 0; i < specs->len; i++)
        if (gegl_param_spec_get_property_key(specs->pdata[i], "visible"))
            return true;
    return false;
}
