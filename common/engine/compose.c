/* From the filters that a chain names to those that compute: the parts of composed filters, and the
 * conversion that the chain's own options ask for. */
#include <glib.h>

#include "engine/builtin.h"
#include "engine/filter.h"

/* A filter that is composed of itself stops here. */
#define MAX_DEPTH 8

static bool prepare_filters(const pt_chain *chain, pt_error **error) {
    for (size_t i = 0; i < chain->length; i++)
        if (!pt_filter_prepare(chain->filters[i], error))
            return false;
    return true;
}

/* A part's `prepare` must see that it has the image. A run takes the image itself from the whole.
 */
static bool share_images(const pt_filter *whole, pt_filter *part, pt_error **error) {
    for (const pt_param *const *param = part->descriptor->params; *param; param++) {
        const pt_slot *shared = pt_filter_slot(whole, (*param)->key);
        if ((*param)->type == PT_PARAM_IMAGE && shared && shared->present &&
            !(shared->text ? pt_filter_set(part, (*param)->key, shared->text, error)
                           : pt_filter_set_input(part, (*param)->key, &shared->input, error)))
            return false;
    }
    return true;
}

/* Hosts go by the descriptor of the whole, so it must say what its parts do. */
static bool check_parts(const pt_filter *whole, const pt_chain *parts, pt_error **error) {
    if (!parts->length && whole->descriptor->plan)
        return true;
    bool spans = false;
    for (size_t i = 0; i < parts->length; i++)
        spans |= pt_filter_spans(parts->filters[i]);
    if (parts->length && !parts->settings && spans == pt_filter_spans(whole) &&
        pt_filter_is(parts->filters[0], PT_FILTER_GENERATES) ==
            pt_filter_is(whole, PT_FILTER_GENERATES) &&
        pt_filter_is(parts->filters[parts->length - 1], PT_FILTER_MAKES_IMAGE) ==
            pt_filter_is(whole, PT_FILTER_MAKES_IMAGE))
        return true;
    return pt_fail(error, PT_ERROR_ARGUMENT,
                   "its parts must be filters that together do what its flags say");
}

pt_chain *pt_filter_compose(const pt_filter *filter, pt_error **error) {
    if (filter->depth == MAX_DEPTH) {
        pt_fail(error, PT_ERROR_LIMIT, "filters are composed at most %d deep", MAX_DEPTH);
        return NULL;
    }
    pt_chain *parts = pt_chain_new(error);
    if (!parts)
        return NULL;
    parts->whole = filter;
    bool done =
        filter->descriptor->compose(filter, parts, error) && check_parts(filter, parts, error);
    for (size_t i = 0; done && i < parts->length; i++)
        done = share_images(filter, parts->filters[i], error);
    if (!done || !prepare_filters(parts, error))
        pt_chain_free(&parts);
    return parts;
}

static bool add_stage(pt_stages *stages, pt_stage stage, pt_error **error) {
    const pt_chain *parts = stage.filter->parts;
    if (parts && parts->length) {
        for (size_t i = 0; i < parts->length; i++)
            if (!add_stage(stages, (pt_stage){parts->filters[i], stage.whole, stage.place}, error))
                return false;
        return true;
    }
    if (stages->count > PT_MAX_CHAIN)
        return pt_fail(error, PT_ERROR_LIMIT, "a chain holds up to %d filters, with their parts",
                       PT_MAX_CHAIN);
    pt_stage *list = pt_resize(stages->list, stages->count + 1, sizeof *list, error);
    if (!list)
        return false;
    list[stages->count++] = stage;
    stages->list = list;
    return true;
}

/* The last filter takes such an option itself if it can, which spares a rounding. */
static bool last_filter_takes(const pt_chain *chain, const char *key, const char *value) {
    const pt_param *own =
        chain->length ? pt_option_find(chain->filters[chain->length - 1]->descriptor->params, key)
                      : NULL;
    return own && pt_value_parse(own, value, &(pt_value){0}, NULL);
}

/* The chain keeps this filter, so that a profile is read once for all runs. */
bool pt_chain_renew_converter(pt_chain *chain, pt_error **error) {
    g_clear_pointer(&chain->converter, pt_filter_free);
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_SAMPLES); *option; option++) {
        const char *key = (*option)->key, *value = pt_chain_get(chain, key);
        if (!value || last_filter_takes(chain, key, value))
            continue;
        if (!chain->converter)
            chain->converter = pt_filter_new(pt_builtin_find(PT_CONVERTER), error);
        if (!chain->converter || !pt_filter_set(chain->converter, key, value, error))
            return false;
    }
    return true;
}

static bool offer_to_last_filter(pt_stages *stages, const pt_chain *chain, const char *key,
                                 pt_error **error) {
    const char *value = pt_chain_get(chain, key);
    if (!value || !chain->length)
        return true;
    const pt_filter *last = chain->filters[chain->length - 1];
    if (!pt_filter_is(last, PT_FILTER_MAKES_IMAGE))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{%s}} is for an image, but %s makes a table; put " PT_CONVERTER
                       " with {{%s}} before it",
                       key, last->descriptor->name, key);
    if (!last_filter_takes(chain, key, value))
        return true;
    if (!stages->last)
        stages->last = pt_filter_copy(last, error);
    return stages->last && pt_filter_set(stages->last, key, value, error);
}

static bool add_filter(pt_stages *stages, pt_filter *filter, size_t place, pt_error **error) {
    return pt_filter_prepare(filter, error) &&
           add_stage(stages, (pt_stage){filter, filter, (uint32_t)place}, error);
}

bool pt_chain_expand(const pt_chain *chain, pt_stages *stages, pt_error **error) {
    *stages = (pt_stages){0};
    size_t last = chain->length ? chain->length - 1 : 0;
    for (const pt_param *const *option = pt_chain_options(PT_CHAIN_SAMPLES); *option; option++)
        if (!offer_to_last_filter(stages, chain, (*option)->key, error))
            return false;
    for (size_t i = 0; i < chain->length; i++) {
        pt_filter *changed = i == last ? stages->last : NULL;
        if (!add_filter(stages, changed ? changed : chain->filters[i], i, error))
            return false;
    }
    return !chain->converter || add_filter(stages, chain->converter, last, error);
}

void pt_stages_clear(pt_stages *stages) {
    pt_filter_free(stages->last);

    pt_free(stages->list);
    *stages = (pt_stages){0};
}

bool pt_chain_prepare(const pt_chain *chain, pt_error **error) {
    pt_stages stages;
    bool ready = pt_chain_expand(chain, &stages, error);
    pt_stages_clear(&stages);
    return ready;
}
