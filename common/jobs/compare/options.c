#include "jobs/compare/options.h"

#include <float.h>

#include "base/value.h"

/* Those that a line of a rules file may have too. */
#define RULE_OPTIONS                                                                               \
    PT_OPTION("perceptual", PT_PARAM_BOOL, NULL,                                                   \
              .help = "Forgive what renderers vary, such as anti-aliasing, slight hinting, "       \
                      "shifts below a pixel and JPEG noise."),                                     \
        PT_OPTION("sensitivity", PT_PARAM_REAL, "S",                                               \
                  .help = "Divides the limits of --perceptual: above 1 it reports more.",          \
                  .default_value = "1", .minimum = 0.01, .maximum = 100),                          \
        PT_OPTION("tolerance", PT_PARAM_REAL, "N",                                                 \
                  .help = "A pixel differs if a channel is further off than this, in the units "   \
                          "of the deeper image.",                                                  \
                  .default_value = "0", .maximum = DBL_MAX),                                       \
        PT_OPTION("allow", PT_PARAM_TEXT, "N|P%",                                                  \
                  .help = "How many pixels of a page may differ, or what share.",                  \
                  .default_value = "0"),                                                           \
        PT_OPTION("ignore", PT_PARAM_TEXT, "X,Y,W,H",                                              \
                  .help = "Leave this rectangle out; may be repeated."),                           \
        PT_OPTION("ignore-mask", PT_PARAM_TEXT, "FILE",                                            \
                  .help = "Leave out where this image is neither black nor transparent; a folder " \
                          "has one for each name."),                                               \
        PT_OPTION("ignore-antialiasing", PT_PARAM_BOOL, NULL,                                      \
                  .help = "Do not count pixels that only smooth an edge differently."),            \
        PT_OPTION("ignore-profile", PT_PARAM_BOOL, NULL,                                           \
                  .help =                                                                          \
                      "Compare the samples alone, whatever colours their profiles make of them.")

const pt_param *const compare_rule_options[] = {RULE_OPTIONS, NULL};

const pt_param *const compare_options[] = {
    RULE_OPTIONS,
    PT_OPTION(
        "rules", PT_PARAM_TEXT, "FILE",
        .help = "Each line has a glob, and any of the options above for the names that match it."),
    PT_OPTION("only", PT_PARAM_TEXT, "GLOB",
              .help = "Compare, update and prune only the names that match; may be repeated."),
    PT_OPTION("diff", PT_PARAM_TEXT, "FILE",
              .help = "Draw the differing pixels in red; for two folders, into this folder."),
    PT_OPTION("junit", PT_PARAM_TEXT, "FILE", .help = "Write the results as JUnit XML."),
    PT_OPTION("markdown", PT_PARAM_TEXT, "FILE",
              .help = "Write a summary for a pull request or a CI job."),
    PT_OPTION("report", PT_PARAM_TEXT, "DIR",
              .help = "Write index.html and its pictures into this folder."),
    PT_OPTION("accept-with", PT_PARAM_TEXT, "COMMAND",
              .help = "The report offers this command, followed by the accepted names, in place of "
                      "its own."),
    PT_OPTION("update", PT_PARAM_BOOL, NULL,
              .help = "Copy changed and new images over the expected ones."),
    PT_OPTION("prune", PT_PARAM_BOOL, NULL,
              .help = "With --update, also remove expected images that have no actual one."),
    PT_OPTION("recursive", PT_PARAM_BOOL, NULL,
              .help = "Changes nothing, as folders are always descended."),
    NULL,
};
