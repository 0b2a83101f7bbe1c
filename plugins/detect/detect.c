#include <pixtally/host.h>

#include "base/sizes.h"
#include "detect/finder.h"

static void release(void *finder) {
    pt_finder_close(finder);
    pt_free(finder);
}

static bool prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    pt_finder *finder = pt_alloc_zeroed(1, sizeof *finder, error);
    if (finder && !pt_finder_open(finder, filter, error)) {
        release(finder);
        finder = NULL;
    }
    *prepared = finder;
    return finder;
}

static bool plan_passes(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                        pt_error **error) {
    return pt_finder_plan(pt_filter_prepared(filter), filter, input, plan, error);
}

static void begin(pt_step *step) {
    pt_finding_begin(pt_step_state(step), pt_filter_prepared(pt_step_filter(step)), step);
}

static void gather(pt_step *step, const pt_band *input) {
    pt_finding_add(pt_step_state(step), step, input);
}

static void report(pt_step *step) {
    static const pt_box no_box;
    if (!pt_finding_end_pass(pt_step_state(step), step))
        return;
    pt_boxes boxes = pt_finding_search(pt_step_state(step), step);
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
    pt_finding_end(pt_step_state(step), step);
}

static const pt_param model = PT_FINDER_MODEL_PARAM("frontalface_default");
static const pt_param *const params[] = {&model, PT_FINDER_PARAMS, NULL};

const pt_descriptor pt_builtin_detect = {
    .size = sizeof(pt_descriptor),
    .name = "detect",
    .title = "Detect Objects",
    .summary = "List the faces or other objects that a Haar or LBP model finds",
    .help = "Searches the image at every size with one of OpenCV's cascade models, and lists a box "
            "for each object, sorted by y, x and size. The boxes are those of OpenCV 4's CPU "
            "detectMultiScale. Those models miss tilted and dim faces, which the slower model "
            "faces finds.",
    .params = params,
    .flags = PT_FILTER_NAMES_FILES | PT_FILTER_NOT_ON_LAYERS,
    .types = PT_TYPES_COMMON,
    .max_channels = 4,
    .table = "boxes",
    .state_size = sizeof(pt_finding),
    .prepare = prepare,
    .release = release,
    .plan = plan_passes,
    .begin = begin,
    .accumulate = gather,
    .finalize = report,
    .end = end,
    .list_models = pt_finder_list,
};
