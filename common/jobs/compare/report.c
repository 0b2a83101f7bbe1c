/* The HTML report: report/page.html with the results inside, and pictures named by number. */
#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "jobs/compare/compare.h"
#include "jobs/paths.h"

extern const unsigned char compare_report_page[];

#define RESULTS_MARK "@RESULTS@"
#define PICTURE_PATTERN "^[0-9]+-(expected|actual|difference|overview|thumbnail)\\.png$"

char *compare_report_picture(const char *folder, size_t index, const char *kind) {
    return g_strdup_printf("%s/" COMPARE_PICTURES "/%zu-%s.png", folder, index, kind);
}

GPtrArray *compare_report_old_pictures(const char *folder) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *pictures = g_build_filename(folder, COMPARE_PICTURES, NULL);
    g_autoptr(GDir) earlier = g_dir_open(pictures, 0, NULL);
    g_autoptr(GRegex) ours = g_regex_new(PICTURE_PATTERN, G_REGEX_RAW, 0, NULL);
    for (const char *name; earlier && (name = g_dir_read_name(earlier));)
        if (g_regex_match(ours, name, 0, NULL))
            g_ptr_array_add(paths, g_build_filename(pictures, name, NULL));
    return paths;
}

bool compare_report_begin(const char *folder, pt_error **error) {
    g_autofree char *inside = compare_report_picture(folder, 0, "any");
    g_autoptr(GPtrArray) earlier = compare_report_old_pictures(folder);
    for (size_t i = 0; i < earlier->len; i++)
        g_unlink(earlier->pdata[i]);
    return pt_path_make_parents(inside, error);
}

static json_t *results_of(const pt_comparison *run) {
    json_t *files = json_array();
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        json_t *file = compare_entry_json(entry);
        json_object_set_new(file, "views",
                            json_pack("{sb sb}", "expected", entry->has_view[COMPARE_EXPECTED],
                                      "actual", entry->has_view[COMPARE_ACTUAL]));
        json_object_set_new(file, "stretched", json_boolean(entry->stretched));
        json_object_set_new(file, "shrink", json_integer((json_int_t)entry->overview_shrink));
        json_array_append_new(files, file);
    }
    return json_pack("{so so ss so}", "expected", pt_json_text(run->roots[COMPARE_EXPECTED]),
                     "actual", pt_json_text(run->roots[COMPARE_ACTUAL]), "pictures",
                     COMPARE_PICTURES, "files", files);
}

bool compare_report_write(const pt_comparison *run, const char *folder, pt_error **error) {
    const char *page = (const char *)compare_report_page, *mark = strstr(page, RESULTS_MARK);
    g_autoptr(GString) results = g_string_new(NULL), out = g_string_new_len(page, mark - page);
    pt_append_json(results, results_of(run));
    /* These occur only inside strings, where they could otherwise end the script element. */
    for (const char *at = results->str; *at; at++) {
        if (strchr("<>&", *at))
            g_string_append_printf(out, "\\u%04x", *at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append(out, mark + strlen(RESULTS_MARK));
    g_autofree char *path = g_build_filename(folder, "index.html", NULL);
    return pt_write_whole_file(path, out->str, out->len, error);
}
