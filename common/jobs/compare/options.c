#include "jobs/compare/options.h"

#include <float.h>

#include "base/value.h"

const pt_param *const compare_options[] = {
    PT_OPTION("tolerance", PT_PARAM_REAL, "N",
              .help = "A pixel differs if a channel is further off than this, in the units of the "
                      "deeper image.",
              .default_value = "0", .maximum = DBL_MAX),
    PT_OPTION("allow", PT_PARAM_TEXT, "N|P%",
              .help = "How many pixels of a page may differ, or what share.", .default_value = "0"),
    PT_OPTION("ignore", PT_PARAM_TEXT, "X,Y,W,H",
              .help = "Leave this rectangle out; may be repeated."),
    PT_OPTION("ignore-antialiasing", PT_PARAM_BOOL, NULL,
              .help = "Do not count pixels that only smooth an edge differently."),
    PT_OPTION("diff", PT_PARAM_TEXT, "FILE",
              .help = "Draw the differing pixels in red; for two folders, into this folder."),
    PT_OPTION("junit", PT_PARAM_TEXT, "FILE", .help = "Write the results as JUnit XML."),
    PT_OPTION("report", PT_PARAM_TEXT, "DIR",
              .help = "Write index.html and its pictures into this folder."),
    PT_OPTION("update", PT_PARAM_BOOL, NULL,
              .help = "Copy changed and new images over the expected ones."),
    PT_OPTION("prune", PT_PARAM_BOOL, NULL,
              .help = "With --update, also remove expected images that have no actual one."),
    PT_OPTION("recursive", PT_PARAM_BOOL, NULL,
              .help = "Changes nothing, as folders are always descended."),
    NULL,
};
