#include "detect/faces/faces.h"

#include <math.h>
#include <pixtally/host.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "detect/faces/candidates.h"
#include "detect/models.h"

/* Lower than OpenCV's 10, for a face in the shade of an otherwise bright picture. */
enum { FLAT_DEVIATION = 5 };

bool pt_faces_open(pt_faces *faces, pt_error **error) {
    static const char *const names[PT_FACES_CASCADES] = {"frontalface_default", "frontalface_alt2",
                                                         "profileface", "frontalface_alt"};
    for (int i = 0; i < PT_FACES_CASCADES; i++) {
        const pt_detector *detector = faces->detectors[i] = pt_models_load(names[i], error);
        if (!detector)
            return pt_error_prefix(error, "the model " PT_FACES_NAME " needs %s: ", names[i]);
        faces->digest = pt_digest_of(faces->digest, &detector->digest, sizeof detector->digest);
    }
    return true;
}

void pt_faces_close(pt_faces *faces) {
    for (int i = 0; i < PT_FACES_CASCADES; i++)
        pt_detector_release(faces->detectors[i]);
}

uint64_t pt_faces_bytes(uint64_t width, uint64_t height) {
    return pt_largest_view(width, height);
}

/* The default cascade is the easiest to fool: its votes count a quarter, and at most as much as the
 * others' together. */
static double score_of(const pt_candidate *candidate) {
    const uint32_t *votes = candidate->votes;
    double others = votes[PT_FACES_ALT2] + votes[PT_FACES_ALT] + votes[PT_FACES_PROFILE];
    return others + fmin(votes[PT_FACES_DEFAULT] / 4.0, others);
}

/* A clear face scores about 100, and a pattern seldom 15. More is asked of a box that is large
 * enough to show detail, of one that would cover much of the picture, and of a rare pose. A picture
 * of many pixels holds more patterns, so it sets a floor. The constants come from photographs. */
static double score_needed(const pt_face_search *search, const pt_candidate *candidate) {
    double pixels = (double)search->picture.width * search->picture.height;
    double detail = fmin(candidate->size / 160, 1),
           share = candidate->size * candidate->size / pixels;
    double rarity = !candidate->pose.degrees ? 1 : abs(candidate->pose.degrees) <= 40 ? 1.2 : 1.5;
    double least = fmin(sqrt(pixels / 430e3), 2.25);
    return 2.35 * (search->settings.min_neighbors + 1.0) *
           fmax((1 + detail + 3.5 * share) * rarity, least);
}

static int order(double a, double b) {
    return (a > b) - (a < b);
}

static int best_first(const void *first, const void *second) {
    const pt_candidate *a = first, *b = second;
    return 16 * order(score_of(b), score_of(a)) + 8 * order(a->centre.y, b->centre.y) +
           4 * order(a->centre.x, b->centre.x) + 2 * order(a->size, b->size) +
           order(a->pose.degrees, b->pose.degrees);
}

/* Whether `weaker` is the same face, seen in another view. */
static bool repeats(const pt_candidate *weaker, const pt_candidate *face) {
    double dx = weaker->centre.x - face->centre.x, dy = weaker->centre.y - face->centre.y;
    double reach = 0.3 * face->size;
    return dx * dx + dy * dy < reach * reach && weaker->size < 1.5 * face->size;
}

/* A face is rounder than its window, so a tilt widens its box less than it would a square's. */
static pt_box box_of(const pt_candidate *face) {
    double tilt = fabs(pt_pose_sine(face->pose) * pt_pose_cosine(face->pose));
    double half = face->size * (1 + 0.3 * tilt) / 2;
    int64_t left = llrint(fmax(face->centre.x - half, 0)),
            top = llrint(fmax(face->centre.y - half, 0));
    pt_box box = {left, top, llrint(face->centre.x + half) - left,
                  llrint(face->centre.y + half) - top, 0};
    for (int i = 0; i < PT_FACES_CASCADES; i++)
        box.neighbors += face->votes[i];
    return box;
}

/* The candidates that are kept move to the front. */
static pt_boxes choose(const pt_face_search *search, const pt_candidates *candidates) {
    pt_boxes boxes = {0};
    pt_candidate *all = candidates->at;
    int64_t width = search->picture.width, height = search->picture.height;
    if (candidates->count > 1)
        qsort(all, candidates->count, sizeof *all, best_first);
    for (size_t i = 0; i < candidates->count; i++) {
        pt_box box = box_of(&all[i]);
        bool kept = score_of(&all[i]) >= score_needed(search, &all[i]) && box.width > 0 &&
                    box.height > 0 && box.x < width && box.y < height;
        for (size_t earlier = 0; kept && earlier < boxes.count; earlier++)
            kept = !repeats(&all[i], &all[earlier]);
        if (kept && pt_boxes_append(&boxes, &box, 1, pt_queue_error(search->queue)))
            all[boxes.count - 1] = all[i];
    }
    pt_boxes_finish(&boxes, width, height);
    return boxes;
}

pt_boxes pt_faces_find(pt_queue *queue, const pt_faces *faces, const pt_search *settings,
                       const pt_band *luma) {
    if (pt_queue_failed(queue))
        return (pt_boxes){0};
    bool on_device = pt_queue_device(queue);
    uint8_t *copy = on_device ? pt_alloc(luma->rows, luma->pitch, pt_queue_error(queue)) : NULL;
    pt_face_search search = {queue,
                             faces,
                             *settings,
                             luma,
                             {on_device ? copy : pt_band_row(luma, 0), luma->pitch,
                              (uint32_t)luma->format.width, (uint32_t)luma->rows}};
    search.settings.flat_deviation = FLAT_DEVIATION;
    pt_candidates candidates = {0};
    if (!on_device || pt_band_read(queue, luma, copy, luma->pitch)) {
        pt_gray_stretch(pt_queue_context(queue), &search.picture);
        if (on_device)
            pt_band_write(queue, luma, copy, luma->pitch);
        pt_candidates_propose(&search, &candidates);
        pt_candidates_vote(&search, &candidates);
    }
    pt_boxes boxes = pt_queue_failed(queue) ? (pt_boxes){0} : choose(&search, &candidates);
    pt_free(candidates.at);
    pt_free(copy);
    return boxes;
}
