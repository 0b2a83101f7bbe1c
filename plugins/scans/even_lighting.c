/* The background is a closing of the image's thumbnail: a maximum pool and then a minimum pool. */
#include <pixtally/host.h>

#include "base/sizes.h"
#include "primitives/narrow/narrow.h"
#include "primitives/relight/relight.h"
#include "scans/page/faint.h"
#include "scans/page/lines.h"
#include "scans/page/solids.h"

/* XCF files store these numbers. */
enum { LIGHT, DARK };

/* A given radius gets from this few to this many cells, as far as memory allows. */
enum { FEWEST_CELLS = 2, MOST_CELLS = 32 };

/* No colour is divided by less than this share of the paper's level. */
#define DARKEST_BACKGROUND 0.1
/* A step in the background of more than this share rings, by up to that share of the excess, once a
 * page has been sharpened, turned or saved as JPEG. */
#define RINGING_STEP 0.3F
#define RINGING 0.15F
/* Of lines that show a page, where stains or the other side's writing blur its detail. */
#define LEAST_PROMINENCE 3
/* So much of a plain page is at least so light, as a share of its paper. */
#define PAPER_SHARE 0.75
#define EVEN_PAPER 0.7

typedef struct lighting_state {
    pt_thumbnail thumbnail;
    pt_relighting relighting; /* without a field, the image stays as it is */
} lighting_state;

static bool is_dark(const pt_filter *filter) {
    return pt_filter_int(filter, "background") == DARK;
}

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    const lighting_state *state = plan->state;
    plan->plans_again = true;
    plan->flags = state && !state->relighting.field ? PT_FRAME_UNCHANGED
                  : is_dark(filter)                 ? 0
                                                    : PT_FRAME_NEW_VALUES;
    return pt_relight_plan(input, plan, error);
}

static void begin(pt_step *step) {
    lighting_state *state = pt_step_state(step);
    const pt_format *input = pt_step_input(step);
    int64_t radius = pt_filter_int(pt_step_filter(step), "radius");
    uint32_t shift = scan_page_shift(input);
    uint32_t finest = pt_cells_shift(input, 2 * (uint64_t)SCAN_MOST_CELLS);
    while (radius && radius >> shift < FEWEST_CELLS && shift > finest)
        shift--;
    while (radius >> shift > MOST_CELLS)
        shift++;
    state->thumbnail = pt_thumbnail_begin(step, shift);
}

static void accumulate(pt_step *step, const pt_band *input) {
    lighting_state *state = pt_step_state(step);
    pt_thumbnail_add(&state->thumbnail, input);
}

static void plan_subtraction(pt_step *step, lighting_state *state, const scan_page *page) {
    state->relighting = pt_relight_begin(step, &state->thumbnail, PT_RELIGHT_SUBTRACT);
    for (uint32_t c = 0; c < state->thumbnail.cells.colors; c++) {
        pt_plane background = pt_plane_filtered(state->thumbnail.means[c], PT_PLANE_OPENING,
                                                page->radius, pt_step_error(step));
        pt_relight_put_plane(&state->relighting, c, background);
        pt_free(background.values);
    }
}

/* A cell across a shadow's edge is lighter than the dark side, which would come out as a line. So
 * would the ringing there. */
static void favour_dark_sides(pt_plane *background, pt_error **error) {
    pt_plane lightest = pt_plane_filtered(*background, PT_PLANE_GREATEST, 1, error);
    pt_plane_apply(background, PT_PLANE_LEAST, 1, error);
    for (size_t i = 0, size = pt_plane_size(lightest); background->values && i < size; i++) {
        float excess = lightest.values[i] - (1 + RINGING_STEP) * background->values[i];
        background->values[i] -= excess > 0 ? RINGING * excess : 0;
    }
    pt_free(lightest.values);
}

static bool is_paper(pt_step *step, const scan_page *page) {
    if (scan_page_is_blank(page))
        return true;
    pt_context *context = pt_queue_context(pt_step_queue(step));
    double skewness = scan_page_skewness(page, pt_step_error(step));
    return skewness < -SCAN_WRITING_SKEWNESS ||
           (skewness < SCAN_WRITING_SKEWNESS &&
            scan_find_lines(context, page, 0, pt_step_error(step)).prominence > LEAST_PROMINENCE);
}

static void plan_division(pt_step *step, lighting_state *state, const scan_page *page,
                          pt_plane bare, pt_plane gains) {
    pt_error **error = pt_step_error(step);
    uint32_t colors = state->thumbnail.cells.colors;
    state->relighting = pt_relight_begin(step, &state->thumbnail,
                                         gains.values ? PT_RELIGHT_DEEPEN : PT_RELIGHT_MULTIPLY);
    if (gains.values)
        pt_relight_put_plane(&state->relighting, colors, gains);
    float white = state->relighting.rule.white;
    float darkest = (float)fmax(DARKEST_BACKGROUND * page->paper, white * 0x1p-100);
    for (uint32_t c = 0; bare.values && c < colors; c++) {
        pt_plane field =
            pt_plane_filtered(state->thumbnail.means[c], PT_PLANE_CLOSING, page->radius, error);
        for (size_t i = 0, size = pt_plane_size(field); i < size; i++)
            field.values[i] = bare.values[i] > 0 ? field.values[i] : NAN;
        pt_plane_fill_gaps(field);
        favour_dark_sides(&field, error);
        for (size_t i = 0, size = pt_plane_size(field); i < size; i++)
            field.values[i] = white / (field.values[i] > darkest ? field.values[i] : darkest);
        pt_relight_put_plane(&state->relighting, c, field);
        pt_free(field.values);
    }
}

static bool is_mostly_paper(const scan_page *page) {
    return pt_plane_quantile(page->background, NULL, 1 - PAPER_SHARE) > EVEN_PAPER * page->paper;
}

static void even_paper(pt_step *step, lighting_state *state, const scan_page *page) {
    pt_plane bare = scan_find_bare_paper(page, pt_step_error(step));
    bool has_writing;
    pt_plane gains = scan_find_faint_gains(page, bare, &has_writing, pt_step_error(step));
    /* A heavy heading can outweigh the faint detail that is_paper goes by. */
    if ((has_writing && is_mostly_paper(page)) || is_paper(step, page))
        plan_division(step, state, page, bare, gains);
    else if (pt_filter_has(pt_step_filter(step), "radius"))
        plan_division(step, state, page, bare, (pt_plane){0});
    else
        pt_step_note(step, "this is not dark writing on paper, so it is left as it is: to even it "
                           "all the same, give {{radius}} or {{background=dark}}");
    pt_free(gains.values);
    pt_free(bare.values);
}

static void choose_field(pt_step *step, lighting_state *state) {
    const pt_filter *filter = pt_step_filter(step);
    pt_error **error = pt_step_error(step);
    uint32_t shift = state->thumbnail.cells.shift;
    size_t radius = pt_divide_up((uint64_t)pt_filter_int(filter, "radius"), (uint64_t)1 << shift);
    pt_plane luma = pt_thumbnail_luma(&state->thumbnail);
    if (is_dark(filter))
        pt_plane_negate(luma);
    scan_page page;
    if (scan_page_measure(&page, luma, shift, radius, error)) {
        if (is_dark(filter))
            plan_subtraction(step, state, &page);
        else if (page.paper > 0)
            even_paper(step, state, &page);
    }
    scan_page_clear(&page);
}

static void finalize(pt_step *step) {
    lighting_state *state = pt_step_state(step);
    if (pt_thumbnail_finish(&state->thumbnail))
        choose_field(step, state);
    pt_thumbnail_clear(&state->thumbnail);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    const lighting_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    if (!state->relighting.field) {
        pt_band_copy(queue, output, input);
        return;
    }
    pt_band pixels = pt_narrow(queue, input, pt_step_plan(step)->input_meaning);
    pt_relight(step, &state->relighting, &pixels, output);
    pt_narrow_free(queue, &pixels, input);
}

static void end(pt_step *step) {
    lighting_state *state = pt_step_state(step);
    pt_thumbnail_clear(&state->thumbnail);
    pt_buffer_free(pt_step_queue(step), &state->relighting.field);
}

static const pt_param background_param = {
    .size = sizeof(pt_param),
    .key = "background",
    .title = "Background",
    .help = "A light one, such as paper, becomes white; a dark one is subtracted.",
    .type = PT_PARAM_CHOICE,
    .default_value = "light",
    .choices = (const char *const[]){"light", "dark", NULL},
};

static const pt_param radius_param = {
    .size = sizeof(pt_param),
    .key = "radius",
    .title = "Radius",
    .help = "Marks up to twice as wide as this are kept; without it, the width of the image's "
            "strokes decides.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .minimum = 1,
    .maximum = 10000,
    .slider_minimum = 1,
    .slider_maximum = 200,
    .layer_help =
        "Marks up to twice this many pixels wide are kept. 0 chooses it from the picture.",
};

const pt_descriptor pt_builtin_even_lighting = {
    .size = sizeof(pt_descriptor),
    .name = "even-lighting",
    .title = "Even Lighting",
    .summary = "Remove shadows and stains from a page, or glow from a dark background",
    .help = "Divides each colour by the paper around it, so that paper becomes white and faint "
            "writing survives a threshold. Black borders, heavy type and pictures stay dark. A "
            "photograph is left as it is, unless a radius is given.",
    .params = (const pt_param *const[]){&background_param, &radius_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPES_ALL,
    .state_size = sizeof(lighting_state),
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .reference_hash = "3d6979f49c73f5e81aff13546513acc6",
    .task = PT_TASK_SCANS,
};
