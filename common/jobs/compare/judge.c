/* Compares the two files of one entry, and has the pages that differ drawn. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "jobs/compare/pictures.h"
#include "jobs/compare/report.h"
#include "jobs/inputs.h"
#include "jobs/paths.h"
#include "jobs/walk.h"

enum { BLOCK_BYTES = 1 << 14, MOST_DRAWN_PAGES = 100 };

typedef struct trial {
    pt_comparison *run;
    size_t index;
    compare_entry *entry;
    compare_pair pair;
    char *diff;         /* where the picture of the difference goes, or NULL */
    bool draws_at_once; /* a lone page is drawn whatever comes out, so that needs no second scan */
    pt_error *error;
} trial;

static bool have_same_bytes(char *const *paths) {
    struct stat status[COMPARE_SIDES];
    for (int side = 0; side < COMPARE_SIDES; side++)
        if (strcmp(paths[side], "-") == 0 || stat(paths[side], &status[side]) != 0 ||
            !S_ISREG(status[side].st_mode) || status[side].st_size != status[0].st_size)
            return false;
    FILE *a = fopen(paths[0], "rb"), *b = fopen(paths[1], "rb");
    char blocks[COMPARE_SIDES][BLOCK_BYTES];
    bool same = a && b;
    for (size_t got = BLOCK_BYTES; same && got == BLOCK_BYTES;) {
        got = fread(blocks[0], 1, BLOCK_BYTES, a);
        same = fread(blocks[1], 1, BLOCK_BYTES, b) == got && !ferror(a) && !ferror(b) &&
               memcmp(blocks[0], blocks[1], got) == 0;
    }
    if (a)
        fclose(a);
    if (b)
        fclose(b);
    return same;
}

static bool open_readers(trial *work) {
    const char *const *settings = work->run->settings;
    compare_entry *entry = work->entry;
    bool draws = work->diff || pt_setting(settings, "report");
    for (int side = 0; side < COMPARE_SIDES; side++) {
        if (!entry->exists[side])
            continue;
        pt_reader *reader =
            pt_open_image(work->run->context, entry->paths[side], settings, &work->error);
        work->pair.readers[side] = reader;
        if (!reader || !pt_reader_set(reader, "upright", "true", &work->error) ||
            (draws && !pt_reader_set(reader, "reread", "true", &work->error)))
            return false;
        entry->pages[side] = pt_reader_input(reader)->frames;
    }
    work->pair.twins = entry->exists[0] && entry->exists[1] && have_same_bytes(entry->paths);
    work->draws_at_once =
        work->diff && !work->run->trees && entry->pages[0] == 1 && entry->pages[1] == 1;
    if (entry->mask)
        work->pair.mask_reader = pt_open_side_image(work->run->context, "ignore-mask", entry->mask,
                                                    pt_setting(settings, "page"), &work->error);
    return !entry->mask || work->pair.mask_reader;
}

/* Pages without a counterpart differ everywhere, but must still be readable. */
static bool tally_unmatched(trial *work, compare_finding *finding) {
    compare_tally *tally = &finding->tally;
    for (int side = 0; side < COMPARE_SIDES; side++) {
        compare_scan scan =
            compare_scan_alone(work->run->context, &work->pair.pages[side], NULL, NULL);
        if (work->pair.pages[side].input && !compare_scan_run(&scan, NULL, NULL, &work->error))
            return false;
        const pt_format *format = &finding->formats[side];
        tally->differing = tally->pixels = pt_max(tally->pixels, format->width * format->height);
        tally->bounds =
            compare_box_around(tally->bounds, (compare_box){0, 0, format->width, format->height});
    }
    return true;
}

static bool measure(trial *work, compare_finding *finding) {
    const compare_scan *scan = &work->pair.scan;
    if (!work->pair.matches)
        return tally_unmatched(work, finding);
    finding->regions = g_array_new(false, false, sizeof(compare_box));
    compare_drawing drawing = {work->diff, COMPARE_FULL_RANGE, NULL, &finding->tally,
                               finding->regions};
    return work->draws_at_once
               ? compare_write_difference(*scan, drawing, &work->error)
               : compare_scan_run(scan, &finding->tally, finding->regions, &work->error);
}

static bool is_allowed(const compare_rules *rules, const compare_tally *tally) {
    if (rules->allowance_is_percent)
        return 100 * (double)tally->differing <= rules->allowance * (double)tally->pixels;
    return (double)tally->differing <= rules->allowance;
}

static pt_verdict verdict_on_difference(const compare_entry *entry) {
    return !entry->exists[COMPARE_EXPECTED] ? PT_VERDICT_NEW
           : !entry->exists[COMPARE_ACTUAL] ? PT_VERDICT_MISSING
                                            : PT_VERDICT_CHANGED;
}

char *compare_diff_path(const pt_comparison *run, const compare_entry *entry) {
    const char *diff = pt_setting(run->settings, "diff");
    if (!diff || !run->trees)
        return g_strdup(diff);
    bool is_png = g_ascii_strcasecmp(pt_path_extension(entry->name), "png") == 0;
    return g_strconcat(diff, "/", entry->name, is_png ? "" : ".png", NULL);
}

/* Draws the open page into the file of the `diff` option. */
static bool draw_diff(trial *work, const compare_finding *finding) {
    const compare_entry *entry = work->entry;
    if (!work->pair.matches && entry->status == PT_VERDICT_CHANGED)
        pt_report(&work->run->reporter, PT_REPORT_NOTE, "%s: no picture of the difference: %s",
                  entry->name, finding->reason ? finding->reason : entry->reason);
    return !work->pair.matches || work->draws_at_once ||
           ((!work->run->trees || pt_path_make_parents(work->diff, &work->error)) &&
            compare_write_difference(
                work->pair.scan, (compare_drawing){.path = work->diff, .range = COMPARE_FULL_RANGE},
                &work->error));
}

/* A new or missing file is shown by its first page. */
static bool draw_failure(trial *work, compare_finding *finding) {
    const char *report = pt_setting(work->run->settings, "report");
    size_t number = work->entry->findings->len - 1;
    size_t most = work->entry->status == PT_VERDICT_CHANGED ? MOST_DRAWN_PAGES : 1;
    return (!work->diff || number || draw_diff(work, finding)) &&
           (!report || number >= most ||
            compare_report_draw(&work->pair, finding, report, work->index, number, &work->error));
}

/* Takes over the finding, unless the entry has no use for it. */
static bool record(trial *work, compare_finding *finding) {
    compare_entry *entry = work->entry;
    bool fails =
        !finding->measured || finding->reason || !is_allowed(&entry->rules, &finding->tally);
    bool is_first_failure = fails && entry->status == PT_VERDICT_EQUAL;
    compare_tally_add(&entry->tally, &finding->tally);
    entry->measured &= finding->measured;
    if (!entry->reason)
        entry->reason = g_strdup(finding->reason);
    if (is_first_failure) {
        g_array_set_size(entry->findings, 0);
        entry->status = verdict_on_difference(entry);
    }
    if (finding->page && !(fails && entry->status == PT_VERDICT_CHANGED))
        return true;
    g_array_append_vals(entry->findings, finding, 1);
    *finding = (compare_finding){0};
    return !fails || draw_failure(work, &g_array_index(entry->findings, compare_finding,
                                                       entry->findings->len - 1));
}

static bool judge_page(trial *work, uint64_t page) {
    compare_finding finding;
    bool ok =
        compare_pair_open(&work->pair, page, &finding, &work->error) && measure(work, &finding);
    finding.tally.bounds = compare_bounds_in_actual(&finding);
    ok = ok && record(work, &finding);
    compare_finding_clear(&finding);
    return ok;
}

/* Two files that were named get a picture even if they pass. */
static bool draw_first_page(trial *work) {
    compare_finding finding;
    bool ok =
        compare_pair_open(&work->pair, 0, &finding, &work->error) && draw_diff(work, &finding);
    compare_finding_clear(&finding);
    return ok;
}

static void clear_finding(void *finding) {
    compare_finding_clear(finding);
}

static bool judge_pages(trial *work) {
    compare_entry *entry = work->entry;
    const uint64_t *pages = entry->pages;
    entry->measured = true;
    entry->findings = g_array_new(false, false, sizeof(compare_finding));
    g_array_set_clear_func(entry->findings, clear_finding);
    if (entry->exists[0] && entry->exists[1] && pages[0] != pages[1])
        entry->reason = g_strdup_printf("expected %" PRIu64 " page%s, got %" PRIu64, pages[0],
                                        pages[0] == 1 ? "" : "s", pages[1]);
    for (uint64_t page = 0; page < pt_max(pages[0], pages[1]); page++)
        if (!judge_page(work, page))
            return false;
    return !work->diff || work->draws_at_once || work->run->trees ||
           entry->status != PT_VERDICT_EQUAL || draw_first_page(work);
}

/* An image that cannot be read passes only if its bytes are equal. */
static void judge_bytes(compare_entry *entry) {
    if (entry->exists[COMPARE_EXPECTED] && entry->exists[COMPARE_ACTUAL] &&
        have_same_bytes(entry->paths)) {
        entry->measured = true;
        return;
    }
    entry->status = verdict_on_difference(entry);
    if (entry->status == PT_VERDICT_CHANGED)
        entry->reason = g_strdup("the files differ, and images of this format cannot be read");
}

void compare_judge(pt_comparison *run, size_t index) {
    compare_entry *entry = compare_entry_at(run, index);
    if (entry->status == PT_VERDICT_ERROR)
        return;
    if (run->trees && pt_is_foreign_image(entry->name)) {
        judge_bytes(entry);
        return;
    }
    trial work = {run,
                  index,
                  entry,
                  {.context = run->context, .rules = &entry->rules},
                  .diff = compare_diff_path(run, entry)};
    if (!open_readers(&work) || !judge_pages(&work)) {
        entry->status = PT_VERDICT_ERROR;
        entry->measured = false;
        g_clear_pointer(&entry->findings, g_array_unref);
        g_free(entry->reason);
        entry->reason = g_strdup(pt_error_message(work.error));
    }
    compare_pair_close(&work.pair);
    for (int side = 0; side < COMPARE_SIDES; side++)
        pt_reader_close(&work.pair.readers[side]);
    pt_reader_close(&work.pair.mask_reader);
    pt_error_free(&work.error);
    g_free(work.diff);
}
