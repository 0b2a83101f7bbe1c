/* The list of the files that a comparison touches. */
#include "jobs/compare/report.h"
#include "jobs/file_list.h"

static void list_report(pt_file_list *files, const char *folder) {
    g_autofree char *page = g_build_filename(folder, "index.html", NULL);
    g_autoptr(GPtrArray) pictures = compare_report_old_pictures(folder);
    pt_file_list_add(files, PT_REPLACES, page, NULL, false);
    for (size_t i = 0; i < pictures->len; i++)
        pt_file_list_add(files, PT_DELETES, pictures->pdata[i], NULL, false);
}

bool compare_guard_outputs(const pt_comparison *run, pt_error **error) {
    const char *junit = pt_setting(run->settings, "junit"),
               *report = pt_setting(run->settings, "report");
    const char *markdown = pt_setting(run->settings, "markdown");
    if (!junit && !markdown && !report && !pt_setting(run->settings, "diff"))
        return true;
    g_autoptr(pt_file_list) files = pt_file_list_new();
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        g_autofree char *diff = compare_diff_path(run, entry);
        pt_file_list_add(files, PT_READS, entry->paths[COMPARE_EXPECTED], NULL, false);
        pt_file_list_add(files, PT_READS, entry->paths[COMPARE_ACTUAL], NULL, false);
        pt_file_list_add(files, PT_READS, entry->mask, NULL, false);
        pt_file_list_add(files, PT_REPLACES, diff, entry->name, false);
    }
    pt_file_list_add(files, PT_READS, pt_setting(run->settings, "rules"), NULL, false);
    pt_file_list_add(files, PT_REPLACES, junit, NULL, false);
    pt_file_list_add(files, PT_REPLACES, markdown, NULL, false);
    if (report)
        list_report(files, report);
    return pt_file_list_check(files, error);
}

bool compare_guard_update(const pt_comparison *run, pt_error **error) {
    g_autoptr(pt_file_list) files = pt_file_list_new();
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        pt_file_use use = compare_is_copied(entry)        ? PT_REPLACES
                          : compare_is_pruned(run, entry) ? PT_DELETES
                                                          : PT_READS;
        pt_file_list_add(files, use, entry->paths[COMPARE_EXPECTED], entry->name, false);
        pt_file_list_add(files, PT_READS, entry->mask, NULL, false);
        if (entry->exists[COMPARE_ACTUAL])
            pt_file_list_add(files, PT_READS, entry->paths[COMPARE_ACTUAL], NULL, false);
    }
    return pt_file_list_check(files, error);
}
