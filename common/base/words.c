#include "base/words.h"

#include <glib.h>
#include <string.h>

typedef struct parser {
    const pt_grammar *grammar;
    const char *const *next;
    GPtrArray *named; /* the descriptors so far */
    pt_error **error;
} parser;

static const pt_descriptor *current(const parser *p) {
    return p->named->len ? p->named->pdata[p->named->len - 1] : NULL;
}

static bool is_own(const parser *p, const pt_param *option) {
    return current(p) && pt_option_find(current(p)->params, option->key) == option;
}

static const pt_param *search(const parser *p, const char *key,
                              const pt_param *(*match)(const pt_param *const *list,
                                                       const char *key)) {
    const pt_param *option = current(p) ? match(current(p)->params, key) : NULL;
    for (size_t i = 0; !option && p->grammar->shared[i]; i++)
        option = match(p->grammar->shared[i], key);
    return option;
}

static bool take_name(parser *p, const char *name) {
    const pt_descriptor *about = p->grammar->take_name(p->grammar->user, name, p->error);
    if (about)
        g_ptr_array_add(p->named, (void *)about);
    return about != NULL;
}

static bool refuse_option(const parser *p, const char *key) {
    for (size_t i = 0; i < p->named->len; i++) {
        const pt_descriptor *earlier = p->named->pdata[i];
        if (pt_option_find(earlier->params, key))
            return pt_fail(p->error, PT_ERROR_ARGUMENT,
                           "{{%s}} is an option of %s: put it before the 'then' that follows %s",
                           key, earlier->name, earlier->name);
    }
    if (!current(p))
        return pt_fail(p->error, PT_ERROR_ARGUMENT,
                       "unknown option {{%s}}; a command's own options go after its name", key);
    const pt_param *near = search(p, key, pt_option_near);
    if (near)
        return pt_fail(p->error, PT_ERROR_ARGUMENT,
                       "%s: unknown option {{%s}}; did you mean {{%s}}?", current(p)->name, key,
                       near->key);
    return pt_fail(p->error, PT_ERROR_ARGUMENT, "%s: unknown option {{%s}}", current(p)->name, key);
}

/* A forgotten value must not turn the next option into a file's name. */
static bool is_value(const pt_param *option, const char *word) {
    return word && !g_str_has_prefix(word, "--") && strcmp(word, "-o") != 0 &&
           (option->type != PT_PARAM_TABLE || strcmp(word, "then") != 0);
}

static bool offers(const pt_param *option, const char *value) {
    return option && option->type == PT_PARAM_CHOICE && g_strv_contains(option->choices, value);
}

/* A command's own option hides the shared one of its name, but not the further choices of that. */
static const pt_param *option_for(const parser *p, const pt_param *option, const char *value) {
    if (!value || option->type != PT_PARAM_CHOICE || offers(option, value))
        return option;
    for (size_t i = 0; p->grammar->shared[i]; i++) {
        const pt_param *shared = pt_option_find(p->grammar->shared[i], option->key);
        if (offers(shared, value))
            return shared;
    }
    return option;
}

static bool take_option(parser *p, const pt_param *option, const char *value) {
    if (!value && option->type == PT_PARAM_BOOL)
        value = "true";
    if (!value && is_value(option, *p->next))
        value = *p->next++;
    if (value ? !*value : option->type != PT_PARAM_TABLE)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "{{%s}} needs a value", option->key);
    option = option_for(p, option, value);
    return p->grammar->take_option(p->grammar->user, option, is_own(p, option), value, p->error);
}

static bool parse_long(parser *p, const char *word) {
    const char *equals = strchr(word, '=');
    g_autofree char *key = g_strndup(word, equals ? (size_t)(equals - word) : strlen(word));
    const pt_param *option = search(p, key, pt_option_find);
    if (option)
        return take_option(p, option, equals ? equals + 1 : NULL);
    if (!equals && g_str_has_prefix(key, "no-"))
        option = search(p, key + strlen("no-"), pt_option_find);
    if (option && (option->type == PT_PARAM_BOOL || option->type == PT_PARAM_TABLE))
        return take_option(p, option, "false");
    return refuse_option(p, key);
}

static bool parse_letters(parser *p, const char *word) {
    /* A value is never glued on: "-output" would write a file called "utput". */
    for (const char *at = word + 1; *at; at++) {
        const pt_param *option = p->grammar->option_of_letter(*at);
        if (!option || (at[1] && option->type != PT_PARAM_BOOL))
            return pt_fail(p->error, PT_ERROR_ARGUMENT,
                           "unknown option %s; long options start with --, and a file of that "
                           "name is ./%s",
                           word, word);
        if (!take_option(p, option, NULL))
            return false;
    }
    return true;
}

static bool parse_word(parser *p) {
    const pt_grammar *grammar = p->grammar;
    const char *word = *p->next++;
    if (strcmp(word, "--") == 0) {
        while (*p->next)
            if (!grammar->take_operand(grammar->user, *p->next++, p->error))
                return false;
        return true;
    }
    if (g_str_has_prefix(word, "--"))
        return parse_long(p, word + 2);
    if (word[0] == '-' && word[1] && grammar->option_of_letter)
        return parse_letters(p, word);
    if (!current(p))
        return take_name(p, word);
    if (strcmp(word, "then") != 0)
        return grammar->take_operand(grammar->user, word, p->error);
    if (!*p->next)
        return pt_fail(p->error, PT_ERROR_ARGUMENT, "a command must follow 'then'");
    return take_name(p, *p->next++);
}

bool pt_words_parse(const pt_grammar *grammar, const char *const *words, pt_error **error) {
    g_autoptr(GPtrArray) named = g_ptr_array_new();
    parser p = {grammar, words, named, error};
    while (*p.next)
        if (!parse_word(&p))
            return false;
    return true;
}
