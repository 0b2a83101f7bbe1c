/* select: some bands of each pixel, or some channels, slices and time points of a stack. */
#include <pixtally/plugin.h>

#include <glib.h>
#include <inttypes.h>

#include "base/meaning.h"
#include "base/sizes.h"
#include "base/text.h"
#include "geometry/pick_channels.h"

#define NO_CHANNEL UINT32_MAX

enum { Z, T, RANGE_COUNT };

static const char *const range_keys[RANGE_COUNT] = {"z", "t"};

/* Both ends are included. */
typedef struct range {
    bool is_set, is_open; /* an open range runs to the axis's end */
    uint64_t first, last;
} range;

typedef struct selection {
    range ranges[RANGE_COUNT];
    char **channels; /* as written, or NULL */
    uint32_t count;
} selection;

static bool parse_index(const char *text, uint64_t *index) {
    int64_t value;
    if (!g_ascii_isdigit(*text) || !pt_parse_int(text, &value))
        return false;
    *index = (uint64_t)value;
    return true;
}

static bool parse_range(const char *key, const char *text, range *result, pt_error **error) {
    if (!text)
        return true;
    char **ends = g_strsplit(text, ":", 2);
    const char *last = ends[0] && ends[1] ? ends[1] : ends[0];
    *result = (range){.is_set = true, .is_open = last && !*last};
    bool parsed =
        last && (!*ends[0] || parse_index(ends[0], &result->first)) &&
        (result->is_open || (parse_index(last, &result->last) && result->first <= result->last));
    g_strfreev(ends);
    return parsed || pt_fail(error, PT_ERROR_ARGUMENT,
                             "{{%s}} takes an index from 0, or FIRST:LAST with both included, such "
                             "as 2:5, not '%s'",
                             key, text);
}

static bool parse_channels(const char *text, selection *chosen, pt_error **error) {
    if (!text)
        return true;
    chosen->channels = g_strsplit(text, ",", PT_MAX_CHANNELS);
    bool parsed = *text;
    for (; chosen->channels[chosen->count]; chosen->count++)
        parsed &= *g_strstrip(chosen->channels[chosen->count]) != 0;
    return parsed || pt_fail(error, PT_ERROR_ARGUMENT,
                             "{{channels}} takes names or numbers between commas, such as 3,2,1, "
                             "not '%s'",
                             text);
}

static void release(void *prepared) {
    if (prepared)
        g_strfreev(((selection *)prepared)->channels);
    pt_free(prepared);
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    selection *chosen = pt_alloc_zeroed(1, sizeof *chosen, error);
    bool parsed = chosen && parse_channels(pt_filter_text(filter, "channels"), chosen, error);
    for (int i = 0; parsed && i < RANGE_COUNT; i++)
        parsed = parse_range(range_keys[i], pt_filter_text(filter, range_keys[i]),
                             &chosen->ranges[i], error);
    if (parsed && !chosen->count && !chosen->ranges[Z].is_set && !chosen->ranges[T].is_set)
        parsed = pt_fail(error, PT_ERROR_ARGUMENT, "give {{channels}}, {{z}} or {{t}}");
    if (parsed)
        *prepared = chosen;
    else
        release(chosen);
    return parsed;
}

/* The input's axes, where plain pages are one of their own. */
static pt_meaning axes_of(const pt_plan *plan) {
    pt_meaning stack = *plan->input_meaning;
    if (!stack.axis_count)
        stack.axes[stack.axis_count++] = (pt_stack_axis){'Q', plan->input_frames, 0};
    return stack;
}

/* Plain pages count as Z. */
static int axis_of_range(const pt_meaning *stack, int which) {
    int axis = pt_meaning_find_axis(stack, which == Z ? 'Z' : 'T');
    return axis < 0 && which == Z ? pt_meaning_find_axis(stack, 'Q') : axis;
}

/* By its name in the file, or its number. Tables call channel 1 "c1". */
static bool find_stack_channel(const char *text, const pt_meaning *stack, uint64_t *index) {
    if (parse_index(text, index))
        return true;
    g_autofree char *list = g_strndup(stack->channel_names, sizeof stack->channel_names);
    g_auto(GStrv) names = g_strsplit(list, ",", 0);
    for (*index = 0; names[*index]; ++*index)
        if (!g_ascii_strcasecmp(text, g_strstrip(names[*index])))
            return true;
    return *text == 'c' && parse_index(text + 1, index);
}

static bool is_band_name(const char *text) {
    static const char *const names[] = {"gray", "red",     "green",  "blue",  "alpha",
                                        "cyan", "magenta", "yellow", "black", NULL};
    g_autofree char *name = g_ascii_strdown(text, -1);
    return g_strv_contains(names, name);
}

/* The axis that the channels are picked from, or -1 if they are the bands of each pixel. */
static int axis_of_channels(const selection *chosen, const pt_meaning *stack) {
    int axis = chosen->count ? pt_meaning_find_axis(stack, 'C') : -1;
    uint64_t index;
    for (uint32_t i = 0; axis >= 0 && i < chosen->count; i++)
        if (stack->axes[axis].length < 2 ||
            (!find_stack_channel(chosen->channels[i], stack, &index) &&
             is_band_name(chosen->channels[i])))
            axis = -1;
    return axis;
}

/* Stores in `kept` how many there are. */
static bool check_range(const selection *chosen, int which, const pt_meaning *stack, uint64_t *kept,
                        pt_error **error) {
    const range *wanted = &chosen->ranges[which];
    const char *key = range_keys[which];
    int axis = axis_of_range(stack, which), pages = pt_meaning_find_axis(stack, 'Q');
    uint64_t length = axis < 0 ? 1 : stack->axes[axis].length;
    uint64_t last = wanted->is_open ? pt_max(length - 1, wanted->first) : wanted->last;
    *kept = last - wanted->first + 1;
    if (stack->flags & PT_MEANING_RAGGED)
        return pt_fail(
            error, PT_ERROR_DATA,
            "the inputs differ in their numbers of pages, so {{%s}} needs a run for each", key);
    if (axis < 0 && (last > 0 || (pages >= 0 && stack->axes[pages].length > 1)))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "the input has no %c axis; if its pages run along one, say so with "
                       "{{input-axes}}",
                       g_ascii_toupper(*key));
    return last < length || pt_fail(error, PT_ERROR_ARGUMENT,
                                    "{{%s}} reaches %" PRIu64 ", but the input has 0 to %" PRIu64,
                                    key, last, length - 1);
}

static bool check_stack_channels(const selection *chosen, const pt_meaning *stack,
                                 pt_error **error) {
    uint64_t index = 0, length = pt_meaning_channel_pages(stack);
    for (uint32_t i = 0; i < chosen->count; i++)
        if (!find_stack_channel(chosen->channels[i], stack, &index) || index >= length)
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "there is no channel '%s'; the stack has 0 to %" PRIu64 "%s%.*s",
                           chosen->channels[i], length - 1, *stack->channel_names ? ", or " : "",
                           PT_CHANNEL_NAMES_SIZE, stack->channel_names);
    return true;
}

/* Stores the input's axes with the lengths that are left. */
static bool shorten_axes(const selection *chosen, const pt_meaning *stack, pt_meaning *left,
                         pt_error **error) {
    *left = *stack;
    for (int i = 0; i < RANGE_COUNT; i++) {
        int axis = axis_of_range(stack, i);
        if (chosen->ranges[i].is_set &&
            !check_range(chosen, i, stack, axis < 0 ? &(uint64_t){0} : &left->axes[axis].length,
                         error))
            return false;
    }
    int axis = axis_of_channels(chosen, stack);
    if (axis >= 0)
        left->axes[axis].length = chosen->count;
    return axis < 0 || check_stack_channels(chosen, stack, error);
}

static bool plan_frames(const selection *chosen, pt_plan *plan, pt_error **error) {
    pt_meaning stack = axes_of(plan), left;
    if (!shorten_axes(chosen, &stack, &left, error))
        return false;
    if (axis_of_channels(chosen, &stack) >= 0)
        plan->meaning->channel_names[0] = '\0';
    plan->frames = 1;
    for (uint32_t i = left.axis_count; i--;) {
        plan->frames = pt_times(plan->frames, left.axes[i].length);
        if (!plan->input_meaning->axis_count)
            continue;
        plan->meaning->axes[i].length = left.axes[i].length;
        if (left.axes[i].length == 1 && stack.axes[i].length > 1)
            pt_meaning_remove_axis(plan->meaning, i);
    }
    return true;
}

static uint64_t input_frame(const pt_step *step, uint64_t frame, uint64_t member) {
    (void)member;
    const selection *chosen = pt_filter_prepared(pt_step_filter(step));
    pt_meaning stack = axes_of(pt_step_plan(step)), left;
    shorten_axes(chosen, &stack, &left, NULL);
    uint64_t index = 0, stride = 1;
    for (int i = (int)stack.axis_count; i--;) {
        uint64_t place = frame % left.axes[i].length;
        frame /= left.axes[i].length;
        if (i == axis_of_channels(chosen, &stack))
            find_stack_channel(chosen->channels[place], &stack, &place);
        for (int which = 0; which < RANGE_COUNT; which++)
            place += i == axis_of_range(&stack, which) ? chosen->ranges[which].first : 0;
        index += place * stride;
        stride *= stack.axes[i].length;
    }
    return index;
}

/* Numbers count the bands as their file has them, whereas here alpha is always last. */
static uint32_t find_band(const char *text, const pt_format *format, const pt_meaning *meaning) {
    static const char *const inks[] = {"cyan", "magenta", "yellow", "black"};
    uint32_t last = format->channels - 1;
    uint64_t index;
    if (parse_index(text, &index)) {
        uint32_t alpha = format->alpha ? last - meaning->channels_after_alpha : last;
        return index > last     ? NO_CHANNEL
               : index == alpha ? last
                                : (uint32_t)index - (index > alpha);
    }
    char name[PT_CHANNEL_NAME_SIZE];
    for (uint32_t c = 0; c <= last; c++)
        if (!g_ascii_strcasecmp(text, pt_format_channel_name(format, c, name)) ||
            (format->color == PT_CMYK && c < PT_COUNT(inks) && !g_ascii_strcasecmp(text, inks[c])))
            return c;
    return NO_CHANNEL;
}

static bool picks_bands(const selection *chosen, const pt_plan *plan) {
    return chosen->count && axis_of_channels(chosen, plan->input_meaning) < 0;
}

static bool refuse_band(const char *text, const pt_format *input, pt_error **error) {
    char first[PT_CHANNEL_NAME_SIZE], last[PT_CHANNEL_NAME_SIZE];
    pt_format_channel_name(input, 0, first);
    if (input->channels == 1)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "there is no channel '%s'; the image has only 0, or %s", text, first);
    return pt_fail(
        error, PT_ERROR_ARGUMENT, "there is no channel '%s'; the image has 0 to %u, or %s to %s",
        text, input->channels - 1, first, pt_format_channel_name(input, input->channels - 1, last));
}

/* Alpha comes along whether or not the list ends with it. Picked alone, it is a picture. */
static bool plan_bands(const selection *chosen, const pt_format *input, pt_plan *plan,
                       pt_error **error) {
    uint32_t colors = input->channels - input->alpha, band = 0, in_place = 0;
    bool has_color = false;
    for (uint32_t i = 0; i < chosen->count; i++) {
        band = find_band(chosen->channels[i], input, plan->input_meaning);
        if (band == NO_CHANNEL)
            return refuse_band(chosen->channels[i], input, error);
        pt_meaning_pick_band(plan->meaning, i, plan->input_meaning, input, band);
        has_color |= band < colors;
        in_place += band == i && band < colors;
    }
    uint32_t picked = chosen->count - (has_color && band == colors);
    bool is_unchanged = picked == colors && in_place == colors;
    pt_format *output = &plan->output;
    output->alpha = input->alpha && has_color;
    output->channels = picked + output->alpha;
    output->color = picked == 1    ? PT_GRAY
                    : picked == 3  ? PT_RGB
                    : is_unchanged ? input->color
                                   : PT_BANDS;
    plan->meaning->channels_after_alpha = 0;
    plan->flags |= is_unchanged ? 0 : PT_FRAME_NEW_COLOR;
    plan->keeps_levels = has_color;
    return true;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    const selection *chosen = pt_filter_prepared(filter);
    bool picks = picks_bands(chosen, result);
    double bytes = (double)pt_format_row_bytes(input) * (double)input->height;
    result->needs = 0;
    result->cpu_seconds = bytes / (picks ? 3e9 : 10e9);
    result->gpu_seconds = 10e-6 + bytes / 600e9;
    return plan_frames(chosen, result, error) &&
           (!picks || plan_bands(chosen, input, result, error));
}

/* The state is the buffer of picks, if there are any. */
static void begin(pt_step *step) {
    const selection *chosen = pt_filter_prepared(pt_step_filter(step));
    const pt_plan *planned = pt_step_plan(step);
    const pt_format *input = pt_step_input(step);
    uint32_t count = planned->output.channels;
    uint32_t *picks =
        picks_bands(chosen, planned) ? pt_alloc(count, sizeof *picks, pt_step_error(step)) : NULL;
    if (!picks)
        return;
    for (uint32_t c = 0; c < count; c++)
        picks[c] = c < chosen->count ? find_band(chosen->channels[c], input, planned->input_meaning)
                                     : input->channels - 1;
    pt_buffer **buffer = pt_step_state(step);
    *buffer = pt_step_buffer(step, count * sizeof *picks);
    pt_buffer_write(pt_step_queue(step), *buffer, 0, picks, count * sizeof *picks);
    pt_free(picks);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const pt_buffer *picks = *(pt_buffer **)pt_step_state(step);
    const pt_plan *planned = pt_step_plan(step);
    if (picks)
        pt_pick_channels(pt_step_queue(step), picks, input, planned->input_meaning, output,
                         planned->meaning);
    else
        pt_band_copy(pt_step_queue(step), output, input);
}

static const pt_param channels_param = {
    .size = sizeof(pt_param),
    .key = "channels",
    .title = "Channels",
    .help = "The bands to keep, or the channels of a stack, in order: names such as red, or "
            "numbers from 0, between commas.",
    .placeholder = "LIST",
    .type = PT_PARAM_TEXT,
};

static const pt_param z_param = {
    .size = sizeof(pt_param),
    .key = "z",
    .title = "Slices",
    .help = "The slices or plain pages to keep: an index from 0, or FIRST:LAST with both ends "
            "included; 2: runs to the last.",
    .placeholder = "RANGE",
    .type = PT_PARAM_TEXT,
};

static const pt_param t_param = {
    .size = sizeof(pt_param),
    .key = "t",
    .title = "Time points",
    .help = "The time points to keep: an index from 0, or FIRST:LAST with both ends included.",
    .placeholder = "RANGE",
    .type = PT_PARAM_TEXT,
};

const pt_descriptor pt_builtin_select = {
    .size = sizeof(pt_descriptor),
    .name = "select",
    .title = "Select",
    .summary = "Keep some bands, channels, slices or time points",
    .help = "Channels may be reordered and repeated. Three bands make an RGB image, and one a grey "
            "one. Alpha or a mask comes along, unless it is picked alone.",
    .params = (const pt_param *const[]){&channels_param, &z_param, &t_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_ANY_ORIENTATION | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(pt_buffer *),
    .prepare = prepare,
    .release = release,
    .plan = plan,
    .begin = begin,
    .apply = apply,
    .input_frame = input_frame,
};
