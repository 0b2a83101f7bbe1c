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

/* jansson prints all numbers of a value to one precision, and 17 digits make 0.1 hard to read. */
static bool needs_all_digits(json_t *value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double number = json_real_value(value);
    bool needs =
        json_is_real(value) &&
        g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", number), NULL) != number;
    for (size_t i = 0; !needs && i < json_array_size(value); i++)
        needs = needs_all_digits(json_array_get(value, i));
    for (void *at = json_object_iter(value); !needs && at; at = json_object_iter_next(value, at))
        needs = needs_all_digits(json_object_iter_value(at));
    return needs;
}

void pt_append_json(GString *out, json_t *value) {
    size_t precision = JSON_REAL_PRECISION(needs_all_digits(value) ? 17 : 15);
    json_dump_callback(value, append_bytes, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | precision);
    json_decref(value);
}

void pt_append_printable(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_iscntrl(letter) ? '?' : letter);
    }
}
