#include "io/metadata/stack.h"

#include <glib.h>
#include <string.h>

#include "base/meaning.h"
#include "io/metadata/units.h"

static const char *description(const pt_fields *fields) {
    return pt_fields_get(fields, TIFFTAG_IMAGEDESCRIPTION, PT_FIELD_ASCII, NULL);
}

const char *pt_stack_description(const pt_stack *stack) {
    return description(&stack->fields);
}

pt_dialect pt_dialect_of(const pt_fields *fields) {
    const char *text = description(fields);
    if (!text)
        return PT_NO_DIALECT;
    if (g_str_has_prefix(text, "ImageJ=") || g_str_has_prefix(text, "SCIFIO="))
        return PT_IMAGEJ;
    if (text[0] == '{' && strstr(text, "\"shape\":"))
        return PT_SHAPED;
    return strstr(text, "<OME") || strstr(text, ":OME ") ? PT_OME : PT_NO_DIALECT;
}

void pt_stack_remove(pt_fields *fields) {
    if (pt_dialect_of(fields))
        pt_fields_remove(fields, TIFFTAG_IMAGEDESCRIPTION);
    pt_fields_remove_keys(fields, (const uint32_t[]){PT_TAG_IMAGEJ_COUNTS, PT_TAG_IMAGEJ_DATA, 0});
}

bool pt_stack_add_axis(pt_stack *stack, char letter, uint64_t length, double spacing) {
    if (length == 1)
        return true;
    if (stack->axis_count == PT_MAX_AXES)
        return false;
    bool is_usable = spacing > 0 && spacing <= G_MAXDOUBLE;
    stack->axes[stack->axis_count++] = (pt_stack_axis){letter, length, is_usable ? spacing : 0};
    return true;
}

bool pt_stack_read(pt_stack *stack, const pt_metadata *first, const pt_format *stored,
                   uint64_t pages, pt_error **error) {
    stack->dialect = pt_dialect_of(&first->fields);
    if (!stack->dialect)
        return true;
    if (!pt_fields_set_text(&stack->fields, TIFFTAG_IMAGEDESCRIPTION, description(&first->fields),
                            error))
        return false;
    return stack->dialect == PT_IMAGEJ ? pt_imagej_read(stack, first, stored, error)
           : stack->dialect == PT_OME  ? pt_ome_read(stack, stored, pages, error)
                                       : pt_shaped_read(stack, stored, error);
}

void pt_stack_clear(pt_stack *stack) {
    pt_fields_clear(&stack->fields);
    pt_bytes_clear(&stack->planes);
    *stack = (pt_stack){0};
}

bool pt_stack_keeps_pages(const pt_stack_result *result) {
    for (uint64_t page = 0; page < result->count; page++)
        if (result->pages[page].origin != page)
            return false;
    return result->count == result->source_pages;
}

bool pt_stack_keeps_axes(const pt_stack_result *result) {
    const pt_stack *source = result->source;
    if (result->meaning.axis_count != source->axis_count)
        return false;
    for (uint32_t i = 0; i < source->axis_count; i++) {
        pt_stack_axis old = source->axes[i], now = result->meaning.axes[i];
        if (old.letter != now.letter || old.length != now.length || old.spacing != now.spacing)
            return false;
    }
    return source->declared == result->count && pt_stack_keeps_pages(result);
}

bool pt_stack_is_uniform(const pt_stack_result *result) {
    for (uint64_t page = 1; page < result->count; page++)
        if (!pt_format_equal(&result->pages[page].format, &result->pages[0].format) ||
            result->pages[page].bits != result->pages[0].bits)
            return false;
    return true;
}

pt_stack_axis pt_stack_axis_of(const pt_stack_result *result, char letter) {
    int axis = pt_meaning_find_axis(&result->meaning, letter);
    return axis < 0 ? (pt_stack_axis){letter, 1, 0} : result->meaning.axes[axis];
}

/* Pages from one channel to the next, or 0 without an axis of channels. */
static uint64_t channel_step(const pt_stack_axis *axes, uint32_t count, uint64_t *channels) {
    for (uint64_t step = 1; count--; step *= axes[count].length) {
        *channels = axes[count].length;
        if (axes[count].letter == 'C')
            return step;
    }
    *channels = 1;
    return 0;
}

uint64_t pt_stack_source_channel(const pt_stack_result *result, uint64_t first_page,
                                 uint64_t channel) {
    const pt_stack *source = result->source;
    uint64_t channels,
        step = channel_step(result->meaning.axes, result->meaning.axis_count, &channels);
    uint64_t source_step = channel_step(source->axes, source->axis_count, &channels);
    bool may_be_mixed = result->change.folded && source_step && !step &&
                        !(result->meaning.flags & PT_MEANING_ONE_CHANNEL);
    if (result->change.color || may_be_mixed)
        return UINT64_MAX;
    uint64_t origin = result->pages[first_page + channel * step].origin;
    if (source->planes.size)
        return ((const pt_plane *)source->planes.data)[origin].at[PT_PLANE_C];
    return source_step ? origin / source_step % channels : 0;
}

static bool has_plain_pages(const pt_meaning *meaning) {
    return !meaning->axis_count ||
           (meaning->axis_count == 1 && !strchr("TZC", meaning->axes[0].letter));
}

static bool is_in_imagej_order(const pt_meaning *meaning) {
    const char *rest = "TZC";
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++) {
        if (meaning->axes[axis].length == 1)
            continue;
        rest = strchr(rest, meaning->axes[axis].letter);
        if (!rest || !*rest++)
            return false;
    }
    return true;
}

pt_dialect pt_stack_dialect(const pt_stack_result *result) {
    const pt_meaning *meaning = &result->meaning;
    pt_dialect inherited = result->source->dialect;
    if (inherited == PT_OME || inherited == PT_SHAPED)
        return inherited;
    if (!has_plain_pages(meaning))
        return is_in_imagej_order(meaning) ? PT_IMAGEJ : PT_SHAPED;
    /* The resolution tags know lengths only. */
    bool has_other_unit = meaning->unit[0] && pt_unit_metres(meaning->unit) == 0 &&
                          pt_transform_is_known(meaning->to_world) &&
                          !(meaning->flags & PT_MEANING_PLACED);
    return has_other_unit ? PT_IMAGEJ : inherited;
}

/* ImageJ takes the resolution as pixels in the unit that its description names. */
void pt_stack_set_resolution(const pt_stack_result *result, pt_metadata *metadata) {
    const pt_meaning *meaning = &result->meaning;
    if (pt_stack_dialect(result) != PT_IMAGEJ || !pt_imagej_is_calibrated(result) ||
        !pt_transform_is_known(meaning->to_world))
        return;
    metadata->x_resolution = 1 / pt_transform_x_scale(meaning->to_world);
    metadata->y_resolution = 1 / pt_transform_y_scale(meaning->to_world);
    metadata->resolution_unit = strcmp(meaning->unit, "cm") == 0     ? RESUNIT_CENTIMETER
                                : strcmp(meaning->unit, "inch") == 0 ? RESUNIT_INCH
                                                                     : RESUNIT_NONE;
}

bool pt_stack_write(const pt_stack_result *result, pt_fields *fields, pt_error **error) {
    pt_dialect dialect = pt_stack_dialect(result);
    if (dialect == PT_OME && pt_ome_can_hold(result))
        return pt_ome_write(result, fields, error);
    if (!dialect || !pt_stack_is_uniform(result))
        return true;
    return dialect == PT_IMAGEJ ? pt_imagej_write(result, fields, error)
                                : pt_shaped_write(result, fields, error);
}
