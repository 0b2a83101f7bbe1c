#include "run/targets.h"

#include <pixtally/plugin.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "places.h"
#include "walk.h"

/* The table that always says which file a row is from, so that scripts see one header. */
#define BOXES "boxes"

static const char *const fields[] = {"{dir}", "{stem}", "{ext}"};

static const pt_descriptor *filter_at(const pt_chain *chain, size_t step) {
    return pt_filter_descriptor(pt_chain_filter(chain, step));
}

bool cli_chain_has(const pt_chain *chain, uint32_t flags) {
    for (size_t step = 0; step < pt_chain_length(chain); step++)
        if (filter_at(chain, step)->flags & flags)
            return true;
    return false;
}

static const char *first_field(const char *path) {
    for (; (path = strchr(path, '{')); path++)
        for (size_t i = 0; i < PT_COUNT(fields); i++)
            if (g_str_has_prefix(path, fields[i]))
                return path;
    return NULL;
}

char *cli_output_folder(const cli_call *call) {
    const char *path = cli_value(call, "output"), *field = path ? first_field(path) : NULL;
    if (!field)
        return g_strdup(path);
    while (field > path && field[-1] != '/')
        field--;
    return g_strndup(path, (size_t)(field - path));
}

static bool check_fields(const char *path, pt_error **error) {
    for (const char *at = path; (at = strchr(at, '{')); at++) {
        int letters = (int)strspn(at + 1, "abcdefghijklmnopqrstuvwxyz");
        if (letters && at[letters + 1] == '}' && first_field(at) != at)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s: unknown field %.*s; a template has {dir}, {stem} and {ext}", path,
                           letters + 2, at);
    }
    return true;
}

static cli_target_kind kind_of(const char *path, bool needs_folder) {
    if (first_field(path))
        return CLI_TO_TEMPLATE;
    if (g_str_has_suffix(path, "/") || cli_is_folder(path))
        return CLI_TO_FOLDER;
    bool unclaimed = !*cli_extension(path) && strcmp(path, "-") != 0 && access(path, F_OK) != 0;
    return needs_folder && unclaimed ? CLI_TO_FOLDER : CLI_TO_FILE;
}

static const char *table_codec(const cli_target *target, const char *path, pt_error **error) {
    const char *name = target->format ? target->format : cli_extension(path);
    const char *codec = cli_table_codec(*name ? name : "csv");
    bool plots = target->filter->flags & PT_FILTER_PLOTS;
    if (codec && (plots || !cli_table_codec_plots(codec)))
        return codec;
    pt_fail(error, PT_ERROR_ARGUMENT, "%s: %s makes a table, which is written as %s, not as '%s'",
            target->implied ? "--format" : path, target->filter->name,
            plots ? "csv, json, npy, png or svg" : "csv, json or npy", name);
    return NULL;
}

static bool check_target(const cli_target *target, pt_error **error) {
    static const cli_input example = {.path = "a.png", .relative = "a.png"};
    g_autofree char *path = cli_target_path(target, &example);
    const char *name = target->format ? target->format : cli_extension(path);
    const char *codec = target->table ? table_codec(target, path, error) : pt_codec_find(name);
    if (!check_fields(target->path, error) || (target->table && !codec))
        return false;
    bool is_text = target->table && strstr("csv json svg", codec);
    if (strcmp(path, "-") == 0 && !is_text && isatty(STDOUT_FILENO))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "standard output is a terminal; redirect it, or give -o a file's name");
    if (codec || (!target->format && strcmp(path, "-") == 0))
        return true;
    if (target->format)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "--format: an image is written as png, tiff, jpeg or npy, not as '%s'",
                       name);
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s: the extension names no image format; use .png, .tif, .jpg or .npy, give "
                   "--format, or end a folder's name with /",
                   target->path);
}

static void add(cli_targets *targets, cli_target target, bool needs_folder) {
    target.kind = kind_of(target.path, needs_folder);
    targets->list[targets->count++] = target;
}

/* Of several steps with a table, only the last is printed. */
static cli_target main_table(const pt_chain *chain) {
    for (size_t step = pt_chain_length(chain); step--;) {
        const pt_descriptor *filter = filter_at(chain, step);
        if (filter->table)
            return (cli_target){.table = filter->table, .step = step, .filter = filter};
    }
    return (cli_target){0};
}

static void add_extra_tables(cli_targets *targets, const cli_call *call) {
    for (size_t i = 0; i < call->settings->len; i++) {
        const cli_setting *setting = &g_array_index(call->settings, cli_setting, i);
        if (setting->option->type == PT_PARAM_TABLE)
            add(targets,
                (cli_target){.path = setting->value,
                             .table = setting->option->key,
                             .step = setting->step,
                             .filter = filter_at(call->chain, setting->step)},
                false);
    }
}

static bool prints(const cli_targets *targets, const cli_call *call) {
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->list[i].path, "-") == 0)
            return true;
    return g_strcmp0(cli_value(call, "log"), "-") == 0;
}

static bool refuse_encoding(const cli_call *call, pt_error **error) {
    for (const pt_param *const *option = cli_group_options(CLI_GROUP_ENCODING); *option; option++)
        if (cli_value(call, (*option)->key))
            return pt_fail(error, PT_ERROR_ARGUMENT, "--%s is for an image, but none is written",
                           (*option)->key);
    return true;
}

bool cli_targets_choose(cli_targets *targets, const cli_call *call, bool several,
                        pt_error **error) {
    *targets = (cli_targets){g_new0(cli_target, call->settings->len + 2), 0};
    const pt_chain *chain = call->chain;
    const char *output = cli_value(call, "output"), *format = cli_value(call, "format");
    const char *name = format ? format : output ? cli_extension(output) : "";
    cli_target table = main_table(chain);
    bool has_image = filter_at(chain, pt_chain_length(chain) - 1)->flags & PT_FILTER_MAKES_IMAGE;
    bool wants_table = table.table && (!output || (cli_table_codec(name) && !pt_codec_find(name)));

    if (has_image && !wants_table) {
        if (!output)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s makes an image: say where it goes, with -o FILE or -o FOLDER/",
                           call->about->name);
        add(targets, (cli_target){.path = output, .format = format},
            several && !cli_chain_has(chain, PT_FILTER_FOLDS | PT_FILTER_GENERATES));
        output = format = NULL;
    } else if (!refuse_encoding(call, error)) {
        return false;
    }
    add_extra_tables(targets, call);
    table.path = output ? output : "-";
    table.format = format;
    table.implied = !output;
    if (table.table && (output || !has_image || !prints(targets, call)))
        add(targets, table, false);

    for (size_t i = 0; i < targets->count; i++)
        if (!check_target(&targets->list[i], error))
            return false;
    return true;
}

static void append_folder(GString *out, const char *path) {
    const char *slash = strrchr(path, '/');
    g_string_append_len(out, path, slash ? MAX(slash - path, 1) : 0);
}

static void append_stem(GString *out, const char *relative) {
    const char *slash = strrchr(relative, '/'), *name = slash ? slash + 1 : relative;
    const char *extension = cli_extension(name);
    if (strcmp(name, "-") == 0)
        g_string_append(out, "stdin");
    else
        g_string_append_len(out, name, extension - name - (*extension ? 1 : 0));
}

static void append_extension(GString *out, const cli_target *target, const cli_input *input) {
    const char *own = cli_extension(input->relative);
    if (target->format)
        for (const char *at = target->format; *at; at++)
            g_string_append_c(out, g_ascii_tolower(*at));
    else /* TIFF holds whatever an input without a telling name may turn out to be */
        g_string_append(out, target->table ? "csv" : pt_codec_find(own) ? own : "tif");
}

static void expand(GString *out, const char *pattern, const cli_target *target,
                   const cli_input *input) {
    for (const char *field; (field = first_field(pattern));) {
        g_string_append_len(out, pattern, field - pattern);
        pattern = strchr(field, '}') + 1;
        size_t before = out->len;
        if (field[1] == 's')
            append_stem(out, input->relative);
        else if (field[1] == 'e')
            append_extension(out, target, input);
        else /* At the start it leads back to the input; further on it mirrors the tree. */
            append_folder(out, before ? input->relative : input->path);
        if (out->len == before && *pattern == '/' && (!before || out->str[before - 1] == '/'))
            pattern++;
    }
    g_string_append(out, pattern);
}

char *cli_target_path(const cli_target *target, const cli_input *input) {
    if (target->kind == CLI_TO_FILE)
        return g_strdup(target->path);
    GString *path = g_string_new(NULL);
    expand(path, target->path, target, input);
    bool is_folder = target->kind == CLI_TO_FOLDER;
    if (is_folder && !g_str_has_suffix(path->str, "/"))
        g_string_append_c(path, '/');
    if (is_folder || g_str_has_suffix(target->path, "/"))
        expand(path, is_folder ? "{dir}/{stem}.{ext}" : "{stem}.{ext}", target, input);
    return g_string_free(path, false);
}

bool cli_target_make_room(const cli_target *target, const char *path, pt_error **error) {
    return target->kind == CLI_TO_FILE || cli_make_parents(path, error);
}

bool cli_target_exists(const cli_target *target, const cli_input *input) {
    g_autofree char *path = cli_target_path(target, input);
    return strcmp(path, "-") != 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

pt_writer *cli_open_writer(const cli_call *call, const char *path, const char *codec,
                           pt_error **error) {
    pt_writer *writer = pt_writer_open(call->context, path, codec, error);
    for (const pt_param *const *option = cli_group_options(CLI_GROUP_ENCODING); *option; option++) {
        const char *value = cli_value(call, (*option)->key);
        if (writer && value && !pt_writer_set(writer, (*option)->key, value, error))
            pt_writer_close(&writer);
    }
    return writer;
}

/* The table's name, with the flags that change its meaning: "sums, mean". */
static char *value_label(const cli_target *target, const cli_call *call) {
    const pt_filter *filter = pt_chain_filter(call->chain, target->step);
    GString *label = g_string_new(target->table);
    for (const pt_param *const *param = target->filter->params; param && *param; param++)
        if ((*param)->type == PT_PARAM_BOOL && pt_filter_bool(filter, (*param)->key))
            g_string_append_printf(label, ", %s", (*param)->key);
    return g_string_free(label, false);
}

bool cli_target_write_table(const cli_target *target, const cli_call *call, cli_table *table,
                            const cli_input *input, bool several, pt_error **error) {
    g_autofree char *path = cli_target_path(target, input), *y_label = value_label(target, call);
    cli_table_style style = {
        .codec = table_codec(target, path, error),
        .file_column = several || strcmp(target->table, BOXES) == 0,
        .bare = target->implied && !target->format,
        .title = target->filter->title ? target->filter->title : target->filter->name,
        .y_label = y_label,
    };
    return style.codec && cli_target_make_room(target, path, error) &&
           cli_table_write(table, call->context, &style, path, error);
}
