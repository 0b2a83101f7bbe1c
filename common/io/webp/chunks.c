#include "io/webp/chunks.h"

#include "io/file.h"
#include "io/infile.h"
#include "io/metadata/previews.h"

enum { HEAD_BYTES = 8, FILE_HEAD_BYTES = 12, CANVAS_BYTES = 10, FRAME_HEAD_BYTES = 16 };
enum { ANIMATED = 2, HAS_XMP = 4, HAS_EXIF = 8, HAS_ALPHA = 16, HAS_PROFILE = 32 };

typedef struct chunk {
    pt_span whole, data;
} chunk;

/* Leaves `rest` as it is if the chunk is cut off. */
static bool next_chunk(pt_span *rest, chunk *next) {
    if (rest->size < HEAD_BYTES)
        return false;
    size_t size = pt_load(rest->data + 4, 4, false);
    if (size > rest->size - HEAD_BYTES)
        return false;
    next->data = (pt_span){rest->data + HEAD_BYTES, size};
    next->whole = pt_span_take(rest, HEAD_BYTES + size + size % 2);
    return true;
}

static bool is(const chunk *found, const char *name) {
    return pt_span_starts_with(found->whole, name);
}

static pt_span find_coded(pt_span chunks) {
    const uint8_t *alpha = NULL;
    for (chunk found; next_chunk(&chunks, &found);) {
        if (is(&found, "ALPH") && !alpha)
            alpha = found.whole.data;
        if (is(&found, "VP8L") || (is(&found, "VP8 ") && !alpha))
            return found.whole;
        if (is(&found, "VP8 "))
            return (pt_span){alpha, (size_t)(found.whole.data - alpha) + found.whole.size};
    }
    return (pt_span){0};
}

static void take_chunk(pt_webp_parts *parts, const chunk *found) {
    pt_span data = found->data;
    if (is(found, "VP8X") && data.size >= CANVAS_BYTES && !parts->width) {
        parts->animated = data.data[0] & ANIMATED;
        parts->alpha = data.data[0] & HAS_ALPHA;
        parts->width = (uint32_t)pt_load(data.data + 4, 3, false) + 1;
        parts->height = (uint32_t)pt_load(data.data + 7, 3, false) + 1;
    } else if (is(found, "ANMF") && data.size >= FRAME_HEAD_BYTES && parts->animated &&
               !parts->coded.size) {
        parts->left = 2 * (uint32_t)pt_load(data.data, 3, false);
        parts->top = 2 * (uint32_t)pt_load(data.data + 3, 3, false);
        pt_span_take(&data, FRAME_HEAD_BYTES);
        parts->coded = find_coded(data);
    }
    pt_span *part = is(found, "ICCP")   ? &parts->profile
                    : is(found, "EXIF") ? &parts->exif
                    : is(found, "XMP ") ? &parts->xmp
                                        : NULL;
    if (part && !part->size)
        *part = data;
}

bool pt_webp_split(pt_span file, pt_webp_parts *parts, pt_error **error) {
    *parts = (pt_webp_parts){0};
    chunk found;
    if (!next_chunk(&file, &found))
        return pt_fail_truncated(error);
    pt_span rest = found.data;
    pt_span_take(&rest, FILE_HEAD_BYTES - HEAD_BYTES);
    parts->chunks = rest;
    while (next_chunk(&rest, &found))
        take_chunk(parts, &found);
    if (!parts->animated)
        parts->coded = find_coded(parts->chunks);
    if (rest.size >= HEAD_BYTES)
        return pt_fail(error, PT_ERROR_DATA, "the WebP is corrupt: a chunk runs past its end");
    return parts->coded.size
               ? pt_metadata_check_size(parts->profile.size + parts->exif.size + parts->xmp.size,
                                        error)
               : pt_fail(error, PT_ERROR_DATA, "the WebP is corrupt: it has no picture");
}

bool pt_webp_copy_unknown(pt_bytes *to, pt_span chunks, pt_error **error) {
    static const char *const defined[] = {"VP8", "ALPH", "ICCP", "EXIF", "XMP ", "ANIM", "ANMF"};
    for (chunk found; next_chunk(&chunks, &found);) {
        bool stays = pt_find_jpeg(found.data.data, found.data.size) == found.data.size;
        for (size_t i = 0; i < PT_COUNT(defined); i++)
            stays &= !is(&found, defined[i]);
        if (stays && !pt_bytes_append(to, found.whole.data, found.whole.size, error))
            return false;
    }
    return true;
}

static bool write_padded(pt_file *file, pt_span data, pt_error **error) {
    return !data.size || (pt_file_append(file, data.data, data.size, error) &&
                          pt_file_append(file, "", data.size % 2, error));
}

static bool write_head(pt_file *file, const char *name, uint64_t size, pt_error **error) {
    uint8_t head[HEAD_BYTES];
    memcpy(head, name, 4);
    pt_put(head + 4, 4, false, size);
    return pt_file_append(file, head, sizeof head, error);
}

bool pt_webp_join(pt_file *file, const pt_webp_parts *parts, pt_error **error) {
    uint8_t canvas[CANVAS_BYTES] = {(parts->profile.size ? HAS_PROFILE : 0) |
                                    (parts->exif.size ? HAS_EXIF : 0) |
                                    (parts->xmp.size ? HAS_XMP : 0)};
    bool extended = canvas[0] || parts->chunks.size || pt_span_starts_with(parts->coded, "ALPH");
    canvas[0] |= parts->alpha ? HAS_ALPHA : 0;
    pt_put(canvas + 4, 3, false, parts->width - 1);
    pt_put(canvas + 7, 3, false, parts->height - 1);
    const struct {
        const char *name; /* NULL if the data has its heads */
        pt_span data;
    } pieces[] = {{NULL, {(const uint8_t *)"WEBP", 4}},
                  {"VP8X", {canvas, extended ? sizeof canvas : 0}},
                  {"ICCP", parts->profile},
                  {NULL, parts->coded},
                  {"EXIF", parts->exif},
                  {"XMP ", parts->xmp},
                  {NULL, parts->chunks}};
    uint64_t size = 0;
    for (size_t i = 0; i < PT_COUNT(pieces); i++)
        if (pieces[i].data.size)
            size += (pieces[i].name ? HEAD_BYTES : 0) + pt_round_up(pieces[i].data.size, 2);
    bool done = size < UINT32_MAX - HEAD_BYTES
                    ? write_head(file, "RIFF", size, error)
                    : pt_fail(error, PT_ERROR_LIMIT, "WebP holds at most 4 GiB");
    for (size_t i = 0; done && i < PT_COUNT(pieces); i++)
        done = (!pieces[i].name || !pieces[i].data.size ||
                write_head(file, pieces[i].name, pieces[i].data.size, error)) &&
               write_padded(file, pieces[i].data, error);
    return done;
}
