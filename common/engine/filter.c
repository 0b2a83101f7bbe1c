/* A filter's values: setting them, and reading them back. */
#include "engine/filter.h"

#include "base/adopt.h"
#include "base/float_mode.h"

static void forget_prepared(pt_filter *filter) {
    if (!filter->is_borrowed)
        pt_chain_free(&filter->parts);
    if (!filter->is_borrowed && filter->prepared && filter->descriptor->release)
        filter->descriptor->release(filter->prepared);
    filter->prepared = NULL;
    filter->parts = NULL;
    filter->is_prepared = filter->is_borrowed = false;
}

void pt_filter_free(pt_filter *filter) {
    if (!filter)
        return;
    forget_prepared(filter);
    for (size_t i = 0; i < filter->slot_count; i++)
        pt_free(filter->slots[i].text);
    pthread_mutex_destroy(&filter->lock);
    pt_free(filter);
}

static pt_filter *create(const pt_descriptor *descriptor, pt_error **error) {
    size_t count = 0;
    while (descriptor->params[count])
        count++;
    pt_filter *filter = pt_alloc_zeroed(1, sizeof *filter + count * sizeof(pt_slot), error);
    if (!filter)
        return NULL;
    filter->descriptor = descriptor;
    filter->slot_count = count;
    pthread_mutex_init(&filter->lock, NULL);
    return filter;
}

pt_filter *pt_filter_new(const pt_descriptor *descriptor, pt_error **error) {
    pt_filter *filter = create(descriptor, error);
    for (size_t i = 0; filter && i < filter->slot_count; i++) {
        if (!pt_filter_set(filter, descriptor->params[i]->key, NULL, error)) {
            pt_filter_free(filter);
            return NULL;
        }
    }
    return filter;
}

pt_filter *pt_filter_copy(const pt_filter *filter, pt_error **error) {
    pt_filter *copy = create(filter->descriptor, error);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < filter->slot_count; i++) {
        const char *text = filter->slots[i].text;
        copy->slots[i] = filter->slots[i];
        copy->slots[i].text = text ? pt_print(error, "%s", text) : NULL;
        if (text && !copy->slots[i].text) {
            pt_filter_free(copy);
            return NULL;
        }
    }
    pthread_mutex_lock((pthread_mutex_t *)&filter->lock);
    copy->is_prepared = copy->is_borrowed = filter->is_prepared;
    copy->prepared = filter->prepared;
    copy->parts = filter->parts;
    pthread_mutex_unlock((pthread_mutex_t *)&filter->lock);
    return copy;
}

const pt_descriptor *pt_filter_descriptor(const pt_filter *filter) {
    return filter->descriptor;
}

const pt_slot *pt_filter_slot(const pt_filter *filter, const char *key) {
    for (size_t i = 0; i < filter->slot_count; i++)
        if (strcmp(filter->descriptor->params[i]->key, key) == 0)
            return &filter->slots[i];
    return NULL;
}

static const pt_param *find_param(const pt_filter *filter, const char *key, pt_error **error) {
    const pt_descriptor *descriptor = filter->descriptor;
    const pt_param *found = pt_option_find(descriptor->params, key);
    const pt_param *near = found ? NULL : pt_option_near(descriptor->params, key);
    if (near)
        pt_fail(error, PT_ERROR_ARGUMENT, "%s has no option '%s'; did you mean %s?",
                descriptor->name, key, near->key);
    else if (!found)
        pt_fail(error, PT_ERROR_ARGUMENT, "%s has no option '%s'", descriptor->name, key);
    return found;
}

static void replace(pt_filter *filter, const pt_param *param, const pt_slot *fresh) {
    pt_slot *slot = (pt_slot *)pt_filter_slot(filter, param->key);
    /* An editor sets every value before every preview, which must not load the model again. */
    if (slot->text && fresh->text && strcmp(slot->text, fresh->text) == 0) {
        pt_free(fresh->text);
        return;
    }
    /* Of an image, `prepare` sees only whether there is one. */
    if (slot->present != fresh->present || (slot->present && param->type != PT_PARAM_IMAGE))
        forget_prepared(filter);
    pt_free(slot->text);
    *slot = *fresh;
}

bool pt_filter_set(pt_filter *filter, const char *key, const char *value, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    const pt_param *param = find_param(filter, key, error);
    if (!param)
        return false;
    const char *text = value ? value : param->default_value;
    pt_slot parsed = {.present = text != NULL};
    if (text) {
        if (!pt_value_parse(param, text, &parsed.value, error))
            return pt_error_prefix(error, "%s: ", filter->descriptor->name);
        parsed.text = pt_print(error, "%s", text);
        if (!parsed.text)
            return false;
    }
    replace(filter, param, &parsed);
    return true;
}

static bool set_stream(pt_filter *filter, const char *key, pt_param_type type, const pt_slot *value,
                       pt_error **error) {
    const pt_param *param = find_param(filter, key, error);
    if (!param)
        return false;
    if (param->type != type || (value->present && !value->input.open && !value->points.open))
        return pt_fail(error, PT_ERROR_ARGUMENT, "%s: %s does not take this kind of value",
                       filter->descriptor->name, key);
    replace(filter, param, value);
    return true;
}

bool pt_filter_set_input(pt_filter *filter, const char *key, const pt_input *input,
                         pt_error **error) {
    pt_slot value = {.present = input != NULL};
    pt_adopt(&value.input, sizeof value.input, input);
    return set_stream(filter, key, PT_PARAM_IMAGE, &value, error);
}

bool pt_filter_set_points(pt_filter *filter, const char *key, const pt_points *points,
                          pt_error **error) {
    pt_slot value = {.present = points != NULL};
    pt_adopt(&value.points, sizeof value.points, points);
    return set_stream(filter, key, PT_PARAM_POINTS, &value, error);
}

bool pt_filter_prepare(pt_filter *filter, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    const pt_descriptor *descriptor = filter->descriptor;
    for (size_t i = 0; i < filter->slot_count; i++)
        if (descriptor->params[i]->flags & PT_PARAM_REQUIRED && !filter->slots[i].present)
            return pt_fail(error, PT_ERROR_ARGUMENT, "%s needs {{%s}}", descriptor->name,
                           descriptor->params[i]->key);
    pthread_mutex_lock(&filter->lock);
    if (!filter->is_prepared) {
        void *prepared = NULL;
        filter->is_prepared = !descriptor->prepare || descriptor->prepare(filter, &prepared, error);
        filter->prepared = filter->is_prepared ? prepared : NULL;
        if (filter->is_prepared && descriptor->compose &&
            !(filter->parts = pt_filter_compose(filter, error)))
            forget_prepared(filter);
    }
    bool ready = filter->is_prepared;
    pthread_mutex_unlock(&filter->lock);
    return ready || pt_error_prefix(error, "%s: ", descriptor->name);
}

bool pt_filter_spans(const pt_filter *filter) {
    for (size_t i = 0; i < filter->slot_count; i++)
        if (filter->descriptor->params[i]->flags & PT_PARAM_SPANS_FRAMES &&
            filter->slots[i].value.whole)
            return true;
    return pt_filter_is(filter, PT_FILTER_FOLDS);
}

static const pt_slot *slot_of(const pt_filter *filter, const char *key) {
    static const pt_slot unset;
    const pt_slot *slot = pt_filter_slot(filter, key);
    return slot ? slot : &unset;
}

bool pt_filter_has(const pt_filter *filter, const char *key) {
    return slot_of(filter, key)->present;
}

bool pt_filter_bool(const pt_filter *filter, const char *key) {
    return slot_of(filter, key)->value.whole != 0;
}

int64_t pt_filter_int(const pt_filter *filter, const char *key) {
    return slot_of(filter, key)->value.whole;
}

double pt_filter_real(const pt_filter *filter, const char *key) {
    return slot_of(filter, key)->value.numbers[0];
}

const char *pt_filter_text(const pt_filter *filter, const char *key) {
    return slot_of(filter, key)->text;
}

const pt_points *pt_filter_points(const pt_filter *filter, const char *key) {
    const pt_slot *slot = slot_of(filter, key);
    return slot->points.open ? &slot->points : NULL;
}

size_t pt_filter_numbers(const pt_filter *filter, const char *key, double numbers[PT_MAX_NUMBERS]) {
    const pt_slot *slot = slot_of(filter, key);
    memcpy(numbers, slot->value.numbers, sizeof slot->value.numbers);
    return slot->value.count;
}

const void *pt_filter_prepared(const pt_filter *filter) {
    return filter->prepared;
}
