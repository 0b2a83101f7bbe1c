#include "info_meaning.h"

#include <inttypes.h>
#include <string.h>

#include "base/meaning.h"
#include "base/text.h"

/* In NumPy's order, with S for the samples of a pixel. */
static char *axis_letters(const pt_format *format, const pt_meaning *meaning) {
    GString *letters = g_string_new(NULL);
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++)
        g_string_append_c(letters, meaning->axes[axis].letter);
    return g_string_free(g_string_append(letters, format->channels > 1 ? "YXS" : "YX"), false);
}

static void add_axes(json_t *page, const pt_format *format, const pt_meaning *meaning) {
    g_autofree char *letters = axis_letters(format, meaning);
    json_t *stack = json_array();
    for (const pt_stack_axis *axis = meaning->axes; axis < meaning->axes + meaning->axis_count;
         axis++)
        json_array_append_new(stack,
                              json_pack("{ss# sI so*}", "axis", &axis->letter, 1, "length",
                                        (json_int_t)axis->length, "spacing",
                                        axis->spacing != 0 ? pt_json_number(axis->spacing) : NULL));
    json_object_set_new(page, "axes", json_string(letters));
    json_object_set_new(page, "stack_axes", stack);
}

static json_t *list_numbers(const double *numbers, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, pt_json_number(numbers[i]));
    return list;
}

void cli_add_meaning(json_t *page, const pt_format *format, const pt_meaning *meaning) {
    const pt_transform *to = &meaning->to_world;
    if (meaning->flags & PT_MEANING_NODATA)
        json_object_set_new(page, "nodata", pt_json_number(meaning->nodata));
    if (meaning->flags & PT_MEANING_MASK)
        json_object_set_new(page, "mask", json_true());
    if (meaning->flags & PT_MEANING_CLASSES)
        json_object_set_new(page, "classes", json_true());
    if (meaning->white != 0)
        json_object_set_new(page, "white_level", pt_json_number(meaning->white));
    if (meaning->axis_count)
        add_axes(page, format, meaning);
    if (pt_transform_is_known(*to))
        json_object_set_new(page, "pixel_size",
                            list_numbers((double[]){pt_transform_x_scale(meaning->to_world),
                                                    pt_transform_y_scale(meaning->to_world)},
                                         2));
    if (*meaning->unit)
        json_object_set_new(page, "unit", pt_json_text(meaning->unit));
    if (meaning->flags & PT_MEANING_PLACED)
        json_object_set_new(
            page, "place",
            list_numbers((double[]){to->x0, to->xx, to->xy, to->y0, to->yx, to->yy}, 6));
    if (meaning->profile_bytes)
        json_object_set_new(page, "profile_bytes",
                            json_integer((json_int_t)meaning->profile_bytes));
}

static void append_number(GString *line, const char *before, double number) {
    char text[PT_REAL_TEXT_SIZE];
    g_string_append_printf(line, "%s%s", before, pt_real_text(number, text));
}

void cli_append_meaning(GString *line, const pt_format *format, const pt_meaning *meaning) {
    if (meaning->white != 0)
        append_number(line, ", white level ", meaning->white);
    if (meaning->flags & PT_MEANING_NODATA)
        append_number(line, ", no-data ", meaning->nodata);
    if (meaning->flags & PT_MEANING_MASK)
        g_string_append(line, ", masked");
    if (meaning->flags & PT_MEANING_CLASSES)
        g_string_append(line, ", class codes");
    g_autofree char *letters = axis_letters(format, meaning);
    for (uint32_t axis = 0; axis < meaning->axis_count; axis++) {
        if (!axis)
            g_string_append_printf(line, ", axes %s (", letters);
        g_string_append_printf(line, "%" PRIu64 " %c%s", meaning->axes[axis].length,
                               meaning->axes[axis].letter,
                               axis + 1 < meaning->axis_count ? ", " : ")");
    }
    if (pt_transform_is_known(meaning->to_world)) {
        g_string_append_printf(line, ", pixel size %.6g x %.6g%s",
                               pt_transform_x_scale(meaning->to_world),
                               pt_transform_y_scale(meaning->to_world), *meaning->unit ? " " : "");
        pt_append_printable(line, meaning->unit);
    }
    if (meaning->flags & PT_MEANING_PLACED) {
        append_number(line, ", place ", meaning->to_world.x0);
        append_number(line, " ", meaning->to_world.y0);
    }
}
