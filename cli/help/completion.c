/* Completion for bash. The script asks the program for the names of models, as they vary by
 * machine. */
#include <string.h>

#include "command.h"
#include "help/help.h"

static const char driver[] =
    "_pixtally() {\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
    "    local command='' words='' options='' files='' i\n"
    "    if [[ $word == = ]]; then\n"
    "        word=''\n"
    "    elif [[ $option == = ]]; then\n"
    "        option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
    "        if [[ ${COMP_WORDS[i]} == 'then' ]]; then\n"
    "            command=''\n"
    "        elif [[ -z $command && \" $_pixtally_commands \" == *\" ${COMP_WORDS[i]} \"* ]]; "
    "then\n"
    "            command=${COMP_WORDS[i]}\n"
    "        fi\n"
    "    done\n"
    "    if _pixtally_values \"$command\" \"$option\"; then\n"
    "        :\n"
    "    elif [[ $word == -* ]]; then\n"
    "        _pixtally_options \"$command\"\n"
    "        words=$options\n"
    "    elif [[ -z $command || $command == help ]]; then\n"
    "        words=$_pixtally_commands\n"
    "    else\n"
    "        files=yes\n"
    "        [[ $word == th* ]] && words='then'\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(\n"
    "        compgen -W \"$words\" -- \"$word\"\n"
    "        [[ -z $files ]] || compgen -f -- \"$word\"\n"
    "    )\n"
    "}\n\n"
    "complete -o filenames -F _pixtally pixtally\n";

static void append_keys(GString *out, const pt_param *const *option) {
    for (; option && *option; option++)
        if ((*option)->type != PT_PARAM_POINTS)
            g_string_append_printf(out, " --%s", (*option)->key);
}

static void append_option_case(GString *out, const pt_descriptor *about) {
    g_string_append_printf(out, "    %s) options='", about ? about->name : "*");
    append_keys(out, about ? about->params : NULL);
    for (unsigned group = 1; group & CLI_GROUP_ALL; group <<= 1)
        if (!about || group & cli_groups_of(about))
            append_keys(out, cli_group_options(group));
    g_string_append(out, "' ;;\n");
}

static void append_value_case(GString *out, const pt_descriptor *about, const pt_param *option) {
    if (option->type == PT_PARAM_BOOL || option->type == PT_PARAM_POINTS)
        return;
    const char *command = about ? about->name : "*", *stands_for = option->placeholder;
    g_string_append_printf(out, "    %s:--%s", command, option->key);
    if (cli_option_letter(option))
        g_string_append_printf(out, " | %s:-%c", command, cli_option_letter(option));
    g_string_append(out, ")");
    bool is_text = option->type == PT_PARAM_TEXT;
    bool is_path =
        is_text && stands_for &&
        (strstr(stands_for, "FILE") || strstr(stands_for, "PATH") || strstr(stands_for, "DIR"));
    if (is_path && about && about->list_models) {
        g_string_append_printf(out, " words=$(\"${COMP_WORDS[0]}\" list --names %s 2>/dev/null)",
                               command);
    } else if (option->choices) {
        g_autofree char *joined = g_strjoinv(" ", (char **)option->choices);
        g_autofree char *quoted = g_shell_quote(joined);
        g_string_append_printf(out, " words=%s", quoted);
    }
    if (is_path || option->type == PT_PARAM_IMAGE || option->type == PT_PARAM_TABLE)
        g_string_append(out, " files=yes");
    g_string_append(out, " ;;\n");
}

void cli_bash_completion(GString *out) {
    const pt_descriptor *about;
    g_string_append(out, "# Completion for pixtally, from: pixtally help --as bash\n\n"
                         "_pixtally_commands='");
    for (size_t i = 0; (about = cli_about_at(i)); i++)
        g_string_append_printf(out, "%s%s", i ? " " : "", about->name);

    g_string_append(out, "'\n\n_pixtally_options() {\n    case $1 in\n");
    for (size_t i = 0; (about = cli_about_at(i)); i++)
        append_option_case(out, about);
    append_option_case(out, NULL);

    g_string_append(out, "    esac\n}\n\n# Fails unless the option takes a value.\n"
                         "_pixtally_values() {\n    case $1:$2 in\n");
    for (size_t i = 0; (about = cli_about_at(i)); i++)
        for (const pt_param *const *option = about->params; option && *option; option++)
            append_value_case(out, about, *option);
    for (unsigned group = 1; group & CLI_GROUP_ALL; group <<= 1)
        for (const pt_param *const *option = cli_group_options(group); *option; option++)
            append_value_case(out, NULL, *option);
    g_string_append(out, "    *) return 1 ;;\n    esac\n    return 0\n}\n\n");
    g_string_append(out, driver);
}
