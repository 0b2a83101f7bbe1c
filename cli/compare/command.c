#include <float.h>
#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "command.h"
#include "compare.h"
#include "console.h"
#include "places.h"

typedef struct progress {
    const compare_run *run;
    atomic_size_t done;
} progress;

static bool read_region(const char *text, compare_box *box) {
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    int64_t numbers[4];
    if (g_strv_length(parts) != 4)
        return false;
    for (int i = 0; i < 4; i++)
        if (!pt_parse_int(parts[i], &numbers[i]) || numbers[i] < i / 2)
            return false;
    *box = (compare_box){numbers[0], numbers[1], (uint64_t)numbers[0] + numbers[2],
                         (uint64_t)numbers[1] + numbers[3]};
    return true;
}

static bool read_allowance(const char *text, compare_rules *rules) {
    rules->allowance_is_percent = g_str_has_suffix(text, "%");
    g_autofree char *number = g_strndup(text, strlen(text) - rules->allowance_is_percent);
    int64_t whole;
    return pt_parse_real(number, &rules->allowance) && rules->allowance >= 0 &&
           (rules->allowance_is_percent ? rules->allowance <= 100 : pt_parse_int(number, &whole));
}

static bool read_rules(const cli_call *call, compare_rules *rules, pt_error **error) {
    rules->tolerance = cli_number(call, "tolerance");
    rules->ignore_antialiasing = cli_flag(call, "ignore-antialiasing");
    if (!read_allowance(cli_value(call, "allow"), rules))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "--allow takes a number of pixels or a share such as 0.1%%, not '%s'",
                       cli_value(call, "allow"));
    const char *text;
    for (size_t i = 0; (text = cli_value_at(call, "ignore", i)); i++) {
        compare_box box;
        if (!read_region(text, &box))
            return pt_fail(error, PT_ERROR_ARGUMENT,
                           "--ignore takes X,Y,WIDTH,HEIGHT in pixels, such as 0,0,80,20, not '%s'",
                           text);
        g_array_append_val(rules->ignored, box);
    }
    return true;
}

static int files_on_standard_output(const cli_call *call) {
    return (g_strcmp0(cli_value(call, "diff"), "-") == 0) +
           (g_strcmp0(cli_value(call, "junit"), "-") == 0);
}

static bool read_operands(compare_run *run, pt_error **error) {
    const cli_call *call = run->call;
    if (call->operands->len != COMPARE_SIDES)
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "compare takes two images or two folders: EXPECTED, then ACTUAL");
    int pipes = 0;
    for (int side = 0; side < COMPARE_SIDES; side++) {
        run->roots[side] = call->operands->pdata[side];
        pipes += strcmp(run->roots[side], "-") == 0;
    }
    const char *actual = run->roots[COMPARE_ACTUAL];
    bool is_stream = pipes || (g_file_test(actual, G_FILE_TEST_EXISTS) &&
                               !g_file_test(actual, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
    const char *problem = NULL;
    if (pipes > 1)
        problem = "standard input (-) can be read only once";
    else if (cli_flag(call, "update") && (is_stream || cli_value(call, "page")))
        problem = "--update copies whole files, so it cannot take a pipe or --page";
    else if (cli_flag(call, "prune") && !cli_flag(call, "update"))
        problem = "--prune goes with --update";
    else if (files_on_standard_output(call) + cli_flag(call, "json") > 1)
        problem = "only one of --json, --junit and --diff can go to standard output";
    return !problem || pt_fail(error, PT_ERROR_ARGUMENT, "%s", problem);
}

static void judge_entry(void *user, size_t index, unsigned worker) {
    (void)worker;
    progress *state = user;
    compare_judge(state->run, index);
    cli_progress((double)++state->done);
}

static void judge_all(compare_run *run) {
    cli_progress_begin(run->trees ? run->entries->len : 0);
    pt_parallel_for(run->call->context, run->entries->len, judge_entry, &(progress){.run = run});
    cli_progress_end();
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        run->counts[entry->status]++;
        if (entry->status == COMPARE_ERROR)
            cli_say(CLI_ERROR, "%s", entry->reason);
    }
}

static bool write_verdicts(const compare_run *run, pt_error **error) {
    const char *junit = cli_value(run->call, "junit"), *report = cli_value(run->call, "report");
    g_autoptr(GString) text = g_string_new(NULL), xml = g_string_new(NULL);
    (cli_flag(run->call, "json") ? compare_append_json : compare_append_text)(text, run);
    if (junit)
        compare_append_junit(xml, run);
    return (files_on_standard_output(run->call) || cli_print(text, error) == CLI_DONE) &&
           (!junit ||
            (cli_make_parents(junit, error) && cli_write(junit, xml->str, xml->len, error))) &&
           (!report || compare_report_write(run, report, error));
}

static int update(const compare_run *run, pt_error **error) {
    bool prune = cli_flag(run->call, "prune");
    size_t missing = run->counts[COMPARE_MISSING];
    size_t copied = run->counts[COMPARE_CHANGED] + run->counts[COMPARE_NEW];
    if (run->counts[COMPARE_ERROR])
        pt_fail(error, PT_ERROR_DATA, "nothing was updated; mend or remove the files named above");
    else if (prune && missing == run->entries->len)
        pt_fail(error, PT_ERROR_ARGUMENT, "%s has no images, so --prune would remove them all",
                run->roots[COMPARE_ACTUAL]);
    if (*error || !compare_update(run, prune, error))
        return CLI_FAILED;
    if (copied)
        cli_say(CLI_NOTE, "%s: accepted %zu image%s", run->roots[COMPARE_EXPECTED], copied,
                copied == 1 ? "" : "s");
    if (missing)
        cli_say(CLI_NOTE, "%s: %s %zu without an actual image%s", run->roots[COMPARE_EXPECTED],
                prune ? "removed" : "kept", missing, prune ? "" : "; --prune removes them");
    return missing && !prune ? CLI_DIFFERENT : CLI_DONE;
}

static int compare_all(compare_run *run, pt_error **error) {
    const char *report = cli_value(run->call, "report");
    if (!read_rules(run->call, &run->rules, error) || !read_operands(run, error) ||
        !compare_list_entries(run, error) || (report && !compare_report_begin(report, error)))
        return CLI_FAILED;
    judge_all(run);
    if (!write_verdicts(run, error))
        return CLI_FAILED;
    if (cli_flag(run->call, "update"))
        return update(run, error);
    if (run->counts[COMPARE_ERROR])
        return CLI_FAILED;
    return run->counts[COMPARE_EQUAL] == run->entries->len ? CLI_DONE : CLI_DIFFERENT;
}

static int run_compare(const cli_call *call, pt_error **error) {
    g_autoptr(GArray) ignored = g_array_new(false, false, sizeof(compare_box));
    compare_run run = {.call = call, .rules.ignored = ignored};
    int status = compare_all(&run, error);
    compare_free_entries(&run);
    return status;
}

static const pt_param *const options[] = {
    CLI_PARAM("tolerance", PT_PARAM_REAL, "N",
              .help = "A pixel differs if a channel is further off than this, in the units of the "
                      "deeper image.",
              .default_value = "0", .maximum = DBL_MAX),
    CLI_PARAM("allow", PT_PARAM_TEXT, "N|P%",
              .help = "How many pixels of a page may differ, or what share.", .default_value = "0"),
    CLI_PARAM("ignore", PT_PARAM_TEXT, "X,Y,W,H",
              .help = "Leave this rectangle out; may be repeated."),
    CLI_PARAM("ignore-antialiasing", PT_PARAM_BOOL, NULL,
              .help = "Do not count pixels that only smooth an edge differently."),
    CLI_PARAM("diff", PT_PARAM_TEXT, "FILE",
              .help = "Draw the differing pixels in red; for two folders, into this folder."),
    &cli_json_option,
    CLI_PARAM("junit", PT_PARAM_TEXT, "FILE", .help = "Write the results as JUnit XML."),
    CLI_PARAM("report", PT_PARAM_TEXT, "DIR",
              .help = "Write index.html and its pictures into this folder."),
    CLI_PARAM("update", PT_PARAM_BOOL, NULL,
              .help = "Copy changed and new images over the expected ones."),
    CLI_PARAM("prune", PT_PARAM_BOOL, NULL,
              .help = "With --update, also remove expected images that have no actual one."),
    CLI_PARAM("recursive", PT_PARAM_BOOL, NULL,
              .help = "Changes nothing, as folders are always descended."),
    NULL,
};

static const cli_command compare = {
    .about = {.name = "compare",
              .summary = "Compare two images, or two trees of images",
              .help =
                  "Compares pixels exactly, at their own depth and with alpha, however the files "
                  "encode them. Folders are always descended. The exit status is 0 if all are "
                  "equal, 1 if any is changed, new or missing, and 2 on an error.",
              .params = options},
    .operands = "EXPECTED ACTUAL",
    .groups = CLI_GROUP_PAGE,
    .run = run_compare,
};

CLI_COMMAND(compare)
