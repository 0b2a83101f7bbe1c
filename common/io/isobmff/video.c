#include "io/isobmff/video.h"

#include <glib.h>

#include "io/isobmff/items.h"
#include "io/metadata/scrub.h"
#include "io/metadata/xmp.h"

enum { SIZE_BYTES = 4, TYPE_BYTES = 4 };

size_t pt_video_find(pt_span data) {
    const uint8_t *end = data.data + data.size;
    for (const uint8_t *at = data.data; (at = memmem(at, (size_t)(end - at), "ftyp", 4)); at++)
        if (at - data.data >= SIZE_BYTES && pt_load(at - SIZE_BYTES, SIZE_BYTES, true) <= UINT8_MAX)
            return (size_t)(at - data.data) - SIZE_BYTES;
    return data.size;
}

static bool is_one_of(const pt_box *box, const char *const *types) {
    return g_strv_contains(types, box->type);
}

/* Google's cameras add tracks that say how to steady the frames. Others may log a route. */
static bool is_plain_track(pt_span track) {
    enum { HANDLER_AT = 8 };
    static const char *const steadying[] = {"application/microvideo", "application/motionphoto",
                                            "application/meta"};
    pt_span media = pt_box_find(track, "mdia"), handler = pt_box_find(media, "hdlr");
    pt_span format = pt_box_find(pt_box_find(pt_box_find(media, "minf"), "stbl"), "stsd");
    pt_span_take(&handler, HANDLER_AT);
    bool is_plain = pt_span_starts_with(handler, "vide") || pt_span_starts_with(handler, "soun");
    for (size_t i = 0; i < PT_COUNT(steadying); i++)
        is_plain |= pt_mentions(format.data, format.size, steadying[i]);
    return is_plain;
}

/* `to` stands for the video's first byte, which is `start`. */
static void empty_box(const pt_box *box, const uint8_t *start, uint8_t *to) {
    memcpy(to + (box->whole.data - start) + SIZE_BYTES, (char[]){'f', 'r', 'e', 'e'}, TYPE_BYTES);
    memset(to + (box->body.data - start), 0, box->body.size);
}

/* What stays is listed, because makers put their metadata into boxes of their own. */
static bool scrub_movie(pt_span movie, const uint8_t *start, uint8_t *to) {
    static const char *const in_movie[] = {"mvhd", "iods", "trak", NULL};
    static const char *const in_track[] = {"tkhd", "tref", "tapt", "edts", "mdia", NULL};
    for (pt_box box; pt_box_next(&movie, &box);) {
        bool is_track = strcmp(box.type, "trak") == 0;
        if (strcmp(box.type, "mvex") == 0 || (is_track && !is_plain_track(box.body)))
            return false;
        if (!is_one_of(&box, in_movie))
            empty_box(&box, start, to);
        for (pt_box part; is_track && pt_box_next(&box.body, &part);)
            if (!is_one_of(&part, in_track))
                empty_box(&part, start, to);
        if (is_track && box.body.size)
            return false;
    }
    return !movie.size;
}

bool pt_video_scrub(pt_span from, uint8_t *to, size_t *size, pt_error **error) {
    static const char *const kept[] = {"ftyp", "mdat", "moov", NULL};
    static const char *const emptied[] = {"free", "skip", "wide", "uuid", "meta", "udta", NULL};
    bool has_movie = false, has_samples = false, is_safe = true;
    pt_span rest = from;
    *size = 0;
    for (pt_box box; is_safe && pt_box_next(&rest, &box); *size += box.whole.size) {
        bool starts_another = *size && strcmp(box.type, "ftyp") == 0;
        if (starts_another ||
            (has_movie && has_samples && !is_one_of(&box, kept) && !is_one_of(&box, emptied)))
            break;
        memcpy(to + *size, box.whole.data, box.whole.size);
        has_samples |= strcmp(box.type, "mdat") == 0;
        if (!is_one_of(&box, kept)) {
            empty_box(&box, from.data, to);
        } else if (strcmp(box.type, "moov") == 0) {
            has_movie = true;
            is_safe = scrub_movie(box.body, from.data, to);
        }
    }
    return (is_safe && has_movie && has_samples) ||
           pt_fail_scrub("its video, which is damaged or has data besides frames and sound", error);
}
