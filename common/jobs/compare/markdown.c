/* A summary for a pull request or a CI job. */
#include <string.h>

#include "jobs/compare/compare.h"

/* GitHub takes 65,536 characters in a comment. */
enum { MOST_BYTES = 60000 };

#define MARKUP "\\`*_[]<>|&~$@#!"

static void append_escaped(GString *out, const char *text) {
    for (; *text; text++) {
        if (strchr(MARKUP, *text))
            g_string_append_printf(out, "&#%d;", *text);
        else
            g_string_append_c(out, *text);
    }
}

/* As code, a name makes no link and mentions nobody. */
static void append_name(GString *out, const char *name) {
    g_autoptr(GString) printable = g_string_new(NULL);
    pt_append_printable(printable, name);
    if (strpbrk(printable->str, "\\`|<>[")) {
        append_escaped(g_string_append(out, "<code>"), printable->str);
        g_string_append(out, "</code>");
    } else {
        g_string_append_printf(out, "`%s`", printable->str);
    }
}

static void append_row(GString *out, const compare_entry *entry) {
    g_autoptr(GString) details = g_string_new(NULL);
    compare_append_details(details, entry);
    append_name(g_string_append(out, "| "), entry->name);
    g_string_append_printf(out, " | %s | ", compare_status_name(entry->status));
    append_escaped(out, details->str);
    g_string_append(out, " |\n");
}

void compare_append_markdown(GString *out, const pt_comparison *run) {
    static const pt_verdict order[] = {PT_VERDICT_ERROR, PT_VERDICT_CHANGED, PT_VERDICT_NEW,
                                       PT_VERDICT_MISSING};
    size_t unlisted = run->entries->len - run->counts[PT_VERDICT_EQUAL];
    compare_append_counts(g_string_append(out, "### "), run);
    if (unlisted)
        g_string_append(out, "\n| Image | Status | Details |\n| --- | --- | --- |\n");
    for (size_t k = 0; k < G_N_ELEMENTS(order); k++) {
        for (size_t i = 0; i < run->entries->len && out->len < MOST_BYTES; i++) {
            if (compare_entry_at(run, i)->status == order[k]) {
                append_row(out, compare_entry_at(run, i));
                unlisted--;
            }
        }
    }
    if (unlisted)
        g_string_append_printf(out, "\nAnd %zu more.\n", unlisted);
}
