#include "help/help.h"

#include <string.h>

#include "command.h"
#include "console.h"

static int run(const cli_call *call, pt_error **error) {
    const char *form = cli_value(call, "as") ? cli_value(call, "as") : "text";
    const pt_descriptor *about = NULL;
    if (call->operands->pdata[0] && !(about = cli_about_find(call->operands->pdata[0], error)))
        return CLI_FAILED;
    g_autoptr(GString) text = g_string_new(NULL);
    if (strcmp(form, "man") == 0)
        cli_man_page(text);
    else if (strcmp(form, "markdown") == 0)
        cli_markdown_reference(text);
    else if (strcmp(form, "bash") == 0)
        cli_bash_completion(text);
    else
        cli_help(text, about);
    return cli_print(text, error);
}

static const pt_param *const options[] = {
    PT_OPTION("as", PT_PARAM_CHOICE, NULL,
              .help = "Print the whole manual as a man page or as Markdown, or the completion "
                      "script for bash.",
              .default_value = "text",
              .choices = (const char *const[]){"text", "man", "markdown", "bash", NULL}),
    NULL,
};

static const cli_command help = {
    .about = {.name = "help", .summary = "Describe the program or one command", .params = options},
    .operands = "[COMMAND]",
    .run = run,
};

CLI_COMMAND(help)
