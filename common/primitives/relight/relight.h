/* Changing the levels of grey or RGB pixels by a field that was made from their thumbnail, as
 * shared/relight.h says. Missing pixels and alpha stay as they are. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_RELIGHT_RELIGHT_H
#define PT_PRIMITIVES_RELIGHT_RELIGHT_H

#include "primitives/remap/remap.h"
#include "primitives/thumbnail/thumbnail.h"
#include "shared/relight.h"

typedef struct pt_relighting {
    pt_tones tones;
    pt_tone_target target; /* its conversion's new white is the highest level put out */
    pt_relight_rule rule;
    pt_buffer *field; /* the caller frees it */
} pt_relighting;

/* For a plan that has its flags. Refuses other colours, and adds both passes. */
bool pt_relight_plan(const pt_format *input, pt_plan *plan, pt_error **error);

/* The caller then puts each plane of the field, in the thumbnail's size. */
pt_relighting pt_relight_begin(const pt_step *step, const pt_thumbnail *thumbnail, uint32_t mode);
void pt_relight_put_plane(const pt_relighting *relighting, uint32_t index, pt_plane plane);

/* `in` is a band of the narrowed image, and `out` one of the step's output. */
void pt_relight(const pt_step *step, const pt_relighting *relighting, const pt_band *in,
                const pt_band *out);

#endif
