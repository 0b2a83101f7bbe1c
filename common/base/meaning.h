/* Keeping an image's meaning true. These functions are pure. */
#ifndef PT_BASE_MEANING_H
#define PT_BASE_MEANING_H

#include <pixtally/meaning.h>

#define PT_IDENTITY ((pt_transform){.xx = 1, .yy = 1})

bool pt_transform_is_known(pt_transform transform);
bool pt_transform_is_identity(pt_transform transform);

/* `inner` and then `outer`; unknown if either is. */
pt_transform pt_transform_after(pt_transform outer, pt_transform inner);

/* Unknown if there is no inverse. */
pt_transform pt_transform_invert(pt_transform transform);

/* Whether it only shifts and scales, without turning or mirroring. */
bool pt_transform_is_upright(pt_transform transform);

/* Whether they agree but for rounding. */
bool pt_transform_is_near(pt_transform a, pt_transform b);

/* The lengths that it gives to one step along x, and along y. */
double pt_transform_x_scale(pt_transform transform);
double pt_transform_y_scale(pt_transform transform);

/* From the pixels of `output` to those of `input`, if blocks of `shrink` explain its size. */
pt_transform pt_transform_of_shrink(const pt_format *input, const pt_format *output,
                                    uint64_t shrink);

/* How an image was changed. */
typedef struct pt_alteration {
    const pt_format *input, *output;
    uint32_t flags; /* PT_FRAME_* */
    pt_transform to_input;
    bool keeps_levels, keeps_profile; /* these parts of the meaning are true already */
} pt_alteration;

/* Moves the place along with the pixels, and forgets whatever else the change puts in doubt. */
void pt_meaning_follow(pt_meaning *meaning, const pt_alteration *change);

bool pt_meaning_is_empty(const pt_meaning *meaning);

/* The index of the axis with this letter, or -1. */
int pt_meaning_find_axis(const pt_meaning *meaning, char letter);

/* How many frames lie from one place on that axis to the next. */
uint64_t pt_axis_stride(const pt_stack_axis *axes, uint32_t count, uint32_t axis);

/* The length of its C axis, or 1. */
uint64_t pt_meaning_channel_pages(const pt_meaning *meaning);

/* An axis counts as folded unless its length is 1, so shorten it first to pick from it. */
void pt_meaning_remove_axis(pt_meaning *meaning, uint32_t axis);

/* Notes that the result's channel `position` is a copy of the input's `band`, so that its name and
 * scale can follow it. Call it for each position in turn. */
void pt_meaning_pick_band(pt_meaning *meaning, uint32_t position, const pt_meaning *input,
                          const pt_format *format, uint32_t band);

/* Whether there are no axes, or their lengths multiply to `frames`. */
bool pt_meaning_has_frames(const pt_meaning *meaning, uint64_t frames);

#endif
