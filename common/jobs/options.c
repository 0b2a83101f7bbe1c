/* The settings that jobs take. */
#include <pixtally/jobs.h>

#include <float.h>

#include "base/value.h"

static const pt_param *const output_options[] = {
    PT_OPTION("output", PT_PARAM_TEXT, "PATH",
              .help = "Where the result goes: a file, - for standard output, a folder, or a "
                      "template with {dir}, {stem} and {ext}."),
    NULL,
};

static const pt_param *const input_options[] = {
    PT_OPTION("recursive", PT_PARAM_BOOL, NULL, .help = "Descend into the folders of a folder."),
    PT_OPTION("files-from", PT_PARAM_TEXT, "FILE",
              .help = "Read more input names from this file, one a line; - is standard input."),
    PT_OPTION("null", PT_PARAM_BOOL, NULL,
              .help = "The names of --files-from end with a zero byte, as from find -print0."),
    PT_OPTION(
        "base", PT_PARAM_TEXT, "DIR",
        .help =
            "Mirror the names of --files-from below this folder, rather than as they are listed."),
    PT_OPTION("shard", PT_PARAM_TEXT, "I/N",
              .help = "Take only part I of N of the inputs, counting from 0."),
    NULL,
};

static const pt_param *const batch_options[] = {
    PT_OPTION("skip-existing", PT_PARAM_BOOL, NULL,
              .help = "Pass over each input whose output exists, to resume a batch."),
    PT_OPTION("log", PT_PARAM_TEXT, "FILE", .help = "Write one line of JSON about each input."),
    NULL,
};

static const pt_param *const compare_options[] = {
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

const pt_param *const *pt_job_options(pt_job_group group) {
    static const pt_param *const none[] = {NULL};
    switch (group) {
    case PT_JOB_OUTPUT:
        return output_options;
    case PT_JOB_INPUTS:
        return input_options;
    case PT_JOB_BATCH:
        return batch_options;
    case PT_JOB_COMPARE:
        return compare_options;
    }
    return none;
}
