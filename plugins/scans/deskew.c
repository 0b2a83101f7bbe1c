#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/warp/warp.h"
#include "scans/page/bilevel.h"
#include "scans/page/lines.h"

/* A smaller turn, in degrees, would blur the page for no visible gain. */
#define LEAST_TURN 0.035
/* The search may be this far off, in degrees, so a tilt that much past the limit is within it. */
#define ACCURACY 0.1
/* A background below this share of the paper's level is a border, a picture or heavy type. */
#define DARKEST_PAPER 0.4
/* Writing whose ink is this deep, as a share of the paper's level, needs less prominent lines than
 * what may be a photograph. */
#define CLEAR_INK 0.33
#define LEAST_PROMINENCE_OF_WRITING 2
#define LEAST_PROMINENCE 5

typedef struct deskew_state {
    pt_thumbnail thumbnail;
    pt_histogram *histogram; /* of 8-bit grey, which may be black and white */
    pt_warp *warp;
    double angle;
    pt_format output;
    double paper[PT_THUMBNAIL_COLORS + 1]; /* a sample for each channel */
} deskew_state;

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    (void)error;
    const deskew_state *state = plan->state;
    double angle = state ? state->angle : pt_filter_real(filter, "max-angle");
    pt_format turned = pt_warp_rotated_format(angle, input);
    plan->output.width = state ? state->output.width : pt_max(turned.width, input->width);
    plan->output.height = state ? state->output.height : pt_max(turned.height, input->height);
    plan->to_input = pt_warp_rotation(angle, input, &plan->output);
    plan->flags = angle == 0 ? PT_FRAME_UNCHANGED : 0;
    plan->detached = plan->plans_again = true;
    plan->needs |= pt_warp_needs(input->type);
    plan->cpu_seconds = pt_warp_cpu_seconds(input, PT_WARP_CUBIC);
    plan->gpu_seconds = pt_warp_gpu_seconds(input, PT_WARP_CUBIC);
    pt_thumbnail_plan(input, plan);
    return true;
}

static void begin(pt_step *step) {
    deskew_state *state = pt_step_state(step);
    const pt_format *input = pt_step_input(step);
    state->output = *input;
    state->thumbnail = pt_thumbnail_begin(step, scan_page_shift(input));
    state->warp = pt_warp_new(pt_step_queue(step), input, pt_step_plan(step)->input_meaning);
    state->histogram = scan_bilevel_histogram(step);
}

static void accumulate(pt_step *step, const pt_band *input) {
    deskew_state *state = pt_step_state(step);
    pt_thumbnail_add(&state->thumbnail, input);
    pt_warp_put(state->warp, input);
    if (state->histogram)
        pt_histogram_add(state->histogram, input, NULL);
}

/* Light writing on a dark ground is measured as its negative, and signed samples from their least.
 */
static bool measure_page(const pt_thumbnail *thumbnail, bool negates, scan_page *page,
                         pt_error **error) {
    pt_plane luma = pt_thumbnail_luma(thumbnail);
    float least, greatest;
    pt_plane_range(luma, &least, &greatest);
    for (size_t i = 0, size = pt_plane_size(luma); (negates || least < 0) && i < size; i++)
        luma.values[i] = negates ? greatest - luma.values[i] : luma.values[i] - least;
    scan_page_clear(page);
    return scan_page_measure(page, luma, thumbnail->cells.shift, 0, error);
}

/* A new plane that is 1 for bare paper, and 0 for whatever is on it. */
static pt_plane find_paper(const scan_page *page, pt_error **error) {
    pt_plane paper = pt_plane_new(page->luma.width, page->luma.height, error);
    float grain = (float)page->grain, darkest = (float)(DARKEST_PAPER * page->paper);
    for (size_t i = 0, size = pt_plane_size(page->background); paper.values && i < size; i++) {
        float background = page->background.values[i];
        paper.values[i] = (background - page->luma.values[i] <= grain) & (background >= darkest);
    }
    return paper;
}

/* The page keeps its size, unless the turn would carry something other than paper off it. */
static void fit_canvas(deskew_state *state, pt_plane paper, const pt_format *input) {
    pt_transform turn = pt_warp_rotation(-state->angle, input, input);
    double side = 1 << state->thumbnail.cells.shift, half_width = 0, half_height = 0;
    for (size_t row = 0; paper.values && row < paper.height; row++) {
        const float *cells = paper.values + row * paper.width;
        size_t ends[2] = {0, paper.width - 1};
        while (ends[0] < paper.width && cells[ends[0]] > 0)
            ends[0]++;
        while (ends[1] > ends[0] && cells[ends[1]] > 0)
            ends[1]--;
        for (int end = 0; ends[0] < paper.width && end < 2; end++) {
            double x = ((double)ends[end] + 0.5) * side - (double)input->width / 2;
            double y = ((double)row + 0.5) * side - (double)input->height / 2;
            half_width = fmax(half_width, fabs(turn.xx * x + turn.xy * y) + 2 * side);
            half_height = fmax(half_height, fabs(turn.yx * x + turn.yy * y) + 2 * side);
        }
    }
    pt_format whole = pt_warp_rotated_format(state->angle, input);
    state->output.width = pt_max(pt_min((uint64_t)ceil(2 * half_width), whole.width), input->width);
    state->output.height =
        pt_max(pt_min((uint64_t)ceil(2 * half_height), whole.height), input->height);
}

static double choose_angle(pt_step *step, const pt_thumbnail *thumbnail, scan_page *page) {
    pt_error **error = pt_step_error(step);
    double limit = pt_filter_real(pt_step_filter(step), "max-angle");
    if (!measure_page(thumbnail, false, page, error))
        return 0;
    double skewness = scan_page_skewness(page, error);
    bool is_writing = skewness < -SCAN_WRITING_SKEWNESS && page->ink > CLEAR_INK * page->paper;
    double needed = is_writing ? LEAST_PROMINENCE_OF_WRITING : LEAST_PROMINENCE;
    if (skewness > SCAN_WRITING_SKEWNESS && !measure_page(thumbnail, true, page, error))
        return 0;
    scan_lines lines = scan_find_lines(pt_queue_context(pt_step_queue(step)), page, limit, error);
    double size = fabs(lines.tilt);
    if (lines.prominence < needed || fmin(size, limit) < LEAST_TURN)
        return 0;
    if (size <= limit + ACCURACY)
        return -copysign(fmin(size, limit), lines.tilt);
    pt_step_note(
        step, "the page is left as it is: its tilt of %g degrees is more than {{max-angle}}", size);
    return 0;
}

static void choose_canvas(pt_step *step, deskew_state *state, const scan_page *page) {
    pt_plane paper = find_paper(page, pt_step_error(step));
    fit_canvas(state, paper, pt_step_input(step));
    for (uint32_t c = 0; c < state->thumbnail.cells.colors; c++)
        state->paper[c] = pt_plane_quantile(state->thumbnail.means[c], paper.values, 0.5);
    state->paper[state->thumbnail.cells.colors] = pt_type_maximum(state->output.type);
    pt_free(paper.values);
}

static void finalize(pt_step *step) {
    deskew_state *state = pt_step_state(step);
    scan_page page = {0};
    if (pt_thumbnail_finish(&state->thumbnail))
        state->angle = choose_angle(step, &state->thumbnail, &page);
    if (state->angle != 0)
        choose_canvas(step, state, &page);
    scan_page_clear(&page);
    pt_thumbnail_clear(&state->thumbnail);
    pt_warp_map map = {pt_warp_rotation(state->angle, pt_step_input(step), &state->output),
                       PT_WARP_CUBIC, state->thumbnail.empty ? NULL : state->paper};
    if (scan_is_bilevel(step, state->histogram)) {
        map.sampling = PT_WARP_BILEVEL;
        state->paper[0] = state->paper[0] > UINT8_MAX / 2.0 ? UINT8_MAX : 0;
    } else if (pt_step_plan(step)->input_meaning->flags & PT_MEANING_CLASSES) {
        map.sampling = PT_WARP_NEAREST;
    }
    pt_warp_set_map(state->warp, &map);
    if (pt_filter_bool(pt_step_filter(step), "angles"))
        pt_step_table(step, "angles", &(pt_column){"angle", PT_F64, &state->angle, sizeof(double)},
                      1, 1);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    (void)input;
    const deskew_state *state = pt_step_state(step);
    pt_warp_get(state->warp, output);
}

static void end(pt_step *step) {
    deskew_state *state = pt_step_state(step);
    pt_thumbnail_clear(&state->thumbnail);
    pt_histogram_free(&state->histogram);
    pt_warp_free(&state->warp);
}

static const pt_param max_angle_param = {
    .size = sizeof(pt_param),
    .key = "max-angle",
    .title = "Largest angle",
    .help = "A page that is tilted by more than this is left as it is.",
    .placeholder = "DEGREES",
    .type = PT_PARAM_REAL,
    .default_value = "15",
    .maximum = 45,
};

static const pt_param angles_param = {
    .size = sizeof(pt_param),
    .key = "angles",
    .title = "Angles",
    .help = "Lists the clockwise turn that each page was given, in degrees.",
    .placeholder = "FILE",
    .type = PT_PARAM_TABLE,
};

const pt_descriptor pt_builtin_deskew = {
    .size = sizeof(pt_descriptor),
    .name = "deskew",
    .title = "Straighten Page",
    .summary = "Turn a page so that its lines are level",
    .help = "Finds the angle at which the row sums of the ink are sharpest. New corners take the "
            "paper's colour, and the page grows only if something would be cut off. A blank page "
            "or a photograph is left as it is.",
    .params = (const pt_param *const[]){&max_angle_param, &angles_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPES_ALL,
    .max_channels = 4,
    .state_size = sizeof(deskew_state),
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .reference_hash = "3d6979f49c73f5e81aff13546513acc6",
    .task = PT_TASK_SCANS,
};
