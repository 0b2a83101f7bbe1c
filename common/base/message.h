/* Formatting messages, with their options spelled as the host spells them. */
#ifndef PT_BASE_MESSAGE_H
#define PT_BASE_MESSAGE_H

#include <pixtally/export.h>

#include <stdarg.h>

/* As vsnprintf. Only the format is respelled, so users' text stays as it is. */
int pt_format_message(char *text, size_t size, const char *format, va_list values) PT_PRINTF(3, 0);

#endif
