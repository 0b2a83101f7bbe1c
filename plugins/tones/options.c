#include "tones/options.h"

const pt_param pt_param_mask = {
    .size = sizeof(pt_param),
    .key = "mask",
    .title = "Mask",
    .help = "Take only the pixels where this image, of the same size, is not zero. A folder or "
            "template gives each input its own.",
    .placeholder = "FILE|DIR",
    .type = PT_PARAM_IMAGE,
    .flags = PT_PARAM_NOT_ON_LAYERS | PT_PARAM_OVERLAYS,
};

const pt_param pt_param_nodata = {
    .size = sizeof(pt_param),
    .key = "nodata",
    .title = "Value to ignore",
    .help = "The value that marks missing data, in place of the file's own; none ignores that.",
    .placeholder = "VALUE",
    .type = PT_PARAM_REAL,
    .flags = PT_PARAM_EXPERT | PT_PARAM_NODATA,
    .minimum = -1e39,
    .maximum = 1e39,
    .slider_maximum = 255,
    .layer_help =
        "Pixels of this level, such as 0 for a black border, are left out and left alone.",
};

const pt_param pt_param_across = {
    .size = sizeof(pt_param),
    .key = "across",
    .title = "Across frames",
    .help = "Take one histogram over all pages and inputs.",
    .type = PT_PARAM_BOOL,
    .flags = PT_PARAM_SPANS_FRAMES | PT_PARAM_NOT_ON_LAYERS,
};

const pt_param pt_param_channels = {
    .size = sizeof(pt_param),
    .key = "channels",
    .title = "Colors",
    .help = "With color, R, G and B are scaled together, which keeps hue and saturation; luma adds "
            "the change in brightness to them; each treats every channel by itself.",
    .type = PT_PARAM_CHOICE,
    .default_value = "color",
    .choices = (const char *const[]){"luma", "each", "color", NULL},
    .choice_titles =
        (const char *const[]){"Change brightness only (paler)",
                              "Adjust red, green and blue separately", "Keep the colors"},
    .layer_help =
        "Whether colors stay as they are, grow paler, or shift, which can remove a color cast.",
};

pt_channels pt_channels_of(const pt_filter *filter) {
    return pt_filter_has(filter, "channels") ? (pt_channels)pt_filter_int(filter, "channels")
                                             : PT_CHANNELS_EACH;
}
