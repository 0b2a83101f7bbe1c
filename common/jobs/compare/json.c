/* What a comparison found, as JSON. */
#include "jobs/compare/compare.h"

static json_t *count_if(bool known, uint64_t count) {
    return known ? json_integer((json_int_t)count) : json_null();
}

static json_t *measure_if(bool known, double value) {
    return known ? pt_json_number(value) : json_null();
}

json_t *compare_box_json(compare_box box) {
    if (!box.right)
        return json_null();
    return json_pack("[IIII]", (json_int_t)box.left, (json_int_t)box.top,
                     (json_int_t)(box.right - box.left), (json_int_t)(box.bottom - box.top));
}

static json_t *side_json(const compare_entry *entry, const compare_finding *finding, int side) {
    const pt_format *format = &finding->formats[side];
    if (!entry->exists[side])
        return json_null();
    return json_pack("{so so so so so ss?}", "file", pt_json_text(entry->paths[side]), "pages",
                     count_if(entry->pages[side], entry->pages[side]), "width",
                     count_if(format->width, format->width), "height",
                     count_if(format->width, format->height), "channels",
                     count_if(format->width, format->channels), "type",
                     format->width ? pt_type_name(format->type) : NULL);
}

static void add_measures(json_t *about, const compare_entry *entry, const compare_tally *tally,
                         bool measured) {
    bool read = entry->status != PT_VERDICT_ERROR;
    json_object_set_new(about, "pixels", count_if(read, tally->pixels));
    json_object_set_new(about, "differing_pixels", count_if(read, tally->differing));
    json_object_set_new(about, "antialiased_pixels",
                        count_if(measured, entry->rules.perceptual ? 0 : tally->forgiven));
    json_object_set_new(about, "forgiven_pixels", count_if(read, tally->forgiven));
    json_object_set_new(about, "max_difference", measure_if(measured, tally->largest));
    json_object_set_new(about, "rmse", measure_if(measured, compare_rmse(tally)));
    json_object_set_new(about, "psnr",
                        measure_if(measured && tally->relative_squares != 0, compare_psnr(tally)));
    json_object_set_new(about, "bounds", read ? compare_box_json(tally->bounds) : json_null());
}

static json_t *rows_only_in(const compare_finding *finding, int side) {
    json_t *list = json_array();
    for (size_t i = 0; finding->hunks && i < finding->hunks->len; i++) {
        const compare_hunk *hunk = &g_array_index(finding->hunks, compare_hunk, i);
        if (!hunk->has[!side])
            json_array_append_new(
                list, json_pack("[II]", (json_int_t)hunk->tops[side], (json_int_t)hunk->rows));
    }
    return list;
}

static void add_places(json_t *about, const compare_entry *entry, const compare_finding *finding) {
    json_t *regions = json_array();
    for (size_t i = 0; finding->regions && i < finding->regions->len; i++)
        json_array_append_new(regions,
                              compare_box_json(compare_box_in_actual(
                                  finding, g_array_index(finding->regions, compare_box, i))));
    json_object_set_new(about, "regions", regions);
    json_object_set_new(about, "inserted_rows", rows_only_in(finding, COMPARE_ACTUAL));
    json_object_set_new(about, "removed_rows", rows_only_in(finding, COMPARE_EXPECTED));
    json_object_set_new(about, "page",
                        count_if(entry->status == PT_VERDICT_CHANGED, finding->page));
    json_object_set_new(about, "expected", side_json(entry, finding, COMPARE_EXPECTED));
    json_object_set_new(about, "actual", side_json(entry, finding, COMPARE_ACTUAL));
}

json_t *compare_finding_json(const compare_entry *entry, const compare_finding *finding) {
    json_t *about = json_pack("{so}", "reason", pt_json_text(finding->reason));
    add_measures(about, entry, &finding->tally, finding->measured);
    add_places(about, entry, finding);
    return about;
}

static json_t *entry_json(const compare_entry *entry) {
    json_t *about =
        json_pack("{so ss sb so}", "name", pt_json_text(entry->name), "status",
                  compare_status_name(entry->status), "equal", entry->status == PT_VERDICT_EQUAL,
                  "reason", pt_json_text(entry->reason));
    add_measures(about, entry, &entry->tally, entry->measured);
    add_places(about, entry, compare_first_finding(entry));
    json_t *pages = json_array();
    for (size_t i = 0;
         entry->status == PT_VERDICT_CHANGED && entry->findings && i < entry->findings->len; i++)
        json_array_append_new(
            pages,
            compare_finding_json(entry, &g_array_index(entry->findings, compare_finding, i)));
    json_object_set_new(about, "changed_pages", pages);
    return about;
}

json_t *compare_json(const pt_comparison *run) {
    if (!run->trees)
        return entry_json(compare_entry_at(run, 0));
    json_t *counts = json_object(), *files = json_array();
    for (pt_verdict status = 0; status <= PT_VERDICT_ERROR; status++)
        json_object_set_new(counts, compare_status_name(status),
                            json_integer((json_int_t)run->counts[status]));
    for (size_t i = 0; i < run->entries->len; i++)
        json_array_append_new(files, entry_json(compare_entry_at(run, i)));
    return json_pack("{sb so so}", "equal", run->counts[PT_VERDICT_EQUAL] == run->entries->len,
                     "counts", counts, "files", files);
}
