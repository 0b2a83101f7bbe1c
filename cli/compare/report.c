/* The HTML report: report/page.html with the results inside, and pictures named by number. */
#include <glib/gstdio.h>
#include <inttypes.h>
#include <string.h>

#include "compare.h"
#include "console.h"
#include "escape.h"
#include "places.h"

extern const unsigned char compare_report_page[];

#define RESULTS_MARK "@RESULTS@"
#define PICTURE_PATTERN "^[0-9]+-(expected|actual|difference|overview|thumbnail)\\.png$"

char *compare_report_picture(const char *folder, size_t index, const char *kind) {
    return g_strdup_printf("%s/" COMPARE_PICTURES "/%zu-%s.png", folder, index, kind);
}

bool compare_report_begin(const char *folder, pt_error **error) {
    g_autofree char *pictures = g_build_filename(folder, COMPARE_PICTURES, NULL);
    g_autofree char *inside = g_build_filename(pictures, "picture", NULL);
    if (!cli_make_parents(inside, error))
        return false;
    g_autoptr(GDir) earlier = g_dir_open(pictures, 0, NULL);
    g_autoptr(GRegex) ours = g_regex_new(PICTURE_PATTERN, G_REGEX_RAW, 0, NULL);
    for (const char *name; earlier && (name = g_dir_read_name(earlier));) {
        g_autofree char *path = g_build_filename(pictures, name, NULL);
        if (g_regex_match(ours, name, 0, NULL))
            g_unlink(path);
    }
    return true;
}

static void append_results(GString *out, const compare_run *run) {
    static const char *const truth[] = {"false", "true"};
    cli_append_json(g_string_append(out, "{\"expected\": "), run->roots[COMPARE_EXPECTED]);
    cli_append_json(g_string_append(out, ", \"actual\": "), run->roots[COMPARE_ACTUAL]);
    g_string_append(out, ", \"pictures\": \"" COMPARE_PICTURES "\", \"files\": [");
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        compare_append_members(g_string_append(out, i ? ",\n{" : "\n{"), entry);
        g_string_append_printf(
            out,
            ", \"views\": {\"expected\": %s, \"actual\": %s}, \"stretched\": %s, "
            "\"shrink\": %" PRIu64 "}",
            truth[entry->has_view[COMPARE_EXPECTED]], truth[entry->has_view[COMPARE_ACTUAL]],
            truth[entry->stretched], entry->overview_shrink);
    }
    g_string_append(out, "]}");
}

bool compare_report_write(const compare_run *run, const char *folder, pt_error **error) {
    const char *page = (const char *)compare_report_page, *mark = strstr(page, RESULTS_MARK);
    g_autoptr(GString) results = g_string_new(NULL), out = g_string_new_len(page, mark - page);
    append_results(results, run);
    /* These occur only inside strings, where they could otherwise end the script element. */
    for (const char *at = results->str; *at; at++) {
        if (strchr("<>&", *at))
            g_string_append_printf(out, "\\u%04x", *at);
        else
            g_string_append_c(out, *at);
    }
    g_string_append(out, mark + strlen(RESULTS_MARK));
    g_autofree char *path = g_build_filename(folder, "index.html", NULL);
    return cli_write(path, out->str, out->len, error);
}
