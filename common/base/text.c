#include "base/text.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

bool pt_parse_bool(const char *text, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < PT_COUNT(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return false;
}

bool pt_parse_int(const char *text, int64_t *value) {
    char *end;
    errno = 0;
    *value = g_ascii_strtoll(text, &end, 10);
    return end != text && !*end && !errno;
}

bool pt_parse_real(const char *text, double *value) {
    char *end;
    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

bool pt_parse_bytes(const char *text, uint64_t *value) {
    static const char units[] = "KMGT";
    char *end;
    double amount = g_ascii_strtod(text, &end);
    if (end == text || strpbrk(text, "xX"))
        return false;
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    if (unit) {
        amount = ldexp(amount, 10 * (int)(unit - units + 1));
        end += end[1] == 'i' ? 2 : 1;
    }
    if (g_ascii_toupper(*end) == 'B')
        end++;
    if (*end || !(amount >= 0 && amount < 0x1p63))
        return false;
    *value = (uint64_t)amount;
    return true;
}

bool pt_parse_region(const char *text, uint64_t region[4]) {
    g_auto(GStrv) parts = g_strsplit(text, ",", 0);
    if (g_strv_length(parts) != 4)
        return false;
    for (int i = 0; i < 4; i++) {
        int64_t number;
        if (!pt_parse_int(parts[i], &number) || number < i / 2)
            return false;
        region[i] = (uint64_t)number;
    }
    return true;
}

const char *pt_real_text(double value, char text[PT_REAL_TEXT_SIZE]) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    if (!isfinite(value)) {
        snprintf(text, PT_REAL_TEXT_SIZE, "%s", isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
        return text;
    }
    for (size_t i = 0; i < PT_COUNT(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, PT_REAL_TEXT_SIZE, formats[i], value), NULL) ==
            value)
            break;
    return text;
}

static bool within_edits(const char *a, const char *b, int edits) {
    while (*a && g_ascii_tolower(*a) == *b) {
        a++;
        b++;
    }
    if (!*a && !*b)
        return true;
    if (!edits)
        return false;
    return (*a && within_edits(a + 1, b, edits - 1)) || (*b && within_edits(a, b + 1, edits - 1)) ||
           (*a && *b && within_edits(a + 1, b + 1, edits - 1)) ||
           (*a && *b && a[0] == b[1] && a[1] == b[0] && within_edits(a + 2, b + 2, edits - 1));
}

bool pt_text_is_near(const char *typed, const char *name) {
    size_t length = strlen(typed);
    return (length >= 3 && strncmp(typed, name, length) == 0) ||
           within_edits(typed, name, length > 5 ? 2 : 1);
}
