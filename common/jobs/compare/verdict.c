/* What a comparison found, as text, JSON and JUnit XML. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "jobs/compare/compare.h"

static const char *const status_names[COMPARE_VERDICTS] = {"equal", "changed", "new", "missing",
                                                           "error"};

/* Whether every pixel had a counterpart, so that the measures mean something. */
static bool is_measured(const compare_entry *entry) {
    return !entry->reason && entry->exists[COMPARE_EXPECTED] && entry->exists[COMPARE_ACTUAL];
}

static double rmse_of(const compare_tally *tally) {
    return tally->samples ? sqrt(tally->squares / tally->samples) : 0;
}

static double psnr_of(const compare_tally *tally) {
    return tally->relative_squares ? 10 * log10(tally->samples / tally->relative_squares)
                                   : INFINITY;
}

/* Empty for identical images. */
static void append_details(GString *out, const compare_entry *entry) {
    const compare_tally *tally = &entry->tally;
    const compare_box *box = &tally->bounds;
    if (!is_measured(entry)) {
        pt_append_printable(out, entry->reason                     ? entry->reason
                                 : entry->status == PT_VERDICT_NEW ? "there is no expected image"
                                                                   : "there is no actual image");
        return;
    }
    if (tally->largest == 0)
        return;
    g_string_append_printf(out, "%" PRIu64 " of %" PRIu64 " pixels differ", tally->differing,
                           tally->pixels);
    if (tally->differing)
        g_string_append_printf(out,
                               " (%.3g%%), within %" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64,
                               100 * (double)tally->differing / (double)tally->pixels, box->left,
                               box->top, box->right - box->left, box->bottom - box->top);
    if (entry->status == PT_VERDICT_CHANGED && entry->pages[COMPARE_EXPECTED] > 1)
        g_string_append_printf(out, ", first on page %" PRIu64, entry->page);
    if (tally->antialiased)
        g_string_append_printf(out, "; %" PRIu64 " anti-aliased", tally->antialiased);
    g_string_append_printf(out, "; largest difference %.10g, RMSE %.4g, PSNR %.2f dB",
                           tally->largest, rmse_of(tally), psnr_of(tally));
}

static void append_text(GString *out, const pt_comparison *run) {
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (entry->status == PT_VERDICT_ERROR || (run->trees && entry->status == PT_VERDICT_EQUAL))
            continue;
        g_string_append(out, status_names[entry->status]);
        if (run->trees)
            pt_append_printable(g_string_append_c(out, ' '), entry->name);
        if (entry->reason || entry->tally.largest != 0)
            append_details(g_string_append(out, ": "), entry);
        g_string_append_c(out, '\n');
    }
    if (!run->trees)
        return;
    g_string_append_printf(out, "%u image%s", run->entries->len, run->entries->len == 1 ? "" : "s");
    const char *joint = ": ";
    for (int status = 0; status < COMPARE_VERDICTS; status++) {
        if (!run->counts[status])
            continue;
        g_string_append_printf(out, "%s%zu %s", joint, run->counts[status],
                               status == PT_VERDICT_ERROR ? "with an error" : status_names[status]);
        joint = ", ";
    }
    g_string_append_c(out, '\n');
}

static json_t *count_if(bool known, uint64_t count) {
    return known ? json_integer((json_int_t)count) : json_null();
}

static json_t *measure_if(bool known, double value) {
    return known ? pt_json_number(value) : json_null();
}

static json_t *side_json(const compare_entry *entry, int side) {
    const pt_format *format = &entry->formats[side];
    if (!entry->exists[side])
        return json_null();
    return json_pack("{so so so so so ss?}", "file", pt_json_text(entry->paths[side]), "pages",
                     count_if(entry->pages[side], entry->pages[side]), "width",
                     count_if(format->width, format->width), "height",
                     count_if(format->width, format->height), "channels",
                     count_if(format->width, format->channels), "type",
                     format->width ? pt_type_name(format->type) : NULL);
}

json_t *compare_entry_json(const compare_entry *entry) {
    const compare_tally *tally = &entry->tally;
    const compare_box *box = &tally->bounds;
    bool read = entry->status != PT_VERDICT_ERROR, measured = is_measured(entry);
    json_t *about = json_object();
    json_object_set_new(about, "name", pt_json_text(entry->name));
    json_object_set_new(about, "status", json_string(status_names[entry->status]));
    json_object_set_new(about, "equal", json_boolean(entry->status == PT_VERDICT_EQUAL));
    json_object_set_new(about, "reason", pt_json_text(entry->reason));
    json_object_set_new(about, "pixels", count_if(read, tally->pixels));
    json_object_set_new(about, "differing_pixels", count_if(read, tally->differing));
    json_object_set_new(about, "antialiased_pixels", count_if(measured, tally->antialiased));
    json_object_set_new(about, "max_difference", measure_if(measured, tally->largest));
    json_object_set_new(about, "rmse", measure_if(measured, rmse_of(tally)));
    json_object_set_new(about, "psnr",
                        measure_if(measured && tally->relative_squares != 0, psnr_of(tally)));
    json_object_set_new(about, "bounds",
                        read && box->right
                            ? json_pack("[IIII]", (json_int_t)box->left, (json_int_t)box->top,
                                        (json_int_t)(box->right - box->left),
                                        (json_int_t)(box->bottom - box->top))
                            : json_null());
    json_object_set_new(about, "page", count_if(entry->status == PT_VERDICT_CHANGED, entry->page));
    json_object_set_new(about, "expected", side_json(entry, COMPARE_EXPECTED));
    json_object_set_new(about, "actual", side_json(entry, COMPARE_ACTUAL));
    return about;
}

static json_t *trees_json(const pt_comparison *run) {
    json_t *counts = json_object(), *files = json_array();
    for (int status = 0; status < COMPARE_VERDICTS; status++)
        json_object_set_new(counts, status_names[status],
                            json_integer((json_int_t)run->counts[status]));
    for (size_t i = 0; i < run->entries->len; i++)
        json_array_append_new(files, compare_entry_json(compare_entry_at(run, i)));
    return json_pack("{sb so so}", "equal", run->counts[PT_VERDICT_EQUAL] == run->entries->len,
                     "counts", counts, "files", files);
}

static void append_json(GString *out, const pt_comparison *run) {
    pt_append_json(out,
                   run->trees ? trees_json(run) : compare_entry_json(compare_entry_at(run, 0)));
    g_string_append_c(out, '\n');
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
        append_details(details, entry);
        g_string_append_printf(out, "\">\n      <%s type=\"%s\" message=\"", element,
                               status_names[entry->status]);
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
        append_json(text, comparison);
    } else if (strcmp(form, "junit") == 0) {
        append_junit(text, comparison);
    } else {
        pt_fail(error, PT_ERROR_ARGUMENT,
                "a comparison is described as text, json or junit, not '%s'", form);
        return NULL;
    }
    return pt_print(error, "%s", text->str);
}
