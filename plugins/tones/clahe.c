#include "tones/clahe/clahe.h"
#include "tones/survey.h"

enum { DEFAULT_BINS = 256, MOST_TILES = 1024 };

typedef struct clahe_state {
    pt_survey survey;
    pt_clahe clahe;
    bool is_flat;
} clahe_state;

static bool follows_opencv(const pt_filter *filter) {
    return pt_filter_int(filter, "compat") == 1;
}

static bool has_own_bins(const pt_filter *filter) {
    return pt_filter_has(filter, "range") || pt_filter_int(filter, "bins") != DEFAULT_BINS;
}

/* The number of bins to interpolate in; 0 for one a value. */
static uint32_t bins_for(const pt_filter *filter, pt_type type) {
    bool by_value = follows_opencv(filter) || (type == PT_U8 && !has_own_bins(filter));
    return by_value ? 0 : (uint32_t)pt_filter_int(filter, "bins");
}

static pt_tiling tiling_for(const pt_filter *filter, const pt_format *input) {
    double grid[PT_MAX_NUMBERS];
    size_t count = pt_filter_numbers(filter, "tiles", grid);
    return pt_clahe_tiling(input, (uint32_t)grid[0], (uint32_t)grid[count - 1]);
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    (void)prepared;
    if (follows_opencv(filter) && has_own_bins(filter))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{compat=opencv}} has one bin a value: leave out {{bins}} and {{range}}");
    return true;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    if (follows_opencv(filter) && input->type == PT_F32)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "{{compat=opencv}} takes 8 or 16 bits, not floats: leave it out");
    pt_tiling tiling = tiling_for(filter, input);
    uint32_t bins = bins_for(filter, input->type);
    uint64_t entries = bins ? bins + 1 : input->type == PT_U8 ? 256 : 65536;
    bool is_luma = pt_survey_planes(filter) == PT_PLANES_LUMA && input->color == PT_RGB;
    uint32_t planes = is_luma ? 1 : input->channels - input->alpha;
    entries *= (uint64_t)(tiling.columns + 1) * (tiling.rows + 1) * planes;
    if (entries > PT_CLAHE_MAX_ENTRIES)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "the tables of %u x %u tiles would be too large: use fewer tiles or bins",
                       tiling.columns, tiling.rows);
    pt_survey_plan(input, bins > 0, result);
    pt_survey_plan_lookup(input, result);
    pt_survey_add_cost(input, planes * (pt_type_size(input->type) == 2 ? 1.8 : 0.5), result);
    result->cpu_seconds += (double)entries * 5e-9;
    return true;
}

static void open_tiles(pt_step *step, pt_survey *survey) {
    const pt_format *input = pt_step_input(step);
    survey->histogram = pt_histogram_new_tiled(pt_step_queue(step), input, &survey->options,
                                               tiling_for(pt_step_filter(step), input));
}

static void begin(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    const pt_format *input = pt_step_input(step);
    pt_survey_begin(step, survey, pt_survey_planes(filter), bins_for(filter, input->type));
    if (survey->options.bins)
        pt_survey_open_range(step, survey, input);
    else
        open_tiles(step, survey);
}

static void finalize(pt_step *step) {
    clahe_state *state = pt_step_state(step);
    pt_survey *survey = &state->survey;
    const pt_filter *filter = pt_step_filter(step);
    double range[PT_MAX_NUMBERS];
    if (survey->range) {
        pt_survey_close_range(step, survey);
        pt_survey_note_wide_luma(step, survey);
        state->is_flat = survey->least == survey->greatest;
        if (pt_filter_numbers(filter, "range", range)) {
            survey->options.low = range[0];
            survey->options.high = range[1];
        }
        if (!state->is_flat)
            open_tiles(step, survey);
    } else if (survey->histogram) {
        state->clahe = pt_clahe_make(survey->histogram, pt_filter_real(filter, "clip-limit"));
        survey->table = state->clahe.table;
        pt_histogram_free(&survey->histogram);
    }
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const clahe_state *state = pt_step_state(step);
    if (state->is_flat)
        pt_band_copy(pt_step_queue(step), output, input);
    else
        pt_clahe_apply(&state->clahe, input, pt_survey_mask(step, input), output);
}

static const pt_param clip_limit = {
    .size = sizeof(pt_param),
    .key = "clip-limit",
    .title = "Clip limit",
    .help = "The most that contrast is raised, as a factor; 0 for no limit.",
    .placeholder = "FACTOR",
    .type = PT_PARAM_REAL,
    .default_value = "2",
    .maximum = 1e6,
    .slider_maximum = 10,
};

static const pt_param tiles = {
    .size = sizeof(pt_param),
    .key = "tiles",
    .title = "Tiles",
    .help = "How many tiles across and down, each with its own histogram.",
    .placeholder = "CxR",
    .type = PT_PARAM_SIZE,
    .default_value = "8x8",
    .minimum = 1,
    .maximum = MOST_TILES,
    .slider_minimum = 1,
    .slider_maximum = 32,
};

static const pt_param bins = {
    .size = sizeof(pt_param),
    .key = "bins",
    .title = "Bins",
    .help = "The bins of a tile's histogram; levels are interpolated inside one.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "256",
    .minimum = 1,
    .maximum = PT_MAX_BINS,
    .slider_minimum = 16,
    .slider_maximum = 1024,
};

static const pt_param range = {
    .size = sizeof(pt_param),
    .key = "range",
    .title = "Range",
    .help = "The levels that the bins cover; without it, those that the image has.",
    .placeholder = "LO:HI",
    .type = PT_PARAM_RANGE,
};

static const pt_param compat = {
    .size = sizeof(pt_param),
    .key = "compat",
    .title = "Compatibility",
    .help = "With opencv, 16-bit images get 65536 bins and OpenCV's very pixels.",
    .type = PT_PARAM_CHOICE,
    .default_value = "none",
    .choices = (const char *const[]){"none", "opencv", NULL},
};

const pt_descriptor pt_builtin_clahe = {
    .size = sizeof(pt_descriptor),
    .name = "clahe",
    .title = "Local Contrast (CLAHE)",
    .summary = "Raise local contrast, by equalizing tiles within a limit",
    .help = "Equalizes each tile with its histogram clipped, and blends between tiles. At 8 bits "
            "the result is OpenCV's. Deeper images keep their fine levels, and come out spanning "
            "the type's range, or 0 to 1 for floats.",
    .params = (const pt_param *const[]){&clip_limit, &tiles, &pt_param_channels, &bins, &range,
                                        &compat, &pt_param_mask, &pt_param_nodata, NULL},
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .state_size = sizeof(clahe_state),
    .prepare = prepare,
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = pt_survey_end,
    .reference_hash = "02376597f818fc0fd0ae7aa3f5f1c534",
};
