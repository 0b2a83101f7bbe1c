#include <string.h>

#include "command.h"
#include "console.h"

static bool goes_to_standard_output(const cli_call *call, const char *key) {
    return g_strcmp0(pt_setting(cli_strings(call->for_library), key), "-") == 0;
}

static bool print_verdicts(const cli_call *call, const pt_comparison *comparison,
                           pt_error **error) {
    char *verdicts =
        pt_comparison_describe(comparison, cli_flag(call, "json") ? "json" : "text", error);
    g_autoptr(GString) text = g_string_new(verdicts);
    bool printed = verdicts && cli_print(text, error) == CLI_DONE;
    pt_free(verdicts);
    return printed;
}

static int run(const cli_call *call, pt_error **error) {
    const char *const *sides = cli_strings(call->operands);
    int printed_files = goes_to_standard_output(call, "diff") +
                        goes_to_standard_output(call, "junit") +
                        goes_to_standard_output(call, "markdown");
    if (g_strv_length((char **)sides) != 2)
        pt_fail(error, PT_ERROR_ARGUMENT,
                "compare takes two images or two folders: EXPECTED, then ACTUAL");
    else if (printed_files + cli_flag(call, "json") > 1)
        pt_fail(error, PT_ERROR_ARGUMENT,
                "only one of --json, --junit, --markdown and --diff can go to standard output");
    if (*error)
        return CLI_FAILED;
    pt_job_observer observer = cli_job_observer();
    pt_comparison *comparison;
    bool done = pt_compare(call->context, sides[0], sides[1], cli_strings(call->for_library),
                           &observer, &comparison, error);
    if (!comparison)
        return CLI_FAILED;
    done &= printed_files || print_verdicts(call, comparison, error);
    int status = !done || pt_comparison_count(comparison, PT_VERDICT_ERROR) ? CLI_FAILED
                 : pt_comparison_passed(comparison)                         ? CLI_DONE
                                                                            : CLI_DIFFERENT;
    pt_comparison_free(&comparison);
    return status;
}

static cli_command compare = {
    .about =
        {.name = "compare",
         .summary = "Compare two images, or two trees of images",
         .help =
             "Compares pixels exactly, at their own depth and with alpha, however the files "
             "encode them; --perceptual forgives what renderers vary. Images of different heights "
             "are aligned by rows. Folders are always descended. The exit status is 0 if all are "
             "equal, 1 if any is changed, new or missing, and 2 on an error."},
    .operands = "EXPECTED ACTUAL",
    .groups = CLI_GROUP_READING,
    .run = run,
};

/* Its options are the library's, and one more. */
__attribute__((constructor)) static void register_compare(void) {
    static GPtrArray *options;
    options = g_ptr_array_new();
    for (const pt_param *const *option = pt_job_options(PT_JOB_COMPARE); *option; option++)
        g_ptr_array_add(options, (void *)*option);
    g_ptr_array_add(options, (void *)&cli_json_option);
    g_ptr_array_add(options, NULL);
    compare.about.params = (const pt_param *const *)options->pdata;
    cli_command_register(&compare);
}
