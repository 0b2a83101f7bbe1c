/* The settings that jobs take. */
#include <pixtally/jobs.h>

#include "base/value.h"
#include "jobs/compare/options.h"

static const pt_param *const output_options[] = {
    PT_OPTION("output", PT_PARAM_TEXT, "PATH",
              .help = "Where the result goes: a file, - for standard output, a folder, or a "
                      "template with {dir}, {stem}, {ext} and {page}."),
    PT_OPTION("join", PT_PARAM_BOOL, NULL, .help = "Make all inputs the pages of one output."),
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
              .help = "Skip each input whose output exists, to resume a batch."),
    PT_OPTION("log", PT_PARAM_TEXT, "FILE", .help = "Write one line of JSON about each input."),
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
