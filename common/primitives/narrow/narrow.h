/* For filters that compute on u8, u16, i16 and f32 alone: any other type is worked on as f32 with
 * the same values. The rules of queue.h apply. */
#ifndef PT_PRIMITIVES_NARROW_NARROW_H
#define PT_PRIMITIVES_NARROW_NARROW_H

#include <pixtally/plugin.h>

/* The format that such a filter sees. Pure. */
pt_format pt_narrow_format(const pt_format *format);

/* Adds what the conversion takes to the plan's `needs` and `scratch`. */
void pt_narrow_plan(const pt_format *input, pt_plan *plan);

/* The band itself if its type is common, and otherwise a converted copy. `meaning` is the band's,
 * and serves the result too. */
pt_band pt_narrow(pt_queue *queue, const pt_band *band, const pt_meaning *meaning);

/* Frees what pt_narrow made of `band`, if it is a copy. */
void pt_narrow_free(pt_queue *queue, pt_band *narrowed, const pt_band *band);

/* The way back, for a result that was computed in such a copy. */
void pt_widen(pt_queue *queue, const pt_band *band, const pt_band *narrowed,
              const pt_meaning *meaning);

#endif
