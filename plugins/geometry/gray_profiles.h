/* Luma is on the tone curve of the colours that it was made from, so it needs a profile with that
 * curve to look as bright as they did. `gray` keeps those that it makes, as what it has prepared.
 */
#ifndef PT_GEOMETRY_GRAY_PROFILES_H
#define PT_GEOMETRY_GRAY_PROFILES_H

#include <pixtally/plugin.h>

bool pt_gray_profiles_prepare(const pt_filter *filter, void **prepared, pt_error **error);
void pt_gray_profiles_release(void *prepared);

/* Replaces the meaning's RGB profile by a grey one, or by none for sRGB's curve. Thread-safe. */
bool pt_gray_profiles_apply(void *prepared, pt_meaning *meaning, pt_error **error);

#endif
