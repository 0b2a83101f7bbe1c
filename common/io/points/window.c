#include "window.h"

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

static bool read_on(pt_text_window *window, void *data, size_t bytes, size_t *got,
                    pt_error **error) {
    *got = 0;
    if (!window->at_end &&
        !pt_os_input_read(&window->input, window->offset, data, bytes, got, error))
        return false;
    window->offset += *got;
    window->at_end |= *got < bytes;
    return true;
}

static bool fill(pt_text_window *window, pt_error **error) {
    size_t got;
    if (window->encoding == PT_UTF8) {
        bool ok = read_on(window, window->bytes + window->filled,
                          PT_TEXT_WINDOW_BYTES - window->filled, &got, error);
        window->filled += got;
        return ok;
    }
    unsigned char units[HEAD_BYTES];
    while (!window->at_end && window->filled + 2 * sizeof units <= PT_TEXT_WINDOW_BYTES) {
        if (!read_on(window, units, sizeof units, &got, error))
            return false;
        append_utf16(window, units, got);
    }
    return true;
}

/* Whether the first line ends with a return alone, whatever ends later ones. */
static bool starts_with_returns(const char *text, size_t length) {
    const char *feed = memchr(text, '\n', length);
    if (!feed)
        return true;
    while (feed > text && feed[-1] == '\r')
        feed--;
    return memchr(text, '\r', (size_t)(feed - text));
}

static void show_whole_lines(pt_text_window *window) {
    char *bytes = window->bytes;
    for (size_t i = 0; window->returns_end_lines && i < window->filled; i++)
        bytes[i] = bytes[i] == '\r' ? '\n' : bytes[i];
    window->finished = window->at_end;
    if (window->finished && window->filled && bytes[window->filled - 1] != '\n')
        bytes[window->filled++] = '\n';
    memset(bytes + window->filled, 0, sizeof(uint64_t));
    window->text = bytes;
    window->end = bytes + window->filled;
    while (window->end > bytes && window->end[-1] != '\n')
        window->end--;
}

bool pt_text_window_open(pt_text_window *window, const char *path, pt_error **error) {
    *window =
        (pt_text_window){.bytes = pt_alloc(PT_TEXT_WINDOW_BYTES + 1 + sizeof(uint64_t), 1, error)};
    unsigned char head[HEAD_BYTES] = {0};
    size_t got, mark = 0;
    if (!window->bytes || !pt_os_input_open(&window->input, path, error) ||
        !read_on(window, head, sizeof head, &got, error))
        return false;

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
    if (!fill(window, error))
        return false;
    window->returns_end_lines = starts_with_returns(window->bytes, window->filled);
    show_whole_lines(window);
    return true;
}

bool pt_text_window_advance(pt_text_window *window, pt_error **error) {
    size_t kept = window->filled - (size_t)(window->text - window->bytes);
    memmove(window->bytes, window->text, kept);
    window->filled = kept;
    if (!fill(window, error))
        return false;
    if (window->filled == kept && !window->at_end)
        return pt_fail(error, PT_ERROR_DATA,
                       "the row is longer than %zu MiB, or a quote in it is never closed",
                       PT_TEXT_WINDOW_BYTES / PT_MIB);
    show_whole_lines(window);
    return true;
}

void pt_text_window_close(pt_text_window *window) {
    if (window->bytes)
        pt_os_input_close(&window->input);
    pt_free(window->bytes);
    *window = (pt_text_window){0};
}
