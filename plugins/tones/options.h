/* The parameters that the histogram filters have in common. */
#ifndef PT_PLUGINS_TONES_OPTIONS_H
#define PT_PLUGINS_TONES_OPTIONS_H

#include <pixtally/plugin.h>

extern const pt_param pt_param_mask, pt_param_nodata, pt_param_across, pt_param_channels;

/* XCF files store these numbers. */
typedef enum pt_channels { PT_CHANNELS_LUMA, PT_CHANNELS_EACH, PT_CHANNELS_COLOR } pt_channels;

/* PT_CHANNELS_EACH for a filter without that parameter. */
pt_channels pt_channels_of(const pt_filter *filter);

#endif
