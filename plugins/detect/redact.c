#include "detect/models.h"
#include "detect/paint.h"
#include "detect/recall.h"

typedef struct redaction {
    pt_band luma;
    pt_covers covers;
} redaction;

static pt_cover_style style_of(const pt_filter *filter) {
    return (pt_cover_style)pt_filter_int(filter, "style");
}

static bool plan_passes(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                        pt_error **error) {
    if (!pt_finder_plan(filter, input, plan, error))
        return false;
    plan->passes += style_of(filter) == PT_COVER_PIXELATE;
    plan->flags |= PT_FRAME_PRIVATE;
    return true;
}

static void accumulate(pt_step *step, const pt_band *input) {
    redaction *state = pt_step_state(step);
    if (pt_step_pass(step) == 0)
        pt_finder_gather(step, &state->luma, input);
    else
        pt_covers_measure(pt_step_queue(step), &state->covers, input);
}

static void finalize(pt_step *step) {
    if (pt_step_pass(step) > 0)
        return;
    redaction *state = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    pt_boxes boxes = pt_recall_or_search(step, &state->luma);
    pt_buffer_free(pt_step_queue(step), &state->luma.buffer);
    if (!boxes.count && !*pt_step_error(step))
        pt_step_note(step, "found nothing to redact with the model %s, so nothing is hidden",
                     pt_filter_text(filter, "model"));
    pt_covers_start(pt_step_queue(step), &state->covers, style_of(filter), boxes,
                    pt_filter_real(filter, "margin"), pt_step_input(step));
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    redaction *state = pt_step_state(step);
    pt_band_copy(pt_step_queue(step), output, input);
    pt_covers_paint(pt_step_queue(step), &state->covers, output);
}

static void end(pt_step *step) {
    redaction *state = pt_step_state(step);
    pt_buffer_free(pt_step_queue(step), &state->luma.buffer);
    pt_covers_free(&state->covers);
}

static const char *const styles[] = {"pixelate", "fill", "outline", NULL};

static const pt_param style = {
    .size = sizeof(pt_param),
    .key = "style",
    .title = "Style",
    .help = "Coarse blocks, solid black, or a frame that hides nothing.",
    .type = PT_PARAM_CHOICE,
    .default_value = "pixelate",
    .choices = styles,
};

static const pt_param margin = {
    .size = sizeof(pt_param),
    .key = "margin",
    .title = "Margin",
    .help = "How far to grow each box on every side, as a percentage of its size.",
    .placeholder = "PERCENT",
    .type = PT_PARAM_REAL,
    .default_value = "10",
    .maximum = 1000,
    .slider_maximum = 100,
};

static const pt_param *const params[] = {PT_FINDER_PARAMS, &style, &margin, NULL};

const pt_descriptor pt_builtin_redact = {
    .size = sizeof(pt_descriptor),
    .name = "redact",
    .title = "Redact Faces",
    .summary = "Pixelate, fill or outline the faces or other objects that a model finds",
    .help = "Covers each box that `detect` finds. It says so when it finds nothing, and a file "
            "loses its thumbnails and GPS tags. The face models miss rotated, dim and partly "
            "hidden faces, so look at each result: this is no promise of anonymity.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_UPRIGHT,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .state_size = sizeof(redaction),
    .prepare = pt_finder_prepare,
    .release = pt_finder_release,
    .plan = plan_passes,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .list_models = pt_models_list,
    .reference_hash = "1882cfcd51ed9f93790e9db652e58410",
};
