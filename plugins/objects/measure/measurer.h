/* Gathering a record for each object, from bands of keys: one channel of u32, with 0 for the
 * background. A record is the fields of shared/measures.h, and then the moments of each channel of
 * an image. The rules of queue.h apply. */
#ifndef PT_PLUGINS_OBJECTS_MEASURER_H
#define PT_PLUGINS_OBJECTS_MEASURER_H

#include <pixtally/plugin.h>

#include "objects/measure/moments.h"
#include "objects/records.h"
#include "shared/measures.h"

/* The perimeter of a row depends on this many rows above and below. */
#define PT_OUTLINE_REACH 2

/* What one thread has gathered from the current rows. */
typedef struct pt_share {
    _Alignas(64) pt_records records;
    pt_error *error;
} pt_share;

typedef struct pt_measurer {
    pt_step *step;
    const char *image;   /* the key of the image, or NULL */
    pt_moment_rule rule; /* without channels if there is none */
    pt_records records;
    pt_band kept; /* the last rows of the bands so far */
    uint64_t next_row;
    pt_share *shares;
    size_t share_count;
} pt_measurer;

/* Fails the step if the image has another size than its input. */
void pt_measurer_open(pt_measurer *measurer, pt_step *step, const char *image);

/* From top to bottom. */
void pt_measurer_add(pt_measurer *measurer, const pt_band *keys);

/* It may be all zeros. */
void pt_measurer_close(pt_measurer *measurer);

static inline pt_moments *pt_measurer_moments(const pt_measurer *measurer, const uint64_t *record,
                                              uint32_t channel) {
    return (pt_moments *)(record + PT_SHAPE_FIELDS + channel * measurer->rule.words);
}

/* For this folder: */

/* Rows to measure, whose neighbours are in the measurer's `kept` or in `keys`. */
typedef struct pt_measurer_rows {
    const pt_band *keys;
    const pt_band *image; /* just those rows; NULL if there is none */
    uint64_t top, rows;
} pt_measurer_rows;

void pt_measurer_merge(pt_measurer *measurer, uint64_t key, const uint64_t *record);
void pt_measurer_on_host(pt_measurer *measurer, const pt_measurer_rows *rows);

/* False if the host must do it: for samples of more than 16 bits, more than four channels, or keys
 * that lie far apart. */
bool pt_measurer_on_device(pt_measurer *measurer, const pt_measurer_rows *rows);

#endif
