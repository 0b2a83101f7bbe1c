#include <pixtally/host.h>

#include "detect/box_table.h"
#include "detect/paint.h"
#include "detect/recall.h"

enum { IF_NONE_FAIL, IF_NONE_COPY };

/* Where the boxes come from: a table if one is given, and otherwise a search. */
typedef struct box_source {
    pt_box_table *table;
    pt_finder finder;
} box_source;

typedef struct redaction {
    pt_finding finding;
    bool has_boxes;
    pt_covers covers;
} redaction;

static void release(void *prepared) {
    box_source *source = prepared;
    pt_box_table_free(source->table);
    pt_finder_close(&source->finder);
    pt_free(source);
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    box_source *source = pt_alloc_zeroed(1, sizeof *source, error);
    if (!source)
        return false;
    const char *path = pt_filter_text(filter, "boxes");
    if (path)
        source->table = pt_box_table_load(path, error);
    if (path ? !source->table : !pt_finder_open(&source->finder, filter, error)) {
        release(source);
        return false;
    }
    *prepared = source;
    return true;
}

static pt_cover_style style_of(const pt_filter *filter) {
    return (pt_cover_style)pt_filter_int(filter, "style");
}

static bool plan_passes(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                        pt_error **error) {
    const box_source *source = pt_filter_prepared(filter);
    if (input->color == PT_CMYK)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "grey and RGB images can be redacted, not CMYK; convert it first");
    if (!source->table && !pt_finder_plan(&source->finder, filter, input, plan, error))
        return false;
    plan->passes += style_of(filter) == PT_COVER_PIXELATE;
    plan->flags |= PT_FRAME_PRIVATE;
    return true;
}

static void require_boxes(pt_step *step, bool found) {
    const pt_filter *filter = pt_step_filter(step);
    const char *table = pt_filter_text(filter, "boxes");
    const char *how = table ? "in the table" : "with the model";
    const char *name = table ? table : pt_filter_text(filter, "model");
    bool copies = pt_filter_int(filter, "if-none") == IF_NONE_COPY;
    if (!found && (copies || pt_step_plan(step)->input_frames > 1))
        pt_step_note(step, "found nothing to redact %s %s, so nothing is hidden", how, name);
    pt_step_require(step, found || copies,
                    "found nothing to redact %s %s, so nothing is written; {{if-none=copy}} "
                    "writes the picture as it is",
                    how, name);
}

static void start_covers(pt_step *step, pt_boxes boxes) {
    redaction *state = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    state->has_boxes = true;
    pt_covers_start(pt_step_queue(step), &state->covers, style_of(filter), boxes,
                    pt_filter_real(filter, "margin"), pt_step_input(step),
                    pt_step_plan(step)->input_meaning);
    if (!*pt_step_error(step))
        require_boxes(step, boxes.count > 0);
}

static void begin(pt_step *step) {
    redaction *state = pt_step_state(step);
    const box_source *source = pt_filter_prepared(pt_step_filter(step));
    if (!source->table) {
        pt_finding_begin(&state->finding, &source->finder, step);
        return;
    }
    uint64_t page = 0;
    const char *file = pt_step_input_name(step, &page);
    start_covers(step, pt_box_table_pick(source->table, file, page, pt_step_input(step),
                                         pt_step_error(step)));
}

static void accumulate(pt_step *step, const pt_band *input) {
    redaction *state = pt_step_state(step);
    if (state->has_boxes)
        pt_covers_measure(pt_step_queue(step), &state->covers, input);
    else
        pt_finding_add(&state->finding, step, input);
}

static void finalize(pt_step *step) {
    redaction *state = pt_step_state(step);
    if (state->has_boxes || !pt_finding_end_pass(&state->finding, step))
        return;
    start_covers(step, pt_recall_or_search(&state->finding, step));
    state->covers.white = state->finding.white;
    pt_finding_end(&state->finding, step);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    redaction *state = pt_step_state(step);
    pt_band_copy(pt_step_queue(step), output, input);
    pt_covers_paint(pt_step_queue(step), &state->covers, output);
}

static void end(pt_step *step) {
    redaction *state = pt_step_state(step);
    pt_finding_end(&state->finding, step);
    pt_covers_free(&state->covers);
}

static const char *const styles[] = {"pixelate", "fill", "outline", NULL};

static const pt_param style = {
    .size = sizeof(pt_param),
    .key = "style",
    .title = "Cover with",
    .help = "Coarse blocks, solid black, or a frame that hides nothing.",
    .type = PT_PARAM_CHOICE,
    .default_value = "pixelate",
    .choices = styles,
    .choice_titles = (const char *const[]){"Large pixels", "Black", "A frame only (hides nothing)"},
};

static const pt_param margin = {
    .size = sizeof(pt_param),
    .key = "margin",
    .title = "Margin (%)",
    .help = "How far to grow each box on every side, as a percentage of its size.",
    .placeholder = "PERCENT",
    .type = PT_PARAM_REAL,
    .default_value = "10",
    .maximum = 1000,
    .slider_maximum = 100,
    .layer_help = "How much more to cover on each side of a face, in percent of its size.",
};

static const pt_param if_none = {
    .size = sizeof(pt_param),
    .key = "if-none",
    .title = "If nothing is found",
    .help = "Whether a file in which nothing is found fails, or is written as it is.",
    .type = PT_PARAM_CHOICE,
    .flags = PT_PARAM_NOT_ON_LAYERS,
    .default_value = "fail",
    .layer_default = "copy",
    .choices = (const char *const[]){"fail", "copy", NULL},
};

static const pt_param boxes_table = {
    .size = sizeof(pt_param),
    .key = "boxes",
    .title = "Boxes",
    .help = "Covers the boxes of this CSV or JSON table, as detect writes it, and does not search.",
    .placeholder = "FILE",
    .type = PT_PARAM_TEXT,
    .flags = PT_PARAM_NOT_ON_LAYERS | PT_PARAM_PAIRED,
};

static const pt_param model = PT_FINDER_MODEL_PARAM(PT_FACES_NAME);
static const pt_param *const params[] = {&model,   PT_FINDER_PARAMS, &style, &margin,
                                         &if_none, &boxes_table,     NULL};

const pt_descriptor pt_builtin_redact = {
    .size = sizeof(pt_descriptor),
    .name = "redact",
    .title = "Redact Faces Automatically",
    .summary = "Pixelate, fill or outline the faces or other objects that a model finds",
    .help =
        "Covers each box that the model finds, or that a table lists. A file in which nothing "
        "is found is not written, and any other loses its thumbnails and location. Small and "
        "partly hidden faces are missed, so look at each result: this is no promise of anonymity.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE | PT_FILTER_CONCEALS,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .state_size = sizeof(redaction),
    .prepare = prepare,
    .release = release,
    .plan = plan_passes,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .list_models = pt_finder_list,
    .reference_hash = "5a672581df04f05db29498214ee9cf8c",
    .task = PT_TASK_PRIVACY,
    .layer_summary = "Cover the faces that are found. Some may be missed, so look at the result",
};
