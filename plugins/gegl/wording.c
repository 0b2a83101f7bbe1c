#include "gegl/wording.h"

#include <glib.h>
#include <string.h>

/* A message has `key` or `key=value` for an option, and may advise to put another filter first. */
#define REFERENCES "`([a-z-]+)(?:=([^`]*))?`|put ([a-z-]+) before [a-z-]+"

static const struct {
    const char *pattern, *replacement;
} terms[] = {
    {"raise `memory`", "select a smaller part"},
    {"`memory` allows: raise that, or", "is allowed:"},
    {"the aux\\d? pad needs a finite image as", "choose a layer as"},
    {"with the model \\w+(?=,)", "in this picture"},
    {"no model or file", "nothing to look for"},
    {"u8, u16 or i16", "8 or 16 bits"},
    {"\\b[ui](8|16|32)\\b", "\\1-bit"},
    {"\\b(floats|f32|f64)\\b", "floating point"},
    {"\\bluma\\b", "brightness"},
    {"\\bpercentiles\\b", "points"},
    {"\\btiles\\b", "regions"},
    {"\\bone bin a value\\b", "its own steps"},
    {"\\bbins\\b", "tonal steps"},
    {", NaN or nodata", " or ignored"},
    {"\\bcolour", "color"},
};

static const char *value_title(const pt_param *param, const char *value) {
    for (size_t i = 0; param->choices && param->choice_titles && param->choices[i]; i++)
        if (strcmp(param->choices[i], value) == 0)
            return param->choice_titles[i];
    return value;
}

static gboolean put_title(const GMatchInfo *match, GString *text, gpointer descriptor) {
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    guint count = g_strv_length(parts);
    const pt_descriptor *other = count > 3 ? pt_descriptor_find(parts[3], NULL) : NULL;
    const pt_param *param = pt_descriptor_param(descriptor, parts[1]);
    if (other)
        g_string_append_printf(text, "use \"%s\" first", other->title);
    else if (param && count > 2)
        g_string_append_printf(text, "\"%s: %s\"", param->title, value_title(param, parts[2]));
    else if (param)
        g_string_append_printf(text, "\"%s\"", param->title);
    else
        g_string_append(text, parts[0]);
    return FALSE;
}

char *pt_reword(const pt_descriptor *descriptor, const char *message) {
    g_autofree char *valid = g_utf8_make_valid(message, -1);
    g_autoptr(GRegex) references = g_regex_new(REFERENCES, 0, 0, NULL);
    g_autofree char *text =
        g_regex_replace_eval(references, valid, -1, 0, 0, put_title, (void *)descriptor, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(terms); i++) {
        /* What the user has typed stands in single quotes, or is a path, and is skipped. */
        g_autofree char *pattern =
            g_strconcat("(?: '[^']*'|\\S*/\\S*)(*SKIP)(*FAIL)|", terms[i].pattern, NULL);
        g_autoptr(GRegex) term = g_regex_new(pattern, 0, 0, NULL);
        g_autofree char *earlier = text;
        text = g_regex_replace(term, earlier, -1, 0, terms[i].replacement, 0, NULL);
    }
    return g_strconcat(descriptor->title, ": ", text, NULL);
}
