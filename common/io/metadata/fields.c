#include "io/metadata/fields.h"

#include <pixtally/host.h>

#include <math.h>
#include <string.h>

#include "base/sizes.h"

size_t pt_field_type_size(unsigned type) {
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    return type < PT_COUNT(sizes) ? sizes[type] : 0;
}

void pt_field_swap(void *values, unsigned type, size_t count) {
    size_t parts = type == PT_FIELD_RATIONAL || type == PT_FIELD_SRATIONAL ? 2 : 1;
    pt_swap_bytes(values, count * parts, pt_field_type_size(type) / parts);
}

size_t pt_fields_count(const pt_fields *fields) {
    return fields->list.size / sizeof(pt_field);
}

pt_field *pt_fields_at(const pt_fields *fields, size_t index) {
    return (pt_field *)fields->list.data + index;
}

/* The index of the first field from this key on. */
static size_t position(const pt_fields *fields, uint32_t key) {
    size_t low = 0, high = pt_fields_count(fields);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (pt_fields_at(fields, middle)->key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

pt_field *pt_fields_find(const pt_fields *fields, uint32_t key) {
    size_t index = position(fields, key);
    return index < position(fields, key + 1) ? pt_fields_at(fields, index) : NULL;
}

bool pt_fields_have_group(const pt_fields *fields, pt_group group) {
    return position(fields, PT_KEY(group, 0)) < position(fields, PT_KEY(group + 1, 0));
}

void *pt_fields_values(const pt_fields *fields, const pt_field *field) {
    return fields->values.data + field->at;
}

void *pt_fields_get(const pt_fields *fields, uint32_t key, pt_field_type type, size_t *count) {
    const pt_field *field = pt_fields_find(fields, key);
    bool fits = field && field->type == type;
    if (count)
        *count = fits ? field->count : 0;
    return fits ? pt_fields_values(fields, field) : NULL;
}

double pt_fields_number(const pt_fields *fields, uint32_t key) {
    const pt_field *field = pt_fields_find(fields, key);
    if (!field || !field->count)
        return 0;
    const void *values = pt_fields_values(fields, field);
    const uint32_t *ratio = values;
    if (field->type == PT_FIELD_RATIONAL)
        return ratio[1] ? (double)ratio[0] / ratio[1] : 0;
    if (field->type == PT_FIELD_BYTE || field->type == PT_FIELD_SHORT ||
        field->type == PT_FIELD_LONG)
        return (double)pt_load(values, pt_field_type_size(field->type), PT_HOST_IS_BIG);
    return 0;
}

void *pt_fields_set(pt_fields *fields, uint32_t key, pt_field_type type, size_t count,
                    const void *values, pt_error **error) {
    size_t bytes = count * pt_field_type_size(type), padded = pt_round_up(bytes + 1, 8);
    pt_field field = {key, type, count, fields->values.size};
    uint8_t *to = pt_bytes_extend(&fields->values, padded, error);
    if (!to)
        return NULL;
    memset(to, 0, padded);
    if (values)
        memcpy(to, values, bytes);
    pt_fields_remove(fields, key);
    size_t index = position(fields, key), after = pt_fields_count(fields) - index;
    if (!pt_bytes_extend(&fields->list, sizeof field, error))
        return NULL;
    memmove(pt_fields_at(fields, index + 1), pt_fields_at(fields, index), after * sizeof field);
    *pt_fields_at(fields, index) = field;
    return to;
}

/* The last convergent of the continued fraction that fits. */
static void nearest_ratio(double value, uint32_t ratio[2]) {
    double top[2] = {0, 1}, bottom[2] = {1, 0}, rest = fmin(value, UINT32_MAX);
    for (int term = 0; term < 48; term++) {
        double whole = floor(rest + 1e-9);
        double next_top = whole * top[1] + top[0], next_bottom = whole * bottom[1] + bottom[0];
        if (next_top > UINT32_MAX || next_bottom > UINT32_MAX)
            break;
        top[0] = top[1], top[1] = next_top;
        bottom[0] = bottom[1], bottom[1] = next_bottom;
        if (fabs(next_top - value * next_bottom) <= 1e-14 * next_top || rest <= whole)
            break;
        rest = 1 / (rest - whole);
    }
    ratio[0] = (uint32_t)top[1];
    ratio[1] = (uint32_t)bottom[1];
}

bool pt_fields_set_number(pt_fields *fields, uint32_t key, pt_field_type type, double value,
                          pt_error **error) {
    void *to = pt_fields_set(fields, key, type, 1, NULL, error);
    if (to && type == PT_FIELD_RATIONAL)
        nearest_ratio(value, to);
    else if (to)
        pt_put(to, pt_field_type_size(type), PT_HOST_IS_BIG, (uint64_t)value);
    return to != NULL;
}

bool pt_fields_set_text(pt_fields *fields, uint32_t key, const char *text, pt_error **error) {
    return pt_fields_set(fields, key, PT_FIELD_ASCII, strlen(text) + 1, text, error) != NULL;
}

static void remove_range(pt_fields *fields, uint32_t first_key, uint32_t end_key) {
    size_t first = position(fields, first_key), end = position(fields, end_key);
    if (first == end)
        return;
    memmove(pt_fields_at(fields, first), pt_fields_at(fields, end),
            (pt_fields_count(fields) - end) * sizeof(pt_field));
    fields->list.size -= (end - first) * sizeof(pt_field);
}

void pt_fields_remove(pt_fields *fields, uint32_t key) {
    remove_range(fields, key, key + 1);
}

void pt_fields_clear(pt_fields *fields) {
    pt_bytes_clear(&fields->list);
    pt_bytes_clear(&fields->values);
}
