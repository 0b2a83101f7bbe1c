#include "base/sizes.h"
#include "detect/finder.h"
#include "detect/models.h"

static void gather(pt_step *step, const pt_band *input) {
    pt_finder_gather(step, pt_step_state(step), input);
}

static void report(pt_step *step) {
    static const pt_box no_box;
    pt_boxes boxes = pt_finder_run(step, pt_step_state(step));
    const pt_box *first = boxes.count ? boxes.at : &no_box;
    const pt_column columns[] = {
        {"x", PT_I64, &first->x, sizeof *first},
        {"y", PT_I64, &first->y, sizeof *first},
        {"width", PT_I64, &first->width, sizeof *first},
        {"height", PT_I64, &first->height, sizeof *first},
        {"neighbors", PT_I64, &first->neighbors, sizeof *first},
    };
    if (!*pt_step_error(step))
        pt_step_table(step, "boxes", columns, PT_COUNT(columns), boxes.count);
    pt_boxes_free(&boxes);
}

static void end(pt_step *step) {
    pt_band *luma = pt_step_state(step);
    pt_buffer_free(pt_step_queue(step), &luma->buffer);
}

static const pt_param *const params[] = {PT_FINDER_PARAMS, NULL};

const pt_descriptor pt_builtin_detect = {
    .size = sizeof(pt_descriptor),
    .name = "detect",
    .title = "Detect Objects",
    .summary = "List the faces or other objects that a Haar or LBP model finds",
    .help = "Searches the image at every size with one of OpenCV's cascade models, and lists a box "
            "for each object, sorted by y, x and size. The boxes are those of OpenCV 4's CPU "
            "detectMultiScale. The face models miss rotated, dim and partly hidden faces.",
    .params = params,
    .flags = PT_FILTER_UPRIGHT | PT_FILTER_NAMES_FILES | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .table = "boxes",
    .state_size = sizeof(pt_band),
    .prepare = pt_finder_prepare,
    .release = pt_finder_release,
    .plan = pt_finder_plan,
    .accumulate = gather,
    .finalize = report,
    .end = end,
    .list_models = pt_models_list,
};
