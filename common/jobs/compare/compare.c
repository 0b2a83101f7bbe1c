/* pt_compare: from its settings to its verdicts and files. */
#include "jobs/compare/compare.h"

#include <string.h>

#include "base/float_mode.h"
#include "base/text.h"
#include "jobs/paths.h"

static bool read_allowance(const char *text, compare_rules *rules) {
    rules->allowance_is_percent = g_str_has_suffix(text, "%");
    g_autofree char *number = g_strndup(text, strlen(text) - rules->allowance_is_percent);
    int64_t whole;
    return pt_parse_real(number, &rules->allowance) && rules->allowance >= 0 &&
           (rules->allowance_is_percent ? rules->allowance <= 100 : pt_parse_int(number, &whole));
}

static bool read_rules(const char *const *settings, compare_rules *rules, pt_error **error) {
    rules->tolerance = pt_setting_number(settings, "tolerance");
    rules->ignore_antialiasing = pt_setting_flag(settings, "ignore-antialiasing");
    if (pt_setting(settings, "allow") && !read_allowance(pt_setting(settings, "allow"), rules))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{allow}} takes a number of pixels or a share such as 0.1%%, not '%s'",
                       pt_setting(settings, "allow"));
    const char *text;
    for (size_t i = 0; (text = pt_setting_at(settings, "ignore", i)); i++) {
        uint64_t region[4];
        if (!pt_parse_region(text, region))
            return pt_fail(
                error, PT_ERROR_ARGUMENT,
                "{{ignore}} takes X,Y,WIDTH,HEIGHT in pixels, such as 0,0,80,20, not '%s'", text);
        compare_box box = {region[0], region[1], region[0] + region[2], region[1] + region[3]};
        g_array_append_val(rules->ignored, box);
    }
    return true;
}

static bool check_request(const pt_comparison *run, pt_error **error) {
    const char *const *settings = run->settings;
    const char *expected = run->roots[COMPARE_EXPECTED], *actual = run->roots[COMPARE_ACTUAL];
    bool updates = pt_setting_flag(settings, "update");
    bool is_stream = pt_path_is_standard(expected) || pt_path_is_standard(actual) ||
                     (g_file_test(actual, G_FILE_TEST_EXISTS) &&
                      !g_file_test(actual, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
    if (pt_path_is_standard(expected) && pt_path_is_standard(actual))
        return pt_fail(error, PT_ERROR_ARGUMENT, "standard input (-) can be read only once");
    if (updates && (is_stream || pt_setting(settings, "page")))
        return pt_fail(error, PT_ERROR_ARGUMENT,
                       "{{update}} copies whole files, so it cannot take a pipe or {{page}}");
    return updates || !pt_setting_flag(settings, "prune") ||
           pt_fail(error, PT_ERROR_ARGUMENT, "{{prune}} goes with {{update}}");
}

static void judge_entry(void *user, size_t index, unsigned worker) {
    (void)worker;
    pt_comparison *run = user;
    if (run->reporter.cancelled)
        return;
    compare_judge(run, index);
    pt_progress_file_ended(&run->reporter, false);
}

static bool judge_all(pt_comparison *run, pt_error **error) {
    pt_progress_begin(&run->reporter, run->entries->len);
    pt_parallel_for(run->context, run->entries->len, judge_entry, run);
    if (run->reporter.cancelled)
        return pt_fail(error, PT_ERROR_CANCELLED, "cancelled");
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        run->counts[entry->status]++;
        if (entry->status == PT_VERDICT_ERROR)
            pt_report(&run->reporter, PT_REPORT_FAILURE, "%s", entry->reason);
    }
    run->passed = run->counts[PT_VERDICT_EQUAL] == run->entries->len;
    return true;
}

static bool write_junit(const pt_comparison *run, const char *path, pt_error **error) {
    char *xml = pt_comparison_describe(run, "junit", error);
    bool written = xml && pt_path_make_parents(path, error) &&
                   pt_write_whole_file(path, xml, strlen(xml), error);
    pt_free(xml);
    return written;
}

bool pt_compare(pt_context *context, const char *expected, const char *actual,
                const char *const *settings, const pt_job_observer *observer,
                pt_comparison **result, pt_error **error) {
    PT_DEFAULT_FLOAT_MODE;
    const pt_param *const *lists[] = {pt_job_options(PT_JOB_COMPARE),
                                      pt_chain_options(PT_CHAIN_READING), NULL};
    *result = NULL;
    if (!pt_settings_check(settings, lists, error))
        return false;
    const char *junit = pt_setting(settings, "junit"), *report = pt_setting(settings, "report");
    pt_comparison *run = g_new(pt_comparison, 1);
    *run = (pt_comparison){context, settings,
                           .rules.ignored = g_array_new(false, false, sizeof(compare_box)),
                           .roots = {expected, actual}};
    pt_reporter_init(&run->reporter, observer);
    if (!read_rules(settings, &run->rules, error) || !check_request(run, error) ||
        !compare_list_entries(run, error) || !compare_guard_outputs(run, error) ||
        (report && !compare_report_begin(report, error)) || !judge_all(run, error)) {
        pt_comparison_free(&run);
        return false;
    }
    *result = run;
    return (!junit || write_junit(run, junit, error)) &&
           (!report || compare_report_write(run, report, error)) &&
           (!pt_setting_flag(settings, "update") || compare_update(run, error));
}

bool pt_comparison_passed(const pt_comparison *comparison) {
    return comparison->passed;
}

size_t pt_comparison_count(const pt_comparison *comparison, pt_verdict verdict) {
    return (unsigned)verdict < COMPARE_VERDICTS ? comparison->counts[verdict] : 0;
}

void pt_comparison_free(pt_comparison **handle) {
    pt_comparison *run = *handle;
    if (!run)
        return;
    compare_free_entries(run);
    g_array_unref(run->rules.ignored);
    pt_reporter_destroy(&run->reporter);
    g_clear_pointer(handle, g_free);
}
