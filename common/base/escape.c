#include "base/escape.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

void pt_append_csv(GString *out, const char *text) {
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

json_t *pt_json_text(const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return text ? json_string(valid) : json_null();
}

json_t *pt_json_number(double value) {
    if (!isfinite(value))
        return json_string(isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity");
    bool is_whole =
        value == trunc(value) && fabs(value) < 0x1p53 && (value != 0 || !signbit(value));
    return is_whole ? json_integer((json_int_t)value) : json_real(value);
}

static int append_bytes(const char *bytes, size_t size, void *out) {
    g_string_append_len(out, bytes, (gssize)size);
    return 0;
}

void pt_append_json(GString *out, json_t *value) {
    json_dump_callback(value, append_bytes, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
}

void pt_append_printable(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_iscntrl(letter) ? '?' : letter);
    }
}
