/* The two stages of `faces`. A coarse search of each view proposes candidates, and a close look at
 * each candidate counts the votes for it. The rules of queue.h apply. */
#ifndef PT_DETECT_FACES_CANDIDATES_H
#define PT_DETECT_FACES_CANDIDATES_H

#include "detect/faces/faces.h"
#include "detect/faces/view.h"

typedef struct pt_candidate {
    pt_point centre;
    double size;
    pt_pose pose;
    bool in_profile;
    uint32_t votes[PT_FACES_CASCADES]; /* the windows that each cascade accepts there */
} pt_candidate;

/* Starts as zeros. The caller frees `at` with pt_free. */
typedef struct pt_candidates {
    pt_candidate *at;
    size_t count;
} pt_candidates;

typedef struct pt_face_search {
    pt_queue *queue;
    const pt_faces *faces;
    pt_search settings;
    const pt_band *luma;
    pt_gray picture; /* the same pixels, on the host */
} pt_face_search;

void pt_candidates_propose(const pt_face_search *search, pt_candidates *candidates);

/* The pixels of the largest view that proposing draws. Pure. */
uint64_t pt_largest_view(uint64_t width, uint64_t height);

/* Fills in the votes, and moves each candidate to the mean of the windows that voted for it. */
void pt_candidates_vote(const pt_face_search *search, const pt_candidates *candidates);

/* Runs pt_detect on host pixels that came from pt_alloc. */
pt_boxes pt_detect_in_gray(pt_queue *queue, const pt_detector *detector, const pt_search *search,
                           const pt_gray *gray);

#endif
