#include <pixtally/plugin.h>

#include "base/sizes.h"
#include "cascade/cpu.h"
#include "cascade/device.h"
#include "cascade/tables.h"
#include "cascade/trained/step.h"
#include "primitives/white/white.h"

#include <float.h>

#define DEFAULT_THRESHOLD 128

typedef struct cascade_state {
    cascade_fit fit;
    pt_buffer *white_totals;
    cascade_cpu cpu;
    cascade_device device;
    trained_step *trained; /* in place of all those, for a trained model */
} cascade_state;

static cascade_strategy strategy_of(const pt_filter *filter) {
    return (cascade_strategy)pt_filter_int(filter, "strategy");
}

static const trained_model *trained_of(const pt_filter *filter) {
    return ((const cascade_model *)pt_filter_prepared(filter))->trained;
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    uint32_t stages = (uint32_t)pt_filter_int(filter, "stages");
    *prepared = stages ? cascade_model_grow(stages, pt_filter_real(filter, "threshold"), error)
                       : cascade_model_load(pt_filter_text(filter, "model"), error);
    return *prepared != NULL;
}

static void release(void *prepared) {
    cascade_model_free(prepared);
}

/* Survival is unknown here, so this supposes that a few stages settle most pixels. */
static void estimate(const cascade_fit *fit, pt_plan *plan) {
    double pixels = (double)fit->format.width * (double)fit->format.height;
    double early = (double)pt_min(fit->work, 6);
    double taps = early + ((double)fit->work - early) / 10;
    double bytes = (double)pt_format_pixel_bytes(&fit->format) * fit->planes;
    plan->cpu_seconds = pixels * (0.12e-9 * bytes + 0.07e-9 * taps);
    plan->gpu_seconds = 40e-6 + pixels * (1e-12 + 0.35e-12 * bytes + 0.3e-12 * taps);
}

static bool plan_taps(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                      pt_error **error) {
    if (input->channels > 4)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it takes up to 4 channels, not %u, unless the model is a trained one",
                       input->channels);
    if (!(PT_TYPES_COMMON & PT_TYPE_BIT(input->type)))
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "it takes samples of u8, u16, i16, f32, not %s; put convert with "
                       "{{depth=8|16|float}} before it",
                       pt_type_name(input->type));
    cascade_fit fit;
    if (!cascade_fit_model(&fit, pt_filter_prepared(filter), input, plan->input_meaning, error))
        return false;
    plan->passes = fit.white ? 0 : 1;
    plan->halo = fit.reach_y;
    plan->needs = fit.has_floats ? PT_FEATURE_DENORMALS : 0;
    if (strategy_of(filter) == CASCADE_NESTED) {
        plan->needs |= PT_FEATURE_NESTING;
        plan->device_only = true;
    }
    /* On a device: the planes with their margins, a flag, and two lists. */
    uint64_t planes = fit.planes * pt_type_size(input->type);
    plan->scratch =
        (uint32_t)(planes + planes * 2 * fit.reach_x / input->width + 1 + 2 * sizeof(uint32_t));
    estimate(&fit, plan);
    return true;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    plan->output = pt_format_make(input->width, input->height, 1, PT_U8);
    plan->flags = PT_FRAME_NEW_VALUES | PT_FRAME_NEW_COLOR;
    plan->keeps_levels = true;
    /* Unlike class codes, 0 and 255 have a mean: the share that was selected. */
    plan->meaning->flags &=
        ~(uint32_t)(PT_MEANING_NODATA | PT_MEANING_NODATA_GIVEN | PT_MEANING_CLASSES);
    plan->meaning->white = 0;
    return trained_of(filter) ? trained_step_plan(trained_of(filter), input, plan, error)
                              : plan_taps(filter, input, plan, error);
}

/* The thresholds follow the level of white, so this waits until that is known. */
static void open_back_end(pt_step *step) {
    cascade_state *state = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    pt_queue *queue = pt_step_queue(step);
    if (pt_queue_device(queue))
        cascade_device_open(&state->device, queue, &state->fit, strategy_of(filter),
                            pt_filter_bool(filter, "stats"));
    else
        cascade_cpu_open(&state->cpu, queue, &state->fit, strategy_of(filter) != CASCADE_DIRECT);
}

static void begin(pt_step *step) {
    cascade_state *state = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    if (!pt_filter_int(filter, "stages") &&
        pt_filter_real(filter, "threshold") != DEFAULT_THRESHOLD)
        pt_step_note(step, "{{threshold}} has no effect without {{stages}}");
    double sensitivity = pt_filter_real(filter, "sensitivity");
    if (trained_of(filter)) {
        state->trained = trained_step_begin(step, trained_of(filter), sensitivity,
                                            strategy_of(filter) == CASCADE_DIRECT);
        return;
    }
    if (sensitivity != 0)
        pt_step_note(step, "{{sensitivity}} has no effect without a trained model");
    if (!cascade_fit_model(&state->fit, pt_filter_prepared(filter), pt_step_input(step),
                           pt_step_plan(step)->input_meaning, pt_step_error(step)))
        return;
    if (state->fit.white)
        open_back_end(step);
    else
        state->white_totals = pt_step_buffer(step, PT_WHITE_BYTES);
}

static void accumulate(pt_step *step, const pt_band *input) {
    const cascade_state *state = pt_step_state(step);
    if (state->trained)
        trained_step_accumulate(state->trained, input);
    else
        pt_white_add(pt_step_queue(step), state->white_totals, input,
                     pt_step_plan(step)->input_meaning);
}

static void finalize(pt_step *step) {
    cascade_state *state = pt_step_state(step);
    if (state->trained) {
        trained_step_finalize(state->trained);
        return;
    }
    state->fit.white =
        pt_white_found(pt_step_queue(step), state->white_totals, state->fit.format.type);
    open_back_end(step);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    cascade_state *state = pt_step_state(step);
    if (state->trained)
        trained_step_apply(state->trained, input, output);
    else if (state->device.queue)
        cascade_device_apply(&state->device, input, output);
    else
        cascade_cpu_apply(&state->cpu, input, output);
    if (pt_filter_bool(pt_step_filter(step), "points"))
        cascade_report_points(step, output);
}

static void finish(pt_step *step) {
    const cascade_state *state = pt_step_state(step);
    if (state->trained) {
        trained_step_finish(state->trained);
        return;
    }
    uint32_t stages = state->fit.model->stage_count;
    uint64_t *survivors = pt_alloc_zeroed(stages, sizeof *survivors, pt_step_error(step));
    if (!survivors)
        return;
    if (state->device.queue)
        cascade_device_tally(&state->device, survivors);
    else
        cascade_cpu_tally(&state->cpu, survivors);
    if (pt_filter_bool(pt_step_filter(step), "stats"))
        cascade_report_stats(step, survivors, stages);
    cascade_report_count(step, survivors[stages - 1]);
    pt_free(survivors);
}

static void end(pt_step *step) {
    cascade_state *state = pt_step_state(step);
    if (state->trained)
        trained_step_end(state->trained);
    else if (state->device.queue)
        cascade_device_close(&state->device);
    else
        cascade_cpu_close(&state->cpu);
}

static const pt_param model_param = {
    .size = sizeof(pt_param),
    .key = "model",
    .title = "Look for",
    .help = "A JSON model, as train makes, or a preset: spots for stars and beads, skin for skin "
            "colours.",
    .placeholder = "FILE|PRESET",
    .type = PT_PARAM_TEXT,
    .default_value = "spots",
    .choices = cascade_preset_names,
    .choice_titles = (const char *const[]){"Stars and bright spots", "Skin colors"},
    .layer_help =
        "What to mark in white. An expert setting takes a file from Export Strokes Model.",
};

static const pt_param sensitivity_param = {
    .size = sizeof(pt_param),
    .key = "sensitivity",
    .title = "Sensitivity of a trained model",
    .help = "Above 0 a trained model accepts more, and below 0 less.",
    .placeholder = "S",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_EXPERT,
    .default_value = "0",
    .minimum = -100,
    .maximum = 100,
    .slider_minimum = -5,
    .slider_maximum = 5,
    .layer_help = "With a file from Export Strokes Model: above 0 finds more, and below 0 less.",
};

static const pt_param stages_param = {
    .size = sizeof(pt_param),
    .key = "stages",
    .title = "Bright patches instead: size",
    .help = "Above 0, replaces the model: stage i tests the mean luma of the i nearest pixels.",
    .placeholder = "F",
    .type = PT_PARAM_INT,
    .flags = PT_PARAM_EXPERT,
    .default_value = "0",
    .maximum = CASCADE_MAX_STAGES,
    .slider_maximum = 128,
    .layer_help = "Above 0, marks bright patches of about this many pixels instead.",
};

static const pt_param threshold_param = {
    .size = sizeof(pt_param),
    .key = "threshold",
    .title = "Bright patches: level",
    .help = "What the mean luma must exceed at each growing stage, in the image's own units.",
    .placeholder = "T",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_EXPERT,
    .default_value = "128",
    .minimum = -FLT_MAX,
    .maximum = FLT_MAX,
    .slider_maximum = 255,
    .layer_help = "How bright such a patch must be: up to 255 in an 8-bit picture.",
};

static const pt_param points_param = {
    .size = sizeof(pt_param),
    .key = "points",
    .title = "Points",
    .help = "Lists x,y of each accepted pixel, row by row.",
    .placeholder = "FILE",
    .type = PT_PARAM_TABLE,
    .flags = PT_PARAM_NOT_ON_LAYERS,
};

static const pt_param stats_param = {
    .size = sizeof(pt_param),
    .key = "stats",
    .title = "Statistics",
    .help = "Lists how many pixels survive each stage.",
    .placeholder = "FILE",
    .type = PT_PARAM_TABLE,
    .flags = PT_PARAM_NOT_ON_LAYERS,
};

static const pt_param strategy_param = {
    .size = sizeof(pt_param),
    .key = "strategy",
    .title = "Graphics card method",
    .help = "How the work is scheduled on an OpenCL device; the result is the same.",
    .type = PT_PARAM_CHOICE,
    .flags = PT_PARAM_EXPERT,
    .default_value = "auto",
    .choices = (const char *const[]){"auto", "direct", "host", "resident", "hybrid", "nested",
                                     "tiled", NULL},
    .choice_titles =
        (const char *const[]){"Automatic", "Every test on every pixel", "Steered by the processor",
                              "Kept on the card", "Mixed", "Launched by the card", "In tiles"},
    .layer_help = "How a graphics card shares out the work. Only the speed changes.",
};

const pt_descriptor pt_builtin_cascade = {
    .size = sizeof(pt_descriptor),
    .name = "cascade",
    .title = "Find Spots or Skin",
    .summary = "Mark the pixels that pass a series of tests",
    .help = "The tests are those that train has learnt, or else each stage compares a weighted sum "
            "of nearby samples with a threshold. An accepted pixel is 255 in the 8-bit mask, and "
            "any other is 0. The number of accepted pixels is reported too.",
    .params =
        (const pt_param *const[]){&model_param, &stages_param, &threshold_param, &points_param,
                                  &stats_param, &strategy_param, &sensitivity_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_MAKES_CLASSES,
    .types = PT_TYPES_ALL,
    .table = "count",
    .state_size = sizeof(cascade_state),
    .prepare = prepare,
    .release = release,
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .finish = finish,
    .end = end,
    .list_models = cascade_list_presets,
    .reference_hash = "0b7f8aa2fcce23f350d656fd344fc74d",
    .task = PT_TASK_OBJECTS,
    .layer_summary = "Mark stars, bright spots or skin in white",
};
