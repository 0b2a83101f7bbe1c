/* The first pass finds the border's colour, and the second what differs from it. */
#include "base/sizes.h"
#include "primitives/narrow/narrow.h"
#include "primitives/warp/warp.h"
#include "primitives/white/white.h"
#include "scans/page/bilevel.h"
#include "scans/trim/marks.h"

enum { MOST_CELLS = 600000 };

typedef struct trim_state {
    pt_cells cells;
    pt_buffer *white_totals; /* NULL if white is known */
    pt_histogram *histogram; /* of 8-bit grey, which may be black and white */
    trim_rim rim;
    pt_border_rule border;
    uint32_t sides;
    trim_marks_kind kind;
    pt_buffer *marks;
    scan_box kept;
} trim_state;

static bool plan(const pt_filter *filter, const pt_format *input, pt_plan *plan, pt_error **error) {
    (void)filter;
    (void)error;
    const trim_state *state = plan->state;
    scan_box kept = state ? state->kept : (scan_box){0, 0, input->width, input->height};
    plan->output.width = kept.right - kept.left;
    plan->output.height = kept.bottom - kept.top;
    plan->to_input =
        (pt_transform){.xx = 1, .x0 = (double)kept.left, .yy = 1, .y0 = (double)kept.top};
    plan->flags = state && pt_format_equal(&plan->output, input) ? PT_FRAME_UNCHANGED : 0;
    plan->passes = 2;
    plan->plans_again = true;
    pt_narrow_plan(input, plan);
    double samples = (double)input->width * (double)input->height * input->channels;
    plan->cpu_seconds = samples * 1e-9;
    plan->gpu_seconds = 5e-3 + samples * 10e-12;
    return true;
}

static void begin(pt_step *step) {
    trim_state *state = pt_step_state(step);
    const pt_format *input = pt_step_input(step);
    state->cells = pt_cells_of(step, (uint32_t)pt_max(pt_cells_shift(input, MOST_CELLS), 1));
    state->kept = (scan_box){0, 0, input->width, input->height};
    state->histogram = scan_bilevel_histogram(step);
    if (!pt_white_known(input, pt_step_plan(step)->input_meaning))
        state->white_totals = pt_step_buffer(step, PT_WHITE_BYTES);
}

static void accumulate(pt_step *step, const pt_band *input) {
    trim_state *state = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    pt_band pixels = pt_narrow(queue, input, meaning);
    if (state->marks)
        trim_marks_add(&state->cells, &state->border, &pixels, state->marks);
    else
        trim_rim_add(&state->rim, &state->cells, &pixels);
    if (!state->marks && state->white_totals)
        pt_white_add(queue, state->white_totals, &pixels, meaning);
    if (!state->marks && state->histogram)
        pt_histogram_add(state->histogram, input, NULL);
    pt_narrow_free(queue, &pixels, input);
}

static void find_border(pt_step *step, trim_state *state) {
    const pt_cells *cells = &state->cells;
    double white =
        state->white_totals
            ? pt_white_found(pt_step_queue(step), state->white_totals, cells->tones.format.type)
            : pt_white_known(pt_step_input(step), pt_step_plan(step)->input_meaning);
    state->sides = trim_rim_find_border(&state->rim, cells->colors, white, &state->border);
    /* A scanner's black may leave no side of a page even. */
    if (scan_is_bilevel(step, state->histogram))
        state->kind = state->sides && pt_is_unlike_border(&state->border, 0, UINT8_MAX)
                          ? TRIM_WHITE_MARKS
                          : TRIM_BLACK_MARKS;
    if (state->kind == TRIM_BLACK_MARKS)
        state->border = (pt_border_rule){{UINT8_MAX}, {UINT8_MAX}};
    if (state->sides || state->kind == TRIM_BLACK_MARKS)
        state->marks = pt_step_buffer(step, cells->across * cells->down * sizeof(pt_cell_marks));
    else
        pt_step_end_passes(step);
}

static void finalize(pt_step *step) {
    trim_state *state = pt_step_state(step);
    uint64_t margin = (uint64_t)pt_filter_int(pt_step_filter(step), "margin");
    scan_box box;
    if (!state->marks)
        find_border(step, state);
    else if (trim_marks_find_content(&state->cells, state->marks, state->sides, state->kind, &box))
        state->kept =
            (scan_box){box.left - pt_min(box.left, margin), box.top - pt_min(box.top, margin),
                       pt_min(box.right + margin, state->kept.right),
                       pt_min(box.bottom + margin, state->kept.bottom)};
}

static void input_rows(const pt_step *step, uint64_t top, uint64_t end, uint64_t *input_top,
                       uint64_t *input_end) {
    uint64_t cut = (uint64_t)pt_step_plan(step)->to_input.y0;
    *input_top = cut + top;
    *input_end = cut + end;
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    pt_warp_within_rows(pt_step_queue(step), pt_step_plan(step)->to_input, input, output);
}

static void end(pt_step *step) {
    trim_state *state = pt_step_state(step);
    pt_histogram_free(&state->histogram);
}

static const pt_param margin_param = {
    .size = sizeof(pt_param),
    .key = "margin",
    .title = "Margin",
    .help = "Keeps this many pixels of the border on each side, as far as it has them.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "0",
    .maximum = 1e9,
};

const pt_descriptor pt_builtin_trim = {
    .size = sizeof(pt_descriptor),
    .name = "trim",
    .title = "Trim",
    .summary = "Cut away an even border",
    .help = "The border may have any colour, or be transparent or no-data. Grain and dust are cut "
            "away with it, but a page number is not. A blank page, and a picture without a border, "
            "are left as they are.",
    .params = (const pt_param *const[]){&margin_param, NULL},
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_ALL,
    .max_channels = 4,
    .state_size = sizeof(trim_state),
    .plan = plan,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .input_rows = input_rows,
    .apply = apply,
    .end = end,
};
