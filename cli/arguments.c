#include "arguments.h"

#include <string.h>

#include "base/text.h"
#include "base/words.h"
#include "command.h"

typedef struct parser {
    cli_call *call;
    GPtrArray
        *shared; /* options and their values in turn, which wait for the last command's name */
} parser;

static void add_setting(GPtrArray *settings, const char *key, const char *value) {
    g_ptr_array_add(settings, (void *)key);
    g_ptr_array_add(settings, (void *)value);
}

static const pt_descriptor *take_name(void *user, const char *name, pt_error **error) {
    cli_call *call = ((parser *)user)->call;
    const pt_descriptor *before = call->about, *about = cli_about_find(name, error);
    if (about && before && (cli_command_of(before) || cli_command_of(about))) {
        pt_fail(error, PT_ERROR_ARGUMENT, "%s is not a filter, so 'then' cannot join it",
                cli_command_of(before) ? before->name : name);
        return NULL;
    }
    call->about = about;
    if (!about || cli_command_of(about))
        return about;
    if (!call->chain)
        call->chain = pt_chain_new(error);
    return call->chain && pt_chain_add(call->chain, name, error) ? about : NULL;
}

static bool set_filter(cli_call *call, const pt_param *option, const char *value,
                       pt_error **error) {
    if (option->type == PT_PARAM_POINTS) {
        g_ptr_array_add(call->operands, (void *)value);
        return true;
    }
    if (!value)
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} needs a value", option->key);
    /* Here a table's option always names a file, even one called "1". */
    g_autofree char *path = option->type == PT_PARAM_TABLE && pt_parse_bool(value, &(bool){false})
                                ? g_strconcat("./", value, NULL)
                                : NULL;
    return pt_filter_set(pt_chain_filter(call->chain, pt_chain_length(call->chain) - 1),
                         option->key, path ? path : value, error);
}

static bool take_option(void *user, const pt_param *option, bool is_own, const char *value,
                        pt_error **error) {
    parser *p = user;
    cli_call *call = p->call;
    if (is_own && call->chain)
        return set_filter(call, option, value, error);
    if (!pt_value_parse(option, value, &(pt_value){0}, error))
        return false;
    if (is_own && pt_option_find(pt_job_options(PT_JOB_COMPARE), option->key) == option)
        add_setting(call->for_library, option->key, value);
    else if (is_own || cli_group_of(option) == CLI_GROUP_GENERAL)
        add_setting(call->for_program, option->key, value);
    else
        add_setting(p->shared, (const void *)option, value);
    return true;
}

static bool take_operand(void *user, const char *word, pt_error **error) {
    g_ptr_array_add(((parser *)user)->call->operands, (void *)word);
    return *word || pt_fail(error, PT_ERROR_ARGUMENT, "an input's name is empty");
}

static bool hand_out_shared(const parser *p, pt_error **error) {
    cli_call *call = p->call;
    for (size_t i = 0; i < p->shared->len; i += 2) {
        const pt_param *option = p->shared->pdata[i];
        const char *value = p->shared->pdata[i + 1];
        unsigned group = cli_group_of(option);
        if (!(group & cli_groups_of(call->about)))
            return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} does not apply to %s", option->key,
                           call->about->name);
        if (!call->chain || !(group & CLI_GROUPS_OF_CHAIN))
            add_setting(call->for_library, option->key, value);
        else if (!pt_chain_set(call->chain, option->key, value, error))
            return false;
    }
    return true;
}

static bool check_operands(const cli_call *call, pt_error **error) {
    const cli_command *command = cli_command_of(call->about);
    if (command && !command->operands && call->operands->len)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s takes no input, but was given '%s'",
                       call->about->name, cli_strings(call->operands)[0]);
    for (size_t i = 0; !command && i < call->operands->len; i++) {
        const char *word = call->operands->pdata[i];
        if (!strchr(word, '.') && pt_descriptor_find(word, NULL) &&
            !g_file_test(word, G_FILE_TEST_EXISTS))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "%s: no such file; to chain the command, write 'then %s'", word, word);
    }
    return true;
}

bool cli_call_parse(cli_call *call, const char *const *words, pt_error **error) {
    *call = (cli_call){.operands = g_ptr_array_new(),
                       .for_library = g_ptr_array_new(),
                       .for_program = g_ptr_array_new()};
    const pt_param *const *groups[CLI_GROUP_COUNT + 1] = {NULL};
    for (unsigned i = 0; i < CLI_GROUP_COUNT; i++)
        groups[i] = cli_group_options(1U << i);
    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    parser p = {call, shared};
    bool parsed = pt_words_parse(
        &(pt_grammar){&p, groups, cli_option_of_letter, take_name, take_option, take_operand},
        words, error);
    g_ptr_array_add(call->for_program, NULL);
    if (parsed && call->about && !cli_flag(call, "help"))
        parsed = check_operands(call, error) && hand_out_shared(&p, error);
    g_ptr_array_add(call->for_library, NULL);
    g_ptr_array_add(call->operands, NULL);
    return parsed;
}

void cli_call_free(cli_call *call) {
    pt_chain_free(&call->chain);
    g_ptr_array_unref(call->operands);
    g_ptr_array_unref(call->for_library);
    g_ptr_array_unref(call->for_program);
}

const char *cli_value(const cli_call *call, const char *key) {
    return pt_setting(cli_strings(call->for_program), key);
}

bool cli_flag(const cli_call *call, const char *key) {
    return pt_setting_flag(cli_strings(call->for_program), key);
}
