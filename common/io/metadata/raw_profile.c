#include "io/metadata/raw_profile.h"

#include <glib.h>

#include "base/sizes.h"

enum { HEADING_LINES = 3, LINE_BYTES = 36 };

bool pt_raw_profile_decode(const char *text, size_t length, pt_bytes *profile, pt_error **error) {
    size_t at = 0, digits = 0, room = length / 2 + 1;
    uint8_t *to = pt_bytes_extend(profile, room, error);
    if (!to)
        return false;
    for (int lines = 0; lines < HEADING_LINES && at < length; at++)
        lines += text[at] == '\n';
    for (; at < length; at++) {
        int digit = g_ascii_xdigit_value(text[at]);
        if (digit >= 0) {
            to[digits / 2] = digits % 2 ? to[digits / 2] | digit : digit << 4;
            digits++;
        }
    }
    profile->size -= room - digits / 2;
    profile->data[profile->size] = 0;
    return true;
}

bool pt_raw_profile_encode(const char *type, const pt_bytes *profile, pt_bytes *text,
                           pt_error **error) {
    static const char digits[] = "0123456789abcdef";
    char heading[256];
    size_t length =
        (size_t)g_snprintf(heading, sizeof heading, "\n%.200s\n%8zu\n", type, profile->size);
    if (!pt_bytes_append(text, heading, length, error))
        return false;
    uint8_t *to =
        pt_bytes_extend(text, 2 * profile->size + pt_divide_up(profile->size, LINE_BYTES), error);
    for (size_t i = 0; to && i < profile->size; i++) {
        *to++ = digits[profile->data[i] >> 4];
        *to++ = digits[profile->data[i] & 15];
        if ((i + 1) % LINE_BYTES == 0 || i + 1 == profile->size)
            *to++ = '\n';
    }
    return to != NULL;
}
