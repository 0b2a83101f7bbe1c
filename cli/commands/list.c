#include "base/sizes.h"
#include "command.h"
#include "console.h"

typedef struct listing {
    GString *out;
    size_t models;
} listing;

static void add_model_name(void *user, const char *name, const char *detail) {
    (void)detail;
    GString *out = ((listing *)user)->out;
    pt_append_printable(out, name);
    g_string_append_c(out, '\n');
}

static void add_model_line(void *user, const char *name, const char *detail) {
    listing *list = user;
    g_autofree char *line = g_strdup_printf("  %-27s %s", name, detail ? detail : "");
    add_model_name(list, g_strchomp(line), NULL);
    list->models++;
}

static void add_model_object(void *models, const char *name, const char *detail) {
    json_array_append_new(
        models, json_pack("{so so}", "name", pt_json_text(name), "detail", pt_json_text(detail)));
}

static json_t *describe_option(const pt_param *option) {
    static const char *const types[] = {"bool", "int",   "real",  "choice", "text",
                                        "size", "range", "image", "points", "table"};
    json_t *about = json_pack("{ss ss so}", "name", option->key, "type", types[option->type],
                              "default", pt_json_text(option->default_value));
    if (option->type == PT_PARAM_INT || option->type == PT_PARAM_REAL ||
        option->type == PT_PARAM_SIZE) {
        json_object_set_new(about, "minimum", pt_json_number(option->minimum));
        json_object_set_new(about, "maximum", pt_json_number(option->maximum));
    }
    if (option->choices)
        json_object_set_new(about, "choices", json_array());
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        json_array_append_new(json_object_get(about, "choices"), pt_json_text(option->choices[i]));
    json_object_set_new(about, "required", json_boolean(option->flags & PT_PARAM_REQUIRED));
    json_object_set_new(about, "help", pt_json_text(option->help));
    return about;
}

static json_t *describe_as_json(const GPtrArray *filters) {
    json_t *list = json_array();
    for (size_t i = 0; i < filters->len; i++) {
        const pt_descriptor *filter = filters->pdata[i];
        json_t *options = json_array(), *models = json_array();
        for (const pt_param *const *param = filter->params; *param; param++)
            json_array_append_new(options, describe_option(*param));
        if (filter->list_models)
            filter->list_models(add_model_object, models);
        json_array_append_new(list, json_pack("{ss so sb so so so}", "name", filter->name,
                                              "summary", pt_json_text(filter->summary), "image",
                                              (filter->flags & PT_FILTER_MAKES_IMAGE) != 0, "table",
                                              pt_json_text(filter->table), "options", options,
                                              "models", models));
    }
    return list;
}

static bool shares_models(const GPtrArray *filters, size_t a, size_t b) {
    return ((const pt_descriptor *)filters->pdata[a])->list_models ==
           ((const pt_descriptor *)filters->pdata[b])->list_models;
}

static void describe_models(GString *out, const GPtrArray *filters, size_t index) {
    const pt_descriptor *filter = filters->pdata[index];
    for (size_t earlier = 0; earlier < index; earlier++)
        if (shares_models(filters, earlier, index))
            return;
    g_string_append_printf(out, "\nModels of %s", filter->name);
    for (size_t later = index + 1; later < filters->len; later++)
        if (shares_models(filters, index, later))
            g_string_append_printf(out, " and %s",
                                   ((const pt_descriptor *)filters->pdata[later])->name);
    listing list = {g_string_append(out, ":\n"), 0};
    filter->list_models(add_model_line, &list);
    if (!list.models)
        g_string_append(out, "  none is installed\n");
}

static void describe_as_text(GString *out, const GPtrArray *filters) {
    for (size_t i = 0; i < filters->len; i++) {
        const pt_descriptor *filter = filters->pdata[i];
        g_string_append_printf(out, "%-17s %s\n", filter->name,
                               filter->summary ? filter->summary : "");
    }
    for (size_t i = 0; i < filters->len; i++)
        if (((const pt_descriptor *)filters->pdata[i])->list_models)
            describe_models(out, filters, i);
}

static void name_only(GString *out, const GPtrArray *filters, bool models) {
    for (size_t i = 0; i < filters->len; i++) {
        const pt_descriptor *filter = filters->pdata[i];
        if (!models)
            g_string_append_printf(out, "%s\n", filter->name);
        else if (filter->list_models)
            filter->list_models(add_model_name, &(listing){out, 0});
    }
}

static int run(const cli_call *call, pt_error **error) {
    const char *const *names = cli_strings(call->operands);
    g_autoptr(GPtrArray) filters = g_ptr_array_new();
    for (size_t i = 0; *names ? names[i] != NULL : pt_descriptor_at(i) != NULL; i++) {
        const pt_descriptor *filter =
            *names ? pt_descriptor_find(names[i], error) : pt_descriptor_at(i);
        if (!filter)
            return CLI_FAILED;
        g_ptr_array_add(filters, (void *)filter);
    }
    if (cli_flag(call, "json"))
        return cli_print_json(describe_as_json(filters), error);
    g_autoptr(GString) text = g_string_new(NULL);
    if (cli_flag(call, "names"))
        name_only(text, filters, *names != NULL);
    else
        describe_as_text(text, filters);
    return cli_print(text, error);
}

static const pt_param *const options[] = {
    &cli_json_option,
    PT_OPTION("names", PT_PARAM_BOOL, NULL,
              .help = "Print only names: of the filters, or of the given filter's models."),
    NULL,
};

static const cli_command list = {
    .about = {.name = "list",
              .summary = "List the filters, with their models and presets",
              .params = options},
    .operands = "[FILTER]...",
    .run = run,
};

CLI_COMMAND(list)
