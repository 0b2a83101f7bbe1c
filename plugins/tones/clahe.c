#include <inttypes.h>

#include "base/sizes.h"
#include "tones/clahe/clahe.h"
#include "tones/clahe/recall.h"
#include "tones/survey.h"

enum {
    DEFAULT_BINS = 256,
    FEW_TILES = 64, /* along a side, which an image of any size may have */
};

typedef struct clahe_state {
    pt_survey survey;
    pt_clahe clahe; /* all parts have the same, but for its table */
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

static uint64_t planes_of_part(const pt_filter *filter, const pt_format *part) {
    bool is_luma = pt_channels_of(filter) != PT_CHANNELS_EACH && part->color == PT_RGB;
    return is_luma ? 1 : part->channels - part->alpha;
}

/* Of one part's table. */
static uint64_t entries_for(const pt_filter *filter, const pt_format *part) {
    pt_tiling tiling = tiling_for(filter, part);
    uint32_t bins = bins_for(filter, part->type);
    uint64_t entries = bins ? bins + 1 : part->type == PT_U8 ? 256 : 65536;
    return entries * (tiling.columns + 1) * (tiling.rows + 1) * planes_of_part(filter, part);
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *result,
                 pt_error **error) {
    pt_parts parts = pt_survey_parts(filter, input, result);
    pt_type type = parts.format.type;
    if (follows_opencv(filter) && type == PT_F32)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "{{compat=opencv}} takes u8, u16 or i16, not %s: leave it out",
                       pt_type_is_float(input->type) ? "floats" : pt_type_name(input->type));
    pt_tiling tiling = tiling_for(filter, input);
    if (tiling.columns > pt_max(input->width, FEW_TILES) ||
        tiling.rows > pt_max(input->height, FEW_TILES))
        return pt_fail(error, PT_ERROR_LIMIT,
                       "%u x %u tiles are finer than the image's %" PRIu64 " x %" PRIu64
                       " pixels: use fewer tiles",
                       tiling.columns, tiling.rows, input->width, input->height);
    uint64_t entries = entries_for(filter, &parts.format);
    if (entries > PT_CLAHE_MAX_ENTRIES)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "the tables of %u x %u tiles would be too large: use fewer tiles or bins",
                       tiling.columns, tiling.rows);
    /* Floats with outliers take a pass for the exact range of the rest. */
    uint32_t passes = parts.are_scaled + (bins_for(filter, type) > 0) + (type == PT_F32) + 1;
    double planes = (double)planes_of_part(filter, &parts.format) * parts.count;
    pt_survey_plan(&parts, input, passes, result);
    pt_survey_plan_lookup(&parts, input, result);
    /* Colours that follow their luma double the time of a blend. */
    double blends = parts.format.color == PT_RGB && planes == 1 ? 2 : planes;
    pt_survey_add_cost(input, blends * (pt_type_size(type) == 2 ? 1.8 : 0.7), result);
    result->cpu_seconds += (double)entries * parts.count * 30e-9;
    return true;
}

static void make_tables(pt_step *step) {
    clahe_state *state = pt_step_state(step);
    pt_survey *survey = &state->survey;
    double clip_limit = pt_filter_real(pt_step_filter(step), "clip-limit");
    for (uint32_t part = 0; part < survey->parts.count && survey->curves[part].histogram; part++) {
        pt_part_curve *curve = &survey->curves[part];
        state->clahe =
            pt_clahe_make(curve->histogram, clip_limit, survey->target.conversion.new_white);
        curve->table = state->clahe.table;
        pt_histogram_free(&curve->histogram);
    }
    pt_step_end_passes(step);
}

static void open_tiles(pt_step *step, pt_survey *survey) {
    const pt_filter *filter = pt_step_filter(step);
    const pt_parts *parts = &survey->parts;
    double range[PT_MAX_NUMBERS];
    survey->options.bins = bins_for(filter, parts->format.type);
    if (survey->options.bins && survey->least == survey->greatest)
        return;
    if (pt_filter_numbers(filter, "range", range)) {
        survey->options.low = (range[0] - parts->origin) * parts->unit;
        survey->options.high = (range[1] - parts->origin) * parts->unit;
    }
    for (uint32_t part = 0; part < parts->count && pt_step_continue(step); part++)
        survey->curves[part].histogram = pt_histogram_new_tiled(
            survey->queue, &parts->format, &survey->options, tiling_for(filter, &parts->format));
    if (pt_clahe_recall_counts(step, survey))
        make_tables(step);
}

static void begin(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    pt_survey_begin(step, survey);
    const pt_format *part = &survey->parts.format;
    uint32_t bins = bins_for(filter, part->type);
    /* An entry has a count, and is stored with each of its tile's four corners. */
    uint64_t entry_bytes = sizeof(uint64_t) + 4 * (bins ? sizeof(float) : pt_type_size(part->type));
    if (!pt_survey_claim(survey, entries_for(filter, part) * survey->parts.count * entry_bytes,
                         "use fewer tiles or bins"))
        return;
    if (!bins || pt_clahe_recall_levels(step, survey))
        open_tiles(step, survey);
    else if (!survey->seeks_origin)
        pt_survey_open_overview(survey);
}

/* The bins cover the levels between the outliers. An overview of floats only brackets those. */
static void leave_out_outliers(pt_step *step, pt_survey *survey) {
    pt_free(pt_survey_close_overview(survey).cells);
    pt_survey_note_wide_luma(step, survey);
    double low = survey->inliers[0], high = survey->inliers[1];
    if (low == survey->least && high == survey->greatest)
        return;
    if (survey->parts.format.type == PT_F32)
        pt_survey_open_range(survey, low, high);
    else
        pt_survey_set_range(survey, low, high);
}

static void narrow_range(pt_survey *survey) {
    double least = survey->least, greatest = survey->greatest;
    pt_survey_close_range(survey);
    if (survey->least == survey->greatest)
        pt_survey_set_range(survey, least, greatest);
}

static void finalize(pt_step *step) {
    pt_survey *survey = pt_step_state(step);
    if (survey->seeks_origin) {
        pt_survey_close_origin(survey);
        pt_survey_open_overview(survey);
    } else if (survey->overview || survey->range) {
        if (survey->overview)
            leave_out_outliers(step, survey);
        else
            narrow_range(survey);
        if (survey->range)
            return;
        pt_clahe_keep_levels(step, survey);
        open_tiles(step, survey);
    } else {
        pt_clahe_keep_counts(step, survey);
        make_tables(step);
    }
}

static bool blend_part(void *user, uint32_t part, const pt_band *in, const pt_band *mask,
                       const pt_band *out) {
    const clahe_state *state = user;
    pt_clahe clahe = state->clahe;
    clahe.table = state->survey.curves[part].table;
    if (clahe.table)
        pt_clahe_apply(&clahe, &state->survey.target, in, mask, out);
    return clahe.table;
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_survey_map(step, input, output, blend_part);
}

static const pt_param clip_limit = {
    .size = sizeof(pt_param),
    .key = "clip-limit",
    .title = "Strength",
    .help = "The most that contrast is raised, as a factor; 0 for no limit.",
    .placeholder = "FACTOR",
    .type = PT_PARAM_REAL,
    .default_value = "2",
    .maximum = 1e6,
    .slider_maximum = 10,
    .layer_help = "How many times stronger the contrast may become. 0 sets no limit.",
};

static const pt_param tiles = {
    .size = sizeof(pt_param),
    .key = "tiles",
    .title = "Regions",
    .help = "How many tiles across and down, each with its own histogram.",
    .placeholder = "CxR",
    .type = PT_PARAM_SIZE,
    .default_value = "8x8",
    .minimum = 1,
    .maximum = PT_CLAHE_MAX_TILES,
    .slider_minimum = 1,
    .slider_maximum = 32,
    .layer_help = "More regions bring out finer detail, and fewer look more natural.",
};

static const pt_param bins = {
    .size = sizeof(pt_param),
    .key = "bins",
    .title = "Tonal steps",
    .help = "The bins of a tile's histogram; levels are interpolated inside one.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .flags = PT_PARAM_EXPERT,
    .default_value = "256",
    .minimum = 1,
    .maximum = PT_MAX_BINS,
    .slider_minimum = 16,
    .slider_maximum = 1024,
    .layer_help = "How finely the tones of each region are told apart.",
};

static const pt_param range = {
    .size = sizeof(pt_param),
    .key = "range",
    .title = "Tonal range",
    .help = "The levels that the bins cover; without it, those that the image has, outliers aside.",
    .placeholder = "LO:HI",
    .type = PT_PARAM_RANGE,
    .flags = PT_PARAM_EXPERT,
    .layer_help = "The darkest and lightest level to work on, such as 20:200. Leave it empty for "
                  "the picture's own.",
};

static const pt_param compat = {
    .size = sizeof(pt_param),
    .key = "compat",
    .title = "Match another program",
    .help = "With opencv, 16-bit images get 65536 bins and exactly OpenCV's result.",
    .type = PT_PARAM_CHOICE,
    .flags = PT_PARAM_EXPERT,
    .default_value = "none",
    .choices = (const char *const[]){"none", "opencv", NULL},
    .choice_titles = (const char *const[]){"No", "OpenCV"},
    .layer_help = "Gives exactly the pixels that the other program would, at 8 or 16 bits.",
};

const pt_descriptor pt_builtin_clahe = {
    .size = sizeof(pt_descriptor),
    .name = "clahe",
    .title = "Local Contrast (CLAHE)",
    .summary = "Raise local contrast, by equalizing tiles within a limit",
    .help = "Equalizes each tile with its histogram clipped, and blends between tiles. At 8 bits "
            "the result for grey is OpenCV's. Deeper images keep their fine levels, and come out "
            "running "
            "from black to white.",
    .params = (const pt_param *const[]){&clip_limit, &tiles, &pt_param_channels, &bins, &range,
                                        &compat, &pt_param_mask, &pt_param_nodata, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_REMEMBERS,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(clahe_state),
    .prepare = prepare,
    .plan = plan,
    .begin = begin,
    .accumulate = pt_survey_accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = pt_survey_end,
    .reference_hash = "11da2d8b28576177ed4ef487fedcd8c1",
    .task = PT_TASK_LIGHT,
    .layer_summary = "Bring out detail in shadows and highlights alike",
};
