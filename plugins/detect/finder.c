#include "detect/finder.h"

#include <inttypes.h>
#include <pixtally/host.h>

#include "base/sizes.h"
#include "detect/admission.h"
#include "detect/models.h"
#include "primitives/white/presence.h"
#include "primitives/white/white.h"

/* GEGL stores a model by its place in this list, so new ones go last. */
const char *const pt_finder_models[] = {"frontalface_default",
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
                                        PT_FACES_NAME,
                                        NULL};

const char *const pt_finder_model_titles[] = {"Upright faces",
                                              "Upright faces, second opinion",
                                              "Upright faces, third opinion",
                                              "Faces from the side",
                                              "Upright faces, quickly",
                                              "Upright faces, quickly and strictly",
                                              "Faces from the side, quickly",
                                              "Eyes",
                                              "Eyes behind glasses",
                                              "Smiles",
                                              "Whole people",
                                              "Heads and shoulders",
                                              "Legs",
                                              "Cats' faces",
                                              "Russian number plates",
                                              "Faces at any angle"};
_Static_assert(PT_COUNT(pt_finder_model_titles) + 1 == PT_COUNT(pt_finder_models),
               "each model has a title");

const pt_param pt_finder_scale_factor = {
    .size = sizeof(pt_param),
    .key = "scale-factor",
    .title = "Step between sizes",
    .help = "The ratio of each size searched to the one before; nearer 1 finds more, more slowly.",
    .placeholder = "F",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_EXPERT,
    .default_value = "1.1",
    .minimum = 1.001,
    .maximum = 1000,
    .slider_minimum = 1.02,
    .slider_maximum = 2,
    .layer_help = "Nearer to 1 finds more faces, and takes longer.",
};

const pt_param pt_finder_min_neighbors = {
    .size = sizeof(pt_param),
    .key = "min-neighbors",
    .title = "Strictness",
    .help = "An object needs more matching windows than this; 0 gives the windows themselves.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .default_value = "3",
    .maximum = INT32_MAX,
    .slider_maximum = 20,
    .layer_help = "Lower it if faces are missed, and raise it if other things are covered.",
};

const pt_param pt_finder_min_size = {
    .size = sizeof(pt_param),
    .key = "min-size",
    .title = "Smallest face",
    .help = "The smallest object to look for, in pixels.",
    .placeholder = "WxH",
    .type = PT_PARAM_SIZE,
    .flags = PT_PARAM_EXPERT,
    .maximum = INT32_MAX,
    .slider_maximum = 1000,
    .layer_help = "Smaller faces are not looked for. Type a size in pixels, such as 40x40, or "
                  "leave it empty.",
};

const pt_param pt_finder_max_size = {
    .size = sizeof(pt_param),
    .key = "max-size",
    .title = "Largest face",
    .help = "The largest object to look for, in pixels; 0 is no limit.",
    .placeholder = "WxH",
    .type = PT_PARAM_SIZE,
    .flags = PT_PARAM_EXPERT,
    .maximum = INT32_MAX,
    .slider_maximum = 4000,
    .layer_help = "Larger faces are not looked for. Type a size in pixels, such as 400x400, or "
                  "leave it empty.",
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

bool pt_finder_open(pt_finder *finder, const pt_filter *filter, pt_error **error) {
    const char *name = pt_filter_text(filter, "model");
    if (strcmp(name, PT_FACES_NAME) == 0)
        return pt_faces_open(&finder->faces, error);
    finder->named = pt_models_load(name, error);
    return finder->named;
}

void pt_finder_close(pt_finder *finder) {
    pt_detector_release(finder->named);
    pt_faces_close(&finder->faces);
}

pt_digest pt_finder_digest(const pt_finder *finder) {
    return finder->named ? finder->named->digest : finder->faces.digest;
}

void pt_finder_list(void (*found)(void *user, const char *name, const char *detail), void *user) {
    found(user, PT_FACES_NAME, "a wider search, for tilted, turned and dim faces too");
    pt_models_list(found, user);
}

/* Seconds on one core and on an H100, measured on photographs with the frontal face models. */
typedef struct window_cost {
    double cpu, gpu;
} window_cost;

static const window_cost haar_cost = {28e-9, 0.16e-9}, lbp_cost = {14e-9, 0.09e-9};

bool pt_finder_plan(const pt_finder *finder, const pt_filter *filter, const pt_format *input,
                    pt_plan *plan, pt_error **error) {
    if (input->color == PT_CMYK)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "objects are found in grey and RGB images, not in CMYK; convert it first");
    if (input->width > PT_MAX_SEARCH_SIDE || input->height > PT_MAX_SEARCH_SIDE)
        return pt_fail(error, PT_ERROR_LIMIT,
                       "an image to search has at most %" PRIu64 " pixels a side",
                       PT_MAX_SEARCH_SIDE);
    const pt_detector *detector = finder->named ? finder->named : finder->faces.detectors[0];
    pt_search search = pt_finder_search(filter);
    double windows = pt_detect_windows(&detector->model, &search, input->width, input->height);
    window_cost cost = detector->model.lbp ? lbp_cost : haar_cost;
    if (!finder->named)
        windows *= PT_FACES_COST;
    plan->passes = pt_white_known(input, plan->input_meaning) ? 1 : 2;
    plan->cpu_seconds = windows * cost.cpu;
    plan->gpu_seconds = detector->device.usable ? 80e-6 + windows * cost.gpu : plan->cpu_seconds;
    if (!finder->named) /* Its views are drawn on the host, and each is a search of its own. */
        plan->gpu_seconds += 3e-3 + plan->cpu_seconds / 100;
    return true;
}

/* A search of up to this size is allowed whatever the budget. */
#define SMALL_BYTES (16 * PT_MIB)

static uint64_t bytes_held(const pt_finder *finder, const pt_format *input) {
    uint64_t luma = input->width * input->height;
    return finder->named ? luma : luma + pt_faces_bytes(input->width, input->height);
}

void pt_finding_begin(pt_finding *finding, const pt_finder *finder, pt_step *step) {
    const pt_format *input = pt_step_input(step);
    pt_context *context = pt_queue_context(pt_step_queue(step));
    uint64_t bytes = bytes_held(finder, input);
    if (bytes > pt_max(pt_context_memory(context), SMALL_BYTES)) {
        pt_fail(pt_step_error(step), PT_ERROR_LIMIT,
                "a search holds the whole picture, which takes %" PRIu64
                " MiB here; raise {{memory}}",
                pt_divide_up(bytes, PT_MIB));
        return;
    }
    finding->finder = finder;
    pt_admission_enter(step, bytes);
    finding->admitted = bytes;
    /* What is reserved makes others spill. A search cannot spill, so it goes on either way. */
    finding->reserved = pt_context_reserve(context, bytes) ? bytes : 0;
    finding->white = pt_white_known(input, pt_step_plan(step)->input_meaning);
    if (!finding->white)
        finding->white_totals = pt_step_buffer(step, PT_WHITE_BYTES);
}

void pt_finding_add(pt_finding *finding, pt_step *step, const pt_band *input) {
    pt_queue *queue = pt_step_queue(step);
    const pt_meaning *meaning = pt_step_plan(step)->input_meaning;
    if (!finding->white) {
        pt_white_add(queue, finding->white_totals, input, meaning);
        return;
    }
    if (!finding->luma.buffer) {
        pt_format format = pt_format_make(input->format.width, input->format.height, 1, PT_U8);
        finding->luma = pt_band_new(queue, &format, 0, format.height);
    }
    /* A named model gives OpenCV's boxes, and OpenCV reads whatever is stored. */
    pt_presence presence =
        finding->finder->named ? (pt_presence){0} : pt_presence_of(&input->format, meaning, 1);
    pt_detect_luma(queue, &finding->luma, input, finding->white, presence);
}

bool pt_finding_end_pass(pt_finding *finding, pt_step *step) {
    if (finding->white)
        return true;
    finding->white =
        pt_white_found(pt_step_queue(step), finding->white_totals, pt_step_input(step)->type);
    return false;
}

static bool step_goes_on(void *step) {
    return pt_step_continue(step);
}

pt_boxes pt_finding_search(const pt_finding *finding, pt_step *step) {
    const pt_finder *finder = finding->finder;
    pt_search search = pt_finder_search(pt_step_filter(step));
    search.go_on = step_goes_on;
    search.user = step;
    pt_queue *queue = pt_step_queue(step);
    return finder->named ? pt_detect(queue, finder->named, &search, &finding->luma)
                         : pt_faces_find(queue, &finder->faces, &search, &finding->luma);
}

void pt_finding_end(pt_finding *finding, pt_step *step) {
    pt_queue *queue = pt_step_queue(step);
    pt_buffer_free(queue, &finding->luma.buffer);
    pt_context_release(pt_queue_context(queue), finding->reserved);
    pt_admission_leave(finding->admitted);
    finding->reserved = finding->admitted = 0;
}
