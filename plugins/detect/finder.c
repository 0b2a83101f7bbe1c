#include "detect/finder.h"

#include <inttypes.h>

#include "detect/models.h"

static const char *const usual_models[] = {"frontalface_default",
                                           "frontalface_alt",
                                           "frontalface_alt2",
                                           "profileface",
                                           "lbp_frontalface",
                                           "lbp_frontalface_improved",
                                           "lbp_profileface",
                                           "eye",
                                           "eye_tree_eyeglasses",
                                           "smile",
                                           "fullbody",
                                           "upperbody",
                                           "lowerbody",
                                           "frontalcatface",
                                           "russian_plate_number",
                                           NULL};

const pt_param pt_finder_model = {
    .size = sizeof(pt_param),
    .key = "model",
    .title = "Model",
    .help = "A Haar or LBP cascade in OpenCV's XML, by its short name or its path.",
    .placeholder = "FILE|NAME",
    .type = PT_PARAM_TEXT,
    .default_value = "frontalface_default",
    .choices = usual_models,
};

const pt_param pt_finder_scale_factor = {
    .size = sizeof(pt_param),
    .key = "scale-factor",
    .title = "Scale factor",
    .help = "The ratio of each size searched to the one before; nearer 1 finds more, more slowly.",
    .placeholder = "F",
    .type = PT_PARAM_REAL,
    .default_value = "1.1",
    .minimum = 1.001,
    .maximum = 1000,
    .slider_minimum = 1.02,
    .slider_maximum = 2,
};

const pt_param pt_finder_min_neighbors = {
    .size = sizeof(pt_param),
    .key = "min-neighbors",
    .title = "Minimum neighbors",
    .help = "An object needs more matching windows than this; 0 gives the windows themselves.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "3",
    .maximum = INT32_MAX,
    .slider_maximum = 20,
};

const pt_param pt_finder_min_size = {
    .size = sizeof(pt_param),
    .key = "min-size",
    .title = "Minimum size",
    .help = "The smallest object to look for, in pixels.",
    .placeholder = "WxH",
    .type = PT_PARAM_SIZE,
    .maximum = INT32_MAX,
    .slider_maximum = 1000,
};

const pt_param pt_finder_max_size = {
    .size = sizeof(pt_param),
    .key = "max-size",
    .title = "Maximum size",
    .help = "The largest object to look for, in pixels; 0 is no limit.",
    .placeholder = "WxH",
    .type = PT_PARAM_SIZE,
    .maximum = INT32_MAX,
    .slider_maximum = 4000,
};

static void read_size(const pt_filter *filter, const char *key, uint32_t size[2]) {
    double numbers[PT_MAX_NUMBERS];
    size_t count = pt_filter_numbers(filter, key, numbers);
    size[0] = count ? (uint32_t)numbers[0] : 0;
    size[1] = count > 1 ? (uint32_t)numbers[1] : size[0];
}

pt_search pt_finder_search(const pt_filter *filter) {
    pt_search search = {.scale_factor = pt_filter_real(filter, "scale-factor"),
                        .min_neighbors = (uint32_t)pt_filter_int(filter, "min-neighbors")};
    read_size(filter, "min-size", search.min_size);
    read_size(filter, "max-size", search.max_size);
    if (!search.max_size[0] || !search.max_size[1])
        search.max_size[0] = search.max_size[1] = 0;
    return search;
}

bool pt_finder_prepare(const pt_filter *filter, void **prepared, pt_error **error) {
    *prepared = (void *)pt_models_load(pt_filter_text(filter, "model"), error);
    return *prepared;
}

void pt_finder_release(void *prepared) {
    pt_detector_release(prepared);
}

/* Seconds on one core and on an H100, measured on photographs with the frontal face models. */
typedef struct window_cost {
    double cpu, gpu;
} window_cost;

static const window_cost haar_cost = {28e-9, 0.16e-9}, lbp_cost = {14e-9, 0.09e-9};

bool pt_finder_plan(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                    pt_error **error) {
    if (input->color == PT_CMYK)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "objects are found in grey and RGB images, not in CMYK; convert it first");
    if (input->width > PT_MAX_SEARCH_SIDE || input->height > PT_MAX_SEARCH_SIDE)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "an image to search has at most %" PRIu64 " pixels a side",
                       PT_MAX_SEARCH_SIDE);
    const pt_detector *detector = pt_filter_prepared(filter);
    pt_search search = pt_finder_search(filter);
    double windows = pt_detect_windows(&detector->model, &search, input->width, input->height);
    window_cost cost = detector->model.lbp ? lbp_cost : haar_cost;
    plan->passes = 1;
    plan->cpu_seconds = windows * cost.cpu;
    plan->gpu_seconds = detector->device.usable ? 80e-6 + windows * cost.gpu : plan->cpu_seconds;
    return true;
}

void pt_finder_gather(pt_step *step, pt_band *luma, const pt_band *input) {
    pt_queue *queue = pt_step_queue(step);
    if (!luma->buffer) {
        pt_format format = pt_format_make(input->format.width, input->format.height, 1, PT_U8);
        *luma = pt_band_new(queue, &format, 0, format.height);
    }
    pt_detect_luma(queue, luma, input);
}

static bool step_goes_on(void *step) {
    return pt_step_continue(step);
}

pt_boxes pt_finder_run(pt_step *step, const pt_band *luma) {
    const pt_filter *filter = pt_step_filter(step);
    pt_search search = pt_finder_search(filter);
    search.go_on = step_goes_on;
    search.user = step;
    return pt_detect(pt_step_queue(step), pt_filter_prepared(filter), &search, luma);
}
