#include "fields.h"

#include <string.h>

#include "base/simd.h"
#include "base/sizes.h"

#define END_OF_FILE_MARK '\x1a'

static bool is_delimiter(char letter, char delimiter) {
    return letter == delimiter || (delimiter == ' ' && letter == '\t');
}

static bool is_padding(char letter, char delimiter) {
    return letter == ' ' || letter == '\r' || letter == END_OF_FILE_MARK ||
           (letter == '\t' && delimiter != '\t');
}

static const char *skip_padding(const char *at, char delimiter) {
    while (is_padding(*at, delimiter))
        at++;
    return at;
}

/* A doubled quote stands for one. */
static const char *closing_quote(const char *at, const char *end) {
    while ((at = memchr(at, '"', (size_t)(end - at))) && at[1] == '"')
        at += 2;
    return at;
}

/* Also drops no-break spaces and the byte-order marks of joined files. */
static void trim(pt_field *field) {
    static const char *const blanks[] = {" ", "\t", "\r", "\x1a", "\u00a0", "\ufeff"};
    for (size_t i = 0; i < PT_COUNT(blanks) && field->text < field->end;) {
        if ((signed char)*field->text > ' ' && (signed char)field->end[-1] > ' ')
            return;
        size_t size = strlen(blanks[i]), length = (size_t)(field->end - field->text);
        if (size <= length && memcmp(field->text, blanks[i], size) == 0)
            field->text += size;
        else if (size <= length && memcmp(field->end - size, blanks[i], size) == 0)
            field->end -= size;
        i = (size_t)(field->end - field->text) < length ? 0 : i + 1;
    }
}

pt_field pt_field_read(const char *at, const char *end, char delimiter) {
    at = skip_padding(at, delimiter);
    pt_field field = {.text = at};
    const char *close = *at == '"' ? closing_quote(at + 1, end) : NULL;
    if (close)
        at = close + 1;
    const char *rest = at;
    while (*at != '\n' && !is_delimiter(*at, delimiter))
        at++;
    field.unclosed = *field.text == '"' && (!close || skip_padding(rest, delimiter) < at);
    field.end = close && !field.unclosed ? close : at;
    field.text += close && !field.unclosed;
    trim(&field);
    if (delimiter == ' ' && *skip_padding(at, delimiter) == '\n')
        at = skip_padding(at, delimiter);
    field.last = *at == '\n';
    field.next = at + 1;
    return field;
}

static const char *line_end(const char *at, const char *end) {
    return (const char *)memchr(at, '\n', (size_t)(end - at)) + 1;
}

static bool is_in_comment(const char *text, const char *at) {
    while (at > text && at[-1] != '\n')
        at--;
    return *at == '#';
}

const char *pt_record_end(const char *text, const char *target, const char *end, char delimiter) {
    const char *stop = line_end(target, end), *quote;
    for (const char *at = text; (quote = memchr(at, '"', (size_t)(stop - at)));) {
        const char *before = quote;
        while (before > text && !is_delimiter(before[-1], delimiter) &&
               is_padding(before[-1], delimiter))
            before--;
        at = quote + 1;
        if (before > text && before[-1] != '\n' && !is_delimiter(before[-1], delimiter))
            continue;
        const char *close = closing_quote(at, end);
        if ((!close || memchr(at, '\n', (size_t)(close - at))) && is_in_comment(text, quote))
            continue;
        if (!close)
            return NULL;
        if ((at = close + 1) >= stop)
            stop = line_end(at, end);
    }
    return stop;
}

/* What a spreadsheet shows in place of a value: #N/A, #DIV/0! and the like in several languages, or
 * #### in a column that is too narrow. */
static bool is_error_cell(const char *text, char delimiter) {
    size_t word = 1 + strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0\u00a1\u00bf");
    size_t hashes = strspn(text, "#");
    return strncmp(text, "#N/", 3) == 0 || (word == 3 && strncmp(text, "#NV", 3) == 0) ||
           (word > 1 && (text[word] == '!' || text[word] == '?')) ||
           (hashes > 2 && delimiter != ' ' && text[hashes] == delimiter &&
            strspn(text + hashes + 1, "\"-0123456789"));
}

bool pt_record_is_idle(const char *text, const char *end, char delimiter) {
    text = skip_padding(text, delimiter);
    if (*text == '#')
        return !is_error_cell(text, delimiter);
    for (pt_field field = {.next = text}; !field.last;) {
        field = pt_field_read(field.next, end, delimiter);
        if (field.text < field.end)
            return false;
    }
    return true;
}

PT_INLINE void count_feeds_body(const char *text, size_t length, size_t *count) {
    enum { BLOCK = 192 }; /* whole vectors, and a count that fits a byte */
    size_t total = 0, at = 0;
    for (; at + BLOCK <= length; at += BLOCK) {
        uint8_t feeds = 0;
        for (size_t i = 0; i < BLOCK; i++)
            feeds += text[at + i] == '\n';
        total += feeds;
    }
    for (; at < length; at++)
        total += text[at] == '\n';
    *count = total;
}
PT_VECTORIZE(count_feeds, (const char *text, size_t length, size_t *count), (text, length, count))

size_t pt_count_lines(const char *text, const char *end) {
    size_t count;
    count_feeds(text, (size_t)(end - text), &count);
    return count;
}
