/* despeckle: removes small objects from a black and white page. */
#include "base/sizes.h"
#include "objects/host_rows.h"
#include "objects/page.h"
#include "objects/regions/host.h"
#include "primitives/narrow/narrow.h"

/* The long side of an A4 page at 150 dpi, where a speck is one pixel. */
#define COARSE_PAGE 1754
/* Longer runs are rules, borders and blots, and no strokes of writing. */
#define LONGEST_STROKE 48

enum { AUTO, DARK, LIGHT };

typedef struct state {
    pt_page page;
    bool has_tones; /* and the pass that finds the ink has begun */
    const pt_page_tone *paper;
    pt_host_labels *specks; /* NULL leaves the image as it is */
    pt_host_rows output;
} state;

static bool plan_despeckle(const pt_filter *filter, const pt_format *input, pt_plan *plan,
                           pt_error **error) {
    (void)filter;
    pt_format narrowed = pt_narrow_format(input);
    plan->passes = pt_threshold_passes(&narrowed) + 1;
    pt_narrow_plan(input, plan);
    plan->cpu_seconds = plan->gpu_seconds = 2e-9 * (double)input->width * (double)input->height;
    return input->color != PT_CMYK ||
           pt_fail(error, PT_ERROR_UNSUPPORTED, "CMYK has no luma; put gray before it");
}

static void begin(pt_step *step) {
    state *own = pt_step_state(step);
    pt_format narrowed = pt_narrow_format(pt_step_input(step));
    own->page.step = step;
    own->page.classes =
        pt_threshold_new(pt_step_queue(step), &narrowed, pt_step_plan(step)->input_meaning);
}

static void accumulate(pt_step *step, const pt_band *input) {
    state *own = pt_step_state(step);
    pt_band narrowed = pt_narrow(pt_step_queue(step), input, pt_step_plan(step)->input_meaning);
    if (own->has_tones)
        pt_page_add(&own->page, input, &narrowed);
    else
        pt_threshold_add(own->page.classes, &narrowed, NULL);
    pt_narrow_free(pt_step_queue(step), &narrowed, input);
}

static pt_host_labels *label_ink(pt_step *step, const pt_page_tone *tone, uint64_t min_area,
                                 uint64_t max_area) {
    pt_label_options options = {.joins_corners = true, .keep = {min_area, max_area, false}};
    return pt_host_labels_new(step, &tone->ink, &options);
}

static uint32_t count_objects(pt_step *step, const pt_page_tone *tone) {
    pt_host_labels *labels = label_ink(step, tone, 0, PT_ANY_AREA);
    uint32_t count = labels ? pt_host_labels_count(labels) : 0;
    pt_host_labels_free(&labels);
    return count;
}

/* Ink is the rarer tone. Where neither is rare, as on a page with a wide black border, it is the
 * one that comes in more pieces. */
static int find_ink(pt_step *step, const pt_page_tone tones[2]) {
    int rare = tones[PT_LIGHT_TONE].pixels < tones[PT_DARK_TONE].pixels;
    if (8 * tones[rare].pixels < tones[!rare].pixels)
        return rare;
    return count_objects(step, &tones[!rare]) > count_objects(step, &tones[rare]) ? !rare : rare;
}

/* Adds up the pixels that lie in runs of each length. */
static void count_strokes(void *user, const pt_labelled_row *row) {
    _Atomic uint64_t *totals = user;
    uint64_t pixels[LONGEST_STROKE + 1] = {0};
    for (size_t i = 0; i < row->count; i++) {
        uint32_t length = row->runs[i].end - row->runs[i].start;
        if (row->labels[row->pieces[i]] && length <= LONGEST_STROKE)
            pixels[length] += length;
    }
    for (size_t length = 1; length <= LONGEST_STROKE; length++)
        if (pixels[length])
            totals[length] += pixels[length];
}

/* A dot is about a stroke wide and high, and a speck is at most a third of that. The page's size
 * bounds it, as blobs have no strokes, and decides alone where there is next to no writing. */
static uint64_t find_speck_area(pt_step *step, const pt_page_tone *tone) {
    uint64_t width = tone->ink.width, height = tone->ink.height;
    uint64_t side = pt_min(pt_max(width, height), 8 * (uint64_t)COARSE_PAGE);
    uint64_t by_page = pt_max(side * side / COARSE_PAGE / COARSE_PAGE, 1);
    uint64_t most = pt_max(3 * by_page / 2, 8), written = 0, stroke = 0;
    _Atomic uint64_t pixels[LONGEST_STROKE + 1] = {0};
    pt_host_labels *writing = label_ink(step, tone, most + 1, PT_ANY_AREA);
    if (writing)
        pt_host_labels_visit(writing, 0, height, count_strokes, (void *)pixels);
    pt_host_labels_free(&writing);
    for (size_t length = 1; length <= LONGEST_STROKE; length++)
        written += pixels[length];
    if (written <= width * height / 1000)
        return by_page;
    for (uint64_t thinner = 0; 3 * thinner < written; thinner += pixels[stroke])
        stroke++;
    return pt_clamp(stroke * stroke / 3, 1, most);
}

static void find_specks(pt_step *step) {
    state *own = pt_step_state(step);
    const pt_filter *filter = pt_step_filter(step);
    const pt_page_tone *tones = own->page.tones;
    int64_t choice = pt_filter_int(filter, "objects");
    int ink = choice == AUTO ? find_ink(step, tones) : choice == LIGHT;
    /* Light spots of many levels on a dark ground are stars or cells, and no dirt. */
    bool is_scene = choice == AUTO && ink == PT_LIGHT_TONE && !tones[ink].is_even;
    own->paper = &tones[!ink];
    if (is_scene || !own->paper->is_even || !own->paper->has_color) {
        pt_step_note(step, "the image is not black and white, so it was left as it is; put "
                           "threshold before despeckle");
        return;
    }
    own->specks =
        label_ink(step, &tones[ink], 0,
                  pt_filter_has(filter, "max-area") ? (uint64_t)pt_filter_int(filter, "max-area")
                                                    : find_speck_area(step, &tones[ink]));
}

static void finalize(pt_step *step) {
    state *own = pt_step_state(step);
    if (own->has_tones) {
        find_specks(step);
        pt_step_end_passes(step);
    } else if (pt_threshold_end_pass(own->page.classes)) {
        own->has_tones = pt_page_find_tones(&own->page);
        if (!own->has_tones)
            pt_step_end_passes(step);
    }
}

static void erase_specks(void *user, const pt_labelled_row *row) {
    const state *own = user;
    const pt_format *format = &own->output.band.format;
    size_t pixel_bytes = pt_format_pixel_bytes(format);
    size_t color_bytes = pixel_bytes - format->alpha * pt_type_size(format->type);
    uint8_t *pixels = pt_host_row(&own->output, row->y);
    for (size_t i = 0; i < row->count; i++)
        if (row->labels[row->pieces[i]])
            for (size_t x = row->runs[i].start; x < row->runs[i].end; x++)
                memcpy(pixels + x * pixel_bytes, own->paper->color, color_bytes);
}

static void apply(pt_step *step, const pt_band *input, const pt_band *output) {
    state *own = pt_step_state(step);
    pt_queue *queue = pt_step_queue(step);
    pt_band_copy(queue, output, input);
    if (!own->specks)
        return;
    own->output = pt_host_rows_read(queue, output);
    pt_host_labels_visit(own->specks, output->top, output->rows, erase_specks, own);
    pt_host_rows_write(queue, &own->output);
}

static void end(pt_step *step) {
    state *own = pt_step_state(step);
    pt_host_labels_free(&own->specks);
    pt_page_close(&own->page);
}

static const char *const polarities[] = {[AUTO] = "auto", [DARK] = "dark", [LIGHT] = "light", NULL};

static const pt_param max_area_param = {
    .size = sizeof(pt_param),
    .key = "max-area",
    .title = "Largest speck",
    .help = "Remove objects of up to this many pixels; without it, those far smaller than a full "
            "stop.",
    .placeholder = "N",
    .type = PT_PARAM_INT,
    .minimum = 1,
    .maximum = 0x1p53,
    .slider_minimum = 1,
    .slider_maximum = 200,
    .layer_help =
        "Removes specks of up to this many pixels. 0 removes those far smaller than a full stop.",
};

static const pt_param objects_param = {
    .size = sizeof(pt_param),
    .key = "objects",
    .title = "Specks are",
    .help = "Whether the specks are dark or light; auto takes the colour of the writing.",
    .type = PT_PARAM_CHOICE,
    .default_value = "auto",
    .choices = polarities,
    .layer_help = "Auto removes the specks that have the color of the writing.",
};

static const pt_param *const params[] = {&max_area_param, &objects_param, NULL};

const pt_descriptor pt_builtin_despeckle = {
    .size = sizeof(pt_descriptor),
    .name = "despeckle",
    .title = "Remove Specks",
    .summary = "Remove small specks from a black and white page",
    .help = "Gives small objects the paper's colour, and keeps dots and full stops. The ink may be "
            "dark or light. Grey edges and the ripples of JPEG do no harm, but an image without "
            "even paper, such as a photograph, is left as it is.",
    .params = params,
    .flags = PT_FILTER_MAKES_IMAGE,
    .types = PT_TYPES_ALL,
    .max_channels = 4,
    .state_size = sizeof(state),
    .plan = plan_despeckle,
    .begin = begin,
    .accumulate = accumulate,
    .finalize = finalize,
    .apply = apply,
    .end = end,
    .reference_hash = "3d6979f49c73f5e81aff13546513acc6",
    .task = PT_TASK_SCANS,
};
