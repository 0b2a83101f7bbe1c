/* A filter's values: setting them, and reading them back. */
#include "engine/filter.h"

#include <inttypes.h>

#include "base/text.h"
#include "engine/adopt.h"

static void forget_prepared(pt_filter *filter) {
    if (filter->prepared && filter->descriptor->release)
        filter->descriptor->release(filter->prepared);
    filter->prepared = NULL;
    filter->is_prepared = false;
}

void pt_filter_free(pt_filter *filter) {
    forget_prepared(filter);
    for (size_t i = 0; i < filter->value_count; i++)
        pt_free(filter->values[i].text);
    pthread_mutex_destroy(&filter->lock);
    pt_free(filter);
}

pt_filter *pt_filter_new(const pt_descriptor *descriptor, pt_error **error) {
    size_t count = 0;
    while (descriptor->params[count])
        count++;
    pt_filter *filter = pt_alloc_zeroed(1, sizeof *filter + count * sizeof(pt_value), error);
    if (!filter)
        return NULL;
    filter->descriptor = descriptor;
    filter->value_count = count;
    pthread_mutex_init(&filter->lock, NULL);
    for (size_t i = 0; i < count; i++) {
        if (!pt_filter_set(filter, descriptor->params[i]->key, NULL, error)) {
            pt_filter_free(filter);
            return NULL;
        }
    }
    return filter;
}

const pt_descriptor *pt_filter_descriptor(const pt_filter *filter) {
    return filter->descriptor;
}

const pt_value *pt_filter_value(const pt_filter *filter, const char *key) {
    for (size_t i = 0; i < filter->value_count; i++)
        if (strcmp(filter->descriptor->params[i]->key, key) == 0)
            return &filter->values[i];
    return NULL;
}

static const pt_param *find_param(const pt_filter *filter, const char *key, pt_error **error) {
    const pt_descriptor *descriptor = filter->descriptor;
    const pt_param *found = pt_descriptor_param(descriptor, key);
    if (found)
        return found;
    for (const pt_param *const *param = descriptor->params; *param; param++)
        if (pt_text_is_near(key, (*param)->key))
            pt_fail(error, PT_ERROR_ARGUMENT, "%s has no option '%s'; did you mean %s?",
                    descriptor->name, key, (*param)->key);
    pt_fail(error, PT_ERROR_ARGUMENT, "%s has no option '%s'", descriptor->name, key);
    return NULL;
}

static void replace(pt_filter *filter, const char *key, const pt_value *value) {
    pt_value *slot = (pt_value *)pt_filter_value(filter, key);
    /* An editor sets every value before every preview, which must not load the model again. */
    bool same = slot->present == value->present &&
                (!slot->text || !value->text || strcmp(slot->text, value->text) == 0) &&
                !slot->points.open;
    if (!same)
        forget_prepared(filter);
    if (same && slot->text) {
        pt_free(value->text);
        return;
    }
    pt_free(slot->text);
    *slot = *value;
}

bool pt_filter_set(pt_filter *filter, const char *key, const char *value, pt_error **error) {
    const pt_param *param = find_param(filter, key, error);
    if (!param)
        return false;
    const char *text = value ? value : param->default_value;
    pt_value parsed = {0};
    if (text) {
        if (!pt_value_parse(param, text, &parsed, error))
            return pt_error_prefix(error, "%s: ", filter->descriptor->name);
        parsed.text = pt_print(error, "%s", text);
        if (!parsed.text)
            return false;
    }
    replace(filter, key, &parsed);
    return true;
}

static bool set_stream(pt_filter *filter, const char *key, pt_param_type type,
                       const pt_value *value, pt_error **error) {
    const pt_param *param = find_param(filter, key, error);
    if (!param)
        return false;
    if (param->type != type || (value->present && !value->input.open && !value->points.open))
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s: %s does not take this kind of value",
                       filter->descriptor->name, key);
    replace(filter, key, value);
    return true;
}

bool pt_filter_set_input(pt_filter *filter, const char *key, const pt_input *input,
                         pt_error **error) {
    pt_value value = {.present = input != NULL};
    pt_adopt(&value.input, sizeof value.input, input);
    if (value.input.frames > 1)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "%s: %s takes one image, but %s has %" PRIu64
                       " pages; make one with `convert {{page}} N` or `stack`",
                       filter->descriptor->name, key,
                       value.input.name ? value.input.name : "the input", value.input.frames);
    return set_stream(filter, key, PT_PARAM_IMAGE, &value, error);
}

bool pt_filter_set_points(pt_filter *filter, const char *key, const pt_points *points,
                          pt_error **error) {
    pt_value value = {.present = points != NULL};
    pt_adopt(&value.points, sizeof value.points, points);
    return set_stream(filter, key, PT_PARAM_POINTS, &value, error);
}

bool pt_filter_prepare(pt_filter *filter, pt_error **error) {
    const pt_descriptor *descriptor = filter->descriptor;
    for (size_t i = 0; i < filter->value_count; i++)
        if (descriptor->params[i]->flags & PT_PARAM_REQUIRED && !filter->values[i].present)
            return pt_fail(error, PT_ERROR_ARGUMENT, "%s needs {{%s}}", descriptor->name,
                           descriptor->params[i]->key);
    pthread_mutex_lock(&filter->lock);
    if (!filter->is_prepared) {
        void *prepared = NULL;
        filter->is_prepared = !descriptor->prepare || descriptor->prepare(filter, &prepared, error);
        filter->prepared = filter->is_prepared ? prepared : NULL;
    }
    bool ready = filter->is_prepared;
    pthread_mutex_unlock(&filter->lock);
    return ready || pt_error_prefix(error, "%s: ", descriptor->name);
}

bool pt_filter_spans(const pt_filter *filter) {
    for (size_t i = 0; i < filter->value_count; i++)
        if (filter->descriptor->params[i]->flags & PT_PARAM_SPANS_FRAMES && filter->values[i].whole)
            return true;
    return pt_filter_is(filter, PT_FILTER_FOLDS);
}

static const pt_value *value_of(const pt_filter *filter, const char *key) {
    static const pt_value unset;
    const pt_value *value = pt_filter_value(filter, key);
    return value ? value : &unset;
}

bool pt_filter_has(const pt_filter *filter, const char *key) {
    return value_of(filter, key)->present;
}

bool pt_filter_bool(const pt_filter *filter, const char *key) {
    return value_of(filter, key)->whole != 0;
}

int64_t pt_filter_int(const pt_filter *filter, const char *key) {
    return value_of(filter, key)->whole;
}

double pt_filter_real(const pt_filter *filter, const char *key) {
    return value_of(filter, key)->numbers[0];
}

const char *pt_filter_text(const pt_filter *filter, const char *key) {
    return value_of(filter, key)->text;
}

const pt_points *pt_filter_points(const pt_filter *filter, const char *key) {
    const pt_value *value = value_of(filter, key);
    return value->points.open ? &value->points : NULL;
}

size_t pt_filter_numbers(const pt_filter *filter, const char *key, double numbers[PT_MAX_NUMBERS]) {
    const pt_value *value = value_of(filter, key);
    memcpy(numbers, value->numbers, sizeof value->numbers);
    return value->count;
}

const void *pt_filter_prepared(const pt_filter *filter) {
    return filter->prepared;
}
