/* Building chains. */
#include "engine/filter.h"

#include "engine/builtin.h"

pt_chain *pt_chain_new(pt_error **error) {
    return pt_alloc_zeroed(1, sizeof(pt_chain), error);
}

void pt_chain_free(pt_chain **handle) {
    pt_chain *chain = *handle;
    if (!chain)
        return;
    for (size_t i = 0; i < chain->length; i++)
        pt_filter_free(chain->filters[i]);
    for (char **setting = chain->settings; setting && *setting; setting += 2)
        pt_free(setting[1]);
    pt_filter_free(chain->converter);
    pt_free(chain->settings);
    pt_free(chain->filters);
    pt_free(chain);
    *handle = NULL;
}

static bool may_follow(const pt_chain *chain, const pt_descriptor *next, pt_error **error) {
    if (!chain->length)
        return true;
    const pt_descriptor *last = chain->filters[chain->length - 1]->descriptor;
    if (chain->length == PT_MAX_CHAIN)
        return pt_fail(error, PT_ERROR_LIMIT, "a chain holds up to %d filters", PT_MAX_CHAIN);
    if (next->flags & PT_FILTER_GENERATES)
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s reads no image, so it must come first",
                       next->name);
    return last->flags & PT_FILTER_MAKES_IMAGE ||
           pt_fail(error, PT_ERROR_ARGUMENT, "%s makes no image, so %s cannot follow it",
                   last->name, next->name);
}

/* Takes over the filter, which may be NULL after a failure. */
static pt_filter *append(pt_chain *chain, pt_filter *filter, pt_error **error) {
    pt_filter **filters =
        filter ? pt_resize(chain->filters, chain->length + 1, sizeof(void *), error) : NULL;
    if (!filters) {
        pt_filter_free(filter);
        return NULL;
    }
    chain->filters = filters;
    filter->depth = chain->whole ? chain->whole->depth + 1 : 0;
    return filters[chain->length++] = filter;
}

/* A built-in filter is composed of built-in ones, whatever names plugins have taken. */
static const pt_descriptor *find_descriptor(const pt_chain *chain, const char *name,
                                            pt_error **error) {
    const pt_descriptor *whole = chain->whole ? chain->whole->descriptor : NULL;
    const pt_descriptor *builtin =
        whole && pt_builtin_find(whole->name) == whole ? pt_builtin_find(name) : NULL;
    return builtin ? builtin : pt_descriptor_find(name, error);
}

pt_filter *pt_chain_add(pt_chain *chain, const char *name, pt_error **error) {
    const pt_descriptor *descriptor = find_descriptor(chain, name, error);
    if (!descriptor || !may_follow(chain, descriptor, error))
        return NULL;
    pt_filter *filter = append(chain, pt_filter_new(descriptor, error), error);
    return filter && pt_chain_renew_converter(chain, error) ? filter : NULL;
}

pt_chain *pt_chain_copy(const pt_chain *chain, pt_error **error) {
    pt_chain *copy = pt_chain_new(error);
    for (size_t i = 0; copy && i < chain->length; i++)
        if (!append(copy, pt_filter_copy(chain->filters[i], error), error))
            pt_chain_free(&copy);
    for (char **setting = chain->settings; copy && setting && *setting; setting += 2)
        if (!pt_chain_set(copy, setting[0], setting[1], error))
            pt_chain_free(&copy);
    if (copy && chain->converter) {
        pt_filter_free(copy->converter);
        copy->converter = pt_filter_copy(chain->converter, error);
        if (!copy->converter)
            pt_chain_free(&copy);
    }
    return copy;
}

size_t pt_chain_length(const pt_chain *chain) {
    return chain->length;
}

pt_filter *pt_chain_filter(const pt_chain *chain, size_t index) {
    return index < chain->length ? chain->filters[index] : NULL;
}

static bool keeps_inputs_apart(const pt_filter *filter) {
    for (size_t i = 0; i < filter->slot_count; i++)
        if (filter->descriptor->params[i]->flags & PT_PARAM_EACH_INPUT &&
            filter->slots[i].value.whole)
            return true;
    return false;
}

bool pt_chain_spans_frames(const pt_chain *chain) {
    for (size_t i = 0; i < chain->length; i++)
        if (pt_filter_spans(chain->filters[i]) && !keeps_inputs_apart(chain->filters[i]))
            return true;
    return false;
}
