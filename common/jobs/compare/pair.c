#include "jobs/compare/pair.h"

#include <inttypes.h>

#include "io/tasks.h"
#include "jobs/compare/align.h"
#include "jobs/compare/colors.h"

static bool has_page(const compare_pair *pair, int side, uint64_t page) {
    return pair->readers[side] && page < pt_reader_input(pair->readers[side])->frames;
}

static char *describe_mismatch(const pt_format *a, const pt_format *b) {
    if (a->width != b->width || a->height != b->height)
        return g_strdup_printf("expected %" PRIu64 "x%" PRIu64 " pixels, got %" PRIu64 "x%" PRIu64,
                               a->width, a->height, b->width, b->height);
    return g_strdup_printf("expected %u channels%s, got %u%s", a->channels,
                           a->color == PT_CMYK ? " of CMYK" : "", b->channels,
                           b->color == PT_CMYK ? " of CMYK" : "");
}

/* A mask of one page serves all pages. */
static bool open_mask(compare_pair *pair, uint64_t page, pt_error **error) {
    const pt_input *input = pt_reader_input(pair->mask_reader);
    if (!compare_page_open(&pair->mask, input, input->frames > 1 ? page : 0, error))
        return false;
    const pt_format *own = &pair->mask.frame.format,
                    *image = &pair->pages[COMPARE_EXPECTED].frame.format;
    pair->scan.mask = &pair->mask;
    return (own->width == image->width && own->height == image->height) ||
           pt_fail(error, PT_ERROR_ARGUMENT,
                   "%s has %" PRIu64 "x%" PRIu64 " pixels, but its {{ignore-mask}} %s has %" PRIu64
                   "x%" PRIu64,
                   pair->pages[COMPARE_EXPECTED].input->name, image->width, image->height,
                   input->name, own->width, own->height);
}

static bool hold_side(void *user, size_t side, unsigned worker, pt_error **error) {
    (void)worker;
    compare_pair *pair = user;
    return compare_page_hold(&pair->pages[side], pair->context, error);
}

/* Deep data that is dim would all look black, so its highest value is taken for white. */
static bool fit_shading(compare_pair *pair, pt_error **error) {
    compare_range found;
    if (pair->pages[0].frame.format.type == PT_U8 || pair->pages[1].frame.format.type == PT_U8)
        return true;
    if (!compare_measure_range(pair->context, pair->pages, &found, error))
        return false;
    if (found.high > 0 && found.high < COMPARE_DIM)
        pair->scan.sight.shading =
            compare_shading_of(&pair->scan.form, (compare_range){0, found.high});
    return true;
}

static bool align(compare_pair *pair, compare_finding *finding, pt_error **error) {
    finding->hunks = g_array_new(false, false, sizeof(compare_hunk));
    if (!compare_align(&pair->scan, finding->hunks, error))
        return false;
    const compare_hunk *last =
        &g_array_index(finding->hunks, compare_hunk, finding->hunks->len - 1);
    pair->scan.hunks = finding->hunks;
    pair->scan.form.format.height = last->top + last->rows;
    return true;
}

/* The limits follow from how much of the page has changed. */
static bool plan_leniency(compare_pair *pair, compare_leniency leniency, pt_error **error) {
    compare_scan counting = pair->scan;
    compare_census census = {.shading = &pair->scan.sight.shading};
    compare_tally exact;
    if (!compare_scan_run(&counting, &exact, NULL, error))
        return false;
    if (!exact.differing)
        return true;
    counting.with_halo = true;
    counting.visit = compare_count_edges;
    counting.user = &census;
    if (!compare_scan_run(&counting, NULL, NULL, error))
        return false;
    compare_extent extent = compare_extent_of(&census);
    bool perceptual = leniency == COMPARE_PERCEPTUALLY;
    /* The loosest limits are for hinting and JPEG, which are more than anti-aliasing. */
    if (!perceptual && extent == COMPARE_WIDESPREAD)
        extent = COMPARE_LOCAL;
    pair->scan.leniency = leniency;
    pair->scan.sight.limits = compare_limits(extent, perceptual ? pair->rules->sensitivity : 1);
    return true;
}

static bool plan_scan(compare_pair *pair, compare_finding *finding, pt_error **error) {
    const compare_rules *rules = pair->rules;
    compare_scan *scan = &pair->scan;
    scan->sight.shading = compare_shading_of(&scan->form, COMPARE_FULL_RANGE);
    if (pair->mask_reader && !open_mask(pair, finding->page, error))
        return false;
    if (pair->twins)
        return true;
    /* Bands are measurements, and nobody looks at them all. */
    bool perceptual = rules->perceptual && finding->formats[0].color != PT_BANDS &&
                      finding->formats[1].color != PT_BANDS;
    compare_leniency leniency = perceptual                   ? COMPARE_PERCEPTUALLY
                                : rules->ignore_antialiasing ? COMPARE_FORGIVING_ANTIALIASING
                                                             : COMPARE_EXACTLY;
    if (leniency == COMPARE_EXACTLY && finding->measured)
        return true;
    return pt_run_tasks(pair->context, COMPARE_SIDES, hold_side, pair, error) &&
           fit_shading(pair, error) && (finding->measured || align(pair, finding, error)) &&
           (leniency == COMPARE_EXACTLY || plan_leniency(pair, leniency, error));
}

bool compare_pair_open(compare_pair *pair, uint64_t page, compare_finding *finding,
                       pt_error **error) {
    bool has_both = has_page(pair, COMPARE_EXPECTED, page) && has_page(pair, COMPARE_ACTUAL, page);
    compare_pair_close(pair);
    *finding = (compare_finding){.page = page};
    if (has_both && !pair->twins && !pair->rules->ignore_profile &&
        !compare_color_descriptions(pair->readers, page, &finding->reason, error))
        return false;
    for (int side = 0; side < COMPARE_SIDES; side++) {
        if (!has_page(pair, side, page))
            continue;
        if (!compare_page_open(&pair->pages[side], pt_reader_input(pair->readers[side]), page,
                               error))
            return false;
        finding->formats[side] = pair->pages[side].frame.format;
    }
    if (!has_both)
        return true;
    const pt_format *a = &finding->formats[COMPARE_EXPECTED],
                    *b = &finding->formats[COMPARE_ACTUAL];
    pair->scan = (compare_scan){
        .context = pair->context,
        .pages = {&pair->pages[0], &pair->pages[!pair->twins]},
        .tolerance = pair->rules->tolerance,
        .ignored = pair->rules->ignored,
    };
    pair->matches = a->width == b->width && compare_form_of(a, b, &pair->scan.form);
    finding->measured = pair->matches && a->height == b->height;
    if (!finding->measured) {
        g_free(finding->reason);
        finding->reason = describe_mismatch(a, b);
    }
    return !pair->matches || plan_scan(pair, finding, error);
}

void compare_pair_close(compare_pair *pair) {
    for (int side = 0; side < COMPARE_SIDES; side++)
        compare_page_close(&pair->pages[side]);
    compare_page_close(&pair->mask);
    pair->matches = false;
}
