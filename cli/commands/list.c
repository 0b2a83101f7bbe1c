#include "base/sizes.h"
#include "command.h"
#include "console.h"
#include "escape.h"

typedef struct listing {
    GString *out;
    size_t models;
} listing;

static void add_model_name(void *user, const char *name, const char *detail) {
    (void)detail;
    GString *out = ((listing *)user)->out;
    cli_append_printable(out, name);
    g_string_append_c(out, '\n');
}

static void add_model_line(void *user, const char *name, const char *detail) {
    listing *list = user;
    g_autofree char *line = g_strdup_printf("  %-27s %s", name, detail ? detail : "");
    add_model_name(list, g_strchomp(line), NULL);
    list->models++;
}

static void add_model_object(void *user, const char *name, const char *detail) {
    listing *list = user;
    cli_append_json(g_string_append(list->out, list->models++ ? ", {\"name\": " : "{\"name\": "),
                    name);
    cli_append_json(g_string_append(list->out, ", \"detail\": "), detail);
    g_string_append_c(list->out, '}');
}

static void append_option(GString *out, const pt_param *option) {
    static const char *const types[] = {"bool", "int",   "real",  "choice", "text",
                                        "size", "range", "image", "points", "table"};
    cli_append_json(g_string_append(out, "{\"name\": "), option->key);
    cli_append_json(g_string_append(out, ", \"type\": "),
                    option->type < PT_COUNT(types) ? types[option->type] : NULL);
    cli_append_json(g_string_append(out, ", \"default\": "), option->default_value);
    if (option->type == PT_PARAM_INT || option->type == PT_PARAM_REAL ||
        option->type == PT_PARAM_SIZE) {
        cli_append_json_real(g_string_append(out, ", \"minimum\": "), option->minimum);
        cli_append_json_real(g_string_append(out, ", \"maximum\": "), option->maximum);
    }
    for (size_t i = 0; option->choices && option->choices[i]; i++) {
        cli_append_json(g_string_append(out, i ? ", " : ", \"choices\": ["), option->choices[i]);
        g_string_append(out, option->choices[i + 1] ? "" : "]");
    }
    cli_append_json(g_string_append(out, ", \"help\": "), option->help);
    g_string_append_c(out, '}');
}

static void describe_as_json(GString *out, const GPtrArray *filters) {
    g_string_append_c(out, '[');
    for (size_t i = 0; i < filters->len; i++) {
        const pt_descriptor *filter = filters->pdata[i];
        cli_append_json(g_string_append(out, i ? ",\n{\"name\": " : "\n{\"name\": "), filter->name);
        cli_append_json(g_string_append(out, ", \"summary\": "), filter->summary);
        g_string_append_printf(out, ", \"image\": %s, \"table\": ",
                               filter->flags & PT_FILTER_MAKES_IMAGE ? "true" : "false");
        cli_append_json(out, filter->table);
        g_string_append(out, ", \"options\": [");
        for (size_t p = 0; filter->params && filter->params[p]; p++)
            append_option(g_string_append(out, p ? ", " : ""), filter->params[p]);
        g_string_append(out, "], \"models\": [");
        if (filter->list_models)
            filter->list_models(add_model_object, &(listing){out, 0});
        g_string_append(out, "]}");
    }
    g_string_append(out, "\n]\n");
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
    const GPtrArray *names = call->operands;
    g_autoptr(GPtrArray) filters = g_ptr_array_new();
    for (size_t i = 0; names->len ? i < names->len : pt_descriptor_at(i) != NULL; i++) {
        const pt_descriptor *filter =
            names->len ? pt_descriptor_find(names->pdata[i], error) : pt_descriptor_at(i);
        if (!filter)
            return CLI_FAILED;
        g_ptr_array_add(filters, (void *)filter);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    if (cli_flag(call, "json"))
        describe_as_json(text, filters);
    else if (cli_flag(call, "names"))
        name_only(text, filters, names->len);
    else
        describe_as_text(text, filters);
    return cli_print(text, error);
}

static const pt_param *const options[] = {
    &cli_json_option,
    CLI_PARAM("names", PT_PARAM_BOOL, NULL,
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
