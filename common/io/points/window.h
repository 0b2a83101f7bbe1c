/* A window that moves along a text file. It shows whole lines of UTF-8 that end with line feeds,
 * whichever encoding its byte-order mark states, and however its lines end. */
#ifndef PT_POINTS_WINDOW_H
#define PT_POINTS_WINDOW_H

#include <iconv.h>

#include "base/os_input.h"

#define PT_TEXT_WINDOW_BYTES ((size_t)2 << 20)

typedef struct pt_text_window {
    const char *text, *end; /* the caller moves `text` past what it has used */
    bool finished;          /* nothing follows `end` */

    pt_os_input input; /* open while there are `bytes` */
    uint64_t offset;
    bool at_end;
    char *bytes;
    size_t filled;
    const char *encoding; /* NULL for UTF-8, which needs no converter */
    iconv_t converter;
    char waiting[4]; /* bytes that were read, but not yet converted */
    size_t waiting_bytes;
    bool returns_end_lines;
} pt_text_window;

/* "-" is standard input. Close the window even if this fails. */
bool pt_text_window_open(pt_text_window *window, const char *path, pt_error **error);

/* Keeps what is unused and reads on. Fails if the window is full of unused text. */
bool pt_text_window_advance(pt_text_window *window, pt_error **error);

void pt_text_window_close(pt_text_window *window);

#endif
