/* The part of convert that changes colours. Little CMS runs on the host, on every back end. */
#ifndef PT_PLUGINS_CONVERT_PROFILE_H
#define PT_PLUGINS_CONVERT_PROFILE_H

#include <pixtally/plugin.h>

extern const pt_param pt_profile_param;

/* The `compose` of convert, which adds no part unless there is a profile. */
bool pt_profile_compose(const pt_filter *filter, pt_chain *parts, pt_error **error);

#endif
