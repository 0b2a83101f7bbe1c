/* pt_compare: from its settings to its verdicts and files. */
#include "jobs/compare/compare.h"

#include <string.h>

#include "base/float_mode.h"
#include "jobs/compare/report.h"
#include "jobs/paths.h"

static bool check_request(const pt_comparison *run, pt_error **error) {
    const char *const *settings = run->settings;
    const char *expected = run->roots[COMPARE_EXPECTED], *actual = run->roots[COMPARE_ACTUAL];
    bool updates = pt_setting_flag(settings, "update");
    bool is_stream = pt_path_is_standard(expected) || pt_path_is_standard(actual) ||
                     (g_file_test(actual, G_FILE_TEST_EXISTS) &&
                      !g_file_test(actual, G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR));
    if (pt_path_is_standard(expected) + pt_path_is_standard(actual) +
            (g_strcmp0(pt_setting(settings, "rules"), "-") == 0) >
        1)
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

/* Each form's option has the form's name. */
static bool write_form(const pt_comparison *run, const char *form, pt_error **error) {
    const char *path = pt_setting(run->settings, form);
    if (!path)
        return true;
    char *text = pt_comparison_describe(run, form, error);
    bool written = text && pt_path_make_parents(path, error) &&
                   pt_write_whole_file(path, text, strlen(text), error);
    pt_free(text);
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
    const char *report = pt_setting(settings, "report");
    pt_comparison *run = g_new(pt_comparison, 1);
    *run = (pt_comparison){context, settings, .roots = {expected, actual}};
    pt_reporter_init(&run->reporter, observer);
    if (!check_request(run, error) || !compare_rule_book_read(&run->book, settings, error) ||
        !compare_list_entries(run, error) || !compare_select_entries(run, error) ||
        !compare_guard_outputs(run, error) || (report && !compare_report_begin(report, error)) ||
        !judge_all(run, error)) {
        pt_comparison_free(&run);
        return false;
    }
    *result = run;
    return write_form(run, "junit", error) && write_form(run, "markdown", error) &&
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
    g_clear_pointer(&run->entries, g_array_unref);
    compare_rule_book_clear(&run->book);
    pt_reporter_destroy(&run->reporter);
    g_clear_pointer(handle, g_free);
}
