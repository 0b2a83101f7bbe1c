/* Building chains, by calls or from text. */
#include "engine/filter.h"

#include <glib.h>
#include <string.h>

pt_chain *pt_chain_new(pt_error **error) {
    return pt_alloc_zeroed(1, sizeof(pt_chain), error);
}

void pt_chain_free(pt_chain **handle) {
    pt_chain *chain = *handle;
    if (!chain)
        return;
    for (size_t i = 0; i < chain->length; i++)
        pt_filter_free(chain->filters[i]);
    pt_free(chain->filters);
    pt_free(chain);
    *handle = NULL;
}

/* Each filter pulls from the one before it, so a chain's length is a depth of the stack. */
#define MAX_LENGTH 256

static bool may_follow(const pt_chain *chain, const pt_descriptor *next, pt_error **error) {
    if (!chain->length)
        return true;
    const pt_descriptor *last = chain->filters[chain->length - 1]->descriptor;
    if (chain->length == MAX_LENGTH)
        return pt_fail(error, PT_ERROR_LIMIT, "a chain holds up to %d filters", MAX_LENGTH);
    if (next->flags & PT_FILTER_GENERATES)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s reads no image, so it must come first",
                       next->name);
    return last->flags & PT_FILTER_MAKES_IMAGE ||
           pt_fail(error, PT_ERROR_ARGUMENT, "%s makes no image, so %s cannot follow it",
                   last->name, next->name);
}

pt_filter *pt_chain_add(pt_chain *chain, const char *name, pt_error **error) {
    const pt_descriptor *descriptor = pt_descriptor_find(name, error);
    if (!descriptor || !may_follow(chain, descriptor, error))
        return NULL;
    pt_filter **filters = pt_resize(chain->filters, chain->length + 1, sizeof(void *), error);
    if (!filters)
        return NULL;
    chain->filters = filters;
    pt_filter *filter = pt_filter_new(descriptor, error);
    if (filter)
        filters[chain->length++] = filter;
    return filter;
}

size_t pt_chain_length(const pt_chain *chain) {
    return chain->length;
}

pt_filter *pt_chain_filter(const pt_chain *chain, size_t index) {
    return index < chain->length ? chain->filters[index] : NULL;
}

bool pt_chain_prepare(const pt_chain *chain, pt_error **error) {
    for (size_t i = 0; i < chain->length; i++)
        if (!pt_filter_prepare(chain->filters[i], error))
            return false;
    return true;
}

bool pt_chain_spans_frames(const pt_chain *chain) {
    for (size_t i = 0; i < chain->length; i++)
        if (pt_filter_spans(chain->filters[i]))
            return true;
    return false;
}

static bool is_flag(const pt_filter *filter, const char *key) {
    const pt_param *param = pt_descriptor_param(filter->descriptor, key);
    return param && (param->type == PT_PARAM_BOOL || param->type == PT_PARAM_TABLE);
}

/* Takes the option at `*words`, and moves on to its last word. */
static bool read_option(pt_filter *filter, char ***words, pt_error **error) {
    char *key = **words + 2, *equals = strchr(key, '=');
    if (equals) {
        *equals = '\0';
        return pt_filter_set(filter, key, equals + 1, error);
    }
    if (is_flag(filter, key) || !pt_descriptor_param(filter->descriptor, key)) {
        bool negated = g_str_has_prefix(key, "no-") && is_flag(filter, key + 3);
        return pt_filter_set(filter, negated ? key + 3 : key, negated ? "false" : "true", error);
    }
    if (!(*words)[1])
        return pt_fail(error, PT_ERROR_ARGUMENT, "{{%s}} needs a value", key);
    return pt_filter_set(filter, key, *++*words, error);
}

static bool read_words(pt_chain *chain, char **words, pt_error **error) {
    pt_filter *filter = NULL;
    for (; *words; words++) {
        if (!filter) {
            filter = pt_chain_add(chain, *words, error);
            if (!filter)
                return false;
        } else if (strcmp(*words, "then") == 0) {
            filter = NULL;
        } else if (!g_str_has_prefix(*words, "--")) {
            return pt_fail(error, PT_ERROR_ARGUMENT, "expected an option or `then`, not '%s'",
                           *words);
        } else if (!read_option(filter, &words, error)) {
            return false;
        }
    }
    return filter || pt_fail(error, PT_ERROR_ARGUMENT, "a filter must follow `then`");
}

pt_chain *pt_chain_parse(const char *text, pt_error **error) {
    pt_chain *chain = pt_chain_new(error);
    if (!chain || !text[strspn(text, " \t\n")])
        return chain;
    char **words = NULL;
    if (!g_shell_parse_argv(text, NULL, &words, NULL))
        pt_fail(error, PT_ERROR_ARGUMENT, "the chain has a quote that does not close, or no words");
    if (!words || !read_words(chain, words, error))
        pt_chain_free(&chain);
    g_strfreev(words);
    return chain;
}
