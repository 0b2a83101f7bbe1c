/* The close look of `faces`. Each candidate is drawn upright and at one size into a patch, and a
 * column of patches is searched at once. The cascades were trained apart and seldom make the same
 * mistake, so their votes tell a face from a pattern that fooled one of them. */
#include <math.h>
#include <pixtally/host.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "detect/faces/candidates.h"

/* In pixels of a patch. From twice a cascade's window on, the search tries every position. */
enum { PATCH = 88, FACE = 56, SMALLEST = 42, LARGEST = 76, MOST_OFF_CENTRE = 12 };
enum { PATCHES_AT_ONCE = 128, MOST_SAMPLES = 3 };

#define VOTE_SCALE_FACTOR 1.1

/* Sums over the windows that voted, in pixels of the patch. The centres are doubled. */
typedef struct window_sums {
    int64_t x, y, size, count;
} window_sums;

typedef struct ballot {
    const pt_face_search *search;
    pt_candidate *candidates[PATCHES_AT_ONCE];
    window_sums sums[PATCHES_AT_ONCE];
    size_t count;
    uint8_t *pixels;
} ballot;

static pt_view patch_of(const pt_candidate *candidate) {
    return (pt_view){candidate->pose, candidate->centre, candidate->size / FACE, PATCH, PATCH};
}

static void draw_patch(void *user, size_t index, unsigned worker) {
    (void)worker;
    const ballot *batch = user;
    pt_view view = patch_of(batch->candidates[index]);
    pt_view_draw(&view, &batch->search->picture,
                 (uint32_t)pt_clamp((uint64_t)view.shrink, 1, MOST_SAMPLES), 0, PATCH,
                 batch->pixels + index * PATCH * PATCH);
}

static void count_votes(ballot *batch, int cascade) {
    const pt_face_search *search = batch->search;
    pt_search settings = search->settings;
    settings.scale_factor = VOTE_SCALE_FACTOR;
    settings.min_neighbors = 0;
    settings.min_size[0] = settings.min_size[1] = SMALLEST;
    settings.max_size[0] = settings.max_size[1] = LARGEST;
    pt_boxes windows =
        pt_detect_in_gray(search->queue, search->faces->detectors[cascade], &settings,
                          &(pt_gray){batch->pixels, PATCH, PATCH, (uint32_t)batch->count * PATCH});
    for (size_t i = 0; i < windows.count; i++) {
        const pt_box *box = &windows.at[i];
        int64_t x = 2 * box->x + box->width, y = 2 * box->y + box->height, patch = y / (2 * PATCH);
        y %= 2 * PATCH;
        if (llabs(x - PATCH) > 2 * MOST_OFF_CENTRE || llabs(y - PATCH) > 2 * MOST_OFF_CENTRE)
            continue;
        window_sums *sums = &batch->sums[patch];
        *sums = (window_sums){sums->x + x, sums->y + y, sums->size + box->width, sums->count + 1};
        batch->candidates[patch]->votes[cascade]++;
    }
    pt_boxes_free(&windows);
}

static void move_to_mean(pt_candidate *candidate, window_sums sums) {
    if (!sums.count)
        return;
    pt_view view = patch_of(candidate);
    double count = (double)sums.count;
    candidate->centre =
        pt_view_locate(&view, (pt_point){(double)sums.x / 2 / count, (double)sums.y / 2 / count});
    candidate->size = (double)sums.size / count * view.shrink;
}

static void run_ballot(ballot *batch, bool in_profile) {
    pt_parallel_for(pt_queue_context(batch->search->queue), batch->count, draw_patch, batch);
    for (int cascade = 0; cascade < PT_FACES_CASCADES; cascade++)
        if (in_profile || cascade != PT_FACES_PROFILE)
            count_votes(batch, cascade);
    for (size_t i = 0; i < batch->count; i++) {
        move_to_mean(batch->candidates[i], batch->sums[i]);
        batch->sums[i] = (window_sums){0};
    }
    batch->count = 0;
}

void pt_candidates_vote(const pt_face_search *search, const pt_candidates *candidates) {
    ballot batch = {.search = search};
    batch.pixels = pt_alloc(PATCHES_AT_ONCE, PATCH * PATCH, pt_queue_error(search->queue));
    for (size_t i = 0; i < candidates->count && !pt_queue_failed(search->queue); i++) {
        pt_candidate *candidate = &candidates->at[i];
        batch.candidates[batch.count++] = candidate;
        if (batch.count == PATCHES_AT_ONCE || i + 1 == candidates->count ||
            candidate[1].in_profile != candidate->in_profile)
            run_ballot(&batch, candidate->in_profile);
    }
    pt_free(batch.pixels);
}
