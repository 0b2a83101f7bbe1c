/* Compares the two files of one entry, and draws the first page that differs. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/sizes.h"
#include "jobs/compare/pictures.h"
#include "jobs/inputs.h"
#include "jobs/paths.h"
#include "jobs/walk.h"

enum { OVERVIEW_SIDE = 512, THUMBNAIL_SIDE = 48, BLOCK_BYTES = 1 << 14 };

typedef struct trial {
    pt_comparison *run;
    size_t index;
    compare_entry *entry;
    pt_reader *readers[COMPARE_SIDES]; /* NULL for a side without a file */
    compare_page pages[COMPARE_SIDES];
    bool twins; /* the files have the same bytes, so one decoding serves both */
    bool drew_diff;
    bool page_matches; /* the entry's page has a counterpart for each pixel */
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
    bool draws = pt_setting(settings, "diff") || pt_setting(settings, "report");
    for (int side = 0; side < COMPARE_SIDES; side++) {
        if (!entry->exists[side])
            continue;
        pt_reader *reader =
            pt_open_image(work->run->context, entry->paths[side], settings, &work->error);
        work->readers[side] = reader;
        if (!reader || !pt_reader_set(reader, "upright", "true", &work->error) ||
            (draws && !pt_reader_set(reader, "reread", "true", &work->error)))
            return false;
        entry->pages[side] = pt_reader_input(reader)->frames;
    }
    work->twins = work->readers[0] && work->readers[1] && have_same_bytes(entry->paths);
    return true;
}

static void close_pages(trial *work) {
    for (int side = 0; side < COMPARE_SIDES; side++)
        compare_page_close(&work->pages[side]);
}

/* Opens the page, from its top, on each side that has it. */
static bool open_pages(trial *work, uint64_t page) {
    close_pages(work);
    for (int side = 0; side < COMPARE_SIDES; side++)
        if (page < work->entry->pages[side] &&
            !compare_page_open(&work->pages[side], work->readers[side], page, &work->error))
            return false;
    return true;
}

/* False, with the reason if `reason` points to none yet, where the open pages do not match up. */
static bool plan_scan(trial *work, compare_scan *scan, char **reason) {
    const pt_format *a = &work->pages[0].frame.format, *b = &work->pages[1].frame.format;
    *scan = (compare_scan){
        .context = work->run->context,
        .rules = &work->run->rules,
        .pages = {&work->pages[0], &work->pages[!work->twins]},
    };
    if (!work->pages[0].input || !work->pages[1].input)
        return false;
    bool same_size = a->width == b->width && a->height == b->height;
    if (same_size && compare_form_of(a, b, &scan->form))
        return true;
    if (!*reason && same_size)
        *reason = g_strdup_printf("expected %u channels%s, got %u%s", a->channels,
                                  a->color == PT_CMYK ? " of CMYK" : "", b->channels,
                                  b->color == PT_CMYK ? " of CMYK" : "");
    else if (!*reason)
        *reason =
            g_strdup_printf("expected %" PRIu64 "x%" PRIu64 " pixels, got %" PRIu64 "x%" PRIu64,
                            a->width, a->height, b->width, b->height);
    return false;
}

/* Pages without a counterpart differ everywhere, but must still be readable. */
static bool tally_unmatched(trial *work, compare_tally *tally) {
    *tally = (compare_tally){0};
    for (int side = 0; side < COMPARE_SIDES; side++) {
        compare_page *page = &work->pages[side];
        if (!page->input)
            continue;
        if (!compare_scan_alone(work->run, page, NULL, NULL, &work->error))
            return false;
        const pt_format *format = &page->frame.format;
        tally->differing = tally->pixels = pt_max(tally->pixels, format->width * format->height);
        tally->bounds.right = pt_max(tally->bounds.right, format->width);
        tally->bounds.bottom = pt_max(tally->bounds.bottom, format->height);
    }
    return true;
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

static bool judge_page(trial *work, uint64_t page) {
    compare_entry *entry = work->entry;
    const char *diff = pt_setting(work->run->settings, "diff");
    compare_scan scan;
    compare_tally tally;
    if (!open_pages(work, page))
        return false;
    bool matches = plan_scan(work, &scan, &entry->reason);
    /* A lone page is drawn whatever comes out, so that needs no second reading. */
    work->drew_diff =
        matches && diff && !work->run->trees && entry->pages[0] == 1 && entry->pages[1] == 1;
    if (work->drew_diff
            ? !compare_write_difference(scan, COMPARE_FULL_RANGE, diff, &tally, &work->error)
        : matches ? !compare_scan_run(&scan, &tally, &work->error)
                  : !tally_unmatched(work, &tally))
        return false;
    compare_tally_add(&entry->tally, &tally);

    bool passes = matches && is_allowed(&work->run->rules, &tally);
    if (page == 0 || (!passes && entry->status == PT_VERDICT_EQUAL)) {
        entry->page = page;
        work->page_matches = matches;
        for (int side = 0; side < COMPARE_SIDES; side++)
            entry->formats[side] =
                work->pages[side].input ? work->pages[side].frame.format : (pt_format){0};
    }
    if (!passes)
        entry->status = verdict_on_difference(entry);
    return true;
}

static bool judge_pages(trial *work) {
    compare_entry *entry = work->entry;
    const uint64_t *pages = entry->pages;
    if (entry->exists[0] && entry->exists[1] && pages[0] != pages[1])
        entry->reason = g_strdup_printf("expected %" PRIu64 " page%s, got %" PRIu64, pages[0],
                                        pages[0] == 1 ? "" : "s", pages[1]);
    for (uint64_t page = 0; page < pt_max(pages[0], pages[1]); page++)
        if (!judge_page(work, page))
            return false;
    return true;
}

static bool draw_difference(trial *work, compare_range range, const char *path) {
    compare_scan scan;
    compare_tally tally;
    return open_pages(work, work->entry->page) &&
           (plan_scan(work, &scan, &work->entry->reason) ||
            pt_fail(&work->error, PT_ERROR_IO, "%s: it changed while being read",
                    work->entry->name)) &&
           compare_write_difference(scan, range, path, &tally, &work->error);
}

char *compare_diff_path(const pt_comparison *run, const compare_entry *entry) {
    const char *diff = pt_setting(run->settings, "diff");
    if (!diff || !run->trees)
        return g_strdup(diff);
    bool is_png = g_ascii_strcasecmp(pt_path_extension(entry->name), "png") == 0;
    return g_strconcat(diff, "/", entry->name, is_png ? "" : ".png", NULL);
}

static bool draw_diff_option(trial *work, const char *diff) {
    const compare_entry *entry = work->entry;
    if (!work->page_matches && entry->status == PT_VERDICT_CHANGED)
        pt_report(&work->run->reporter, PT_REPORT_NOTE, "%s: no picture of the difference: %s",
                  entry->name, entry->reason);
    if (!work->page_matches || work->drew_diff ||
        (work->run->trees && entry->status == PT_VERDICT_EQUAL))
        return true;
    if (!work->run->trees)
        return draw_difference(work, COMPARE_FULL_RANGE, diff);
    g_autofree char *path = compare_diff_path(work->run, entry);
    return pt_path_make_parents(path, &work->error) &&
           draw_difference(work, COMPARE_FULL_RANGE, path);
}

/* Deep data that is dim, or beyond black and white, is stretched: alike on both sides. */
static bool choose_range(trial *work, compare_range *range) {
    compare_range found = {INFINITY, -INFINITY};
    *range = COMPARE_FULL_RANGE;
    if (work->entry->formats[0].type == PT_U8 && work->entry->formats[1].type == PT_U8)
        return true;
    if (!open_pages(work, work->entry->page))
        return false;
    for (int side = 0; side < COMPARE_SIDES; side++)
        if (work->pages[side].input &&
            !compare_measure_range(work->run, &work->pages[side], &found, &work->error))
            return false;
    work->entry->stretched =
        found.high > found.low && (found.low < 0 || found.high > 1 || found.high < 0.25);
    if (work->entry->stretched)
        *range = found;
    return true;
}

static bool draw_report(trial *work, const char *folder) {
    static const char *const sides[] = {"expected", "actual"};
    compare_entry *entry = work->entry;
    compare_range range;
    if (!choose_range(work, &range) || !open_pages(work, entry->page))
        return false;
    for (int side = 0; side < COMPARE_SIDES; side++) {
        g_autofree char *path = compare_report_picture(folder, work->index, sides[side]);
        if (work->pages[side].input &&
            !compare_write_view(work->run, &work->pages[side], range, path, &work->error))
            return false;
        entry->has_view[side] = work->pages[side].input != NULL;
    }
    if (!work->page_matches)
        return true;
    pt_context *context = work->run->context;
    g_autofree char *whole = compare_report_picture(folder, work->index, "difference");
    g_autofree char *overview = compare_report_picture(folder, work->index, "overview");
    g_autofree char *thumbnail = compare_report_picture(folder, work->index, "thumbnail");
    uint64_t side = pt_max(entry->formats[0].width, entry->formats[0].height);
    uint64_t shrink = pt_divide_up(side, OVERVIEW_SIDE);
    uint64_t further = pt_divide_up(pt_divide_up(side, shrink), THUMBNAIL_SIDE);
    if (!draw_difference(work, range, whole) ||
        !compare_write_shrunk(context, whole, shrink, overview, &work->error) ||
        !compare_write_shrunk(context, overview, further, thumbnail, &work->error))
        return false;
    entry->overview_shrink = shrink;
    return true;
}

/* An image that cannot be read passes only if its bytes are equal. */
static void judge_bytes(compare_entry *entry) {
    if (entry->exists[COMPARE_EXPECTED] && entry->exists[COMPARE_ACTUAL] &&
        have_same_bytes(entry->paths))
        return;
    entry->status = verdict_on_difference(entry);
    if (entry->status == PT_VERDICT_CHANGED)
        entry->reason = g_strdup("the files differ, and images of this format cannot be read");
}

void compare_judge(pt_comparison *run, size_t index) {
    trial work = {.run = run, .index = index, .entry = compare_entry_at(run, index)};
    compare_entry *entry = work.entry;
    const char *diff = pt_setting(run->settings, "diff"),
               *report = pt_setting(run->settings, "report");
    if (entry->status == PT_VERDICT_ERROR)
        return;
    if (run->trees && pt_is_foreign_image(entry->name)) {
        judge_bytes(entry);
        return;
    }
    if (!open_readers(&work) || !judge_pages(&work) || (diff && !draw_diff_option(&work, diff)) ||
        (report && entry->status != PT_VERDICT_EQUAL && !draw_report(&work, report))) {
        entry->status = PT_VERDICT_ERROR;
        g_free(entry->reason);
        entry->reason = g_strdup(pt_error_message(work.error));
    }
    close_pages(&work);
    for (int side = 0; side < COMPARE_SIDES; side++)
        pt_reader_close(&work.readers[side]);
    pt_error_free(&work.error);
}
