#include "arguments.h"

#include <string.h>

#include "base/text.h"
#include "command.h"

typedef struct parser {
    cli_call *call;
    char *const *next, *const *end;
    pt_error **error;
} parser;

static size_t last_step(const cli_call *call) {
    return call->chain ? pt_chain_length(call->chain) - 1 : CLI_NO_STEP;
}

static bool add_command(parser *p, const char *name) {
    cli_call *call = p->call;
    const pt_descriptor *before = call->about, *about = cli_about_find(name, p->error);
    if (!about)
        return false;
    if (before && (cli_command_of(before) || cli_command_of(about)))
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "%s is not a filter, so 'then' cannot join it",
                       cli_command_of(before) ? before->name : name);
    call->about = about;
    if (cli_command_of(about))
        return true;
    if (!call->chain)
        call->chain = pt_chain_new(p->error);
    return call->chain && pt_chain_add(call->chain, name, p->error);
}

/* The command's own options hide the shared ones. */
static cli_setting find_option(const cli_call *call, const char *key) {
    const pt_param *own = call->about ? cli_option_find(call->about->params, key) : NULL;
    unsigned group;
    if (own)
        return (cli_setting){own, last_step(call), NULL};
    return (cli_setting){cli_shared_option(key, &group), CLI_NO_STEP, NULL};
}

static const pt_param *near_option(const pt_param *const *list, const char *key) {
    for (; list && *list; list++)
        if (pt_text_is_near(key, (*list)->key))
            return *list;
    return NULL;
}

static bool refuse_option(parser *p, const char *key) {
    const cli_call *call = p->call;
    for (size_t i = 0; call->chain && i < pt_chain_length(call->chain); i++) {
        const pt_descriptor *earlier = pt_filter_descriptor(pt_chain_filter(call->chain, i));
        if (pt_descriptor_param(earlier, key))
            return pt_fail(p->error, PT_ERROR_ARGUMENT,
                           "--%s is an option of %s: put it before the 'then' that follows %s", key,
                           earlier->name, earlier->name);
    }
    if (!call->about)
        return pt_fail(p->error, PT_ERROR_ARGUMENT,
                       "unknown option --%s; a command's own options go after its name", key);
    const char *name = call->about->name;
    const pt_param *near = near_option(call->about->params, key);
    for (unsigned group = 1; !near && group & CLI_GROUP_ALL; group <<= 1)
        if (group & cli_groups_of(call->about))
            near = near_option(cli_group_options(group), key);
    if (near)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "%s: unknown option --%s; did you mean --%s?",
                       name, key, near->key);
    return pt_fail(p->error, PT_ERROR_ARGUMENT,
                   "%s: unknown option --%s; 'pixtally %s --help' lists the options", name, key,
                   name);
}

static bool store(parser *p, cli_setting setting) {
    const pt_param *option = setting.option;
    if (!setting.value && option->type == PT_PARAM_BOOL)
        setting.value = "true";
    /* A forgotten value must not turn the next option into a file's name. */
    if (!setting.value && p->next != p->end && !g_str_has_prefix(*p->next, "--") &&
        strcmp(*p->next, "-o") != 0)
        setting.value = *p->next++;
    if (!setting.value || !*setting.value)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "--%s needs a value", option->key);

    bool names_file = option->type == PT_PARAM_IMAGE || option->type == PT_PARAM_TABLE ||
                      option->type == PT_PARAM_POINTS;
    if (setting.step != CLI_NO_STEP && !names_file)
        return pt_filter_set(pt_chain_filter(p->call->chain, setting.step), option->key,
                             setting.value, p->error);
    if (option->type == PT_PARAM_POINTS)
        g_ptr_array_add(p->call->operands, (void *)setting.value);
    else
        g_array_append_val(p->call->settings, setting);
    return cli_option_check(option, setting.value, p->error);
}

static bool parse_long(parser *p, const char *word) {
    const char *equals = strchr(word, '=');
    g_autofree char *key = g_strndup(word, equals ? (size_t)(equals - word) : strlen(word));
    cli_setting setting = find_option(p->call, key);
    setting.value = equals ? equals + 1 : NULL;
    if (!setting.option && !equals && g_str_has_prefix(key, "no-")) {
        setting = find_option(p->call, key + strlen("no-"));
        setting.value = "false";
        if (setting.option && setting.option->type != PT_PARAM_BOOL)
            setting.option = NULL;
    }
    return setting.option ? store(p, setting) : refuse_option(p, key);
}

static bool parse_letters(parser *p, const char *word) {
    /* A value is never glued on: "-output" would write a file called "utput". */
    for (const char *at = word + 1; *at; at++) {
        const pt_param *option = cli_option_of_letter(*at);
        if (!option || (at[1] && option->type != PT_PARAM_BOOL))
            return pt_fail(p->error, PT_ERROR_ARGUMENT,
                           "unknown option %s; long options start with --, and a file of that "
                           "name is ./%s",
                           word, word);
        if (!store(p, (cli_setting){option, CLI_NO_STEP, NULL}))
            return false;
    }
    return true;
}

static bool parse_word(parser *p) {
    const char *word = *p->next++;
    if (strcmp(word, "--") == 0) {
        while (p->next != p->end)
            g_ptr_array_add(p->call->operands, *p->next++);
        return true;
    }
    if (word[0] == '-' && word[1])
        return word[1] == '-' ? parse_long(p, word + 2) : parse_letters(p, word);
    if (!p->call->about)
        return add_command(p, word);
    if (!*word)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "an input's name is empty");
    if (strcmp(word, "then") != 0) {
        g_ptr_array_add(p->call->operands, (void *)word);
        return true;
    }
    if (p->next == p->end)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "'then' needs a command after it");
    return add_command(p, *p->next++);
}

static bool refuse_misplaced(const cli_call *call, pt_error **error) {
    const cli_command *command = cli_command_of(call->about);
    if (!command)
        return true;
    if (!command->operands && call->operands->len)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s takes no input, but was given '%s'",
                       call->about->name, (const char *)call->operands->pdata[0]);
    for (size_t i = 0; i < call->settings->len; i++) {
        const pt_param *option = g_array_index(call->settings, cli_setting, i).option;
        unsigned group;
        if (cli_shared_option(option->key, &group) == option &&
            !(group & cli_groups_of(call->about)))
            return pt_fail(error, PT_ERROR_ARGUMENT, "--%s does not apply to %s", option->key,
                           call->about->name);
    }
    return true;
}

/* The last filter takes these itself if it can, which spares a rounding. */
static bool add_conversion(cli_call *call, pt_error **error) {
    for (const pt_param *const *option = cli_group_options(CLI_GROUP_SAMPLES); *option; option++) {
        const char *key = (*option)->key, *value = cli_value(call, key);
        if (!cli_value_at(call, key, 0))
            continue;
        pt_filter *filter = pt_chain_filter(call->chain, last_step(call));
        const pt_descriptor *last = pt_filter_descriptor(filter);
        if (!(last->flags & PT_FILTER_MAKES_IMAGE))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "--%s is for an image, but %s makes a table; put '" CLI_CONVERTER
                           " --%s ... then' before it",
                           key, last->name, key);
        if (!pt_descriptor_param(last, key))
            filter = pt_chain_add(call->chain, CLI_CONVERTER, error);
        if (!filter || !pt_filter_set(filter, key, value, error))
            return false;
    }
    return true;
}

bool cli_call_parse(cli_call *call, char *const *words, size_t count, pt_error **error) {
    *call = (cli_call){.settings = g_array_new(false, false, sizeof(cli_setting)),
                       .operands = g_ptr_array_new()};
    parser p = {call, words, words + count, error};
    while (p.next != p.end)
        if (!parse_word(&p))
            return false;
    if (!call->about || cli_flag(call, "help"))
        return true;
    return call->chain ? add_conversion(call, error) : refuse_misplaced(call, error);
}

void cli_call_free(cli_call *call) {
    pt_chain_free(&call->chain);
    g_array_unref(call->settings);
    g_ptr_array_unref(call->operands);
}

const char *cli_value_at(const cli_call *call, const char *key, size_t index) {
    for (size_t i = 0; i < call->settings->len; i++) {
        const cli_setting *setting = &g_array_index(call->settings, cli_setting, i);
        if (setting->step == CLI_NO_STEP && strcmp(setting->option->key, key) == 0 && !index--)
            return setting->value;
    }
    return NULL;
}

const char *cli_value(const cli_call *call, const char *key) {
    const pt_param *own =
        call->about && !call->chain ? cli_option_find(call->about->params, key) : NULL;
    const char *value = own ? own->default_value : NULL, *later;
    for (size_t i = 0; (later = cli_value_at(call, key, i)); i++)
        value = later;
    return value;
}

bool cli_flag(const cli_call *call, const char *key) {
    const char *value = cli_value(call, key);
    bool flag;
    return value && pt_parse_bool(value, &flag) && flag;
}

double cli_number(const cli_call *call, const char *key) {
    const char *value = cli_value(call, key);
    double number;
    return value && pt_parse_real(value, &number) ? number : 0;
}
