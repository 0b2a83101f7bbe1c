/* Reading strokes, and drawing a fair sample of the pixels that they label. */
#ifndef PT_CASCADE_TRAIN_STROKES_H
#define PT_CASCADE_TRAIN_STROKES_H

#include <pixtally/plugin.h>

typedef enum train_label { TRAIN_DARK, TRAIN_LIGHT, TRAIN_UNLABELLED } train_label;

typedef struct train_pixel {
    uint32_t frame, x, y;
    train_label label;
} train_pixel;

/* The pixels of one label whose hashes are lowest, in the order in which they came. */
typedef struct train_draw {
    train_pixel *pixels; /* the owner frees them */
    size_t count;
    uint32_t highest_hash;
    uint64_t offered;
} train_draw;

/* Training's only source of chance: the same numbers always give the same bits. */
static inline uint32_t train_hash(uint32_t a, uint32_t b, uint32_t c) {
    uint64_t bits = ((uint64_t)b << 32 | c) + (a + (uint64_t)1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    return (uint32_t)((bits ^ bits >> 27) * 0x94d049bb133111eb >> 32);
}

/* Adds the strokes of the step's current frame to a draw for each label, which start zeroed.
 * Strokes without transparency set `labels_all`. False if the step has failed. */
bool train_read_strokes(pt_step *step, train_draw draws[2], bool *labels_all);

#endif
