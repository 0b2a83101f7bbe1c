#include "command.h"

#include <string.h>

#include "base/text.h"

const pt_param cli_json_option = {
    .size = sizeof(pt_param), .key = "json", .help = "Print JSON.", .type = PT_PARAM_BOOL};

static GSList *commands;

int cli_print(const GString *text, pt_error **error) {
    pt_file *file = pt_file_create("-", error);
    bool written =
        file && pt_file_write(file, text->str, text->len, error) && pt_file_commit(file, error);
    pt_file_close(&file);
    return written ? CLI_DONE : CLI_FAILED;
}

int cli_print_json(json_t *value, pt_error **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    pt_append_json(text, value);
    g_string_append_c(text, '\n');
    return cli_print(text, error);
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const cli_command *)a)->about.name, ((const cli_command *)b)->about.name);
}

void cli_command_register(const cli_command *command) {
    commands = g_slist_insert_sorted(commands, (void *)command, by_name);
}

static const cli_command *find_command(const char *name) {
    const cli_command wanted = {.about.name = name};
    const GSList *link = g_slist_find_custom(commands, &wanted, by_name);
    return link ? link->data : NULL;
}

const pt_descriptor *cli_about_at(size_t index) {
    size_t filters = 0;
    while (pt_descriptor_at(filters))
        filters++;
    if (index < filters)
        return pt_descriptor_at(index);
    const cli_command *command = g_slist_nth_data(commands, index - filters);
    return command ? &command->about : NULL;
}

const cli_command *cli_command_of(const pt_descriptor *about) {
    const cli_command *command = find_command(about->name);
    return command && &command->about == about ? command : NULL;
}

unsigned cli_groups_of(const pt_descriptor *about) {
    const cli_command *command = cli_command_of(about);
    return command ? command->groups | CLI_GROUP_GENERAL : CLI_GROUP_ALL;
}

const pt_descriptor *cli_about_find(const char *name, pt_error **error) {
    const cli_command *command = find_command(name);
    const pt_descriptor *about = command ? &command->about : pt_descriptor_find(name, NULL);
    if (about)
        return about;
    for (size_t i = 0; (about = cli_about_at(i)); i++)
        if (pt_text_is_near(name, about->name))
            pt_fail(error, PT_ERROR_ARGUMENT, "unknown command '%s'; did you mean '%s'?", name,
                    about->name);
    pt_fail(error, PT_ERROR_ARGUMENT, "unknown command '%s'; 'pixtally --help' lists them", name);
    return NULL;
}
