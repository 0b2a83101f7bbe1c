/* measure: a row of sizes, places and intensities for each labelled object. */
#include "base/sizes.h"
#include "objects/measure/keys.h"
#include "objects/measure/report.h"
#include "objects/regions/regions.h"

typedef struct state {
    pt_measurer measurer;
    pt_records labels;
    pt_regions mask; /* open for as long as the input may be a plain mask */
    uint64_t band_rows;
} state;

/* As `label` makes them. */
static bool are_keys(const pt_format *format, const pt_meaning *meaning) {
    return format->type == PT_U32 && format->channels == 1 &&
           (meaning->flags & (PT_MEANING_CLASSES | PT_MEANING_NODATA)) == PT_MEANING_CLASSES;
}

static bool has_keys(const pt_step *step) {
    return are_keys(pt_step_input(step), pt_step_plan(step)->input_meaning);
}

static const char *image_key(const pt_filter *filter) {
    return pt_filter_bool(filter, "summary") ? NULL
           : pt_filter_has(filter, "image")  ? "image"
                                             : PT_ORIGINAL;
}

static bool plan_measure(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                         pt_error **error) {
    (void)error;
    bool reads_keys = are_keys(input, plan->input_meaning);
    plan->passes = 1;
    plan->needs = 0;
    plan->reads_original = !pt_filter_bool(filter, "summary") && !pt_filter_has(filter, "image");
    plan->scratch = reads_keys ? 0 : 2 * sizeof(uint32_t);
    double pixels = (double)input->width * (double)input->height;
    double on_host = reads_keys ? 0 : 1.5e-9;
    plan->cpu_seconds = pixels * (2e-9 + on_host);
    plan->gpu_seconds = 100e-6 + pixels * (0.4e-9 + on_host);
    return true;
}

static void begin(pt_step *step) {
    state *own = pt_step_state(step);
    pt_measurer_open(&own->measurer, step, image_key(pt_step_filter(step)));
    if (!has_keys(step))
        pt_regions_open(&own->mask, step,
                        &(pt_label_options){.joins_corners = true, .keep = PT_KEEP_ALL});
}

/* A lone 7 is a label, as it may be what is left of many. */
static bool may_be_mask(const pt_step *step, const pt_records *labels) {
    if (labels->count != 1)
        return labels->count == 0;
    double value = (double)pt_record_key(pt_record_at(labels, 0));
    return value == 1 || value == UINT8_MAX || value == pt_step_plan(step)->input_meaning->white ||
           value == pt_type_maximum(pt_step_input(step)->type);
}

static void accumulate(pt_step *step, const pt_band *input) {
    state *own = pt_step_state(step);
    if (has_keys(step)) {
        pt_measurer_add(&own->measurer, input);
        return;
    }
    pt_band keys = pt_keys_of_band(step, &own->labels, input);
    pt_pixel_rule rule = pt_pixel_rule_of(&keys.format, NULL);
    if (may_be_mask(step, &own->labels))
        pt_regions_add(&own->mask, &rule, &keys);
    else
        pt_regions_close(&own->mask);
    pt_measurer_add(&own->measurer, &keys);
    pt_buffer_free(pt_step_queue(step), &keys.buffer);
    own->band_rows = pt_max(own->band_rows, input->rows);
}

/* Measures again, with the mask's connected objects in place of its one value. */
static void measure_mask(pt_step *step) {
    state *own = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    const pt_format *input = pt_step_input(step);
    pt_format format = pt_format_make(input->width, input->height, 1, PT_U32);
    pt_measurer_close(&own->measurer);
    pt_measurer_open(&own->measurer, step, image_key(pt_step_filter(step)));
    pt_regions_find(&own->mask);
    for (uint64_t top = 0; top < format.height && pt_step_continue(step); top += own->band_rows) {
        pt_band keys =
            pt_band_new(queue, &format, top, pt_min(own->band_rows, format.height - top));
        pt_regions_paint(&own->mask, &keys);
        pt_measurer_add(&own->measurer, &keys);
        pt_buffer_free(queue, &keys.buffer);
    }
}

static void finalize(pt_step *step) {
    state *own = pt_step_state(step);
    bool is_mask = own->labels.count && may_be_mask(step, &own->labels);
    if (is_mask)
        measure_mask(step);
    if (!pt_step_continue(step))
        return;
    if (pt_filter_bool(pt_step_filter(step), "summary"))
        pt_report_summary(&own->measurer);
    else
        pt_report_objects(&own->measurer, has_keys(step) || is_mask ? NULL : &own->labels);
}

static void end(pt_step *step) {
    state *own = pt_step_state(step);
    pt_measurer_close(&own->measurer);
    pt_records_free(&own->labels);
    pt_regions_close(&own->mask);
}

static const pt_param image_param = {
    .size = sizeof(pt_param),
    .key = "image",
    .title = "Image",
    .help = "Take intensities from this image, of the same size, and not from the chain's input. A "
            "folder or template gives each input its own.",
    .placeholder = "FILE|DIR",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_OVERLAYS,
};

static const pt_param summary_param = {
    .size = sizeof(pt_param),
    .key = "summary",
    .title = "Summary",
    .help = "Give one row for each image, with the number of objects and their total area.",
    .type = PT_PARAM_BOOL,
};

static const pt_param *const params[] = {&image_param, &summary_param, NULL};

const pt_descriptor pt_builtin_measure = {
    .size = sizeof(pt_descriptor),
    .name = "measure",
    .title = "Measure Objects",
    .summary = "List each object's size, place and intensities",
    .help = "Takes labels, or a plain mask, which it labels first. Each object gets its area, "
            "perimeter, centroid and box, and the mean, deviation, extremes and exact sum of each "
            "channel of the chain's input. No-data and transparent pixels have no intensity.",
    .params = params,
    .flags = PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .table = PT_OBJECTS_TABLE,
    .state_size = sizeof(state),
    .plan = plan_measure,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .end = end,
};
