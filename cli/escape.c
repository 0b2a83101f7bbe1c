#include "escape.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

void cli_append_csv(GString *out, const char *text) {
    const char *first = text + strspn(text, " ");
    bool formula = *first && strchr("=+-@\t\r\n", *first) && strcmp(text, "-") != 0;
    bool quoted = strpbrk(text, "\",;\t\r\n");
    if (quoted)
        g_string_append_c(out, '"');
    if (formula)
        g_string_append_c(out, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(out, '"');
        g_string_append_c(out, *text);
    }
    if (quoted)
        g_string_append_c(out, '"');
}

void cli_append_json(GString *out, const char *text) {
    if (!text) {
        g_string_append(out, "null");
        return;
    }
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (letter == '"' || letter == '\\')
            g_string_append_c(out, '\\');
        /* Some readers of JSON lines end a line at the Unicode separators too. */
        if (g_unichar_iscntrl(letter) || letter == 0x2028 || letter == 0x2029)
            g_string_append_printf(out, "\\u%04x", letter);
        else
            g_string_append_unichar(out, letter);
    }
    g_string_append_c(out, '"');
}

void cli_append_json_real(GString *out, double value) {
    char text[PT_REAL_TEXT_SIZE];
    if (!isfinite(value))
        cli_append_json(out, isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    else if (value == 0 && signbit(value))
        g_string_append(out, "-0.0"); /* "-0" would be read as an integer, without its sign */
    else
        g_string_append(out, pt_real_text(value, text));
}

void cli_append_printable(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_iscntrl(letter) ? '?' : letter);
    }
}
