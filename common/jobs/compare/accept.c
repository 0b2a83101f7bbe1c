/* The shell command that a report offers, in which any name stays one word and matches itself. */
#include "jobs/compare/report.h"
#include "jobs/paths.h"

#define PLAIN_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+,-./@_"

/* Bytes that are not UTF-8 would not survive a web page, so the shell makes them. */
static void append_word(GString *out, const char *word) {
    if (!word[strspn(word, PLAIN_LETTERS)]) {
        g_string_append(out, word);
        return;
    }
    for (const char *end; *word; word = end + (*end != '\0')) {
        g_utf8_validate(word, -1, &end);
        g_autofree char *valid = g_strndup(word, end - word), *quoted = g_shell_quote(valid);
        g_string_append(out, quoted);
        if (*end)
            g_string_append_printf(out, "\"$(printf '\\%03o')\"", (unsigned char)*end);
    }
}

json_t *compare_accept_command(const pt_comparison *run) {
    if (pt_setting(run->settings, "accept-with"))
        return pt_json_text(pt_setting(run->settings, "accept-with"));
    const compare_entry *first = compare_entry_at(run, 0);
    const char *axes = pt_setting(run->settings, "input-axes");
    g_autoptr(GString) command = g_string_new("pixtally compare");
    for (int side = 0; side < COMPARE_SIDES; side++) {
        const char *path = run->trees ? run->roots[side] : first->paths[side];
        if (pt_path_is_descriptor(path) || pt_setting(run->settings, "page"))
            return json_null();
        append_word(
            g_string_append(command, *path == '-' || strcmp(path, "then") == 0 ? " ./" : " "),
            path);
    }
    if (axes)
        append_word(g_string_append(command, " --input-axes "), axes);
    return json_string(g_string_append(command, " --update")->str);
}

json_t *compare_accept_selector(const pt_comparison *run, const compare_entry *entry) {
    if (pt_setting(run->settings, "accept-with")) {
        g_autoptr(GString) name = g_string_new(*entry->name == '-' ? "./" : NULL);
        append_word(name, entry->name);
        return json_string(name->str);
    }
    if (!run->trees)
        return json_string("");
    g_autoptr(GString) glob = g_string_new(NULL), words = g_string_new("--only");
    for (const char *at = entry->name; *at; at++)
        g_string_append_c(strchr("*?[\\", *at) ? g_string_append_c(glob, '\\') : glob, *at);
    append_word(g_string_append_c(words, *entry->name == '-' ? '=' : ' '), glob->str);
    return json_string(words->str);
}
