#include "help/page.h"

#include <stdbool.h>
#include <string.h>

enum { WIDTH = 80, TERM_WIDTH = 26, MARKDOWN_WIDTH = 100 };

/* Goes on from `indent`, where the current line already stands. */
static void wrap(GString *out, const char *text, size_t indent, size_t width) {
    size_t column = indent;
    while (*(text += strspn(text, " \n"))) {
        size_t length = strcspn(text, " \n");
        if (column > indent && column + 1 + length > width) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        if (column > indent) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append_len(out, text, (gssize)length);
        column += length;
        text += length;
    }
    g_string_append_c(out, '\n');
}

static void leave_a_line(GString *out) {
    if (out->len && !g_str_has_suffix(out->str, ":\n"))
        g_string_append_c(out, '\n');
}

static void plain_section(GString *out, const char *title) {
    leave_a_line(out);
    g_string_append_printf(out, "%s:\n", title);
}

static void plain_paragraph(GString *out, const char *text) {
    leave_a_line(out);
    wrap(out, text, 0, WIDTH);
}

static void plain_code(GString *out, const char *lines) {
    g_auto(GStrv) list = g_strsplit(lines, "\n", -1);
    leave_a_line(out);
    for (char **line = list; *line; line++)
        g_string_append_printf(out, "  %s\n", *line);
}

static void no_list_head(GString *out, const char *kind) {
    (void)out;
    (void)kind;
}

static void plain_item(GString *out, const char *term, const char *text) {
    bool fits = strlen(term) + 4 <= TERM_WIDTH;
    g_string_append_printf(out, "  %s%s%*s", term, fits ? "" : "\n",
                           fits ? TERM_WIDTH - 2 - (int)strlen(term) : TERM_WIDTH, "");
    wrap(out, text, TERM_WIDTH, WIDTH);
}

const cli_markup cli_plain = {plain_section, plain_section, plain_paragraph,
                              plain_code,    no_list_head,  plain_item};

static void roff_lines(GString *out, const char *before, const char *text, const char *after) {
    g_string_append(out, before);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter == '.' && (at == text || at[-1] == '\n'))
            g_string_append(out, "\\&.");
        else if (letter == '-')
            g_string_append(out, "\\-");
        else if (letter == '\\' || letter == '\'')
            g_string_append(out, letter == '\\' ? "\\e" : "\\(aq");
        else if (letter > 127)
            g_string_append_printf(out, "\\[u%04X]", letter);
        else
            g_string_append_c(out, (char)letter);
    }
    g_string_append(out, after);
}

static void roff_section(GString *out, const char *title) {
    g_autofree char *capitals = g_ascii_strup(title, -1);
    roff_lines(out, ".SH ", capitals, "\n");
}

static void roff_subsection(GString *out, const char *title) {
    roff_lines(out, ".SS ", title, "\n");
}

static void roff_paragraph(GString *out, const char *text) {
    roff_lines(out, ".PP\n", text, "\n");
}

static void roff_code(GString *out, const char *lines) {
    roff_lines(out, ".PP\n.EX\n", lines, "\n.EE\n");
}

static void roff_item(GString *out, const char *term, const char *text) {
    roff_lines(out, ".TP\n\\fB", term, "\\fR\n");
    roff_lines(out, "", text, "\n");
}

const cli_markup cli_roff = {roff_section, roff_subsection, roff_paragraph,
                             roff_code,    no_list_head,    roff_item};

static void append_escaped(GString *out, const char *text, const char *special) {
    for (; *text; text++) {
        if (strchr(special, *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text == '\n' ? ' ' : *text);
    }
}

static void markdown_section(GString *out, const char *title) {
    g_string_append_printf(out, "\n## %s\n", title);
}

static void markdown_subsection(GString *out, const char *title) {
    g_string_append_printf(out, "\n### %s\n", title);
}

static void markdown_paragraph(GString *out, const char *text) {
    g_autoptr(GString) escaped = g_string_new(NULL);
    append_escaped(escaped, text, "*<");
    wrap(g_string_append_c(out, '\n'), escaped->str, 0, MARKDOWN_WIDTH);
}

static void markdown_code(GString *out, const char *lines) {
    g_string_append_printf(out, "\n```text\n%s\n```\n", lines);
}

static void markdown_list(GString *out, const char *kind) {
    g_string_append_printf(out, "\n| %s | Meaning |\n| --- | --- |\n", kind);
}

static void markdown_item(GString *out, const char *term, const char *text) {
    append_escaped(g_string_append(out, "| `"), term, "|");
    append_escaped(g_string_append(out, "` | "), text, "|*<");
    g_string_append(out, " |\n");
}

const cli_markup cli_markdown = {markdown_section, markdown_subsection, markdown_paragraph,
                                 markdown_code,    markdown_list,       markdown_item};
