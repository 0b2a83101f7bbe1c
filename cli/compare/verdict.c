/* What a comparison found, as text, JSON and JUnit XML. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "compare.h"
#include "escape.h"

static const char *const status_names[COMPARE_STATUSES] = {"equal", "changed", "new", "missing",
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
        cli_append_printable(out, entry->reason                  ? entry->reason
                                  : entry->status == COMPARE_NEW ? "there is no expected image"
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
    if (entry->status == COMPARE_CHANGED && entry->pages[COMPARE_EXPECTED] > 1)
        g_string_append_printf(out, ", first on page %" PRIu64, entry->page);
    if (tally->antialiased)
        g_string_append_printf(out, "; %" PRIu64 " anti-aliased", tally->antialiased);
    g_string_append_printf(out, "; largest difference %.10g, RMSE %.4g, PSNR %.2f dB",
                           tally->largest, rmse_of(tally), psnr_of(tally));
}

void compare_append_text(GString *out, const compare_run *run) {
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        if (entry->status == COMPARE_ERROR || (run->trees && entry->status == COMPARE_EQUAL))
            continue;
        g_string_append(out, status_names[entry->status]);
        if (run->trees)
            cli_append_printable(g_string_append_c(out, ' '), entry->name);
        if (entry->reason || entry->tally.largest != 0)
            append_details(g_string_append(out, ": "), entry);
        g_string_append_c(out, '\n');
    }
    if (!run->trees)
        return;
    g_string_append_printf(out, "%u image%s", run->entries->len, run->entries->len == 1 ? "" : "s");
    const char *joint = ": ";
    for (int status = 0; status < COMPARE_STATUSES; status++) {
        if (!run->counts[status])
            continue;
        g_string_append_printf(out, "%s%zu %s", joint, run->counts[status],
                               status == COMPARE_ERROR ? "with an error" : status_names[status]);
        joint = ", ";
    }
    g_string_append_c(out, '\n');
}

static void append_measure(GString *out, const char *key, bool known, double value) {
    g_string_append_printf(out, ", \"%s\": %s", key, known ? "" : "null");
    if (known)
        cli_append_json_real(out, value);
}

void compare_append_members(GString *out, const compare_entry *entry) {
    static const char *const sides[] = {"expected", "actual"};
    const compare_tally *tally = &entry->tally;
    const compare_box *box = &tally->bounds;
    bool read = entry->status != COMPARE_ERROR;
    cli_append_json(g_string_append(out, "\"name\": "), entry->name);
    g_string_append_printf(
        out, ", \"status\": \"%s\", \"equal\": %s, \"reason\": ", status_names[entry->status],
        entry->status == COMPARE_EQUAL ? "true" : "false");
    cli_append_json(out, entry->reason);
    append_measure(out, "pixels", read, (double)tally->pixels);
    append_measure(out, "differing_pixels", read, (double)tally->differing);
    append_measure(out, "antialiased_pixels", is_measured(entry), (double)tally->antialiased);
    append_measure(out, "max_difference", is_measured(entry), tally->largest);
    append_measure(out, "rmse", is_measured(entry), rmse_of(tally));
    append_measure(out, "psnr", is_measured(entry) && tally->relative_squares != 0, psnr_of(tally));
    if (read && box->right)
        g_string_append_printf(out,
                               ", \"bounds\": [%" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64 "]",
                               box->left, box->top, box->right - box->left, box->bottom - box->top);
    else
        g_string_append(out, ", \"bounds\": null");
    append_measure(out, "page", entry->status == COMPARE_CHANGED, (double)entry->page);
    for (int side = 0; side < COMPARE_SIDES; side++) {
        const pt_format *format = &entry->formats[side];
        g_string_append_printf(out, ", \"%s\": %s", sides[side],
                               entry->exists[side] ? "{\"file\": " : "null");
        if (!entry->exists[side])
            continue;
        cli_append_json(out, entry->paths[side]);
        append_measure(out, "pages", entry->pages[side], (double)entry->pages[side]);
        append_measure(out, "width", format->width, (double)format->width);
        append_measure(out, "height", format->width, (double)format->height);
        append_measure(out, "channels", format->width, format->channels);
        cli_append_json(g_string_append(out, ", \"type\": "),
                        format->width ? pt_type_name(format->type) : NULL);
        g_string_append_c(out, '}');
    }
}

void compare_append_json(GString *out, const compare_run *run) {
    if (!run->trees) {
        compare_append_members(g_string_append_c(out, '{'), compare_entry_at(run, 0));
        g_string_append(out, "}\n");
        return;
    }
    g_string_append_printf(out, "{\"equal\": %s, \"counts\": {",
                           run->counts[COMPARE_EQUAL] == run->entries->len ? "true" : "false");
    for (int status = 0; status < COMPARE_STATUSES; status++)
        g_string_append_printf(out, "%s\"%s\": %zu", status ? ", " : "", status_names[status],
                               run->counts[status]);
    g_string_append(out, "}, \"files\": [");
    for (size_t i = 0; i < run->entries->len; i++) {
        compare_append_members(g_string_append(out, i ? ",\n{" : "\n{"), compare_entry_at(run, i));
        g_string_append_c(out, '}');
    }
    g_string_append(out, "\n]}\n");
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

void compare_append_junit(GString *out, const compare_run *run) {
    size_t errors = run->counts[COMPARE_ERROR];
    g_autofree char *totals = g_strdup_printf(
        "name=\"pixtally compare\" tests=\"%u\" failures=\"%zu\" errors=\"%zu\"", run->entries->len,
        run->entries->len - run->counts[COMPARE_EQUAL] - errors, errors);
    g_string_append_printf(out,
                           "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                           "  <testsuite %s>\n",
                           totals, totals);
    for (size_t i = 0; i < run->entries->len; i++) {
        const compare_entry *entry = compare_entry_at(run, i);
        append_xml(g_string_append(out, "    <testcase classname=\"pixtally.compare\" name=\""),
                   entry->name);
        if (entry->status == COMPARE_EQUAL) {
            g_string_append(out, "\"/>\n");
            continue;
        }
        const char *element = entry->status == COMPARE_ERROR ? "error" : "failure";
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
