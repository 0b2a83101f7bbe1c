/* label: numbers the connected objects of a mask. */
#include "objects/draw.h"

enum { FOUR, EIGHT };
enum { OUTLINES, COLORS };

typedef struct state {
    pt_regions regions;
    pt_backdrop backdrop;
} state;

static pt_label_options options_of(const pt_filter *filter) {
    bool has_most = pt_filter_has(filter, "max-area");
    return (pt_label_options){
        .fills_holes = pt_filter_bool(filter, "fill-holes"),
        .joins_corners = pt_filter_int(filter, "connectivity") == EIGHT,
        .splits = pt_filter_bool(filter, "split"),
        .keep = {(uint64_t)pt_filter_int(filter, "min-area"),
                 has_most ? (uint64_t)pt_filter_int(filter, "max-area") : PT_ANY_AREA,
                 pt_filter_bool(filter, "drop-border")},
    };
}

static bool draws_outlines(const pt_filter *filter) {
    return pt_filter_has(filter, "draw") && pt_filter_int(filter, "draw") == OUTLINES;
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    (void)prepared;
    pt_keep_rule keep = options_of(filter).keep;
    return keep.min_area <= keep.max_area ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "{{min-area}} is above {{max-area}}, so no object could be kept");
}

static void estimate(const pt_filter *filter, const pt_format *input, pt_plan *plan) {
    pt_label_options options = options_of(filter);
    double pixels = (double)input->width * (double)input->height;
    double on_host = (options.splits ? 12e-9 : 0) + (draws_outlines(filter)          ? 12e-9
                                                     : pt_filter_has(filter, "draw") ? 3e-9
                                                                                     : 0);
    double packing = input->channels > 1 ? 3e-9 : 0.1e-9 * (double)pt_type_size(input->type);
    plan->cpu_seconds = pixels * (packing + 1.3e-9 + 0.4e-9 * options.fills_holes + on_host);
    plan->gpu_seconds = 120e-6 + pixels * (6e-12 * (1 + options.fills_holes) + on_host);
}

static bool plan_label(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                       pt_error **error) {
    (void)error;
    bool draws = pt_filter_has(filter, "draw");
    plan->output =
        pt_format_make(input->width, input->height, draws ? 3 : 1, draws ? PT_U8 : PT_U32);
    plan->passes = 1;
    plan->detached = true;
    plan->needs = 0;
    plan->reads_original = draws_outlines(filter);
    plan->flags = PT_FRAME_NEW_VALUES | PT_FRAME_NEW_COLOR;
    plan->keeps_levels = true;
    plan->meaning->flags &=
        ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN | PT_MEANING_CLASSES);
    plan->meaning->flags |= draws ? 0 : PT_MEANING_CLASSES;
    plan->meaning->white = 0;
    plan->meaning->picked_count = 0;
    estimate(filter, input, plan);
    return true;
}

static void begin(pt_step *step) {
    state *own = pt_step_state(step);
    pt_label_options options = options_of(pt_step_filter(step));
    pt_regions_open(&own->regions, step, &options);
}

static void accumulate(pt_step *step, const pt_band *input) {
    state *own = pt_step_state(step);
    pt_pixel_rule rule = pt_pixel_rule_of(&input->format, pt_step_plan(step)->input_meaning);
    pt_regions_add(&own->regions, &rule, input);
}

static void finalize(pt_step *step) {
    state *own = pt_step_state(step);
    pt_regions_find(&own->regions);
    if (draws_outlines(pt_step_filter(step)))
        own->backdrop = pt_backdrop_find(step);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    (void)input;
    state *own = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    if (pt_filter_has(filter, "draw"))
        pt_draw_objects(&own->regions, draws_outlines(filter) ? &own->backdrop : NULL, output);
    else
        pt_regions_paint(&own->regions, output);
}

static void end(pt_step *step) {
    state *own = pt_step_state(step);
    pt_regions_close(&own->regions);
}

static const char *const connectivities[] = {[FOUR] = "4", [EIGHT] = "8", NULL};
static const char *const drawings[] = {[OUTLINES] = "outlines", [COLORS] = "colors", NULL};

static const pt_param connectivity_param = {
    .size = sizeof(pt_param),
    .key = "connectivity",
    .title = "Pixels join at",
    .help =
        "With 8, pixels that touch at a corner belong together; with 4, they must share a side.",
    .type = PT_PARAM_CHOICE,
    .flags = PT_PARAM_EXPERT,
    .default_value = "8",
    .choices = connectivities,
    .choice_titles = (const char *const[]){"Sides only", "Sides and corners"},
    .layer_help = "Whether pixels that touch only at a corner belong to the same object.",
};

static const pt_param fill_holes_param = {
    .size = sizeof(pt_param),
    .key = "fill-holes",
    .title = "Fill holes",
    .help = "Count background that is closed in as part of the object around it.",
    .type = PT_PARAM_BOOL,
};

static const pt_param split_param = {
    .size = sizeof(pt_param),
    .key = "split",
    .title = "Separate touching objects",
    .help = "Separate rounded objects that touch, where their outline has a neck.",
    .type = PT_PARAM_BOOL,
};

static const pt_param min_area_param = {
    .size = sizeof(pt_param),
    .key = "min-area",
    .title = "Smallest area",
    .help = "Drop objects of fewer pixels than this.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "0",
    .maximum = 0x1p53,
    .slider_maximum = 1000,
    .layer_help = "Leaves out objects of fewer pixels than this.",
};

static const pt_param max_area_param = {
    .size = sizeof(pt_param),
    .key = "max-area",
    .title = "Largest area",
    .help = "Drop objects of more pixels than this.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .minimum = 1,
    .maximum = 0x1p53,
    .slider_minimum = 1,
    .slider_maximum = 100000,
    .layer_help = "Leaves out objects of more pixels than this. 0 sets no limit.",
};

static const pt_param drop_border_param = {
    .size = sizeof(pt_param),
    .key = "drop-border",
    .title = "Leave out objects at the edge",
    .help = "Drop objects that touch the edge of the image.",
    .type = PT_PARAM_BOOL,
};

static const pt_param draw_param = {
    .size = sizeof(pt_param),
    .key = "draw",
    .title = "Show as",
    .help = "Make a picture in place of labels: outlines over the chain's input, or each object in "
            "a colour.",
    .type = PT_PARAM_CHOICE,
    .layer_default = "colors",
    .choices = drawings,
    .layer_help = "Draws an outline around each object, or gives each its own color.",
};

static const pt_param *const params[] = {
    &connectivity_param, &fill_holes_param,  &split_param, &min_area_param,
    &max_area_param,     &drop_border_param, &draw_param,  NULL,
};

const pt_descriptor pt_builtin_label = {
    .size = sizeof(pt_descriptor),
    .name = "label",
    .title = "Find Separate Objects",
    .summary = "Number the connected objects of a mask",
    .help = "Gives each group of connected pixels that are not zero a number from 1, in the order "
            "of their first pixels, as 32-bit labels. Holes are filled first, then objects are "
            "split, and then some are dropped. No-data and transparent pixels are background.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_MAKES_CLASSES,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(state),
    .prepare = prepare,
    .plan = plan_label,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .reference_hash = "61fe04dc07059435820a28456908c21a",
    .task = PT_TASK_OBJECTS,
    .layer_summary = "Tell apart the white objects of a black and white picture",
};
