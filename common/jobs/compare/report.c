#include "jobs/compare/report.h"

#include <glib/gstdio.h>

#include "jobs/compare/pictures.h"
#include "jobs/paths.h"

extern const unsigned char compare_report_page[];

#define RESULTS_MARK "@RESULTS@"
#define PICTURE_PATTERN "^[0-9]+(-[0-9]+)?-(expected|actual|difference|overview|thumbnail)\\.png$"

/* The start of the names of a finding's pictures. */
static char *stem_of(size_t entry, size_t finding) {
    return finding ? g_strdup_printf(COMPARE_PICTURES "/%zu-%zu-", entry, finding)
                   : g_strdup_printf(COMPARE_PICTURES "/%zu-", entry);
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
    g_autofree char *inside = g_build_filename(folder, COMPARE_PICTURES, "any", NULL);
    g_autoptr(GPtrArray) earlier = compare_report_old_pictures(folder);
    for (size_t i = 0; i < earlier->len; i++)
        g_unlink(earlier->pdata[i]);
    return pt_path_make_parents(inside, error);
}

/* Deep data that is dim, or beyond black and white, is stretched: alike on both sides. */
static bool choose_range(compare_pair *pair, compare_finding *finding, compare_range *range,
                         pt_error **error) {
    compare_range found;
    *range = COMPARE_FULL_RANGE;
    if (finding->formats[0].type == PT_U8 && finding->formats[1].type == PT_U8)
        return true;
    if (!compare_measure_range(pair->context, pair->pages, &found, error))
        return false;
    finding->stretched =
        found.high > found.low && (found.low < 0 || found.high > 1 || found.high < COMPARE_DIM);
    if (finding->stretched)
        *range = found;
    return true;
}

/* Aligned pages are drawn with gaps, so that their rows lie side by side. */
static compare_scan scan_for_view(compare_pair *pair, int side) {
    const compare_scan *scan = &pair->scan;
    if (pair->matches && scan->hunks)
        return (compare_scan){
            scan->context, {scan->pages[0], scan->pages[1]}, scan->form, .hunks = scan->hunks};
    return compare_scan_alone(pair->context, &pair->pages[side], NULL, NULL);
}

static bool draw_difference(compare_pair *pair, compare_finding *finding, compare_range range,
                            const char *stem, pt_error **error) {
    g_autofree char *whole = g_strconcat(stem, "difference.png", NULL);
    g_autofree char *overview = g_strconcat(stem, "overview.png", NULL);
    g_autofree char *thumbnail = g_strconcat(stem, "thumbnail.png", NULL);
    compare_miniature miniature;
    bool ok = compare_miniature_begin(&miniature, &pair->scan.form.format, error) &&
              compare_write_difference(
                  pair->scan, (compare_drawing){whole, range, .miniature = &miniature}, error) &&
              compare_write_overview(pair->context, &miniature, overview, error) &&
              compare_write_thumbnail(pair->context, &miniature, thumbnail, error);
    finding->overview_shrink = miniature.shrink;
    pt_free(miniature.cells);
    return ok;
}

bool compare_report_draw(compare_pair *pair, compare_finding *finding, const char *folder,
                         size_t entry, size_t number, pt_error **error) {
    static const char *const names[] = {"expected.png", "actual.png"};
    g_autofree char *relative = stem_of(entry, number),
                    *stem = g_build_filename(folder, relative, NULL);
    compare_range range;
    if (!choose_range(pair, finding, &range, error))
        return false;
    for (int side = 0; side < COMPARE_SIDES; side++) {
        g_autofree char *path = g_strconcat(stem, names[side], NULL);
        finding->has_view[side] = pair->pages[side].input != NULL;
        if (finding->has_view[side] &&
            !compare_write_view(scan_for_view(pair, side), side, range, path, error))
            return false;
    }
    return !pair->matches || draw_difference(pair, finding, range, stem, error);
}

static int in_order_of_tops(const void *a, const void *b) {
    const compare_box *one = a, *other = b;
    return (one->top > other->top) - (one->top < other->top);
}

/* The places that a reviewer visits, in the rows of the pictures. */
static json_t *changes_of(const compare_finding *finding) {
    g_autoptr(GArray) boxes = finding->regions ? g_array_copy(finding->regions)
                                               : g_array_new(false, false, sizeof(compare_box));
    for (size_t i = 0; finding->hunks && i < finding->hunks->len; i++) {
        const compare_hunk *hunk = &g_array_index(finding->hunks, compare_hunk, i);
        if (hunk->has[COMPARE_EXPECTED] != hunk->has[COMPARE_ACTUAL])
            g_array_append_vals(
                boxes,
                &(compare_box){0, hunk->top, finding->formats[0].width, hunk->top + hunk->rows}, 1);
    }
    g_array_sort(boxes, in_order_of_tops);
    json_t *list = json_array();
    for (size_t i = 0; i < boxes->len; i++)
        json_array_append_new(list, compare_box_json(g_array_index(boxes, compare_box, i)));
    return list;
}

static json_t *pages_of(const compare_entry *entry, size_t index) {
    json_t *pages = json_array();
    for (size_t i = 0;
         entry->status != PT_VERDICT_EQUAL && entry->findings && i < entry->findings->len; i++) {
        const compare_finding *finding = &g_array_index(entry->findings, compare_finding, i);
        g_autofree char *stem = stem_of(index, i);
        json_t *page = compare_finding_json(entry, finding);
        json_object_update_new(page, json_pack("{ss s{sb sb} sb sI so}", "pictures", stem, "views",
                                               "expected", finding->has_view[COMPARE_EXPECTED],
                                               "actual", finding->has_view[COMPARE_ACTUAL],
                                               "stretched", finding->stretched, "shrink",
                                               (json_int_t)finding->overview_shrink, "changes",
                                               changes_of(finding)));
        json_array_append_new(pages, page);
    }
    return pages;
}

/* A decision that the browser remembers holds only as long as this stays the same. */
static json_t *stamp_of(const compare_entry *entry) {
    GStatBuf status[COMPARE_SIDES] = {0};
    for (int side = 0; side < COMPARE_SIDES; side++)
        g_stat(entry->paths[side], &status[side]);
    return json_sprintf("%jd %jd %jd.%ld %.17g", (intmax_t)status[0].st_size,
                        (intmax_t)status[1].st_size, (intmax_t)status[1].st_mtim.tv_sec,
                        status[1].st_mtim.tv_nsec, entry->tally.squares);
}

static json_t *results_of(const pt_comparison *run) {
    json_t *files = json_array();
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        json_array_append_new(files,
                              json_pack("{so ss so so so so}", "name", pt_json_text(entry->name),
                                        "status", compare_status_name(entry->status), "reason",
                                        pt_json_text(entry->reason), "selector",
                                        compare_accept_selector(run, entry), "stamp",
                                        stamp_of(entry), "pages", pages_of(entry, i)));
    }
    return json_pack("{so so so so}", "expected", pt_json_text(run->roots[COMPARE_EXPECTED]),
                     "actual", pt_json_text(run->roots[COMPARE_ACTUAL]), "command",
                     compare_accept_command(run), "files", files);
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
