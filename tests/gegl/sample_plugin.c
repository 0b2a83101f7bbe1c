/* A third-party filter with every kind of parameter. It takes only 16-bit images, and reports the
 * values that it was given in a note for each run. */
#include <pixtally/plugin.h>

#define PARAM(name, ...) (&(const pt_param){.size = sizeof(pt_param), .key = name, __VA_ARGS__})

static const char *const shapes[] = {"round", "square", NULL};

static const pt_param *const params[] = {
    PARAM("fail", .type = PT_PARAM_BOOL),
    PARAM("count", .type = PT_PARAM_INT, .default_value = "3", .layer_default = "4", .minimum = 1,
          .maximum = 1e12, .slider_minimum = 2, .slider_maximum = 9),
    PARAM("limit", .type = PT_PARAM_INT, .minimum = 1, .maximum = 99),
    PARAM("gain", .type = PT_PARAM_REAL, .default_value = "0.5", .maximum = 8),
    PARAM("level", .type = PT_PARAM_REAL, .minimum = -9, .maximum = 9),
    PARAM("shape", .type = PT_PARAM_CHOICE, .default_value = "square", .choices = shapes),
    PARAM("edge", .type = PT_PARAM_CHOICE, .choices = shapes),
    PARAM("brush", .type = PT_PARAM_TEXT, .default_value = "round", .choices = shapes),
    PARAM("cell", .type = PT_PARAM_SIZE, .default_value = "5x6", .minimum = 1, .maximum = 64),
    PARAM("span", .type = PT_PARAM_RANGE),
    PARAM("hidden", .type = PT_PARAM_BOOL, .flags = PT_PARAM_NOT_ON_LAYERS),
    NULL,
};

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *made, pt_error **error) {
    (void)filter, (void)input, (void)error;
    made->passes = 0;
    return true;
}

static void begin(pt_step *step) {
    const pt_filter *filter = pt_step_filter(step);
    double cell[PT_MAX_NUMBERS] = {0};
    double span[PT_MAX_NUMBERS] = {0};
    pt_filter_numbers(filter, "cell", cell);
    pt_filter_numbers(filter, "span", span);
    pt_step_note(step, "%s count=%d limit=%d gain=%g level=%g shape=%d edge=%d %s %gx%g %g:%g",
                 pt_type_name(pt_step_input(step)->type), (int)pt_filter_int(filter, "count"),
                 pt_filter_has(filter, "limit") ? (int)pt_filter_int(filter, "limit") : -1,
                 pt_filter_real(filter, "gain"),
                 pt_filter_has(filter, "level") ? pt_filter_real(filter, "level") : -1,
                 (int)pt_filter_int(filter, "shape"),
                 pt_filter_has(filter, "edge") ? (int)pt_filter_int(filter, "edge") : -1,
                 pt_filter_text(filter, "brush"), cell[0], cell[1], span[0], span[1]);
}

/* Paints black. */
static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    (void)input;
    pt_queue *queue = pt_step_queue(step);
    for (uint64_t y = 0; y < output->rows; y++)
        pt_buffer_zero(queue, output->buffer, output->offset + y * output->pitch,
                       pt_format_row_bytes(&output->format));
    if (pt_filter_bool(pt_step_filter(step), "fail"))
        pt_fail(pt_step_error(step), PT_ERROR_DATA, "failed as asked");
}

static const pt_descriptor sample = {
    .size = sizeof(pt_descriptor),
    .name = "sample",
    .title = "Sample",
    .summary = "Reports its parameters",
    .help = "For tests.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPE_BIT(PT_U16),
    .plan = plan,
    .begin = begin,
    .apply = apply,
};

PT_PLUGIN(&sample);
