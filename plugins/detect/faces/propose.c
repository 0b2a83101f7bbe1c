/* The coarse stage of `faces`: the picture itself, and then a smaller view of it for each pose. */
#include <math.h>
#include <pixtally/host.h>

#include "base/sizes.h"
#include "detect/faces/candidates.h"

typedef struct sweep {
    pt_pose pose;
    int cascade;
    double shrink;
} sweep;

/* A cascade forgives about 15 degrees. The rarer a pose, the smaller its view. */
static const sweep sweeps[] = {
    {{0, false}, PT_FACES_ALT2, 1.25},    {{90, false}, PT_FACES_ALT2, 1.25},
    {{180, false}, PT_FACES_ALT2, 1.25},  {{-90, false}, PT_FACES_ALT2, 1.25},
    {{20, false}, PT_FACES_ALT2, 1.4},    {{-20, false}, PT_FACES_ALT2, 1.4},
    {{40, false}, PT_FACES_ALT2, 1.4},    {{-40, false}, PT_FACES_ALT2, 1.4},
    {{60, false}, PT_FACES_ALT2, 3},      {{-60, false}, PT_FACES_ALT2, 3},
    {{110, false}, PT_FACES_ALT2, 3},     {{-110, false}, PT_FACES_ALT2, 3},
    {{130, false}, PT_FACES_ALT2, 3},     {{-130, false}, PT_FACES_ALT2, 3},
    {{160, false}, PT_FACES_ALT2, 3},     {{-160, false}, PT_FACES_ALT2, 3},
    {{0, false}, PT_FACES_PROFILE, 1.75}, {{0, true}, PT_FACES_PROFILE, 1.75},
};

/* Above this many pixels the views stop growing, until they are shrunk twice as much. */
#define FULL_DETAIL_PIXELS 2e6

/* A view shows this many of its pixels around the picture, for faces that an edge cuts. */
enum { VIEW_BORDER = 4 };

/* A turned view of a long picture would be mostly empty, so such a picture is taken in pieces of at
 * most this many times its breadth. They overlap by one breadth, which no face exceeds. */
enum { PIECE_BREADTHS = 3 };

static pt_view view_of(const sweep *how, uint64_t width, uint64_t height) {
    double across = (double)pt_min(width, PIECE_BREADTHS * height);
    double down = (double)pt_min(height, PIECE_BREADTHS * width);
    double sine = fabs(pt_pose_sine(how->pose)), cosine = fabs(pt_pose_cosine(how->pose));
    double shrink = how->shrink * fmin(fmax(sqrt(across * down / FULL_DETAIL_PIXELS), 1), 2);
    return (pt_view){how->pose,
                     {across / 2, down / 2},
                     shrink,
                     (uint32_t)((across * cosine + down * sine) / shrink) + 2 * VIEW_BORDER,
                     (uint32_t)((across * sine + down * cosine) / shrink) + 2 * VIEW_BORDER};
}

uint64_t pt_largest_view(uint64_t width, uint64_t height) {
    uint64_t largest = 0;
    for (size_t i = 0; i < PT_COUNT(sweeps); i++) {
        pt_view view = view_of(&sweeps[i], width, height);
        largest = pt_max(largest, (uint64_t)view.width * view.height);
    }
    return largest;
}

pt_boxes pt_detect_in_gray(pt_queue *queue, const pt_detector *detector, const pt_search *search,
                           const pt_gray *gray) {
    pt_format format = pt_format_make(gray->width, gray->height, 1, PT_U8);
    pt_band band = pt_band_from(queue, &format, gray->pixels, gray->pitch);
    pt_boxes boxes = pt_detect(queue, detector, search, &band);
    pt_buffer_free(queue, &band.buffer);
    return boxes;
}

/* Takes over the windows. A single one is enough for a candidate. */
static void add_candidates(const pt_face_search *search, const pt_view *view, int cascade,
                           pt_boxes windows, pt_candidates *candidates) {
    pt_error **error = pt_queue_error(search->queue);
    pt_candidate *grown = NULL;
    if (windows.count && pt_boxes_group(&windows, 0, error))
        grown = pt_resize(candidates->at, candidates->count + windows.count, sizeof *grown, error);
    for (size_t i = 0; grown && i < windows.count; i++) {
        const pt_box *box = &windows.at[i];
        pt_point centre = {(double)box->x + (double)box->width / 2,
                           (double)box->y + (double)box->height / 2};
        candidates->at = grown;
        grown[candidates->count++] =
            (pt_candidate){.centre = pt_view_locate(view, centre),
                           .size = (double)pt_max(box->width, box->height) * view->shrink,
                           .pose = view->pose,
                           .in_profile = cascade == PT_FACES_PROFILE};
    }
    pt_boxes_free(&windows);
}

typedef struct draw_job {
    const pt_view *view;
    const pt_gray *picture;
    uint8_t *pixels;
} draw_job;

static void draw_rows(void *user, size_t first, size_t end, unsigned worker) {
    (void)worker;
    const draw_job *job = user;
    pt_view_draw(job->view, job->picture, 1, first, end, job->pixels);
}

/* False if the view can show no face within the limits of size. */
static bool settings_for(const pt_face_search *search, const pt_model *model, double shrink,
                         pt_search *settings) {
    uint64_t largest = pt_min(search->picture.width, search->picture.height);
    *settings = search->settings;
    settings->min_neighbors = 0;
    /* Every second size is enough, as one window makes a candidate. */
    settings->scale_factor *= settings->scale_factor;
    for (int side = 0; side < 2; side++) {
        if (settings->max_size[side])
            largest = pt_min(largest, settings->max_size[side]);
        settings->min_size[side] = (uint32_t)(settings->min_size[side] / shrink);
        settings->max_size[side] = (uint32_t)(settings->max_size[side] / shrink);
    }
    return (double)largest >= model->width * shrink;
}

static void sweep_picture(const pt_face_search *search, const sweep *how, uint8_t *pixels,
                          pt_candidates *candidates) {
    const pt_gray *picture = &search->picture;
    const pt_detector *detector = search->faces->detectors[how->cascade];
    pt_view view = view_of(how, picture->width, picture->height);
    pt_search settings;
    if (!settings_for(search, &detector->model, view.shrink, &settings))
        return;
    double *along = picture->width > picture->height ? &view.centre.x : &view.centre.y;
    double last = (double)pt_max(picture->width, picture->height) - *along;
    double stride = (PIECE_BREADTHS - 1) * (double)pt_min(picture->width, picture->height);
    while (!pt_queue_failed(search->queue)) {
        pt_parallel_ranges(pt_queue_context(search->queue), view.height, 16 * (size_t)view.width,
                           draw_rows, &(draw_job){&view, picture, pixels});
        pt_boxes windows =
            pt_detect_in_gray(search->queue, detector, &settings,
                              &(pt_gray){pixels, view.width, view.width, view.height});
        add_candidates(search, &view, how->cascade, windows, candidates);
        if (*along >= last)
            break;
        *along = fmin(*along + stride, last);
    }
}

void pt_candidates_propose(const pt_face_search *search, pt_candidates *candidates) {
    uint32_t width = search->picture.width, height = search->picture.height;
    pt_search settings = search->settings;
    settings.min_neighbors = 0;
    pt_view whole = {
        .centre = {width / 2.0, height / 2.0}, .shrink = 1, .width = width, .height = height};
    add_candidates(search, &whole, PT_FACES_DEFAULT,
                   pt_detect(search->queue, search->faces->detectors[PT_FACES_DEFAULT], &settings,
                             search->luma),
                   candidates);

    uint8_t *pixels = pt_alloc(pt_largest_view(width, height), 1, pt_queue_error(search->queue));
    for (size_t i = 0; pixels && i < PT_COUNT(sweeps); i++)
        sweep_picture(search, &sweeps[i], pixels, candidates);
    pt_free(pixels);
}
