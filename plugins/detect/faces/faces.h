/* The model `faces`: several of OpenCV's cascades over turned views of a picture. The rules of
 * queue.h apply. */
#ifndef PT_DETECT_FACES_FACES_H
#define PT_DETECT_FACES_FACES_H

#include "detect/search/detect.h"

#define PT_FACES_NAME "faces"

/* Roughly how many searches with its first cascade it costs. */
#define PT_FACES_COST 7

enum { PT_FACES_DEFAULT, PT_FACES_ALT2, PT_FACES_PROFILE, PT_FACES_ALT, PT_FACES_CASCADES };

/* Constant once it is open, so any number of threads may use it. */
typedef struct pt_faces {
    const pt_detector *detectors[PT_FACES_CASCADES];
    pt_digest digest;
} pt_faces;

/* `faces` starts as zeros, and the caller closes it even after a failure. */
bool pt_faces_open(pt_faces *faces, pt_error **error);
void pt_faces_close(pt_faces *faces);

/* The memory that a search takes besides the luma. Pure. */
uint64_t pt_faces_bytes(uint64_t width, uint64_t height);

/* Like pt_detect, but it stretches the luma in place. */
pt_boxes pt_faces_find(pt_queue *queue, const pt_faces *faces, const pt_search *search,
                       const pt_band *luma);

#endif
