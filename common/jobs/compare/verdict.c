/* What a comparison found, as text and JUnit XML. */
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "jobs/compare/compare.h"

const char *compare_status_name(pt_verdict status) {
    static const char *const names[COMPARE_VERDICTS] = {"equal", "changed", "new", "missing",
                                                        "error"};
    return names[status];
}

static void append_box(GString *out, const char *before, compare_box box) {
    g_string_append_printf(out, "%s%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, before, box.left,
                           box.top, box.right - box.left, box.bottom - box.top);
}

static void append_alignment(GString *out, const compare_finding *finding) {
    enum { LISTED_REGIONS = 3 };
    for (int side = COMPARE_SIDES; side--;) {
        uint64_t rows = compare_rows_only_in(finding, side);
        if (rows)
            g_string_append_printf(out, "; %" PRIu64 " row%s %s", rows, rows == 1 ? "" : "s",
                                   side == COMPARE_ACTUAL ? "inserted" : "removed");
    }
    size_t count = finding->regions ? finding->regions->len : 0;
    for (size_t i = 0; i < MIN(count, LISTED_REGIONS); i++)
        append_box(out, i ? " and " : "; changed within ",
                   compare_box_in_actual(finding, g_array_index(finding->regions, compare_box, i)));
    if (count > LISTED_REGIONS)
        g_string_append_printf(out, " and %zu more", count - LISTED_REGIONS);
}

static void append_measures(GString *out, const compare_entry *entry) {
    const compare_tally *tally = &entry->tally;
    const compare_finding *finding = compare_first_finding(entry);
    g_string_append_printf(out, "%" PRIu64 " of %" PRIu64 " pixels differ", tally->differing,
                           tally->pixels);
    if (tally->differing) {
        g_string_append_printf(out, " (%.3g%%)",
                               100 * (double)tally->differing / (double)tally->pixels);
        append_box(out, ", within ", tally->bounds);
    }
    if (entry->status == PT_VERDICT_CHANGED && entry->pages[COMPARE_EXPECTED] > 1)
        g_string_append_printf(out, ", first on page %" PRIu64, finding->page);
    if (finding->regions && finding->regions->len > 1)
        g_string_append_printf(out, ", in %u regions", finding->regions->len);
    if (tally->forgiven)
        g_string_append_printf(out, "; %" PRIu64 " %s", tally->forgiven,
                               entry->rules.perceptual ? "forgiven" : "anti-aliased");
    g_string_append_printf(out, "; largest difference %.10g, RMSE %.4g, PSNR %.2f dB",
                           tally->largest, compare_rmse(tally), compare_psnr(tally));
}

void compare_append_details(GString *out, const compare_entry *entry) {
    if (entry->status == PT_VERDICT_NEW || entry->status == PT_VERDICT_MISSING) {
        g_string_append(out, entry->status == PT_VERDICT_NEW ? "there is no expected image"
                                                             : "there is no actual image");
        return;
    }
    if (entry->reason)
        pt_append_printable(out, entry->reason);
    if (entry->status == PT_VERDICT_CHANGED && !entry->measured)
        append_alignment(out, compare_first_finding(entry));
    if (entry->measured && entry->tally.largest != 0)
        append_measures(g_string_append(out, entry->reason ? "; " : ""), entry);
}

void compare_append_counts(GString *out, const pt_comparison *run) {
    g_string_append_printf(out, "%u image%s", run->entries->len, run->entries->len == 1 ? "" : "s");
    const char *joint = ": ";
    for (pt_verdict status = 0; status <= PT_VERDICT_ERROR; status++) {
        if (!run->counts[status])
            continue;
        g_string_append_printf(out, "%s%zu %s", joint, run->counts[status],
                               status == PT_VERDICT_ERROR ? "with an error"
                                                          : compare_status_name(status));
        joint = ", ";
    }
    g_string_append_c(out, '\n');
}

static void append_text(GString *out, const pt_comparison *run) {
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (entry->status == PT_VERDICT_ERROR || (run->trees && entry->status == PT_VERDICT_EQUAL))
            continue;
        g_string_append(out, compare_status_name(entry->status));
        if (run->trees)
            pt_append_printable(g_string_append_c(out, ' '), entry->name);
        if (entry->reason || entry->tally.largest != 0)
            compare_append_details(g_string_append(out, ": "), entry);
        g_string_append_c(out, '\n');
    }
    if (run->trees)
        compare_append_counts(out, run);
}

/* XML has no way to write most control characters, U+FFFE or U+FFFF. */
static void append_xml(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter < 128 && strchr("<>&\"'\t\n\r", (int)letter))
            g_string_append_printf(out, "&#%u;", letter);
        else
            g_string_append_unichar(out, letter < ' ' || (letter | 1) == 0xffff ? 0xfffd : letter);
    }
}

static void append_junit(GString *out, const pt_comparison *run) {
    size_t errors = run->counts[PT_VERDICT_ERROR];
    g_autofree char *totals = g_strdup_printf(
        "name=\"pixtally compare\" tests=\"%u\" failures=\"%zu\" errors=\"%zu\"", run->entries->len,
        run->entries->len - run->counts[PT_VERDICT_EQUAL] - errors, errors);
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite %s>\n",
                           totals, totals);
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        append_xml(g_string_append(out, "    <testcase classname=\"pixtally.compare\" name=\""),
                   entry->name);
        if (entry->status == PT_VERDICT_EQUAL) {
            g_string_append(out, "\"/>\n");
            continue;
        }
        const char *element = entry->status == PT_VERDICT_ERROR ? "error" : "failure";
        g_autoptr(GString) details = g_string_new(NULL);
        compare_append_details(details, entry);
        g_string_append_printf(out, "\">\n      <%s type=\"%s\" message=\"", element,
                               compare_status_name(entry->status));
        append_xml(out, details->str);
        append_xml(g_string_append(out, "\">"), details->str);
        g_string_append_printf(out, "</%s>\n    </testcase>\n", element);
    }
    g_string_append(out, "  </testsuite>\n</testsuites>\n");
}

char *pt_comparison_describe(const pt_comparison *comparison, const char *form, pt_error **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (strcmp(form, "text") == 0) {
        append_text(text, comparison);
    } else if (strcmp(form, "json") == 0) {
        pt_append_json(text, compare_json(comparison));
        g_string_append_c(text, '\n');
    } else if (strcmp(form, "junit") == 0) {
        append_junit(text, comparison);
    } else if (strcmp(form, "markdown") == 0) {
        compare_append_markdown(text, comparison);
    } else {
        pt_fail(error, PT_ERROR_ARGUMENT,
                "a comparison is described as text, json, junit or markdown, not '%s'", form);
        return NULL;
    }
    return pt_print(error, "%s", text->str);
}
