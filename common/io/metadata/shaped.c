/* tifffile's description: JSON with the shape of an array, and perhaps its axes. */
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/meaning.h"
#include "io/metadata/stack.h"
#include "io/metadata/units.h"

static uint64_t length_at(const json_t *shape, size_t index) {
    json_int_t length = json_integer_value(json_array_get(shape, index));
    return length > 0 ? (uint64_t)length : 0;
}

static const char *get_text(const json_t *root, const char *key) {
    const char *text = json_string_value(json_object_get(root, key));
    return text ? text : "";
}

static bool read_axes(pt_stack *stack, const json_t *root, const pt_format *stored) {
    const json_t *shape = json_object_get(root, "shape");
    const char *letters = get_text(root, "axes");
    size_t leading = json_array_size(shape);
    bool is_named = strlen(letters) == leading;
    uint64_t page = pt_times(pt_times(stored->width, stored->height), stored->channels), within = 1;
    while (leading && within && within < page)
        within = pt_times(within, length_at(shape, --leading));
    if (within != page)
        return false;
    stack->declared = 1;
    for (size_t i = 0; i < leading; i++) {
        bool is_known = is_named && strchr("TZCF", letters[i]) && !memchr(letters, letters[i], i);
        char letter = is_known ? letters[i] : (char)'Q';
        const char *key = letter == 'Z' ? "spacing" : letter == 'T' ? "finterval" : NULL;
        double spacing = key ? json_number_value(json_object_get(root, key)) : 0;
        stack->declared = pt_times(stack->declared, length_at(shape, i));
        if (!pt_stack_add_axis(stack, letter, length_at(shape, i), spacing))
            return false;
    }
    if (stack->axis_count == 1 && stack->axes[0].letter == 'Q')
        stack->axis_count = 0;
    return stack->declared;
}

bool pt_shaped_read(pt_stack *stack, const pt_format *stored, pt_error **error) {
    json_error_t cause;
    json_t *root = json_loads(pt_stack_description(stack), 0, &cause);
    if (!root && json_error_code(&cause) == json_error_out_of_memory)
        return pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    if (root && read_axes(stack, root, stored)) {
        stack->contiguous = json_is_true(json_object_get(root, "truncated"));
        pt_unit_set(stack->unit, get_text(root, "unit"));
    } else {
        pt_stack_clear(stack);
    }
    json_decref(root);
    return true;
}

/* These return 0 on success, as jansson's do. */
static int add_axis(json_t *shape, char *letters, char letter, uint64_t length) {
    letters[json_array_size(shape)] = letter;
    return json_array_append_new(shape, json_integer((json_int_t)length));
}

static int set_shape(json_t *root, const pt_stack_result *result) {
    const pt_meaning *meaning = &result->meaning;
    const pt_format *format = &result->pages[0].format;
    char letters[PT_MAX_AXES + sizeof "YXS"] = "";
    json_t *shape = json_array();
    if (json_object_set_new(root, "shape", shape))
        return -1;
    int failed = 0;
    for (uint32_t i = 0; i < meaning->axis_count; i++) {
        /* To tifffile, F is a frequency. */
        pt_stack_axis axis = meaning->axes[i];
        failed |= add_axis(shape, letters, axis.letter == 'F' ? 'Q' : axis.letter, axis.length);
    }
    if (!meaning->axis_count && result->count > 1)
        failed |= add_axis(shape, letters, 'Q', result->count);
    failed |= add_axis(shape, letters, 'Y', format->height);
    failed |= add_axis(shape, letters, 'X', format->width);
    if (format->channels > 1)
        failed |= add_axis(shape, letters, 'S', format->channels);
    if (json_object_get(root, "axes") || strpbrk(letters, "TZC"))
        failed |= json_object_set_new(root, "axes", json_string(letters));
    return failed;
}

/* Whether the shape says what is written, in which the samples of a pixel lie together. */
static bool has_true_shape(const json_t *root, const pt_stack_result *result) {
    const json_t *shape = json_object_get(root, "shape");
    const pt_format *format = &result->pages[0].format;
    size_t end = json_array_size(shape);
    if (result->change.moved || result->change.channels || !pt_stack_keeps_axes(result))
        return false;
    if (length_at(shape, end - 1) == format->channels && end > 2)
        end--;
    else if (format->channels > 1)
        return false;
    return end >= 2 && length_at(shape, end - 1) == format->width &&
           length_at(shape, end - 2) == format->height;
}

static int set_spacings(json_t *root, const pt_stack_result *result) {
    double spacing = pt_stack_axis_of(result, 'Z').spacing;
    double interval = pt_stack_axis_of(result, 'T').spacing;
    int failed = 0;
    if (spacing > 0)
        failed |= json_object_set_new(root, "spacing", json_real(spacing));
    if (spacing > 0 && result->meaning.unit[0])
        failed |= json_object_set_new(root, "unit", json_string(result->meaning.unit));
    if (interval > 0)
        failed |= json_object_set_new(root, "finterval", json_real(interval));
    return failed;
}

bool pt_shaped_write(const pt_stack_result *result, pt_fields *fields, pt_error **error) {
    bool inherits = result->source->dialect == PT_SHAPED && !result->bare;
    json_t *root = json_loads(inherits ? pt_stack_description(result->source) : "{}", 0, NULL);
    bool done = root && (has_true_shape(root, result) || !set_shape(root, result)) &&
                !set_spacings(root, result);
    json_object_del(root, "truncated");
    if (result->remark)
        json_object_set_new(root, "description", json_string(result->remark));
    char *text = done ? json_dumps(root, JSON_ENSURE_ASCII) : NULL;
    done = text ? pt_fields_set_text(fields, TIFFTAG_IMAGEDESCRIPTION, text, error)
                : pt_fail(error, PT_ERROR_MEMORY, "out of memory");
    free(text);
    json_decref(root);
    return done;
}
