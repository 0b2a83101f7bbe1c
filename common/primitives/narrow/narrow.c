#include "primitives/narrow/narrow.h"

#include "primitives/convert/convert.h"

static bool is_common(pt_type type) {
    return PT_TYPE_BIT(type) & PT_TYPES_COMMON;
}

pt_format pt_narrow_format(const pt_format *format) {
    pt_format narrowed = *format;
    narrowed.type = is_common(format->type) ? format->type : PT_F32;
    return narrowed;
}

void pt_narrow_plan(const pt_format *input, pt_plan *plan) {
    if (is_common(input->type))
        return;
    plan->needs |= PT_CONVERT_NEEDS;
    plan->scratch += input->channels * (uint32_t)sizeof(float);
}

static void cast(pt_queue *queue, const pt_band *to, const pt_band *from,
                 const pt_meaning *meaning) {
    pt_meaning codes = *meaning;
    codes.flags |= PT_MEANING_CLASSES; /* which keep their values */
    pt_conversion rule = pt_conversion_make(&to->format, &from->format, &codes, false);
    /* A float rounds the no-data value, and the way back must restore it. */
    if (rule.keeps_nodata && to->format.type != PT_F32) {
        rule.keeps_nodata = rule.has_nodata = pt_type_can_hold(to->format.type, meaning->nodata);
        rule.new_nodata = meaning->nodata;
    }
    pt_convert_by(queue, &rule, to, from);
}

pt_band pt_narrow(pt_queue *queue, const pt_band *band, const pt_meaning *meaning) {
    if (is_common(band->format.type))
        return *band;
    pt_format format = pt_narrow_format(&band->format);
    pt_band narrowed = pt_band_new(queue, &format, band->top, band->rows);
    cast(queue, &narrowed, band, meaning);
    return narrowed;
}

void pt_narrow_free(pt_queue *queue, pt_band *narrowed, const pt_band *band) {
    if (narrowed->buffer != band->buffer)
        pt_buffer_free(queue, &narrowed->buffer);
}

void pt_widen(pt_queue *queue, const pt_band *band, const pt_band *narrowed,
              const pt_meaning *meaning) {
    cast(queue, band, narrowed, meaning);
}
