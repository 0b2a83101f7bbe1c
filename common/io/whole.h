/* What the codecs share whose libraries take or give a picture only as a whole. */
#ifndef PT_IO_WHOLE_H
#define PT_IO_WHOLE_H

#include "io/codec.h"
#include "io/span.h"

/* All bytes of the file, for as long as it is open. */
bool pt_whole_file(const pt_contents *contents, pt_span *file, pt_error **error);

/* Refuses work on a picture that would take more than both the budget and the machine hold. */
bool pt_whole_check_memory(const pt_context *context, const char *title, const pt_format *format,
                           uint64_t bytes, pt_error **error);

/* Brackets a library's call that takes this much memory, and makes it wait while other files' calls
 * fill the budget. Nothing between the two may wait for another thread of the context. */
void pt_whole_enter(const pt_context *context, uint64_t bytes);
void pt_whole_leave(uint64_t bytes);

/* RGB or RGBA, as a library leaves it. Of a grey picture the red is taken. */
typedef struct pt_decoded {
    const uint8_t *pixels;
    size_t pitch;
    unsigned bits; /* samples of more than 8 are scaled to 16 */
    bool premultiplied;
    uint32_t orientation; /* EXIF's, if the rows are still to be turned upright */
} pt_decoded;

/* A cursor that decodes when the first row is asked for. Each kind starts with this. */
typedef struct pt_whole_rows pt_whole_rows;
struct pt_whole_rows {
    pt_rows base;
    const pt_contents *contents;
    const char *title;
    pt_format format;
    uint64_t decoding_bytes; /* the most that `decode` holds at once */
    bool (*decode)(pt_whole_rows *self, pt_decoded *decoded, pt_error **error);
    void (*release)(pt_whole_rows *self); /* what it holds; may be called again */
    pt_decoded decoded;
};

/* For `base`. Closing frees the cursor. */
extern const pt_rows pt_whole_rows_calls;

/* Of a picture that is decoded to this many bits. */
pt_format pt_whole_format(uint64_t width, uint64_t height, bool is_gray, bool alpha, unsigned bits);

#endif
