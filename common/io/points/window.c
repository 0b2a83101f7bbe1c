#include "window.h"

#include <errno.h>
#include <string.h>

#include <pixtally/host.h>

#include "base/sizes.h"

enum { HEAD_BYTES = 4096 };

/* Each unit is encoded alone: names outside the basic plane only need to stay distinct. */
static void append_utf16(pt_text_window *window, const unsigned char *units, size_t bytes) {
    unsigned char *to = (unsigned char *)window->bytes + window->filled;
    bool big = window->encoding == PT_UTF16_BIG;
    for (size_t at = 0; at < bytes; at += 2) {
        unsigned code = at + 1 < bytes ? units[at + big] | units[at + !big] << 8 : 0xfffd;
        if (code >= 0x800) {
            *to++ = 0xe0 | code >> 12;
            *to++ = 0x80 | (code >> 6 & 0x3f);
        } else if (code >= 0x80) {
            *to++ = 0xc0 | code >> 6;
        }
        *to++ = code >= 0x80 ? 0x80 | (code & 0x3f) : code;
    }
    window->filled = (size_t)((char *)to - window->bytes);
}

static void fill(pt_text_window *window) {
    if (window->encoding == PT_UTF8) {
        window->filled += fread(window->bytes + window->filled, 1,
                                PT_TEXT_WINDOW_BYTES - window->filled, window->file);
        return;
    }
    unsigned char units[HEAD_BYTES];
    for (size_t got = 1; got && window->filled + 2 * sizeof units <= PT_TEXT_WINDOW_BYTES;) {
        got = fread(units, 1, sizeof units, window->file);
        append_utf16(window, units, got);
    }
}

static bool show_whole_lines(pt_text_window *window, pt_error **error) {
    if (ferror(window->file))
        return pt_fail(error, PT_ERROR_IO, "cannot read it: %s", strerror(errno));
    char *bytes = window->bytes;
    for (size_t i = 0; window->returns_end_lines && i < window->filled; i++)
        bytes[i] = bytes[i] == '\r' ? '\n' : bytes[i];
    window->finished = feof(window->file);
    if (window->finished && window->filled && bytes[window->filled - 1] != '\n')
        bytes[window->filled++] = '\n';
    memset(bytes + window->filled, 0, sizeof(uint64_t));
    window->text = bytes;
    window->end = bytes + window->filled;
    while (window->end > bytes && window->end[-1] != '\n')
        window->end--;
    return true;
}

bool pt_text_window_open(pt_text_window *window, const char *path, pt_error **error) {
    *window = (pt_text_window){.file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb")};
    if (!window->file)
        return pt_fail(error, PT_ERROR_IO, "cannot open it: %s", strerror(errno));
    if (!(window->bytes = pt_alloc(PT_TEXT_WINDOW_BYTES + 1 + sizeof(uint64_t), 1, error)))
        return false;

    unsigned char head[HEAD_BYTES] = {0};
    size_t got = fread(head, 1, sizeof head, window->file), mark = 0;
    if (memcmp(head, "\xff\xfe", 2) == 0 || memcmp(head, "\xfe\xff", 2) == 0) {
        window->encoding = head[0] == 0xff ? PT_UTF16_LITTLE : PT_UTF16_BIG;
        mark = 2;
    } else if (got >= 4 && !head[0] != !head[1] && !head[0] == !head[2] && !head[1] == !head[3]) {
        window->encoding = head[0] ? PT_UTF16_LITTLE : PT_UTF16_BIG;
    } else if (memcmp(head, "\ufeff", 3) == 0) {
        mark = 3;
    }
    if (window->encoding == PT_UTF8)
        memcpy(window->bytes, head + mark, window->filled = got - mark);
    else
        append_utf16(window, head + mark, got - mark);
    if (memchr(window->bytes, 0, window->filled))
        return pt_fail(error, PT_ERROR_DATA, "this is not a text file; save the points as CSV");
    fill(window);
    const char *feed = memchr(window->bytes, '\n', window->filled);
    window->returns_end_lines = !feed || (feed + 1 == window->bytes + window->filled &&
                                          feed > window->bytes && feed[-1] != '\r');
    return show_whole_lines(window, error);
}

bool pt_text_window_advance(pt_text_window *window, pt_error **error) {
    size_t kept = window->filled - (size_t)(window->text - window->bytes);
    memmove(window->bytes, window->text, kept);
    window->filled = kept;
    fill(window);
    if (window->filled == kept && !feof(window->file) && !ferror(window->file))
        return pt_fail(error, PT_ERROR_DATA,
                       "the row is longer than %zu MiB, or a quote in it is never closed",
                       PT_TEXT_WINDOW_BYTES / PT_MIB);
    return show_whole_lines(window, error);
}

void pt_text_window_close(pt_text_window *window) {
    if (window->file && window->file != stdin)
        fclose(window->file);
    pt_free(window->bytes);
    *window = (pt_text_window){0};
}
