#include "base/message.h"

#include <pixtally/error.h>

#include <stdio.h>
#include <string.h>

enum { LONGEST_FORMAT = 1024 };

static bool uses_flags;

void pt_messages_use_flags(void) {
    uses_flags = true;
}

/* The result is never longer than `format`. */
static void spell_options(char *spelled, const char *format) {
    bool in_option = false;
    while (*format) {
        bool opens = !in_option && strncmp(format, "{{", 2) == 0 && strstr(format, "}}");
        if (opens || (in_option && strncmp(format, "}}", 2) == 0)) {
            spelled = stpcpy(spelled, !uses_flags ? "`" : opens ? "--" : "");
            in_option = opens;
            format += 2;
        } else {
            *spelled++ = in_option && uses_flags && *format == '=' ? ' ' : *format;
            format++;
        }
    }
    *spelled = '\0';
}

int pt_format_message(char *text, size_t size, const char *format, va_list values) {
    char spelled[LONGEST_FORMAT];
    if (strlen(format) >= sizeof spelled)
        return vsnprintf(text, size, format, values);
    spell_options(spelled, format);
    return vsnprintf(text, size, spelled, values);
}
