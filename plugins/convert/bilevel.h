/* A depth of 1: black and white, as 8-bit grey that writers pack. */
#ifndef PT_PLUGINS_CONVERT_BILEVEL_H
#define PT_PLUGINS_CONVERT_BILEVEL_H

#include <pixtally/plugin.h>

bool pt_bilevel_plan(const pt_format *input, pt_plan *plan, pt_error **error);
void pt_bilevel_apply(pt_step *step, const pt_band *input, const pt_band *output);

#endif
