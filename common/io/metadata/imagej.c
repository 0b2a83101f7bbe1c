/* ImageJ's description: lines of key=value. */
#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/meaning.h"
#include "base/text.h"
#include "io/metadata/draft.h"
#include "io/metadata/stack.h"
#include "io/metadata/units.h"

enum { VALUE_SIZE = 64 };

static const char *next_line(const char *line) {
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

static bool has_key(const char *line, const char *key) {
    return g_str_has_prefix(line, key) && line[strlen(key)] == '=';
}

/* Returns `value`, which is empty if the key is absent. */
static const char *get(const char *text, const char *key, char value[VALUE_SIZE]) {
    while (*text && !has_key(text, key))
        text = next_line(text);
    text += *text ? strlen(key) + 1 : 0;
    g_strlcpy(value, text, pt_min(strcspn(text, "\r\n") + 1, VALUE_SIZE));
    return value;
}

static double get_real(const char *text, const char *key) {
    char value[VALUE_SIZE];
    return g_ascii_strtod(get(text, key, value), NULL);
}

static uint64_t get_count(const char *text, const char *key) {
    char value[VALUE_SIZE];
    return pt_max(g_ascii_strtoull(get(text, key, value), NULL, 10), 1);
}

bool pt_imagej_read(pt_stack *stack, const pt_metadata *first, const pt_format *stored,
                    pt_error **error) {
    const char *text = pt_stack_description(stack);
    char value[VALUE_SIZE];
    pt_unit_set(stack->unit, get(text, "unit", value));
    double spacing = fabs(get_real(text, "spacing"));
    if (*get(text, "zunit", value))
        spacing = pt_unit_convert(spacing, value, stack->unit);
    double interval = get_real(text, "finterval") * pt_unit_seconds(get(text, "tunit", value));
    uint64_t channels = get_count(text, "channels"), slices = get_count(text, "slices");
    uint64_t frames = get_count(text, "frames");
    stack->declared = get_count(text, "images");
    stack->contiguous = true;
    /* Bio-Formats counts the samples of a pixel as channels, and sometimes as images. */
    if (stored->channels > 1 && channels == stored->channels &&
        (stack->declared == pt_times(slices, frames) || g_str_has_prefix(text, "ImageJ=\n"))) {
        stack->declared = pt_times(slices, frames);
        channels = 1;
    }
    if (channels == 1 && slices == 1 && frames == 1 && spacing > 0)
        slices = stack->declared;
    pt_stack_add_axis(stack, 'T', frames, interval);
    pt_stack_add_axis(stack, 'Z', slices, spacing);
    pt_stack_add_axis(stack, 'C', channels, 0);
    return pt_imagej_read_block(&stack->fields, first, error);
}

bool pt_imagej_is_calibrated(const pt_stack_result *result) {
    const pt_meaning *meaning = &result->meaning;
    return meaning->unit[0] && !(meaning->flags & PT_MEANING_PLACED) &&
           (result->source->unit[0] || !result->source_pages ||
            pt_unit_metres(meaning->unit) == 0 || pt_stack_axis_of(result, 'Z').spacing > 0);
}

static bool has_any_key(const char *line, const char *const *keys) {
    while (*keys && !has_key(line, *keys))
        keys++;
    return *keys != NULL;
}

#define HAS_KEY(line, ...) has_any_key(line, (const char *const[]){__VA_ARGS__, NULL})

static bool keeps_unit(const pt_stack_result *result) {
    return !result->bare && result->source->unit[0] &&
           (strcmp(result->source->unit, result->meaning.unit) == 0 ||
            result->meaning.flags & PT_MEANING_PLACED);
}

static bool is_still_true(const pt_stack_result *result, const char *line, bool keeps_axes) {
    const pt_change *change = &result->change;
    bool rescaled = change->values || change->type;
    if (HAS_KEY(line, "images", "channels", "slices", "frames", "hyperstack", "loop", "order",
                "spacing", "zunit", "zorigin", "finterval", "tunit", "fps"))
        return keeps_axes;
    if (HAS_KEY(line, "mode"))
        return pt_stack_axis_of(result, 'C').length > 1 || keeps_axes;
    if (HAS_KEY(line, "min", "max"))
        return !rescaled && pt_stack_source_channel(result, 0, 0) == 0;
    if (HAS_KEY(line, "cf", "c0", "c1", "c2", "c3", "c4", "vunit", "zeroclip"))
        return !rescaled;
    if (HAS_KEY(line, "unit", "yunit"))
        return keeps_unit(result) || !pt_imagej_is_calibrated(result);
    return !HAS_KEY(line, "xorigin", "yorigin") || !change->moved;
}

static void write_real(pt_draft *to, const char *key, double value) {
    char text[PT_REAL_TEXT_SIZE];
    if (value != 0)
        pt_draft_print(to, "%s=%s\n", key, pt_real_text(value, text));
}

static void write_axes(pt_draft *to, const pt_stack_result *result) {
    static const char *const keys[] = {"channels", "slices", "frames"};
    if (result->count == 1)
        return;
    pt_draft_print(to, "images=%" PRIu64 "\n", result->count);
    unsigned named = 0;
    for (size_t i = 0; i < PT_COUNT(keys); i++) {
        uint64_t length = pt_stack_axis_of(result, "CZT"[i]).length;
        if (length > 1)
            pt_draft_print(to, "%s=%" PRIu64 "\n", keys[i], length);
        named += length > 1;
    }
    if (named > 1)
        pt_draft_print(to, "hyperstack=true\n");
    write_real(to, "spacing", pt_stack_axis_of(result, 'Z').spacing);
    write_real(to, "finterval", pt_stack_axis_of(result, 'T').spacing);
}

/* The origin of the calibrated coordinates is given in pixels. */
static void move_origin(pt_draft *to, const pt_change *change, const char *text) {
    pt_transform to_output = pt_transform_invert(change->to_input);
    if (!change->moved || !pt_transform_is_upright(to_output) ||
        (!strstr(text, "\nxorigin=") && !strstr(text, "\nyorigin=")))
        return;
    write_real(to, "xorigin", to_output.xx * get_real(text, "xorigin") + to_output.x0);
    write_real(to, "yorigin", to_output.yy * get_real(text, "yorigin") + to_output.y0);
}

bool pt_imagej_write(const pt_stack_result *result, pt_fields *fields, pt_error **error) {
    bool inherits = result->source->dialect == PT_IMAGEJ && !result->bare;
    bool keeps_axes = inherits && !result->change.channels && pt_stack_keeps_axes(result);
    /* ImageJ looks at the version to tell which keys to expect. */
    const char *text = inherits ? pt_stack_description(result->source) : "ImageJ=1.11a";
    pt_draft draft = {0};
    for (const char *line = text; *line; line = next_line(line)) {
        if (is_still_true(result, line, keeps_axes))
            pt_draft_print(&draft, "%.*s\n", (int)strcspn(line, "\n"), line);
        if (line == text && !keeps_axes)
            write_axes(&draft, result);
    }
    if (!keeps_unit(result) && pt_imagej_is_calibrated(result))
        pt_draft_print(&draft, "unit=%s\n", result->meaning.unit);
    move_origin(&draft, &result->change, text);
    if (result->remark)
        pt_draft_print(&draft, "%s\n", result->remark);
    return pt_draft_to_field(&draft, fields, TIFFTAG_IMAGEDESCRIPTION, error) &&
           (!inherits || pt_imagej_write_block(result, fields, error));
}
