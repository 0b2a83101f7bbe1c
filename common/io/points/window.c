#include "window.h"

#include <errno.h>
#include <string.h>

#include <pixtally/host.h>

#include "base/sizes.h"
#include "base/whole_file.h"

enum { HEAD_BYTES = 4096, MARK_BYTES = 4 };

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

/* A character may be cut off at the end of the bytes, and then waits for the next. */
static bool convert(pt_text_window *window, pt_error **error) {
    char raw[HEAD_BYTES], *from = raw, *to = window->bytes + window->filled;
    size_t left, room = PT_TEXT_WINDOW_BYTES - window->filled;
    memcpy(raw, window->waiting, window->waiting_bytes);
    if (!read_on(window, raw + window->waiting_bytes, sizeof raw - window->waiting_bytes, &left,
                 error))
        return false;
    left += window->waiting_bytes;
    if (iconv(window->converter, &from, &left, &to, &room) == (size_t)-1 &&
        (errno != EINVAL || window->at_end || left > sizeof window->waiting))
        return pt_fail(error, PT_ERROR_DATA, "it is not %s, as its byte-order mark says",
                       window->encoding);
    memcpy(window->waiting, from, window->waiting_bytes = left);
    window->filled = (size_t)(to - window->bytes);
    return true;
}

static bool fill(pt_text_window *window, pt_error **error) {
    if (!window->encoding) {
        size_t got;
        bool ok = read_on(window, window->bytes + window->filled,
                          PT_TEXT_WINDOW_BYTES - window->filled, &got, error);
        window->filled += got;
        return ok;
    }
    while (!window->at_end && window->filled + 2 * (size_t)HEAD_BYTES <= PT_TEXT_WINDOW_BYTES)
        if (!convert(window, error))
            return false;
    return true;
}

/* The text is UTF-8 unless a byte-order mark says otherwise. */
static bool read_mark(pt_text_window *window, pt_error **error) {
    char head[MARK_BYTES];
    size_t got;
    if (!read_on(window, head, sizeof head, &got, error))
        return false;
    pt_byte_order_mark mark = pt_byte_order_mark_of(head, got);
    size_t rest = got - mark.size;
    if (!mark.encoding) {
        memcpy(window->bytes, head + mark.size, window->filled = rest);
        return true;
    }
    memcpy(window->waiting, head + mark.size, window->waiting_bytes = rest);
    window->converter = iconv_open("UTF-8", mark.encoding);
    if ((intptr_t)window->converter == -1)
        return pt_fail(error, PT_ERROR_UNSUPPORTED,
                       "this system cannot convert %s; save it as UTF-8", mark.encoding);
    window->encoding = mark.encoding;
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
    if (!window->bytes || !pt_os_input_open(&window->input, path, error) ||
        !read_mark(window, error) || !fill(window, error))
        return false;
    if (memchr(window->bytes, 0, pt_min(window->filled, HEAD_BYTES)))
        return pt_fail(
            error, PT_ERROR_DATA,
            "this is not a text file in UTF-8, and it has no byte-order mark to say what "
            "else; save the points as CSV in UTF-8");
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
    if (window->encoding)
        iconv_close(window->converter);
    pt_free(window->bytes);
    *window = (pt_text_window){0};
}
